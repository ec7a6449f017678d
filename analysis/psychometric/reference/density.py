"""Likelihood and priors. Parameters are (data set, point) arrays, and so are the results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .counts import Counts
from .model import Parameters, SigmoidFamily

BIAS_SD = 1.0
"""Of the normal prior of the interval bias, in sensory SDs."""
UPPER_LIMIT = {"lapse": 0.5, "guess": 0.5, "overdispersion": 1.0}
_TINY = 1e-13
# Temporaries of this many numbers stay in the processor's cache.
_BLOCK = 12_000


def log_likelihood(
    model: SigmoidFamily, counts: Counts, at: Parameters, rough: bool = False
) -> NDArray:
    """Without binomial coefficients. Each row is beta-binomial, with ν = 1/η² − 1.

    If `rough`, errors of about 0.01 are allowed, which is good enough for weights and much faster.
    """
    precision = np.float32 if rough and counts.n_trials.sum(1).max() <= 5000 else float
    shape = np.broadcast_shapes((len(counts), 1), *map(np.shape, at))
    total = np.zeros(shape)
    step = max(1, _BLOCK // total.size)
    columns = counts.position, counts.n_correct, counts.n_trials, counts.order
    x, k, n, order = (a.T[..., None] for a in columns)
    # A single trial is Bernoulli whatever η is, and much cheaper.
    dispersed = (n > 1).any(axis=(1, 2)) & (model.overdispersion != 0)

    def blocks(rows: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        for start in range(0, len(rows), step):
            r = rows[start : start + step]
            yield r, np.clip(model.probability(x[r], at, order[r]), _TINY, 1 - _TINY)

    for r, p in blocks(np.flatnonzero(~dispersed)):
        total += (k[r] * np.log(p) + (n[r] - k[r]) * np.log(1 - p)).sum(0)
    if not dispersed.any():
        return total
    nu = np.asarray(1 / np.clip(at.overdispersion, 1e-8, 1 - 1e-8) ** 2 - 1, precision)
    k, n = k.astype(precision), n.astype(precision)
    for r, p in blocks(np.flatnonzero(dispersed)):
        shares = np.array([p, 1 - p], precision)
        total += _log_rising(shares * nu, np.array([k[r], n[r] - k[r]])).sum((0, 1))
    # The last term depends on a row's number of trials alone, which many rows share.
    for sizes, rows in Counter(map(tuple, n[dispersed, :, 0].tolist())).items():
        total -= rows * _log_rising(nu, np.array(sizes, precision)[:, None])
    return total


def _log_rising(a: NDArray, k: NDArray) -> NDArray:
    """ln Γ(a + k) − ln Γ(a), to 2e-5, by Stirling's series two steps up.

    A difference of two `gammaln` is slower, and loses every digit as η goes to 0.
    """
    start, last = a + 2, a + k
    end = last + 2
    total = (start - 0.5) * np.log1p(k / start)
    total += k * (np.log(end) - 1)
    total += np.log(a * (a + 1) / (last * (last + 1)))
    total += end / (12 * end * end + 0.4)
    total -= start / (12 * start * start + 0.4)
    return total


def log_prior(model: SigmoidFamily, counts: Counts, at: Parameters) -> NDArray:
    """psignifit 4's default priors, up to a constant, for parameters within their limits.

    λ, γ and η are Beta(1, 10). The interval bias, which psignifit lacks, is normal.
    """
    free, root = model.free, np.ones((len(counts), 1))
    if "threshold" in free:
        outside = np.abs((at.threshold - counts.low) / counts.spread - 0.5) - 0.5
        root = root * _taper(2 * outside)
    if "width" in free:
        root = root * _taper(2 - at.width / counts.gap) * _taper((at.width / counts.spread - 1) / 2)
    total = 2 * np.log(np.maximum(root, 1e-300))
    for name in UPPER_LIMIT:
        if name in free:
            total = total + 9 * np.log(np.maximum(1 - getattr(at, name), _TINY))
    return total - (at.interval_bias / BIAS_SD) ** 2 / 2 if "interval_bias" in free else total


def log_prior_mass(model: SigmoidFamily, counts: Counts) -> NDArray:
    """The logarithm of the integral of that prior, for each data set."""
    masses = {
        "threshold": 1.5 * counts.spread,
        "width": 2 * counts.spread - 1.5 * counts.gap,
        "interval_bias": np.sqrt(2 * np.pi) * BIAS_SD,
    }
    return np.ravel(sum(np.log(masses.get(name, 0.1)) for name in model.free))


def _taper(t: NDArray) -> NDArray:
    """1 up to t = 0, then a quarter of a cosine to 0 at t = 1."""
    falling = t > 0
    return np.cos(np.pi / 2 * np.minimum(t, 1), where=falling, out=np.ones(t.shape))


def prior_limits(counts: Counts, name: str) -> tuple[NDArray, NDArray]:
    if name == "threshold":
        return counts.low - counts.spread / 2, counts.low + 1.5 * counts.spread
    if name == "width":
        return counts.gap, 3 * counts.spread
    if name == "interval_bias":
        return np.full_like(counts.low, -6 * BIAS_SD), np.full_like(counts.low, 6 * BIAS_SD)
    return np.zeros_like(counts.low), np.full_like(counts.low, UPPER_LIMIT[name])
