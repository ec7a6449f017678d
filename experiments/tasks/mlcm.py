"""Conjoint measurement: which of two stimuli has more of one attribute?"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationInfo, field_validator

from ...analysis.errors import InputError
from ...analysis.logs.format import Column
from ...analysis.logs.tasks import MLCM, LoggedTask
from ...analysis.mlcm.pairs import MAX_STIMULI, StimulusGrid
from ...analysis.results import Quantity
from ..config.mistakes import Mistake, located
from ..config.settings import Name, Settings
from ..design.conditions import Variant
from ..design.levels import Levels, whole_if_it_is
from ..keys import AnswerKeys, Key
from ..observer import ModelObserver
from .block import AdaptiveRule, Block, Count, Repeats, Row, Target
from .shown_settings import check_levels, checked_vary


class MlcmKeys(AnswerKeys):
    first: Key = "left"
    """The first or left stimulus has more."""
    second: Key = "right"
    """The second or right stimulus has more."""


class AdaptiveConjoint(Settings):
    """The pairs that tell most about the dimensions' scales."""

    trials: Count
    """For each condition."""


class MlcmBlock(Block):
    """Pairs of stimuli that differ on several dimensions, judged on one attribute."""

    log: ClassVar[LoggedTask] = MLCM

    task: Literal["mlcm"]
    dimensions: dict[str, Levels] = Field(min_length=2, max_length=3)
    """Two or three paths, each with its levels: a list, or {from, to, step}."""
    attribute: Name | None = None
    """What the observer judges, in a word or two. By default, the first dimension."""
    layout: Literal["side-by-side", "sequential"] = "side-by-side"
    """Left and right at once, or two intervals."""
    adaptive: AdaptiveConjoint | None = None
    repeats: Repeats = None
    """Passes through every pair of different stimuli."""
    keys: MlcmKeys = MlcmKeys()

    @field_validator("dimensions")
    @classmethod
    def _can_be_crossed(cls, written: dict[str, list], info: ValidationInfo) -> dict[str, list]:
        dimensions = {}
        for name, levels in written.items():
            with located(name):
                path = checked_vary(name, info.data)
                check_levels(levels, info.data | {"vary": path})
                if len(levels) < 2 or path in dimensions:
                    raise Mistake("give each dimension once, with at least two levels")
                dimensions[path] = levels
        if math.prod(map(len, dimensions.values())) > MAX_STIMULI:
            raise ValueError(f"these make over {MAX_STIMULI} stimuli; use fewer levels")
        return dimensions

    @property
    def varied_paths(self) -> list[str]:
        return list(self.dimensions)

    @cached_property
    def judged(self) -> str:
        return self.attribute or self.setup.axis_of(self.varied_paths[0])["name"].lower()

    @property
    def level_words(self) -> str:
        return self.judged

    @cached_property
    def level_label(self) -> str:
        return re.sub(r"[^a-z0-9]", "", self.judged.lower())[:40] or "x"

    @cached_property
    def stimuli(self) -> list[tuple[float, ...]]:
        """Each one's levels, numbered as in `Grid`."""
        return list(itertools.product(*(map(self.logged, x) for x in self.dimensions.values())))

    @property
    def answer_keys(self) -> dict[str, str]:
        return dict(self.keys)

    def default_instructions(self) -> str:
        one, other = ("first", "second") if self.layout == "sequential" else ("left", "right")
        return (
            f"Which of the two has more {self.judged}? Ignore all other differences.\n\n"
            f"Press {{first}} for the {one}, and {{second}} for the {other}."
        )

    def own_columns(self) -> dict[str, Column]:
        return {
            f"{path}_{side}": Column(
                float,
                f"{path} of the {which} stimulus.",
                self.setup.axis_of(path)["unit"] or None,
                "value",
            )
            for path in self.dimensions
            for side, which in ((1, "first or left"), (2, "second or right"))
        }

    def trials_per_condition(self) -> int:
        if self.adaptive:
            return self.adaptive.trials
        return math.comb(len(self.stimuli), 2) * (self.repeats or 0)

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        return [self.either_way(pair, rng) for pair in itertools.combinations(self.stimuli, 2)]

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        for _ in range(self.adaptive.trials if self.adaptive else self.repeats or 0):
            yield [{}] if self.adaptive else self.constant_pass(part, rng)

    def adaptive_rule(self) -> AdaptiveRule | None:
        return _AdaptiveConjoint(self) if self.adaptive else None

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Target, ...]]:
        apart = 0.5 if self.layout == "side-by-side" else 0
        first, second = (
            Target(
                variant.setup,
                dict(zip(self.dimensions, map(whole_if_it_is, levels), strict=True)),
                levels[0],
                place,
            )
            for levels, place in zip(self.pair_in(fields), (-apart, apart), strict=True)
        )
        return [(first, second)] if apart else [(first,), (second,)]

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        pair = np.array(self.pair_in(fields))
        first = observer.p_first_has_more(self._effects(observer, pair), pair[:, 0])
        return first, 1 - first

    @property
    def responses(self) -> Sequence[int]:
        return 1, 0

    def true_value(self, observer: ModelObserver, quantity: Quantity) -> float:
        """That of an additive scale, if the observer has one."""
        if (
            quantity.part not in self.dimensions
            or observer.interaction
            or observer.sensory_sd_at_top
        ):
            return np.nan
        pair, d = np.array([self.stimuli[0]] * 2), self.varied_paths.index(quantity.part)
        pair[1, d] = self.stimuli[-1][d] if quantity.level is None else quantity.level
        rise = np.diff(self._effects(observer, pair)).item() / (np.sqrt(2) * observer.sensory_sd)
        return np.nan if pair[0, d] == pair[1, d] else rise

    def unused(self) -> dict[str, str]:
        return super().unused() | {
            "vary": "`dimensions` says what the trials set",
            "stop": "its estimates are not levels",
        }

    def presentation(self, variant: Variant) -> dict[str, Any]:
        return super().presentation(variant) | {"attribute": self.judged, "layout": self.layout}

    def either_way(self, pair: Sequence[Sequence[float]], rng: np.random.Generator) -> Row:
        return self._fields(pair[::-1] if rng.random() < 0.5 else pair)

    def mirrored(self, fields: Row) -> Row:
        return self._fields(self.pair_in(fields)[::-1])

    def _fields(self, pair: Sequence[Sequence[float]]) -> Row:
        return {"attribute": self.judged} | {
            f"{path}_{side}": level
            for side, levels in enumerate(pair, 1)
            for path, level in zip(self.dimensions, levels, strict=True)
        }

    def pair_in(self, fields: Row) -> list[tuple[float, ...]]:
        return [tuple(fields[f"{path}_{side}"] for path in self.dimensions) for side in (1, 2)]

    def _effects(self, observer: ModelObserver, stimuli: NDArray) -> NDArray:
        """The mean sensory effect of each stimulus, given as a row of levels."""
        if unknown := set(observer.contributions) - set(self.dimensions):
            raise InputError(
                f"the observer's contributions name {unknown.pop()}, which is not a dimension"
            )
        low, high = np.array([self.stimuli[0], self.stimuli[-1]])
        shares = (stimuli - low) / (high - low)
        added = shares @ [observer.contributions.get(path, 0.0) for path in self.dimensions]
        return observer.scale(stimuli[:, 0]) + added + observer.interaction * shares.prod(axis=1)


class _AdaptiveConjoint:
    def __init__(self, block: MlcmBlock) -> None:
        from ...analysis.mlcm.model import INTERACTION_SD, ConjointModel
        from ..adaptive.triads import ScalingTrials

        grid, count = StimulusGrid(tuple(map(len, block.dimensions.values()))), len(block.stimuli)
        self._block, self._pairs = block, list(itertools.combinations(block.stimuli, 2))
        self._rows = {pair: row for row, pair in enumerate(self._pairs)}
        model = ConjointModel(grid, range(len(grid.shape)), interaction_sd=INTERACTION_SD)
        pairs = np.column_stack(np.triu_indices(count, 1))
        self._rule = ScalingTrials(model, pairs, grid.best_sum(), opening=count)

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        return self._block.either_way(self._pairs[self._rule.propose(rng)], rng)

    def update(self, row: Row) -> None:
        first, second = self._block.pair_in(row)
        found = self._rows[min(first, second), max(first, second)]
        self._rule.update(found, row["response"] ^ (first > second))
