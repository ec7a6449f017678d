"""`python -m benchmarks.validation.tracks`: where staircases settle, and what QUEST+ saves."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.analysis.psychometric.fit import fit
from psybooth.analysis.psychometric.reference.model import Parameters, SigmoidFamily
from psybooth.analysis.psychometric.sigmoids import SIGMOIDS
from psybooth.analysis.results import Table
from psybooth.experiments.adaptive.quest import QuestPlus
from psybooth.experiments.adaptive.staircase import TARGET_PERCENT, Staircase

RUNS = 400
STAIRCASE_TRIALS = 100_000
_GUMBEL = SigmoidFamily(SIGMOIDS["gumbel"])


def convergence(rng: np.random.Generator) -> Table:
    """Percent correct at the mean reversal, for a Weibull observer of width 1 on a log axis."""
    true, rows = Parameters(0.0, 1.0, 0.0, 0.5), []
    cases = (0.1, 0), (0.25, 0), (0.5, 0), (0.75, 0), (0.5, 0.6)
    for down, target in TARGET_PERCENT.items():
        percents = []
        for step, hesitation in cases:
            staircase, levels = Staircase(start=0, step_up=step, low=-9, high=9, down=down), []
            for detect, hesitate, guess in rng.random((STAIRCASE_TRIALS, 3)).tolist():
                levels.append(staircase.level)
                if detect < _GUMBEL.unscaled(staircase.level, true):
                    outcome = "correct"
                elif hesitate < hesitation:
                    outcome = "undecided"
                else:
                    outcome = "correct" if guess < 0.5 else "wrong"
                staircase.update(staircase.level, outcome)
            path = np.array(levels)[np.diff(levels, prepend=np.nan) != 0]
            reversals = path[1:-1][np.diff(np.sign(np.diff(path))) != 0]
            percents.append(f"{100 * _GUMBEL.probability(reversals.mean(), true):.1f}")
        rows.append([f"{down}-down", f"{target:g}", *percents])
    header = [f"step {step:g}" + (", ternary" if ternary else "") for step, ternary in cases]
    return Table("Percent correct at the mean reversal", ["rule", "published", *header], rows)


def saving(rng: np.random.Generator) -> Table:
    """Both methods use the same 11 levels, and the same fit afterwards."""
    rows, constant_trials = [], np.array([99, 143, 198, 297, 396])
    for task, guess in ("2-IFC", 0.5), ("yes/no", None):
        model = SigmoidFamily(SIGMOIDS["gumbel"], guess=guess)
        for spread in 1.5, 3:
            levels = np.linspace(0, spread, 11)
            thresholds = rng.uniform(0.3, 0.7, (RUNS, 1)) * spread
            p = model.probability(levels, Parameters(thresholds, 1.0, 0.01, guess or 0.05))
            k, n = np.transpose([_quest_run(levels, guess, row, rng) for row in p], (1, 0, 2))
            quest = _rmse(model, levels, k, n, thresholds)
            constant = [
                _rmse(model, levels, rng.binomial(each, p), each, thresholds)
                for each in constant_trials // len(levels)
            ]
            slope, intercept = np.polyfit(np.log(constant_trials), np.log(constant), 1)
            needed = np.exp((np.log(quest) - intercept) / slope)
            figures = (
                f"{quest:.3f}",
                f"{constant[0]:.3f}",
                f"{needed:.0f}",
                f"{1 - 99 / needed:.0%}",
            )
            rows.append([task, f"{spread:g}", *figures])
    header = ["task", "range in widths", "QUEST+", "constant", "trials to match", "saving"]
    return Table("Threshold RMSE, in widths, after 99 trials", header, rows)


def _quest_run(
    levels: NDArray, guess: float | None, p: NDArray, rng: np.random.Generator
) -> NDArray:
    quest, counts = QuestPlus(levels=levels.tolist(), guess=guess), np.zeros((2, len(levels)))
    for chance in rng.random(99):
        i = levels.searchsorted(quest.level)
        quest.update(levels[i], "correct" if chance < p[i] else "wrong")
        counts[:, i] += chance < p[i], 1
    return counts


def _rmse(model: SigmoidFamily, levels: NDArray, k: NDArray, n: NDArray, true: NDArray) -> float:
    """Of the runs that have a threshold. Answers that turn by chance have none."""
    design = {"afc": 2} if model.guess else {"yes_no": True}
    tables = (
        pd.DataFrame({"level": levels, "n_correct": right, "n_trials": total})
        for right, total in zip(k, np.broadcast_to(n, k.shape), strict=True)
    )
    main = (fit(t, sigmoid="gumbel", direction="rising", **design).quantities()[0] for t in tables)
    found = np.array([[(q.median or q.estimate).value] for q in main], float)
    if withheld := np.isnan(found).sum():
        print(f"Left out: {withheld} of {len(found)} runs, with no threshold.")
    return float(np.sqrt(np.nanmean((found - true) ** 2)))


if __name__ == "__main__":
    for study in convergence, saving:
        print(study(np.random.default_rng(0)), flush=True)
