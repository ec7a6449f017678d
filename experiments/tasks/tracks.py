"""Staircases and QUEST+ in a config, and the tracks that they run on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from ..adaptive.staircase import RATIOS, Outcome, Staircase
from ..settings import Settings
from ..trial import Row
from .block import Count


@dataclass(frozen=True)
class TrackLevels:
    """Levels on one side of one standard, or in detection, on an axis that rises to easier."""

    strengths: Sequence[float]
    """The listed levels, as distances from the standard in discrimination."""
    level_at: Callable[[float], float]
    """The level to show and log for a strength."""
    guess: float | None
    """The chance of a correct answer at no strength; `None` where it is the observer's own."""


class StaircaseSettings(Settings):
    """Weighted up-down staircases (García-Pérez, 1998) within the range of the listed levels."""

    method: Literal["staircase"]
    trials: Count
    """For each staircase."""
    step_up: PositiveFloat
    """How much easier a wrong answer makes the next trial, in the units that levels are in."""
    down: Literal[1, 2, 3, 4] = 3
    """Correct answers in a row before a step down: 77.85, 80.35, 83.15 or 85.84% correct."""
    ratio: PositiveFloat | None = None
    """Step down over step up. By default, the one that converges for `down`."""
    per_order: bool = True
    """One staircase for each presentation order, in two-presentation tasks."""

    def describe(self) -> str:
        return (
            f"weighted {self.down}-down/1-up staircases of {self.trials} trials (step up "
            f"{self.step_up:g}, down/up ratio {self.ratio or RATIOS[self.down]:g})"
        )

    def start(self, levels: TrackLevels) -> Track:
        low, high = min(levels.strengths), max(levels.strengths)
        rule = Staircase(
            start=high, step_up=self.step_up, low=low, high=high, down=self.down, ratio=self.ratio
        )
        # Its own level, not the rounded one that was shown, so that small steps add up.
        return Track(levels, rule, lambda _shown: rule.level)


class QuestSettings(Settings):
    """QUEST+ (Watson, 2017), choosing among the listed levels."""

    method: Literal["quest"]
    trials: Count
    """For each standard and side of it, or for detection."""

    def describe(self) -> str:
        return f"QUEST+ (Watson, 2017), in runs of {self.trials} trials"

    def start(self, levels: TrackLevels) -> Track:
        from ..adaptive.quest import QuestPlus

        strength_of = {levels.level_at(strength): strength for strength in levels.strengths}
        rule = QuestPlus(levels=sorted(levels.strengths), guess=levels.guess)
        return Track(levels, rule, strength_of.__getitem__)


Adaptive = Annotated[StaircaseSettings | QuestSettings, Field(discriminator="method")]


@dataclass(frozen=True)
class Track:
    levels: TrackLevels
    rule: Any
    strength_of: Callable[[float], float]


class InterleavedTracks:
    """Interleaved tracks, told apart by the log's `track` column."""

    def __init__(
        self,
        settings: Adaptive,
        tracks: Mapping[str, TrackLevels],
        outcome: Callable[[Row], Outcome],
    ) -> None:
        self._tracks = {name: settings.start(levels) for name, levels in tracks.items()}
        self._outcome = outcome

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        track = self._tracks.get(fields.get("track") or "")
        return {"level": track.levels.level_at(track.rule.level)} if track else {}

    def update(self, row: Row) -> None:
        if track := self._tracks.get(row.get("track") or ""):
            track.rule.update(track.strength_of(row["level"]), self._outcome(row))
