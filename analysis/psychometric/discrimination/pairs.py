"""Discrimination trials, counted for each pair of stimuli and each order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...inference.answers import Answers
from ...tables.columns import given, numbers
from ..table import read_answers, read_target, require_keys

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_STANDARDS = 100


def read_pairs(table: DataFrame, in_order: bool = False) -> Answers:
    """The stimuli are the level and the standard. The target is the greater of the two."""
    standard, level = numbers(table, "standard"), numbers(table, "level")
    differs = np.abs(level - standard) > 1e-12 * np.abs(standard)
    if not (standards := len(np.unique(standard[differs]))):
        raise InputError("every test equals its standard, so no answer is correct")
    if standards > MOST_STANDARDS:
        raise InputError(f"{standards} standards are more than the {MOST_STANDARDS} allowed")
    if in_order:
        require_keys(table, 2)
    table, standard = table.loc[differs], standard[differs]
    if given(table, "test_position"):
        test = read_target(table, ordered=True)
        table = table.assign(target_key=np.where(level[differs] > standard, test, 1 - test))
    return read_answers(table, True, in_order, standard)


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
    def of(cls, answers: Answers) -> Pairs:
        """From `read_pairs`."""
        (level, standard), target = answers.stimuli.T, answers.target
        # With one order alone, a bias cannot be told from better or worse discrimination.
        order = (1.0 - 2 * target) * (target.min() < target.max())
        pairs = cls(standard, level, answers.counts[:, 1], answers.trials, order)
        return pairs[np.lexsort((level, standard))]

    def __getitem__(self, rows: Any) -> Pairs:
        return Pairs(*(array[rows] for array in vars(self).values()))

    def sides(self) -> Iterator[tuple[float, int, NDArray]]:
        """Each standard, −1 or 1 for the side of it, and which rows lie there."""
        for standard in np.unique(self.standard).tolist():
            for sign in (-1, 1):
                rows = (self.standard == standard) & (sign * (self.level - standard) > 0)
                if rows.any():
                    yield standard, sign, rows
