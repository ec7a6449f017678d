"""Fit a curve to forced-choice trials in several conditions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inference.fit import infer
from ..numerics.dprime import halfway_dprime
from ..options import takes
from ..psychometric.design import TooFewLevels
from ..psychometric.fit import fit as fit_function
from ..psychometric.table import read_answers
from ..results import Estimate
from ..tables.columns import numbers, require
from .model import ON_CURVE, CurveModel, JndCurveModel
from .options import CurveOptions
from .result import CurveResult
from .shape_checks import ConditionThreshold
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
    return replace(fit_beside(table, options, partial(_separate, table, options)), alone=True)


def fit_beside(
    table: DataFrame, options: CurveOptions, separate: Callable[[float], Estimate]
) -> CurveResult:
    """`separate` gives the threshold of one value of `over`, as fitted by itself."""
    condition = numbers(table, options.over)
    if len(values := np.union1d(condition, options.at)) > MOST_VALUES:
        raise InputError(f"{len(values)} conditions are more than the {MOST_VALUES} allowed")
    answers = read_answers(table, options.afc == 2, series=condition)
    model = (_of_jnds if options.equal_asymptotes else _of_thresholds)(table, options, values)
    level, x = answers.stimuli.T
    if options.log_levels or not options.equal_asymptotes:
        with np.errstate(divide="ignore"):
            answers = replace(answers, stimuli=np.column_stack([np.log(level), x]))
    curve = model.curve
    fit = infer(model, answers, simulations=options.diagnostics, seed=options.seed)
    on_curve = (q.estimate for q in fit.quantities if q.kind == ON_CURVE)
    over = (options.over_name or options.over).lower()
    return CurveResult(
        inference=fit,
        title=curve.title,
        description=f"One curve over {over} was fitted to the trials of all conditions. "
        + (curve.jnd_formula if options.equal_asymptotes else curve.formula),
        options=options,
        curve=curve,
        thresholds=[
            ConditionThreshold(value, estimate, separate(value))
            for value, estimate in zip(values.tolist(), on_curve, strict=True)
        ],
        axis_label=options.axis_label,
        warnings=list(fit.remarks),
    )


def _of_thresholds(table: DataFrame, options: CurveOptions, values: NDArray) -> CurveModel:
    require(table, "level", (level := numbers(table, "level")) >= 0, "0 or more, in linear units")
    if not level.any():
        raise InputError("a curve needs levels above 0")
    if (
        options.over == "standard"
        and (level >= numbers(table, "standard")).all()
        and values[1:].any()
    ):
        raise InputError(
            "every level is above its standard, but a curve takes increments; use --derive "
            '"level=level-standard" or, if these are increments, rename the column standard'
        )
    curve = CURVES[options.kind](values, level, halfway_dprime(options.afc))
    return CurveModel(curve, values, options.afc)


def _of_jnds(table: DataFrame, options: CurveOptions, values: NDArray) -> JndCurveModel:
    if options.kind == "dipper":
        raise InputError("a dipper is a curve of forced choices, and not of less or more")
    level, x = numbers(table, "level"), numbers(table, options.over)
    require(table, "level", (level > 0) | (not options.log_levels), "above 0 on a logarithmic axis")
    tested = np.unique(x)
    ranges = np.array([(level[x == each].min(), level[x == each].max()) for each in tested])
    if not (spans := np.diff(ranges)).all():
        raise InputError(f"each value of {options.over} needs two levels or more")
    # A JND is usually between a twentieth and a half of the range of its levels.
    curve = CURVES[options.kind](values, spans * [0.05, 0.5], 1)
    places = np.log(ranges) if options.log_levels else ranges
    return JndCurveModel(curve, values, tested, places, options.log_levels)


def _separate(every: DataFrame, options: CurveOptions, value: float) -> Estimate:
    if not len(table := every.loc[numbers(every, options.over) == value]):
        return NO_TRIALS
    own: dict[str, Any] = {"afc": options.afc, "sigmoid": "weibull"}
    if options.equal_asymptotes:
        own = {
            "equal_asymptotes": True,
            "sigmoid": "log-normal" if options.log_levels else "normal",
        }
    try:
        found = fit_function(
            table, **own, direction="rising", dprimes=(), percent_correct=(), diagnostics=0
        )
    except TooFewLevels as error:
        return Estimate.missing(str(error))
    return found.jnd or found.threshold
