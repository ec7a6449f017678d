"""The posterior of a psychometric function, in coordinates that make it nearly normal.

These are m, b, and the cube roots of w, λ, γ and η.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...numerics.sampling import Posterior, adapt, weigh
from .counts import Counts
from .density import log_likelihood, log_prior, log_prior_mass, prior_limits
from .model import Parameters, SigmoidFamily

_TRIAL_DRAWS = 512
_FUNNEL_TRIALS = 150
# The priors' means and SDs in these coordinates, where the search begins.
_START = {"threshold": (0.5, 0.35), "width": (0.95, 0.25), "interval_bias": (0, 0.7)}
_START_RATE = (0.37, 0.13)
# Intervals are read in the tails, so the last proposal is wider than the posterior.
_WIDENING = 1.5
# In the test for flat data, this share of the prior on η is psignifit's Beta(1, 10), and the rest
# Beta(1, 100).
_UNSTEADY = 0.1


def sample(
    model: SigmoidFamily, counts: Counts, draws: int, sliced: bool = False
) -> tuple[Parameters, Posterior]:
    """The parameters at each draw, and the draws' weights and log posterior, all (data set, draw).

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
    centre, sd = np.tile(np.transpose(start)[:, None], (1, len(counts), 1))
    if len(edges) > 2:
        centre[:, -1], sd[:, -1:] = np.cbrt(bands).mean(1), np.diff(np.cbrt(bands)) / 3

    def log_density(points: NDArray, which: NDArray) -> NDArray:
        data = counts[which]
        free, log_jacobian = _parameters(model, data, bands[which], points)
        at = model.complete(free)
        return (
            log_likelihood(model, data, at, rough=True) + log_prior(model, data, at) + log_jacobian
        )

    centre, scale = adapt(log_density, centre, sd[..., None] * np.eye(len(start)), _TRIAL_DRAWS)
    found = weigh(log_density, centre, _WIDENING * scale, draws, np.arange(len(counts)))
    free, log_jacobian = _parameters(model, counts, bands, found.points)
    at = model.complete({name: values.reshape(sets, -1) for name, values in free.items()})
    log_posterior = found.log_density - np.nan_to_num(log_jacobian)
    # m and w are in units of the range of levels.
    scaled = len({"threshold", "width"} & set(model.free)) * np.log(counts.spread[:, 0])
    log_weight = found.log_weight + (scaled - log_prior_mass(model, counts))[:, None]
    return at, Posterior(found.points, *(a.reshape(sets, -1) for a in (log_posterior, log_weight)))


def log_bayes_factor(
    model: SigmoidFamily, counts: Counts, at: Parameters, found: Posterior
) -> NDArray:
    """Of the sigmoid against one rate at all levels, catch trials apart.

    That rate is the sigmoid's own at one place, so half of its prior is at floor or ceiling.
    """
    one, place = np.ones_like(counts.low), np.where(np.isfinite(counts.position), 0.5, -np.inf)
    constant = replace(counts, position=place, low=0 * one, spread=one, gap=one)
    rival = sample(replace(model, threshold=None, width=1.0), constant, _TRIAL_DRAWS)
    return _steady_evidence(at, found) - _steady_evidence(*rival)


def _steady_evidence(at: Parameters, found: Posterior) -> NDArray:
    """The log evidence if most observers are steady.

    With psignifit's prior on η, a rise from 70% to 95% over a few levels passes for scatter.
    """
    odds = _UNSTEADY + (1 - _UNSTEADY) * 10 * (1 - at.overdispersion) ** 90
    return found.log_evidence + np.log((found.weight * odds).sum(1))


def _parameters(
    model: SigmoidFamily, counts: Counts, bands: NDArray, points: NDArray
) -> tuple[dict[str, NDArray], NDArray]:
    """The free parameters, and the log Jacobian, which is −∞ outside their limits."""
    free, inside, jacobian = {}, True, np.ones(points.shape[::2])
    for name, u in zip(model.free, points.swapaxes(0, 1), strict=True):
        if name == "threshold":
            value = counts.low + counts.spread * u
        elif name == "interval_bias":
            value = u
        else:
            square = u * u
            jacobian *= 3 * square
            value = square * u * (counts.spread if name == "width" else 1)
        limits = np.hsplit(bands, 2) if name == "overdispersion" else prior_limits(counts, name)
        free[name] = np.clip(value, limits[0], limits[1])
        inside &= free[name] == value
    return free, np.where(inside, np.log(jacobian + 1e-300), -np.inf)
