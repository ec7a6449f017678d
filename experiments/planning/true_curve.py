"""The true parameters of a curve: those that carry it through a model observer's thresholds."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from ...analysis.curves.shapes import CURVES
from ...analysis.numerics.dprime import halfway_dprime

MOST_MISS = 0.1
"""Of ln threshold. A session seldom shows so small a miss. With a larger one, the fitted curve
depends on which conditions get the trials, so that no one set of parameters is true."""
_WEIGHT = 1000
"""Of the misses against the priors, which only settle what the thresholds leave open."""
_OPEN = 0.1
"""A parameter that keeps this share of its prior's SD is not fixed by the thresholds."""


@cache
def true_parameters(
    kind: str, thresholds: tuple[tuple[float, float], ...], alternatives: int
) -> dict[str, float]:
    """The main ones by name, given pairs of a condition's value and its threshold, or NaN."""
    x, threshold = np.array(thresholds, float).T
    if not (known := threshold > 0).any():
        return {}
    curve = CURVES[kind](x, threshold[known], halfway_dprime(alternatives))

    def misses(point: NDArray) -> NDArray:
        return np.log(curve.threshold(point[:, None], x[known]).ravel() / threshold[known])

    def weighted(point: NDArray) -> NDArray:
        return np.r_[_WEIGHT * misses(point), point]

    # A threshold that is found by bisection does not move with a tiny step.
    slopes: Any = partial(_slopes, weighted)
    # From one start, a plateau that no condition lies on would never be found.
    steps = 1.5 * np.eye(len(curve.parameters))
    fit = min(
        (least_squares(weighted, start, slopes) for start in (*steps, *-steps)),
        key=lambda each: each.cost,
    )
    if np.abs(misses(fit.x)).max() > MOST_MISS:
        return {}
    sd = np.sqrt(np.diag(np.linalg.inv(fit.jac.T @ fit.jac)))
    values = curve.values(fit.x[:, None])
    return {curve.parameters[i].name: values[i].item() for i in range(curve.main) if sd[i] < _OPEN}


def _slopes(function: Callable[[NDArray], NDArray], point: NDArray, step: float = 0.02) -> NDArray:
    rises = [function(point + each) - function(point - each) for each in step * np.eye(len(point))]
    return np.transpose(rises) / (2 * step)
