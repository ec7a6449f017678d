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
# The priors' means and SDs in the sampler's coordinates, where the search begins.
_START = {"threshold": (0.5, 0.35), "width": (0.95, 0.25)}
_START_RATE = (0.37, 0.13)
# Intervals are read in the tails, so the last proposal is wider than the posterior.
_WIDENING = 1.5
# Joe and Kuo's primitive polynomials, as bits, and first direction numbers.
_SOBOL = (3, [1]), (7, [1, 3]), (11, [1, 3, 1]), (13, [1, 1, 1]), (19, [1, 1, 3, 3])


def sample(model: Model, counts: Counts, draws: int) -> tuple[Parameters, NDArray, NDArray]:
    """Points, their weights (which sum to 1) and their log posterior, all (data set, draw)."""
    centres, sds = np.transpose([_START.get(name, _START_RATE) for name in model.free])
    centre = np.tile(centres[:, None], (len(counts), 1, 1))
    scale = np.tile(np.diag(sds), (len(counts), 1, 1))
    active = np.arange(len(counts))
    for _ in range(25):
        points, log_weight, *_ = _draw(
            model, counts[active], centre[active], scale[active], _SCOUTS
        )
        settled = effective_draws(_normalised(log_weight)) > _SCOUTS / 6
        # Capping the largest weights keeps a few lucky points from collapsing the proposal.
        cap = np.partition(log_weight, -_ELITE)[:, [-_ELITE]]
        cap[settled] = np.inf
        centre[active], scale[active] = _moments(points, _normalised(np.minimum(log_weight, cap)))
        active = active[~settled]
        if not len(active):
            break
    _, log_weight, at, log_posterior = _draw(model, counts, centre, _WIDENING * scale, draws)
    return at, _normalised(log_weight), log_posterior


def effective_draws(weight: NDArray) -> NDArray:
    return 1 / (weight**2).sum(-1)


def _draw(
    model: Model, counts: Counts, centre: NDArray, scale: NDArray, draws: int
) -> tuple[NDArray, NDArray, Parameters, NDArray]:
    standard, log_proposal = _student_points(len(model.free), draws)
    points = centre + scale @ standard
    free, inside, jacobian = {}, True, np.ones(points[:, 0].shape)
    for name, u in zip(model.free, points.swapaxes(0, 1), strict=True):
        if name == "threshold":
            value = counts.low + counts.spread * u
        else:
            square = u * u
            jacobian *= square
            value = square * u * (counts.spread if name == "width" else 1)
        free[name] = np.clip(value, *prior_limits(counts, name))
        inside &= free[name] == value
    at = model.complete(free)
    log_posterior = log_likelihood(model, counts, at) + log_prior(model, counts, at)
    log_posterior = np.where(inside, log_posterior, -np.inf)
    return points, log_posterior + np.log(jacobian + 1e-300) - log_proposal, at, log_posterior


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
