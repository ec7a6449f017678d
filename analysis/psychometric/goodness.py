"""Deviance, judged against refitted simulations of a binomial observer."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ..numerics.refit_test import compare, simulate_in_batches
from .counts import Counts
from .curves import Curves
from .density import log_likelihood
from .estimation import climb, simulate

_MOST_SPARSE_ROWS = 20
_MOST_ROWS = 60


@dataclass(frozen=True)
class Deviance:
    value: float
    rows: int
    """Blocks compared with the function, after any pooling of neighbouring levels."""
    p: float | None
    """The share of simulations with a deviance as large or larger."""
    simulations: int


def goodness_of_fit(curves: Curves, simulations: int, seed: int) -> Deviance:
    """The data and each simulation are refitted alike, with no overdispersion."""
    model, counts = replace(curves.model, overdispersion=0.0), binned(curves.counts)
    # A posterior mode minimises the deviance together with the prior, so that is what is refitted.
    start, with_prior = curves.estimate._replace(overdispersion=0.0), curves.bayesian
    fitted = climb(model, counts, start, with_prior)
    observed = float(2 * (_saturated(counts) - log_likelihood(model, counts, fitted))[0, 0])
    rng = np.random.default_rng(seed)

    def refitted(size: int) -> dict[str, NDArray]:
        copies = simulate(model, counts, fitted, size, rng)
        best = log_likelihood(model, copies, climb(model, copies, fitted, with_prior, 1e-3))
        return {"deviance": 2 * (_saturated(copies) - best)}

    checks = compare(
        {"deviance": observed}, simulate_in_batches(refitted, simulations), tolerance=0.01
    )
    p = checks["deviance"].p if checks else None
    return Deviance(max(observed, 0.0), counts.n_trials.size, p, simulations)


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
    _, index = np.unique(np.where(tested, np.floor(share * bins) + tenth, -1), return_inverse=True)
    total, correct, moment = (np.bincount(index, w)[None] for w in (n, k, n * position))
    return replace(counts, position=moment / total, n_correct=correct, n_trials=total)
