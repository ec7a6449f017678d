"""A trial's phases, written once for the presenter, `check` and `simulate`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...stimuli.envelopes import frame_count, on_a_frame
from ...stimuli.geometry import NotDisplayableError, Position
from ..stimulus_settings.base import Stimulus
from .timing import Timing
from .tones import Tone

Role = Literal["target", "test", "standard", "no target"]
"""What a target is in its trial. All but the first are those of two presentations."""


@dataclass(frozen=True)
class Event:
    """What happens on a frame, besides its picture."""

    after_ms: float
    """From the start of its phase."""
    tone: Tone | None = None
    column: str | None = None
    """If given, its time is logged under this name, in which {} stands for what was measured."""
    presentation: int = 0
    """The one from whose onset that time counts."""


@dataclass(frozen=True)
class Span:
    """When a stimulus is on, in ms from the end of the gap."""

    onset_ms: float
    end_ms: float
    envelope: Timing | None = None

    @property
    def length_ms(self) -> float:
        return self.end_ms - self.onset_ms

    def gains(self, refresh_hz: float) -> NDArray:
        if self.envelope:
            return self.envelope.gains(refresh_hz)
        return np.ones(frame_count(self.length_ms, refresh_hz))


@dataclass(frozen=True)
class Shown:
    stimulus: Stimulus
    level: float
    position_deg: Position
    sample: int | None = None
    number: int = 0
    """Its place in the trial: targets by interval, then from the left, and companions last."""
    companion: str | None = None
    """Its name, unless it is a target."""
    role: Role = "target"
    target: int | None = None
    """The number of the target that it is, or follows."""
    span: Span | None = None
    """If it does not come and go with one phase."""
    item: tuple[int, int] | None = None
    """In a stream, the number of its presentation's first target, and its own number."""
    lasts: Literal["trial", "block"] | None = None


@dataclass(frozen=True)
class Timed:
    """A companion with its own timing, from the start of a phase."""

    name: str
    column: str
    presentation: int
    onset_ms: float
    duration_ms: float
    every_ms: float
    envelope: Timing | None
    items: Sequence[tuple[Shown, ...]]
    is_tone: bool = False
    """A tone starts on a frame, but its duration need not be whole frames."""


@contextmanager
def blamed_on(shown: Shown) -> Iterator[None]:
    """If it is a companion that cannot be shown, say which."""
    try:
        yield
    except NotDisplayableError as error:
        name = f"{shown.companion}: " if shown.companion else ""
        raise NotDisplayableError(f"{name}{error}") from None


@dataclass(frozen=True)
class Phase:
    """It ends after its frames, on the answer to its question, or on whichever comes first."""

    kind: Literal["fixation", "before", "target", "after", "blank", "response"]
    setting: str
    """The setting that gives its duration, if one does."""
    duration_ms: float | None
    """`None` lasts until the answer."""
    shown: tuple[Shown, ...] = ()
    envelope: Timing | None = None
    """How contrast rises and falls, if it does."""
    exact: bool = False
    """Whether a dropped frame in it spoils the trial."""
    events: tuple[Event, ...] = ()
    question: int | None = None
    """The number of the question whose answer ends it. It is left out if that has come already."""
    too_early: bool = False
    """Whether an answer in it spoils the trial."""
    timed: tuple[Timed, ...] = ()
    """Those that are timed from its start. `overlay` lays them over the phases."""

    def frames(self, refresh_hz: float) -> int | None:
        return None if self.duration_ms is None else frame_count(self.duration_ms, refresh_hz)

    def events_by_frame(self, refresh_hz: float) -> dict[int, list[Event]]:
        found: dict[int, list[Event]] = {}
        for event in self.events:
            found.setdefault(frame_count(event.after_ms, refresh_hz), []).append(event)
        return found

    def gains(self, refresh_hz: float) -> NDArray:
        """The share of full contrast on each frame of a phase that has a duration."""
        if self.envelope:
            return self.envelope.gains(refresh_hz)
        return np.ones(self.frames(refresh_hz) or 0)


def starts_ms(timeline: Sequence[Phase], refresh_hz: float | None = None) -> list[float]:
    """Of each phase, from the end of the gap."""
    lengths = (on_a_frame(phase.duration_ms or 0, refresh_hz) for phase in timeline[:-1])
    return [0.0, *itertools.accumulate(lengths)]


def event_times_ms(
    timeline: Sequence[Phase], refresh_hz: float | None = None
) -> list[tuple[float, Event]]:
    starts = zip(starts_ms(timeline, refresh_hz), timeline, strict=True)
    return [(start + event.after_ms, event) for start, phase in starts for event in phase.events]


def target_onsets_ms(timeline: Sequence[Phase]) -> list[float]:
    """Response times and deadlines run from the last."""
    starts = zip(starts_ms(timeline), timeline, strict=True)
    return [start for start, phase in starts if phase.kind == "target"]


def first_answer_ends_ms(timeline: Sequence[Phase], response_time_ms: float) -> float:
    """Until the task's own answer has come, and all that it cannot cut short has been shown."""
    timed_ms = sum(phase.duration_ms or 0 for phase in timeline if phase.question is None)
    return max(timed_ms, target_onsets_ms(timeline)[-1] + response_time_ms)


def length_ms(timeline: Sequence[Phase], response_time_ms: float) -> float:
    """If every answer takes so long."""
    further = timeline[-1].question or 0
    return first_answer_ends_ms(timeline, response_time_ms) + further * response_time_ms
