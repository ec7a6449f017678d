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
# An SD that differs between levels has up to so many knots, with so many settings for each.
_MOST_SDS, _FOR_AN_SD = 8, 12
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
    """Whether the SD differs between levels, as under Weber's law or in the oblique effect."""
    bent: bool = False
    """Whether each level of a match has a bias of its own."""
    monotonic = False
    # A lapse is plain to see in a setting, and in a task of memory most trials may be guesses.
    lapse_prior = (0.5, 3.0)

    @property
    def size(self) -> int:
        return len(self._centres) + len(self._spreads)

    @property
    def starts(self) -> int:
        return 3

    def stimuli(self, exact: bool = False) -> NDArray:
        data = self.data
        level, error = self.level_of_each, data.error
        if data.period and not (self._has_knots or self.uneven):
            level = 0 * level
        if len(error) > _MOST_ROWS and not exact:
            if level.any():
                every = -(-len(self._levels) // _BINS)
                near = self._levels.searchsorted(level) // every * every + every // 2
                level = self._levels.take(near, mode="clip")
            width = self._spread_at(level) / _BINS
            error = self._design(level) @ self._centres + np.round(self.off / width) * width
        return np.column_stack([level, error, data.end])

    def series(self, stimuli: NDArray) -> NDArray:
        return np.zeros(len(stimuli), int)

    def random(self, answers: int) -> NDArray:
        data = self.data
        least = 0 if data.knows_range else _LEAST_RANGE * self._spreads.max()
        return np.array([1 / (data.period or max(data.high - data.low + data.step, least))])

    def mean(self, z: NDArray, level: NDArray) -> NDArray:
        """Of the error, as (level, draw)."""
        return self._design(level) @ self._means(z)

    def residuals(self, z: NDArray) -> NDArray:
        """Each setting's distance from its mean, at one draw."""
        return self.data.wrapped(self.data.error - self.mean(z, self.level_of_each)[:, 0])

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        data, (level, error, end) = self.data, stimuli.T
        excess = error[:, None] - self.mean(z, level)
        variance = np.exp(
            2 * self.sd_design(level if self.uneven else level[:1]) @ self._log_sds(z)
        )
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
        own = LEVEL if data.matches or data.level is None else data.label
        unit = "log10" if data.in_ratios else own
        scale = "log" if data.in_ratios else "linear"
        sd = Reading.of(Kind("sd", "SD", unit, "log"), self._sd(z), main=True)
        kinds = MEAN, replace(MATCH, unit=own, scale=scale), Kind("bias", "Bias", unit)
        overall, match, offset = (replace(kind, period=data.period) for kind in kinds)
        if data.level is None:
            (mean,) = self.mean(z, levels)
            return [Reading.of(overall, mean, to_level=data.to_user, main=True), sd]
        if not data.matches:
            means = zip(self._knots.tolist(), self.mean(z, self._knots), strict=True)
            each = (Reading.of(match, m, None, data.to_user, level=x, main=True) for x, m in means)
            return [*each, sd]
        # The mean error over the trials, and the slope of a line through it by least squares.
        (middle, spread), design = self._moments, self._design(self.level_of_each)
        weights = np.array([np.ones(len(design)), (self.level_of_each - middle) / (spread**2 or 1)])
        bias, slope = weights @ design / len(design) @ self._means(z)
        found = [Reading.of(offset, bias, main=True), sd]
        return found + [Reading.of(GAIN, 1 + slope)] * (len(levels) > 1 and not data.period)

    def rank(self, level: NDArray) -> NDArray:
        """From −1 at the lowest level to 1 at the highest."""
        return np.interp(level, self._levels, np.linspace(-1, 1, len(self._levels)))

    def sd_design(self, level: NDArray) -> NDArray:
        """(level, knot). ln SD runs in straight lines between knots that are even in rank."""
        most = min(len(self._levels), _MOST_SDS)
        count = min(max(len(self.level_of_each) // _FOR_AN_SD, 2), most) if self.uneven else 1
        return _between(self.rank(level), np.linspace(-1, 1, count))

    def neighbours(self) -> NDArray:
        """For each setting, the number of its level or, among sparse ones, its nearest knot."""
        level, count = self.level_of_each, len(self._levels)
        if count <= min(len(level) / 3, 100):
            return self._levels.searchsorted(level)
        return _between(level, self._knots).argmax(1)

    @property
    def _has_knots(self) -> bool:
        return self.bent or not self.data.matches

    def _means(self, z: NDArray) -> NDArray:
        return self._centres[:, None] + self._reach[:, None] * z[: len(self._centres)]

    def _log_sds(self, z: NDArray) -> NDArray:
        return np.log(self._spreads)[:, None] + _LOG_SD * z[len(self._centres) :].clip(-20, 20)

    def _sd(self, z: NDArray) -> NDArray:
        """The geometric mean over the levels."""
        sd = np.exp(self.sd_design(self._levels).mean(0) @ self._log_sds(z))
        if not self.data.period:
            return sd
        radius = self.data.period / (2 * np.pi)
        kappa = (radius / sd) ** 2
        return radius * np.sqrt(-2 * np.log(i1e(kappa) / i0e(kappa)))

    @cached_property
    def level_of_each(self) -> NDArray:
        return 0 * self.data.setting if self.data.level is None else self.data.level

    @cached_property
    def _levels(self) -> NDArray:
        return np.unique(self.level_of_each)

    @cached_property
    def _knots(self) -> NDArray:
        levels, count = self._levels, np.clip(len(self.level_of_each) // _AT_A_KNOT, 2, MOST_LEVELS)
        if len(levels) <= MOST_LEVELS:
            return levels
        return levels[np.linspace(0, len(levels) - 1, count).round().astype(int)]

    def _design(self, level: NDArray) -> NDArray:
        """A match on a line has a bias and a slope, and one on a circle only a bias."""
        if self._has_knots:
            return _between(level, self._knots)
        if len(self._levels) == 1 or self.data.period:
            return np.ones((len(level), 1))
        middle, sd = self._moments
        return ((level[:, None] - middle) / sd) ** np.arange(2)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        return self.level_of_each.mean(), self.level_of_each.std()

    @cached_property
    def _centres(self) -> NDArray:
        """Of the means' priors: a rough fit that a few lapses do not move."""
        data, design = self.data, self._design(self.level_of_each)
        if self._has_knots or design.shape[1] == 1:
            return self._medians(design)
        kept, centres = np.ones(len(design), bool), np.zeros(design.shape[1])
        for _ in range(3):
            centres = np.linalg.lstsq(design[kept], data.error[kept])[0]
            off = np.abs(data.error - design @ centres)
            kept = off <= 3 * _MAD_TO_SD * np.median(off)
        return centres

    def _medians(self, design: NDArray) -> NDArray:
        """Of the settings near each knot."""
        data = self.data

        def at_knots(values: NDArray) -> NDArray:
            return np.array([data.centre(values[own >= 0.5]) for own in design.T])

        centres, joined = at_knots(data.error), 1 < design.shape[1] < len(self._levels)
        if data.matches:
            # On a circle they are put on one turn, so that they can be averaged.
            middle = data.centre(data.error)
            centres = middle + data.wrapped(centres - middle)
        elif data.period:
            lowest = data.low - _UNDER_THE_RANGE * data.period
            centres = (centres - lowest) % data.period + lowest
            # The lines between knots take the shorter way round.
            centres = np.unwrap(centres, period=data.period) if joined else centres
        # An end knot has settings on one side only, so its median is off by their slope.
        for _ in range(8 * joined):
            centres += at_knots(data.error - design @ centres)
        return centres

    @cached_property
    def off(self) -> NDArray:
        """Each setting's distance from that rough fit."""
        return self.data.wrapped(self.data.error - self._design(self.level_of_each) @ self._centres)

    @cached_property
    def _spreads(self) -> NDArray:
        """A rough SD at each of its knots."""
        near = (np.abs(self.off[own >= 0.5]) for own in self.sd_design(self.level_of_each).T)
        rough = [max(_MAD_TO_SD * np.median(off), off.mean() / 4) for off in near]
        return np.maximum(rough, self.data.step / 2)

    def _spread_at(self, level: NDArray) -> NDArray:
        return np.exp(self.sd_design(level) @ np.log(self._spreads))

    @cached_property
    def _reach(self) -> NDArray:
        """The SD of each mean's prior."""
        spread = self._spreads.max(keepdims=True)
        spread = self._spread_at(self._knots) if self._has_knots else spread
        return np.minimum(_MEAN_SPREADS * spread, (self.data.period or np.inf) / 4)


def _between(x: NDArray, knots: NDArray) -> NDArray:
    """(x, knot): the weights of straight lines between the knots."""
    return np.column_stack([np.interp(x, knots, one) for one in np.eye(len(knots))])
