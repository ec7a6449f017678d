"""When a psychometric fit gives a threshold, and what an interval bias does to it.

python -m benchmarks.validation.withholding [RUNS] [STUDY ...]
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.analysis.psychometric.fit import fit
from psybooth.analysis.results import Table
from psybooth.experiments.adaptive.quest import QuestPlus
from psybooth.experiments.adaptive.staircase import Staircase

from .observers import Viewer

LEVELS = np.linspace(-2.6, -1.4, 13)
# 75% correct is at d′ 0.954, which this observer reaches at log contrast −2.
THRESHOLD = 0.01


def detection(contrast: NDArray) -> NDArray:
    return 0.954 * (contrast / THRESHOLD) ** 2


class ClassicQuest:
    """Watson and Pelli's rule: test at the posterior mean of the 82% point of a known Weibull."""

    def __init__(self) -> None:
        self.grid = np.linspace(-3, -1, 201)
        self.density = np.exp(-(((self.grid + 1.8) / 0.3) ** 2) / 2)

    @property
    def level(self) -> float:
        return round(float(self.density @ self.grid / self.density.sum()), 3)

    def update(self, level: float, outcome: str) -> None:
        p = 0.995 - 0.495 * np.exp(-(10 ** (3.5 * (level - self.grid))))
        self.density *= p if outcome == "correct" else 1 - p


RULES: dict[str, Callable] = {
    "3-down staircase": lambda: Staircase(start=-1.6, step_up=0.15, low=-2.6, high=-1.4, down=3),
    "2-down staircase": lambda: Staircase(start=-1.8, step_up=0.1, low=-2.6, high=-1.4, down=2),
    "QUEST+": lambda: QuestPlus(levels=LEVELS.tolist(), guess=0.5),
    "QUEST": ClassicQuest,
}


def track(rule: str, trials: int, viewer: Viewer, rng: np.random.Generator) -> pd.DataFrame:
    running, rows = RULES[rule](), []
    for position in rng.permutation(np.resize([1, 2], trials)):
        level = running.level
        correct = viewer.chooses_test(np.zeros(1), 10 ** np.array([level]), position, rng)[0]
        running.update(level, "correct" if correct else "wrong")
        rows.append((10**level, int(correct), position))
    return pd.DataFrame(rows, columns=["level", "correct", "test_position"])


def _outcomes(tables: Iterator[pd.DataFrame], truth: float, **options: object) -> list[str]:
    """Shares given, covered and doubted, and the bias of the medians that a group would use."""
    found = []
    for table in tables:
        result = fit(table, **{"afc": 2, "sigmoid": "weibull"} | options)
        low, high = result.threshold.ci
        used = result.quantities()[0].median or result.threshold
        covered = np.nan if low is None or high is None else low < truth < high
        given = result.threshold.value is not None
        found.append([given, covered, not result.summary().trusted, np.log(used.value or np.nan)])
    given, covered, doubted, log_value = np.nanmean(found, axis=0)
    return [f"{x:.1%}" for x in (given, covered, doubted)] + [
        f"{np.exp(log_value) / truth - 1:+.1%}"
    ]


_HEADER = ["given", "covered", "concern", "error"]


def adaptive_runs(runs: int, rng: np.random.Generator) -> Table:
    rows = []
    for rule in RULES:
        viewers = (Viewer(detection, lapse) for lapse in np.resize([0, 0.02, 0.05], runs))
        rows.append([rule, *_outcomes((track(rule, 40, each, rng) for each in viewers), THRESHOLD)])
    return Table("40 adaptive trials, with 0, 2 or 5% lapses", ["rule", *_HEADER], rows)


def interval_bias(runs: int, rng: np.random.Generator) -> Table:
    level, position = np.meshgrid(np.repeat(10 ** np.linspace(-2.4, -1.7, 8), 25), [1, 2])
    trials = pd.DataFrame({"level": level.ravel(), "test_position": position.ravel()})
    rows = []
    for lapse, bias in (0, 0), (0.05, 0), (0, 1), (0.05, 1):
        viewer = Viewer(detection, lapse, bias)
        tables = (
            trials.assign(correct=viewer.chooses_test(0 * level, level, position, rng).ravel())
            for _ in range(runs)
        )
        rows.append([f"{lapse:.0%}", f"{bias:g}", *_outcomes(tables, THRESHOLD)])
    return Table("400 trials of 2-IFC detection", ["lapses", "interval bias", *_HEADER], rows)


def flat_data(runs: int, rng: np.random.Generator) -> Table:
    rates = {f"{p:.0%}": (p, p) for p in (0.5, 0.6, 0.7, 0.85, 0.97)} | {"70–95%": (0.7, 0.95)}
    rows = []
    for levels, trials in (5, 8), (8, 10), (4, 50), (7, 30), (6, 200):
        row, x = [f"{levels} × {trials}"], np.arange(levels)
        for ends in rates.values():
            counts = rng.binomial(trials, np.linspace(*ends, levels), (runs, levels))
            tables = (
                pd.DataFrame({"level": x, "n_correct": k, "n_trials": trials}) for k in counts
            )
            results = [fit(table, afc=2) for table in tables]
            row.append(f"{np.mean([r.threshold.value is not None for r in results]):.1%}")
        rows.append(row)
    return Table("Thresholds given, by percent correct", ["levels × trials", *rates], rows)


if __name__ == "__main__":
    runs, *names = sys.argv[1:] or ["100"]
    for study in adaptive_runs, flat_data, interval_bias:
        if study.__name__ in names or not names:
            print(study(int(runs), np.random.default_rng(1)), "\n", flush=True)
