"""Posteriors as weighted draws, by adaptive importance sampling from a multivariate t.

The draws are fixed, evenly spread points, so the same data always give the same posterior.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from operator import xor

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, gammaln, ndtri

LogDensity = Callable[[NDArray, NDArray], NDArray]
"""Log likelihood plus log prior, (data set, draw), at points (data set, parameter, draw). The
second argument says which data sets these are. −∞ rules a point out."""

# A proposal is updated from at least this many draws, so that a few cannot collapse it.
_LEAST_SUPPORT = 40
_MOST_DRAWS = 2**14
# Joe and Kuo's primitive polynomials, as bits, and first direction numbers.
_SOBOL = (3, [1]), (7, [1, 3]), (11, [1, 3, 1]), (13, [1, 1, 1]), (19, [1, 1, 3, 3])


@dataclass(frozen=True)
class Posterior:
    points: NDArray
    """(data set, parameter, draw)."""
    log_density: NDArray
    """(data set, draw), as are the weights."""
    log_weight: NDArray
    """Its exponentials sum to the evidence."""

    @cached_property
    def weight(self) -> NDArray:
        return normalised(self.log_weight)

    @property
    def log_evidence(self) -> NDArray:
        """ln ∫ likelihood × prior, for Bayes factors. The prior must integrate to 1."""
        top = self.log_weight.max(-1)
        return top - np.log(self.weight.max(-1))

    @property
    def effective_draws(self) -> NDArray:
        return effective_draws(self.weight)


def sample(
    log_density: Callable[[NDArray], NDArray],
    centre: NDArray,
    covariance: NDArray,
    enough: float,
    least_rounds: int = 2,
) -> Posterior:
    """One posterior, as a batch of one, from its mode and the inverse curvature there.

    `log_density` takes (parameter, draw). The parameters should be unbounded and their posterior
    roughly normal. Draws are added until `enough` are effective, or there are `_MOST_DRAWS`.
    """

    def batched(points: NDArray, _: NDArray) -> NDArray:
        return log_density(points[0])[None]

    size, root = len(centre), np.linalg.cholesky(covariance)
    # In many dimensions, a few hundred draws estimate the covariance worse than the curvature does.
    worth = size * (size + 1) / 2
    trial = max(256, _power_of_2(24 * size))
    centre, scale = adapt(batched, centre[None], root[None], trial, worth, (least_rounds, 8))
    draws = min(_MOST_DRAWS, max(trial, _power_of_2(1.5 * enough)))
    while True:
        found = weigh(batched, centre, scale, draws, np.arange(1))
        if draws >= _MOST_DRAWS or found.effective_draws[0] >= enough:
            return found
        (centre, scale), draws = _matched(found, scale, worth), 2 * draws


def adapt(
    log_density: LogDensity,
    centre: NDArray,
    scale: NDArray,
    draws: int,
    worth: float = 0,
    rounds: tuple[int, int] = (1, 40),
) -> tuple[NDArray, NDArray]:
    """Match a proposal's centre and Cholesky factor to the posterior, until it fits well.

    `rounds` are the least and the most. A covariance counts for `worth` draws in the next round.
    """
    centre, scale, active = centre.copy(), scale.copy(), np.arange(len(centre))
    for done in range(1, rounds[1] + 1):
        found = weigh(log_density, centre[active], scale[active], draws, active)
        centre[active], scale[active] = _matched(found, scale[active], worth)
        if done >= rounds[0]:
            active = active[found.effective_draws <= draws / 6]
        if not len(active):
            break
    return centre, scale


def weigh(
    log_density: LogDensity, centre: NDArray, scale: NDArray, draws: int, which: NDArray
) -> Posterior:
    """Draw from each data set's proposal. `draws` is a power of 2."""
    standard, log_proposal = _student_points(centre.shape[1], draws)
    points = centre[..., None] + scale @ standard
    density = log_density(points, which)
    volume = np.log(np.abs(scale.diagonal(0, 1, 2))).sum(1, keepdims=True) - np.log(draws)
    return Posterior(points, density, density + volume - log_proposal)


def _matched(found: Posterior, scale: NDArray, worth: float) -> tuple[NDArray, NDArray]:
    """The draws' mean and Cholesky factor. Where few are effective, large weights are capped."""
    log_weight, points = found.log_weight, found.points
    cap = np.partition(log_weight, -_LEAST_SUPPORT)[:, [-_LEAST_SUPPORT]]
    cap[(found.effective_draws > points.shape[-1] / 6) | np.isneginf(cap[:, 0])] = np.inf
    weight = normalised(np.minimum(log_weight, cap))
    centre = points @ weight[..., None]
    offset = points - centre
    covariance = (offset * weight[:, None]) @ offset.swapaxes(1, 2)
    kept = (worth / (worth + effective_draws(weight)))[:, None, None]
    covariance += kept * (scale @ scale.swapaxes(1, 2) - covariance)
    return centre[..., 0], np.linalg.cholesky(covariance + 1e-14 * np.eye(points.shape[1]))


def normalised(log_weight: NDArray) -> NDArray:
    weight = np.exp(np.maximum(log_weight - log_weight.max(-1, keepdims=True), -200))
    return weight / weight.sum(-1, keepdims=True)


def effective_draws(weight: NDArray) -> NDArray:
    return 1 / (weight**2).sum(-1)


def representatives(weight: NDArray, size: int) -> NDArray:
    """Indices (data set, size) of draws that stand for them all with equal weights."""
    return np.array([row.cumsum().searchsorted((np.arange(size) + 0.5) / size) for row in weight])


def _power_of_2(least: float) -> int:
    return 2 ** int(np.ceil(np.log2(least)))


@cache
def _student_points(size: int, draws: int) -> tuple[NDArray, NDArray]:
    """Evenly spread points of a standard multivariate t, and their log density."""
    # Heavy tails are safe, but waste more draws the more dimensions there are.
    df = max(4, (size + 3) // 2)
    radial, *uniform = even_points(size + 1, draws)
    points = ndtri(uniform) / np.sqrt(gammaincinv(df / 2, radial) * 2 / df)
    constant = gammaln((df + size) / 2) - gammaln(df / 2) - size / 2 * np.log(df * np.pi)
    return points, constant - (df + size) / 2 * np.log1p((points**2).sum(0) / df)


def even_points(size: int, draws: int) -> NDArray:
    """(size, draws) in the unit cube: Sobol's sequence in six dimensions, then a Latin hypercube.

    scipy.stats has both, but takes longer to import than a session takes to fit.
    """
    bits = draws.bit_length() - 1
    directions = [[1] * bits]
    for polynomial, first in _SOBOL[: size - 1]:
        m, degree = list(first), len(first)
        while len(m) < bits:
            terms = [m[-j] << j for j in range(1, degree + 1) if polynomial >> (degree - j) & 1]
            m.append(reduce(xor, terms, m[-degree]))
        directions.append(m[:bits])
    cells = np.zeros((len(directions), 1), int)
    for bit, m in enumerate(np.transpose(directions)):
        cells = np.hstack([cells, cells ^ (m[:, None] << (bits - 1 - bit))])
    rest = np.random.default_rng(0).permuted(np.tile(cells[0], (size - len(cells), 1)), axis=1)
    return (np.vstack([cells, rest]) + 0.5) / draws
