"""Do intervals still hold the truth when a block stops because they are narrow?

python -m benchmarks.validation.stopping [RUNS] [WORD IN THE NAMES OF THE DESIGNS] [PROCESSES]
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from psybooth.experiments.config import Experiment
from psybooth.experiments.planning.stopped_length import stopped_runs
from psybooth.experiments.planning.study import Workers

_CONTRAST = {
    "stimulus": {"kind": "gabor"},
    "level_scale": "log10",
    "levels": {"from": -2.8, "to": -1.0, "step": 0.05},
    "timing": {"stimulus_ms": 200},
    "stop": {"precision": 0.15},
}
_WEAK = {"scale": {"kind": "power", "exponent": 2, "top": 0.013}, "lapse": 0.04}
_TILT = {
    "task": "classify",
    "stimulus": {"kind": "gabor", "contrast": 0.3},
    "vary": "orientation_deg",
    "stop": {"precision": 1.0},
    "observer": {"pse": 1.3, "sensory_sd": 2, "lapse": 0.04},
}
_SLANT = {"scale": {"kind": "power", "top": 70}, "sensory_sd": 0.07, "lapse": 0.02}
_TERNARY = _CONTRAST | {
    "task": "two-presentation",
    "answers": "ternary",
    "levels": {"from": -2.45, "to": -1.55, "step": 0.1},
    "observer": {
        "scale": {"kind": "indecision", "alpha": -2.05, "beta": 0.08},
        **{"delta1": -2, "delta2": 2.5, "lapse": 0.04},
    },
}
_STAIRCASES = {"method": "staircase", "step_up": 0.1}
_QUEST = {"method": "quest", "trials": 400}
DESIGNS: dict[str, dict[str, Any]] = {
    "2-IFC, QUEST+": _CONTRAST
    | {
        "task": "two-presentation",
        "adaptive": _QUEST,
        "observer": _WEAK | {"delta1": 0.3, "delta2": 0.3},
    },
    "2-IFC, QUEST+, steep": _CONTRAST
    | {
        "task": "two-presentation",
        "adaptive": _QUEST | {"trials": 1000},
        "observer": {"scale": {"kind": "power", "exponent": 2.5, "top": 0.017}, "lapse": 0.02},
        "stop": {"precision": 0.08},
    },
    "4AFC, staircase": _CONTRAST
    | {
        "task": "choice",
        "alternatives": {name: {"orientation_deg": 45 * i} for i, name in enumerate("abcd")},
        "keys": {name: name for name in "abcd"},
        "adaptive": _STAIRCASES | {"trials": 400, "step_up": 0.15},
        "observer": _WEAK,
    },
    "classify, QUEST+": _TILT
    | {"levels": {"from": -10, "to": 10, "step": 0.5}, "adaptive": _QUEST},
    "classify, constant stimuli": _TILT
    | {"levels": {"from": -6, "to": 6, "step": 2}, "repeats": 60},
    "yes/no, QUEST+": _CONTRAST | {"task": "yes-no", "adaptive": _QUEST, "observer": _WEAK},
    "ternary detection, staircases": _TERNARY
    | {"adaptive": _STAIRCASES | {"trials": 300}, "stop": {"precision": 0.07}},
    "same-different, constant stimuli": _TERNARY
    | {
        "answers": "same-different",
        "levels": None,
        "standards": [{"standard": -1, "levels": {"from": -1.5, "to": -0.5, "step": 0.1}}],
        "repeats": 50,
        "stop": {"precision": 0.02},
    },
    "2-IFC discrimination, constant stimuli": {
        "task": "two-presentation",
        "stimulus": {"kind": "plane"},
        "standards": [
            {"standard": 37, "levels": [20, 27, 32, 35, 39, 42, 46, 50]},
            {"standard": 53, "levels": [42, 46, 50, 52, 54, 56, 59, 62]},
        ],
        "timing": {"stimulus_ms": 200},
        "repeats": 50,
        "observer": _SLANT | {"delta1": 0.3, "delta2": 0.3},
        "stop": {"precision": 2.5},
    },
    "MLDS, adaptive triads": {
        "task": "mlds",
        "stimulus": {"kind": "plane"},
        "levels": {"from": 0, "to": 70, "step": 10},
        "adaptive": {"trials": 840},
        "observer": _SLANT,
        "stop": {"precision": 8},
    },
}


def main(runs: int = 200, only: str = "", jobs: int = -1) -> None:
    print("| design | precision | trials: median (5 to 95%) | reached | coverage (± 1 SE) |")
    print("| --- | --- | --- | --- | --- |")
    for number, (name, settings) in enumerate(DESIGNS.items()):
        if only not in name:
            continue
        experiment = Experiment.model_validate({"blocks": [settings]})
        (block,) = experiment.blocks
        observers = [experiment.model_observer(block)]
        found = stopped_runs(block, observers, runs=runs, seed=[number], workers=Workers(jobs))
        low, median, high = np.quantile([each.trials for each in found], [0.05, 0.5, 0.95])
        # A session's estimates are not independent, so the error is that of a mean over sessions.
        shares = [np.mean(each.covered) for each in found if each.covered]
        print(
            f"| {name} | ±{settings['stop']['precision']:g} "
            f"| {median:.0f} ({low:.0f} to {high:.0f}) "
            f"| {np.mean([each.precise for each in found]):.0%} "
            f"| {np.mean(shares):.1%} ± {np.std(shares) / np.sqrt(len(shares)):.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:3], *map(int, sys.argv[3:]))
