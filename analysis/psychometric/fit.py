"""Fit one psychometric function to a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..inference.fit import infer
from ..inference.patterns import LOG_ODDS_RISING
from ..options import takes
from .design import PsychometricDesign, checked_design, directions_to_try
from .function import SigmoidModel
from .options import PsychometricOptions
from .result import FunctionResult, PsychometricResult
from .table import read_answers, require_keys

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..inference.answers import Answers


@takes(PsychometricOptions)
def fit(table: DataFrame, options: PsychometricOptions) -> PsychometricResult:
    """Fit `level,correct`, a row a trial, or `level,n_correct` with `n_trials` or `n_incorrect`."""
    if options.method != "bayes":
        from .reference.fit import fit_reference

        return fit_reference(table, options)
    if options.in_order:
        require_keys(table, options.afc)
    answers = read_answers(table, options.afc == 2 or options.equal_asymptotes, options.in_order)
    level, k, n = answers.stimuli[:, 0], answers.counts[:, 1], answers.trials
    design = checked_design(options, level, k, n, answers.target.min() < answers.target.max())
    answers = replace(answers, stimuli=design.sigmoid.to_axis(answers.stimuli))
    directions = directions_to_try(options.direction, k, n)
    odds = LOG_ODDS_RISING * (options.direction == "auto")
    result = _fit(answers, design, options, directions, odds)
    if options.direction == "auto" and result.inference.doubt:
        # Such data do not say on which side their threshold lies. A group's other fits may.
        return replace(result, opposite=_fit(answers, design, options, [not result.falling], odds))
    return result


def _fit(
    answers: Answers,
    design: PsychometricDesign,
    options: PsychometricOptions,
    directions: Sequence[bool],
    odds_of_a_rise: float,
) -> FunctionResult:
    place, fixed = np.unique(answers.stimuli[np.isfinite(answers.stimuli)]), options.fixed or {}
    ends = design.sigmoid.to_axis(options.level_range) if options.level_range else place[[0, -1]]
    # d′ in yes/no is measured from the false-alarm rate, which only blank trials give.
    blanks = design.sigmoid.to_level(answers.stimuli[:, 0]) == 0
    model = SigmoidModel(
        design.sigmoid,
        *ends.tolist(),
        alternatives=options.afc,
        yes_no=design.name == "yes/no",
        fixed=fixed,
        percents=design.percents,
        dprimes=design.dprimes,
        knows_false_alarms=bool(fixed.get("guess") or blanks.any()),
        crowd=(place[len(place) // 4], place[-1 - len(place) // 4]),
    )
    models = [replace(model, falling=f, log_prior_odds=-odds_of_a_rise * f) for f in directions]
    found = infer(models, answers, held=fixed, simulations=options.diagnostics, seed=options.seed)
    result = FunctionResult.of(found, design, options.axis_label)
    if result.falling and options.direction == "auto" and not result.problem:
        result.warnings.append("The responses fall as the level rises, so the function is falling.")
    return result
