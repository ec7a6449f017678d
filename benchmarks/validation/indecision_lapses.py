"""The default indecision fit, for observers who press random keys, and its adaptive placement.

python -m benchmarks.validation.indecision_lapses coverage|placement [--runs N] [--seed N]

The observers here share no code with the fit: they draw two sensory effects and compare them.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.stats import norm

from psybooth.analysis.indecision.fit import fit
from psybooth.analysis.results import Estimate
from psybooth.experiments.config import Experiment
from psybooth.experiments.design.sequence import Sequence as Trials

# The standard, the answers on offer, and the preset's number of trials.
TASKS = {
    "ternary detection": (None, "ternary", 600),
    "ternary discrimination": (-1.0, "ternary", 324),
    "same-different": (-1.0, "same-different", 440),
}


@dataclass(frozen=True)
class Observer:
    alpha: float
    beta: float
    delta1: float
    delta2: float
    lapse: float

    @classmethod
    def drawn(cls, lapse: float, rng: np.random.Generator) -> Observer:
        """From bold observers to the paper's most cautious, with thresholds 0.3 log units apart."""
        return cls(*rng.uniform([-2.25, 0.05, -4, 1], [-1.95, 0.1, -1, 4]).tolist(), lapse)

    def effect(self, level: NDArray | float | None) -> NDArray | float:
        return 0 if level is None else np.log1p(2 * np.exp((level - self.alpha) / self.beta))

    def truth(self, standard: float | None) -> float:
        """The threshold, or the DL."""
        rise = np.sqrt(2) * norm.ppf(0.84 if standard is None else 0.75)
        reached = brentq(lambda x: self.effect(x) - self.effect(standard) - rise, -5, 1)
        return float(reached) - (standard or 0)  # pyright: ignore[reportArgumentType]

    def answers(
        self, task: str, level: NDArray, position: NDArray, rng: np.random.Generator
    ) -> NDArray:
        standard, offered, _ = TASKS[task]
        test, other = rng.normal(size=(2, len(level)))
        test, other = test + self.effect(level), other + self.effect(standard)
        difference = np.where(position == 2, test - other, other - test)
        judged = np.digitize(difference, [self.delta1, self.delta2])
        words = ["first", "undecided", "second"]
        if offered == "same-different":
            words = ["different", "same", "different"]
        random = rng.choice(sorted(set(words)), len(level))
        return np.where(rng.random(len(level)) < self.lapse, random, np.array(words)[judged])


def _levels(task: str, reach: float) -> NDArray:
    return np.round((TASKS[task][0] or -2) + np.linspace(-reach, reach, 10), 4)


def _constant(
    task: str, who: Observer, trials: int, reach: float, rng: np.random.Generator
) -> pd.DataFrame:
    level = np.resize(np.repeat(_levels(task, reach), 2), trials)
    position = np.resize([1, 2], trials)
    response = who.answers(task, level, position, rng)
    return pd.DataFrame({"level": level, "test_position": position, "response": response})


def _adaptive(
    task: str, who: Observer, method: str, trials: int, reach: float, rng: np.random.Generator
) -> pd.DataFrame:
    standard, offered, _ = TASKS[task]
    levels = _levels(task, reach).tolist()
    tracks = (2 if method == "staircase" else 1) * (1 if standard is None else 2)
    block = {
        "task": "two-presentation",
        "answers": offered,
        "stimulus": {"kind": "gabor"},
        "timing": {"stimulus_ms": 200},
        "level_scale": "log10",
        "adaptive": {"method": method, "trials": trials // tracks}
        | ({"step_up": 0.1} if method == "staircase" else {}),
    }
    series = {"standard": standard, "levels": levels}
    block |= {"levels": levels} if standard is None else {"standards": [series]}
    sequence = Trials(Experiment.model_validate({"blocks": [block]}), int(rng.integers(2**32)))
    rows = []
    while not sequence.finished:
        trial = sequence.next_trial()
        shown = np.log10([trial.fields["level"]]), np.array([trial.fields["test_position"]])
        (answer,) = who.answers(task, *shown, rng)
        rows.append(sequence.row(trial, trial.task.answer_keys[answer]))
        sequence.update(rows[-1])
    table = pd.DataFrame(rows).loc[:, ["level", "test_position", "response"]]
    return table.assign(level=np.log10(table["level"]))


def _estimate(task: str, table: pd.DataFrame, method: str = "bayes") -> Estimate:
    standard, offered, _ = TASKS[task]
    design = {"format": offered, "detection": standard is None, "standard": standard}
    result = fit(table, **design, method=method, bootstrap=0)  # pyright: ignore[reportArgumentType]
    return result.threshold if standard is None else result.dl


def _scores(found: Sequence[Estimate], truths: Sequence[float]) -> list[str]:
    """Given with both limits; covered, of those given; RMSE; the median width."""
    value, low, high = np.array([[each.value, *each.ci] for each in found], float).T
    given, true = np.isfinite(value), np.array(truths)
    covered = ~((low > true) | (high < true))
    rmse = np.sqrt(np.mean((value - true)[given] ** 2))
    width = np.median(np.nan_to_num(high - low, nan=np.inf))
    bounded = np.isfinite(value + low + high).mean()
    return [f"{bounded:.0%}", f"{covered[given].mean():.1%}", f"{rmse:.4f}", f"{width:.3f}"]


def coverage(runs: int, rng: np.random.Generator) -> Iterator[list[str]]:
    yield ["task", "lapses", "bounded", "covered", "RMSE", "width", "ML bounded", "ML RMSE"]
    for task, (standard, _, trials) in TASKS.items():
        for lapse in 0, 0.02, 0.05:
            people = [Observer.drawn(lapse, rng) for _ in range(runs)]
            tables = [_constant(task, who, trials, 0.45, rng) for who in people]
            truths = [who.truth(standard) for who in people]
            bayes, ml = (
                _scores([_estimate(task, table, method) for table in tables], truths)
                for method in ("bayes", "ml")
            )
            yield [task, f"{lapse:.0%}", *bayes, ml[0], ml[2]]


def placement(runs: int, rng: np.random.Generator) -> Iterator[list[str]]:
    yield ["task", "range", "placement", "bounded", "covered", "RMSE", "width"]
    people = [Observer.drawn(0.02, rng) for _ in range(runs)]
    for task, (standard, *_) in TASKS.items():
        truths = [who.truth(standard) for who in people]
        for reach in 0.45, 0.9:
            for method in "constant", "staircase", "quest":
                tables = (
                    _constant(task, who, 320, reach, rng)
                    if method == "constant"
                    else _adaptive(task, who, method, 320, reach, rng)
                    for who in people
                )
                found = [_estimate(task, table) for table in tables]
                yield [task, f"{2 * reach:g}", method, *_scores(found, truths)]


if __name__ == "__main__":
    checks = {"coverage": coverage, "placement": placement}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    for row in checks[asked.check](asked.runs, np.random.default_rng(asked.seed)):
        print("| " + " | ".join(row) + " |", flush=True)
