"""One model of 2-IFC discrimination for all standards and both sides.

    ψ′(x)  straight lines through exp(c) at even knots over the tested levels
    d′ = (exp(v) |ψ(x) − ψ(s)|)^q,  with a v for each standard s

A standard of 0 is a blank, against which d′ rises more steeply. It has a q of its own.

Points are (data set, parameter, draw), and every parameter's prior is a standard normal.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...numerics.bayes import BinomialData, Probability, lapse_rate
from ..forced_choice import BIAS_SD, p_correct
from .pairs import Pairs

KNOTS = 9
# The priors' SDs: of the mean of c, of its first and second differences, of v, and of ln q.
_LEVEL_SD, _STEP_SD, _BEND_SD, _GAIN_SD, _EXPONENT_SD = 1.5, 1.0, 0.4, 0.15, 0.2
# For a blank: the SD of v, the usual ratio of its q to the others', and the SD of that ratio's
# logarithm. In detection d′ grows as a power of 1 to 3, and ψ can supply only part of that.
_BLANK_GAIN_SD, _BLANK_RATIO, _BLANK_RATIO_SD = 0.6, 1.5, 0.5
# Experimenters put a typical comparison near this d′.
_TYPICAL_DPRIME = 1.5
# Standards that span this ratio, as contrasts do, are modelled on a logarithmic axis.
_WIDE_RATIO = 4


class Observer(NamedTuple):
    """Each is (data set, knot or standard or 1, draw)."""

    slope: NDArray
    log_gain: NDArray
    exponent: NDArray
    bias: NDArray
    lapse: NDArray
    blank_exponent: NDArray | None

    def exponent_at(self, which: NDArray) -> NDArray:
        """q, for standards given by their numbers."""
        if self.blank_exponent is None:
            return self.exponent
        return np.where(which[:, None] == 0, self.blank_exponent, self.exponent)


@dataclass(frozen=True)
class JointModel:
    standards: NDArray
    offset: float | None
    """The model's axis is ln(level + offset), or the level itself if this is `None`."""
    knots: NDArray
    mean: NDArray
    root: NDArray
    """c is `mean` + `root` z."""
    blank: bool
    """Whether the first standard of several is 0, with no level below it."""

    @classmethod
    def of(cls, standard: NDArray, level: NDArray) -> JointModel:
        """For these pairs of stimuli, which set the axis and the knots, and centre the prior."""
        # A standard of 0 has no ratio to the others, so its typical test stands in for it.
        at_zero = level[standard == 0]
        places = np.where(standard == 0, np.median(at_zero) if len(at_zero) else 0, standard)
        wide = 0 < _WIDE_RATIO * places.min() <= standard.max() and level.min() >= 0
        # The offset gives a level of 0 a place, and wastes no knots on levels near it.
        offset = places.min() / 2 if wide else None
        s, x = np.log(np.add([standard, level], offset)) if offset else (standard, level)
        knots = np.linspace(min(s.min(), x.min()), max(s.max(), x.max()), KNOTS)
        eye = np.eye(KNOTS)
        terms = eye.mean(0) / _LEVEL_SD, *np.diff(eye).T / _STEP_SD, *np.diff(eye, 2).T / _BEND_SD
        root = np.linalg.cholesky(np.linalg.inv(np.transpose(terms) @ terms))
        mean = np.full(KNOTS, np.log(_TYPICAL_DPRIME / np.median(np.abs(x - s))))
        blank = bool(standard.min() == 0 < standard.max() and level.min() >= 0)
        return cls(np.unique(standard), offset, knots, mean, root, blank)

    def centred_on(self, levels: NDArray, dprimes: NDArray, doubt: float) -> JointModel:
        """With the prior centred on a known scale, and its SDs multiplied by `doubt`."""
        x = self.to_axis(levels.clip(0) if self.offset else levels)
        half = np.diff(self.knots)[0] / 2
        ends = (self.knots + np.array([[-half], [half]])).clip(x[0], x[-1])
        rise, run = np.diff([np.interp(ends, x, dprimes), ends], axis=1)[:, 0]
        # Where the scale is unknown, flat or falling, it says only that thresholds are large.
        slope = np.divide(rise, run, out=np.exp(self.mean), where=run > 0)
        mean = np.log(np.maximum(slope, np.exp(self.mean) / 10))
        return replace(self, mean=mean, root=self.root * doubt)

    @property
    def size(self) -> int:
        return len(self.knots) + len(self.standards) + self.blank + 3

    @property
    def logarithmic(self) -> bool:
        return self.offset is not None

    def to_axis(self, level: ArrayLike) -> NDArray:
        return np.log(np.add(level, self.offset)) if self.offset else np.asarray(level, float)

    def to_level(self, position: NDArray) -> NDArray:
        return np.exp(position.clip(-700, 700)) - self.offset if self.offset else position

    def observer(self, points: NDArray) -> Observer:
        c, v, q, b, lapse = np.split(points, [len(self.knots), -3, -2, -1], axis=1)
        slope = np.exp((self.mean[:, None] + self.root @ c).clip(-200, 200))
        log_gain, exponent = _GAIN_SD * v[:, : len(self.standards)], np.exp(_EXPONENT_SD * q)
        own = None
        if self.blank:
            log_gain[:, 0] = _BLANK_GAIN_SD * v[:, 0]
            own = exponent * _BLANK_RATIO * np.exp(_BLANK_RATIO_SD * v[:, -1:])
        return Observer(slope, log_gain, exponent, BIAS_SD * b, lapse_rate(lapse), own)

    def dprime(self, standard: NDArray, level: NDArray) -> Probability:
        """d′ (data set, pair, draw) as a function of the points."""
        area = np.abs(self._areas(self.to_axis(level)) - self._areas(self.to_axis(standard)))
        which = self.standards.searchsorted(standard)

        def dprime(points: NDArray) -> NDArray:
            at = self.observer(points)
            log_rise = np.log(area @ at.slope + 1e-300) + at.log_gain[:, which]
            return np.exp(np.minimum(at.exponent_at(which) * log_rise, 5))

        return dprime

    def probability(self, standard: NDArray, level: NDArray, order: NDArray) -> Probability:
        """`order` is 1 where the greater stimulus came first, −1 where second, and 0 if unknown."""
        dprime = self.dprime(standard, level)

        def probability(points: NDArray) -> NDArray:
            bias, lapse = BIAS_SD * points[:, -2:-1], lapse_rate(points[:, -1:])
            return p_correct(dprime(points), lapse, order[:, None] * bias)

        return probability

    def data(self, pairs: Pairs) -> BinomialData:
        probability = self.probability(pairs.standard, pairs.level, pairs.order)
        return BinomialData(probability, self.size, pairs.n_correct[None], pairs.n_trials[None])

    def distances(self, points: NDArray, standard: NDArray, dprime: NDArray) -> NDArray:
        """How far each signed d′ lies from its standard, on the model's axis.

        The result is (data set, pair, draw). Beyond the knots, ψ goes on in a straight line.
        """
        at, step = self.observer(points), np.diff(self.knots)[0]
        s, sign = self.to_axis(standard), np.sign(dprime)[:, None]
        which = self.standards.searchsorted(standard)
        gain, exponent = at.log_gain[:, which], at.exponent_at(which)
        rise = np.exp(np.minimum(np.log(np.abs(dprime))[:, None] / exponent - gain, 200))
        wanted, heights = self._areas(s) @ at.slope + sign * rise, self._knot_areas @ at.slope
        inside = wanted.clip(0, heights[:, -1:])
        piece = (inside[:, :, None] > heights[:, None, 1:-1]).sum(2)
        left, right = (np.take_along_axis(at.slope, piece + i, 1) for i in (0, 1))
        climb = inside - np.take_along_axis(heights, piece, 1)
        reached = np.sqrt(np.maximum(left**2 + 2 * (right - left) * climb / step, 0))
        x = self.knots[piece] + 2 * climb / (left + reached)
        x += (wanted - inside) / np.where(wanted < 0, left, right)
        return np.maximum(sign * (x - s[:, None]), 1e-300)

    @cached_property
    def _knot_areas(self) -> NDArray:
        return self._areas(self.knots)

    def _areas(self, x: NDArray) -> NDArray:
        """The map from the slopes at the knots to ψ(x) − ψ(first knot)."""
        step = np.diff(self.knots)[0]
        t = (np.append(self.knots[0], x)[:, None] - self.knots) / step
        under_hat = np.where(t < 0, (1 + t).clip(0) ** 2 / 2, 1 - (1 - t).clip(0) ** 2 / 2)
        return step * (under_hat[1:] - under_hat[0])
