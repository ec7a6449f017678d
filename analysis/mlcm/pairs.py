"""Pairs of stimuli that differ on several dimensions, and the linear models of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numerics.design_matrix import DesignMatrix
from ..tables.columns import distinct, numbers, zeros_and_ones

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_STIMULI, MAX_TRIALS = 216, 200_000
# A dimension's scale is a straight line plus a random walk, with these SDs over its whole range.
# The observers of Ho, Landy & Maloney (2008) span 5 on the dimension that they judge.
_LINE_SD, _WALK_SD = 8.0, 3.0


@dataclass(frozen=True)
class Grid:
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

    def prior(self, kept: Sequence[int]) -> NDArray:
        """The covariance of those scales' values before the data."""
        dimension = np.repeat(kept, [self.shape[d] for d in kept])
        t = np.concatenate([np.linspace(0, 1, self.shape[d]) for d in kept])
        within = _LINE_SD**2 * np.outer(t, t) + _WALK_SD**2 * np.minimum.outer(t, t)
        return within * (dimension[:, None] == dimension)

    def full_prior(self, interaction_sd: float) -> NDArray:
        """The same for each stimulus's value less the first's, when each strays from the sum."""
        every = range(len(self.shape))
        sums = self.additive(every)[0]
        own = interaction_sd**2 * (np.eye(len(sums)) + 1)
        return (sums @ self.prior(every) @ sums.T + own)[1:, 1:]

    def best_sum(self) -> NDArray:
        """The map from the stimuli's free values to those of the additive scales nearest them."""
        sums, anchors = self.additive(range(len(self.shape)))
        return np.linalg.pinv(np.column_stack([np.delete(sums, anchors, 1), np.ones(len(sums))]))[
            :-1, 1:
        ]

    def interactions(self) -> NDArray:
        """Orthonormal contrasts of the stimuli's values that are 0 if the dimensions add."""
        sums, anchors = self.additive(range(len(self.shape)))
        return np.linalg.svd(sums)[0][:, sums.shape[1] - len(anchors) + 1 :].T


@dataclass(frozen=True, eq=False)
class Counts:
    """The trials as one model sees them: a row for each difference that it can tell apart."""

    design: DesignMatrix
    chosen: NDArray
    trials: NDArray
    row: NDArray
    """Each trial's row."""


@dataclass(frozen=True, eq=False)
class Pairs:
    levels: dict[str, NDArray]
    """Of each dimension, by name."""
    shown: NDArray
    """Each trial's two stimuli, the one with the higher number first."""
    response: NDArray
    """True where that one was chosen."""
    one_key: bool

    @cached_property
    def grid(self) -> Grid:
        return Grid(tuple(map(len, self.levels.values())))

    def counts(self, kept: Sequence[int] | None) -> Counts:
        """For the sum of the dimensions `kept`, or with `None` for the full model."""
        size = self.grid.ranks.shape[1]
        values, anchors = (np.eye(size), [0]) if kept is None else self.grid.additive(kept)
        codes, row = np.unique(self.shown @ [size, 1], return_inverse=True)
        rows = values[codes // size] - values[codes % size]
        if kept is not None:
            rows, alike = np.unique(rows, axis=0, return_inverse=True)
            row = alike.ravel()[row]
        chosen = np.bincount(row[self.response], minlength=len(rows))
        return Counts(DesignMatrix(rows, list(anchors)), chosen, np.bincount(row), row)


def read_pairs(table: DataFrame, names: Sequence[str]) -> Pairs:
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
    pairs = Pairs(
        levels, np.sort(shown)[:, ::-1], first ^ swapped, bool(first.all() or not first.any())
    )
    counts = pairs.counts(range(len(names)))
    if len(loose := counts.design.unfixed(counts.trials)):
        owners = dict.fromkeys(np.repeat(names, shape)[loose])
        raise InputError(
            f"these pairs cannot determine the scale of {' and '.join(owners)}: some levels are "
            "never compared with the rest, or change only together with another dimension. Add "
            "such pairs"
        )
    return pairs
