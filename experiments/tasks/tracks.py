"""Staircases and QUEST+ in a config, and the tracks that they run on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import mul
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from ..adaptive.staircase import Outcome, SpreadStaircases, Staircase
from ..config.mistakes import Mistake
from ..config.settings import Settings
from .block import Block, Count, Row

PSE_LAPSE = 0.02
"""How often QUEST+ expects a wrong key at either end of a track to the PSE."""


@dataclass(frozen=True)
class TrackLevels:
    """Levels on one side of one standard, or in detection, on an axis that rises to easier."""

    strengths: Sequence[float]
    """The listed levels, as distances from the standard in discrimination."""
    level_at: Callable[[float], float]
    """The level to show and log for a strength."""
    guess: float | None
    """The chance of a correct answer at no strength; `None` where it is the observer's own."""
    seeks_pse: bool = False
    """If so, "correct" stands for an answer of "more"."""
    may_be_undecided: bool = False
    strength_of: Callable[[float], float] = float
    """Of a level as the config writes it."""
    stops: bool = False
    """Whether the block ends once this track's threshold is precise."""

    @classmethod
    def to_threshold(
        cls, block: Block, levels: Sequence[float], settings: Settings | None, guess: float | None
    ) -> TrackLevels:
        lower = getattr(settings, "easier", None) == "lower" or block.detects_a_decrement
        sign = -1 if lower else 1
        level_at = partial(_level_at, block, levels, 0, sign)
        own: dict[str, Any] = {"strength_of": partial(mul, sign), "stops": bool(block.stop)}
        return cls([sign * x for x in levels], level_at, guess, **own)

    @classmethod
    def to_pse(cls, block: Block, levels: Sequence[float]) -> TrackLevels:
        return cls(levels, partial(_level_at, block, levels, 0, 1), PSE_LAPSE, seeks_pse=True)

    @classmethod
    def around(
        cls, block: Block, standard: float, levels: Sequence[float], guess: float | None
    ) -> dict[str, TrackLevels]:
        """One for each side that has levels, by its name. Only in same-different is the standard
        itself among them, since a pair that is the same has a right answer there."""
        sides = {}
        same = [standard] * (block.format == "same-different" and not block.has_earlier_rules)
        for word, sign in (("below", -1), ("above", 1)):
            if side := [x for x in levels if sign * (x - standard) > 0]:
                side += [x for x in levels if x in same]
                level_at = partial(_level_at, block, side, standard, sign)
                far = [sign * (x - standard) for x in side]
                sides[f"{word} {standard:g}"] = cls(
                    far,
                    level_at,
                    guess,
                    strength_of=partial(_distance, standard),
                    stops=bool(block.stop),
                )
        return sides


def _distance(standard: float, level: float) -> float:
    return abs(level - standard)


def _level_at(
    block: Block, listed: Sequence[float], origin: float, sign: int, strength: float
) -> float:
    return block.nearest_level(round(origin + sign * strength, 12), listed)


class _TrackSettings(Settings):
    easier: Literal["higher", "lower"] = "higher"
    """Which levels are the easier ones, in detection and choice. With `vary: mask.contrast`, say,
    it is the lower ones."""
    start: float | None = None
    """The first level, written as levels are. Beside a standard, the tracks on both sides start so
    far from it. QUEST+ takes the nearest listed level."""

    def first_strength(self, levels: TrackLevels) -> float | None:
        return None if self.start is None else levels.strength_of(self.start)


