"""Psychometric fits beside psignifit 4.3, and batched Weibull fits beside a scipy loop."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import questplus
from numpy.typing import NDArray
from psignifit import psignifit
from scipy.optimize import minimize
from scipy.special import ndtr

from psybooth.analysis import fit_psychometric
from psybooth.analysis.psychometric.batch import dprime_thresholds
from psybooth.analysis.psychometric.discrimination import fit_discrimination
from psybooth.analysis.psychometric.fit import fit
from psybooth.experiments.adaptive.quest import Quest, QuestPlus
from psybooth.experiments.papers import roc

from .measure import Cost, Row, of_call

# Levels, and trials at each. The last is like an adaptive run, with each level shown once.
_DESIGNS = (4, 10), (4, 80), (10, 40), (10, 400), (40, 80), (100, 1)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    yield from _default_fit_rows(rng)
    for name, guess, options in ("2AFC", 0.5, {"afc": 2}), ("yes/no", 0.05, {"yes_no": True}):
        for levels, trials in _DESIGNS:
            x = np.linspace(-2, 2, levels) if trials > 1 else np.sort(rng.normal(0, 1, levels))
            k = rng.binomial(trials, guess + (0.99 - guess) * ndtr(x))
            table = pd.DataFrame({"level": x, "n_correct": k, "n_trials": trials})
            yield Row(
                f"Bayesian fit with intervals, {name}",
                "Python",
                f"{levels} levels × {trials}",
                of_call(partial(fit, table, **options), repeats=5),
                "psignifit 4.3",
                of_call(partial(_psignifit, table.to_numpy(), name), repeats=1),
            )
    for runs in 100, 1000, 10_000:
        k = rng.binomial(roc.REPEATS, roc.proportion_correct(roc.COHERENCES), (runs, 7))
        yield Row(
            "Maximum-likelihood Weibull fits",
            "Python",
            f"{runs:,} experiments of 70 trials",
            of_call(partial(roc.weibull_thresholds, k)),
            "scipy.optimize.minimize loop",
            of_call(partial(_scipy_loop, k), repeats=1, memory=False),
            target=50 if runs == 1000 else None,
        )
    dprimes = np.array([0.5, 1, 2, 3])
    k = rng.binomial(80, ndtr(dprimes / np.sqrt(2)), (1000, 4))
    cost = of_call(partial(dprime_thresholds, dprimes, k, 80))
    yield Row("Batch of Bayesian fits", "Python", "1,000 sets of 4 levels × 80", cost)
    for repeats in 8, 80, 800:
        standard = np.repeat([26.0, 37, 53, 64], 8 * repeats)
        dprime = np.resize([*dprimes, *-dprimes], len(standard))
        correct = rng.random(len(dprime)) < ndtr(np.abs(dprime) / np.sqrt(2))
        trials = pd.DataFrame(
            {"standard": standard, "level": standard + 3 * dprime, "correct": correct}
        )
        cost = of_call(lambda trials=trials: fit_discrimination(trials).to_dict())
        yield Row(
            "Joint discrimination fit and its check", "Python", f"{len(trials):,} trials", cost
        )
    yield from _quest_rows()
    yield Row("QUEST+ placement", "Python", "1,000 trials among 41 levels", of_call(_quest))


def _default_fit_rows(rng: np.random.Generator) -> Iterator[Row]:
    """Each of 20 fresh data sets is fitted once by each program."""
    x, pairs = np.linspace(-2, 2, 6), []
    for _ in range(21):
        k = rng.binomial(
            70, 0.5 + 0.49 * ndtr((x - rng.uniform(-0.5, 0.5)) / rng.uniform(0.7, 1.3))
        )
        table = pd.DataFrame({"level": x, "n_correct": k, "n_trials": 70})
        calls = (
            lambda table=table: fit_psychometric(table, afc=2).to_dict(),
            partial(_psignifit, table.to_numpy(), "2AFC"),
        )
        pairs.append([of_call(call, repeats=1, memory=False) for call in calls])
    pairs = sorted(pairs[1:], key=lambda pair: pair[1].seconds / pair[0].seconds)
    for name, (ours, peer), target in ("median", pairs[10], 150), ("19th of 20", pairs[1], None):
        size = f"6 levels × 70, {name}"
        yield Row(
            "Default 2AFC fit and its check", "Python", size, ours, "psignifit 4.3", peer, target
        )


def _quest_rows() -> Iterator[Row]:
    """Both choose among 552 stimuli for 20,384 sets of parameters, with questplus's own table."""

    def make() -> questplus.QuestPlus:
        return questplus.QuestPlus(
            stim_domain={
                "contrast": np.linspace(-50, 0, 46),
                "spatial_freq": np.geomspace(1, 30, 12),
                "temporal_freq": 0,
            },
            param_domain={
                "c0": np.linspace(-60, -35, 28),
                "cf": np.linspace(0.6, 1.8, 26),
                "min_thresh": np.linspace(-50, -25, 28),
                "cw": 0,
                "slope": 3,
                "lower_asymptote": 0.5,
                "lapse_rate": 0.02,
            },
            outcome_domain={"response": ["correct", "wrong"]},
            func="csf",
            stim_scale="dB",
        )

    theirs = make()
    table = theirs.likelihoods.sel(response="correct").transpose(..., *theirs.stim_domain)
    table = table.to_numpy().reshape(-1, 552)
    ours = Quest(table.astype(np.float32, order="C"))
    peer = of_call(lambda: theirs.next_stim, memory=False)
    peer_mb = of_call(lambda: make().next_stim, repeats=1).peak_mb
    own_mb = of_call(lambda: Quest(table.astype(np.float32, order="C")).best, repeats=1).peak_mb
    for trials in 0, 50:
        rng = np.random.default_rng(0)
        for _ in range(trials):
            p = ours.table[:, ours.best]
            ours.learn(p, float(rng.random() < p[len(p) // 2 + 400]))
        cost = Cost(of_call(lambda: ours.best, repeats=9, memory=False).seconds, own_mb)
        size = f"552 stimuli × 20,384 sets, trial {trials + 1}"
        yield Row(
            "QUEST+ choice", "Python", size, cost, "questplus", Cost(peer.seconds, peer_mb), 100
        )


def _psignifit(data: NDArray, experiment: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        psignifit(data, sigmoid="norm", experiment_type=experiment)


def _scipy_loop(n_correct: NDArray) -> list[float]:
    """The lesson's fit: its parameters, its starting values and MATLAB's simplex search."""
    scale = -np.log(2 * (1 - roc.THRESHOLD_PROPORTION))

    def cost(parameters: NDArray, k: NDArray) -> float:
        threshold, slope = np.abs(parameters)
        p = 1 - 0.5 * np.exp(-scale * (roc.COHERENCES / threshold) ** slope)
        return -(k @ np.log(p) + (roc.REPEATS - k) @ np.log(np.maximum(1 - p, 1e-13)))

    with np.errstate(over="ignore"):
        return [abs(minimize(cost, [0.1, 3], (k,), "Nelder-Mead").x[0]) for k in n_correct]


def _quest() -> None:
    rng, quest = np.random.default_rng(0), QuestPlus(levels=np.linspace(-2, 2, 41), guess=0.5)
    for _ in range(1000):
        level = quest.level
        quest.update(level, "correct" if rng.random() < 0.5 + 0.5 * ndtr(level) else "wrong")
