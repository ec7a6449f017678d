"""Default fits of settings and of confidence, beside scipy's fit with 1,000 bootstraps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, i0e, ndtr, ndtri

from psybooth.analysis import fit_confidence, fit_settings

from .measure import Cost, Row, of_call

# scipy's time is proportional to the number of refits, so it runs fewer.
BOOTSTRAP, IN_SCIPY = 1000, 100
_PEER = f"scipy, {BOOTSTRAP:,} bootstraps (scaled from {IN_SCIPY})"


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for trials in 60, 400, 4000:
        level = rng.uniform(0, 180, trials).round()
        error = np.where(
            rng.random(trials) < 0.1, rng.uniform(0, 180, trials), rng.normal(2, 11, trials)
        )
        table = pd.DataFrame({"level": level, "setting": (level + error).round(1) % 180})
        ours = of_call(lambda table=table: fit_settings(table, period=180).to_dict())
        peer = _bootstrapped(_mixture, np.radians(2 * error), rng)
        yield Row("Settings on a circle", "Python", f"{trials:,} trials", ours, _PEER, peer, 50)
    for trials, ratings in (100, 3), (400, 4), (4000, 6):
        signal = rng.integers(0, 2, trials)
        evidence = rng.normal(1.4 * (signal - 0.5))
        felt = np.abs(evidence + rng.normal(0, 0.4, trials))
        rating, yes = np.digitize(felt, np.linspace(0, 2, ratings + 1)[1:-1]), evidence > 0
        table = pd.DataFrame({"signal": signal, "response": 1 * yes, "confidence": rating + 1})
        ours = of_call(lambda table=table: fit_confidence(table).to_dict())
        cell = 2 * ratings * signal + np.where(yes, ratings + rating, ratings - 1 - rating)
        peer = _bootstrapped(partial(_meta_dprime, ratings), cell, rng)
        size = f"{trials:,} trials, {ratings} ratings"
        yield Row("Meta-d′", "Python", size, ours, _PEER, peer, 50)


def _bootstrapped(
    fit: Callable[[NDArray], object], trials: NDArray, rng: np.random.Generator
) -> Cost:
    samples = rng.choice(trials, (IN_SCIPY, len(trials)))
    cost = of_call(lambda: [fit(sample) for sample in samples], repeats=1, memory=False)
    return Cost(cost.seconds * BOOTSTRAP / IN_SCIPY)


def _mixture(errors: NDArray) -> NDArray:
    """A von Mises distribution with a bias, mixed with a uniform one."""

    def cost(theta: NDArray) -> float:
        kappa, guess = np.exp(min(theta[1], 20)), expit(theta[2])
        seen = np.exp(kappa * (np.cos(errors - theta[0]) - 1)) / i0e(kappa)
        return -np.log((1 - guess) * seen + guess + 1e-300).sum()

    return minimize(cost, [0, 1.5, -2]).x


def _meta_dprime(ratings: int, cells: NDArray) -> NDArray:
    """Maniscalco & Lau's likelihood of the ratings, given the answers."""
    counts = np.bincount(cells, minlength=4 * ratings).reshape(2, -1) + 1 / (2 * ratings)
    false_alarms, hits = ndtri(counts[:, ratings:].sum(1) / counts.sum(1))
    dprime = hits - false_alarms
    relative = -(hits + false_alarms) / 2 / dprime

    def cost(theta: NDArray) -> float:
        below, above = np.exp(np.minimum(theta[1:], 5)).reshape(2, -1).cumsum(1)
        criteria = theta[0] * relative + np.concatenate([-below[::-1], [0], above])
        lower = ndtr(criteria - theta[0] * np.array([[-0.5], [0.5]]))
        p = (np.diff(lower, prepend=0, append=1) + 1e-300).reshape(2, 2, ratings)
        return -(counts * np.log(p / p.sum(-1, keepdims=True)).reshape(2, -1)).sum()

    return minimize(cost, [dprime, *[-1] * (2 * ratings - 2)]).x
