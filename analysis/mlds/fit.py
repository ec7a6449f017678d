"""Fit a difference scale to one observer's triads or quadruples."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..options import takes
from ..words import list_numbers
from .bayes import fit_posterior
from .judgments import Judgments, read_judgments
from .options import MldsOptions
from .reference.fit import fit_plain
from .result import MldsResult

if TYPE_CHECKING:
    from pandas import DataFrame


@takes(MldsOptions)
def fit(table: DataFrame, options: MldsOptions) -> MldsResult:
    """Fit the columns s1, s2, s3[, s4] and response (1: the second pair as listed differs more)."""
    judgments = read_judgments(table, options.levels, options.in_order)
    result = (fit_plain if options.method == "ml" else fit_posterior)(judgments, options)
    return replace(result, warnings=result.warnings + _warnings(judgments, options))


def _warnings(judgments: Judgments, options: MldsOptions) -> list[str]:
    warnings = []
    if n := judgments.out_of_order:
        warnings.append(
            f"In {n} of {len(judgments.row)} triads s2 does not lie between s1 and s3. They were "
            "fitted as (s1, s2) against (s2, s3); check that the columns are in the order shown."
        )
    if options.levels is not None and len(unseen := np.setdiff1d(options.levels, judgments.levels)):
        warnings.append(f"No trial shows these levels, which are left out: {list_numbers(unseen)}.")
    if options.standards is not None and options.link != "probit":
        warnings.append(
            f"Thresholds need the probit link; the {options.link} scale has no units of d′."
        )
    intervals = options.scale_interval, options.threshold_interval
    if options.method == "bayes" and (options.bootstrap or intervals != ("bca", "inversion")):
        warnings.append(
            "The intervals come from the posterior. For bootstrap intervals, add --method ml."
        )
    return warnings
