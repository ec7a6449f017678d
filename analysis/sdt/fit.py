"""Signal detection analysis of one table of yes/no or rating trials."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..options import takes
from ..psychometric.design import LEAST_LEVELS
from ..results import Estimate
from .options import SdtOptions
from .ratings import fit_ratings
from .result import SdtResult
from .roc import Roc, name_of, roc_of
from .thresholds import detection_thresholds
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
    if trials.signal.all():
        raise InputError(
            "there are no noise trials (signal = 0), so there is no false-alarm rate. For a "
            "function of the hits alone, use fit psychometric --yes-no"
        )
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
            rocs += [_rating_roc(trials, index, name, table, options) for name, table in blocks]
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


def _rating_roc(
    trials: Trials, level: int, block: str | None, counts: NDArray, options: SdtOptions
) -> Roc:
    roc = roc_of(trials.levels[level], block, counts[:, None])
    if options.method == "ml" or not roc.can_allow_lapses:
        return roc
    rows = (trials.block == trials.blocks.index(block)) & np.isin(trials.level, [-1, level])
    answers, slope_free = trials.answers(trials.signal, rows), roc.unequal is not None
    return roc.allowing_lapses(fit_ratings(answers, slope_free, options.diagnostics, options.seed))


def _warnings(points: list[OperatingPoint], rocs: list[Roc]) -> list[str]:
    found = []
    if corrected := sum(point.corrected for point in points):
        where = f"In {corrected} of {len(points)} tables of counts" if len(points) > 1 else "Here"
        found.append(f"{where} {CORRECTED}. Such a d′ depends on the number of trials.")
    for roc in rocs:
        where = f" ({name_of(roc)})" if len(rocs) > 1 else ""
        if roc.dprime.value is None:
            found.append(f"No d′{where}: {roc.dprime.reason}.")
        elif roc.is_reversed:
            found.append(f"d′ is clearly negative{where}. Were the keys or the ratings swapped?")
        elif roc.dprime.reason and not points:
            found.append(f"d′{where} is only a bound: {roc.dprime.reason}.")
        if roc.equal and not roc.unequal and len(roc.hit_rates) > 1:
            found.append(f"The ROC's slope cannot be estimated{where}, so A_z assumes it is 1.")
    return found
