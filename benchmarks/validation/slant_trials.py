"""The preset slant-quick against the slant paper's design and analysis.

python -m benchmarks.validation.slant_trials mlds|2ifc [--runs N] [--seed N]

Errors are those of the logarithm of a threshold's distance from its standard, at d′ ±0.5, 1 and 2
around the paper's four standards. Only thresholds that lie within 0° to 70° count.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.analysis.mlds.fit import fit as fit_scale
from psybooth.analysis.psychometric.discrimination import fit_discrimination
from psybooth.experiments.adaptive.discrimination import AdaptivePairs
from psybooth.experiments.config import load_experiment

from .discrimination import constant_stimuli, session
from .mlds import Rows, adaptive_sessions, main
from .observers import Viewer
from .scaling_observers import DPRIMES, SHAPES, Observer

STANDARDS, SPAN = np.array([26.0, 37, 53, 64]), np.linspace(0, 70, 7001)
_CASES = list(product(("s²", "√s", "S-shaped", "logarithmic"), (0, 0.02)))
_HEADER = ["scale", "lapses", "paper's RMSE", "given", "preset's RMSE", "given", "ratio", "its SE"]


def _viewer(shape: str, lapse: float) -> Viewer:
    return Viewer(lambda slant: SHAPES[shape](slant / 70) / Observer.sd, lapse)


def _row(shape: str, lapse: float, *designs: Iterable) -> list[str]:
    """Each design gives a result for each run. A threshold that was not given is not an error."""
    true = _viewer(shape, lapse).levels_at(STANDARDS[:, None], DPRIMES, SPAN) - STANDARDS[:, None]
    cells, errors, variances = [shape, f"{100 * lapse:g}"], [], []
    for results in designs:
        found = [{(t.standard, t.dprime): t.estimate.value for t in r.thresholds} for r in results]
        levels = np.array(
            [[run.get(k) for k in product(STANDARDS, DPRIMES)] for run in found], float
        )
        ratios = (levels.reshape(-1, *true.shape) - STANDARDS[:, None]) / true
        squares = np.log(ratios[:, np.isfinite(true)]) ** 2
        errors.append(np.sqrt(np.nanmean(squares)))
        each = np.nanmean(squares[np.isfinite(squares).any(axis=1)], axis=1)
        variances.append(each.var() / len(each) / (2 * each.mean()) ** 2)
        cells += [f"{errors[-1]:.3f}", f"{np.isfinite(squares).mean():.0%}"]
    ratio = errors[1] / errors[0]
    return [*cells, f"{ratio:.2f}", f"{ratio * np.sqrt(sum(variances)):.2f}"]


def scaling(runs: int, rng: np.random.Generator) -> Rows:
    trials = load_experiment("slant-quick").blocks[0].trials_per_condition()

    def fitted(tables: Iterable[pd.DataFrame], **options: object) -> Iterable:
        for table in tables:
            table[["s1", "s2", "s3"]] *= 70
            yield fit_scale(table, standards=STANDARDS, diagnostics=0, **options)

    yield _HEADER
    for shape, lapse in _CASES:
        observer = Observer(shape, lapse)
        paper = fitted((observer.session(840, rng) for _ in range(runs)), method="ml", bootstrap=0)
        yield _row(shape, lapse, paper, fitted(adaptive_sessions(observer, trials, runs, rng)))


def _adaptive_session(
    viewer: Viewer, pairs: list, trials: int, rng: np.random.Generator
) -> pd.DataFrame:
    rule, rows = AdaptivePairs(pairs), []
    for position in rng.permutation(np.resize([1, 2], trials)):
        standard, level = rule.propose(position, rng)
        chose: NDArray = viewer.chooses_test(np.array([standard]), np.array([level]), position, rng)
        rows.append((standard, level, position, int(chose[0] == (level > standard))))
        rule.update(*rows[-1])
    return pd.DataFrame(rows, columns=["standard", "level", "test_position", "correct"])


def discrimination(runs: int, rng: np.random.Generator) -> Rows:
    """The paper's comparisons lie at the true d′. The preset starts with no scale."""
    block = load_experiment("slant-quick").blocks[1]
    pairs = [
        (each.standard, x) for each in block.standards for x in each.levels if x != each.standard
    ]
    yield _HEADER
    for shape, lapse in _CASES:
        viewer, trials = _viewer(shape, lapse), block.trials_per_condition()
        constant = constant_stimuli(viewer, STANDARDS, SPAN)
        paper = (session(viewer, constant, 80, rng) for _ in range(runs))
        ours = (_adaptive_session(viewer, pairs, trials, rng) for _ in range(runs))
        yield _row(
            shape,
            lapse,
            (fit_discrimination(table, separate=True, diagnostics=0) for table in paper),
            (fit_discrimination(table, diagnostics=0) for table in ours),
        )


if __name__ == "__main__":
    main({"mlds": (scaling, 100), "2ifc": (discrimination, 40)}, __doc__)
