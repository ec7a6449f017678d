"""Fit conjoint measurement to one observer's paired comparisons."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import InputError
from ..options import takes
from .bayes import fit_posterior
from .options import MlcmOptions
from .pairs import read_pairs
from .reference.fit import fit_plain
from .result import MlcmResult

if TYPE_CHECKING:
    from pandas import DataFrame


@takes(MlcmOptions)
def fit(table: DataFrame, options: MlcmOptions) -> MlcmResult:
    """Fit NAME1 and NAME2 for each of `dimensions`, and response (1: the first has more)."""
    if options.levels is not None:
        raise InputError(
            "mlcm takes no --levels: it uses only the order of each dimension's levels"
        )
    names = list(options.dimensions or "AB")
    if options.judged not in (None, *names):
        raise InputError(f"judged is {options.judged}, but must be one of {', '.join(names)}")
    pairs = read_pairs(table, names, options.in_order)
    return (fit_plain if options.method == "ml" else fit_posterior)(pairs, options)
