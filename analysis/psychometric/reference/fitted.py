"""A batch of fitted functions, and any quantity of them with its interval."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...inference.fit import LEAST_TRIALS
from ...numerics.intervals import interval_holding, weighted_quantiles
from .counts import Counts
from .model import Parameters, SigmoidFamily

Reading = Callable[[Parameters], NDArray]
"""A quantity as a function of the parameters."""

# ln trials, and the ln Bayes factor that so many must reach. Flat data pass for a fall as often as
# for a rise, and functions seldom fall, so a fall must reach more.
_TRIALS, _EVIDENCE_TO_RISE, _EVIDENCE_TO_FALL = np.log([40, 200]), (-0.5, 2.0), (-0.5, 3.5)
# The SD of evenly spread trials, as a share of their range. Such trials count in full.
_EVEN_SD = 0.3


class Band(NamedTuple):
    """Estimates and the ends of their 95% intervals. NaN is not obtainable, ±∞ unbounded."""

    value: NDArray
    low: NDArray
    high: NDArray


@dataclass(frozen=True)
class FittedFunctions:
    model: SigmoidFamily
    counts: Counts
    bayesian: bool
    mode: Parameters
    """Of the posterior or the likelihood. Free parameters are (data set, 1)."""
    draws: Parameters
    """From the posterior or the bootstrap. Free parameters are (data set, draw)."""
    weight: NDArray
    log_bayes_factor: NDArray
    """Of a sigmoid against one rate at all levels."""

    @cached_property
    def spike(self) -> NDArray:
        """Whether the posterior's mode is a near step that holds little of its mass.

        Closely spaced levels allow such steps, and a lucky run of answers makes one the highest.
        """
        close = (self.counts.gap < self.counts.spread / 12)[:, 0]
        if not (self.bayesian and "width" in self.model.free and close.any()):
            return np.zeros(len(self.counts), bool)
        return close & (self.mean(lambda at: at.width < self.mode.width) < 0.1)

    @cached_property
    def estimate(self) -> Parameters:
        """The mode, or each parameter's median where the mode is a spike."""
        if not self.spike.any():
            return self.mode
        free = {}
        for name in self.model.free:
            median = weighted_quantiles(getattr(self.draws, name), self.weight, [0.5]).T
            free[name] = np.where(self.spike[:, None], median, getattr(self.mode, name))
        return self.model.complete(free)

    def band(self, reading: Reading) -> Band:
        """The reading at the estimate, and its interval over the draws."""
        value = np.broadcast_to(reading(self.estimate), (len(self.counts), 1))[:, 0]
        if not self.weight.size:
            return Band(value, *np.full((2, len(value)), np.nan))
        draws = np.broadcast_to(reading(self.draws), self.weight.shape)
        return Band(value, *interval_holding(value, draws, self.weight))

    @cached_property
    def sampling_error(self) -> NDArray:
        """The largest standard error of an end of m's or w's interval, as a share of its width.

        It is that of independent draws. Evenly spread ones do better.
        """
        errors = [np.zeros(len(self.counts))]
        for name in {"threshold", "width"} & set(self.model.free):
            draws = getattr(self.draws, name)
            q = weighted_quantiles(draws, self.weight, (0.015, 0.025, 0.035, 0.965, 0.975, 0.985))
            for share, (under, end, over) in (0.025, q[:3]), (0.975, q[3:]):
                mass = np.linalg.norm(self.weight * ((draws <= end[:, None]) - share), axis=1)
                errors.append(mass * ((over - under) / 0.02 + 1e-300) / (q[4] - q[1] + 1e-300))
        return np.max(errors, axis=0)

    def mean(self, reading: Reading) -> NDArray:
        return (self.weight * reading(self.draws)).sum(-1)

    def levels(self, unscaled: Reading) -> Band:
        """The level at which each function reaches an unscaled performance, where the data tell.

        They do not if they are flat, if the estimate lies outside the tested levels by more than
        half their range, or if 97.5% of the posterior lies outside them.
        """
        band = self.band(lambda at: self.model.position(unscaled(at), at))
        low, high = self.counts.tested_range()
        beyond = np.abs(band.value - (low + high) / 2) > high - low
        if self.bayesian:
            beyond |= (band.low > high) | (band.high < low)
        return Band(*np.where(self.flat | beyond, np.nan, self.model.sigmoid.to_level(band)))

    def resampled(self, reading: Reading, size: int, rng: np.random.Generator) -> NDArray:
        """Equally weighted draws of a reading of the first data set, in random order."""
        draws = np.broadcast_to(reading(self.draws), self.weight.shape)[:1]
        shares = (np.arange(size) + 0.5) / size
        return rng.permutation(weighted_quantiles(draws, self.weight[:1], shares)[:, 0])

    @cached_property
    def flat(self) -> NDArray:
        """Whether one rate at all levels explains the data about as well as a sigmoid.

        An adaptive run holds performance steady on purpose. So the evidence that is asked for
        grows with the trials, in so far as they are spread over the levels. A width that is given
        needs none.
        """
        counts, (low, high) = self.counts, self.counts.tested_range()
        n = np.where(np.isfinite(counts.position), counts.n_trials, 0)
        x, total = np.where(n > 0, counts.position, 0), n.sum(1)
        mean = (n * x).sum(1) / total
        variance = (n * (x - mean[:, None]) ** 2).sum(1) / total
        spread_out = total * np.minimum(1, variance / (_EVEN_SD * (high - low)) ** 2)
        needed = _EVIDENCE_TO_FALL if self.model.falling else _EVIDENCE_TO_RISE
        weak = self.log_bayes_factor < np.interp(np.log(spread_out), _TRIALS, needed)
        return (weak | (total < LEAST_TRIALS)) & (self.model.width is None)


def unscaled_at(proportion: float | NDArray) -> Reading:
    """The unscaled performance at which ψ itself equals a proportion."""
    return lambda at: (proportion - at.guess) / np.maximum(1 - at.guess - at.lapse, 1e-12)
