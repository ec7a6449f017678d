"""Designs that no preset has, each with an attentive model observer whom its levels suit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from psybooth.experiments.config import Experiment

Settings = dict[str, Any]
_TIMING = {"stimulus_ms": 200}
_GABOR = {"kind": "gabor"}


def _one_of(rng: np.random.Generator, options: Sequence[Any]) -> Any:
    return options[int(rng.integers(len(options)))]


def _placement(rng: np.random.Generator, levels: Callable[[int], list], step: float) -> Settings:
    """Constant stimuli, a staircase or QUEST+. `levels` gives so many of them."""
    trials, method = _one_of(rng, [60, 100, 200, 300]), _one_of(rng, [None, "staircase", "quest"])
    if method is None:
        count = _one_of(rng, [5, 7, 9])
        return {"levels": levels(count), "repeats": 2 * (trials // count // 2)}
    adaptive = {"method": method, "trials": trials}
    adaptive |= {"step_up": round(step, 3)} if method == "staircase" else {}
    return {"levels": levels(_one_of(rng, [21, 41])), "adaptive": adaptive}


def _classify(rng: np.random.Generator, steep_quest: bool = False) -> Settings:
    """The SD is from a twentieth to a third of the largest tilt."""
    reach = _one_of(rng, [4, 8, 12])
    sd = reach * float(np.exp(rng.uniform(np.log(0.05), np.log(0.33))))
    block = {"task": "classify", "stimulus": _GABOR | {"contrast": 0.3}, "vary": "orientation_deg"}
    block |= _placement(rng, lambda n: np.linspace(-reach, reach, n).round(3).tolist(), reach / 8)
    if steep_quest:
        # Such a track stays for long on one flank, which gives long runs of one answer.
        sd, trials = reach * rng.uniform(0.04, 0.1), _one_of(rng, [150, 200, 300])
        block |= {"levels": {"from": -reach, "to": reach, "step": reach / _one_of(rng, [12, 24])}}
        block |= {"repeats": None, "adaptive": {"method": "quest", "trials": trials}}
    scored = rng.random() < 0.3
    pse = rng.uniform(-0.5, 0.5) * (sd if scored else reach)
    block |= {"boundary": 0} if scored else {}
    return block | {"observer": {"sensory_sd": sd, "pse": pse}}


def _appearance(rng: np.random.Generator) -> Settings:
    """A test is compared with a standard of another frequency, so no answer is right."""
    block = {"task": "two-presentation", "stimulus": _GABOR}
    block |= {"standard_stimulus": {"frequency_cpd": 4}}
    block |= _placement(rng, lambda n: np.linspace(0.1, 0.5, n).round(4).tolist(), 0.03)
    sd = rng.uniform(0.01, 0.045)
    observer = {"sensory_sd": sd, "standard_shift": rng.uniform(-0.07, 0.07), **_biased(rng)}
    standards = [{"standard": 0.3, "levels": block.pop("levels")}]
    return block | {"standards": standards, "observer": observer}


def _biased(rng: np.random.Generator) -> Settings:
    return dict.fromkeys(["delta1", "delta2"], rng.uniform(-0.5, 0.5))


def _detection(rng: np.random.Generator, task: str) -> Settings:
    """d′ is 1 at a contrast near 0.01, and at least 3.5 at the highest level."""
    scale = {
        "kind": "power",
        "exponent": rng.uniform(1.2, 3),
        "top": 10 ** rng.uniform(-2.2, -1.85),
    }
    block = {"task": task, "stimulus": _GABOR, "level_scale": "log10"}
    block |= _placement(rng, lambda n: np.linspace(-2.6, -1.4, n).round(3).tolist(), 0.1)
    return block | {"observer": {"scale": scale}}


def _two_intervals(rng: np.random.Generator) -> Settings:
    block = _detection(rng, "two-presentation")
    block["observer"] |= _biased(rng)
    return block


def _undecided(rng: np.random.Generator) -> Settings:
    block = _detection(rng, "two-presentation")
    block["observer"] |= {"delta1": -rng.uniform(1, 2.5), "delta2": rng.uniform(1, 2.5)}
    return block | {"answers": _one_of(rng, ["ternary", "same-different"])}


def _yes_no(rng: np.random.Generator) -> Settings:
    block = _detection(rng, "yes-no")
    block["observer"] |= {"criterion_shift": rng.uniform(-0.5, 0.8)}
    return block


def _rating(rng: np.random.Generator) -> Settings:
    observer = {"scale": {"kind": "power", "exponent": 1, "top": 0.1 / rng.uniform(0.8, 3)}}
    observer |= {"criterion_shift": rng.uniform(-0.7, 0.7)}
    block = {"task": "rating", "stimulus": _GABOR, "levels": [0.1], "observer": observer}
    return block | {"repeats": _one_of(rng, [40, 100, 150])}


def _choice(rng: np.random.Generator) -> Settings:
    keys = ["left", "right", "up", "down"][: _one_of(rng, [2, 3, 4])]
    listed = [{"name": key, "set": {"orientation_deg": 45 * i}} for i, key in enumerate(keys)]
    block = _detection(rng, "choice") | {"alternatives": listed, "keys": {k: k for k in keys}}
    return block | ({"repeats": 12 * -(-block["repeats"] // 12)} if "repeats" in block else {})


def _mlds(rng: np.random.Generator) -> Settings:
    count = _one_of(rng, [6, 7, 8])
    scale = {"kind": "power", "exponent": rng.uniform(0.5, 2.5), "top": 70}
    return {
        "task": "mlds",
        "stimulus": {"kind": "plane"},
        "design": _one_of(rng, ["triads", "quadruples"]),
        "levels": np.linspace(0, 70, count).round(1).tolist(),
        "repeats": _one_of(rng, [2, 4, 6]),
        "observer": {"scale": scale, "sensory_sd": rng.uniform(0.02, 0.09)},
    }


KINDS: dict[str, Callable[[np.random.Generator], Settings]] = {
    "classify": _classify,
    "classify, QUEST+ on a steep function": partial(_classify, steep_quest=True),
    "appearance": _appearance,
    "2-IFC": _two_intervals,
    "ternary or same-different": _undecided,
    "yes/no": _yes_no,
    "rating": _rating,
    "choice": _choice,
    "MLDS": _mlds,
}


def generated(kind: str, rng: np.random.Generator) -> Experiment:
    return Experiment.model_validate({"blocks": [KINDS[kind](rng) | {"timing": _TIMING}]})
