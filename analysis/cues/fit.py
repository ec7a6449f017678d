"""Fit all the conditions of a cue-combination study at one standard slant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from pandas import DataFrame, concat

from ..inference.answers import Answers
from ..inference.fit import infer
from .model import CueModel
from .result import CueResult

SIMULATIONS = 1000
_DESCRIPTION = (
    "The trials of all conditions were fitted together, with cumulative normal functions of the "
    "difference in slant. With both cues, slant was a weighted mean of the slants that texture and "
    "disparity gave, and the weight was not held between 0 and 1. Texture alone, disparity alone "
    "and both cues each had their own JND, which is half the distance from the 25% to the 75% "
    "point. The predicted weight is that of inverse variances, from the two single-cue JNDs "
    "(Knill & Saunders, 2003; Hillis, Watt, Landy & Banks, 2004)."
)


@dataclass(frozen=True, eq=False)
class CueCondition:
    name: str
    cues: int
    differences: NDArray
    """As one condition of `CueModel`."""
    table: DataFrame
    """As `logged_table` gives it, with `correct` for choosing the test."""


def fit_cues(
    conditions: Sequence[CueCondition],
    standard: float,
    axis_label: str,
    simulations: int = SIMULATIONS,
) -> CueResult:
    tables = [each.table.assign(condition=number) for number, each in enumerate(conditions)]
    table = concat(tables).sort_index()
    answers = Answers.of_trials(
        table[["level", "condition"]],
        table["correct"],
        target=table["test_position"] - 1,
        previous=table.get("previous_key"),
    )
    model = CueModel(
        np.array([each.cues for each in conditions]),
        np.array([each.differences for each in conditions]),
        float(np.median([np.ptp(each["level"]) for each in tables])) or 1.0,
    )
    models = [model, replace(model, sign=-1)] if standard < 0 else [model]
    return CueResult(
        inference=infer(models, answers, simulations=simulations),
        title="Cue combination",
        description=_DESCRIPTION,
        axis_label=axis_label,
        warnings=[],
        names=[each.name for each in conditions],
    )
