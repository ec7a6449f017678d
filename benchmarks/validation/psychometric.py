"""`python -m benchmarks.validation.psychometric`: accuracy and coverage of the fits.

With PSYBOOTH_REFERENCE set, it begins with the agreement with other programs.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from psybooth.analysis.psychometric.fit import fit
from psybooth.analysis.psychometric.reference.model import Parameters, SigmoidFamily
from psybooth.analysis.psychometric.result import PsychometricResult
from psybooth.analysis.psychometric.sigmoids import SIGMOIDS
from psybooth.analysis.results import Table

RUNS = 300
_NORMAL = SigmoidFamily(SIGMOIDS["normal"])


def agreement(folder: Path) -> Table:
    expected = json.loads((folder / "expected.json").read_text())
    counts, errors = pd.read_csv(folder / "counts.csv"), defaultdict(list)
    for name, case in (expected["cases"] | expected["matlab"]).items():
        given = case.get("options") or {**case, "experiment_type": case["experiment"]}
        kind = given["experiment_type"]
        options: dict[str, Any] = {"sigmoid": given["sigmoid"], "yes_no": "AFC" not in kind}
        options |= {"afc": int(kind[0])} if "AFC" in kind else {"equal_asymptotes": "equal" in kind}
        table = counts[counts.case == name]
        fixed = {"overdispersion": 0} if "fixed_parameters" in given else {}
        ours = _on_axis(fit(table, **options, fixed=fixed, method="psignifit"))
        for peer, theirs in ("quadrature", case.get("quadrature")), ("MATLAB", case):
            if theirs and "ci95" in theirs:
                errors[f"{peer}: mean and interval, % of its width"].append(
                    max(
                        100 * np.abs(ours[p][1:] - [theirs["mean"][p], *ends]).max() / np.ptp(ends)
                        for p, ends in theirs["ci95"].items()
                    )
                )
        if theirs := case.get("psignifit"):
            for label, part in ("mode", [0]), ("mean", [1]), ("interval + half a step", [2, 3]):
                steps = [
                    ours[p]
                    - [theirs["map"][p], theirs["mean"][p], *np.add(theirs["ci95"][p], step / 2)]
                    for p, step in theirs["grid_step"].items()
                ] / np.array([*theirs["grid_step"].values()])[:, None]
                errors[f"psignifit 4.3: {label}, grid steps"].append(np.abs(steps[:, part]).max())
        if "ml" in case and "do_not_test" not in case["ml"]:
            fixed = {"lapse": 0} | ({"guess": 0} if kind == "yes/no" else {})
            ml = fit(table, **options, method="ml", fixed=fixed, bootstrap=0)
            errors["R glm: log likelihood"].append(abs(ml.loglik - case["ml"]["loglik"]))
    rows = [[k, str(len(e)), f"{np.median(e):.2g}", f"{max(e):.3g}"] for k, e in errors.items()]
    return Table("Differences from other programs", ["peer", "data sets", "median", "most"], rows)


def _on_axis(result: PsychometricResult) -> dict[str, np.ndarray]:
    mean, threshold, width = result.posterior_mean or {}, result.threshold, result.width
    levels = np.array([threshold.value, mean["threshold"], *threshold.ci])
    return {
        "threshold": result.sigmoid.to_axis(levels),
        "width": np.array([width.value, mean["width"], *width.ci]),
    }


def coverage(rng: np.random.Generator) -> Table:
    rows = []
    for name, guess, options in (
        ("2AFC", 0.5, {"afc": 2}),
        ("yes/no", 0.05, {"yes_no": True}),
        ("equal asymptotes", 0.02, {"equal_asymptotes": True}),
    ):
        for levels, trials, eta in (4, 80, 0), (8, 20, 0), (8, 40, 0.2), (120, 1, 0):
            found = []
            for _ in range(RUNS):
                true = Parameters(rng.uniform(-0.2, 0.2), rng.uniform(0.8, 1.6), 0.02, guess)
                x = np.linspace(-0.8, 0.8, levels) if trials > 1 else rng.normal(0, 0.5, levels)
                p = _NORMAL.probability(x, true)
                if eta:
                    p = rng.beta(*np.array([p, 1 - p]) * (1 / eta**2 - 1))
                table = pd.DataFrame(
                    {"level": x, "n_correct": rng.binomial(trials, p), "n_trials": trials}
                )
                result = fit(table, **options)
                if result.threshold.value is not None:
                    ends = np.array([result.threshold.ci, result.width.ci], float)
                    covered = (ends[:, 0] <= true[:2]) & (true[:2] <= ends[:, 1])
                    found.append([*covered, (result.deviance.p or 1) < 0.01])
            shares = [len(found) / RUNS, *np.mean(found, 0)]
            rows.append([name, f"{levels} × {trials}", f"{eta:g}", *(f"{s:.1%}" for s in shares)])
    header = ["design", "levels × trials", "η", "obtained", "threshold", "width", "p < 0.01"]
    return Table("Coverage of the 95% intervals, and rejections by deviance", header, rows)


if __name__ == "__main__":
    if reference := os.environ.get("PSYBOOTH_REFERENCE"):
        print(agreement(Path(reference, "psychometric")), flush=True)
    print(coverage(np.random.default_rng(0)))
