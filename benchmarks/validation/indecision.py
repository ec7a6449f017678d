"""Simulations behind docs/validation/indecision.md.

python -m benchmarks.validation.indecision search|coverage [--runs N] [--seed N]
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.analysis.indecision.fit import IndecisionResult, fit, fit_joint
from psybooth.analysis.indecision.likelihood import SLOPE
from psybooth.analysis.indecision.model import (
    DL_EFFECT,
    THRESHOLD_EFFECT,
    level_with_effect,
    psychophysical_function,
)
from psybooth.analysis.indecision.scenarios import SCENARIOS, Scenario
from psybooth.analysis.indecision.search import descend_in_rounds, search
from psybooth.analysis.indecision.space import ErrorModel, Space

from ..indecision import as_table, constant_stimuli, observer, staircases

Case = tuple[IndecisionResult, dict[str, float]]
"""A default fit, and the true values of what it estimates."""


def _far_larger_search(
    space: Space, counts: NDArray, model: tuple[ErrorModel, bool], rng: np.random.Generator
) -> NDArray:
    """400 descents to convergence: half spread as the fit's own are, half anywhere in bounds."""
    box = space.box(*model)
    anywhere = rng.uniform(*box, (200, space.design.size))
    anywhere[:, SLOPE] = np.exp(rng.uniform(*np.log(box[:, SLOPE]), 200))
    starts = np.concatenate([space.spread(box, 200), anywhere])[None]
    best = [
        descend_in_rounds(space, one[None], box[None], starts, [(60, 20), (300, 1)])
        for one in counts
    ]
    return np.array([each.value.item() for each in best])


def search_rows(runs: int, rng: np.random.Generator) -> Iterator[list[str]]:
    yield ["scenario", "(0,0)", "common", "common-decided", "(1,1)", "largest miss"]
    for scenario in SCENARIOS:
        space = scenario.space()
        halves = [scenario.observers(runs // 2, errors, rng)[0] for errors in (False, True)]
        counts = scenario.counts(np.concatenate(halves), rng)
        misses = []
        for errors in ((0, 0), "common", "common-decided", (1, 1)):
            model = errors, scenario.detection
            found = search(space, counts, [model]).value[:, 0, 0]
            misses.append(found - _far_larger_search(space, counts, model, rng))
        shares = [f"{np.mean(miss < 0.1):.1%}" for miss in misses]
        yield [scenario.name, *shares, f"{max(np.max(misses), 0):.2f}"]


def _paper_case(scenario: Scenario, rng: np.random.Generator) -> Case:
    truth = scenario.observers(1, bool(rng.integers(2)), rng)[0]
    result = fit(
        as_table(scenario, scenario.counts(truth, rng)[0]),
        format=scenario.format,
        detection=scenario.detection,
        standard=None if scenario.detection else 0.5,
        free_pse=scenario.free_pse,
        bootstrap=0,
    )
    names = ["threshold" if scenario.detection else "dl", "beta", "delta1", "delta2"]
    names += ["pse"] * (scenario.free_pse and scenario.format != "2afc")
    return result, {name: scenario.measure(truth, name).item() for name in names}


def _other_case(kind: str, rng: np.random.Generator) -> Case:
    """An unbiased ternary observer, who presses a random key on up to 3% of trials."""
    beta, delta, lapse = rng.uniform([0.05, 2, 0], [0.10, 4, 0.03])
    alpha, who = -2.0, observer(-2.0, beta, -delta, delta, lapse)
    standard = alpha + rng.uniform(-1, 4) * beta if "near threshold" in kind else -1.0
    anchor = psychophysical_function(standard, alpha, beta)
    dl = level_with_effect(anchor + DL_EFFECT, alpha, beta) - standard
    truth = {"dl": float(dl), "beta": beta, "delta1": -delta, "delta2": delta}
    steps = np.linspace(0 if "increments" in kind else -0.5, 0.5, 11)
    if kind == "staircases":
        table = staircases(who, standard, 400, rng)
    else:
        table = constant_stimuli(who, standard, standard + steps, 4 if "short" in kind else 40, rng)
    if "joint" not in kind:
        return fit(table, format="ternary", bootstrap=0), truth
    others = [
        constant_stimuli(who, None, alpha + steps, 20, rng),
        constant_stimuli(who, -1.0, -1 + steps, 20, rng),
    ]
    truth["threshold"] = float(level_with_effect(THRESHOLD_EFFECT, alpha, beta))
    return fit_joint(pd.concat([table, *others]), format="ternary", bootstrap=0), truth


def _forced_case(never_undecided: bool, rng: np.random.Generator) -> Case:
    """A 2AFC observer who in truth is never undecided, fitted under either assumption."""
    scenario = SCENARIOS[3]
    design, truth = scenario.space().design, scenario.observers(1, True, rng)[0]
    truth[:, design.delta1], truth[:, design.width] = rng.uniform(-0.5, 0.5), 0
    table = as_table(scenario, scenario.counts(truth, rng)[0])
    result = fit(table, format="2afc", standard=0.5, never_undecided=never_undecided, bootstrap=0)
    names = ("dl", "beta", "delta1", "delta2")
    return result, {name: scenario.measure(truth, name).item() for name in names}


def _coverage_row(name: str, cases: list[Case]) -> list[str]:
    cells = [name]
    for measure in ("threshold", "dl", "pse", "beta", "delta1", "delta2"):
        if measure not in cases[0][1]:
            cells.append("")
            continue
        covered, bounded = [], []
        for result, truth in cases:
            # In a joint fit, the standard near threshold comes next after detection.
            own = result.by_standard[result.joint]
            low, high = getattr(own if hasattr(own, measure) else result, measure).ci
            true = truth[measure]
            covered.append((low is None or low <= true) and (high is None or true <= high))
            bounded.append(None not in (low, high))
        unbounded = 1 - np.mean(bounded)
        cells.append(f"{np.mean(covered):.1%}" + f" ({unbounded:.0%})" * bool(unbounded >= 0.005))
    results = [result for result, _ in cases]
    for p_values in (
        [result.equal_functions.p for result in results],
        [result.decisional_bias.p for result in results],
    ):
        known = [p < 0.05 for p in p_values if p is not None]
        cells.append(f"{np.mean(known):.1%}" if known else "")
    return cells


def coverage_rows(runs: int, rng: np.random.Generator) -> Iterator[list[str]]:
    yield ["data", "threshold", "DL", "PSE", "β", "δ1", "δ2", "μt = μs", "no bias"]
    makers: dict[str, Callable[[np.random.Generator], Case]] = {
        scenario.name: partial(_paper_case, scenario) for scenario in SCENARIOS
    }
    makers["2AFC, δ1 = δ2 and fitted so"] = partial(_forced_case, True)
    makers["2AFC, δ1 = δ2 but fitted free"] = partial(_forced_case, False)
    for kind in (
        "near threshold",
        "near threshold, increments only",
        "staircases",
        "short, 88 trials",
        "joint, at a standard near threshold",
    ):
        makers[kind] = partial(_other_case, kind)
    for name, make in makers.items():
        yield _coverage_row(name, [make(rng) for _ in range(runs)])


def main() -> None:
    checks = {"search": search_rows, "coverage": coverage_rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for at, row in enumerate(checks[given.check](given.runs, np.random.default_rng(given.seed))):
        print("| " + " | ".join(row) + " |", flush=True)
        if at == 0:
            print("| --- " * len(row) + "|")


if __name__ == "__main__":
    main()
