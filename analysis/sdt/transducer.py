"""Yes/no detection over the levels: one criterion, d′ as a function of the level, and random keys.

    P(yes) = λ/2 + (1 − λ) Φ(d′ − k),  with d′ = 0 for noise
    ln d′ = (exp(b w) − 1)/b,  w = ±q (x − t)

x is the level's place on an `Axis`, and t is that of d′ = 1. With no bend b, d′ is a power q of the
distance from the blank. Points are (data set, parameter, draw), each with a standard normal prior.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import exprel, ndtr

from ..numerics.bayes import BinomialData, lapse_rate

# The mean and SD of each prior. False-alarm rates from 92% to 0.03% lie within two SDs.
_CRITERION = 1.0, 1.2
# Exponents from 0.4 to 6 do.
_LOG_EXPONENT = np.log(1.5), 0.7
# At two SDs below 0, d′ levels off at 7.
_BEND_SD = 0.25
# Where the unit of the logarithms is unknown, ln d′ is expected to rise by this over the levels.
_USUAL_RISE = 2.5
# In ln units. Levels that lie close together do not show that the threshold is among them.
_LEAST_THRESHOLD_SD = 0.7


@dataclass(frozen=True)
class Axis:
    """The logarithm of the distance from the blank, on one side of it."""

    blank: float | None
    """`None` where the levels are logarithms already."""
    side: int = 1

    def position(self, level: ArrayLike) -> NDArray:
        level = np.asarray(level, float)
        return level if self.blank is None else np.log(self.side * (level - self.blank))

    def level(self, position: NDArray) -> NDArray:
        if self.blank is None:
            return position
        return self.blank + self.side * np.exp(position.clip(-700, 700))


@dataclass(frozen=True)
class Transducer:
    axis: Axis
    low: float
    high: float
    """The positions of the tested levels, which centre the priors."""
    falling: bool = False

    def threshold(self, points: NDArray) -> NDArray:
        """The position at which d′ is 1, as (data set, 1, draw), like the other parameters."""
        sd = 0.75 * (self.high - self.low)
        if self.axis.blank is not None:
            sd = max(sd, _LEAST_THRESHOLD_SD)
        return (self.low + self.high) / 2 + sd * points[:, :1]

    def criterion(self, points: NDArray) -> NDArray:
        """In SDs above the mean of the noise."""
        return _CRITERION[0] + _CRITERION[1] * points[:, 1:2]

    def lapse(self, points: NDArray) -> NDArray:
        return lapse_rate(points[:, 2:3])

    def dprime(self, position: NDArray, points: NDArray) -> NDArray:
        """(data set, position, draw)"""
        mean, sd = _LOG_EXPONENT
        if self.axis.blank is None:
            mean = np.log(_USUAL_RISE / (self.high - self.low))
        exponent = np.exp(mean + sd * points[:, 3:4].clip(-20, 20)) * (-1 if self.falling else 1)
        w = exponent * (position[:, None] - self.threshold(points))
        bend = _BEND_SD * points[:, 4:5]
        return np.exp(np.minimum(w * exprel(np.minimum(bend * w, 50)), 5))

    def probability(self, position: NDArray, points: NDArray) -> NDArray:
        """Of "yes" to noise, and then at each position."""
        dprime = np.pad(self.dprime(position, points), ((0, 0), (1, 0), (0, 0)))
        lapse = self.lapse(points)
        return lapse / 2 + (1 - lapse) * ndtr(dprime - self.criterion(points))

    def data(self, position: NDArray, yes: NDArray, trials: NDArray) -> BinomialData:
        """The counts have the noise first."""
        return BinomialData(lambda at: self.probability(position, at), 5, yes[None], trials[None])
