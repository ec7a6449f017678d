"""`python -m benchmarks.validation.settings [STUDY ...]`: coverage for settings and confidence."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

from psybooth.analysis.confidence.fit import fit as fit_confidence
from psybooth.analysis.results import Estimate, Table
from psybooth.analysis.settings.fit import fit as fit_settings

RUNS = 600


def _covered(found: Sequence[tuple[Estimate, float]]) -> str:
    return f"{np.mean([e.value is not None and e.ci[0] <= t <= e.ci[1] for e, t in found]):.1%}"


def settings(rng: np.random.Generator) -> Table:
    """Each run has its own bias and SD. Settings are whole steps, and stop at the ends."""
    rows = []
    for where, count, lapse in [
        *(("line", n, share) for n, share in ((16, 0), (48, 0.02), (48, 0.1), (200, 0.05))),
        *(("circle", n, share) for n, share in ((16, 0), (48, 0.02), (120, 0.1), (120, 0.4))),
    ]:
        bias, sd, trusted = [], [], []
        for _ in range(RUNS):
            true_bias, true_sd = rng.normal(0, 4), np.exp(rng.uniform(np.log(2), np.log(18)))
            level = np.resize([40, 70, 110, 140], count)
            aimed = rng.normal(level + true_bias, true_sd).round()
            aimed = aimed % 180 if where == "circle" else aimed.clip(0, 180)
            response = np.where(rng.random(count) < lapse, rng.integers(180, size=count), aimed)
            table = pd.DataFrame({"level": level, "response": response})
            shape = {"period": 180} if where == "circle" else {"range": [0, 180]}
            fit = fit_settings(table, step=1, **shape)
            bias.append((fit.bias, true_bias))
            sd.append((fit.sd, true_sd))
            trusted.append(fit.summary().trusted)
        error = np.median([estimate.value / true for estimate, true in sd]) - 1
        figures = _covered(bias), _covered(sd), f"{error:+.1%}", f"{np.mean(trusted):.1%}"
        rows.append([where, str(count), f"{lapse:.0%}", *figures])
    header = ["on a", "settings", "lapses", "bias covered", "SD covered", "SD's error", "trusted"]
    return Table("Settings", header, rows)


def confidence(rng: np.random.Generator) -> Table:
    """Each run has its own d′, criterion, ratio and criteria of confidence, on four points."""
    rows, runs = [], RUNS // 2
    for count in 100, 400, 1600:
        found, empty, trusted = {"dprime": [], "meta_dprime": [], "m_ratio": []}, [], []
        for _ in range(runs):
            dprime, c, ratio = rng.uniform(0.8, 2.5), rng.normal(0, 0.3), rng.uniform(0.3, 1.3)
            signal = np.arange(count) % 2
            mean = dprime * (signal - 0.5) - c
            side = np.sign(rng.normal(mean))
            # Confidence comes from a second draw, at meta-d′, that falls on the same side.
            second = np.full(count, -1.0)
            while (again := second < 0).any():
                second[again] = side[again] * rng.normal(ratio * mean[again])
            rating = 1 + np.searchsorted(rng.uniform(0.25, 0.8, 3).cumsum(), second)
            table = pd.DataFrame({"signal": signal, "response": side > 0, "confidence": rating})
            fit = fit_confidence(table.astype(int))
            for name, true in zip(found, (dprime, ratio * dprime, ratio), strict=True):
                found[name].append((getattr(fit, name), true))
            empty.append(not fit.counts.all())
            trusted.append(fit.summary().trusted)
        error = np.median([estimate.value - true for estimate, true in found["m_ratio"]])
        figures = *map(_covered, found.values()), f"{error:+.2f}", f"{np.mean(trusted):.1%}"
        rows.append([str(count), f"{np.mean(empty):.0%}", *figures])
    covered = ["d′ covered", "meta-d′ covered", "ratio covered"]
    return Table(
        "Confidence", ["trials", "an empty cell", *covered, "ratio's error", "trusted"], rows
    )


if __name__ == "__main__":
    for study in settings, confidence:
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(study(np.random.default_rng(0)), flush=True)
