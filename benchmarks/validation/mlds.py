"""Simulations behind docs/validation/mlds.md.

python -m benchmarks.validation.mlds STUDY [--runs N] [--seed N]
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from psybooth.analysis import fit_mlds
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.mlds.judgments import read_judgments
from psybooth.analysis.mlds.spline import Spline
from psybooth.analysis.mlds.thresholds import Readout
from psybooth.analysis.numerics.binomial import fit_finite
from psybooth.experiments.adaptive.triads import AdaptiveTriads

from .scaling_observers import DPRIMES, SHAPES, STANDARDS, Observer, table_of, uneven

Rows = Iterator[list[str]]
LAPSES = (0, 0.02, 0.05)
_SCORES = ["scale RMSE", "threshold RMSE", "scale", "σ", "thresholds", "worst threshold"]


def adaptive_sessions(
    observer: Observer, trials: int, runs: int, rng: np.random.Generator
) -> list[pd.DataFrame]:
    tables = []
    for _ in range(runs):
        rule, shown, answers = AdaptiveTriads(len(observer.levels)), [], []
        for _ in range(trials):
            shown.append(observer.levels[list(ranks := rule.propose(rng))])
            answers.append(observer.answers(shown[-1][None], rng)[0])
            rule.update(ranks, answers[-1])
        tables.append(table_of(np.array(shown), np.array(answers)))
    return tables


def _scores(
    observer: Observer, tables: Iterable[pd.DataFrame], classical: Iterable[pd.DataFrame]
) -> list[str]:
    """The default fit's RMSEs over those of plain fits to `classical`, and its coverage."""
    truth, scale = observer.thresholds, observer.scale
    exists, ours, held, plain = np.isfinite(truth), [], [], []
    for table in tables:
        result = fit(table, standards=STANDARDS, diagnostics=0)
        if result.contradicted or len(result.scale) < len(scale):
            continue
        found = np.array([[t.estimate.value, *t.estimate.ci] for t in result.thresholds], float)
        value, low, high = found.T.reshape(3, *truth.shape)
        # A threshold that is not reached counts as lying at the end of the range.
        ours.append((result.scale - scale, (np.where(np.isnan(value), DPRIMES > 0, value) - truth)))
        inside = (result.scale_ci[:, 0] <= scale) & (scale <= result.scale_ci[:, 1])
        held.append((inside[1:], (~(low > truth) & ~(high < truth))[exists]))
    readout = Readout(Spline(observer.levels), STANDARDS, DPRIMES)
    for data in map(read_judgments, classical):
        if len(data.levels) == len(scale):
            values = fit_finite(data.design, data.chosen[None], data.trials).values
            plain.append((values[0] - scale, readout.thresholds(values)[0].clip(0, 1) - truth))
    ratios = [
        np.sqrt(np.nanmean(np.square(one)) / np.nanmean(np.square(other)))
        for one, other in zip(zip(*ours, strict=True), zip(*plain, strict=True), strict=True)
    ]
    levels, thresholds = (100 * np.mean(each, axis=0) for each in zip(*held, strict=True))
    shares = levels.mean(), levels[-1], thresholds.mean(), thresholds.min()
    return [*(f"{ratio:.2f}" for ratio in ratios), *(f"{share:.1f}" for share in shares)]


def _classical(observer: Observer, trials: int, runs: int, rng: np.random.Generator) -> list[str]:
    tables = [observer.session(trials, rng) for _ in range(runs)]
    return _scores(observer, tables, tables)


def shapes(runs: int, rng: np.random.Generator) -> Rows:
    yield ["scale", "lapses", *_SCORES]
    for shape, lapse in product(SHAPES, LAPSES):
        yield [shape, f"{100 * lapse:g}", *_classical(Observer(shape, lapse), 840, runs, rng)]


def designs(runs: int, rng: np.random.Generator) -> Rows:
    """Each design meets each of the shapes that were not tuned on, and each lapse rate."""
    yield ["design", "scale", "lapses", *_SCORES]
    cases = {f"{n} uneven levels": {"levels": uneven(n)} for n in (5, 11, 20)}
    cases["quadruples, 11 levels"] = {"levels": np.linspace(0, 1, 11), "size": 4}
    for turn, (name, design) in enumerate(cases.items()):
        for shape, lapse in zip(list(SHAPES)[-3:], np.roll(LAPSES, turn), strict=True):
            observer = Observer(shape, lapse, **design)
            yield [name, shape, f"{100 * lapse:g}", *_classical(observer, 840, runs, rng)]


