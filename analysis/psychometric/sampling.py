"""The posterior as weighted points: adaptive importance sampling on a fixed Sobol sequence.

Nothing in it is random. The proposal is a multivariate t that follows the posterior's moments, in
coordinates that make the posterior nearly normal: m, and the cube roots of w, λ, γ and η.
"""

from __future__ import annotations

from functools import cache, reduce
from operator import xor

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, ndtri

from .counts import Counts
from .density import log_likelihood, log_prior, prior_limits
from .model import Model, Parameters

_DF = 4
_SCOUTS = 512
_ELITE = 40
_FUNNEL_TRIALS = 150
# The priors' means and SDs in the sampler's coordinates, where the search begins.
_START = {"threshold": (0.5, 0.35), "width": (0.95, 0.25)}
_START_RATE = (0.37, 0.13)
# Intervals are read in the tails, so the last proposal is wider than the posterior.
_WIDENING = 1.5
# Joe and Kuo's primitive polynomials, as bits, and first direction numbers.
_SOBOL = (3, [1]), (7, [1, 3]), (11, [1, 3, 1]), (13, [1, 1, 1]), (19, [1, 1, 3, 3])


def sample(
    model: Model, counts: Counts, draws: int, sliced: bool = False
) -> tuple[Parameters, NDArray, NDArray]:
    """Points, their weights (which sum to 1) and their log posterior, all (data set, draw).

    With many trials in few rows the posterior is a funnel that widens with η, and no one proposal
    fits it. Then, or if `sliced`, each band of η gets its own proposal and a quarter of `draws`.
    """
    sets, edges = len(counts), np.array([0.0, 1.0])
    if (sliced or counts.n_trials.max() >= _FUNNEL_TRIALS) and "overdispersion" in model.free:
        # The narrowest band ends near η = 1/√n, under which η hardly matters.
        draws //= 4
        edges = np.append(0, 0.4 ** np.arange(np.log(counts.n_trials.max()) // 1.8 + 1, -1, -1))
    bands = np.tile(np.stack([edges[:-1], edges[1:]], axis=1), (sets, 1))
    counts = counts[np.repeat(np.arange(sets), len(edges) - 1)]
    start = [_START.get(name, _START_RATE) for name in model.free]
    centre, sd = np.tile(np.transpose(start)[:, None, :, None], (1, len(counts), 1, 1))
    if len(edges) > 2:
        centre[:, -1, 0], sd[:, -1] = np.cbrt(bands).mean(1), np.diff(np.cbrt(bands)) / 3
    scale, active = sd * np.eye(len(start)), np.arange(len(counts))
    for _ in range(40):
        points, log_weight, *_ = _draw(
            model, counts[active], bands[active], centre[active], scale[active], _SCOUTS
        )
        settled = effective_draws(_normalised(log_weight)) > _SCOUTS / 6
        # Capping the largest weights keeps a few lucky points from collapsing the proposal.
        cap = np.partition(log_weight, -_ELITE)[:, [-_ELITE]]
        cap[settled | np.isneginf(cap[:, 0])] = np.inf
        centre[active], scale[active] = _moments(points, _normalised(np.minimum(log_weight, cap)))
        active = active[~settled]
        if not len(active):
            break
    _, log_weight, free, log_posterior = _draw(
        model, counts, bands, centre, _WIDENING * scale, draws
    )
    at = model.complete({name: values.reshape(sets, -1) for name, values in free.items()})
    return at, _normalised(log_weight.reshape(sets, -1)), log_posterior.reshape(sets, -1)


def effective_draws(weight: NDArray) -> NDArray:
    return 1 / (weight**2).sum(-1)


def _draw(
    model: Model, counts: Counts, bands: NDArray, centre: NDArray, scale: NDArray, draws: int
) -> tuple[NDArray, NDArray, dict[str, NDArray], NDArray]:
    standard, log_proposal = _student_points(len(model.free), draws)
    points = centre + scale @ standard
    free, inside = {}, True
    jacobian = np.linalg.det(scale)[:, None] * np.ones(draws)
    for name, u in zip(model.free, points.swapaxes(0, 1), strict=True):
        if name == "threshold":
            value = counts.low + counts.spread * u
        else:
            square = u * u
            jacobian *= square
            value = square * u * (counts.spread if name == "width" else 1)
        limits = np.hsplit(bands, 2) if name == "overdispersion" else prior_limits(counts, name)
        free[name] = np.clip(value, limits[0], limits[1])
        inside &= free[name] == value
    at = model.complete(free)
    log_posterior = log_likelihood(model, counts, at) + log_prior(model, counts, at)
    log_posterior = np.where(inside, log_posterior, -np.inf)
    return points, log_posterior + np.log(jacobian + 1e-300) - log_proposal, free, log_posterior


def _normalised(log_weight: NDArray) -> NDArray:
    weight = np.exp(np.maximum(log_weight - log_weight.max(-1, keepdims=True), -200))
    return weight / weight.sum(-1, keepdims=True)


def _moments(points: NDArray, weight: NDArray) -> tuple[NDArray, NDArray]:
    centre = points @ weight[..., None]
    offset = points - centre
    covariance = (offset * weight[:, None]) @ offset.swapaxes(1, 2)
    return centre, np.linalg.cholesky(covariance + 1e-14 * np.eye(points.shape[1]))


@cache
def _student_points(size: int, draws: int) -> tuple[NDArray, NDArray]:
    """Evenly spread points of a standard multivariate t, and their log density."""
    radial, *uniform = sobol_points(draws)[: size + 1]
    points = ndtri(uniform) / np.sqrt(gammaincinv(_DF / 2, radial) * 2 / _DF)
    return points, -(_DF + size) / 2 * np.log1p((points**2).sum(0) / _DF)


def sobol_points(draws: int) -> NDArray:
    """Six dimensions of Sobol's sequence, for a power of 2. scipy.stats is too slow to import."""
    bits = draws.bit_length() - 1
    directions = [[1] * bits]
    for polynomial, first in _SOBOL:
        m, degree = list(first), len(first)
        while len(m) < bits:
            terms = [m[-j] << j for j in range(1, degree + 1) if polynomial >> (degree - j) & 1]
            m.append(reduce(xor, terms, m[-degree]))
        directions.append(m[:bits])
    cells = np.zeros((len(directions), 1), int)
    for bit, m in enumerate(np.transpose(directions)):
        cells = np.hstack([cells, cells ^ (m[:, None] << (bits - 1 - bit))])
    return (cells + 0.5) / draws
