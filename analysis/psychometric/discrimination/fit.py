"""Fit 2-IFC discrimination to a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...errors import InputError
from ...options import takes
from ..options import DiscriminationOptions
from .joint import fit_jointly
from .pairs import Pairs, read_pairs
from .result import DiscriminationResult
from .separate import fit_separately

if TYPE_CHECKING:
    from pandas import DataFrame


@takes(DiscriminationOptions)
def fit_discrimination(table: DataFrame, options: DiscriminationOptions) -> DiscriminationResult:
    """Fit `standard,level,correct`, a row a trial, with `test_position` if it is known.

    Trials at the standard itself are left out.
    """
    dprimes = sorted({abs(dprime) for dprime in options.dprimes})
    if not all(0 < dprime < 10 for dprime in dprimes):
        raise InputError(f"each d′ must lie between 0 and 10, unlike those in {options.dprimes}")
    if options.separate or options.sigmoid:
        answers = read_pairs(table.drop(columns="previous_key", errors="ignore"))
        return fit_separately(Pairs.of(answers), dprimes, options)
    return fit_jointly(read_pairs(table, options.in_order), dprimes, options)
