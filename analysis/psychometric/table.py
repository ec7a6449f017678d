"""From a user's table to counts, with every value checked."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..tables.columns import distinct, given, numbers, require, whole_numbers, zeros_and_ones

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS = 10_000


class Rows(NamedTuple):
    """Blocks of trials, in order of level."""

    level: NDArray
    n_correct: NDArray
    n_trials: NDArray
    order: NDArray
    """1 where the test came first, −1 where it came second, and 0 where that is not known."""


def read_order(table: DataFrame) -> NDArray:
    """`Rows.order` for each row of a table."""
    if not given(table, "test_position"):
        return np.zeros(len(table))
    position = numbers(table, "test_position")
    require(table, "test_position", (position == 1) | (position == 2), "1 (first) or 2 (second)")
    return 3 - 2 * position


def read_counts(table: DataFrame) -> tuple[NDArray, NDArray, NDArray]:
    """Level, correct and total of each block, whatever the order of presentation."""
    return read_rows(table, ordered=False)[:3]


def read_rows(table: DataFrame, ordered: bool) -> Rows:
    """Single trials pool by level and, if `ordered`, by the order of presentation."""
    level = numbers(table, "level")
    order = read_order(table) if ordered else np.zeros(len(level))
    if "n_correct" not in table:
        if "correct" not in table:
            raise InputError(
                "a psychometric fit needs the column correct, or n_correct with n_trials or "
                f"n_incorrect; the table has: {', '.join(map(str, table))}"
            )
        return _pooled(level, zeros_and_ones(table, "correct"), order)
    k = whole_numbers(table, "n_correct")
    if "n_incorrect" in table:
        n = k + whole_numbers(table, "n_incorrect")
        if "n_trials" in table:
            total = whole_numbers(table, "n_trials")
            require(table, "n_trials", total == n, "equal to n_correct + n_incorrect")
    else:
        n = whole_numbers(table, "n_trials")
        require(table, "n_correct", k <= n, "at most n_trials")
    if not n.any():
        raise InputError("there are no trials to fit")
    if n.max() == 1:
        return _pooled(level[n > 0], k[n > 0], order[n > 0])
    rows = np.lexsort((order, k, n, level))
    rows = rows[n[rows] > 0]
    return Rows(level[rows], k[rows], n[rows], order[rows])


def _pooled(level: NDArray, correct: NDArray, order: NDArray) -> Rows:
    levels, index = distinct(level)
    cells, cell = np.unique(3 * index + order.astype(int) + 1, return_inverse=True)
    k, n = np.bincount(cell, correct), np.bincount(cell).astype(float)
    return Rows(levels[cells // 3], k, n, cells % 3 - 1.0)
