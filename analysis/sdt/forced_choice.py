"""The area theorem: an ROC's area should equal the proportion correct in 2-IFC."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from ..errors import InputError
from ..inference.chart import draw_at_names
from ..numerics.intervals import Z95, ends, weighted_sum, wilson
from ..plotting import BLUE, GREY, VERMILION
from ..psychometric.design import TooFewLevels
from ..psychometric.fit import fit as fit_function
from ..psychometric.result import FunctionResult
from ..psychometric.table import read_rows
from ..results import Chart, Estimate, Kind, Quantity, Result, Summary, Table, plain
from .result import SdtResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_ENOUGH_TRIALS = 20


@dataclass(frozen=True)
class LevelComparison:
    level: float
    criterion_block: str | None
    az: Estimate
    proportion_correct: Estimate
    source: str
    """Where the proportion comes from: the trials at this level, or the fitted function."""
    difference: Estimate
    """Area minus proportion correct."""


@dataclass(frozen=True, repr=False, eq=False)
class ForcedChoiceResult(Result):
    levels: list[LevelComparison]
    agree: bool | None
    """Whether every difference is within chance, allowing for their number."""
    warnings: list[str]
    axis_label: str

    def to_dict(self) -> dict[str, Any]:
        return plain({"levels": self.levels, "agree": self.agree, "warnings": self.warnings})

    def quantities(self) -> list[Quantity]:
        kind = Kind("area − proportion correct", "ROC area − proportion correct")
        return [Quantity(kind, r.difference, r.level, main=True) for r in self.levels]

    def charts(self) -> list[Chart]:
        caption = "Fitted ROC area and 2-IFC proportion correct at each level, with 95% intervals."
        chart = Chart("forced-choice", caption, partial(_draw, self), (4.6, 3.2))
        return [] if self.agree is None else [chart]

    def summary(self) -> Summary:
        compared = [row for row in self.levels if row.difference.value is not None]
        headline = "No level has both a fitted area and a 2-IFC proportion correct."
        if compared:
            row = max(compared, key=lambda row: abs(row.difference.value or 0))
            headline = (
                f"Area minus proportion correct is {row.difference} at level {row.level:.4g}"
                f"{f', the largest of {len(compared)} differences' if len(compared) > 1 else ''}."
            )
        verdict = {
            True: "The two tasks agree, as signal detection theory predicts.",
            False: "The two tasks differ by more than chance. An interval bias lowers 2-IFC "
            "performance; a drifting criterion lowers the area.",
            None: "The two tasks cannot be compared.",
        }[self.agree]
        rows = [
            [f"{r.level:.4g}", str(r.az), str(r.proportion_correct), r.source, str(r.difference)]
            for r in self.levels
        ]
        header = ["level", "A_z", "2-IFC correct", "from", "difference"]
        return Summary(
            "ROC area and 2-IFC proportion correct",
            headline,
            verdict,
            self.agree is not None,
            [Table("With 95% intervals", header, rows)] if rows else [],
            "The area under each fitted Gaussian ROC was compared with the 2-IFC proportion "
            f"correct at its level: the observed one given {_ENOUGH_TRIALS} trials or more, and "
            "otherwise that of a fitted psychometric function. The interval of each difference "
            "combines the two intervals by Newcombe's method.",
        )


def compare_with_forced_choice(sdt_result: SdtResult, table: DataFrame) -> ForcedChoiceResult:
    """`table` has `level,correct` (or counts) of the same observer's 2-IFC detection trials."""
    level, k, n, _ = read_rows(table, ordered=False)
    function, rows = None, []
    for roc in sdt_result.rocs:
        if roc.level is None and level[0] != level[-1]:
            raise InputError("the yes/no data have no level to match with the 2-IFC levels")
        at = float(level[0]) if roc.level is None else roc.level
        # Levels that were typed twice may differ in their last digits.
        here = np.isclose(level, at, rtol=1e-4, atol=0)
        correct, source = wilson(k[here].sum(), n[here].sum()), f"{n[here].sum():.0f} trials"
        if n[here].sum() < _ENOUGH_TRIALS:
            function = function or _function(table, level[0] >= 0)
            if function and (fitted := function.proportion_at(at)):
                correct, source = fitted, "fitted function"
            elif not here.any():
                correct, source = Estimate.missing("the 2-IFC data do not cover this level"), ""
        difference = _difference(roc.az, correct)
        rows.append(LevelComparison(at, roc.criterion_block, roc.az, correct, source, difference))
    found = np.array([ends(r.difference) for r in rows if r.difference.value is not None])
    agree = None
    if len(found):
        value, low, high = found.T
        reach = np.where(value > 0, value - low, high - value) / Z95
        agree = bool((np.abs(value) <= reach * ndtri(1 - 0.025 / len(found))).all())
    warnings = [
        f"No comparison at level {row.level:.4g}: {row.difference.reason}."
        for row in rows
        if row.difference.value is None
    ]
    return ForcedChoiceResult(rows, agree, warnings, sdt_result.axis_label)


def _function(table: DataFrame, positive: bool) -> FunctionResult | None:
    try:
        sigmoid = "weibull" if positive else "gumbel"
        found = fit_function(table, afc=2, sigmoid=sigmoid, direction="rising")
    except TooFewLevels:
        return None
    return found if isinstance(found, FunctionResult) else None


def _difference(area: Estimate, correct: Estimate) -> Estimate:
    if area.value is None or correct.value is None:
        return Estimate(None, reason=area.reason if area.value is None else correct.reason)
    band = weighted_sum(np.array([ends(area), ends(correct)]), [1, -1])
    return replace(Estimate.of(*band), reason=area.reason)


def _draw(result: ForcedChoiceResult, figure: Figure) -> None:
    axes = figure.subplots()
    rows = [row for row in result.levels if row.difference.value is not None]
    names, correct = [f"{r.level:.3g}" for r in rows], [r.proportion_correct for r in rows]
    draw_at_names(axes, names, [r.az for r in rows], -0.08, color=BLUE, label="area A_z")
    draw_at_names(axes, names, correct, 0.08, color=VERMILION, marker="s", label="2-IFC")
    axes.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
    axes.set(xlabel=result.axis_label, ylabel="Area or proportion correct")
    figure.legend(loc="outside upper center", ncols=2)
