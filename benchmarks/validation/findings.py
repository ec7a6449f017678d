"""`python -m benchmarks.validation.findings [RUNS] [STUDY…]`: false findings, and power.

Each study goes through the public fits. Its observers come from the formulas in this file.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from psybooth.analysis import fit_curve, fit_mlds, fit_psychometric, fit_sdt
from psybooth.analysis.effects.families import Estimates
from psybooth.analysis.effects.findings import findings

Rng = np.random.Generator
Rows = Iterator[tuple[str, str]]
LEVELS = np.linspace(-3, 3, 7)
MATCHING: dict[str, Any] = {"equal_asymptotes": True, "diagnostics": 0}


def _found(row: dict[str, Any]) -> bool:
    null = 0 if row["contrast"] == "difference" else 1
    low, high = np.array([row["ci_low"], row["ci_high"]], float)
    return row["trusted"] and (low > null or high < null)


def _matching(pse: float, n: int, lapse: float, rng: Rng, sd: float = 1) -> pd.DataFrame:
    p = lapse / 2 + (1 - lapse) * ndtr((LEVELS - pse) / sd)
    return pd.DataFrame({"level": LEVELS, "n_correct": rng.binomial(n, p), "n_trials": n})


def _effects(table: pd.DataFrame, **more: Any) -> list[dict[str, Any]]:
    return fit_psychometric(table, by="task", **MATCHING | more).to_dict()["contrasts"]


def days(runs: int, rng: Rng) -> Rows:
    """Three days of 140 trials for each of two conditions, with the checks of each fit."""
    for shared, effect, drift in (
        (0, 0, 0.35),
        (0, 1, 0.35),
        (0, 0.5, 0),
        (1, 0, 0.35),
        (1, 0.5, 0.35),
    ):
        found = []
        for _ in range(runs):
            moved = rng.normal(0, drift, 6)
            table = pd.concat(
                _matching(moved[day] + effect * task, 20, 0.02, rng).assign(task=task, day=day)
                for task in (0, 1)
                for day in np.arange(3) + 3 * task * (not shared)
            )
            found.append(list(map(_found, _effects(table, diagnostics=500))))
        name = f"{'shared' if shared else 'own'} days that vary by {drift}, effect {effect}"
        yield name, f"PSE {np.mean(found, 0)[0]:.1%}; PSE or JND {np.any(found, 1).mean():.1%}"


def four_conditions(runs: int, rng: Rng) -> Rows:
    for effect in 0, 0.7:
        tables = (
            pd.concat(_matching(effect * (i == 3), 40, 0.02, rng).assign(task=i) for i in range(4))
            for _ in range(2 * runs)
        )
        share = np.mean([any(map(_found, _effects(table))) for table in tables])
        yield f"one of four conditions differs by {effect}", f"any finding {share:.1%}"


def _population(fit: Callable[[], Any], size: int) -> list[list[Estimates]]:
    """Each observer's fits. Fits are slow, so groups are drawn from one large population."""
    return [
        [replace(Estimates.of(each, None), observer=str(who)) for each in fit().fits]
        for who in range(size)
    ]


def criteria(runs: int, rng: Rng) -> Rows:
    """Groups of 12, with 31% and 5% false alarms, and a signal SD of 1 + mean/4."""
    usual, low = [0, 0, 0, 0.25, 0.5, 1, 2, 4], [0, 0, 0, 0.25, 0.5, 1, 1.5, 2]
    cases = [(usual, 50, 0.02, *each) for each in ((1.64, 1), (1.64, 0.7), (1.64, 1.8), (0.5, 0.7))]
    for case in [*cases, (usual, 50, 0.05, 1.64, 1), (low, 300, 0, 1.64, 1)]:

        def observe(case: tuple = case) -> Any:
            levels, n, lapse, strict, ratio = case
            level = np.repeat(levels, n)
            mean, tables = level * np.exp(rng.normal(0, 0.2)), []
            for task, (criterion, own) in enumerate([(0.5, mean), (strict, mean / ratio)]):
                yes = rng.normal(own, 1 + own / 4) > criterion
                yes = np.where(rng.random(len(yes)) < lapse, rng.random(len(yes)) < 0.5, yes)
                trials = {"level": level, "signal": 1 * (level > 0), "response": 1 * yes}
                tables.append(pd.DataFrame(trials).assign(task=task))
            return fit_sdt(pd.concat(tables), by="task", diagnostics=0)

        people = _population(observe, 2 * runs)
        groups = (rng.choice(len(people), 12, replace=False) for _ in range(2 * runs))
        found = (findings(fit for who in group for fit in people[who]) for group in groups)
        share = np.mean([_found(each.contrasts[0].to_dict()) for [each] in found])
        name = "{} trials a level, lapses {:.0%}, criteria 0.5 and {}, threshold ratio {}"
        yield name.format(*case[1:]), f"finding {share:.1%}"


