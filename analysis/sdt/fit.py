"""Signal detection analysis of one table of yes/no or rating trials."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..options import takes
from ..psychometric.fit import fit as fit_function
from ..psychometric.readings import Threshold
from ..psychometric.result import PsychometricResult
from ..results import Estimate
from .options import SdtOptions
from .result import SdtResult, name_of
from .roc import Roc, roc_of
from .thresholds import LEAST_LEVELS, DetectionThreshold, blank_of, detection_thresholds
from .trials import Trials, read_trials
from .yes_no import CORRECTED, OperatingPoint, operating_point

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROCS = 200
_MANY_LEVELS = 12
_FEW_TRIALS = 20


@takes(SdtOptions)
def fit(table: DataFrame, options: SdtOptions) -> SdtResult:
    """Fit `signal,response` (a row a trial) or `rating,n_noise,n_signal`.

    A response is 0/1, or a rating that rises with "signal". Optional columns `level` and
    `criterion_block` keep signal strengths and criteria apart.
    """
    trials, warnings = read_trials(table), []
    graded = not trials.rated and trials.share_noise and len(trials.levels) >= LEAST_LEVELS
    thresholds = detection_thresholds(trials, options) if graded else []
    functions = _functions(trials, thresholds, options) if graded else {}
    if trials.signal.all() and not functions:
        raise InputError("there are no noise trials (signal = 0), so there is no false-alarm rate")
    shown = np.arange(len(trials.levels))
    if len(shown) > _MANY_LEVELS:
        signal = trials.signal == 1
        shown = shown[np.bincount(trials.level[signal], trials.weight[signal]) >= _FEW_TRIALS]
        if left_out := len(trials.levels) - len(shown):
            warnings.append(
                f"{left_out} of {len(trials.levels)} levels have under {_FEW_TRIALS} signal "
                "trials, and get no d′ of their own."
            )
    if len(shown) * (len(trials.blocks) if trials.rated else 1) > MOST_ROCS:
        raise InputError(f"these levels and blocks make more than the {MOST_ROCS} ROCs allowed")
    points, rocs = [], []
    for index in shown.tolist():
        level, counts = trials.levels[index], trials.counts(index)
        blocks = [
            (name, counts[:, i]) for i, name in enumerate(trials.blocks) if counts[1, i].any()
        ]
        if trials.rated:
            lapses = options.method == "bayes"
            rocs += [roc_of(level, name, table[:, None], lapses) for name, table in blocks]
        else:
            points += [operating_point(level, name, table) for name, table in blocks]
            rocs.append(roc_of(level, None, counts))
    if not trials.rated and 1 < trials.responses[1] < np.inf:
        no, yes = trials.responses
        warnings.append(f"Only two responses occur: {no:g} was read as no, and {yes:g} as yes.")
    warnings += _warnings(points, rocs)
    for each in thresholds:
        if reason := each.threshold.reason:
            block = f" in block {each.criterion_block}" if each.criterion_block else ""
            what = "No threshold" if each.threshold.value is None else "Threshold"
            warnings.append(f"{what} at {each.performance}{block}: {reason}.")
    return SdtResult(
        **_overall(trials, points, rocs),
        format="rating" if trials.rated else "yes-no",
        n_trials=int(trials.weight.sum()),
        categories=trials.categories(),
        points=points,
        rocs=rocs,
        thresholds=thresholds,
        functions=functions,
        warnings=warnings,
        axis_label=options.axis_label,
    )


def _overall(trials: Trials, points: list[OperatingPoint], rocs: list[Roc]) -> dict[str, Estimate]:
    """The numbers that hold for the whole table. An average over levels or criteria would not."""
    names = "dprime", "auc", "az", "d_a"
    if len(trials.levels) > 1 or len(rocs) > 1:
        each = "signal level" if len(trials.levels) > 1 else "criterion block"
        why = Estimate.missing(f"each {each} has its own")
        return dict.fromkeys([*names, "criterion", "beta"], why)
    overall = {name: getattr(rocs[0], name) for name in names}
    if len(points) == 1:
        return overall | {
            name: getattr(points[0], name) for name in ("dprime", "criterion", "beta")
        }
    why = Estimate.missing(f"each {'rating boundary' if trials.rated else 'block'} has its own")
    return overall | {"criterion": why, "beta": why}


def _functions(
    trials: Trials, thresholds: list[DetectionThreshold], options: SdtOptions
) -> dict[str | None, PsychometricResult]:
    """P(yes) against level in each block, for its halfway point and width."""
    from pandas import DataFrame

    levels, blank = np.array([0, *trials.levels], float), blank_of(trials, options)
    from_zero = blank == 0 and levels[1] > 0
    functions = {}
    for i, block in enumerate(trials.blocks):
        own = [each for each in thresholds if each.criterion_block == block]
        yes, n = trials.yes_by_level(i)
        # The noise trials are catch trials only at the foot of a function that rises from 0.
        catch = from_zero and not any(each.model.falling for each in own)
        n[0] *= catch
        if np.count_nonzero(n[1:]) >= LEAST_LEVELS:
            function = fit_function(
                DataFrame({"level": levels, "n_correct": yes, "n_trials": n}).loc[n > 0],
                yes_no=True,
                sigmoid="weibull" if from_zero else "gumbel" if blank is None else "normal",
                direction="rising" if catch else "auto",
                diagnostics=options.diagnostics,
                seed=options.seed,
                axis_label=options.axis_label,
            )
            # A sigmoid's own d′ would take every false alarm for the criterion's.
            at_dprime = [
                Threshold(q.performance or "", q.estimate, dprime=q.dprime, unchecked=q.unchecked)
                for q in map(DetectionThreshold.quantity, own)
            ]
            functions[block] = replace(function, thresholds=at_dprime)
    return functions


def _warnings(points: list[OperatingPoint], rocs: list[Roc]) -> list[str]:
    found = []
    if corrected := sum(point.corrected for point in points):
        where = f"In {corrected} of {len(points)} tables of counts" if len(points) > 1 else "Here"
        found.append(f"{where} {CORRECTED}. Such a d′ depends on the number of trials.")
    for roc in rocs:
        where = f" ({name_of(roc)})" if len(rocs) > 1 else ""
        if roc.dprime.value is None:
            found.append(f"No d′{where}: {roc.dprime.reason}.")
        elif (roc.dprime.ci[1] or 0) < 0:
            found.append(f"d′ is clearly negative{where}. Are the keys or the ratings reversed?")
        elif roc.dprime.reason and not points:
            found.append(f"d′{where} is only a bound: {roc.dprime.reason}.")
        if roc.equal and not roc.unequal and len(roc.hit_rates) > 1:
            found.append(f"The ROC's slope cannot be estimated{where}, so A_z assumes it is 1.")
    return found
