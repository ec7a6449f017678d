"""Discrimination trials, counted for each pair of stimuli and each order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...tables.columns import numbers
from ..table import MOST_ROWS, read_rows

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_STANDARDS = 100
_GROUPS_ON_A_SIDE = 6


@dataclass(frozen=True)
class Pairs:
    """Rows are in order of standard, then of level."""

    standard: NDArray
    level: NDArray
    n_correct: NDArray
    n_trials: NDArray
    order: NDArray
    """1 where the greater stimulus came first, −1 where it came second, and 0 if not known."""

    @classmethod
    def read(cls, table: DataFrame) -> Pairs:
        standard, level = numbers(table, "standard"), numbers(table, "level")
        differs = np.abs(level - standard) > 1e-12 * np.abs(standard)
        if not len(standards := np.unique(standard[differs])):
            raise InputError("every test equals its standard, so no answer is correct")
        if len(standards) > MOST_STANDARDS:
            raise InputError(
                f"{len(standards)} standards are more than the {MOST_STANDARDS} allowed"
            )
        parts = [read_rows(table.loc[differs & (standard == s)], ordered=True) for s in standards]
        level, k, n, test_first = np.hstack(parts)
        if len(level) > MOST_ROWS:
            raise InputError(f"{len(level):,} pairs are more than the {MOST_ROWS:,} allowed")
        standard = standards.repeat([len(part.level) for part in parts])
        order = test_first * np.sign(level - standard)
        # With one order alone, a bias cannot be told from better or worse discrimination.
        return cls(standard, level, k, n, order * (order.min() < order.max()))

    def __getitem__(self, rows: Any) -> Pairs:
        return Pairs(*(array[rows] for array in vars(self).values()))

    def sides(self) -> Iterator[tuple[float, int, NDArray]]:
        """Each standard, −1 or 1 for the side of it, and which rows lie there."""
        for standard in np.unique(self.standard).tolist():
            for sign in (-1, 1):
                rows = (self.standard == standard) & (sign * (self.level - standard) > 0)
                if rows.any():
                    yield standard, sign, rows

    def groups(self) -> NDArray:
        """A number for each row: that of its level, or of its neighbours if levels are many."""
        group = np.zeros(len(self.level), int)
        for i, (_, _, rows) in enumerate(self.sides()):
            levels, index = np.unique(self.level[rows], return_inverse=True)
            if len(levels) > _GROUPS_ON_A_SIDE:
                n = np.bincount(index, self.n_trials[rows])
                index = ((n.cumsum() - n / 2) / n.sum() * _GROUPS_ON_A_SIDE).astype(int)[index]
            group[rows] = i * _GROUPS_ON_A_SIDE + index
        return np.unique(group, return_inverse=True)[1]

    def pooled(self) -> Pairs:
        """One row for each of those groups, over both orders."""
        group, n = self.groups(), self.n_trials
        k, total, moment = (np.bincount(group, w) for w in (self.n_correct, n, n * self.level))
        standard = self.standard[np.unique(group, return_index=True)[1]]
        return Pairs(standard, moment / total, k, total, 0 * total)
