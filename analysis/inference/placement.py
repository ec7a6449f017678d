"""Adaptive trials: show the stimulus whose answer most lowers the variance of what is wanted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..numerics.ascent import beside, derivatives
from .answers import UNKNOWN, Answers
from .model import Model
from .observer import Observer
from .posterior import Likelihood

# A stimulus's chance is its gain to this power: high enough to be efficient, low enough to vary.
_GREED = 16
# The model is fitted again when the answers have grown by this factor. Fitting after every answer
# takes ten times as long, and measures no better.
_GROWTH = 1.15

Wanted = Callable[[NDArray], tuple[NDArray, NDArray]]
"""From the model's `z`: the quantities to be measured (quantity, draw), and the weight of each at
the first draw."""


class Placement:
    """It works at the posterior's peak. Its choices depend only on the answers so far."""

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
        self._at, self._trials, self._fitted = np.zeros((1, observer.size)), 0, 0
        self._linearise()

    def _linearise(self) -> None:
        at = self._at.copy()
        at[0, self._size] = max(at[0, self._size], self._least_lapse)
        p, slopes = self._likelihood.slopes(at[0])
        # Two answers inform in one direction, so one of them can stand for both.
        slopes, p = (slopes[:, :1], p.prod(1, keepdims=True)) if p.shape[1] == 2 else (slopes, p)
        self._j = (slopes / np.sqrt(p)[..., None]).transpose(1, 2, 0).copy()
        """(answer, parameter, row). The information of a trial is the sum of jj′ over answers."""
        values, weight = self._wanted(beside(at)[0, : self._size])
        aims = weight[:, None] * derivatives(values)
        self._loss = aims.T @ aims
        self._information = np.eye(at.size) + ((self._j * self._answers.trials) @ self._j.mT).sum(0)

    def gains(self) -> NDArray:
        """With covariance C and a trial's information jj′, C falls by Cjj′C / (1 + j′Cj)."""
        moved = np.linalg.inv(self._information) @ self._j
        falls = np.einsum("apr,apr->r", self._loss @ moved, moved).clip(0)
        return falls / (1 + np.einsum("apr,apr->r", moved, self._j))

    def propose(self, rng: np.random.Generator, allowed: NDArray | bool = True) -> int:
        """The row for the next trial. This changes no state."""
        gain = (self.gains() + 1e-300) * allowed
        chances = ((gain / gain.max()) ** _GREED).cumsum()
        return int(chances.searchsorted(rng.random() * chances[-1], "right"))

    def update(self, row: int, answer: int) -> None:
        self._answers.counts[row, answer] += 1
        self._trials += 1
        if self._trials < _GROWTH * self._fitted:
            self._information += self._j[..., row].T @ self._j[..., row]
            return
        self._at, self._fitted = self._of_rows_shown().peak(self._at, steps=6).at, self._trials
        self._linearise()

    def _of_rows_shown(self) -> Likelihood:
        """With a row for each target besides, so that it has the same parameters."""
        own, kept = self._answers, self._answers.trials > 0
        kept[[own.target.argmin(), own.target.argmax()]] = True
        shown = Answers(own.stimuli[kept], own.counts[kept], own.target[kept], own.previous[kept])
        return Likelihood(replace(self._likelihood.observer, answers=shown))
