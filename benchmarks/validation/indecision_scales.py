"""The default indecision fit's DL, for observers whose scale is not the paper's μ.

python -m benchmarks.validation.indecision_scales [--runs N] [--seed N]

The observers here share no code with the fit: they draw two sensory effects and compare them.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import norm

from psybooth.analysis.indecision.fit import fit

Scale = Callable[[NDArray], NDArray]

STANDARD = 100.0
# Each has a slope of 1 at the standard.
SCALES: dict[str, Scale] = {
    "logarithmic": lambda x: 100 * np.log(x),
    "square root": lambda x: 20 * np.sqrt(x),
    "saturating": lambda x: 400 * x / (x + 100),
    "linear": lambda x: x,
    "square": lambda x: x**2 / 200,
}
# The answers on offer, the lowest and highest level, and the number of trials.
DESIGNS = {
    "ternary": ("ternary", 40, 180, 660),
    "ternary, increments only": ("ternary", 100, 200, 330),
    "same-different": ("same-different", 30, 200, 440),
}


def session(scale: Scale, design: str, rng: np.random.Generator) -> tuple[pd.DataFrame, float]:
    """Trials of an observer with 2% lapses and a Weber fraction of 10 to 20%, and the true DL."""
    offered, low, high, trials = DESIGNS[design]
    noise, delta1, delta2 = rng.uniform([10, -3, 1], [20, -1, 3])
    level, position = np.resize(np.linspace(low, high, 11), trials), np.resize([1, 2], trials)
    anchor = scale(np.array(STANDARD))
    lead = (scale(level) - anchor) / noise + np.sqrt(2) * rng.normal(size=trials)
    judged = np.digitize(np.where(position == 2, lead, -lead), [delta1, delta2])
    words = ["first", "undecided", "second"]
    if offered == "same-different":
        words = ["different", "same", "different"]
    random = rng.choice(sorted(set(words)), trials)
    response = np.where(rng.random(trials) < 0.02, random, np.array(words)[judged])
    steps = np.linspace(0, 100, 2001)
    dl = np.interp(noise * np.sqrt(2) * norm.ppf(0.75), scale(STANDARD + steps) - anchor, steps)
    return pd.DataFrame({"level": level, "test_position": position, "response": response}), dl


def rows(runs: int, rng: np.random.Generator) -> Iterator[list[str]]:
    yield ["design", "scale", "given", "error", "ln RMSE", "covered", "concern raised"]
    for design in DESIGNS:
        for name, scale in SCALES.items():
            found = []
            for _ in range(runs):
                table, truth = session(scale, design, rng)
                result = fit(table, standard=STANDARD, bootstrap=0)
                found.append([truth, result.dl.value, *result.dl.ci, result.summary().trusted])
            truth, value, low, high, trusted = np.array(found, float).T
            given = np.isfinite(value)
            error, covered = np.log(value / truth)[given], ~((low > truth) | (high < truth))
            yield [
                design,
                name,
                f"{given.mean():.0%}",
                f"{np.expm1(error.mean()):+.0%}",
                f"{np.sqrt(np.mean(error**2)):.3f}",
                f"{covered[given].mean():.0%}",
                f"{1 - trusted.mean():.0%}",
            ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    for row in rows(asked.runs, np.random.default_rng(asked.seed)):
        print("| " + " | ".join(row) + " |", flush=True)
