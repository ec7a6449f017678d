"""Fit the indecision model to detection, or to discrimination from one standard."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..tables.columns import numbers
from .options import Bounds, Starts
from .pipeline import BOOTSTRAP, analyse
from .result import IndecisionResult
from .table import from_paper_table

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["fit", "from_paper_table"]


def fit(
    table: DataFrame,
    *,
    format: str | None = None,
    detection: bool = False,
    standard: float | None = None,
    free_pse: bool = False,
    never_undecided: bool = False,
    errors: str | Sequence[int] = "auto",
    shape: str = "auto",
    bounds: Bounds | None = None,
    starts: Starts | None = None,
    bootstrap: int = BOOTSTRAP,
    seed: int = 0,
    axis_label: str = "Level",
) -> IndecisionResult:
    """Fit by maximum likelihood, with profile-likelihood intervals.

    `table` has `level` and `test_position` (1 or 2), and either `n_first`, `n_undecided` and
    `n_second` (same counts as undecided, different as second) or a `response` for each trial.
    Levels are fitted as they are, so take the logarithm of contrast first.

    format: "ternary", "2afc" or "same-different"; by default, as the responses suggest.
    detection, standard: give one. With neither, the table's `standard` column decides.
    free_pse: let test and standard have different psychophysical functions.
    never_undecided: assume δ1 = δ2, in 2AFC.
    errors: "auto", "none", "full", "I,J", "best-bic", "best-likelihood", "common" (one rate
        for all judgments) or "common-decided" (one for F and S, none for U).
    shape: of μ in discrimination: "linear", "curved", or "auto" to let the data decide.
    bounds: (lower, upper) for any of alpha, beta, pse, delta1, width and epsilon.
    starts: values of those and kappa, tried in every combination beside the fit's own.
    bootstrap: data sets simulated for the goodness-of-fit p. For a quick fit, such as the two
        shown beneath a 2AFC session's psychometric function, pass 0 and change nothing else:
        estimates and intervals stay the same, and a gross misfit is still caught, by χ².
    """
    level = _standard(table, detection, standard)
    if free_pse and math.isnan(level):
        raise InputError("detection has no PSE to free; give a standard instead")
    return analyse(
        table,
        np.full(len(table), level),
        format=format,
        free_pse=free_pse,
        never_undecided=never_undecided,
        errors=errors,
        shape=shape,
        bounds=bounds,
        starts=starts,
        bootstrap=bootstrap,
        seed=seed,
        axis_label=axis_label,
    )


def _standard(table: DataFrame, detection: bool, standard: float | None) -> float:
    """The standard's level, or NaN in detection, which the paper writes as a standard of −∞."""
    if standard is not None and (not isinstance(standard, Real) or math.isnan(standard)):
        raise InputError(f"the standard must be a number, not {standard!r}")
    if detection and standard not in (None, -math.inf):
        raise InputError("give either detection or a standard, not both")
    listed = np.unique(numbers(table, "standard", finite=False)) if "standard" in table else []
    if len(listed) > 1:
        raise InputError(
            f"the table has {len(listed)} standards; fit them one by one, or use the joint fit"
        )
    if not detection and standard is None and not len(listed):
        raise InputError("say whether this is detection, or give the level of the standard")
    level = math.nan if detection else float(listed[0] if standard is None else standard)
    return math.nan if level == -math.inf else level
