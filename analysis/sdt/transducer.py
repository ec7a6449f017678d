"""Yes/no detection over the levels: one criterion, and d′ as a function of the level.

    P(yes) = Φ(d′ − k),  with d′ = 0 for noise
    ln d′ = (exp(b w) − 1)/b,  w = ±q (x − t)

x is the level's place on an `Axis`, and t is that of d′ = 1. With no bend b, d′ is a power q of the
distance from the blank. Noise has the place −∞.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import exprel, ndtr, ndtri

from ..inference.model import Bias, Model, Reading, long_tailed, two_answers
from ..psychometric.function import WIDTH, halfway_in_words
from ..results import THRESHOLD, Kind

CRITERION = Kind("criterion_above_noise", "Criterion above the noise", "SD", pooled=True)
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
class LogDistance:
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
class Transducer(Model):
    axis: LogDistance
    low: float
    high: float
    """The positions of the tested levels, which centre the priors."""
    falling: bool = False
    log_prior_odds: float = 0.0
    spread: float = 0.0
    """The signal's SD is 1 + spread × its mean, which then stands in the place of d′."""

    @property
    def size(self) -> int:
        return 4

    @property
    def performance(self) -> str:
        return "d′ 1" if self.axis.side > 0 else "d′ 1, below the blank"

    def parameters(self, z: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """t, k, ±q and b."""
        sd, (mean, log_sd) = 0.75 * (self.high - self.low), _LOG_EXPONENT
        if self.axis.blank is None:
            mean = np.log(_USUAL_RISE / (self.high - self.low))
        else:
            sd = max(sd, _LEAST_THRESHOLD_SD)
        exponent = np.exp(mean + log_sd * long_tailed(z[2])) * (-1 if self.falling else 1)
        threshold = (self.low + self.high) / 2 + sd * z[0]
        return threshold, _CRITERION[0] + _CRITERION[1] * z[1], exponent, _BEND_SD * z[3]

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        (threshold, criterion, exponent, bend), signal = self.parameters(z), np.isfinite(stimuli)
        w = exponent * (np.where(signal, stimuli, self.low) - threshold)
        dprime = np.exp(np.minimum(w * exprel(np.minimum(bend * w, 50)), 5))
        evidence = dprime * signal - criterion
        evidence = evidence / (1 + self.spread * dprime * signal) if self.spread else evidence
        return two_answers(evidence, bias)

    def series(self, stimuli: NDArray) -> NDArray:
        """The noise is a series of its own."""
        return np.isinf(stimuli[:, 0]).astype(int)

    def level(self, stimuli: NDArray) -> NDArray:
        return self.axis.level(stimuli[:, 0])

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        (threshold, criterion, exponent, bend), axis = self.parameters(z), self.axis

        def place(share: float) -> NDArray:
            """Where P(yes) has risen by this share of the way from the false-alarm rate to 1."""
            log_dprime = np.log(criterion - ndtri((1 - share) * ndtr(criterion)))
            bent = np.log1p((bend * log_dprime).clip(-1)) / np.where(bend == 0, 1, bend)
            return threshold + np.where(bend == 0, log_dprime, bent) / exponent

        tested = (self.low, self.high), axis.level
        about: dict[str, Any] = {
            "falling": self.falling != (axis.side < 0),
            "positive": axis.blank is not None and axis.blank >= 0 and axis.side > 0,
        }
        own: dict[str, Any] = {"performance": self.performance, "dprime": float(axis.side)}
        halfway = halfway_in_words(None) + ", below the blank" * (axis.side < 0)
        return [
            Reading.of(THRESHOLD, threshold, *tested, main=True, **own, **about),
            Reading.of(THRESHOLD, place(0.5), *tested, performance=halfway, **about),
            Reading.of(CRITERION, criterion, performance=self.performance),
            Reading.of(WIDTH, np.abs(place(0.95) - place(0.05))),
        ]
