"""95% intervals: from a standard error, from counts and from weighted draws."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from ..results import Estimate

TAILS = (0.025, 0.975)
Z95 = float(ndtri(TAILS[1]))
_NEGLIGIBLE = 1e-4
"""The most weight that a quantile may ignore, as a share of all."""


def ends(estimate: Estimate) -> NDArray:
    """Value, low and high, with NaN for what is missing."""
    return np.array([estimate.value, *estimate.ci], float)


def wald(value: float, variance: float, low: bool = True, high: bool = True) -> Estimate:
    """value ± 1.96 SE, but unbounded at an end that the data do not limit."""
    half = Z95 * np.sqrt(variance)
    # Adding 0.0 turns −0.0 into 0.0.
    return Estimate.of(value + 0.0, value - half if low else None, value + half if high else None)


def wilson(k: float, n: float) -> Estimate:
    """A proportion with Wilson's score interval."""
    if not n:
        return Estimate.missing("there are no such trials")
    half = Z95 * np.sqrt(k * (n - k) / n + Z95**2 / 4)
    low, high = (k + Z95**2 / 2 + np.array([-half, half])) / (n + Z95**2)
    return Estimate.of(k / n, low if k else 0, high if k < n else 1)


def weighted_quantiles(values: NDArray, weight: NDArray, shares: ArrayLike = TAILS) -> NDArray:
    """(share, data set, ...) of values (data set, ..., draw), with weights (data set, draw).

    Each is one of the values, so infinite ones count as censored. `shares` may have a column for
    each data set.
    """
    rows = values.reshape(len(weight), -1, weight.shape[-1])
    below = np.atleast_2d(np.transpose(shares)).T * np.ones(len(weight))
    found = np.empty((len(below), *rows.shape[:2]))
    for i, own in enumerate(weight):
        # Many of a sampler's draws weigh next to nothing, and sorting is most of the work.
        kept = np.flatnonzero(own > _NEGLIGIBLE * own.mean())
        for j, row in enumerate(rows[i]):
            order = kept[row[kept].argsort()]
            reached = own[order].cumsum()
            at = reached[:-1].searchsorted(below[:, i] * reached[-1])
            found[:, i, j] = row[order[at]]
    return found.reshape(-1, *values.shape[:-1])


def interval_holding(value: NDArray, draws: NDArray, weight: NDArray) -> NDArray:
    """(low and high, data set): the 95% interval with the most equal tails that holds the value.

    A mode can lie in a tail, as a lapse rate of 0 does. Its interval then runs from 0 to the 95%
    point.
    """
    under = (weight * (draws < value[:, None])).sum(1) / weight.sum(1)
    first = np.where(np.isnan(value), TAILS[0], np.clip(TAILS[0], under - 0.95, under))
    low, high = weighted_quantiles(draws, weight, [first, first + 0.95])
    return np.array([np.fmin(low, value), np.fmax(high, value)])


def weighted_sum(bands: NDArray, weights: ArrayLike) -> NDArray:
    """Value, low and high of a sum of independent estimates, each a row of `ends`.

    Each side combines the sides of the estimates that push that way (Zou & Donner, 2008).
    """
    weights = np.asarray(weights, float)
    bands, weights = bands[weights != 0], weights[weights != 0]
    moves = weights[:, None] * (bands[:, 1:] - bands[:, :1])
    down, up = np.sqrt((np.where(weights[:, None] > 0, moves, moves[:, ::-1]) ** 2).sum(0))
    return weights @ bands[:, 0] + np.array([0, -down, up])
