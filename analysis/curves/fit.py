"""Fit a curve to forced-choice trials in several conditions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numerics.bayes import BinomialData, lapse_rate
from ..numerics.sampling import Posterior
from ..options import takes
from ..psychometric.design import TooFewLevels, trend
from ..psychometric.fit import fit as fit_function
from ..psychometric.forced_choice import (
    BIAS_SD,
    below_chance_overall,
    halfway_dprime,
    p_correct,
    too_few_trials,
)
from ..psychometric.table import MOST_ROWS, Rows, read_rows
from ..results import Estimate
from ..tables.columns import numbers, require
from .options import CurveOptions
from .result import ConditionThreshold, CurveResult
from .shapes import CURVES, Curve

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_VALUES = 200
NO_TRIALS = Estimate.missing("it had no trials")
# A parameter whose posterior keeps this share of its prior's SD was hardly measured.
_UNMEASURED = 0.85
# Even flat data fall by so many standard errors in only one of 160 sets.
_CLEAR_FALL = 2.5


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
    parts = [read_rows(table.loc[condition == x], ordered=afc == 2) for x in np.unique(condition)]
    x, (level, k, n, order) = (
        np.unique(condition).repeat([len(part.level) for part in parts]),
        np.hstack(parts),
    )
    if len(x) > MOST_ROWS or not level.any():
        raise InputError(
            f"a curve needs from 1 to {MOST_ROWS:,} levels above 0, over all conditions"
        )
    ordered = order.min() < order.max()
    curve = CURVES[options.kind](values, level, halfway_dprime(afc))

    def probability(points: NDArray, level: NDArray) -> NDArray:
        bias = ordered * order[:, None] * BIAS_SD * points[:, -2:-1]
        return p_correct(curve.dprime(points, x, level), lapse_rate(points[:, -1:]), bias, afc)

    size = len(curve.parameters) + 2
    data = BinomialData(partial(probability, level=level), size, k[None], n[None])
    peak = data.highest_mode()
    posterior = data.posterior(peak, enough=2000)
    # The check asks whether a condition's trials would move its threshold off the curve.
    p, raised = (probability(peak.at[..., None], level * f)[0, :, 0] for f in (1, 1.01))
    check = data.check(
        peak, x, 100 * (raised - p) / (p * (1 - p)), options.diagnostics, options.seed
    )

    contradiction = below_chance_overall(k, n, afc) or _falling(parts)
    medians = _medians(posterior, curve.threshold(posterior.points, values))
    beyond = [_beyond(each, level) for each in medians]
    reasons = [reason for reason in beyond if reason]
    problem = contradiction or too_few_trials(n)
    if not problem and 2 * len(reasons) > len(values):
        problem = f"in most conditions {reasons[0]}"
    thresholds = [
        ConditionThreshold(
            float(value),
            Estimate(None, reason=problem or reason) if problem or reason else median,
            None if contradiction or not (problem or reason) else median,
            separate(float(value)),
        )
        for value, median, reason in zip(values, medians, beyond, strict=True)
    ]
    last = posterior.points[:, -2:]
    bias, lapse = _medians(posterior, np.stack([BIAS_SD * last[:, 0], lapse_rate(last[:, 1])], 1))
    return CurveResult(
        options=options,
        curve=curve,
        posterior=posterior,
        medians=None if contradiction else _parameters(curve, posterior),
        thresholds=thresholds,
        lapse=Estimate.missing("no curve could be fitted") if contradiction else lapse,
        interval_bias=bias if ordered and not contradiction else None,
        check=check,
        problem=problem,
        n_trials=int(n.sum()),
        warnings=[],
    )


def _falling(conditions: Sequence[Rows]) -> str | None:
    """The reason to give if, over all the conditions, higher levels are clearly the harder ones."""
    trends = [trend(rows.n_correct, rows.n_trials) for rows in conditions]
    if sum(trends) / np.sqrt(len(trends)) > -_CLEAR_FALL:
        return None
    return "the responses fall as the level rises, and a curve needs higher levels to be easier"


def _medians(posterior: Posterior, draws: NDArray) -> list[Estimate]:
    return [Estimate.of(*each) for each in posterior.quantiles(draws)[:, 0].T]


def _parameters(curve: Curve, posterior: Posterior) -> list[Estimate]:
    points = posterior.points
    sd = np.sqrt(posterior.mean(points**2) - posterior.mean(points) ** 2)[0]
    found = _medians(posterior, np.concatenate(curve.values(points), 1))
    reason = "the data say little about it, so the value comes mostly from the prior"
    return [
        Estimate(each.value, each.ci, reason if sd[i] > _UNMEASURED else None)
        for i, each in enumerate(found)
    ]


def _beyond(threshold: Estimate, level: NDArray) -> str | None:
    low, high = np.array(threshold.ci, float)
    if low > level.max():
        return "the threshold lies above the highest level tested"
    return "the threshold lies below the lowest level tested" if high < level.min() else None


def _separate(every: DataFrame, options: CurveOptions, value: float) -> Estimate:
    if not len(table := every.loc[numbers(every, options.over) == value]):
        return NO_TRIALS
    try:
        own = {"afc": options.afc, "sigmoid": "weibull", "direction": "rising"}
        return fit_function(table, **own, dprimes=(), percent_correct=()).threshold
    except TooFewLevels as error:
        return Estimate.missing(str(error))
