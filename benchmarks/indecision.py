"""The indecision model, beside its authors' procedure run with scipy. All data are simulated."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import ndtr

from psybooth.analysis.indecision.fit import fit, fit_joint, from_paper_table
from psybooth.analysis.indecision.model import ERROR_MODELS, JUDGMENTS, RESPONSES
from psybooth.analysis.indecision.scenarios import LEVELS, SCENARIOS, Scenario
from psybooth.analysis.indecision.table import COUNTS
from psybooth.experiments.observer import IndecisionScale, ModelObserver

from .measure import Row, of_call

PEER = "scipy L-BFGS-B, 6 starts a model"


def observer(
    alpha: float, beta: float, delta1: float, delta2: float, lapse: float
) -> ModelObserver:
    scale = IndecisionScale(alpha=alpha, beta=beta)
    return ModelObserver(scale=scale, delta1=delta1, delta2=delta2, lapse=lapse)


def as_table(scenario: Scenario, counts: NDArray) -> pd.DataFrame:
    """One data set of the paper's design, with levels from 0 to 1."""
    cells = np.zeros((2, 3, LEVELS))
    cells[:, {"2afc": [0, 2], "same-different": [1, 2]}.get(scenario.format, slice(3))] = counts
    return from_paper_table([np.linspace(0, 1, LEVELS), *cells.reshape(6, -1)])


def constant_stimuli(
    who: ModelObserver,
    standard: float | None,
    levels: Sequence[float] | NDArray,
    repeats: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Ternary counts at log contrasts."""
    level, position = np.tile(levels, 2), np.repeat([1, 2], len(levels))
    contrast = 0 if standard is None else 10**standard
    p = who.p_two_presentations(contrast, 10**level, position, "ternary")
    counts = dict(zip(COUNTS, rng.multinomial(repeats, p).T, strict=True))
    standards = np.nan if standard is None else standard
    return pd.DataFrame(
        {"standard": standards, "level": level, "test_position": position, **counts}
    )


def staircases(
    who: ModelObserver, standard: float, trials: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Four weighted staircases: for each order, one above the standard and one below."""
    side, position = np.array([1, 1, -1, -1]), np.array([1, 2, 1, 2])
    level, rows = standard + 0.4 * side, []
    for _ in range(trials // 4):
        p = who.p_two_presentations(10**standard, 10**level, position, "ternary")
        response = rng.multinomial(1, p).argmax(1)
        rows += zip(level, position, np.array(RESPONSES["ternary"])[response], strict=True)
        right = response == np.where((side > 0) == (position == 1), 0, 2)
        level = np.round(level + side * np.where(right, -0.035, 0.055), 3)
    table = pd.DataFrame(rows, columns=["level", "test_position", "response"])
    return table.assign(standard=standard)


def authors_search(
    table: pd.DataFrame, standard: float, models: Sequence[tuple[int, int]]
) -> float:
    """The least −2logL of ternary data with a free PSE, by finite differences from six starts.

    It is given the linear form of μ, which spares it the unidentifiable α of the original.
    """
    if "response" in table:
        table = pd.crosstab([table.level, table.test_position], table.response)
        table = table.add_prefix("n_").reset_index()
    level, order = table.level.to_numpy(), table.test_position.to_numpy() - 1
    first, undecided, second = table[list(COUNTS)].to_numpy(float).T
    sign, span = 2 * order - 1, np.ptp(level)

    def minus2_loglik(values: NDArray, free: NDArray) -> float:
        beta, pse, delta1, width = values[:4]
        errors = np.zeros((6, 2))
        errors[free] = values[4:].reshape(-1, 2)
        (eps_f, eps_u, eps_s), (k_fu, k_uf, k_sf) = errors.reshape(2, 3, 2)[order].T
        mean = sign * (level - pse) / beta
        p_f, p_s = ndtr((delta1 - mean) / np.sqrt(2)), ndtr((mean - delta1 - width) / np.sqrt(2))
        p_u = 1 - p_f - p_s
        f = (1 - eps_f) * p_f + eps_u * k_uf * p_u + eps_s * k_sf * p_s
        u = eps_f * k_fu * p_f + (1 - eps_u) * p_u + eps_s * (1 - k_sf) * p_s
        log_f, log_u, log_s = np.log(np.maximum([f, u, 1 - f - u], 1e-15))
        return -2 * (first @ log_f + undecided @ log_u + second @ log_s)

    sensory = [(span / 500, 2 * span), (standard - span, standard + span), (-15, 15), (0, 30)]
    least = np.inf
    for model in models:
        free = np.array([j in ERROR_MODELS[label] for label in model for j in JUDGMENTS])
        bounds = sensory + [(0, 0.5), (0, 1)] * free.sum()
        for beta, delta1 in itertools.product((0.05 * span, 0.2 * span), (-3, -1, 1)):
            start = [beta, standard, delta1, 3, *[0.05, 0.5] * free.sum()]
            found = minimize(minus2_loglik, start, (free,), "L-BFGS-B", bounds=bounds)
            least = min(least, found.fun)
    return least


def _against_authors(size: str, table: pd.DataFrame, standard: float) -> Row:
    ours = partial(fit, table, standard=standard, free_pse=True, errors="best-likelihood")
    models, reached = list(itertools.product(range(8), repeat=2)), []
    peer = of_call(lambda: reached.append(authors_search(table, standard, models)), 1, memory=False)
    if ours().minus2_loglik > reached[0] + 0.01:
        raise RuntimeError(f"the peer found a better fit for {size}, so times cannot be compared")
    feature = "indecision, 64 error models, with intervals and bootstrap"
    return Row(feature, "Python", size, of_call(ours), PEER, peer, 20)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(8)
    scenario = SCENARIOS[4]
    usual = as_table(scenario, scenario.counts(scenario.observers(1, True, rng)[0], rng)[0])
    who = observer(-2.0, 0.08, -2.5, 3.0, 0.02)
    small = constant_stimuli(who, -1.0, np.linspace(-1.4, -0.6, 5), 10, rng)
    adaptive = staircases(who, -1.0, 880, rng)
    large = constant_stimuli(who, -1.0, np.linspace(-1.5, -0.5, 110), 40, rng)
    tables = {
        "5 levels, 100 trials": (small, -1.0),
        "11 levels, 880 trials": (usual, 0.5),
        f"staircases, {adaptive.level.nunique()} levels, 880 trials": (adaptive, -1.0),
        "110 levels, 8,800 trials": (large, -1.0),
    }
    for size, (table, standard) in tables.items():
        yield _against_authors(size, table, standard)
    for size, (table, standard) in tables.items():
        yield Row(
            "indecision, free PSE",
            "Python",
            size,
            of_call(partial(fit, table, standard=standard, free_pse=True)),
        )

    scenario = SCENARIOS[3]
    forced = as_table(scenario, scenario.counts(scenario.observers(1, True, rng)[0], rng)[0])
    quick = of_call(partial(fit, forced, standard=0.5, bootstrap=0))
    yield Row("indecision, 2AFC, no bootstrap", "Python", "11 levels, 880 trials", quick)
    steps = np.linspace(-0.5, 0.5, 11)
    parts = [constant_stimuli(who, at, (at or -2) + steps, 40, rng) for at in (None, -1.8, -1.0)]
    joint = of_call(partial(fit_joint, pd.concat(parts)))
    yield Row("indecision, joint", "Python", "3 standards, 2,640 trials", joint)
