"""Simulations behind docs/validation/mlds.md.

python -m benchmarks.validation.mlds SIMULATION [--runs N] [--seed N]
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from psybooth.analysis.errors import InputError
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.numerics.binomial import batches, fit_finite
from psybooth.experiments.adaptive.triads import simulate_sessions
from psybooth.experiments.observer import ModelObserver, PowerScale, SigmoidScale
from psybooth.experiments.papers import slant_observer as slant
from psybooth.experiments.papers.slant_observer import LEVELS, STANDARDS, TRIADS, Experiments

SCALES = {
    "s²": PowerScale(),
    "s³": PowerScale(exponent=3),
    "√s": PowerScale(exponent=0.5),
    "S-shaped": SigmoidScale(),
}
Rows = Iterator[list[str]]


def _experiments(scale: str = "s²", sd: float = 0.07, **others: object) -> Experiments:
    return Experiments(ModelObserver(scale=SCALES[scale], sensory_sd=sd, **others))


def _true_scale(experiments: Experiments) -> NDArray:
    return experiments.observer.scale(LEVELS) / (2 * experiments.observer.sensory_sd)


def _span(shares: NDArray) -> str:
    return f"{100 * shares.min():.1f}–{100 * shares.max():.1f}"


def _bands(chosen: NDArray, trials: NDArray) -> NDArray:
    trials = np.broadcast_to(trials, chosen.shape)
    parts = (
        slant.inversion_bands(chosen[part], trials[part]) for part in batches(len(trials), 100)
    )
    return np.concatenate(list(parts))


def coverage_rows(runs: int, rng: np.random.Generator) -> Rows:
    """Threshold intervals. BCa needs 1,000 refits a run, so it gets the first twentieth of them."""
    widths = ["BCa", "median width", "BCa's"]
    yield ["scale", "SD", *(f"{standard:g}" for standard in STANDARDS), "if obtained", *widths]
    for name in SCALES:
        for sd in (0.035, 0.07, 0.14):
            experiments = _experiments(name, sd)
            chosen, truth = experiments.counts(runs, rng), experiments.truth
            ours = _bands(chosen, slant.TRIALS)
            bca = slant.bca_bands(chosen[: max(1, runs // 20)], rng)
            medians = (
                np.nanmedian(slant.widths(bands)[: len(bca), np.isfinite(truth)])
                for bands in (ours, bca)
            )
            yield [
                *(name, f"{sd:g}"),
                *(f"{100 * share:.1f}" for share in slant.coverage(ours, truth)),
                _span(slant.coverage(ours, truth, only_obtained=True)),
                _span(slant.coverage(bca, truth)),
                *(f"{median:.4f}" for median in medians),
            ]


def lapse_rows(runs: int, rng: np.random.Generator) -> Rows:
    """Threshold intervals for observers who press a random key on some trials."""
    yield ["lapses", "coverage", "median width", "BCa", "BCa's width"]
    for lapse in (0, 0.005, 0.01, 0.02, 0.05):
        experiments = _experiments(lapse=lapse)
        chosen, truth, cells = experiments.counts(runs, rng), experiments.truth, []
        for bands in (_bands(chosen, slant.TRIALS), slant.bca_bands(chosen[: runs // 5], rng)):
            width = np.nanmedian(slant.widths(bands)[:, np.isfinite(truth)])
            cells += [_span(slant.coverage(bands, truth)), f"{width:.4f}"]
        yield [f"{100 * lapse:g}", *cells]


def scale_rows(runs: int, rng: np.random.Generator) -> Rows:
    """The default fit, with 1,000 bootstrap samples, of whole and part sessions."""
    yield ["trials", "no scale", "separated", "scale", "last level", "normalised", "thresholds"]
    experiments = _experiments()
    true, truth = _true_scale(experiments), experiments.truth.ravel()
    for trials in (30, 56, 168, 840):
        found = []
        for _ in range(runs):
            table = experiments.triad_table(rng)[:trials]
            try:
                result = fit(table, standards=STANDARDS, bootstrap=1000, diagnostics=0)
            except InputError:
                continue
            if result.unusable or len(result.levels) < len(LEVELS):
                continue
            held, shape = (
                (ends[:, 0] <= values) & (values <= ends[:, 1])
                for ends, values in ((result.scale_ci, true), (result.normalised_ci, LEVELS**2))
            )
            ends = np.array([each.estimate.ci for each in result.thresholds], float)
            read = ~(truth < ends[:, 0]) & ~(truth > ends[:, 1]) & ~np.isnan(ends).all(axis=1)
            shares = held[1:].mean(), held[-1], shape[1:-1].mean(), read[np.isfinite(truth)].mean()
            found.append([result.separated, *shares])
        shares = [1 - len(found) / runs, *np.mean(found, axis=0)]
        yield [str(trials), *(f"{100 * share:.1f}" for share in shares)]


def verdict_rows(runs: int, rng: np.random.Generator) -> Rows:
    """How often the verdict rejects the model, with 300 simulations a fit."""
    yield ["observer", "trials", "rejected", "most often by"]
    cases = {
        "obeys the model": (_experiments(), None),
        "lapses on 2% of trials": (_experiments(lapse=0.02), None),
        "noise doubles halfway": (_experiments(), _experiments(sd=0.14)),
    }
    for name, (first, second) in cases.items():
        for trials in (56, 168, 840):
            failures = []
            for _ in range(runs):
                table = first.triad_table(rng)[:trials].copy()
                if second:
                    table.iloc[trials // 2 :] = second.triad_table(rng)[: trials // 2].to_numpy()
                failures.append(
                    fit(table, standards=[], bootstrap=0, diagnostics=300).verdict.failed
                )
            causes = Counter(check for failed in failures for check in failed).most_common(1)
            share = 100 * np.mean([bool(failed) for failed in failures])
            yield [name, str(trials), f"{share:.1f}", causes[0][0] if causes else ""]


def adaptive_rows(runs: int, rng: np.random.Generator) -> Rows:
    """RMSE of adaptive sessions over that of classical ones: d′ scale, then normalised scale."""
    lengths = (112, 224, 420, 840)
    yield ["observer", "420 ÷ 840", *(f"{n} ÷ {n}" for n in lengths), "coverage", "classical"]
    cases = {name: _experiments(name) for name in ("s²", "√s", "S-shaped")}
    cases |= {"s², 2% lapses": _experiments(lapse=0.02)}
    cases |= {f"s², SD {sd}": _experiments(sd=sd) for sd in (0.035, 0.14)}
    for name, experiments in cases.items():
        true, p = _true_scale(experiments), experiments.p_triads
        chunks = [
            simulate_sessions(TRIADS, p, lengths, part.stop - part.start, rng)
            for part in batches(runs, 200)
        ]
        errors, covered = {}, []
        for length, adaptive in zip(lengths, np.concatenate(chunks, axis=2), strict=True):
            blocks, rest = divmod(length, len(TRIADS))
            last_block = np.tile(np.arange(len(TRIADS)) < rest, (4 * runs, 1))
            trials = blocks + rng.permuted(last_block, axis=1)
            for kind, counts in (("a", adaptive), ("c", (rng.binomial(trials, p), trials))):
                scales = fit_finite(TRIADS, *counts)
                shape = scales.values / scales.values[:, -1:] - true / true[-1]
                misses = (scales.values - true)[:, 1:], shape[:, 1:-1]
                errors[kind, length] = np.sqrt([np.mean(miss**2) for miss in misses])
                if length == 420:
                    bands = _bands(counts[0][:runs], counts[1][:runs])
                    covered.append(_span(slant.coverage(bands, experiments.truth)))
        pairs = [(420, 840), *zip(lengths, lengths, strict=True)]
        ratios = (errors["a", ours] / errors["c", theirs] for ours, theirs in pairs)
        yield [name, *(f"{size:.3f}, {shape:.3f}" for size, shape in ratios), *covered]


SIMULATIONS = {
    "coverage": (coverage_rows, 10_000),
    "lapses": (lapse_rows, 2000),
    "scale": (scale_rows, 500),
    "verdict": (verdict_rows, 300),
    "adaptive": (adaptive_rows, 5000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulation", choices=SIMULATIONS)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    simulate, runs = SIMULATIONS[asked.simulation]
    for i, row in enumerate(simulate(asked.runs or runs, np.random.default_rng(asked.seed))):
        print(
            "| " + " | ".join(row) + " |" + ("\n" + "| --- " * len(row) + "|") * (i == 0),
            flush=True,
        )


if __name__ == "__main__":
    main()
