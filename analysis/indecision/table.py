"""From a table of trials or counts to the arrays that are fitted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..inference.patterns import trend
from ..logs.keys import PREVIOUS_RESPONSE, key_numbers
from ..tables.columns import numbers, require, whole_numbers
from .likelihood import IndecisionDesign
from .model import RESPONSES
from .options import JointOptions

if TYPE_CHECKING:
    from pandas import DataFrame

COUNTS = ("n_first", "n_undecided", "n_second")
MOST_ROWS, MOST_STANDARDS = 5_000, 16
BLANK = -1000.0
"""A rescaled level at which μ is 0, for a test of level −∞ (the logarithm of no contrast)."""

# Where lower levels are easier, the rescaled level of a logarithm of 0.
_EASIEST = 2.0
# As z of the trend. Most functions rise, and a short adaptive run of one may fall by chance.
_CLEAR_FALL = -2

_COLUMN_OF = {"first": 0, "undecided": 1, "second": 2, "same": 1, "different": 2}
_COLUMNS_OF = {"ternary": [0, 1, 2], "2afc": [0, 2], "same-different": [1, 2]}


@dataclass(frozen=True)
class Data:
    design: IndecisionDesign
    counts: NDArray
    """A batch of one."""
    origin: float
    span: float
    """Negative where lower levels are the easier ones."""
    standards: list[float | None]
    """In the user's units. `None` is detection, and comes first."""
    notes: list[str]
    log10: bool
    """Whether the levels here are the logarithms of those that were given."""
    rows: tuple[NDArray, NDArray, NDArray | None]
    """The table's own rows, as `posterior.answers_of` takes them."""

    def level(self, rescaled: ArrayLike) -> NDArray:
        return self.origin + self.span * np.asarray(rescaled)

    def tested(self, standard: int) -> NDArray:
        """The rescaled levels at which one standard has trials."""
        run = (self.counts[0].sum(1) > 0) & (self.design.standard_of_row == standard)
        return self.design.levels[run & (self.design.levels > BLANK)]


def from_paper_table(array: ArrayLike) -> DataFrame:
    """Convert the paper's table: levels, then F, U and S counts for each position of the test."""
    from pandas import DataFrame

    try:
        rows = np.asarray(array, float)
    except (TypeError, ValueError):
        raise InputError("the paper's table must be 7 equally long rows of numbers") from None
    if rows.ndim != 2 or len(rows) != 7:
        raise InputError(
            "the paper's table has 7 rows (the levels, then counts of first, undecided and second "
            f"with the test first, then with it second), but this has the shape {rows.shape}"
        )
    counts = dict(zip(COUNTS, np.hstack([rows[1:4], rows[4:]]), strict=True))
    positions = np.repeat([1, 2], rows.shape[1])
    return DataFrame({"level": np.tile(rows[0], 2), "test_position": positions, **counts})


def _responses(table: DataFrame) -> tuple[NDArray, set[str]]:
    """Counts of first, undecided and second for each row, and the words that were used."""
    present = [name for name in COUNTS if name in table]
    if len(present) >= 2:
        counts = np.zeros((len(table), 3))
        for name in present:
            counts[:, COUNTS.index(name)] = whole_numbers(table, name)
        return counts, set()
    if "response" not in table:
        raise InputError(
            f"the table needs a column 'response', or the counts {', '.join(COUNTS)}; "
            f"it has: {', '.join(map(str, table))}"
        )
    words = np.array([str(word).strip().lower() for word in table["response"]])
    require(table, "response", np.isin(words, list(_COLUMN_OF)), " or ".join(_COLUMN_OF))
    return np.eye(3)[[_COLUMN_OF[word] for word in words]], set(words.tolist())


def read_responses(table: DataFrame, format: str) -> tuple[NDArray, NDArray | None]:
    """The counts of the format's answers, and the column of each previous one if a log tells it."""
    known = PREVIOUS_RESPONSE in table
    previous = key_numbers(table, PREVIOUS_RESPONSE, RESPONSES[format]) if known else None
    return _responses(table)[0][:, _COLUMNS_OF[format]], previous


def _falls(
    level: NDArray, position: NDArray, responses: NDArray, format: str, varied: bool
) -> bool:
    """Whether the test was detected better at lower levels, as when the level is a mask's.

    Swapped keys do the same, but then the blank is chosen more often than the test. A
    same-different task cannot show that, so there the level must be known to be `varied` so.
    """
    first, _, second = responses.T
    hits, misses = np.where(position == 1, [first, second], [second, first])
    index = np.unique(level, return_inverse=True)[1]
    k, n = (
        np.bincount(index, x)
        for x in (second if format == "same-different" else hits, responses.sum(1))
    )
    plausible = varied if format == "same-different" else hits.sum() > misses.sum()
    return bool(plausible and trend(k, n) < _CLEAR_FALL)


