"""Fits to a batch of data sets: the Bayesian posterior, or maximum likelihood."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...numerics.ascent import ascend, by_differences
from ...numerics.refit_test import simulate_in_batches
from .counts import Counts
from .density import log_likelihood, log_prior, prior_limits
from .fitted import FittedFunctions
from .model import Parameters, SigmoidFamily
from .posterior import log_bayes_factor, sample

ML_LAPSE_LIMIT = 0.1
"""With no prior and no limit, a lapse rate stands in for levels that were not tested."""


def fit_bayes(
    model: SigmoidFamily, counts: Counts, draws: int, sliced: bool = False
) -> FittedFunctions:
    """The posterior mode of each data set, and weighted draws from its posterior."""
    if model.overdispersion is None and counts.n_trials.max() <= 1:
        model = replace(model, overdispersion=0.0)
    points, found = sample(model, counts, draws, sliced)
    weight, log_posterior = found.weight, found.log_density
    # The posterior may have a steep mode beside a shallow one, and always has one at η = 0.
    steep = points.width <= (weight * points.width).sum(1, keepdims=True)
    binomial = points.overdispersion <= (weight * points.overdispersion).sum(1, keepdims=True)
    regions = steep & binomial, ~steep & binomial, ~binomial
    best = np.stack([np.where(r, log_posterior, -np.inf).argmax(1) for r in regions], axis=1)
    # A region whose best draw lies so far down has no mode that could be the highest.
    low = np.take_along_axis(log_posterior, best, 1) < log_posterior.max(1, keepdims=True) - 1
    best = np.where(low, log_posterior.argmax(1, keepdims=True), best)
    starts = {name: np.take_along_axis(getattr(points, name), best, 1) for name in model.free}
    mode = climb(model, counts, model.complete(starts), True, 1e-4)
    evidence = log_bayes_factor(model, counts, points, found)
    return FittedFunctions(model, counts, True, mode, points, weight, evidence)


def fit_ml(model: SigmoidFamily, counts: Counts, starts: int = 1) -> Parameters:
    """Binomial maximum likelihood for data sets that share their levels.

    The best points of a grid, in each of `starts` bands of widths, are where the climbs begin.
    """
    one = counts[:1]
    low, spread, gap = (float(a[0, 0]) for a in (one.low, one.spread, one.gap))
    axes = {
        "width": np.geomspace(max(gap, spread / 100) / 2, 5 * spread, 12),
        "threshold": low + spread * np.linspace(-0.2, 1.2, 36),
        "lapse": [0.002, 0.03],
        "guess": [0.01, 0.15],
        "interval_bias": [-0.5, 0.5],
    }
    names = [name for name in axes if name in model.free]
    mesh = np.meshgrid(*(axes[name] for name in names), indexing="ij")
    grid = {name: values.ravel() for name, values in zip(names, mesh, strict=True)}
    p = model.probability(one.position.T, model.complete(grid), one.order.T).clip(1e-9, 1 - 1e-9)
    outcomes = np.hstack([counts.n_correct, counts.n_trials - counts.n_correct])
    fit = outcomes @ np.log(np.vstack([p, 1 - p]))
    bands = np.array_split(np.arange(p.shape[1]), min(starts, p.shape[1]))
    best = np.stack([band[0] + fit[:, band[0] : band[-1] + 1].argmax(1) for band in bands], axis=1)
    return climb(model, counts, model.complete({name: grid[name][best] for name in names}), False)


def bootstrap_ml(
    posterior: FittedFunctions, draws: int, rng: np.random.Generator
) -> FittedFunctions:
    """The maximum-likelihood fit of the same data set, and refits of data simulated from it."""
    model, counts = replace(posterior.model, overdispersion=0.0), posterior.counts
    estimate = fit_ml(model, counts, starts=6)
    free = simulate_in_batches(
        lambda size: _free(model, fit_ml(model, simulate(model, counts, estimate, size, rng))),
        draws,
        1000,
    )
    points = (
        model.complete({name: values.T for name, values in free.items()}) if draws else estimate
    )
    weight = np.full((1, draws), 1 / max(draws, 1))
    return FittedFunctions(
        model, counts, False, estimate, points, weight, posterior.log_bayes_factor
    )


def _free(model: SigmoidFamily, at: Parameters) -> dict[str, NDArray]:
    return {name: getattr(at, name) for name in model.free}


def simulate(
    model: SigmoidFamily, counts: Counts, at: Parameters, runs: int, rng: np.random.Generator
) -> Counts:
    """Binomial replicates of one data set."""
    copies = counts[np.zeros(runs, int)]
    p = np.clip(model.probability(counts.position, at, counts.order), 0, 1)
    return replace(copies, n_correct=rng.binomial(copies.n_trials.astype(int), p).astype(float))


def ml_limits(counts: Counts, name: str) -> tuple[NDArray, NDArray]:
    if name == "threshold":
        return counts.low - 2 * counts.spread, counts.low + 3 * counts.spread
    if name == "width":
        return counts.gap / 10, 50 * counts.spread
    low, high = prior_limits(counts, name)
    return low, np.full_like(high, ML_LAPSE_LIMIT) if name == "lapse" else high


def climb(
    model: SigmoidFamily,
    counts: Counts,
    starts: Parameters,
    with_prior: bool,
    tolerance: float = 1e-7,
) -> Parameters:
    """The highest mode that is reached from any of each data set's starts."""
    names = model.free
    tries = np.shape(getattr(starts, names[0]))[1]
    copies = counts[np.repeat(np.arange(len(counts)), tries)]
    # θ = low + (high − low) sin²u has no limits in u, and makes a mode at a limit an ordinary one.
    ends = np.array([(prior_limits if with_prior else ml_limits)(copies, name) for name in names])
    first = np.array(
        [np.broadcast_to(getattr(starts, name), (len(counts), tries)).ravel() for name in names]
    )
    if "width" in names:
        for values in (ends, first):
            values[names.index("width")] = np.log(values[names.index("width")])
    low, length = ends[:, 0], ends[:, 1] - ends[:, 0]

    def parameters(u: NDArray, which: NDArray) -> Parameters:
        free = dict(zip(names, low[:, which] + length[:, which] * np.sin(u) ** 2, strict=True))
        if "width" in free:
            free["width"] = np.exp(free["width"])
        return model.complete(free)

    def objective(u: NDArray, which: NDArray) -> NDArray:
        at, data = parameters(u, which), copies[which]
        height = log_likelihood(model, data, at)
        return height + log_prior(model, data, at) if with_prior else height

    share = np.clip((first - low[..., 0]) / length[..., 0], 1e-3, 1 - 1e-3)
    start = np.arcsin(np.sqrt(share)).T
    peak = ascend(by_differences(objective), start, tolerance=tolerance, longest_step=0.25)
    tops, heights = peak.at + peak.step, peak.height
    best = tries * np.arange(len(counts)) + heights.reshape(-1, tries).argmax(1)
    # A rate whose mode is at 0 ends within rounding of it.
    tops[np.abs(np.sin(tops)) < 1e-4] = 0
    return parameters(tops[best].T[..., None], best)
