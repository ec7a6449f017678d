"""Fit one psychophysical function to detection and to discrimination from several standards."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..tables.columns import numbers
from .options import Bounds, Starts
from .pipeline import BOOTSTRAP, analyse
from .result import IndecisionResult

if TYPE_CHECKING:
    from pandas import DataFrame


def fit_joint(
    table: DataFrame,
    *,
    format: str | None = None,
    never_undecided: bool = False,
    errors: str | Sequence[int] = "auto",
    bounds: Bounds | None = None,
    starts: Starts | None = None,
    bootstrap: int = BOOTSTRAP,
    seed: int = 0,
    axis_label: str = "Level",
) -> IndecisionResult:
    """Like `fit`, for a table that also has `standard`, missing (or −∞) in detection.

    Test and standard share μ, so they must differ in level alone. α, β and the error rates are
    common to all standards. Each has its own boundaries, since observers move them between tasks.
    """
    standards = numbers(table, "standard", finite=False)
    return analyse(
        table,
        np.where(np.isneginf(standards), np.nan, standards),
        format=format,
        free_pse=False,
        never_undecided=never_undecided,
        errors=errors,
        shape="auto",
        bounds=bounds,
        starts=starts,
        bootstrap=bootstrap,
        seed=seed,
        axis_label=axis_label,
    )
