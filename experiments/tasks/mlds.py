"""Difference scaling: which of two pairs differs more?"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from ...analysis.logs.tasks import MLDS, LoggedTask
from ..config.settings import Settings
from ..design.conditions import Variant
from ..design.levels import Levels
from ..keys import AnswerKeys, Key
from ..observer import ModelObserver
from .block import MAX_TRIALS, AdaptiveRule, Block, Count, Repeats, Row, Target
from .shown_settings import check_levels

_SIZES = {"triads": 3, "quadruples": 4}
# A wider gap in the middle sets the two pairs of a quadruple apart.
_PLACES = {3: (-1, 0, 1), 4: (-1.75, -0.75, 0.75, 1.75)}


class PairKeys(AnswerKeys):
    first: Key = "left"
    """The left pair differs more."""
    second: Key = "right"
    """The right pair differs more."""


class AdaptiveScaling(Settings):
    """One pass through all triads or quadruples, then those that tell most about the scale."""

    trials: Count
    """For each condition, the first pass included."""


class MldsBlock(Block):
    """Triads or quadruples, in ascending or descending order at random."""

    log: ClassVar[LoggedTask] = MLDS

    task: Literal["mlds"]
    design: Literal["triads", "quadruples"] = "triads"
    """Three stimuli that share the middle one, or two pairs that do not overlap."""
    levels: Levels
    """A list, or {from, to, step}."""
    adaptive: AdaptiveScaling | None = None
    repeats: Repeats = None
    """Passes through every triad or quadruple."""
    examples: list[list[float]] = Field([], max_length=20)
    """Worked examples, as levels from the left. The pair that differs more in level is right."""
    keys: PairKeys = PairKeys()

    @field_validator("levels")
    @classmethod
    def _levels_make_a_design(cls, levels: list[float], info: ValidationInfo) -> list[float]:
        check_levels(levels, info.data)
        design = info.data.get("design", "triads")
        # With one level fewer there are more scale values to estimate than distinct questions.
        if len(levels) <= _SIZES[design]:
            raise ValueError(f"{design} need at least {_SIZES[design] + 1} levels to fix a scale")
        if math.comb(len(levels), _SIZES[design]) > MAX_TRIALS:
            raise ValueError(f"these make over {MAX_TRIALS:,} {design}; use fewer levels")
        return levels

    @field_validator("examples")
    @classmethod
    def _examples_have_answers(cls, examples: list, info: ValidationInfo) -> list:
        size = _SIZES[info.data.get("design", "triads")]
        for example in examples:
            if len(example) != size:
                raise ValueError(f"each example needs {size} levels")
            if math.isclose(abs(example[1] - example[0]), abs(example[-1] - example[-2])):
                raise ValueError(f"both pairs of {example} differ equally; make one far larger")
            check_levels(example, info.data)
        return examples

    @property
    def size(self) -> int:
        return _SIZES[self.design]

    @property
    def format(self) -> str:
        return self.design

    @property
    def label(self) -> str:
        return self.level_label + "mlds"

    @property
    def answer_keys(self) -> dict[str, str]:
        return dict(self.keys)

    def default_instructions(self) -> str:
        pairs = "left and middle, or middle and right" if self.size == 3 else "left or right"
        return (
            f"Which pair differs more: {pairs}?\n\n"
            "Press {first} for the left pair, and {second} for the right pair."
        )

    def trials_per_condition(self) -> int:
        if self.adaptive:
            return self.adaptive.trials
        return math.comb(len(self.levels), self.size) * (self.repeats or 0)

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        levels = [self.logged(level) for level in self.levels]
        return [_either_way(each, rng) for each in itertools.combinations(levels, self.size)]

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        for _ in range(self.adaptive.trials if self.adaptive else self.repeats or 0):
            yield [{}] if self.adaptive else self.constant_pass(part, rng)

    def mirrored(self, fields: Row) -> Row:
        return _fields(_levels_of(fields, self.size)[::-1])

    def adaptive_rule(self) -> AdaptiveRule | None:
        return (
            _AdaptiveScaling([self.logged(x) for x in self.levels], self.size)
            if self.adaptive
            else None
        )

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Target, ...]]:
        levels = _levels_of(fields, self.size)
        return [tuple(map(partial(self.target, variant.setup), levels, _PLACES[self.size]))]

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        second = float(observer.p_second_pair(_levels_of(fields, self.size)))
        return 1 - second, second

    def worked_examples(self) -> list[tuple[Row, str]]:
        return [
            (
                _fields([self.logged(level) for level in each]),
                "second" if abs(each[-1] - each[-2]) > abs(each[1] - each[0]) else "first",
            )
            for each in self.examples
        ]


class _AdaptiveScaling:
    def __init__(self, levels: list[float], size: int) -> None:
        from ..adaptive.triads import AdaptiveTriads

        self._levels, self._size = levels, size
        self._rule = AdaptiveTriads(len(levels), size)

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        return _either_way([self._levels[rank] for rank in self._rule.propose(rng)], rng)

    def update(self, row: Row) -> None:
        ranks = [self._levels.index(level) for level in _levels_of(row, self._size)]
        descending = ranks[0] > ranks[-1]
        self._rule.update(tuple(sorted(ranks)), row["response"] ^ descending)


def _either_way(ascending: Sequence[float], rng: np.random.Generator) -> Row:
    return _fields(ascending[::-1] if rng.random() < 0.5 else ascending)


def _fields(levels: Sequence[float]) -> Row:
    return {f"s{place}": level for place, level in enumerate(levels, 1)}


def _levels_of(fields: Row, size: int) -> list[float]:
    return [fields[f"s{place}"] for place in range(1, size + 1)]
