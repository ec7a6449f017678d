"""What the fit of a curve returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..numerics.refit_test import Check
from ..numerics.sampling import Posterior
from ..psychometric.forced_choice import INTERVAL_BIAS, POOR_FIT_P, bias_in_words, too_many_lapses
from ..results import (
    LAPSE,
    LEVEL,
    AsCurve,
    Estimate,
    Kind,
    Notes,
    Quantity,
    Result,
    Summary,
    Table,
    plain,
)
from .options import CurveOptions
from .shapes import OVER, ContrastSensitivity, Curve

ON_CURVE = Kind("curve_threshold", "Threshold on the curve", LEVEL, "log")
SENSITIVITY = "Sensitivity (1 / threshold)"


@dataclass(frozen=True)
class ConditionThreshold:
    x: float
    estimate: Estimate
    """Read from the curve."""
    unchecked: Estimate | None
    """The posterior median, where the estimate is withheld because the data are weak."""
    separate: Estimate
    """From a Weibull fitted to this condition alone."""

    def to_dict(self) -> dict[str, Any]:
        return plain({"x": self.x, "curve": self.estimate, "separate": self.separate})


@dataclass(frozen=True, repr=False, eq=False)
class CurveResult(Result):
    options: CurveOptions
    curve: Curve
    posterior: Posterior
    medians: list[Estimate] | None
    """Of the curve's parameters, however weak the data. `None` if they contradict the model."""
    thresholds: list[ConditionThreshold]
    lapse: Estimate
    """The share of random answers."""
    interval_bias: Estimate | None
    check: Check | None
    problem: str | None
    """Why the data determine no curve."""
    n_trials: int
    warnings: list[str]

    @property
    def axis_label(self) -> str:
        return self.options.axis_label

    @property
    def over_name(self) -> str:
        return self.options.over_name or self.options.over

    @property
    def over_label(self) -> str:
        return self.over_name + f" ({self.options.over_unit})" * bool(self.options.over_unit)

    @property
    def log_levels(self) -> bool:
        return True

    @property
    def performance(self) -> str:
        return f"{50 + 50 / self.options.afc:.3g}% correct before lapses"

    @property
    def parameters(self) -> dict[str, Estimate]:
        return {each.kind.name: each.estimate for each in self._parameters()}

    def to_dict(self) -> dict[str, Any]:
        names = "n_trials performance parameters thresholds lapse interval_bias check warnings"
        own = {name: plain(getattr(self, name)) for name in names.split()}
        return {"curve": self.options.kind, "over": self.options.over, **own}

    def quantities(self) -> list[Quantity]:
        reciprocal = SENSITIVITY if isinstance(self.curve, ContrastSensitivity) else None
        kind = replace(ON_CURVE, curve=AsCurve(along=self.over_label, reciprocal=reciprocal))
        return [
            *self._parameters(),
            *self._observer(),
            *(
                Quantity(kind, t.estimate, t.x, self.performance, unchecked=t.unchecked)
                for t in self.thresholds
            ),
        ]

    def _parameters(self) -> list[Quantity]:
        found = []
        for i, kind in enumerate(self.curve.parameters):
            if kind.unit == OVER:
                kind = replace(kind, unit=self.options.over_unit)
            median, main = self.medians[i] if self.medians else None, i < self.curve.main
            if median and not self.problem:
                found.append(Quantity(kind, median, main=main))
            else:
                missing = Estimate.missing("no curve could be fitted")
                found.append(Quantity(kind, missing, main=main, unchecked=median))
        return found

    def _observer(self) -> list[Quantity]:
        found = {LAPSE: self.lapse, INTERVAL_BIAS: self.interval_bias}
        return [Quantity(kind, estimate) for kind, estimate in found.items() if estimate]

    def summary(self) -> Summary:
        fits, careless = not self.check or self.check.p >= POOR_FIT_P, too_many_lapses(self.lapse)
        if self.problem:
            verdict = f"No curve: {self.problem}."
        elif not self.check:
            verdict = "The fit was not tested."
        elif fits:
            verdict = f"The curve describes the thresholds (simulated p = {self.check.p:.2g})."
        else:
            verdict = (
                f"The thresholds depart from the curve by more than chance (p = {self.check.p:.2g})"
                ". Its intervals are then too narrow: look at the separate thresholds."
            )
        bias = ", a bias towards one interval" if self.interval_bias else ""
        return Summary(
            self.curve.title,
            self.headline(),
            verdict + careless + bias_in_words(self.interval_bias),
            fits and not careless and not self.problem,
            self._tables(),
            f"One curve over {self.over_name.lower()} was fitted to the trials of all conditions. "
            f"{self.curve.formula} The conditions shared its parameters{bias} and a lapse rate. "
            "Estimates are posterior medians, with equal-tailed 95% credible intervals.",
            self.check.p if self.check and not (careless or self.problem) else None,
        )

    def _tables(self) -> list[Table]:
        notes, own = Notes(), Notes()
        parameters = [
            [q.kind.title, notes.cell(q.estimate), "" if q.kind.unit == LEVEL else q.kind.unit]
            for q in (*self._parameters(), *self._observer())
        ]
        thresholds = [
            [f"{t.x:g}", own.cell(t.estimate), own.cell(t.separate)] for t in self.thresholds
        ]
        return [
            Table(
                f"Estimates from {self.n_trials} trials",
                ["quantity", "estimate [95% interval]", "unit"],
                parameters,
                notes.lines(),
            ),
            Table(
                f"Thresholds ({self.performance}): {self.axis_label}",
                [self.over_label, "on the curve", "fitted separately"],
                thresholds,
                own.lines(),
            ),
        ]
