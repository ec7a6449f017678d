"""Difference scaling beside R: its MLDS package, or a loop over glm.fit where that is missing."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from psybooth.analysis.comparison.thresholds import compare_thresholds
from psybooth.analysis.mlds.design import ScalingDesign
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.psychometric.discrimination import fit_discrimination
from psybooth.experiments.adaptive.triads import AdaptiveTriads
from psybooth.experiments.observer import ModelObserver, PowerScale
from psybooth.experiments.papers.slant_observer import Experiments

from .measure import Cost, Row, of_call

BOOTSTRAP, DIAGNOSTICS = 10_000, 1000
_OBSERVER = ModelObserver(scale=PowerScale(exponent=1.7), sensory_sd=0.08)
# Levels, stimuli a trial, blocks, and the share of the refits that R really runs. Its time is
# proportional to their number, and the larger inputs would take it a quarter of an hour.
_INPUTS = {
    "56 triads": (8, 3, 1, 0.2),
    "840 triads": (8, 3, 15, 1),
    "8,400 triads": (8, 3, 150, 0.05),
    "990 quadruples, 11 levels": (11, 4, 3, 0.2),
    "4,060 triads, 30 levels": (30, 3, 1, 0.02),
}


def session(n_levels: int, size: int, blocks: int, rng: np.random.Generator) -> pd.DataFrame:
    """A simulated session in ranks from 1, in ascending form."""
    pairs = ScalingDesign.complete(n_levels, size).pairs
    ranks = np.vstack([rng.permutation(pairs) for _ in range(blocks)])
    ranks = ranks if size == 4 else ranks[:, [0, 1, 3]]
    table = pd.DataFrame(ranks + 1, columns=[f"s{i + 1}" for i in range(size)])
    table.insert(0, "response", rng.binomial(1, _OBSERVER.p_second_pair(ranks / (n_levels - 1))))
    return table


def _in_r(table: pd.DataFrame, job: str, count: int, share: float) -> tuple[str, Cost | None]:
    if not (rscript := shutil.which("Rscript")):
        return "", None
    with tempfile.TemporaryDirectory() as folder:
        path, run = Path(folder, "trials.csv"), round(count * share)
        table.to_csv(path, index=False, header=["resp", *table.columns[1:].str.upper()])
        command = [rscript, Path(__file__).with_suffix(".R"), path, job, str(run)]
        name, seconds = subprocess.check_output(command, text=True).splitlines()
    return name + f" (scaled from {run:,})" * (share < 1), Cost(float(seconds) / share)


def _resume(table: pd.DataFrame, n_levels: int, size: int) -> AdaptiveTriads:
    rule = AdaptiveTriads(n_levels, size)
    for response, *ranks in (table.to_numpy() - np.r_[0, np.ones(size, int)]).tolist():
        rule.update(ranks, response)
    return rule


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for name, (n_levels, size, blocks, share) in _INPUTS.items():
        table, repeats = session(n_levels, size, blocks, rng), 3 if n_levels < 30 else 1
        bootstrap = _in_r(table, "bootstrap", BOOTSTRAP, share)
        plain = {"method": "ml", "bootstrap": 0, "diagnostics": 0}
        jobs = {
            "MLDS, all defaults": ({}, bootstrap, 150),
            "MLDS, all defaults, in order": ({"in_order": True}, bootstrap, 150),
            f"MLDS, ml and {BOOTSTRAP:,} bootstraps": (
                plain | {"bootstrap": BOOTSTRAP},
                bootstrap,
                100,
            ),
            f"MLDS, ml and {DIAGNOSTICS:,} diagnostic simulations": (
                plain | {"diagnostics": DIAGNOSTICS},
                _in_r(table, "diagnostics", DIAGNOSTICS, share),
                None,
            ),
        }
        for feature, (options, peer, target) in jobs.items():
            ours = of_call(partial(fit, table, **options), repeats)
            yield Row(feature, "Python", name, ours, *peer, target)
        resume = partial(_resume, table, n_levels, size)
        yield Row("Adaptive triads: resume", "Python", name, of_call(resume))
        yield Row(
            "Adaptive triads: next trial", "Python", name, of_call(partial(resume().propose, rng))
        )
    experiments = Experiments(_OBSERVER)
    results = fit(experiments.triad_table(rng)), fit_discrimination(experiments.two_ifc_table(rng))
    cost = of_call(partial(compare_thresholds, *results))
    yield Row("MLDS against 2-IFC", "Python", "840 triads, 5,120 2-IFC trials", cost)
