"""Settings that came after sessions were first stored. Every new setting needs a line here.

An entry may never change once it is released, even if the setting's default does.
"""

from __future__ import annotations

from typing import Any

AS_BEFORE: dict[str, Any] = {
    # Stimuli
    "stimulus.colour": None,
    "stimulus.background_xy": None,
    "stimulus.cone_fundamentals_deg": 2,
    "stimulus.holds": None,
    "stimulus.eye": "both",
    "stimulus.disparity_deg": 0.0,
    "plane.disparity_slant_deg": None,
    "plane.conflict_deg": None,
    "plane.behind_mm": 0.0,
    "gabor.contrast": None,
    "gabor.window": "gaussian",
    "gabor.size_deg": None,
    "gabor.hole_deg": None,
    "gabor.edge_deg": 0.0,
    "gabor.drift_hz": 0.0,
    "gabor.flicker_hz": 0.0,
    "plane.slant_deg": None,
    "plane.tilt_deg": 0.0,
    "plane.texture": "dots",
    "plane.noise_contrast": 0.18,
    "plane.noise_top_cpd": 6.0,
    "plane.plaid_contrast": 0.8,
    "plane.plaid_cpd": 1.0,
    "shape.slant_deg": 0.0,
    "shape.luminance_cd_m2": None,
    "shape.width_deg": None,
    "images.level": None,
    "function.level": None,
    "function.period_s": None,
    # Blocks, tasks, timing and adaptive rules
    "timing.keep_fixation": False,
    "blocks.before": {},
    "blocks.with": {},
    "blocks.after": {},
    "blocks.vary": None,
    "blocks.curve": None,
    "blocks.analyse": [],
    "blocks.labels": {},
    "blocks.reference": None,
    "blocks.tones": None,
    "blocks.stop": None,
    "adaptive.easier": "higher",
    "adaptive.start": None,
    "blocks.then": [],
    "blocks.level_kind": None,
    "blocks.blocked_by": None,
    "blocks.trials": None,
    "blocks.order": "shuffled",
    "conditions.weight": 1,
    "choice.intervals": None,
    "choice.standard": None,
    "classify.answers": "binary",
    "keys.undecided": "down",
    "companion.during": "target",
    "companion.onset_ms": None,
    "companion.duration_ms": None,
    "companion.repeat": 1,
    "companion.every_ms": None,
    "timing.answer_ends_stimulus": False,
    # A condition's presentation
    "presentation.then": [],
    "presentation.answer_ends_stimulus": False,
    "presentation.keep_fixation": False,
    "presentation.interval_tones": False,
    "presentation.spacing_deg": None,
    "presentation.feedback": False,
    "presentation.adaptation_s": 0.0,
    # The model observer, and the experiment as a whole
    "observer.pse": 0.0,
    "observer.when_forced": "guess",
    "observer.contributions": {},
    "observer.interaction": 0.0,
    "observer.response_time_slope_ms": 0.0,
    "observer.decision_time_ms": 0.0,
    "observer.learning": None,
    "observer.slant_cues": None,
    "observer.confidence_sd": 0.0,
    "observer.further_accuracy": 0.8,
}
"""For each "section.setting", the value with which things are as they were without the setting.

A section is named by its `kind`, `task` or `method` ("gabor", "mlds", "quest"), or else by the key
that it stands under ("stimulus", "blocks", "timing", "presentation", "observer", "experiment").
Every companion is also a "companion".
"""

FROM_BLOCK: tuple[str, ...] = (
    *("adaptation_s", "spacing_deg", "feedback"),
    *("timing.gap_ms", "timing.fixation_ms", "timing.deadline_ms"),
)
"""Settings of a block, such as "timing.gap_ms", that have since become part of `presentation`,
under their last name. An older session's conditions get them from its stored config."""
