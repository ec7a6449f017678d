"""Posteriors of models of two answers whose parameters have independent standard normal priors.

Any prior can be written so. A model then needs to supply only its probabilities.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, ndtr, ndtri

from .ascent import Peak, ascend
from .refit_test import Check, compare, simulate_in_batches
from .sampling import Posterior, even_points, sample
from .scoring import multinomial

Probability = Callable[[NDArray], NDArray]
"""From points (data set, parameter, draw) to the chance of a hit (data set, row, draw)."""

_DIFFERENCE = 1e-6
_TINY = 1e-12
# Temporaries of this many numbers stay in the processor's cache.
_CELLS = 50_000


@dataclass(frozen=True)
class BinomialData:
    """A model and the counts of a batch of data sets, each (data set, row)."""

    probability: Probability
    size: int
    """The number of parameters."""
    hits: NDArray
    trials: NDArray

    def slopes(self, at: NDArray) -> tuple[NDArray, NDArray]:
        """P (data set, row) at points (data set, parameter), and its derivatives on a last axis."""
        p = self.probability(beside(at)).clip(_TINY, 1 - _TINY)
        return p[..., 0], derivatives(p)

    def mode(self, start: NDArray | None = None, steps: int = 100, tolerance: float = 1e-4) -> Peak:
        def both_answers(at: NDArray) -> tuple[NDArray, NDArray]:
            p, slopes = self.slopes(at)
            return np.stack([p, 1 - p], -1), np.stack([slopes, -slopes], -2)

        likelihood = multinomial(both_answers, np.stack([self.hits, self.trials - self.hits], -1))

        def objective(at: NDArray, which: NDArray) -> tuple[NDArray, NDArray, NDArray]:
            height, gradient, information = likelihood(at, which)
            return height - (at**2).sum(1) / 2, gradient - at, information + np.eye(self.size)

        start = np.zeros((len(self.hits), self.size)) if start is None else start
        return ascend(objective, start, steps=steps, tolerance=tolerance, longest_step=1.5)

    def log_density(self, points: NDArray, which: NDArray) -> NDArray:
        total = -(points**2 + np.log(2 * np.pi)).sum(1) / 2
        step = max(16, _CELLS // self.hits.shape[1])
        for i, data in enumerate(which):
            hits, misses = self.hits[data], self.trials[data] - self.hits[data]
            for first in range(0, points.shape[-1], step):
                part = slice(first, first + step)
                p = self.probability(points[None, i, :, part])[0].clip(_TINY, 1 - _TINY)
                total[i, part] += hits @ np.log(p) + misses @ np.log(1 - p)
        return total

    def highest_mode(self, starts: int = 16) -> Peak:
        """Of one data set whose posterior has several, from the best of many draws of the prior."""
        points = ndtri(even_points(self.size, 1024))
        (heights,) = self.log_density(points[None], np.arange(1))
        hits, trials = (counts.repeat(starts, 0) for counts in (self.hits, self.trials))
        peaks = replace(self, hits=hits, trials=trials).mode(points.T[heights.argsort()[-starts:]])
        return self.mode(peaks.at[[peaks.height.argmax()]])

    def posterior(self, peak: Peak, enough: int = 1000) -> Posterior:
        return sample(self.log_density, peak.at, np.linalg.inv(peak.information), enough=enough)

    def check(
        self, peak: Peak, cell: NDArray, weight: ArrayLike, simulations: int, seed: int
    ) -> Check | None:
        """Whether the one data set's residuals, summed within each `cell`, are too large.

        Sums make the test hold for single trials too. `weight` is each row's in its sum. Simulated
        data are refitted by one scoring step, which moves the residuals as a full refit would.
        """
        (p,), (slopes,), (trials,) = *self.slopes(peak.at), self.trials
        pull = slopes / (p * (1 - p))[:, None]
        member = (cell[:, None] == np.unique(cell)) * np.reshape(weight, (-1, 1))
        member /= np.sqrt((trials * p * (1 - p)) @ member**2 + _TINY)
        response = np.linalg.solve(peak.information[0], (trials[:, None] * slopes).T @ member)
        rng = np.random.default_rng(seed)

        def refitted(size: int) -> dict[str, NDArray]:
            residual = rng.binomial(trials.astype(int), p, (size, len(p))) - trials * p
            # The prior pulls on the data's fit too, by as much as their truth lies from its centre.
            step = residual @ pull + rng.standard_normal((size, self.size))
            return {"misfit": ((residual @ member - step @ response) ** 2).sum(1)}

        observed = {"misfit": (((self.hits[0] - trials * p) @ member) ** 2).sum()}
        return compare(observed, simulate_in_batches(refitted, simulations)).get("misfit")


def beside(at: NDArray) -> NDArray:
    """Each point (data set, parameter), then its neighbour along each axis, as draws."""
    size = at.shape[1]
    return at[..., None] + _DIFFERENCE * np.eye(size, size + 1, 1)


def derivatives(values: NDArray) -> NDArray:
    """Of anything that was evaluated at the points of `beside`."""
    return (values[..., 1:] - values[..., :1]) / _DIFFERENCE


def lapse_rate(z: NDArray) -> NDArray:
    """The share of random answers. For a standard normal z it is Beta(0.75, 20): three in
    four are under 5%, and one in twenty is over 12%."""
    return np.exp(np.interp(z, *_log_lapse_table()))


@cache
def _log_lapse_table() -> tuple[NDArray, NDArray]:
    z = np.linspace(-8, 8, 161)
    return z, np.log(betaincinv(0.75, 20, ndtr(z)))
