"""The indecision model's probabilities (García-Pérez & Alcalá-Quintana, 2017)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr


def psychophysical_function(level: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> NDArray:
    """μ(x) = ln(1 + 2 exp((x − α)/β)), the mean sensory effect in units of its SD."""
    return np.logaddexp(0.0, np.log(2.0) + np.subtract(level, alpha) / beta)


def judgment_probabilities(mean: ArrayLike, delta1: ArrayLike, delta2: ArrayLike) -> NDArray:
    """pF, pU and pS on the last axis, for a decision variable of this mean and variance 2."""
    first = ndtr(np.subtract(delta1, mean) / np.sqrt(2))
    second = ndtr(np.subtract(mean, delta2) / np.sqrt(2))
    return np.stack([first, np.maximum(1 - first - second, 0), second], axis=-1)