class StaircaseSettings(_TrackSettings):
    """Weighted up-down staircases (García-Pérez, 1998) within the range of the listed levels."""

    method: Literal["staircase"]
    trials: Count
    """For each staircase."""
    step_up: PositiveFloat
    """How much easier a wrong answer makes the next trial, in the units that levels are in."""
    down: Literal[1, 2, 3, 4] = 3
    """Correct answers in a row before a step down: 77.85, 80.35, 83.15 or 85.84% correct.
    A staircase to a PSE is 1-up/1-down, with equal steps. Unless this or `ratio` is changed, a
    ternary or same-different staircase spreads its trials, as the indecision model needs."""
    ratio: PositiveFloat | None = None
    """Step down over step up. By default, the one that converges for `down`."""
    per_order: bool = True
    """One staircase for each presentation order, in two-presentation tasks."""

    def spreads(self, levels: TrackLevels) -> bool:
        usual = (self.down, self.ratio) == (3, None)
        return usual and levels.may_be_undecided and not levels.seeks_pse

    def track(self, levels: TrackLevels) -> Track:
        low, high = min(levels.strengths), max(levels.strengths)
        start, down, ratio = high, self.down, self.ratio
        if self.spreads(levels):
            spread = SpreadStaircases(step=self.step_up, low=low, high=high)
            return Track(levels, spread, lambda _shown: spread.level)
        if levels.seeks_pse:
            start, down, ratio = (low + high) / 2, 1, 1
        if (first := self.first_strength(levels)) is not None:
            start = first
        rule = Staircase(
            start=start, step_up=self.step_up, low=low, high=high, down=down, ratio=ratio
        )
        # Its own level, not the rounded one that was shown, so that small steps add up.
        return Track(levels, rule, lambda _shown: rule.level)


class QuestSettings(_TrackSettings):
    """QUEST+ (Watson, 2017), choosing among the listed levels."""

    method: Literal["quest"]
    trials: Count
    """For detection, for a PSE, or for each standard and side of it."""

    def track(self, levels: TrackLevels) -> Track:
        from ..adaptive.quest import QuestPlus

        strength_of = {levels.level_at(strength): strength for strength in levels.strengths}
        # The indecision model reads its threshold from the whole shape of the function.
        alone = levels.stops and not levels.may_be_undecided
        rule = QuestPlus(levels=sorted(levels.strengths), guess=levels.guess, only_threshold=alone)
        if (first := self.first_strength(levels)) is not None:
            first = min(levels.strengths, key=lambda each, wanted=first: abs(each - wanted))
        return Track(levels, rule, strength_of.__getitem__, first)


Adaptive = Annotated[StaircaseSettings | QuestSettings, Field(discriminator="method")]


def check_tracks(settings: Adaptive, tracks: Mapping[str, TrackLevels]) -> None:
    if min((len(levels.strengths) for levels in tracks.values()), default=0) < 2:
        raise Mistake("a track needs at least two levels, on each side that it runs on", "adaptive")
    for levels in tracks.values() if settings.start is not None else ():
        first = settings.first_strength(levels) or 0
        if not min(levels.strengths) - 1e-5 <= first <= max(levels.strengths) + 1e-5:
            raise Mistake("the start must lie within the listed levels", "adaptive", "start")
        if isinstance(settings, StaircaseSettings) and settings.spreads(levels):
            because = "these staircases spread their trials over all the levels"
            raise Mistake(f"cannot apply, because {because}; remove it", "adaptive", "start")
    if isinstance(settings, StaircaseSettings) and all(t.seeks_pse for t in tracks.values()):
        for name in {"down", "ratio"} & settings.model_fields_set:
            if getattr(settings, name) not in (1, None):
                because = "a staircase to the PSE is 1-up/1-down, with equal steps"
                raise Mistake(f"cannot apply, because {because}; remove it", "adaptive", name)


def right_or_wrong(row: Row) -> Outcome:
    return "correct" if row["correct"] else "wrong"


@dataclass
class Track:
    levels: TrackLevels
    rule: Any
    strength_of: Callable[[float], float]
    first: float | None = None
    """The strength of the first trial, where the rule does not take a start."""
    undecided: int = 0

    @property
    def level(self) -> float:
        return self.levels.level_at(self.rule.level if self.first is None else self.first)

    def update(self, level: float, outcome: Outcome) -> None:
        self.first = None
        if outcome == "undecided" and self.levels.seeks_pse:
            self.undecided += 1
            outcome = "wrong" if self.undecided % 2 else "correct"
        self.rule.update(self.strength_of(level), outcome)


class InterleavedTracks:
    """Interleaved tracks, told apart by the log's `track` column."""

    def __init__(
        self,
        settings: Adaptive,
        tracks: Mapping[str, TrackLevels],
        outcome: Callable[[Row], Outcome],
    ) -> None:
        self._tracks = {name: settings.track(levels) for name, levels in tracks.items()}
        self._outcome = outcome

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        track = self._tracks.get(fields.get("track") or "")
        return {"level": track.level} if track else {}

    def update(self, row: Row) -> None:
        if track := self._tracks.get(row.get("track") or ""):
            track.update(row["level"], self._outcome(row))
