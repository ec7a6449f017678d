"""Fit a curve to forced-choice trials in several conditions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..inference.fit import infer
from ..numerics.dprime import halfway_dprime
from ..options import takes
from ..psychometric.design import TooFewLevels
from ..psychometric.fit import fit as fit_function
from ..psychometric.table import read_answers
from ..results import Estimate
from ..tables.columns import numbers, require
from .model import ON_CURVE, CurveModel
from .options import CurveOptions
from .result import ConditionThreshold, CurveResult
from .shapes import CURVES

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_VALUES = 200
NO_TRIALS = Estimate.missing("it had no trials")


@takes(CurveOptions)
def fit_curve(table: DataFrame, options: CurveOptions) -> CurveResult:
    """Fit `level`, `correct` and the column `over`, with `test_position` if it is known.

    Levels are linear, and higher ones are easier. Counts serve as they do for `fit_psychometric`.
    """
    return fit_beside(table, options, partial(_separate, table, options))


def fit_beside(
    table: DataFrame, options: CurveOptions, separate: Callable[[float], Estimate]
) -> CurveResult:
    """`separate` gives the threshold of one value of `over`, as fitted by itself."""
    condition, afc = numbers(table, options.over), options.afc
    require(table, "level", numbers(table, "level") >= 0, "0 or more, in linear units")
    if len(values := np.union1d(condition, options.at)) > MOST_VALUES:
        raise InputError(f"{len(values)} conditions are more than the {MOST_VALUES} allowed")
    answers = read_answers(table, afc == 2, series=condition)
    level, x = answers.stimuli.T
    if not level.any():
        raise InputError("a curve needs levels above 0")
    curve = CURVES[options.kind](values, level, halfway_dprime(afc))
    with np.errstate(divide="ignore"):
        answers = replace(answers, stimuli=np.column_stack([np.log(level), x]))
    model = CurveModel(curve, values, afc)
    fit = infer(model, answers, simulations=options.diagnostics, seed=options.seed)
    on_curve = (q.estimate for q in fit.quantities if q.kind == ON_CURVE)
    over = (options.over_name or options.over).lower()
    return CurveResult(
        inference=fit,
        title=curve.title,
        description=f"One curve over {over} was fitted to the trials of all conditions. "
        + curve.formula,
        options=options,
        curve=curve,
        thresholds=[
            ConditionThreshold(value, estimate, separate(value))
            for value, estimate in zip(values.tolist(), on_curve, strict=True)
        ],
        axis_label=options.axis_label,
        warnings=list(fit.remarks),
    )


def _separate(every: DataFrame, options: CurveOptions, value: float) -> Estimate:
    if not len(table := every.loc[numbers(every, options.over) == value]):
        return NO_TRIALS
    try:
        own = {"afc": options.afc, "sigmoid": "weibull", "direction": "rising"}
        return fit_function(table, **own, dprimes=(), percent_correct=()).threshold
    except TooFewLevels as error:
        return Estimate.missing(str(error))
