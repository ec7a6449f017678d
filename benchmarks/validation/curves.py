"""Curves: recovery of planted ones, and QUEST+ on observers with ModelFest's thresholds.

python -m benchmarks.validation.curves [RUNS]

The second needs the reference data, in the folder that PSYBOOTH_REFERENCE names.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.analysis.curves.fit import fit_curve
from psybooth.analysis.results import Table
from psybooth.experiments.adaptive.quest import CurveQuest

from .observers import Viewer, contrast_response

FREQUENCIES = np.array([0.5, 1, 2, 4, 8, 16])
CONTRASTS = 10 ** np.linspace(-3, 0, 61)


def detects(threshold: NDArray, level: NDArray, rng: np.random.Generator) -> NDArray:
    """A Weibull observer of shape 3 with 2% lapses, which is not the model that is fitted."""
    seen = rng.random(np.shape(level)) < 1 - 2 ** -((level / threshold) ** 3)
    return (seen & (rng.random(np.shape(level)) > 0.02)) | (rng.random(np.shape(level)) < 0.5)


def log_parabola(frequency: NDArray) -> NDArray:
    """Thresholds for a peak of 150 at 3 c/deg, 2.8 octaves wide, with a plateau at half."""
    sensitivity = 150 * 0.5 ** ((np.log2(frequency / 3) / 1.4) ** 2)
    return 1 / np.where(frequency < 3, np.maximum(sensitivity, 75), sensitivity)


def _detection(x: NDArray, threshold: NDArray) -> Callable:
    def trials(rng: np.random.Generator) -> pd.DataFrame:
        level = np.outer(threshold, np.geomspace(0.5, 2.2, 5).repeat(16))
        correct = detects(threshold[:, None], level, rng).astype(int)
        return pd.DataFrame({"x": x.repeat(80), "level": level.ravel(), "correct": correct.ravel()})

    return trials


def _dipper(rng: np.random.Generator) -> pd.DataFrame:
    viewer, x = Viewer(contrast_response, 0.02, 0.5), np.array([0, 0.005, 0.015, 0.05, 0.25])
    added = viewer.levels_at(x[:, None], np.array([0.5, 1, 2, 3]), np.linspace(0, 1, 20_001))
    x, position = x.repeat(80), np.resize([1, 2], 400)
    correct = viewer.chooses_test(x, added.repeat(20), position, rng).astype(int)
    columns = {"x": x, "level": added.repeat(20) - x, "test_position": position}
    return pd.DataFrame(columns | {"correct": correct})


def recovery(runs: int, rng: np.random.Generator) -> Table:
    durations = np.array([20.0, 40, 80, 160, 320])
    notched = log_parabola(FREQUENCIES) * np.where(FREQUENCIES == 4, 2, 1)
    noise = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.4])
    cases = {
        "log-parabola": (_detection(FREQUENCIES, log_parabola(FREQUENCIES)), [150, 3, 2.8]),
        "power law": (_detection(durations, 0.5 * durations**-0.7), [-0.7, 0.5]),
        "dipper": (_dipper, [0.02, 0.4, 2]),
        "log-parabola with a 6 dB notch": (_detection(FREQUENCIES, notched), []),
        "equivalent noise": (_detection(noise, 0.01 * np.hypot(1, noise / 0.06)), [0.06, 0.01]),
    }
    kinds = (
        "contrast-sensitivity",
        "power-law",
        "dipper",
        "contrast-sensitivity",
        "equivalent-noise",
    )
    rows = []
    for kind, (name, (trials, truth)) in zip(kinds, cases.items(), strict=True):
        results = [fit_curve(trials(rng), kind=kind, over="x") for _ in range(runs)]
        ends = np.array([[each.ci for each in r.parameters.values()] for r in results], float)
        covered = [np.mean((ends[:, i, 0] < t) & (t < ends[:, i, 1])) for i, t in enumerate(truth)]
        doubted = np.mean([not result.summary().trusted for result in results])
        rows.append([name, ", ".join(f"{share:.0%}" for share in covered), f"{doubted:.1%}"])
    return Table("80 trials a condition", ["observer", "parameters covered", "concern"], rows)


def modelfest(folder: Path, runs: int, rng: np.random.Generator) -> Table:
    """Each observer's own ten thresholds are the truth, whether or not a curve passes through."""
    data = pd.read_csv(folder / "modelfest_gabors.csv").query("stimulus <= 10")
    means = data.groupby(["observer", "frequency_cpd"]).log10_threshold.mean().unstack()
    frequencies, lengths = means.columns.to_numpy(), (50, 100, 300)
    fresh, errors = CurveQuest("contrast-sensitivity", frequencies, CONTRASTS, 2), []
    for truth in (10 ** means.to_numpy()).repeat(runs, axis=0):
        quest, rows = copy(fresh), []
        for _ in range(lengths[-1]):
            condition, level = quest.stimulus
            correct = int(detects(truth[condition], np.array(level), rng))
            quest.update(condition, level, correct)
            rows.append((frequencies[condition], level, correct))
        table = pd.DataFrame(rows, columns=["x", "level", "correct"])
        for length in lengths:
            result = fit_curve(table[:length], kind="contrast-sensitivity", over="x")
            draws = result.curve.threshold(result.inference.draws.z, frequencies)
            decibels = 20 * np.log10(result.inference.draws.quantiles(draws)[0] / truth)
            errors.append([np.mean(decibels**2), not result.summary().trusted])
    squares, doubted = np.reshape(errors, (-1, len(lengths), 2)).transpose(2, 1, 0)
    rows = [
        [
            str(n),
            f"{np.sqrt(s.mean()):.2f}",
            f"{np.sqrt(np.quantile(s, 0.95)):.2f}",
            f"{d.mean():.0%}",
        ]
        for n, s, d in zip(lengths, squares, doubted, strict=True)
    ]
    header = ["trials", "RMS error, dB", "95% of runs under", "concern"]
    return Table(f"QUEST+ on {len(means)} observers, {runs} runs each", header, rows)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    if reference := os.environ.get("PSYBOOTH_REFERENCE"):
        print(
            modelfest(Path(reference, "csf"), -(-runs // 25), np.random.default_rng(3)), flush=True
        )
    print(recovery(runs, np.random.default_rng(3)))
