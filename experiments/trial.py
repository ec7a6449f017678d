"""Trials as plain data. What is shown is derived from the very fields that are logged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .stimulus_settings.base import Stimulus
from .timeline import Phase, Shown, phases

if TYPE_CHECKING:
    from .tasks.block import Block

Row = Mapping[str, Any]
"""Log columns by name, with `None` for n/a."""


class Stream(IntEnum):
    """Separate random streams, so that drawing or simulating never changes the sequence."""

    DESIGN = 1
    PLACEMENT = 2
    SAMPLES = 3
    PICTURE = 4
    OBSERVER = 5


@dataclass(frozen=True)
class Variant:
    """One condition of a block."""

    name: str
    test: Stimulus
    standard: Stimulus


@dataclass(frozen=True)
class Trial:
    task: Block
    variant: Variant
    seed: int
    fields: Row
    """The log columns that are known before the trial is shown."""

    def rng(self, stream: Stream, number: int = 0) -> np.random.Generator:
        trial_id, attempt = self.fields["trial_id"], self.fields["attempt"]
        return np.random.default_rng([self.seed, stream, trial_id, attempt, number])

    @cached_property
    def intervals(self) -> list[tuple[Shown, ...]]:
        """The stimuli of each interval, each with its own sample."""
        intervals = self.task.intervals(self.variant, self.fields)
        rng, used, everything = self.rng(Stream.SAMPLES), set(), []
        for shown in (shown for interval in intervals for shown in interval):
            versions, sample = shown.stimulus.versions(), None
            if versions:
                free = [i for i, v in enumerate(versions) if v not in used] or range(len(versions))
                sample = free[rng.integers(len(free))]
                used.add(versions[sample])
            everything.append(replace(shown, sample=sample, number=len(everything)))
        return [tuple(everything.pop(0) for _ in interval) for interval in intervals]

    def timeline(self) -> list[Phase]:
        """From the end of the gap to the response."""
        return phases(self.task.timing, self.intervals)

    def samples(self) -> str | None:
        drawn = [s.sample + 1 for shown in self.intervals for s in shown if s.sample is not None]
        return "|".join(map(str, drawn)) or None


@dataclass(frozen=True)
class Notice:
    """A screen of text between trials."""

    text: str
    background_cd_m2: float
    example: Trial | None = None
    key: str | None = None
    """Goes on, as space does."""
    duration_ms: float | None = None
    """If given, the notice ends by itself and no key ends it."""
    fixation: bool = False
