"""What a trial shows besides its targets: adaptors, cues, noise, surrounds and masks."""

from __future__ import annotations

import re
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator

from ..config.measure import Measure
from ..config.settings import Name, Settings
from ..stimulus_settings.kinds import AnyStimulus
from .timing import Milliseconds

Duration = Annotated[Milliseconds, Measure(scale="log10")]
Delay = Annotated[Milliseconds, Measure("Delay")]


class Companion(Settings):
    section: ClassVar[str]

    stimulus: AnyStimulus
    follow_target: bool = False
    """Show it at each target. Its `position_deg` is then an offset from the target."""


class With(Companion):
    """Under `with`: it adds in contrast to whatever else is on the screen."""

    section: ClassVar[str] = "with"

    during: Literal["target", "answer"] = "target"
    """In each presentation's frames and under its envelope, or while an answer is awaited."""


class Before(Companion):
    """An adaptor or a cue. It comes once, after fixation and ahead of the first presentation."""

    section: ClassVar[str] = "before"

    duration_ms: Duration
    """How long it is shown. 0 leaves it out, and its blank too."""
    first_duration_ms: Milliseconds | None = None
    """Its duration on the first trial after any pause, and after resuming."""
    blank_ms: Delay = 0.0
    """The blank between it and what follows."""


class After(Companion):
    """A mask. It follows each presentation."""

    section: ClassVar[str] = "after"

    duration_ms: Duration
    """How long it is shown. 0 leaves it out, and its blank too."""
    blank_ms: Delay = 0.0
    """The blank between the end of the presentation and it."""


def _begins_a_path(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name) or name in ("stimulus", "timing", "observer"):
        raise ValueError("name a companion with one word, but not stimulus, timing or observer")
    return name


CompanionName = Annotated[Name, AfterValidator(_begins_a_path)]
