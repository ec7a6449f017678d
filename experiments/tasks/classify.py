"""Classification: one stimulus, which is less or more along the level."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ValidationInfo, field_validator, model_validator

from ...analysis.logs.format import in_a_sentence
from ...analysis.logs.tasks import CLASSIFY, CLASSIFY_TERNARY, LoggedTask
from ..adaptive.staircase import Outcome
from ..config.mistakes import Mistake, located
from ..config.settings import Settings
from ..design.conditions import Variant
from ..design.levels import Levels
from ..keys import Key, check_distinct
from ..observer import ModelObserver
from .block import AdaptiveRule, Block, Repeats, Row
from .joint import Curve
from .shown_settings import check_levels
from .tracks import Adaptive, InterleavedTracks, StaircaseSettings, TrackLevels, check_tracks

_IS = "Is {} {}?"
_WORDS = {
    "orientation_deg": ("Is {} turned {}?", "anticlockwise", "clockwise"),
    "direction_deg": ("Is the motion of {} turned {}?", "clockwise", "anticlockwise"),
    "position_deg.x": ("Is {} to the {}?", "left", "right"),
    "position_deg.y": (_IS, "low", "high"),
    "contrast": (_IS, "faint", "strong"),
    "size_deg": (_IS, "small", "large"),
    "frequency_cpd": (_IS, "coarse", "fine"),
    "slant_deg": ("Is {} slanted {}?", "a little", "a lot"),
    "disparity_slant_deg": ("Is {} slanted {}?", "a little", "a lot"),
    "disparity_deg": (_IS, "near", "far"),
    "speed_deg_per_s": (_IS, "slow", "fast"),
    "drift_hz": (_IS, "slow", "fast"),
    "stimulus_ms": (_IS, "brief", "long"),
}
"""By setting: a question, and its answers for the lower and the higher levels."""
_SIGNED = {
    "slant_deg": ("Does the top of {} lean {}?", "towards you", "away"),
    "disparity_slant_deg": ("Does the top of {} lean {}?", "towards you", "away"),
    "figure_disparity_deg": ("Is the figure in {} {}?", "near", "far"),
    "drift_hz": ("Does {} move to the {}?", "left", "right"),
    "coherence": ("Does {} move to the {}?", "left", "right"),
}
"""Where the levels lie on both sides of 0. They hold only for a stimulus that is not turned."""
_TURNS = ("orientation_deg", "direction_deg", "tilt_deg")


class ClassifyKeys(Settings):
    less: Key = "left"
    """The stimulus lay on the side of the lower levels."""
    undecided: Key = "down"
    """The observer cannot tell. It counts only with ternary answers."""
    more: Key = "right"
    """It lay on the side of the higher levels."""


class ClassifyBlock(Block):
    """One stimulus, judged less or more along the level. The fit gives the PSE and the JND."""

    log: ClassVar[LoggedTask] = CLASSIFY

    task: Literal["classify"]
    answers: Literal["binary", "ternary"] = "binary"
    """Less or more; or less, undecided or more, which the indecision model fits."""
    levels: Levels
    """A list, or {from, to, step}."""
    boundary: float | None = None
    """The level that divides less from more, written as levels are. It makes answers right or
    wrong."""
    adaptive: Adaptive | None = None
    repeats: Repeats = None
    """Trials at each level."""
    feedback: bool = False
    """Say right or wrong after each trial. It needs a boundary."""
    keys: ClassifyKeys = ClassifyKeys()
    curve: Curve | None = None
    """Fit one curve to the JNDs of all the conditions."""

    @field_validator("levels")
    @classmethod
    def _span_a_function(cls, levels: list[float], info: ValidationInfo) -> list[float]:
        check_levels(levels, info.data)
        if len(levels) < 2:
            raise ValueError("give at least two levels, for less and for more")
        return levels

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        with located("keys"):
            check_distinct(self.answer_keys)
        if self.answers == "binary" and self.keys.undecided != ClassifyKeys().undecided:
            raise Mistake("this needs `answers: ternary`", "keys", "undecided")
        if self.boundary is not None and not self.levels[0] < self.boundary < self.levels[-1]:
            raise Mistake("it must lie between the lowest and the highest level", "boundary")
        if self.adaptive:
            check_tracks(self.adaptive, self._tracks)
        if self.curve:
            if self.answers == "ternary":
                raise Mistake("a curve needs binary answers", "curve")
            if self.curve.kind == "dipper":
                raise Mistake("a dipper needs a forced choice; choose another kind", "curve")
            self.curve.check_values(self)
        return self

    def named_curve(self) -> dict[str, Any] | None:
        return self.curve and self.curve.as_options(self)

    @property
    def answer_keys(self) -> dict[str, str]:
        return {answer: getattr(self.keys, answer) for answer in map(str, self.responses)}

    @property
    def format(self) -> str:
        return "classify" if self.answers == "binary" else CLASSIFY_TERNARY

    @property
    def estimates(self) -> tuple[str, ...]:
        return "pse", "jnd"

    def default_instructions(self) -> str:
        owner, setting = self.setup.split(self.varied_paths[0])
        subject = f"the {owner}" if owner in self.setup.companions else "the stimulus"
        signed = self.logged(self.levels[0]) < 0 < self.logged(self.levels[-1])
        name = in_a_sentence(self.axis(self.variants[0])["name"])
        question, less, more = f"Is the {name} low or high?", "low", "high"
        words = _WORDS.get(setting)
        if signed and setting in _SIGNED:
            paths = [f"{owner}.{turn}".removeprefix(".") for turn in _TURNS]
            stimuli = (variant.setup.stimuli[owner] for variant in self.variants)
            turned = any(getattr(each, turn, 0) for each in stimuli for turn in _TURNS)
            words = None if turned or set(paths) & set(self.setup.random) else _SIGNED[setting]
        if words:
            form, less, more = words
            question = form.format(subject, f"{less} or {more}")
        unsure = "\nIf you cannot tell, press {undecided}." * (self.answers == "ternary")
        return f"{question}\n\nPress {{less}} for {less}, and {{more}} for {more}.{unsure}"

    def trials_per_condition(self) -> int:
        if self.adaptive:
            return len(self._tracks) * self.adaptive.trials
        return len(self.levels) * (self.repeats or 0)

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        return [{"level": self.logged(level)} for level in self.levels]

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        # One group: with smaller ones, the observer could count what is left in each.
        if self.adaptive:
            yield [{"track": name} for name in self._tracks] * self.adaptive.trials
        else:
            yield self.constant_pass(part, rng) * (self.repeats or 0)

    def adaptive_rule(self) -> AdaptiveRule | None:
        return InterleavedTracks(self.adaptive, self._tracks, _outcome) if self.adaptive else None

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        if self.answers == "ternary":
            return observer.p_less_undecided_more(fields["level"]).tolist()
        more = float(observer.p_more(fields["level"]))
        return 1 - more, more

    def correct(self, fields: Row, response: int | str) -> int | None:
        if self.boundary is None or fields["level"] == self.logged(self.boundary):
            return None
        if response == "undecided":
            return None
        return int((response == "more") == (fields["level"] > self.logged(self.boundary)))

    def gives_feedback(self, practice: bool) -> bool:
        return self.boundary is not None and super().gives_feedback(practice)

    def unused(self) -> dict[str, str]:
        unused = super().unused() | {"adaptive.per_order": "a trial has one presentation"}
        if self.boundary is None:
            unused["feedback"] = "no answer is right without a `boundary`"
        return unused | {"adaptive.easier": "the tracks run on both sides"}

    def presentation(self, variant: Variant) -> dict[str, Any]:
        boundary = None if self.boundary is None else self.logged(self.boundary)
        return super().presentation(variant) | {"boundary": boundary}

    @cached_property
    def _tracks(self) -> dict[str, TrackLevels]:
        """QUEST+ samples both flanks by itself. A staircase needs one for each."""
        if self.boundary is not None and isinstance(self.adaptive, StaircaseSettings):
            return TrackLevels.around(self, self.boundary, self.levels, guess=0.5)
        return {"PSE": TrackLevels.to_pse(self, self.levels)}


def _outcome(row: Row) -> Outcome:
    if row["response"] == "undecided":
        return "undecided"
    succeeded = row["response"] == "more" if row["track"] == "PSE" else row["correct"]
    return "correct" if succeeded else "wrong"
