"""Test a curve against the thresholds that do not assume its shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..inference.fit import Inference
from ..numerics.intervals import Z95, ends, weighted_sum
from ..results import Estimate, Quantity, plain

ALPHA = 0.02
"""How often a right curve may be said to miss any of the thresholds."""
LEAST_DIP = 0.9
"""A curve that stays above this share of its first threshold claims no dip."""
MAY_BE_ROUND = "the thresholds may lie on a circle"
_LEAST_FREE = 0.4
"""Of a threshold's variance, the least that counts as its own and not the curve's. The two fits'
functions differ a little, and their intervals are not exact."""


@dataclass(frozen=True)
class ConditionThreshold:
    x: float
    estimate: Estimate
    """Read from the curve."""
    separate: Estimate
    """From a function fitted to this condition alone."""

    def to_dict(self) -> dict[str, Any]:
        return plain({"x": self.x, "curve": self.estimate, "separate": self.separate})

    @property
    def bands(self) -> NDArray:
        """The logarithms of the curve's estimate and of the separate one."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log([ends(self.estimate), ends(self.separate)])

    @property
    def testable(self) -> bool:
        return self.separate.grade == "measured" and bool(np.isfinite(self.bands).all())


def missed(thresholds: Sequence[ConditionThreshold]) -> list[ConditionThreshold]:
    """Both come from the same trials, so their difference has the difference of their variances."""
    tested, found = [each for each in thresholds if each.testable], []
    for each in tested:
        curve, own = each.bands
        error = abs(own[1 if curve[0] < own[0] else 2] - own[0]) / Z95
        variance = max(error**2 - ((curve[2] - curve[1]) / (2 * Z95)) ** 2, _LEAST_FREE * error**2)
        if abs(curve[0] - own[0]) > -ndtri(ALPHA / 2 / len(tested)) * np.sqrt(variance):
            found.append(each)
    return found


def allowing_a_circle(fit: Inference) -> list[Quantity]:
    """An ellipse's quantities. Noise makes one radius of a circle the longer, in some direction.

    So unless the elongation is clear, the direction is no finding, and each radius's interval
    takes in that of the circle.
    """
    (long, short, direction, *others), draws = fit.quantities, fit.draws
    if fit.contradiction:
        return fit.quantities
    mean, spread = draws.z[1:3] @ draws.weight, np.cov(draws.z[1:3], aweights=draws.weight)
    if np.exp(-mean @ np.linalg.solve(spread, mean) / 2) < ALPHA:
        return fit.quantities
    radius = np.sqrt(fit.values(fit.readings[0]) * fit.values(fit.readings[1]))
    _, low, high = draws.quantiles(radius).tolist()
    changes = {"ci": (low, long.estimate.ci[1])}, {"ci": (short.estimate.ci[0], high)}
    own = zip((long, short, direction), (*changes, {"reason": MAY_BE_ROUND}), strict=True)
    return [*(replace(q, estimate=replace(q.estimate, **new)) for q, new in own), *others]


def claimed_dip(thresholds: Sequence[ConditionThreshold]) -> list[ConditionThreshold]:
    """The conditions in the lower half of the curve's dip, if it has one."""
    values = np.array([each.estimate.value for each in thresholds], float)
    shares = np.nan_to_num(values / values[0], nan=1)
    deep = (shares <= np.sqrt(shares.min())) & (shares.min() < LEAST_DIP)
    return [each for each, inside in zip(thresholds, deep, strict=True) if inside]


def dip(thresholds: Sequence[ConditionThreshold]) -> Estimate:
    """The separate thresholds there, as a share of that at the lowest pedestal."""
    if not (deep := claimed_dip(thresholds)):
        return Estimate.missing("the curve has no dip")
    if not ((deep := [each for each in deep if each.testable]) and thresholds[0].testable):
        return Estimate.missing("the pedestals have no thresholds of their own")
    bands = np.array([each.bands[1] for each in (thresholds[0], *deep)])
    value, *both = np.exp(weighted_sum(bands, [-1, *[1 / len(deep)] * len(deep)])).tolist()
    return Estimate(value, tuple(both), null=1)