def _format(given: str | None, totals: NDArray, words: set[str]) -> tuple[str, list[str]]:
    paired = words & {"same", "different"} or (not words and not totals[0] and totals[1])
    format = given or ("same-different" if paired else "ternary" if totals[1] else "2afc")
    allowed = set(RESPONSES[format]) | ({"undecided", "second"} if "same" not in words else set())
    stray = [COUNTS[at][2:] for at in range(3) if totals[at] and at not in _COLUMNS_OF[format]]
    if stray := sorted(words - allowed) or stray:
        raise InputError(f"{format} data cannot hold the response {stray[0]!r}; check the format")
    guessed = given is None and format != "ternary" and not words & {"same", "different"}
    return format, [f"No format was given; the responses look like {format}."] * guessed


def read(table: DataFrame, standard: NDArray, options: JointOptions, error_cap: float) -> Data:
    """`standard` has a value for each row, NaN in detection."""
    format, log10 = options.format, options.log10
    level, position = numbers(table, "level", finite=False), numbers(table, "test_position")
    responses, words = _responses(table)
    if log10:
        require(table, "level", level >= 0, "0 or more, to have a logarithm")
        if (standard < 0).any():
            raise InputError("a standard must be 0 or more, to have a logarithm")
        with np.errstate(divide="ignore"):
            level, standard = np.log10(level), np.log10(np.where(standard, standard, np.nan))
    blank = np.isneginf(level) & np.isnan(standard)
    require(table, "level", np.isfinite(level) | blank, "a finite number")
    require(table, "test_position", np.isin(position, (1, 2)), "1 or 2")
    require(table, "standard", ~np.isinf(standard), "a finite number, or missing in detection")
    format, notes = _format(format, responses.sum(0), words)

    run = responses.any(1)
    keys = np.column_stack([position, np.nan_to_num(standard, nan=-np.inf), level])[run]
    tested = np.unique(level[run & ~blank])
    if len(tested) < 2:
        raise InputError(f"a fit needs trials at two or more levels, and there are {len(tested)}")
    origin, span = float(tested[0]), float(tested[-1] - tested[0])
    standards = np.unique(keys[:, 1])
    direction, detection = options.direction, np.isnan(standard).all()
    if direction == "falling" and not detection:
        raise InputError("only in detection can the lower levels be the easier ones")
    if detection and direction != "rising":
        seen = level[run], position[run], responses[run]
        if direction == "falling" or _falls(*seen, format, direction == "either"):
            origin, span = origin + span, -span
    rows, row_of = np.unique(keys, axis=0, return_inverse=True)
    if len(rows) > MOST_ROWS or len(standards) > MOST_STANDARDS:
        raise InputError(
            f"there are {len(rows):,} combinations of level, order and standard, and "
            f"{len(standards)} standards; the limits are {MOST_ROWS:,} and {MOST_STANDARDS}. "
            "Round the levels, or fit fewer standards at once"
        )
    summed = np.zeros((len(rows), 3))
    np.add.at(summed, row_of, responses[run])

    def rescale(values: NDArray) -> NDArray:
        # Rounding removes the last trace of the units, so that even random draws are the same.
        return np.round((values - origin) / span, 10)

    orders = [rows[:, 0] == order for order in (1, 2)]
    longest = max(order.sum() for order in orders)
    levels, standard_of_row = np.zeros((2, longest)), np.zeros((2, longest), int)
    counts = np.zeros((1, 2, len(RESPONSES[format]), longest))
    for at, order in enumerate(orders):
        levels[at, : order.sum()] = rescale(rows[order, 2]).clip(BLANK, _EASIEST)
        standard_of_row[at, : order.sum()] = np.searchsorted(standards, rows[order, 1])
        counts[0, at, :, : order.sum()] = summed[order][:, _COLUMNS_OF[format]].T
    standards[np.isinf(standards)] = np.nan
    if (np.abs(rescale(standards) - 0.5) > 2.5).any():
        raise InputError(
            f"the standard ({', '.join(f'{each:g}' for each in standards)}) lies far outside the "
            f"tested levels, {tested[0]:g} to {tested[-1]:g}; give both in the same units"
        )
    design = IndecisionDesign(format, levels, rescale(standards), standard_of_row, error_cap)
    named = [None if np.isnan(each) else float(each) for each in standards]
    own, previous = read_responses(table.loc[run], format)
    number = np.unique(keys[:, 1], return_inverse=True)[1]
    stimuli = np.column_stack([rescale(keys[:, 2]).clip(max=_EASIEST), number, keys[:, 0] - 1])
    return Data(design, counts, origin, span, named, notes, log10, (stimuli, own, previous))
