"""A trial's phases, written once for the presenter, `check` and `simulate`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..stimuli.envelopes import frame_count
from ..stimuli.geometry import Position
from .stimulus_settings.base import Stimulus
from .timing import Timing

FAR_OFF = 0.1
"""A duration may be this far, as a share of itself, from a whole number of frames."""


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


@dataclass(frozen=True)
class Phase:
    kind: Literal["fixation", "before", "target", "after", "blank", "response"]
    setting: str
    """The setting that gives its duration."""
    duration_ms: float | None
    """`None` lasts until the response."""
    shown: tuple[Shown, ...] = ()
    envelope: Timing | None = None
    """How contrast rises and falls, if it does."""
    exact: bool = False
    """Whether a dropped frame in it spoils the trial."""

    def frames(self, refresh_hz: float) -> int | None:
        return None if self.duration_ms is None else frame_count(self.duration_ms, refresh_hz)

    def gains(self, refresh_hz: float) -> NDArray:
        """The share of full contrast on each frame of a phase that has a duration."""
        if self.envelope:
            return self.envelope.gains(refresh_hz)
        return np.ones(self.frames(refresh_hz) or 0)


def phases(timing: Timing, intervals: Sequence[tuple[Shown, ...]]) -> list[Phase]:
    """From the end of the gap to the response."""
    found = [Phase("fixation", "fixation_ms", timing.fixation_ms)]
    for index, shown in enumerate(intervals):
        if index:
            found.append(Phase("blank", "between_ms", timing.between_ms))
        found.append(Phase("target", "stimulus_ms", timing.stimulus_ms, shown, timing, exact=True))
    if timing.stimulus_ms is not None:
        found.append(Phase("response", "deadline_ms", None))
    return found


def target_onsets_ms(timeline: Sequence[Phase]) -> list[float]:
    """From the end of the gap. Response times and deadlines run from the last."""
    starts = np.cumsum([0, *(phase.duration_ms or 0 for phase in timeline[:-1])]).tolist()
    return [start for start, phase in zip(starts, timeline, strict=True) if phase.kind == "target"]


def length_ms(timeline: Sequence[Phase], response_time_ms: float) -> float:
    """Until the answer has come and all has been shown."""
    timed_ms = sum(phase.duration_ms or 0 for phase in timeline)
    return max(timed_ms, target_onsets_ms(timeline)[-1] + response_time_ms)


@dataclass(frozen=True)
class Duration:
    """What a setting becomes in whole frames."""

    name: str
    asked_ms: float
    frames: int
    shown_ms: float


def durations(timeline: Sequence[Phase], refresh_hz: float) -> Iterator[Duration]:
    for phase in timeline:
        if phase.duration_ms:
            frames = frame_count(phase.duration_ms, refresh_hz)
            yield Duration(phase.setting, phase.duration_ms, frames, frames * 1000 / refresh_hz)


def timing_problems(timeline: Sequence[Phase], refresh_hz: float) -> Iterator[str]:
    frame_ms = 1000 / refresh_hz
    for duration in durations(timeline, refresh_hz):
        if abs(duration.shown_ms - duration.asked_ms) > FAR_OFF * duration.asked_ms:
            yield (
                f"{duration.name} of {duration.asked_ms:g} would last {duration.shown_ms:.1f} ms "
                f"at {refresh_hz:g} Hz; use a multiple of {frame_ms:.1f}"
            )
    for envelope in (phase.envelope for phase in timeline if phase.envelope):
        if 0 < (envelope.sd_ms or envelope.ramp_ms) < (1 - FAR_OFF) * frame_ms:
            yield f"the envelope changes within one frame; give it at least {frame_ms:.1f} ms"
