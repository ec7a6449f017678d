"""Gaussian ROCs by maximum likelihood (Dorfman & Alf's method of scoring).

Counts are (noise or signal, table, response). A rating experiment is one table; yes/no blocks are a
table each, with a criterion of its own. Noise is N(0, 1), signal N(μ, σ²), and z(H) = a + b z(F).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, ndtri, xlogy

from ..numerics.ascent import ascend
from ..numerics.dprime import area_from_dprime
from ..numerics.intervals import ends, wald
from ..numerics.scoring import multinomial
from ..results import Estimate
from .yes_no import with_two_trials

_LARGEST_LOG_SLOPE = np.log(30)


@dataclass(frozen=True)
class GaussianFit:
    mu: Estimate
    """d′, when the variances are equal."""
    sigma: Estimate
    a: float
    b: float
    d_a: Estimate
    az: Estimate
    criteria: list[float]
    """In noise SDs above the noise's mean. Unused ratings and one-answer blocks have none."""
    loglik: float
    g2: float
    df: int
    p: float | None
    """Of G² against the χ² distribution."""


def fit_equal(counts: NDArray) -> GaussianFit:
    """Data with no overlap have no finite d′, and get two more trials, spread out."""
    hit, false_alarm = rates_of(counts)[::-1]
    perfect = ((hit == 1) | (false_alarm == 0)).all()
    inverted = ((hit == 0) | (false_alarm == 1)).all()
    if not (perfect or inverted):
        return _fit(counts, *_score(counts, _start(counts), False))
    padded = with_two_trials(counts)
    fit = _fit(padded, *_score(padded, _start(padded), False))
    reason = "a rate is 0 or 1 at every criterion, so two imaginary trials were added"
    ci = (fit.mu.ci[0], None) if perfect else (None, fit.mu.ci[1])
    dprime = Estimate(fit.mu.value, ci, reason)
    area = Estimate(fit.az.value, (fit.az.ci[0], 1.0) if perfect else (0.0, fit.az.ci[1]), reason)
    return replace(fit, mu=dprime, d_a=dprime, az=area, p=None)


def fit_unequal(counts: NDArray, equal: GaussianFit) -> GaussianFit | None:
    """`None` where the slope has no finite estimate."""
    rates = rates_of(counts)
    if np.unique(rates[:, ((rates > 0) & (rates < 1)).all(0)], axis=1).shape[1] < 2:
        return None
    theta, covariance, loglik = _score(counts, np.array([equal.a, 0, *equal.criteria]), True)
    if abs(theta[1]) >= _LARGEST_LOG_SLOPE or not 0 < covariance[1, 1] < _LARGEST_LOG_SLOPE**2:
        return None
    return _fit(counts, theta, covariance, loglik)


def rates_of(counts: NDArray) -> NDArray:
    """False-alarm and hit rates at every criterion."""
    total = counts.sum(-1, keepdims=True)
    return ((total - counts.cumsum(-1)) / total)[..., :-1].reshape(2, -1)


def _start(counts: NDArray) -> NDArray:
    z = ndtri(rates_of(counts + 0.5))
    dprime = np.mean(z[1] - z[0])
    return np.array([dprime, 0, *(dprime - z.sum(0)) / 2])


def _model(tables: int, theta: NDArray) -> tuple[NDArray, NDArray]:
    """Each cell's probability and its derivatives. A row of θ is a, ln b and the criteria."""
    a, b, criteria = theta[:, :1], np.exp(theta[:, 1:2]), theta[:, 2:]
    z = np.stack([criteria, b * criteria - a], axis=1)
    dz, each = np.zeros((*z.shape, theta.shape[1])), np.eye(criteria.shape[1])
    dz[:, 1, :, 0], dz[:, 1, :, 1] = -1, b * criteria
    dz[:, 0, :, 2:], dz[:, 1, :, 2:] = each, b[..., None] * each
    z = z.reshape(len(theta), 2, tables, -1)
    below = dz.reshape(*z.shape, -1) * np.exp(-(z[..., None] ** 2) / 2) / np.sqrt(2 * np.pi)
    return np.diff(ndtr(z), prepend=0, append=1), np.diff(below, axis=-2, prepend=0, append=0)


def _score(counts: NDArray, start: NDArray, slope_free: bool) -> tuple[NDArray, NDArray, float]:
    """The maximum, the inverse of Fisher's information there, and the log likelihood."""
    limit = np.full(len(start), np.inf)
    limit[1] = _LARGEST_LOG_SLOPE * slope_free
    objective = multinomial(partial(_model, counts.shape[1]), counts[None])
    peak = ascend(
        objective, start[None], -limit, limit, steps=500, tolerance=1e-13, damping=0, longest_step=1
    )
    free, covariance = np.ix_(limit > 0, limit > 0), np.zeros((len(start), len(start)))
    covariance[free] = np.linalg.inv((peak.information[0] + 1e-9 * np.eye(len(start)))[free])
    return peak.at[0], covariance, float(peak.height[0])


def _fit(counts: NDArray, theta: NDArray, covariance: NDArray, loglik: float) -> GaussianFit:
    a, b, slope_free = theta[0], np.exp(theta[1]), covariance[1, 1] > 0

    def delta(value: float, by_a: float, by_log_b: float) -> Estimate:
        gradient = np.array([by_a, by_log_b])
        return wald(value, float(gradient @ covariance[:2, :2] @ gradient))

    scale = np.sqrt(2 / (1 + b**2))
    d_a = delta(a * scale, scale, -a * scale * b**2 / (1 + b**2))
    g2 = max(0, 2 * (xlogy(counts, counts / counts.sum(-1, keepdims=True)).sum() - loglik))
    df = len(theta) - 3 - int(slope_free)
    return GaussianFit(
        mu=delta(a / b, 1 / b, -a / b),
        sigma=Estimate.of(*np.exp(ends(delta(-theta[1], 0, 1)))) if slope_free else Estimate(1.0),
        a=float(a),
        b=float(b),
        d_a=d_a,
        az=Estimate.of(*area_from_dprime(ends(d_a))),
        criteria=theta[2:].tolist(),
        loglik=loglik,
        g2=float(g2),
        df=df,
        p=float(chdtrc(df, g2)) if df > 0 else None,
    )
