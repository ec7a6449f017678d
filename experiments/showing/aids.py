"""What the observer needs on the screen to answer: a scale, a prompt, keys, places to click.

None of it may mask a stimulus. Words keep clear of all that the condition can show, and after a
brief stimulus everything waits.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ...stimuli.geometry import Box, NotDisplayableError, Patch
from ...stimuli.marks import circle
from ...stimuli.text import text_patch
from ..config import Texts
from ..design.questions import FIRST, NO_KEY, AnswerOptions, Question
from ..design.trial import Trial
from .reach import Reach
from .timeline import Phase

MASKING_MS = 300
"""A mask that comes so long before or after a stimulus no longer hides it."""
CLEAR_DEG = 1.5
"""Between words and the edge of any stimulus."""
LINES_ON_SCREEN = 34
"""The height of the screen, in heights of a letter."""
_KEY_WORDS = {"left": "←", "right": "→", "up": "↑", "down": "↓", NO_KEY: "nothing"}
_KEY_WORDS |= {f"mouse_{side}": f"the {side} mouse button" for side in ("left", "middle", "right")}


def key_words(keys: Mapping[str, str]) -> dict[str, str]:
    return {answer: _KEY_WORDS.get(key, key.upper()) for answer, key in keys.items()}


def filled(text: str, values: Mapping[str, object]) -> str:
    """Replace known names in braces. All else, braces included, stays as it was typed."""
    return re.sub(r"\{([^{}]+)\}", lambda found: str(values.get(found[1], found[0])), text)


def words_for(question: Question, texts: Texts) -> str:
    """A task's own few keys are known from its instructions, and need none."""
    given, keys = question.input, key_words(question.input.keys)
    if not isinstance(given, AnswerOptions):
        line = filled(texts.adjust_with_mouse if given.uses_mouse else texts.adjust, keys)
    elif given.is_scale:
        own = (texts.surely_not, texts.surely_there) if question.name == FIRST else ("", "")
        low, high = question.ends or own
        line = "    ".join([low, *keys.values(), high]).strip()
    elif question.name != FIRST:
        pairs = (key if key == name.upper() else f"{key} {name}" for name, key in keys.items())
        line = "      ".join(pairs)
    else:
        line = ""
    return f"{filled(question.prompt.strip(), keys)}\n{line}".strip()


@dataclass(frozen=True)
class Aids:
    reach: Reach
    texts: Texts
    font: Path
    ink_cd_m2: float

    def of(self, trial: Trial, phase: Phase) -> tuple[list[Patch], float]:
        """The patches of a phase that waits for an answer, and after how many ms they come."""
        if phase.question is None or phase.duration_ms is not None:
            return [], 0
        question = trial.task.questions[phase.question]
        patches, clear = self._circles(trial) if not phase.question else [], True
        if text := words_for(question, self.texts):
            words, clear = self._placed(text)
            if clear or not phase.shown:
                patches.append(words)
            elif question.prompt:
                raise NotDisplayableError(
                    f"the prompt of {question.name} has no room beside the stimuli; shorten it, or "
                    "make them smaller"
                )
        at_once = phase.kind == "target" or (phase.question and clear)
        return patches, 0 if at_once or not patches else MASKING_MS

    def _circles(self, trial: Trial) -> list[Patch]:
        """Round each place, just outside the largest target if a click there still counts."""
        screen = self.reach.screen
        return [
            circle(screen, centre, min(self.reach.radius_deg + 0.3, 0.9 * radius), self.ink_cd_m2)
            for centre, radius in trial.places.values()
        ]

    def _placed(self, text: str) -> tuple[Patch, bool]:
        """As near below fixation as is clear, or else above. Failing that, at the bottom."""
        screen = self.reach.screen
        width, height = screen.width_px, screen.height_px
        area = Box(width // 10, 0, width * 8 // 10, height // 3)
        words = _text(text, area, height // LINES_ON_SCREEN, self.font, self.ink_cd_m2)
        gap, lowest = round(CLEAR_DEG / screen.pixel_deg), height - words.box.height
        below = range(height // 2 + gap // 2, lowest + 1, gap // 4 + 1)
        above = range(height // 2 - gap // 2 - words.box.height, -1, -gap // 4 - 1)
        for top in itertools.chain(below, above):
            if not self.reach.covers((box := replace(words.box, top=top)).grown(gap)):
                return replace(words, box=box), True
        return replace(words, box=replace(words.box, top=lowest)), False


@lru_cache(maxsize=32)
def _text(text: str, area: Box, size_px: int, font: Path, ink_cd_m2: float) -> Patch:
    return text_patch(text, area, size_px=size_px, font=font, luminance_cd_m2=ink_cd_m2)
