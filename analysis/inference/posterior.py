"""The posterior of an observer's parameters: its peak, and weighted draws."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, xlogy

from ..numerics.ascent import Peak, ascend, beside, derivatives
from ..numerics.intervals import TAILS, weighted_quantiles
from ..numerics.sampling import even_points, normalised, representatives, sample
from .answers import UNKNOWN, Answers
from .observer import Observer
from .shrinkage import sample_shrunk

# A block of n trials may vary 1 + (n − 1) η² times as much as a steady observer's does. This is
# the prior of that overdispersion η. Most observers are steady.
_SCATTER = np.array([0, 0.03, 0.06, 0.1, 0.15, 0.2, 0.27, 0.35, 0.45])
_SCATTER_PRIOR = np.array([0.6, 0.05, 0.05, 0.06, 0.07, 0.07, 0.05, 0.03, 0.02])
# Temporaries of this many numbers stay in the processor's cache.
_AT_ONCE = 60_000
# The draws are evenly spread, so this many effective ones put the end of an interval within about
# 1% of its width. Further parameters are spread less evenly, and need more.
_ENOUGH, _ENOUGH_PER_PARAMETER = 350, 60
_SHARE_OF_THE_DRAWS = ContextVar("share of the draws", default=1.0)


@contextmanager
def among_many_fits() -> Iterator[None]:
    """Fits take a quarter of the draws. Their rounding averages out in a simulation study."""
    token = _SHARE_OF_THE_DRAWS.set(0.25)
    try:
        yield
    finally:
        _SHARE_OF_THE_DRAWS.reset(token)


@dataclass(frozen=True, eq=False)
class Likelihood:
    observer: Observer
    merges: bool = False
    """Whether many rows are alike, so that it pays to find each one's probabilities once."""

    def log_density(self, z: NDArray) -> NDArray:
        """Log likelihood plus log prior, without the multinomial coefficients."""
        heights = self.by_scatter(z)
        top = heights.max(0)
        prior = -((z * z).sum(0) + len(z) * np.log(2 * np.pi)) / 2
        return prior + top + np.log(np.exp(np.maximum(heights - top, -40)).sum(0))

    def by_scatter(self, z: NDArray) -> NDArray:
        """The log likelihood at each overdispersion, times its prior, as (η, draw)."""
        observer, (distinct, counts, constant) = self.observer, self._scattered
        heights = np.empty((len(counts), z.shape[1]))
        step = max(16, _AT_ONCE // counts.shape[1])
        for first in range(0, z.shape[1], step):
            part = z[:, first : first + step]
            found = counts @ distinct.log_probabilities(part).reshape(counts.shape[1], -1)
            if observer.errors is not None:
                found += np.tensordot(observer.errors, np.log(observer.error_shares(part)))
            heights[:, first : first + step] = found
        return heights + constant

    @cached_property
    def scatter(self) -> tuple[NDArray, NDArray]:
        """The values of η that are possible, and their prior."""
        counts, held = self.observer.answers.counts, self.observer.held
        if "overdispersion" in held or counts.shape[1] == 1:
            return np.array([held.get("overdispersion", 0.0)]), np.ones(1)
        return _SCATTER, _SCATTER_PRIOR

    @cached_property
    def _scattered(self) -> tuple[Observer, NDArray, NDArray]:
        """A row that varies φ times as much counts for 1/φ of its trials, and costs √φ for each
        free answer (the extended quasi-likelihood of Nelder & Pregibon, 1987)."""
        counts, (eta, prior) = self.observer.answers.counts, self.scatter
        n = counts.sum(1)
        phi = 1 + (n - 1).clip(0) * eta[:, None] ** 2
        saturated = xlogy(counts, counts / n.clip(1)[:, None]).sum(1)
        cost = (counts.shape[1] - 1) / 2 * np.log(phi).sum(1)
        constant = np.log(prior) + (1 - 1 / phi) @ saturated - cost
        observer, worth = self.observer, counts / phi[..., None]
        if self.merges:
            merged, row = observer.answers.merged()
            observer = replace(observer, answers=merged)
            worth = (row == np.arange(len(merged.counts))[:, None]) @ worth
        return observer, worth.reshape(len(eta), -1), constant[:, None]

    def slopes(self, at: NDArray) -> tuple[NDArray, NDArray]:
        """At one point: the probabilities (row, answer), and their derivatives on a last axis."""
        p, slopes = _with_slopes(self.observer.probabilities, at[None])
        shape = self.observer.answers.counts.shape
        return p.reshape(shape), slopes.reshape(*shape, -1)

    def peak(self, start: NDArray | None = None, steps: int = 60, tolerance: float = 0.01) -> Peak:
        """The highest point for a steady observer, by Fisher scoring. Its arrays have one entry.

        With no `start`, the climbs begin at the best of many draws of the prior.
        """
        observer, size = self.observer, self.observer.size
        parts = [(observer.probabilities, observer.answers.counts)]
        if observer.errors is not None:
            parts.append((observer.error_shares, observer.errors))
        flat = [(f, c.ravel(), c.sum(1).repeat(c.shape[1]), c.shape[1] == 1) for f, c in parts]

        def objective(at: NDArray, _: NDArray) -> tuple[NDArray, NDArray, NDArray]:
            height, gradient, information = -(at * at).sum(1) / 2, -at, np.eye(size)
            for probabilities, counts, totals, density in flat:
                p, slopes = _with_slopes(probabilities, at)
                height = height + np.log(p) @ counts
                gradient = gradient + ((counts / p)[:, None] @ slopes)[:, 0]
                # A density has no sum over its answers, so the observed scores stand in for it.
                weight = totals / (p * p if density else p)
                information = information + slopes.swapaxes(1, 2) * weight[:, None] @ slopes
            return height, gradient, information

        if start is None and (guesses := observer.model.guesses()) is not None:
            start = np.pad(guesses.T, ((0, 0), (0, size - len(guesses))))
        elif start is None:
            tries = observer.model.starts
            points = np.zeros((size, 64 if tries == 1 else 1024))
            own = prior_draws(observer.model.size, points.shape[1])
            points[: len(own), 1:] = own[:, 1:]
            judge = self if tries == 1 else self._without_keys()
            start = points.T[judge.log_density(points).argsort()[-tries:]]
        found = ascend(objective, np.atleast_2d(start), steps=steps, tolerance=tolerance)
        best = [int(found.height.argmax())]
        return Peak(*(part[best] for part in vars(found).values()))

    def _without_keys(self) -> Likelihood:
        """The same for an observer with no biases, for whom far fewer rows differ."""
        own = self.observer.answers
        if not (self.observer.favours or self.observer.repeats):
            return self
        keys = np.ones_like(own.target), np.full_like(own.previous, UNKNOWN)
        answers = Answers(own.stimuli, own.counts, *keys).merged()[0]
        return Likelihood(replace(self.observer, answers=answers))


def _with_slopes(
    probabilities: Callable[[NDArray], NDArray], at: NDArray
) -> tuple[NDArray, NDArray]:
    """(point, cell) and (point, cell, parameter), for points (point, parameter)."""
    points, size = at.shape
    p = probabilities(beside(at).swapaxes(0, 1).reshape(size, -1))
    p = p.reshape(-1, points, size + 1).swapaxes(0, 1)
    return p[..., 0], derivatives(p)


@cache
def prior_draws(size: int, draws: int) -> NDArray:
    return ndtri(even_points(size, draws))


@dataclass(frozen=True, eq=False)
class Draws:
    """The same answers always give the same draws."""

    likelihood: Likelihood
    peak: Peak
    z: NDArray
    """(parameter, draw)"""
    weight: NDArray
    log_likelihood: NDArray
    log_evidence: float

    @classmethod
    def of(cls, observer: Observer, merges: bool = False, enough: int = 0) -> Draws:
        """`enough` effective draws are by default what the intervals need."""
        likelihood = Likelihood(observer, merges)
        peak = likelihood.peak()
        usual = _ENOUGH + _ENOUGH_PER_PARAMETER * observer.size
        enough = enough or round(_SHARE_OF_THE_DRAWS.get() * max(usual, observer.model.least_draws))
        if (contrasts := observer.model.shrinkage) is not None:
            found = sample_shrunk(likelihood.log_density, peak, contrasts, enough)
        else:
            covariance = np.linalg.inv(peak.information[0])
            found = sample(likelihood.log_density, peak.at[0], covariance, enough, least_rounds=1)
        weight = found.weight[0]
        kept = weight > 1e-4 * weight.mean()
        z = found.points[0][:, kept]
        log_likelihood = found.log_density[0, kept] + (z * z).sum(0) / 2
        return cls(
            likelihood,
            peak,
            z,
            weight[kept] / weight[kept].sum(),
            log_likelihood,
            found.log_evidence[0],
        )

    @property
    def observer(self) -> Observer:
        return self.likelihood.observer

    def quantiles(self, values: NDArray) -> NDArray:
        """The median and 95% interval on the first axis, of values with the draws on the last."""
        return weighted_quantiles(values[None], self.weight[None], (0.5, *TAILS))[:, 0]

    def limit(self, values: NDArray, low: float, high: float) -> bool:
        """Whether the data, and not the prior alone, end an interval of `values` on both sides."""
        beyond = self.weight * np.array([values <= low, values >= high])
        usual = self.log_likelihood @ self.weight
        return bool((beyond @ self.log_likelihood < usual * beyond.sum(1)).all())

    def typical(self, size: int) -> NDArray:
        """Fewer draws of `z`, with equal weights."""
        return self.z[:, representatives(self.weight[None], size)[0]]

    @cached_property
    def overdispersion(self) -> NDArray:
        """The median and interval of η."""
        chance = normalised(self.likelihood.by_scatter(self.typical(64)).T).mean(0)
        return self.likelihood.scatter[0][chance.cumsum()[:-1].searchsorted((0.5, *TAILS))]
