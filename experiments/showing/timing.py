"""The timing of a trial."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...stimuli.envelopes import frame_count, frame_gains
from ..config.measure import Measure
from ..config.settings import Settings

Milliseconds = Annotated[float, Field(ge=0, le=600_000)]
PositiveMilliseconds = Annotated[float, Field(gt=0, le=600_000)]
OF_A_PRESENTATION = ("stimulus_ms", "envelope", "ramp_ms", "sd_ms")
"""Each presentation of a trial may have its own. The whole trial shares the other timings."""


class Timing(Settings):
    """A trial is gap, fixation, stimulus (twice, in a two-interval task), response, feedback."""

    gap_ms: Milliseconds = 1000.0
    """The blank before a trial, in which it is prepared."""
    fixation_ms: Milliseconds = 0.0
    """How long a cross is shown before the first stimulus."""
    keep_fixation: bool = False
    """Keep the cross on all the time, except while a target or a mask lies under it."""
    stimulus_ms: Annotated[PositiveMilliseconds | None, Measure("Duration", scale="log10")] = None
    """How long a stimulus lasts, ramps included. If not given, it stays until the answer."""
    envelope: Literal["linear", "cosine", "gaussian"] = "linear"
    """How contrast rises and falls: ramps of `ramp_ms`, or a Gaussian of `sd_ms`."""
    ramp_ms: Milliseconds = 0.0
    """The length of each linear or cosine ramp."""
    sd_ms: PositiveMilliseconds | None = None
    """The SD of a Gaussian envelope."""
    between_ms: Milliseconds = 500.0
    """The blank between two intervals."""
    deadline_ms: PositiveMilliseconds | None = None
    """The time allowed for an answer, from the onset of the last target."""
    answer_ends_stimulus: bool = False
    """For speeded tasks. A press before the last target is then logged as too early, and the trial
    is repeated."""
    feedback_ms: PositiveMilliseconds = 500.0
    """How long feedback or the score is shown."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        gaussian = self.envelope == "gaussian"
        if gaussian != (self.sd_ms is not None) or (gaussian and self.ramp_ms):
            raise ValueError("a gaussian envelope takes sd_ms; linear and cosine ones take ramp_ms")
        if self.envelope == "cosine" and not self.ramp_ms:
            raise ValueError("a cosine envelope needs ramp_ms")
        if self.stimulus_ms is None:
            if gaussian or self.ramp_ms:
                raise ValueError("an envelope needs a fixed duration; set stimulus_ms")
        elif 2 * self.ramp_ms > self.stimulus_ms:
            raise ValueError(f"two ramps of {self.ramp_ms:g} ms do not fit in stimulus_ms")
        elif self.deadline_ms and self.deadline_ms < self.stimulus_ms:
            raise ValueError("deadline_ms runs from stimulus onset; make it at least stimulus_ms")
        return self

    def gains(self, refresh_hz: float) -> NDArray:
        """The share of full contrast on each frame of a timed stimulus."""
        frames = frame_count(self.stimulus_ms or 0, refresh_hz)
        return frame_gains(frames, refresh_hz, self.envelope, self.sd_ms or self.ramp_ms)
