"""A mean, a median and a slope of one observer's trials, each with its 95% interval."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, stdtrit

from ..numerics.circular import LIKE_GUESSES, circular_mean, could_be_uniform, resultant, wrapped
from ..numerics.intervals import TAILS, wilson
from ..results import Estimate


def mean(values: NDArray) -> Estimate:
    """With Student's interval."""
    if len(values) < 2:
        return Estimate.of(values[0])
    return _student(values.mean(), values.var(ddof=1) / len(values), len(values) - 1)


def mean_direction(values: NDArray, period: float) -> Estimate:
    """The circular mean. Its error is that of the values across it, by the delta method."""
    n, radius, centre = len(values), period / (2 * np.pi), circular_mean(values, period)
    if n < 2:
        return Estimate.of(centre)
    across = radius * np.sin((values - centre) / radius) / abs(resultant(values, period))
    found = _student(centre, across.var(ddof=1) / n, n - 1)
    return replace(found, reason=LIKE_GUESSES if could_be_uniform(values, period) else None)


def proportion(values: NDArray) -> Estimate:
    return wilson(values.sum(), len(values))


def median(values: NDArray, period: float | None = None) -> Estimate:
    """The interval lies between order statistics, interpolated as by Hettmansperger & Sheather."""
    if period:
        centre = circular_mean(values, period)
        values = centre + wrapped(values - centre, period)
    n, ordered = len(values), np.sort(values)
    # The chance that fewer than 1, 2, … values lie below the true median.
    under = bdtr(np.arange(n // 2 + 1), n, 0.5)
    if not (k := int(np.searchsorted(under, TAILS[0], "right"))):
        return Estimate.of(np.median(values))
    part = (TAILS[0] - under[k - 1]) / (under[k] - under[k - 1])
    inward = (n - k) * part / (k + (n - 2 * k) * part)
    ends = ordered[[k - 1, -k]] * (1 - inward) + ordered[[k, -k - 1]] * inward
    return Estimate.of(np.median(values), *ends)


def line_weights(x: NDArray) -> NDArray:
    """(slope and intercept, point): least squares makes each a weighted sum of the points."""
    slope = (x - x.mean()) / ((x - x.mean()) ** 2).sum()
    return np.array([slope, 1 / len(x) - x.mean() * slope])


def line(x: NDArray, y: NDArray) -> list[Estimate]:
    """The slope and the intercept. Their errors (HC2) let the spread grow with x, as times do."""
    weights = line_weights(x)
    slope, intercept = found = weights @ y
    left = 1 - (x * weights[0] + weights[1])
    if left.min() < 1e-9:
        return [Estimate.of(each) for each in found]
    variances = weights**2 @ ((y - intercept - slope * x) ** 2 / left)
    return [_student(*each, len(x) - 2) for each in zip(found, variances, strict=True)]


def _student(value: float, variance: float, df: int) -> Estimate:
    half = stdtrit(df, TAILS[1]) * np.sqrt(variance)
    return Estimate.of(value, value - half, value + half)
