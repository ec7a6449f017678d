"""Numbers on a circle, of which `period` is a whole turn."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..results import Estimate

# n R² of values that are uniform on a circle exceeds this once in a hundred (Rayleigh's test).
_RAYLEIGH = 4.6
_MOST_HALF_TURNS = 200
# In the length of the residuals' resultant. This much is a scatter of a twenty-fifth of a turn.
_NEARLY_AS_WELL = 0.03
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


def line_round_a_circle(x: NDArray, y: NDArray, period: float) -> tuple[float, float]:
    """A rough slope and intercept. Of the lines that fit about equally well, it is the shallowest,
    and it makes at most half a turn between the two nearest points."""
    span = np.ptp(x)
    steps = int(16 * min(span / np.diff(np.unique(x)).min(), _MOST_HALF_TURNS))
    slopes = np.arange(-steps, steps + 1) * period / (32 * span)
    fits = np.abs(np.exp(2j * np.pi / period * (y - slopes[:, None] * x)).mean(1))
    slope = min(slopes[fits >= fits.max() - _NEARLY_AS_WELL], key=abs)
    first = x.argmin()
    intercept = circular_mean(y - slope * x, period)
    return slope, intercept + turns(intercept + slope * x[first], y[first], period)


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
