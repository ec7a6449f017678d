"""Numbers on a circle, of which `period` is a whole turn."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..results import Estimate

# n R² of values that are uniform on a circle exceeds this once in a hundred (Rayleigh's test).
_RAYLEIGH = 4.6
LIKE_GUESSES = "the values are spread round the circle as guesses would be"


def resultant(values: ArrayLike, period: float) -> complex:
    """The mean of their unit vectors."""
    return complex(np.exp(2j * np.pi / period * np.asarray(values)).mean())


def circular_mean(values: ArrayLike, period: float) -> float:
    """On the turn that most of the values are on."""
    mean, ordered = np.angle(resultant(values, period)) * period / (2 * np.pi), np.sort(values)
    return float(mean + turns(float(mean), ordered[len(ordered) // 2], period))


def could_be_uniform(values: NDArray, period: float) -> bool:
    return len(values) * abs(resultant(values, period)) ** 2 < _RAYLEIGH


def wrapped(distance: NDArray, period: float) -> NDArray:
    """The shorter way round."""
    return (distance + period / 2) % period - period / 2


def turns(value: float, centre: float, period: float) -> float:
    """The whole turns that bring `value` nearest to `centre`."""
    return period * float(np.rint((centre - value) / period))


def on_nearest_turn(estimate: Estimate, centre: float, period: float | None) -> Estimate:
    if not period or estimate.value is None:
        return estimate
    by = turns(estimate.value, centre, period)
    low, high = (None if end is None else end + by for end in estimate.ci)
    return Estimate(estimate.value + by, (low, high), estimate.reason)
