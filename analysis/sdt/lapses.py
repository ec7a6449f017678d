"""The ROC of ratings from an observer who presses a random key now and then.

Such keys put noise trials in the top category and signal trials in the bottom one, which a Gaussian
ROC can explain only by a smaller d′.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, xlogy

from ..numerics.ascent import Peak, ascend, by_differences
from ..numerics.bayes import lapse_rate
from ..numerics.sampling import Posterior, sample
from ..results import Estimate
from .conversions import area_from_dprime
from .gaussian import GaussianFit

MOST_KEYS = 12
"""On a finer scale, a slip of the hand is no longer a random key."""

# The SDs of the priors. Each criterion's is around the midpoint of the two distributions.
_MEAN_SD, _LOG_SIGMA_SD, _CRITERION_SD = 3.0, 0.6, 2.5


@dataclass(frozen=True)
class LapsingFit:
    """Posterior medians and intervals."""

    dprime: Estimate
    """With equal variances. The next three are with unequal ones, where the data allow."""
    d_a: Estimate
    az: Estimate
    sigma: Estimate
    lapse: Estimate
    p: float | None
    """Of G² at the posterior's mode."""
    equal_variance_p: float | None
    """Twice the posterior probability that the signal's SD lies on the less likely side of 1."""


def fit_lapsing(counts: NDArray, equal: GaussianFit, slope_free: bool) -> LapsingFit:
    """`counts` is (noise or signal, rating). The search starts from the fit with no lapses."""
    gaps = np.log(np.diff(equal.criteria).clip(0.01))
    start = np.array([equal.a, 0, equal.criteria[0], *gaps])
    peak, tied = _posterior(counts, start, False)
    free = tied
    if slope_free:
        peak, free = _posterior(counts, np.append(peak.at[0], 0), True)
    log_sigma = free.points[:, -1] * slope_free
    d_a = free.points[:, 0] * np.sqrt(2 / (1 + np.exp(2 * log_sigma)))
    wider = float(free.mean(1.0 * (log_sigma > 0))[0])

    def estimate(posterior: Posterior, values: NDArray) -> Estimate:
        return Estimate.of(*posterior.quantiles(values)[:, 0])

    expected = _probabilities(peak.at[0][:, None], slope_free)[..., 0] * counts.sum(1)[:, None]
    # The lapse rate is held in by its prior, so it is not counted as a free parameter.
    df = counts.shape[1] - 2 - slope_free
    g2 = 2 * xlogy(counts, counts / expected).sum()
    return LapsingFit(
        dprime=estimate(tied, tied.points[:, 0]),
        d_a=estimate(free, d_a),
        az=estimate(free, area_from_dprime(d_a)),
        sigma=estimate(free, np.exp(log_sigma)) if slope_free else Estimate(1.0),
        lapse=estimate(free, lapse_rate(free.points[:, 1])),
        p=float(chdtrc(df, g2)) if df > 0 else None,
        equal_variance_p=2 * min(wider, 1 - wider) if slope_free else None,
    )


def _posterior(counts: NDArray, start: NDArray, slope_free: bool) -> tuple[Peak, Posterior]:
    height = partial(_log_density, counts, slope_free)
    objective = by_differences(lambda points, _: height(points[:, 0])[None])
    peak = ascend(objective, start[None], tolerance=1e-4, longest_step=1)
    covariance = np.linalg.inv(peak.information + 0.01 * np.eye(len(start)))
    return peak, sample(lambda points, _: height(points[0])[None], peak.at, covariance)


def _parts(points: NDArray, slope_free: bool) -> tuple[NDArray, NDArray, NDArray]:
    """The logarithms of the gaps between criteria, the criteria, and ln σ.

    A point, on the first axis, is μ, the lapse rate's z, the first criterion, those logarithms, and
    ln σ if it is free.
    """
    gaps = points[3 : len(points) - slope_free].clip(max=5)
    criteria = np.concatenate([points[2:3], np.exp(gaps)]).cumsum(0)
    return gaps, criteria, points[-1].clip(-5, 5) * slope_free


def _probabilities(points: NDArray, slope_free: bool) -> NDArray:
    """(noise or signal, rating, point)"""
    _, criteria, log_sigma = _parts(points, slope_free)
    below = ndtr([criteria, (criteria - points[0]) / np.exp(log_sigma)])
    p = np.diff(below, axis=1, prepend=0, append=1)
    return p + lapse_rate(points[1]) * (1 / p.shape[1] - p)


def _log_density(counts: NDArray, slope_free: bool, points: NDArray) -> NDArray:
    gaps, criteria, log_sigma = _parts(points, slope_free)
    scores = [points[0] / _MEAN_SD, points[1], log_sigma / _LOG_SIGMA_SD]
    scores += list((criteria - points[0] / 2) / _CRITERION_SD)
    loglik = np.einsum("kr,krp->p", counts, np.log(_probabilities(points, slope_free)))
    return loglik - np.square(scores).sum(0) / 2 + gaps.sum(0)
