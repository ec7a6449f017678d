"""A batch of data sets, and the range of levels that sets each one's priors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sigmoids import Sigmoid

# Adaptive levels can differ by a rounding error, which says nothing of how steep ψ may be.
_LEAST_GAP = 1e-3


@dataclass(frozen=True)
class Counts:
    """Arrays are (data set, row), or (data set, 1) for what describes a whole data set."""

    position: NDArray
    """Levels on the sigmoid's axis. A catch trial on a logarithmic axis is at −∞."""
    n_correct: NDArray
    n_trials: NDArray
    order: NDArray
    """1 where the test came first, −1 where it came second, and 0 where that is not known."""
    low: NDArray
    """a, where the priors' range begins."""
    spread: NDArray
    """R, the length of that range."""
    gap: NDArray
    """d, the smallest distance between two levels."""

    @classmethod
    def of(
        cls,
        sigmoid: Sigmoid,
        levels: ArrayLike,
        n_correct: ArrayLike,
        n_trials: ArrayLike,
        level_range: Sequence[float] | None = None,
        order: ArrayLike = 0,
    ) -> Counts:
        """Broadcast the arrays. Rows with no trials pad data sets to one length.

        Every data set needs trials at two levels or more, catch trials apart.
        """
        position, k, n, order = np.broadcast_arrays(
            *(np.atleast_2d(np.asarray(a, float)) for a in (levels, n_correct, n_trials, order))
        )
        position = sigmoid.to_axis(np.where(n > 0, position, 1.0))
        if level_range is not None:
            low, high = (np.full((len(n), 1), end) for end in sigmoid.to_axis(level_range))
            return cls(position, k, n, order, low, high - low, (high - low) / 100)
        tested = np.sort(np.where(np.isfinite(position) & (n > 0), position, np.nan))
        low = tested[:, :1]
        spread = np.nanmax(tested, axis=1, keepdims=True) - low
        gaps = np.diff(tested)
        gap = np.where(gaps > 0, gaps, np.inf).min(axis=1, keepdims=True)
        return cls(position, k, n, order, low, spread, np.maximum(gap, _LEAST_GAP * spread))

    def __len__(self) -> int:
        return len(self.n_trials)

    def __getitem__(self, which: Any) -> Counts:
        return Counts(*(array[which] for array in vars(self).values()))

    def tested_range(self) -> tuple[NDArray, NDArray]:
        tested = np.where(np.isfinite(self.position) & (self.n_trials > 0), self.position, np.nan)
        return np.nanmin(tested, axis=1), np.nanmax(tested, axis=1)
