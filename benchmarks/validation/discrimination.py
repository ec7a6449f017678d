"""The joint 2-IFC model, and the factor from an MLDS scale to d′.

python -m benchmarks.validation.discrimination [RUNS] [STUDY ...]
"""

from __future__ import annotations

import sys
from collections.abc import Container, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.analysis.comparison.factor import estimate_factor
from psybooth.analysis.mlds.fit import fit as fit_scale
from psybooth.analysis.psychometric.discrimination import fit_discrimination
from psybooth.analysis.psychometric.discrimination.pairs import Pairs, read_pairs
from psybooth.analysis.results import Table

from .observers import SLANT_SCALES, Viewer, contrast_response
from .scaling_observers import Observer

SLANTS = np.array([26.0, 37, 53, 64]), np.linspace(0, 85, 4001)
CONTRASTS = np.array([0.005, 0.015, 0.05, 0.25]), np.geomspace(0.0005, 1, 4001)
DPRIMES = np.array([-2, -1, -0.5, 0.5, 1, 2])


def constant_stimuli(viewer: Viewer, standards: NDArray, span: NDArray) -> NDArray:
    """Rows of standard and level at d′ ±0.5, 1, 2 and 3, or evenly out to the end of `span`."""
    pairs = []
    for standard in standards:
        for sign, end in (-1, span[0]), (1, span[-1]):
            found = viewer.levels_at(standard, sign * np.array([0, 0.5, 1, 2, 3]), span)
            found = found[np.isfinite(found)]
            levels = [*found[1:], *np.linspace(found[-1], end, 6 - len(found))[1:]]
            pairs += [(standard, level) for level in levels]
    return np.array(pairs)


def session(viewer: Viewer, pairs: NDArray, repeats: int, rng: np.random.Generator) -> pd.DataFrame:
    standard, level = pairs.repeat(repeats, axis=0).T
    position = np.resize([1, 2], len(level))
    correct = viewer.chooses_test(standard, level, position, rng) == (level > standard)
    columns = {"standard": standard, "level": level, "test_position": position}
    return pd.DataFrame(columns | {"correct": correct.astype(int)})


def scores(
    viewer: Viewer,
    tables: Iterable[pd.DataFrame],
    span: NDArray,
    separate: bool = False,
    at: Container[float] | None = None,
) -> list[str]:
    """Over the thresholds that exist, or those `at` some standards. Errors are of ln distance."""
    found, concerns = [], []
    for table in tables:
        result = fit_discrimination(table, separate=separate, diagnostics=500 * (not separate))
        rows = [(t.standard, t.dprime, t.estimate.value, *t.estimate.ci) for t in result.thresholds]
        rows = [row for row in rows if at is None or row[0] in at]
        found.append(np.array(rows, float).T)
        concerns.append(not result.summary().trusted)
    standard, dprime, value, low, high = np.swapaxes(found, 0, 1)
    truth = viewer.levels_at(standard, dprime, span)
    error, given = np.log((value - standard) / (truth - standard)), np.isfinite(value + truth)
    covered = ~(low > truth) & ~(high < truth)
    sizes = [np.abs(dprime) == size for size in (0.5, 1, 2)]
    return [
        f"{given.sum() / np.isfinite(truth).sum():.1%}",
        f"{np.sqrt(np.nanmean(error[sizes[1]] ** 2)):.3f}",
        ", ".join(f"{np.exp(np.nanmean(error[size])) - 1:+.0%}" for size in sizes),
        f"{covered[given].mean():.1%}",
        f"{min(c[g].mean() for c, g in zip(covered.T, given.T, strict=True) if g.any()):.0%}",
        f"{np.mean(concerns):.1%}",
    ]


_SCORES = ["given", "ln RMSE, d′ 1", "error at d′ 0.5, 1, 2", "covered", "worst", "concern"]


def accuracy(runs: int, rng: np.random.Generator) -> Table:
    square = SLANT_SCALES["square"]
    cases = [("square", Viewer(square, lapse, b)) for lapse in (0, 0.02, 0.05) for b in (0, 1)]
    cases += [(name, Viewer(f, 0.02, 1)) for name, f in SLANT_SCALES.items() if f is not square]
    cases += [("dipper", Viewer(contrast_response, 0.02, 1))]
    cases += [("square, separate fits", Viewer(square, 0.02, 1))]
    rows = []
    for name, viewer in cases:
        standards, span = CONTRASTS if name == "dipper" else SLANTS
        pairs = constant_stimuli(viewer, standards, span)
        tables = (session(viewer, pairs, 20, rng) for _ in range(runs))
        found = scores(viewer, tables, span, "separate" in name)
        rows.append([name, f"{viewer.lapse:.0%}", f"{viewer.bias:g}", *found])
    return Table("640 trials of constant stimuli", ["scale", "lapses", "bias", *_SCORES], rows)


