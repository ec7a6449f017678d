"""From a table or a log to answers, with every value checked."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inference.answers import UNKNOWN, Answers
from ..tables.columns import distinct, given, numbers, require, whole_numbers, zeros_and_ones

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS = 10_000
KEYS = "target_key", "previous_key", "pressed_key"
"""Columns that a log's table gains, as the fields of `Answers`."""


def read_answers(
    table: DataFrame, ordered: bool, in_order: bool = False, series: NDArray | None = None
) -> Answers:
    """The stimuli are the level and `series`. Single trials pool, and blocks stay apart.

    If `ordered`, `test_position` is used. If `in_order`, each row follows the one above it.
    """
    level = numbers(table, "level")
    levels, index = distinct(level)
    stimuli = levels[index] if series is None else np.column_stack([levels[index], series])
    k, n = _counts(table)
    target = read_target(table, ordered)
    if n.max() > 1:
        if in_order:
            raise InputError("in_order needs a row for each trial, and this table has counts")
        used = n > 0
        found = Answers.of_counts(stimuli[used], np.c_[n - k, k][used], target=target[used])
    else:
        previous, pressed = (table[name].to_numpy() if name in table else None for name in KEYS[1:])
        if in_order and previous is None:
            previous = np.append(UNKNOWN, np.where(k, target, 1 - target)[:-1])
        used = np.flatnonzero(n)
        previous, pressed = (each if each is None else each[used] for each in (previous, pressed))
        found = Answers.of_trials(
            stimuli[used], k[used], target=target[used], previous=previous, pressed=pressed
        )
    if (rows := len(levels) if n.max() == 1 else len(found.counts)) > MOST_ROWS:
        raise InputError(f"{rows:,} levels or blocks are more than the {MOST_ROWS:,} allowed")
    return found


def read_target(table: DataFrame, ordered: bool) -> NDArray:
    """The key that chooses the test on each row, or 1 throughout if that is not known."""
    if KEYS[0] in table:
        return table[KEYS[0]].to_numpy()
    if not (ordered and given(table, "test_position")):
        return np.ones(len(table), int)
    position = numbers(table, "test_position")
    require(table, "test_position", (position == 1) | (position == 2), "1 (first) or 2 (second)")
    return position.astype(int) - 1


def _counts(table: DataFrame) -> tuple[NDArray, NDArray]:
    if "n_correct" not in table:
        if "correct" not in table:
            raise InputError(
                "a psychometric fit needs the column correct, or n_correct with n_trials or "
                f"n_incorrect; the table has: {', '.join(map(str, table))}"
            )
        return zeros_and_ones(table, "correct"), np.ones(len(table))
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
    return k, n


def require_keys(table: DataFrame, afc: int | None) -> None:
    """In a forced choice, only the position of the test tells which key a correct answer was."""
    if afc and KEYS[0] not in table and not (afc == 2 and given(table, "test_position")):
        raise InputError(
            "in_order needs the key of each answer: in 2AFC add the column test_position, and "
            "among more alternatives leave the option out"
        )


class Rows(NamedTuple):
    """Blocks of trials, in order of level."""

    level: NDArray
    n_correct: NDArray
    n_trials: NDArray
    order: NDArray
    """1 where the test came first, −1 where it came second, and 0 where that is not known."""


def read_rows(table: DataFrame, ordered: bool) -> Rows:
    """For the fits that know nothing of keys or of the previous answer."""
    found = read_answers(table.drop(columns=list(KEYS), errors="ignore"), ordered)
    if found.target.min() == found.target.max():
        found = replace(found, target=np.full(len(found.target), 0.5))
    level, k, n, order = found.stimuli[:, 0], found.counts[:, 1], found.trials, 1 - 2 * found.target
    rows = np.lexsort((order, k, n, level) if "n_correct" in table else (order, level))
    return Rows(level[rows], k[rows], n[rows], order[rows].astype(float))
