"""What a trial shows besides its targets: adaptors, cues, noise, surrounds and masks."""

from __future__ import annotations

import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..config.measure import Measure
from ..config.mistakes import Mistake
from ..config.settings import Name, Settings
from ..stimulus_settings.kinds import StimulusOrTone
from ..stimulus_settings.sound import Sound
from .timing import Milliseconds, PositiveMilliseconds

Duration = Annotated[Milliseconds, Measure(scale="log10")]
Delay = Annotated[Milliseconds, Measure("Delay")]
Onset = Annotated[float | None, Field(ge=-600_000, le=600_000), Measure("Onset")]
MAX_ITEMS = 5000


class Companion(Settings):
    section: ClassVar[str]

    stimulus: StimulusOrTone
    follow_target: bool = False
    """Show it at each target. Its `position_deg` is then an offset from the target."""
    repeat: Annotated[int, Measure("Items")] = Field(1, ge=1, le=MAX_ITEMS)
    """Makes it a stream of so many items, each with new random settings. An item is left out where
    a target or another companion has its place and time."""
    every_ms: Annotated[PositiveMilliseconds | None, Measure("Period", scale="log10")] = None
    """In a stream, from one item's onset to the next."""

    @model_validator(mode="after")
    def _items_take_turns(self) -> Self:
        if self.repeat > 1 and not self.every_ms:
            raise Mistake("missing; a stream needs the time from one item to the next", "every_ms")
        if self.is_tone and self.follow_target:
            raise Mistake("cannot apply, because a tone has no place; remove it", "follow_target")
        return self

    @property
    def is_tone(self) -> bool:
        return isinstance(self.stimulus, Sound)

    @property
    def is_timed(self) -> bool:
        """Whether it comes and goes by itself, and not with a phase of the trial."""
        return self.every_ms is not None or self.is_tone


class With(Companion):
    """Under `with`: it adds in contrast to whatever else is on the screen."""

    section: ClassVar[str] = "with"

    during: Literal["target", "answer", "trial", "block"] = "target"
    """With each presentation, while an answer is awaited, from fixation to the last answer, or
    between trials too."""
    onset_ms: Onset = None
    """From each presentation's onset. It may be negative."""
    duration_ms: Annotated[Milliseconds | None, Measure("Duration", scale="log10")] = None
    """How long it is shown, at full contrast. 0 leaves it out. By default it has the target's
    duration and envelope."""

    @model_validator(mode="after")
    def _has_one_timing(self) -> Self:
        if self.is_timed and self.during != "target":
            raise Mistake("a tone, a stream, an onset or a duration goes with the target", "during")
        if self.during == "block" and self.follow_target:
            raise Mistake("there is no target to follow between trials; remove it", "follow_target")
        return self

    @property
    def is_timed(self) -> bool:
        return super().is_timed or self.onset_ms is not None or self.duration_ms is not None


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
