"""Configs that combine tasks, stimuli, questions, companions, conditions and rules at random."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

Settings = dict[str, Any]
_TURN = {"uniform": [0, 180]}
_GABOR = {"kind": "gabor", "frequency_cpd": 1.5, "sd_deg": 0.3}
_DISC = {"kind": "shape", "shape": "disc", "size_deg": 1}
_LETTER = {
    "kind": "shape",
    "shape": "letter",
    "size_deg": 1,
    "letter": {"one_of": list("ABCDEFGH")},
}
_STIMULI: list[tuple[Settings, str, str]] = [
    (_GABOR | {"phase_deg": {"uniform": [0, 360]}}, "contrast", "orientation_deg"),
    (_GABOR | {"drift_hz": 4}, "contrast", "frequency_cpd"),
    (_GABOR | {"colour": {"azimuth_deg": 90}}, "contrast", "orientation_deg"),
    (_DISC | {"flicker_hz": 5}, "contrast", "size_deg"),
    (_DISC | {"colour": "red"}, "contrast", "size_deg"),
    (_LETTER, "contrast", "size_deg"),
    (
        {"kind": "noise", "size_deg": 2, "pattern": "binary", "check_deg": 0.2},
        "contrast",
        "size_deg",
    ),
    ({"kind": "dots", "aperture_deg": 3, "dot_deg": 0.15, "contrast": 0.4}, "coherence", "dot_deg"),
    (
        {
            "kind": "array",
            "count": 6,
            "layout": {"kind": "ring", "size_deg": 2.5},
            "element": _GABOR | {"sd_deg": 0.12, "frequency_cpd": 3, "orientation_deg": _TURN},
        },
        "element.contrast",
        "layout.angle_deg",
    ),
    (
        {
            "kind": "array",
            "count": 12,
            "layout": {"kind": "scatter", "size_deg": 3, "min_spacing_deg": 0.4},
            "element": _DISC | {"size_deg": 0.25, "contrast": 0.4},
            "signal": {"set": {"polarity": "light"}},
        },
        "signal.share",
        "element.size_deg",
    ),
]
"""Each with a setting that can take the levels, and another for conditions."""
_VALUES = {"dot_deg": [0.15, 0.2], "element.size_deg": [0.2, 0.3], "size_deg": [1, 1.5]}
_LEVELS = [0.02, 0.05, 0.08, 0.12, 0.16, 0.22, 0.3]
_OBSERVER = {"scale": {"kind": "power", "exponent": 1, "top": 0.1}, "lapse": 0.02}


def random_config(rng: np.random.Generator, folder: Path) -> Settings:
    """A list of trials, if it has one, is written to the folder."""

    def one(options: Sequence[Any]) -> Any:
        return options[rng.integers(len(options))]

    def sometimes(share: float, settings: Settings) -> Settings:
        return settings if rng.random() < share else {}

    stimulus, level, other = one(_STIMULI)
    stimulus = stimulus | sometimes(0.15, one([{"eye": "left"}, {"disparity_deg": 0.1}]))
    block = {"stimulus": stimulus, "vary": level, "levels": _LEVELS, "observer": _OBSERVER}
    block |= one(_tasks(level, other))
    block["timing"] = {"gap_ms": 50, "stimulus_ms": 50, "feedback_ms": 50}
    block["timing"] |= sometimes(0.3, {"fixation_ms": {"uniform": [50, 200]}})
    block["timing"] |= sometimes(0.2, {"keep_fixation": True})
    block["timing"] |= sometimes(0.2, {"envelope": "cosine", "ramp_ms": 25})
    if block["task"] != "adjust":
        block["timing"] |= sometimes(0.2, {"answer_ends_stimulus": True, "deadline_ms": 2000})
    if block["task"] not in ("adjust", "rating") and rng.random() < 0.45:
        rules = [{"method": "quest"}, {"method": "staircase", "step_up": 0.04}]
        rule = {} if block["task"] in ("mlds", "mlcm") else one(rules)
        block |= {"repeats": None, "adaptive": rule | {"trials": 120}}
    for number in range(rng.integers(4)):
        section, companion = one(_companions(one([_GABOR, _DISC, _LETTER]) | {"contrast": 0.08}))
        block[section] = block.get(section, {}) | {f"other{number}": companion}
    block |= sometimes(0.25, {"then": [one(_QUESTIONS)]})
    if block.get("then", [{}])[0].get("adjust"):
        block["with"] = block.get("with", {}) | {"gauge": _PROBE}
    block |= sometimes(0.25, {"practice": {"trials": 3}}) | sometimes(0.3, {"break_every": 25})
    values = _VALUES.get(other, [1, 2])
    named = [{"name": n, "set": {other: v}} for n, v in zip("ab", values, strict=True)]
    designs: list[Settings] = [
        {"conditions": {other: values}},
        {"conditions": [named[0] | {"weight": 2}, named[1]]},
        {"conditions": named, "condition_order": one(["blocked", "listed"])},
        {"conditions": {other: values, "timing.gap_ms": [50, 100]}, "blocked_by": other},
        {"trials": "list.csv", "order": one(["listed", "shuffled"])},
    ]
    block |= sometimes(0.65 * (block["task"] != "mlcm"), one(designs))
    if "trials" in block:
        rows = (f"{values[row % 2]}\n" for row in range(120))
        (folder / "list.csv").write_text(f"{other}\n{''.join(rows)}")
        block |= {} if block.get("adaptive") else {"repeats": 2}
    return {"blocks": [{name: value for name, value in block.items() if value is not None}]}


_PROBE = {
    "stimulus": {"kind": "shape", "shape": "bar", "size_deg": 1, "contrast": 0.2},
    "during": "answer",
}
_QUESTIONS = [
    {"name": "confidence", "scale": 4},
    {"name": "seen", "prompt": "Seen?", "keys": {"clearly": "c", "barely": "b"}},
    {"name": "tilt", "adjust": {"path": "gauge.orientation_deg", "range": [0, 180], "step": 5}},
]


def _tasks(level: str, other: str) -> list[Settings]:
    around = [{"standard": 0.2, "levels": [0.02, 0.08, 0.14, 0.26, 0.32, 0.38]}]
    near = [{"standard": 0.2, "levels": [0.11, 0.14, 0.17, 0.23, 0.26, 0.29]}]
    places = {"west": {"position_deg": [-3, 0]}, "east": {"position_deg": [3, 0]}}
    judging = {"observer": {"pse": 0.14, "sensory_sd": 0.05, "lapse": 0.02}, "repeats": 24}
    unsure = {"delta1": -0.8, "delta2": 0.8}
    scaling = {"scale": {"kind": "power", "exponent": 0.7, "top": 0.3}, "sensory_sd": 0.08}
    two: Settings = {"task": "two-presentation", "repeats": 24}
    probe = {"stimulus": _DISC | {"position_deg": [0, 4]}, "during": "answer"}
    dimensions = {level: [0.05, 0.15, 0.3], other: _VALUES.get(other, [1, 2])}
    return [
        two,
        two | {"layout": "side-by-side", "feedback": True},
        two | {"levels": None, "standards": around},
        two | {"answers": "ternary", "observer": _OBSERVER | unsure},
        two | {"answers": "same-different", "levels": None, "standards": near}
        | {"observer": {"sensory_sd": 0.025, "lapse": 0.02, "delta1": -1.5, "delta2": 1.5}},
        {"task": "yes-no", "repeats": 24},
        {"task": "rating", "levels": [0.12], "repeats": 80},
        {"task": "classify", **judging},
        {"task": "classify", "answers": "ternary", **judging}
        | {"observer": judging["observer"] | unsure},
        {"task": "choice", "alternatives": places, "repeats": 24}
        | {"keys": {"west": "f", "east": "j"}},
        {"task": "choice", "intervals": 3, "standard": 0.01, "repeats": 24},
        {"task": "mlds", "repeats": 6, "observer": scaling},
        {"task": "mlcm", "dimensions": dimensions, "vary": None, "levels": None}
        | {"repeats": 10, "observer": scaling},
        {"task": "adjust", "levels": [0.15, 0.2, 0.25], "repeats": 10, "with": {"probe": probe}}
        | {"adjust": {"path": "probe.contrast", "range": [0, 0.5], "step": 0.005}}
        | {"observer": {"pse": 0.02, "sensory_sd": 0.02}},
    ]  # fmt: skip


def _companions(stimulus: Settings) -> list[tuple[str, Settings]]:
    own, aside = {"stimulus": stimulus}, {"stimulus": stimulus | {"position_deg": [0, -4]}}
    stream = {"repeat": 4, "every_ms": 50, "duration_ms": 33.3}
    frame = _DISC | {"shape": "ring", "size_deg": 5, "stroke_deg": 0.1, "contrast": 0.1}
    return [
        ("before", own | {"duration_ms": 50, "blank_ms": 50, "follow_target": True}),
        ("before", own | {"duration_ms": 100, "first_duration_ms": 300}),
        ("before", aside | stream),
        ("after", own | {"duration_ms": {"one_of": [0, 50]}, "blank_ms": 16.7}),
        ("after", {"stimulus": {"kind": "tone"}, "duration_ms": 50}),
        ("with", own | {"follow_target": True}),
        ("with", aside | {"onset_ms": {"uniform": [-150, 150]}}),
        ("with", own | stream | {"onset_ms": -100, "follow_target": True}),
        ("with", aside | {"during": "trial"}),
        ("with", {"stimulus": frame, "during": "block"}),
    ]
