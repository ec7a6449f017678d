"""What the comparison of MLDS and 2-IFC returns."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from ..inference.checks import POOR_FIT_P
from ..inference.standards import dprime_label
from ..results import (
    THRESHOLD,
    AsCurve,
    Chart,
    Estimate,
    Kind,
    Quantity,
    Result,
    Summary,
    Table,
    plain,
)
from .charts import charts
from .compared import Compared

_MISSING = {
    (True, False): "mlds_missing",
    (False, True): "two_ifc_missing",
    (True, True): "both_missing",
}
_METHODS = (
    "The factor k from the difference scale to d′ was estimated from the 2-IFC trials, with "
    "proportion correct Φ(k Δψ/√2), their own lapses and interval bias, and the scale's posterior "
    "as the prior of ψ. It is a posterior median, with an equal-tailed 95% credible interval. "
    "Thresholds from the two methods were said to agree when either lay in the other's 95% "
    "interval (Aguilar, Wichmann & Maertens, 2017)."
)
_WEAK_TEST = "Most thresholds agree even where the factor is far from 2, so judge by the factor."
_FACTOR = Kind("factor", "Factor from the scale to d′", scale="log")
_AGREEMENT = Kind("agreement", "Agreement", scale="bounded")
_THRESHOLD = replace(THRESHOLD, curve=AsCurve())
"""Both methods' at the same standards, which a group's page sets side by side."""


@dataclass(frozen=True, repr=False, eq=False)
class ComparisonResult(Compared, Result):
    def tally(self) -> dict[str, int]:
        gaps = Counter((p.mlds.value is None, p.two_ifc.value is None) for p in self.pairs)
        return {
            "compared": len(self.compared),
            "agree": sum(bool(pair.agrees) for pair in self.compared),
            "mlds_narrower": sum(bool(p.widths[0] < p.widths[1]) for p in self.compared),
            **{name: gaps[which] for which, name in _MISSING.items()},
        }

    def to_dict(self) -> dict[str, Any]:
        return plain(
            {
                "method": "comparison",
                "factor": self.factor.estimate,
                "p_factor_is_2": self.factor.p_two,
                "p_one_factor_fits": self.factor.p_fit,
                "correlation": self.factor.correlation,
                "lapse": self.factor.lapse,
                "thresholds": self.pairs,
                "counts": self.tally(),
                "agreement": self._agreement().value,
                "warnings": self.warnings,
            }
        )

    def charts(self) -> list[Chart]:
        return charts(self)

    def quantities(self) -> list[Quantity]:
        factor = Quantity(_FACTOR, self.factor.estimate, main=True)
        positive = bool(self.mlds.levels[0] >= 0)
        thresholds = [
            Quantity(
                _THRESHOLD,
                estimate,
                p.standard,
                f"{method}, {dprime_label(p.dprime)}",
                dprime=p.dprime,
                positive=positive,
            )
            for p in self.pairs
            if abs(p.dprime) == 1
            for method, estimate in (("MLDS", p.mlds), ("2-IFC", p.two_ifc))
        ]
        return [factor, Quantity(_AGREEMENT, self._agreement()), *thresholds]

    def summary(self) -> Summary:
        tally, factor = self.tally(), self.factor
        words = {True: "yes", False: "no", None: ""}
        rows = [
            [
                f"{p.standard:g}",
                dprime_label(p.dprime),
                *("none" if e.value is None else e.figures for e in (p.mlds, p.two_ifc)),
                words[p.agrees],
            ]
            for p in self.pairs
        ]
        totals = [
            ["Obtained by both methods", str(tally["compared"])],
            ["… and in agreement", str(tally["agree"])],
            ["… and with the narrower interval from MLDS", str(tally["mlds_narrower"])],
            ["Not obtainable from MLDS alone", str(tally["mlds_missing"])],
            ["Not obtainable from 2-IFC alone", str(tally["two_ifc_missing"])],
            ["Not obtainable from either", str(tally["both_missing"])],
        ]
        rescaling = [["Factor", str(factor.estimate)]]
        if factor.estimate.value is not None:
            tests = (("p that it is 2", factor.p_two), ("p that one factor fits", factor.p_fit))
            rescaling += [[name, f"{p:.2g}"] for name, p in tests if p is not None]
            rescaling.append(["Correlation ρ that would explain it", str(factor.correlation)])
        verdict, trusted = self._verdict()
        return Summary(
            "MLDS against 2-IFC",
            self.headline(),
            verdict,
            trusted and self.mlds.verdict.trusted,
            [
                Table("Factor from the scale to d′", ["Quantity", "Value"], rescaling),
                Table(
                    f"Thresholds: {self.mlds.axis_label}, with 95% intervals",
                    ["Standard", "Performance", "MLDS", "2-IFC", "Agree"],
                    rows,
                ),
                Table("Thresholds compared", ["Thresholds", "Count"], totals, [_WEAK_TEST]),
            ],
            _METHODS,
        )

    def _agreement(self) -> Estimate:
        if not self.compared:
            return Estimate.missing("no threshold was obtained by both methods")
        return Estimate(self.tally()["agree"] / len(self.compared))

    def _verdict(self) -> tuple[str, bool]:
        factor = self.factor
        if factor.estimate.value is None or factor.p_two is None:
            return f"The factor cannot be estimated: {factor.estimate.reason}.", False
        if factor.p_fit is not None and factor.p_fit < POOR_FIT_P:
            text = f"No one factor makes the scale predict the 2-IFC data (p = {factor.p_fit:.2g})"
            return f"{text}; the noise may change with the level. Take it as an average.", False
        if factor.p_two >= 0.05:
            return f"The data are consistent with the factor 2 (p = {factor.p_two:.2g}).", True
        finer = "finer" if factor.estimate.value < 2 else "coarser"
        return (
            f"The factor is not 2 (p = {factor.p_two:.2g}): with 2, MLDS predicts {finer} "
            "discrimination than 2-IFC finds."
        ), True
