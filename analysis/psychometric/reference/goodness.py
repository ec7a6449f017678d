"""Deviance, judged against refitted simulations of a binomial observer."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ...numerics.refit_test import compare, simulate_in_batches
from ..result import Deviance
from .counts import Counts
from .density import log_likelihood, log_prior
from .estimation import climb, simulate
from .fitted import FittedFunctions

_MOST_SPARSE_ROWS = 20
_MOST_ROWS = 60
_CANDIDATES = 1024


def goodness_of_fit(
    fitted: FittedFunctions, posterior: FittedFunctions, simulations: int, seed: int
) -> Deviance:
    """The data and each simulation are refitted alike, with no overdispersion."""
    model, counts = replace(fitted.model, overdispersion=0.0), binned(fitted.counts)
    # A posterior mode minimises the deviance together with the prior, so that is what is refitted.
    at, with_prior = fitted.mode._replace(overdispersion=0.0), fitted.bayesian
    if counts is not fitted.counts or np.any(fitted.mode.overdispersion):
        at = climb(model, counts, fitted.estimate._replace(overdispersion=0.0), with_prior)
    observed = float(2 * (_saturated(counts) - log_likelihood(model, counts, at))[0, 0])
    if not simulations:
        return Deviance(max(observed, 0.0), counts.n_trials.size, None, 0)

    # The posterior's draws, unweighted, lie thickly wherever a simulation's fit may fall. So the
    # best of them is its fit, which one matrix product finds for all the simulations.
    step = posterior.weight.size // _CANDIDATES | 1
    free = {name: getattr(posterior.draws, name)[:, ::step] for name in model.free}
    candidates = model.complete(free)
    p = model.probability(counts.position.T, candidates, counts.order.T).clip(1e-13, 1 - 1e-13)
    log_odds, base = np.log(p / (1 - p)), counts.n_trials @ np.log1p(-p)
    height = counts.n_correct @ log_odds + base + with_prior * log_prior(model, counts, candidates)
    # Measured from the data's own counts, the heights are small enough for single precision.
    table = np.vstack([log_odds, height - height.max()]).astype(np.float32)
    rng = np.random.default_rng(seed)

    def deviance(data: Counts) -> dict[str, NDArray]:
        change = np.c_[data.n_correct - counts.n_correct, np.ones(len(data))]
        best = (change.astype(np.float32) @ table).argmax(1)
        fit = (data.n_correct * log_odds.T[best]).sum(1) + base[0, best]
        return {"deviance": 2 * (_saturated(data)[:, 0] - fit)}

    simulated = simulate_in_batches(
        lambda size: deviance(simulate(model, counts, at, size, rng)), simulations
    )
    test = compare(deviance(counts), simulated)["deviance"]
    return Deviance(max(observed, 0.0), counts.n_trials.size, test.p, simulations)


def _saturated(counts: Counts) -> NDArray:
    k, n = counts.n_correct, counts.n_trials
    return (xlogy(k, k / n) + xlogy(n - k, 1 - k / n)).sum(1, keepdims=True)


def binned(counts: Counts) -> Counts:
    """One data set with neighbouring levels pooled, if it has many rows of a few trials each.

    The deviance of single trials says nothing of the fit, and a plot of them shows nothing.
    """
    position, k, n = counts.position[0], counts.n_correct[0], counts.n_trials[0]
    if len(n) <= (_MOST_SPARSE_ROWS if np.median(n) < 5 else _MOST_ROWS):
        return counts
    tested = np.isfinite(position)
    bins = int(np.clip(n[tested].sum() // 15, 6, _MOST_SPARSE_ROWS))
    share = (np.cumsum(n * tested) - n / 2) / n[tested].sum()
    # A bin also ends at each tenth of the range, so that far-flung early trials keep their place.
    tenth = np.floor((position - counts.low[0]) / counts.spread[0] * 10 - 1e-9).clip(min=0)
    cell = 3 * np.where(tested, np.floor(share * bins) + tenth, -1) + counts.order[0] + 1
    cells, index = np.unique(cell, return_inverse=True)
    total, correct, moment = (np.bincount(index, w)[None] for w in (n, k, n * position))
    order = cells[None] % 3 - 1
    return replace(counts, position=moment / total, n_correct=correct, n_trials=total, order=order)
