"""The indecision model's probabilities (García-Pérez & Alcalá-Quintana, 2017)."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

RESPONSES: dict[str, tuple[str, ...]] = {
    "ternary": ("first", "undecided", "second"),
    "2afc": ("first", "second"),
    "same-different": ("same", "different"),
}
JUDGMENTS = "FUS"
ERROR_MODELS = ("", "FUS", "FU", "FS", "US", "F", "U", "S")
"""The judgments that each of the paper's error models lets the observer misreport."""

DECISION_SD = math.sqrt(2)
THRESHOLD_EFFECT = float(ndtri(0.84)) * DECISION_SD
"""μ at the detection threshold, where the test's effect exceeds the blank's 84% of the time."""
DL_EFFECT = float(ndtri(0.75)) * DECISION_SD
"""The rise in μ over one DL, at which the test's effect exceeds the standard's 75% of the time."""


def psychophysical_function(level: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> NDArray:
    """μ(x) = ln(1 + 2 exp((x − α)/β)), the mean sensory effect in units of its SD."""
    z = math.log(2) + np.subtract(level, alpha) / beta
    # Several times quicker than np.logaddexp, which has no vectorised loop.
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def level_with_effect(effect: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> NDArray:
    """μ⁻¹, the level that has this mean sensory effect."""
    z = np.add(effect, np.log(-np.expm1(-np.asarray(effect, float)) / 2))
    return np.add(alpha, np.multiply(z, beta))


def bent_line(distance: NDArray, c: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """μ with a free bend and a slope of 1 at the standard, and its derivatives by distance and c.

    At a distance t from the standard it is ln(1 + c t)/c if c > 0, which is Weber's law, and
    t − c t²/2 if c < 0, which is a square law. Either law has its zero at t = −1/|c|.
    """
    # Only a PSE or a chart can reach beyond that zero.
    t = np.maximum(distance, (1e-9 - 1) / np.abs(c))
    weber, square = np.log1p(np.abs(c) * t) / c, t - c * t**2 / 2
    rise = np.where(c > 0, 1 / (1 + np.abs(c) * t), 1 - c * t)
    by_c = np.where(c > 0, (t * rise - weber) / c, -(t**2) / 2)
    return np.where(c > 0, weber, square), rise, by_c


def distance_on_bent_line(effect: NDArray, c: NDArray) -> NDArray:
    """The inverse of `bent_line`."""
    weber = np.expm1(np.minimum(c * effect, 200)) / c
    square = 2 * effect / (1 + np.sqrt(np.maximum(1 - 2 * c * effect, 0)))
    return np.where(c > 0, weber, square)


def judgments(z1: NDArray, z2: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """pF, pU and pS, given the z scores of δ1 and δ2 in the decision variable's distribution."""
    # Working from the smaller tails keeps the likelihood of a far outlier from rounding to 0.
    tail1, tail2 = ndtr(-np.abs(z1)), ndtr(-np.abs(z2))
    above, below = z1 > 0, z2 < 0
    between = np.where(above | below, np.abs(tail1 - tail2), 1 - tail1 - tail2)
    return np.where(above, 1 - tail1, tail1), between, np.where(below, 1 - tail2, tail2)


def judgment_probabilities(mean: ArrayLike, delta1: ArrayLike, delta2: ArrayLike) -> NDArray:
    """pF, pU and pS on the last axis, for a decision variable of this mean and variance 2."""
    z1, z2 = np.broadcast_arrays(np.subtract(delta1, mean), np.subtract(delta2, mean))
    return np.stack(judgments(z1 / DECISION_SD, z2 / DECISION_SD), axis=-1)