def five_levels(runs: int, rng: np.random.Generator) -> Rows:
    """With no lapses, where the plain fit is at its best."""
    yield ["scale", "levels", *_SCORES]
    for shape, levels in (
        ("logarithmic", uneven(5)),
        ("logarithmic", np.array([0, 0.3, 0.5, 0.7, 1])),
        ("logarithmic", np.array([0, 0.125, 0.25, 0.5, 1])),
        ("√s", uneven(5)),
    ):
        scores = _classical(Observer(shape, levels=levels), 840, runs, rng)
        yield [shape, ", ".join(f"{level:.2g}" for level in levels), *scores]


def short(runs: int, rng: np.random.Generator) -> Rows:
    yield ["triads", *_SCORES]
    for trials in (56, 168):
        yield [str(trials), *_classical(Observer(lapse=0.02), trials, runs, rng)]


def adaptive(runs: int, rng: np.random.Generator) -> Rows:
    """The 350 adaptive triads of slant-quick, against plain fits of 840 classical ones."""
    yield ["scale", "lapses", *_SCORES]
    for shape, lapse in product(("s²", "logarithmic", "dipping"), (0, 0.05)):
        observer = Observer(shape, lapse)
        classical = (observer.session(840, rng) for _ in range(5 * runs))
        tables = adaptive_sessions(observer, 350, runs, rng)
        yield [shape, f"{100 * lapse:g}", *_scores(observer, tables, classical)]


def flat(runs: int, rng: np.random.Generator) -> Rows:
    """The share of trusted fits, if the higher pair or the second key is chosen at a fixed rate."""
    lengths = 30, 56, 168, 840, 2800
    yield ["observer", *(f"{n} triads" for n in lengths)]
    for name, higher, second in ("guesses", 0.5, 0), ("higher pair", 0.7, 0), ("one key", 0.5, 0.4):
        shares = []
        for n in lengths:
            trusted = []
            while len(trusted) < runs:
                shown = Observer().session(n, rng).to_numpy()[:, :3]
                turned = rng.random(n) < 0.5
                answers = (rng.random(n) < higher) ^ turned | (rng.random(n) < second)
                table = table_of(np.where(turned[:, None], shown[:, ::-1], shown), answers)
                trusted.append(fit(table, standards=[], diagnostics=0).verdict.trusted)
            shares.append(f"{100 * np.mean(trusted):.0f}")
        yield [name, *shares]


def held_out(table: pd.DataFrame, rng: np.random.Generator, folds: int = 10) -> tuple[float, float]:
    """The default fit's gain in held-out log-likelihood over the plain fit's, and its SE."""
    fold, gains = rng.permutation(len(table)) % folds, []
    for k in range(folds):
        test, logliks = table[fold == k], []
        for options in ({}, {"method": "ml", "bootstrap": 0}):
            result = fit(table[fold != k], standards=[], diagnostics=0, **options)
            shown = test.drop(columns="response").to_numpy()[:, [0, 1, -2, -1]].reshape(-1, 2, 2)
            psi = result.scale[np.searchsorted(result.levels, np.sort(shown))]
            lapse, z = result.lapse.value or 0, psi.reshape(-1, 4) @ [1, -1, -1, 1]
            logliks.append(np.log(lapse / 2 + (1 - lapse) * ndtr((2 * test.response - 1) * z)))
        gains += list(logliks[0] - logliks[1])
    return float(np.sum(gains)), float(np.std(gains) * np.sqrt(len(gains)))


def cross_validation(files: Iterable[Path], rng: np.random.Generator) -> Rows:
    """Each file is one observer's trials, in a form that `fit mlds` reads with no options."""
    yield ["data", "trials", "lapses", "gain in log-likelihood", "its SE"]
    for path in files:
        result = fit_mlds(path, standards=[], diagnostics=0)
        data = result.judgments
        table = table_of(data.design.pairs[data.row], data.response)
        gain, error = held_out(table, rng)
        lapse = f"{100 * result.lapse.value:.1f}"
        yield [path.stem, str(len(table)), lapse, f"{gain:+.1f}", f"{error:.1f}"]


def print_rows(rows: Rows) -> None:
    for i, row in enumerate(rows):
        rule = "\n" + "| --- " * len(row) + "|" if i == 0 else ""
        print("| " + " | ".join(row) + " |" + rule, flush=True)


def main(studies: Mapping[str, tuple[Callable, int]], about: str | None) -> None:
    """Each study comes with its usual number of runs."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("study", choices=studies)
    parser.add_argument("files", nargs="*", type=Path, help="for a study of real data")
    parser.add_argument("--runs", type=int)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    study, runs = studies[asked.study]
    print_rows(study(asked.files or asked.runs or runs, np.random.default_rng(asked.seed)))


if __name__ == "__main__":
    simulations = {shapes: 100, designs: 60, five_levels: 200, short: 200, adaptive: 40, flat: 100}
    named = {study.__name__.replace("_", "-"): (study, n) for study, n in simulations.items()}
    main(named | {"held-out": (cross_validation, ())}, __doc__)