def dipper(runs: int, rng: Rng) -> Rows:
    """80 or 200 trials at each of six pedestals."""
    x, steps = np.array([0, 0.005, 0.01, 0.02, 0.05, 0.2]), np.geomspace(0.45, 2.2, 5)

    def response(c: NDArray) -> NDArray:
        return 32 * c**2.4 / (c**2 + 0.02**2)

    grid = np.geomspace(1e-4, 1, 2000)
    dipping = np.array(
        [np.interp(0.954, response(each + grid) - response(each), grid) for each in x]
    )
    flat = np.outer(0.01 * np.maximum(1, (x / 0.02) ** 0.6), steps)
    level = np.outer(dipping, steps)
    cases = {
        "no dip, d′ ∝ level²": (flat, np.tile(0.954 * steps**2, (6, 1))),
        f"a dip to {dipping.min() / dipping[0]:.2f}": (
            level,
            response(x[:, None] + level) - response(x[:, None]),
        ),
    }
    for (name, (level, dprime)), n in ((case, n) for case in cases.items() for n in (16, 40)):
        table, found = pd.DataFrame({"x": x.repeat(5), "level": level.ravel(), "n_trials": n}), []
        for _ in range(runs // 2):
            counts = rng.binomial(n, 0.01 + 0.98 * ndtr(dprime.ravel() / np.sqrt(2)))
            fit: Any = fit_curve(table.assign(n_correct=counts), kind="dipper", over="x")
            curve = [each.estimate.value or np.nan for each in fit.thresholds]
            found.append(fit.summary().trusted and np.nanmin(curve) < 0.9 * curve[0])
        yield f"{name}, {5 * n} trials a pedestal", f"trusted dip {np.mean(found):.1%}"


def lapses(runs: int, rng: Rng) -> Rows:
    """Groups of 20 and 20, with 210 trials each, and JNDs that vary by 20%."""

    def people(group: int, lapse: float, sd: float) -> list[Estimates]:
        def observe() -> Any:
            table = _matching(rng.normal(0, 0.3), 30, lapse, rng, sd * np.exp(rng.normal(0, 0.2)))
            return fit_psychometric(table.assign(group=group), by="group", **MATCHING)

        return [
            replace(f, observer=f"{group} {f.observer}") for [f] in _population(observe, 3 * runs)
        ]

    controls = people(0, 0.01, 1)
    for lapse, ratio in (0.12, 1), (0.12, 1.3), (0.01, 1.3):
        others, rows = people(1, lapse, ratio), []
        for _ in range(runs):
            chosen = [rng.choice(len(own), 20, replace=False) for own in (controls, others)]
            [found] = findings([*(controls[i] for i in chosen[0]), *(others[i] for i in chosen[1])])
            rows.append(found.contrasts[1].to_dict())
        mean = np.exp(np.mean(np.log([row["value"] for row in rows])))
        told = f"ratio {mean:.3f}; finding {np.mean(list(map(_found, rows))):.1%}"
        yield f"lapses 1% and {lapse:.0%}, JND ratio {ratio}", told


def guesser(runs: int, rng: Rng) -> Rows:
    """Eight observers of 448 triads with σ = 0.15, of whom one guesses."""
    shown, means = np.tile(list(combinations(np.linspace(0, 1, 8), 3)), (8, 1)), []
    for _ in range(max(runs // 10, 1)):
        table = pd.concat(
            pd.DataFrame(shown, columns=["s1", "s2", "s3"]).assign(
                response=rng.binomial(1, ndtr(shown @ [1, -2, 1] / 0.15 * (who > 0))), subject=who
            )
            for who in range(8)
        )
        found = fit_mlds(table, diagnostics=0, dprimes=[1]).to_dict()["means"]
        means += [mean["value"] for mean in found if mean["quantity"] == "sigma"]
    yield "one guesser among eight", f"mean σ {np.mean(means) / 0.15 - 1:+.0%}"


STUDIES = {
    each.__name__: each for each in (criteria, lapses, dipper, days, four_conditions, guesser)
}

if __name__ == "__main__":
    for name in sys.argv[2:] or STUDIES:
        count = int(sys.argv[1]) if sys.argv[1:] else 200
        for row in STUDIES[name](count, np.random.default_rng(0)):
            print(*row, sep=": ", flush=True)
