"""Settings scatter round a mean: normally on a line, and as von Mises errors on a circle.

A setting at an end of the range says only that the observer wanted that much or more.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import i0e, i1e, ndtr

from ..inference.model import Bias, Model, Reading
from ..results import LEVEL, AsCurve, Kind
from .data import SettingsData

MEAN = Kind("mean", "Mean setting", LEVEL, LEVEL)
MATCH = Kind("mean", "Mean setting", curve=AsCurve())
GAIN = Kind("gain", "Slope of setting on level")
MOST_LEVELS = 12
"""With more, the mean setting runs in straight lines between so many, or between fewer where those
would have under `_AT_A_KNOT` settings each."""
_AT_A_KNOT = 8
# Priors are set by the data's own spread, so that no unit matters. They are far wider than it.
_MEAN_SPREADS, _LOG_SD = 4.0, 1.2
# A mean of 179° is given as −1°, which is how it is read beside others of 1°.
_UNDER_THE_RANGE = 1 / 16
_MAD_TO_SD = 1.4826
# Of the prior of the change in ln SD from the middle level to the highest.
_TREND_SD = 1.5
# A dial is taken to span at least so many SDs. Over the mere range of a few settings, a uniform
# distribution fits as well as a normal one, and most of them would pass for lapses.
_LEAST_RANGE = 8
# Beyond so many settings, errors are counted in bins of a thirtieth of their spread.
_MOST_ROWS, _BINS = 1500, 30


@dataclass(frozen=True, eq=False)
class SettingsModel(Model):
    """The columns of `stimuli` are the level, the error, and the end that the setting is at."""

    data: SettingsData
    uneven: bool = False
    """Whether ln SD changes with the level's rank, as under Weber's law."""
    monotonic = False
    # A lapse is plain to see in a setting, and in a task of memory most trials may be guesses.
    lapse_prior = (0.5, 3.0)

    @property
    def size(self) -> int:
        return len(self._centres) + 1 + self.uneven

    @property
    def starts(self) -> int:
        return 3

    def stimuli(self, exact: bool = False) -> NDArray:
        data = self.data
        level, error = self._level, data.error
        if data.period and data.matches and not self.uneven:
            level = 0 * level
        if len(error) > _MOST_ROWS and not exact:
            width = self._spread / _BINS
            error = np.round(error / width) * width
            if len(self._levels) > MOST_LEVELS:
                width = np.ptp(self._levels) / _BINS
                level = np.round(level / width) * width
        return np.column_stack([level, error, data.end])

    def series(self, stimuli: NDArray) -> NDArray:
        return np.zeros(len(stimuli), int)

    def random(self, answers: int) -> NDArray:
        data = self.data
        least = 0 if data.knows_range else _LEAST_RANGE * self._spread
        return np.array([1 / (data.period or max(data.high - data.low + data.step, least))])

    def mean(self, z: NDArray, level: NDArray) -> NDArray:
        """Of the error, as (level, draw)."""
        reach = min(_MEAN_SPREADS * self._spread, (self.data.period or np.inf) / 4)
        return self._design(level) @ (self._centres[:, None] + reach * z[: len(self._centres)])

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        data, (level, error, end) = self.data, stimuli.T
        excess, variance = error[:, None] - self.mean(z, level), self._variance(z)
        if self.uneven:
            variance = variance * np.exp(2 * _TREND_SD * self.rank(level)[:, None] * z[-2])
        # A setting is rounded to the nearest step, which adds to its variance.
        rounded = variance + data.step**2 / 12
        if data.period:
            kappa = (data.period / (2 * np.pi)) ** 2 / rounded
            cosine = np.cos(2 * np.pi / data.period * excess)
            return (np.exp(kappa * (cosine - 1)) / (data.period * i0e(kappa)))[:, None]
        density = np.exp(excess**2 / (-2 * rounded)) / np.sqrt(2 * np.pi * rounded)
        at_end = end != 0
        beyond = data.step / 2 - end[at_end, None] * excess[at_end]
        density[at_end] = (
            ndtr(beyond / np.sqrt(variance[at_end] if self.uneven else variance)) / data.step
        )
        return density[:, None]

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        data, levels = self.data, self._levels
        unit = "log10" if data.in_ratios else LEVEL if data.matches or data.level is None else ""
        sd = Reading.of(Kind("sd", "SD", unit, "log"), self._sd(z), main=True)
        kinds = MEAN, MATCH, Kind("bias", "Bias", unit)
        overall, match, offset = (replace(kind, period=data.period) for kind in kinds)
        if data.level is None:
            (mean,) = self.mean(z, levels)
            return [Reading.of(overall, mean, to_level=data.to_user, main=True), sd]
        if not data.matches:
            means = zip(self._knots.tolist(), self.mean(z, self._knots), strict=True)
            each = (Reading.of(match, m, None, data.to_user, level=x, main=True) for x, m in means)
            return [*each, sd]
        bias, further = self.mean(z, self._level.mean() + np.array([0, 1]))
        found = [Reading.of(offset, bias, main=True), sd]
        return found + [Reading.of(GAIN, 1 + further - bias)] * (len(self._centres) > 1)

    def rank(self, level: NDArray) -> NDArray:
        """From −1 at the lowest level to 1 at the highest."""
        return np.interp(level, self._levels, np.linspace(-1, 1, len(self._levels)))

    def _variance(self, z: NDArray) -> NDArray:
        return self._spread**2 * np.exp(2 * _LOG_SD * z[-1].clip(-20, 20))

    def _sd(self, z: NDArray) -> NDArray:
        if not self.data.period:
            return np.sqrt(self._variance(z))
        radius = self.data.period / (2 * np.pi)
        kappa = radius**2 / self._variance(z)
        return radius * np.sqrt(-2 * np.log(i1e(kappa) / i0e(kappa)))

    @cached_property
    def _level(self) -> NDArray:
        return 0 * self.data.setting if self.data.level is None else self.data.level

    @cached_property
    def _levels(self) -> NDArray:
        return np.unique(self._level)

    @cached_property
    def _knots(self) -> NDArray:
        levels, count = self._levels, np.clip(len(self._level) // _AT_A_KNOT, 2, MOST_LEVELS)
        if len(levels) <= MOST_LEVELS:
            return levels
        return levels[np.linspace(0, len(levels) - 1, count).round().astype(int)]

    def _design(self, level: NDArray) -> NDArray:
        """A match on a line has a bias and a slope, and one on a circle only a bias."""
        if not self.data.matches:
            knots = self._knots
            return np.column_stack([np.interp(level, knots, one) for one in np.eye(len(knots))])
        if len(self._levels) == 1 or self.data.period:
            return np.ones((len(level), 1))
        middle, sd = self._moments
        return ((level[:, None] - middle) / sd) ** np.arange(2)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        return self._level.mean(), self._level.std()

    @cached_property
    def _centres(self) -> NDArray:
        """Of the means' priors: a rough fit that a few lapses do not move."""
        data, design = self.data, self._design(self._level)
        if not data.matches or design.shape[1] == 1:
            centres = np.array([data.centre(data.error[own >= 0.5]) for own in design.T])
            if not data.period or data.matches:
                return centres
            lowest = data.low - _UNDER_THE_RANGE * data.period
            centres = (centres - lowest) % data.period + lowest
            # The lines between knots take the shorter way round.
            joined = len(centres) < len(self._levels)
            return np.unwrap(centres, period=data.period) if joined else centres
        kept, centres = np.ones(len(design), bool), np.zeros(design.shape[1])
        for _ in range(3):
            centres = np.linalg.lstsq(design[kept], data.error[kept])[0]
            off = np.abs(data.error - design @ centres)
            kept = off <= 3 * _MAD_TO_SD * np.median(off)
        return centres

    @cached_property
    def _spread(self) -> float:
        off = np.abs(self.data.wrapped(self.data.error - self._design(self._level) @ self._centres))
        return max(_MAD_TO_SD * float(np.median(off)), float(off.mean()) / 4, self.data.step / 2)
