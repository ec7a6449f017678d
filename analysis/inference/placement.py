"""Adaptive trials: show the stimulus whose answer most lowers the variance of what is wanted."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..numerics.ascent import beside, derivatives
from .answers import UNKNOWN, Answers
from .model import Model
from .observer import Observer
from .posterior import Likelihood

# A stimulus's chance is its gain to this power: high enough to be efficient, low enough to vary.
_GREED = 16

Wanted = Callable[[NDArray], tuple[NDArray, NDArray]]
"""From the model's `z`: the quantities to be measured (quantity, draw), and the weight of each at
the first draw."""


class Placement:
    """It works at the posterior's peak, which each answer moves a little."""

    def __init__(
        self,
        model: Model,
        stimuli: NDArray,
        target: ArrayLike,
        wanted: Wanted,
        answers: int = 2,
        least_lapse: float = -np.inf,
    ) -> None:
        """`stimuli` are the rows to choose from, and `target` is as in `Answers`.

        A lapse rate that seems to be near 0 is never looked for, so it can be taken to be at least
        that of the normal score `least_lapse`.
        """
        self._least_lapse = least_lapse
        keys = np.broadcast_to(target, len(stimuli)), np.full(len(stimuli), UNKNOWN)
        self._answers = Answers(stimuli, np.zeros((len(stimuli), answers)), *keys)
        observer = Observer(model, self._answers)
        self._likelihood, self._wanted, self._size = Likelihood(observer), wanted, model.size
        self._peak = self._likelihood.peak(np.zeros(observer.size), steps=0)

    def gains(self) -> NDArray:
        """With covariance C and a trial's information jj′, C falls by Cjj′C / (1 + j′Cj)."""
        at = self._peak.at.copy()
        at[0, self._size] = max(at[0, self._size], self._least_lapse)
        p, slopes = self._likelihood.slopes(at[0])
        j = slopes / np.sqrt(p)[..., None]
        seen = (j * np.sqrt(self._answers.trials)[:, None, None]).reshape(p.size, -1)
        covariance = np.linalg.inv(seen.T @ seen + np.eye(at.size))
        values, weight = self._wanted(beside(at)[0, : self._size])
        moved = j @ covariance
        falls = ((moved @ (weight[:, None] * derivatives(values)).T) ** 2).sum((1, 2))
        return falls / (1 + (moved * j).sum((1, 2)))

    def propose(self, rng: np.random.Generator, allowed: NDArray | bool = True) -> int:
        """The row for the next trial. This changes no state."""
        gain = (self.gains() + 1e-300) * allowed
        chance = (gain / gain.max()) ** _GREED
        return int(rng.choice(len(chance), p=chance / chance.sum()))

    def restart(self, counts: NDArray) -> None:
        """Take these counts (row, answer) in place of all the answers so far."""
        self._answers.counts[:] = counts
        self._peak = self._likelihood.peak(0 * self._peak.at)

    def update(self, row: int, answer: int) -> None:
        self._answers.counts[row, answer] += 1
        self._peak = self._likelihood.peak(self._peak.at, steps=2, tolerance=0.01)
