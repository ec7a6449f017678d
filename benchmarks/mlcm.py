"""Conjoint measurement beside R's MLCM package, where that is installed."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from psybooth.analysis.mlcm.fit import fit

from .measure import Cost, Row, of_call
from .validation.scaling_observers import conjoint_session

# R's time is proportional to the number of refits, so it runs fewer.
BOOTSTRAP, IN_R = 10_000, 400
_JUDGED, _OTHER = np.array([0, 1.7, 2.9, 4.3, 5.3]), np.array([0, 0.1, 0.2, 0.5, 0.6])
_INPUTS = {
    "5 × 3 levels, 420 trials": (np.add.outer(0.7 * _JUDGED, _OTHER[::2]), 4),
    "5 × 5 levels, 900 trials": (np.add.outer(_JUDGED, _OTHER), 3),
}


def _in_r(table: pd.DataFrame, model: str) -> float:
    """The seconds for all the refits, or 0 without R or its package."""
    if not (rscript := shutil.which("Rscript")):
        return 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trials.csv")
        table.set_index("response").rename_axis("Resp").to_csv(path)
        command = [rscript, Path(__file__).with_suffix(".R"), path, model, str(IN_R)]
        return float(subprocess.check_output(command, text=True) or 0) * BOOTSTRAP / IN_R


def rows() -> Iterator[Row]:
    rng, peer = np.random.default_rng(0), f"R MLCM boot.mlcm (scaled from {IN_R})"
    for name, (effects, repeats) in _INPUTS.items():
        table = conjoint_session(effects, repeats, 0, rng)
        additive, full = (_in_r(table, model) for model in ("add", "full"))
        jobs = {
            f"MLCM, additive, {BOOTSTRAP:,} bootstraps": ({"additive_only": True}, additive),
            f"MLCM, additive and full, {BOOTSTRAP:,} bootstraps each": ({}, additive + full),
        }
        for feature, (options, seconds) in jobs.items():
            ours = of_call(partial(fit, table, method="ml", bootstrap=BOOTSTRAP, **options))
            yield Row(feature, "Python", name, ours, peer, Cost(seconds) if seconds else None, 100)
        theirs = Cost(additive + full) if full else None
        for feature, in_order in ("MLCM, all defaults", False), ("MLCM, in order", True):
            # The checks are made when the result is first read.
            ours = of_call(lambda t=table, known=in_order: fit(t, in_order=known).summary())
            yield Row(feature, "Python", name, ours, peer, theirs, 150)
