"""Pairs of stimuli that differ on several dimensions, and the linear models of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inference.answers import Answers
from ..inference.scaling import previous_keys
from ..numerics.design_matrix import DesignMatrix
from ..tables.columns import distinct, numbers, zeros_and_ones

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_STIMULI, MAX_TRIALS = 216, 200_000


@dataclass(frozen=True)
class StimulusGrid:
    """Every combination of levels. Stimuli are numbered with the last dimension running fastest."""

    shape: tuple[int, ...]

    @cached_property
    def ranks(self) -> NDArray:
        """Of each stimulus, (dimensions, stimuli)."""
        return np.indices(self.shape).reshape(len(self.shape), -1)

    def additive(self, kept: Sequence[int]) -> tuple[NDArray, NDArray]:
        """The map from these dimensions' scales, end to end, to the stimuli; and their anchors."""
        sizes = [self.shape[d] for d in kept]
        return np.hstack([np.eye(self.shape[d])[self.ranks[d]] for d in kept]), np.cumsum(
            [0, *sizes[:-1]]
        )

    def best_sum(self) -> NDArray:
        """The map from the stimuli's values to those of the additive scales nearest them."""
        sums, anchors = self.additive(range(len(self.shape)))
        return np.linalg.pinv(np.column_stack([np.delete(sums, anchors, 1), np.ones(len(sums))]))[
            :-1
        ]

    def interactions(self) -> NDArray:
        """Orthonormal contrasts of the stimuli's values that are 0 if the dimensions add."""
        sums, anchors = self.additive(range(len(self.shape)))
        return np.linalg.svd(sums)[0][:, sums.shape[1] - len(anchors) + 1 :].T


@dataclass(frozen=True, eq=False)
class PairCounts:
    """The trials as one model sees them: a row for each difference that it can tell apart."""

    design: DesignMatrix
    chosen: NDArray
    trials: NDArray
    row: NDArray
    """Each trial's row."""


@dataclass(frozen=True, eq=False)
class ConjointPairs:
    levels: dict[str, NDArray]
    """Of each dimension, by name."""
    shown: NDArray
    """Each trial's two stimuli, the one with the higher number first."""
    response: NDArray
    """True where that one was chosen."""
    higher_key: NDArray
    """0 where that one came first, and 1 where it came second."""
    previous: NDArray | None
    """The key before each trial, numbered in the same way, if their order is known."""

    @property
    def one_key(self) -> bool:
        return not np.ptp((self.response == self.higher_key) * 1)

    @cached_property
    def answers(self) -> Answers:
        keys = {"target": self.higher_key, "previous": self.previous}
        return Answers.of_trials(self.shown, self.response, 2, **keys)

    @cached_property
    def grid(self) -> StimulusGrid:
        return StimulusGrid(tuple(map(len, self.levels.values())))

    def counts(self, kept: Sequence[int] | None) -> PairCounts:
        """For the sum of the dimensions `kept`, or with `None` for the full model."""
        size = self.grid.ranks.shape[1]
        values, anchors = (np.eye(size), [0]) if kept is None else self.grid.additive(kept)
        codes, row = np.unique(self.shown @ [size, 1], return_inverse=True)
        rows = values[codes // size] - values[codes % size]
        if kept is not None:
            rows, alike = np.unique(rows, axis=0, return_inverse=True)
            row = alike.ravel()[row]
        chosen = np.bincount(row[self.response], minlength=len(rows))
        return PairCounts(DesignMatrix(rows, list(anchors)), chosen, np.bincount(row), row)


def read_pairs(table: DataFrame, names: Sequence[str], in_order: bool = False) -> ConjointPairs:
    """Check NAME1 and NAME2 for each dimension, and response (1: the first has more)."""
    if len(table) > MAX_TRIALS:
        raise InputError(f"MLCM takes at most {MAX_TRIALS:,} trials; there are {len(table):,}")
    levels, ranks = {}, []
    for name in names:
        levels[name], rank = distinct(np.column_stack([numbers(table, name + s) for s in "12"]))
        ranks.append(rank)
        if (rank[:, 0] == rank[:, 1]).all():
            raise InputError(f"the two stimuli never differ in {name}, so it has no scale")
    shape = [len(each) for each in levels.values()]
    if np.prod(shape, dtype=float) > MAX_STIMULI:
        raise InputError(
            f"{' × '.join(map(str, shape))} levels make more than {MAX_STIMULI} stimuli, the most "
            "that MLCM takes; it needs a fixed set of levels, each shown many times"
        )
    first = zeros_and_ones(table, "response", "1 (the first stimulus has more) or 0") == 1
    shown = np.asarray(np.ravel_multi_index(tuple(ranks), shape))
    swapped = shown[:, 0] < shown[:, 1]
    previous = previous_keys(table, ~first, in_order, responses=(1, 0))
    pairs = ConjointPairs(levels, np.sort(shown)[:, ::-1], first ^ swapped, swapped * 1, previous)
    counts = pairs.counts(range(len(names)))
    if len(loose := counts.design.unfixed(counts.trials)):
        owners = dict.fromkeys(np.repeat(names, shape)[loose])
        raise InputError(
            f"these pairs cannot determine the scale of {' and '.join(owners)}: some levels are "
            "never compared with the rest, or change only together with another dimension. Add "
            "such pairs"
        )
    return pairs
