"""From a user's table to counts, with every value checked."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..tables.columns import distinct, numbers, require, whole_numbers, zeros_and_ones

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS = 10_000


def read_counts(table: DataFrame) -> tuple[NDArray, NDArray, NDArray]:
    """Level, correct and total of each block, in order. Single trials pool by level."""
    level = numbers(table, "level")
    if "n_correct" not in table:
        if "correct" not in table:
            raise InputError(
                "a psychometric fit needs the column correct, or n_correct with n_trials or "
                f"n_incorrect; the table has: {', '.join(map(str, table))}"
            )
        return pooled(level, zeros_and_ones(table, "correct"))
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
        return pooled(level[n > 0], k[n > 0])
    order = np.lexsort((k, n, level))
    order = order[n[order] > 0]
    return level[order], k[order], n[order]


def pooled(level: NDArray, correct: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    levels, index = distinct(level)
    return levels, np.bincount(index, correct), np.bincount(index).astype(float)
