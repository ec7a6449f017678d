"""Simulations behind docs/validation/mlcm.md.

python -m benchmarks.validation.mlcm accuracy|flat [--runs N] [--seed N]
"""

from __future__ import annotations

import numpy as np

from psybooth.analysis.mlcm.fit import fit

from .mlds import LAPSES, Rows, main
from .scaling_observers import conjoint_session

# The judged dimension's scale, the other's, and the passes through all pairs.
_CASES = {
    "5 × 3, 420 trials": ([0, 0.8, 1.6, 2.6, 3.7], [0, -0.35, -0.7], 4),
    "5 × 5, 900 trials": ([0, 1.7, 2.9, 4.3, 5.3], [0, 0, 0, 0, 0], 3),
}


def accuracy(runs: int, rng: np.random.Generator) -> Rows:
    covered = ["additive", "judged range", "full"]
    yield ["design", "lapses", "RMSE ÷ plain", *covered, "B matters", "interaction", "concern"]
    for name, (judged, other, repeats) in _CASES.items():
        effects, truth = np.add.outer(judged, other), np.r_[judged, other]
        for lapse in LAPSES:
            errors, shares = [], []
            for _ in range(runs):
                table = conjoint_session(effects, repeats, lapse, rng)
                result, plain = fit(table), fit(table, method="ml", bootstrap=0, additive_only=True)
                errors.append([each.additive.values - truth for each in (result, plain)])
                sums, cells = (
                    (model.ci[:, 0] <= true) & (true <= model.ci[:, 1])
                    for model, true in ((result.additive, truth), (result.full, effects.ravel()))
                )
                free = np.delete(np.arange(len(truth)), [0, len(judged)])
                tests = result.effects["B"].p < 0.05, result.interaction.p < 0.05
                held = sums[free].mean(), sums[len(judged) - 1], cells[1:].mean()
                shares.append([*held, *tests, not result.summary().trusted])
            ours, theirs = np.sqrt(np.mean(np.square(errors), axis=(0, 2)))
            percent = (f"{100 * share:.1f}" for share in np.mean(shares, axis=0))
            yield [name, f"{100 * lapse:g}", f"{ours / theirs:.2f}", *percent]


def flat(runs: int, rng: np.random.Generator) -> Rows:
    """The share of a guesser's fits that are trusted."""
    yield ["trials", "trusted"]
    for n in 40, 105, 420, 4200:
        tables = (conjoint_session(np.zeros((5, 3)), 40, 0, rng)[:n] for _ in range(runs))
        fits = (fit(table, additive_only=True, diagnostics=0) for table in tables)
        yield [str(n), f"{100 * np.mean([each.summary().trusted for each in fits]):.0f}"]


if __name__ == "__main__":
    main({"accuracy": (accuracy, 100), "flat": (flat, 100)}, __doc__)
