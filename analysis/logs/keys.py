"""A log's answers as numbered keys, from which a fit learns the observer's biases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pandas import DataFrame

PREVIOUS_RESPONSE = "previous_response"
"""An added column: the answer on the trial before, in any condition, unless a pause followed."""


def previous_responses(trials: DataFrame) -> NDArray:
    """For rows in the order in which they were recorded."""
    cells = trials.reindex(columns=["response", "subject", "session", "block"]).to_numpy(object)
    response, follows = cells[:, 0], (cells[1:, 1:] == cells[:-1, 1:]).all(1)
    previous = np.full(len(trials), np.nan, object)
    previous[1:][follows] = response[:-1][follows]
    return previous


def key_numbers(rows: DataFrame, column: str, answers: Sequence[object]) -> NDArray:
    """Each value's place among `answers`, or −1 if it has none there or the column is missing."""
    # A session that was read as a table has its added columns as text.
    number = {name: i for i, answer in enumerate(answers) for name in (answer, str(answer))}
    values = rows[column].tolist() if column in rows else [None] * len(rows)
    return np.array([number.get(value, -1) for value in values], int)
