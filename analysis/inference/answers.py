"""An observer's answers, counted for each stimulus and for what may have biased them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .model import numbered

UNKNOWN = -1
"""As a key."""
# Checks and charts pool neighbouring levels into cells of at least so many trials, and a series
# into no more cells than this, since single trials show nothing.
_TRIALS_IN_A_CELL, _MOST_CELLS, _FEWEST_CELLS = 12, 16, 6


@dataclass(frozen=True, eq=False)
class Answers:
    """Rows are in sorted order, so the order of a table's rows changes no estimate."""

    stimuli: NDArray
    """(row, column), as the model takes them."""
    counts: NDArray
    """(row, answer)"""
    target: NDArray
    """The number of the key that gives the highest answer: that of the correct alternative, or of
    the interval that held the test. Where it varies, a favoured key can be told from perception."""
    previous: NDArray
    """The key of the trial before."""
    late: NDArray | None = None
    """The part of `counts` that came in the second half of the trials, if their order is known."""
    pressed: NDArray | None = None
    """(row, key), in a choice among more than two."""

    @classmethod
    def of_trials(
        cls,
        stimuli: ArrayLike,
        answer: ArrayLike,
        answers: int = 2,
        *,
        target: ArrayLike = 1,
        previous: ArrayLike | None = None,
        pressed: ArrayLike | None = None,
    ) -> Answers:
        """From a row for each trial. Give `previous` only if they are in the order of testing."""
        answer = np.asarray(answer, int)
        rows = _with_keys(stimuli, target, UNKNOWN if previous is None else previous, len(answer))
        first, row = numbered(rows)

        def count(what: NDArray, size: int, part: slice = slice(None)) -> NDArray:
            cells = np.bincount((row * size + what)[part], minlength=len(first) * size)
            return cells.reshape(-1, size).astype(float)

        found = cls._of(rows[first], count(answer, answers))
        if previous is not None:
            found = replace(found, late=count(answer, answers, slice(len(row) // 2, None)))
        if pressed is not None:
            keys = np.asarray(pressed, int)
            found = replace(
                found, pressed=count(keys, int(max(keys.max(), rows[:, -2:].max())) + 1)
            )
        return found

    @classmethod
    def of_counts(cls, stimuli: ArrayLike, counts: ArrayLike, *, target: ArrayLike = 1) -> Answers:
        """From a row for each block of trials. Blocks stay apart, and may scatter."""
        counts = np.asarray(counts, float)
        rows = _with_keys(stimuli, target, UNKNOWN, len(counts))
        order = np.lexsort(np.hstack([rows, counts]).T[::-1])
        return cls._of(rows[order], counts[order])

    @classmethod
    def _of(cls, rows: NDArray, counts: NDArray) -> Answers:
        return cls(rows[:, :-2], counts, *rows[:, -2:].T.astype(int))

    @property
    def trials(self) -> NDArray:
        return self.counts.sum(1)

    def merged(self) -> tuple[Answers, NDArray]:
        """With one row for all that agree in stimulus and keys, and each row's number there."""
        rows = _with_keys(self.stimuli, self.target, self.previous, len(self.counts))
        first, row = numbered(rows)
        counts = np.column_stack([np.bincount(row, each) for each in self.counts.T])
        return self._of(rows[first], counts), row

    def exchanged(self) -> Answers:
        """As if the keys had been the other way round."""
        return Answers(self.stimuli, self.counts[:, ::-1], 1 - self.target, self.previous)

    def cells(self, series: NDArray, apart: int = _FEWEST_CELLS) -> NDArray:
        """A number for each row, in order of series and place.

        In a series of more than `apart` levels, sparse neighbours share one.
        """
        first, level = numbered(np.column_stack([series, self.stimuli[:, 0]]))
        if len(first) <= apart:
            return level
        place, series = self.stimuli[first, 0], series[first]
        trials, cell = np.bincount(level, self.trials), np.zeros(len(first))
        for each in np.unique(series):
            own = np.flatnonzero((series == each) & np.isfinite(place))
            n = trials[own]
            most = int(np.clip(n.sum() // _TRIALS_IN_A_CELL, _FEWEST_CELLS, _MOST_CELLS))
            # Half by the trials and half by the range, so far-flung early trials keep their place.
            share = (n.cumsum() - n / 2) / n.sum()
            if len(own) > max(most, apart):
                share = (share + (place[own] - place[own[0]]) / np.ptp(place[own])) / 2 * most // 1
            cell[own] = 1 + share
        return numbered(np.column_stack([series, cell]))[1][level]


@dataclass(frozen=True, eq=False)
class Cells:
    """The answers, summed for checks and charts."""

    of_row: NDArray
    stimuli: NDArray
    """With the mean place of each cell's trials."""
    series: NDArray
    counts: NDArray

    @classmethod
    def of(cls, answers: Answers, series: NDArray, cell: NDArray | None = None) -> Cells:
        cell, n = answers.cells(series) if cell is None else cell, answers.trials
        first = np.zeros(cell.max() + 1, int)
        first[cell] = np.arange(len(cell))
        counts = np.column_stack([np.bincount(cell, each) for each in answers.counts.T])
        stimuli = answers.stimuli[first]
        stimuli[:, 0] = np.bincount(cell, n * answers.stimuli[:, 0]) / counts.sum(1)
        return cls(cell, stimuli, series[first], counts)

    @classmethod
    def for_chart(cls, answers: Answers, series: NDArray) -> Cells:
        """Each tested level is a point, unless there are too many to draw."""
        return cls.of(answers, series, answers.cells(series, apart=_MOST_CELLS))

    @property
    def trials(self) -> NDArray:
        return self.counts.sum(1)


def _with_keys(stimuli: ArrayLike, target: ArrayLike, previous: ArrayLike, size: int) -> NDArray:
    columns = np.asarray(stimuli, float).reshape(size, -1)
    rows = np.empty((size, columns.shape[1] + 2))
    rows[:, :-2], rows[:, -2], rows[:, -1] = columns, target, previous
    return rows
