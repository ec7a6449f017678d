"""Curves as models of answers. A stimulus is a place on the axis and the condition's value."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..inference.model import Bias, Model, Reading, two_answers
from ..numerics.dprime import z_correct
from ..psychometric.function import halfway_in_words
from ..results import LEVEL, Kind
from .shapes import Curve

ON_CURVE = Kind("curve_threshold", "Threshold on the curve", LEVEL, "log")
_PSE_SD = 0.3
"""Of the prior, as a share of the range of a condition's levels."""


@dataclass(frozen=True, eq=False)
class CurveModel(Model):
    curve: Curve
    values: NDArray
    """Of the condition, at which thresholds are read."""
    alternatives: int | None = 2

    @property
    def starts(self) -> int:
        return 16

    @property
    def size(self) -> int:
        return len(self.curve.parameters)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        dprime = self.curve.dprime(z, stimuli[:, 1], self.level(stimuli))
        return two_answers(z_correct(dprime, self.alternatives or 2), bias)

    def level(self, stimuli: NDArray) -> NDArray:
        return np.exp(stimuli[:, 0])

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        curve, (low, high) = self.curve, self.curve.log_level
        parameters = enumerate(zip(curve.parameters, curve.values(z), strict=True))
        thresholds = zip(self.values.tolist(), np.log(curve.threshold(z, self.values)), strict=True)
        # One level for all the conditions can still show a curve, by the proportions correct.
        tested = low - (more := max(0, 1 - (high - low)) / 2), high + more
        about = {"performance": halfway_in_words(self.alternatives)}
        return [
            *(Reading.of(kind, draws[0], main=i < curve.main) for i, (kind, draws) in parameters),
            *(
                Reading.of(ON_CURVE, t, tested, np.exp, None, level=x, **about)
                for x, t in thresholds
            ),
        ]


@dataclass(frozen=True, eq=False)
class JndCurveModel(Model):
    """Judgments of less or more, whose JND follows the curve. Each condition has its own PSE.

    d′ is linear in the place on the axis, so the curve's last parameter, an exponent, is left out.
    """

    curve: Curve
    values: NDArray
    tested: NDArray
    """The condition's values that have trials."""
    ranges: NDArray
    """The lowest and the highest place at each of those."""
    logarithmic: bool

    @property
    def starts(self) -> int:
        return 8

    @property
    def size(self) -> int:
        return len(self.curve.parameters) - 1 + len(self.tested)

    def _parts(self, z: NDArray) -> tuple[NDArray, NDArray]:
        """The curve's points, and the PSEs."""
        own, count = z[-len(self.tested) :], len(self.curve.parameters) - 1
        pse = self.ranges.mean(1)[:, None] + _PSE_SD * np.diff(self.ranges) * own
        return np.vstack([z[:count], 0 * z[:1]]), pse

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        (points, pse), which = self._parts(z), self.tested.searchsorted(stimuli[:, 1])
        jnd = self.curve.threshold(points, self.tested)
        sd = (np.arcsinh(jnd / np.exp(pse)) if self.logarithmic else jnd) / ndtri(0.75)
        return two_answers((stimuli[:, :1] - pse[which]) / sd[which], bias)

    def level(self, stimuli: NDArray) -> NDArray:
        return np.exp(stimuli[:, 0]) if self.logarithmic else stimuli[:, 0]

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        curve, points = self.curve, self._parts(z)[0]
        parameters = enumerate(zip(curve.parameters[:-1], curve.values(points), strict=False))
        jnds = zip(self.values.tolist(), curve.threshold(points, self.values), strict=True)
        return [
            *(Reading.of(kind, draws[0], main=i < curve.main) for i, (kind, draws) in parameters),
            *(Reading.of(ON_CURVE, jnd, level=x, performance="JND") for x, jnd in jnds),
        ]
