"""Gaussian ROCs by maximum likelihood (Dorfman & Alf's method of scoring).

Counts are (noise or signal, table, response). A rating experiment is one table; yes/no blocks are a
table each, with a criterion of its own. Noise is N(0, 1), signal N(μ, σ²), and z(H) = a + b z(F).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, ndtri, xlogy

from ..numerics.intervals import ends, wald
from ..results import Estimate
from .conversions import area_from_dprime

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
    """Data with no overlap have no finite d′, and get one more trial of each kind, spread out."""
    hit, false_alarm = _rates(counts)[::-1]
    perfect = ((hit == 1) | (false_alarm == 0)).all()
    inverted = ((hit == 0) | (false_alarm == 1)).all()
    if not (perfect or inverted):
        return _fit(counts, *_score(counts, _start(counts), False))
    padded = counts + 1 / counts.shape[-1]
    fit = _fit(padded, *_score(padded, _start(padded), False))
    reason = f"the responses do not overlap, so {1 / counts.shape[-1]:.2g} was added to each cell"
    ci = (fit.mu.ci[0], None) if perfect else (None, fit.mu.ci[1])
    dprime = Estimate(fit.mu.value, ci, reason)
    area = Estimate(fit.az.value, (fit.az.ci[0], 1.0) if perfect else (0.0, fit.az.ci[1]), reason)
    return replace(fit, mu=dprime, d_a=dprime, az=area, p=None)


def fit_unequal(counts: NDArray, equal: GaussianFit) -> GaussianFit | None:
    """`None` where the slope has no finite estimate."""
    rates = _rates(counts)
    if np.unique(rates[:, ((rates > 0) & (rates < 1)).all(0)], axis=1).shape[1] < 2:
        return None
    theta, covariance = _score(counts, np.array([equal.a, 0, *equal.criteria]), True)
    if abs(theta[1]) >= _LARGEST_LOG_SLOPE or not 0 < covariance[1, 1] < _LARGEST_LOG_SLOPE**2:
        return None
    return _fit(counts, theta, covariance)


def _rates(counts: NDArray) -> NDArray:
    """False-alarm and hit rates at every criterion."""
    total = counts.sum(-1, keepdims=True)
    return ((total - counts.cumsum(-1)) / total)[..., :-1].reshape(2, -1)


def _start(counts: NDArray) -> NDArray:
    z = ndtri(_rates(counts + 0.5))
    dprime = np.mean(z[1] - z[0])
    return np.array([dprime, 0, *(dprime - z.sum(0)) / 2])


def _probabilities(theta: NDArray, tables: int) -> tuple[NDArray, NDArray]:
    """θ is a, ln b and the criteria. Returns the criteria as z in each distribution, too."""
    z = np.reshape([theta[2:], np.exp(theta[1]) * theta[2:] - theta[0]], (2, tables, -1))
    return np.diff(ndtr(z), prepend=0, append=1), z


def _loglik(counts: NDArray, theta: NDArray) -> float:
    p = _probabilities(theta, counts.shape[1])[0]
    return float(xlogy(counts, p).sum()) if (p >= 0).all() else -np.inf


def _score(counts: NDArray, theta: NDArray, slope_free: bool) -> tuple[NDArray, NDArray]:
    """The maximum, and the inverse of Fisher's information there."""
    size, tables = len(theta), counts.shape[1]
    free = np.flatnonzero((np.arange(size) != 1) | slope_free)
    covariance, height = np.zeros((size, size)), _loglik(counts, theta)
    for _ in range(500):
        p, z = _probabilities(theta, tables)
        b, dz = np.exp(theta[1]), np.zeros((size, 2, size - 2))
        dz[0, 1], dz[1, 1] = -1, b * theta[2:]
        dz[2:] = np.eye(size - 2)[:, None] * [[1], [b]]
        below = dz[free].reshape(-1, *z.shape) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        dp = np.diff(below, prepend=0, append=0).reshape(len(free), -1)
        p = np.maximum(p, 1e-15)
        information = dp * (counts.sum(-1, keepdims=True) / p).ravel() @ dp.T
        covariance[np.ix_(free, free)] = np.linalg.inv(information + 1e-9 * np.eye(len(free)))
        step = covariance[:, free] @ (dp @ (counts / p).ravel())
        step /= max(1, np.abs(step).max())
        while (reached := _loglik(counts, theta + step)) < height and np.abs(step).max() > 1e-12:
            step /= 2
        if reached < height:
            break
        theta, gain, height = theta + step, reached - height, reached
        if gain < 1e-11 or abs(theta[1]) >= _LARGEST_LOG_SLOPE:
            break
    return theta, covariance


def _fit(counts: NDArray, theta: NDArray, covariance: NDArray) -> GaussianFit:
    a, b, slope_free = theta[0], np.exp(theta[1]), covariance[1, 1] > 0

    def delta(value: float, by_a: float, by_log_b: float) -> Estimate:
        gradient = np.array([by_a, by_log_b])
        return wald(value, float(gradient @ covariance[:2, :2] @ gradient))

    scale = np.sqrt(2 / (1 + b**2))
    d_a = delta(a * scale, scale, -a * scale * b**2 / (1 + b**2))
    loglik = _loglik(counts, theta)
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
