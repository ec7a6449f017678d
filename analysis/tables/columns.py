"""The one checker of the columns that a fit is given."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..words import list_numbers

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_COUNT = 10**9
PLACE = ("source", "number")
"""The index of a table that was read from files, as in ("a.csv, line", 7)."""


def place(table: DataFrame, row: int) -> str:
    """Where the user finds a row, whatever was left out before it."""
    label = table.index[row]
    return "{} {}".format(*label) if tuple(table.index.names) == PLACE else f"row {label}"


def require(table: DataFrame, name: str, good: NDArray, rule: str) -> None:
    if not good.all():
        row = int(good.argmin())
        value = str(table[name].iloc[row]).removesuffix(".0")
        value = "missing" if value in ("nan", "None", "<NA>") else value
        raise InputError(f"{place(table, row)}: {name} must be {rule}, but it is {value}")


def given(table: DataFrame, name: str) -> bool:
    """Whether an optional column is there and has any value."""
    return name in table and bool(table[name].notna().to_numpy().any())


def numbers(table: DataFrame, name: str, finite: bool = True) -> NDArray:
    """A column as floats. Unless they must be finite, a missing value is NaN."""
    if isinstance(table, str | PathLike):
        raise InputError("this function takes a DataFrame, not the name of a file")
    if name not in table:
        raise InputError(f"no column {name!r}; the table has: {', '.join(map(str, table))}")
    if not len(table):
        raise InputError("there are no trials to fit")
    try:
        values = table[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {name!r} must hold numbers: {error}") from None
    if finite:
        require(table, name, np.isfinite(values), "a finite number")
    return values


def zeros_and_ones(table: DataFrame, name: str, sense: str = "0 or 1") -> NDArray:
    values = numbers(table, name)
    require(table, name, (values == 0) | (values == 1), sense)
    return values


def whole_numbers(table: DataFrame, name: str) -> NDArray:
    values = numbers(table, name)
    whole = (values >= 0) & (values <= MAX_COUNT) & (values == np.round(values))
    require(table, name, whole, f"a whole number from 0 to {MAX_COUNT:,}")
    return values


def distinct(level: NDArray) -> tuple[NDArray, NDArray]:
    """The levels, and each value's index among them. 0.3 and 0.1 + 0.2 are one level."""
    levels, index = np.unique(level, return_inverse=True)
    noise = 1e-12 * np.maximum(np.abs(levels[1:]), np.sort(np.abs(levels))[len(levels) // 2])
    new = np.append(True, np.diff(levels) > noise)
    return levels[new], (new.cumsum() - 1)[index]


def values_of_ranks(ranks: NDArray, levels: Sequence[float]) -> NDArray:
    """The levels that --levels gives to ranks, which count from 1 unless one of them is 0."""
    values = np.asarray(levels, float)
    if not np.isfinite(values).all():
        raise InputError(f"levels must be finite: {list_numbers(values)}")
    index = ranks - (0 if ranks.min() == 0 else 1)
    if not np.isin(index, np.arange(len(values))).all():
        raise InputError(
            f"with {len(values)} levels given, the table must hold ranks from 1 to "
            f"{len(values)} (or from 0), but it holds {list_numbers(np.unique(ranks), 40)}"
        )
    return values[index.astype(int)]
