"""From a user's table to counts, with every value checked."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS = 10_000
MOST_TRIALS = 1e9


def numbers(table: DataFrame, name: str) -> NDArray:
    """A column of finite numbers."""
    if name not in table:
        raise InputError(
            f"there is no column {name!r}; the table has: {', '.join(map(str, table))}"
        )
    if not len(table):
        raise InputError("there are no trials to fit")
    try:
        values = table[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {name!r} must hold numbers: {error}") from None
    require(np.isfinite(values), values, f"column {name!r} has a missing or infinite value")
    return values


def zeros_and_ones(table: DataFrame, name: str) -> NDArray:
    values = numbers(table, name)
    require((values == 0) | (values == 1), values, f"column {name!r} must be 0 or 1")
    return values


def whole_numbers(table: DataFrame, name: str) -> NDArray:
    values = numbers(table, name)
    whole = (values >= 0) & (values <= MOST_TRIALS) & (values == np.round(values))
    require(whole, values, f"column {name!r} must hold counts: whole numbers from 0 to 10⁹")
    return values


def require(good: NDArray, values: NDArray, complaint: str) -> None:
    if not good.all():
        row = int(good.argmin())
        raise InputError(f"{complaint}; row {row + 1} of the data has {values[row]:g}")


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
            require(total == n, total, "n_trials must equal n_correct + n_incorrect")
    else:
        n = whole_numbers(table, "n_trials")
        require(k <= n, k, "n_correct cannot exceed n_trials")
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


def distinct(level: NDArray) -> tuple[NDArray, NDArray]:
    """The levels, and each trial's index among them. A staircase's rounding errors are ignored."""
    levels, index = np.unique(level, return_inverse=True)
    noise = 1e-12 * np.maximum(np.abs(levels[1:]), np.median(np.abs(levels)))
    new = np.append(True, np.diff(levels) > noise)
    return levels[new], (new.cumsum() - 1)[index]
