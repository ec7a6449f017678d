"""One observer's thresholds from MLDS beside those from 2-IFC."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..mlds.result import MldsResult
from ..psychometric.discrimination.result import DiscriminationResult
from ..results import Estimate
from .agreement import ThresholdPair
from .factor import Factor, estimate_factor
from .result import ComparisonResult


def compare_thresholds(
    mlds_result: MldsResult, discrimination_result: DiscriminationResult
) -> ComparisonResult:
    """Compare at the 2-IFC experiment's standards and d′s, whichever the scale was fitted with."""
    wanted = discrimination_result.thresholds
    if not wanted:
        raise InputError("the 2-IFC result has no thresholds to compare; give it some dprimes")
    sizes = sorted({abs(each.dprime) for each in wanted})
    read = mlds_result.thresholds_at(discrimination_result.standards, sizes)
    own = mlds_result.thresholds or []
    scaled = {(each.standard, each.dprime): each.estimate for each in (*read, *own)}
    pairs = [
        ThresholdPair(each.standard, each.dprime, scaled[each.standard, each.dprime], each.estimate)
        for each in wanted
    ]

    trials, (low, high) = discrimination_result.pairs, mlds_result.levels[[0, -1]]
    both = np.array([trials.standard, trials.level])
    # Levels are logged to six digits.
    slack = 1e-6 * (high - low)
    inside = trials[(both.min(0) >= low - slack) & (both.max(0) <= high + slack)]
    warnings = []
    if (scale := mlds_result.posterior) is None:
        factor = Factor(Estimate.missing(mlds_result.unusable or "the scale does not rise"))
    else:
        factor = estimate_factor(scale, inside)
        if left_out := int(trials.n_trials.sum() - inside.n_trials.sum()):
            warnings.append(
                f"The factor leaves out {left_out:,} 2-IFC trials whose levels lie outside the "
                "range of the scale."
            )
    if not mlds_result.verdict.trusted:
        warnings.append(f"The comparison rests on a doubtful scale. {mlds_result.verdict.text}")
    return ComparisonResult(pairs, factor, inside, mlds_result, discrimination_result, warnings)