def blank(runs: int, rng: np.random.Generator) -> Table:
    """Increments on pedestals from 0 up. Standard 0 is scored apart, lest the others hide it."""
    scales = {
        "dipper": (contrast_response, [0, 0.005, 0.015, 0.05, 0.25]),
        "dipper, one pedestal": (contrast_response, [0, 0.25]),
        "steep dipper": (lambda c: 40 * c**3.3 / (c**3 + 0.03**3), [0, 0.01, 0.02, 0.08, 0.3]),
        "Weber, no dipper": (lambda c: 6 * np.log1p(c / 0.02), [0, 0.01, 0.04, 0.16, 0.4]),
        "linear": (lambda c: 50 * c, [0, 0.1, 0.2, 0.4]),
    }
    span, rows = np.r_[0, CONTRASTS[1]], []
    for name, (effect, standards) in scales.items():
        viewer = Viewer(effect, 0.02, 1)
        standard, dprime = (each.ravel() for each in np.meshgrid(standards, [0.5, 1, 2, 3]))
        pairs = np.column_stack([standard, viewer.levels_at(standard, dprime, span)])
        tables = [session(viewer, pairs, 40, rng) for _ in range(runs)]
        for label, at in ("0", [0]), ("the others", standards[1:]):
            rows.append([name, label, *scores(viewer, tables, span, at=at)])
    return Table("160 trials at each standard", ["scale", "standards", *_SCORES], rows)


def flat(runs: int, rng: np.random.Generator) -> Table:
    viewer, rows = Viewer(SLANT_SCALES["square"]), []
    table = session(viewer, constant_stimuli(viewer, *SLANTS), 20, rng)
    for rate in 0.5, 0.6, 0.7, 0.85, 0.97:
        answers = rng.binomial(1, rate, (runs, len(table)))
        results = [fit_discrimination(table.assign(correct=each)) for each in answers]
        given = np.mean([t.estimate.grade == "measured" for r in results for t in r.thresholds])
        doubted = np.mean([not result.summary().trusted for result in results])
        rows.append([f"{rate:.0%}", f"{given:.1%}", f"{doubted:.1%}"])
    return Table("One rate at all distances", ["correct", "thresholds measured", "concern"], rows)


def factor(runs: int, rng: np.random.Generator) -> Table:
    rows = []
    for true, lapse, bias in (2, 0, 0), (2, 0.02, 0), (2, 0.02, 1), (2, 0.05, 1), (1.41, 0.02, 1):
        triads = Observer("s²", lapse)
        viewer = Viewer(lambda x, true=true: true / 2 * SLANT_SCALES["square"](x), lapse, bias)
        pairs, found = constant_stimuli(viewer, SLANTS[0], np.linspace(0, 70, 4001)), []
        for _ in range(runs):
            table = triads.session(840, rng)
            table[["s1", "s2", "s3"]] *= 70
            scale = fit_scale(table, standards=[], diagnostics=0).posterior
            k = estimate_factor(scale, Pairs.of(read_pairs(session(viewer, pairs, 20, rng))))
            low, high = k.estimate.ci
            found.append([k.estimate.value, low < true < high, k.p_two < 0.05, k.p_fit < 0.01])
        shares = (f"{share:.1%}" for share in np.mean(found, axis=0)[1:])
        rows.append(
            [f"{true:g}", f"{lapse:.0%}", str(bias), f"{np.median(found, 0)[0]:.2f}", *shares]
        )
    header = ["factor", "lapses", "bias", "median", "covered", "not 2", "no one factor"]
    return Table("The factor, from 840 triads and 640 2-IFC trials", header, rows)


if __name__ == "__main__":
    runs, *names = sys.argv[1:] or ["100"]
    for study in accuracy, blank, flat, factor:
        if study.__name__ in names or not names:
            print(study(int(runs), np.random.default_rng(2)), "\n", flush=True)
