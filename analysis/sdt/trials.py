"""From a user's table to weighted trials, with every value checked."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from pandas import DataFrame, to_numeric

from ..errors import InputError
from ..inference.answers import UNKNOWN, Answers
from ..logs.keys import PREVIOUS_RESPONSE
from ..tables.columns import distinct, given, numbers, require, whole_numbers, zeros_and_ones

MOST_BLOCKS = 200


@dataclass(frozen=True)
class Category:
    response: float
    n_noise: int
    n_signal: int


@dataclass(frozen=True)
class Trials:
    """Arrays have an entry for each trial, or for each count of alike trials."""

    signal: NDArray
    response: NDArray
    """Index among `responses`."""
    block: NDArray
    level: NDArray
    """Index among `levels`, or −1 for a noise trial that all levels share."""
    weight: NDArray
    responses: NDArray
    blocks: list[str | None]
    levels: list[float | None]
    noise_level: float | None
    """The level that the table gives to all noise trials, if it gives one."""
    previous: NDArray | None = None
    """1 if the trial before got a yes or a high rating, and 0 if not. Only a log tells that."""

    @property
    def rated(self) -> bool:
        return len(self.responses) > 2

    @property
    def share_noise(self) -> bool:
        return bool((self.level[self.signal == 0] < 0).all())

    def categories(self) -> list[Category]:
        """The responses that occur."""
        cell = 2 * self.response + self.signal
        totals = np.bincount(cell, self.weight, 2 * len(self.responses)).astype(int).reshape(-1, 2)
        each = zip(self.responses.tolist(), totals.tolist(), strict=True)
        return [Category(response, *trials) for response, trials in each if any(trials)]

    def counts(self, level: int) -> NDArray:
        """(noise or signal, block, response) for one level."""
        shape = 2, len(self.blocks), len(self.responses)
        rows = (self.level == level) | (self.level < 0)
        cell = np.ravel_multi_index(
            (self.signal[rows], self.block[rows], self.response[rows]), shape
        )
        return np.bincount(cell, self.weight[rows], int(np.prod(shape))).reshape(shape)

    def answers(self, stimuli: NDArray, rows: NDArray) -> Answers:
        """Of the chosen rows. Ratings that were not used among them are left out."""
        response, weight = self.response[rows], self.weight[rows]
        if self.rated:
            response = np.unique(response, return_inverse=True)[1]
        kinds = max(2, response.max() + 1)
        if self.previous is not None:
            return Answers.of_trials(stimuli[rows], response, kinds, previous=self.previous[rows])
        places, place = np.unique(stimuli[rows], return_inverse=True)
        counts = np.bincount(place * kinds + response, weight, len(places) * kinds)
        return Answers.of_counts(places, counts.reshape(-1, kinds))


def read_trials(table: DataFrame) -> Trials:
    if "n_noise" in table or "n_signal" in table:
        row = np.tile(np.arange(len(table)), 2)
        response = numbers(table, "rating")[row]
        weight = np.append(whole_numbers(table, "n_noise"), whole_numbers(table, "n_signal"))
        signal = np.repeat([0, 1], len(table))
        row, response, signal, weight = (a[weight > 0] for a in (row, response, signal, weight))
    else:
        signal, response = zeros_and_ones(table, "signal").astype(int), numbers(table, "response")
        row, weight = np.arange(len(table)), np.ones(len(table))
    if not signal.any():
        raise InputError("there are no signal trials, so there is nothing to detect")
    responses = np.unique(response)
    if set(responses) <= {0, 1}:
        responses = np.array([0.0, 1.0])
    elif len(responses) == 1:
        responses = np.append(responses, np.inf)
    blocks, block = _blocks(table)
    levels, level = _levels(table, row, signal)
    index = responses.searchsorted(response)
    noise = _noise_level(table.iloc[row[signal == 0]])
    found = Trials(signal, index, block[row], level, weight, responses, blocks, levels, noise)
    if PREVIOUS_RESPONSE not in table:
        return found
    before = to_numeric(table[PREVIOUS_RESPONSE], errors="coerce")
    before = np.asarray(before, float)
    high = before > responses[np.isfinite(responses)].mean()
    return replace(found, previous=np.where(np.isnan(before), UNKNOWN, high))


def _noise_level(noise: DataFrame) -> float | None:
    stated = noise["level"].unique() if "level" in noise else []
    try:
        return float(stated[0]) if len(stated) == 1 else None
    except (TypeError, ValueError):
        return None


def _blocks(table: DataFrame) -> tuple[list[str | None], NDArray]:
    if not given(table, "criterion_block"):
        return [None], np.zeros(len(table), int)
    index, names = table["criterion_block"].factorize(sort=True)
    require(table, "criterion_block", index >= 0, "given in every row")
    if len(names) > MOST_BLOCKS:
        raise InputError(f"{len(names)} criterion blocks are more than the {MOST_BLOCKS} allowed")
    return [str(name) if len(names) > 1 else None for name in names], index


def _levels(table: DataFrame, row: NDArray, signal: NDArray) -> tuple[list[float | None], NDArray]:
    if not given(table, "level"):
        return [None], signal - 1
    index = np.full(len(row), -1)
    levels, index[signal == 1] = distinct(numbers(table.iloc[row[signal == 1]], "level"))
    # Noise trials that carry the signals' levels were run with them, perhaps at other criteria.
    noise = table["level"].iloc[row[signal == 0]]
    if noise.nunique() > 1 and noise.isin(levels).all():
        index[signal == 0] = levels.searchsorted(noise.to_numpy(float))
    return levels.tolist(), index
