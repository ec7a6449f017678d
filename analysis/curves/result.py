"""What the fit of a curve returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..inference.result import ModelResult
from ..results import LEVEL, AsCurve, Chart, Estimate, Notes, Quantity, Table, plain
from .charts import SENSITIVITY, draw_curve
from .model import ON_CURVE
from .options import CurveOptions
from .shapes import OVER, ContrastSensitivity, Curve


@dataclass(frozen=True)
class ConditionThreshold:
    x: float
    estimate: Estimate
    """Read from the curve."""
    separate: Estimate
    """From a Weibull fitted to this condition alone."""

    def to_dict(self) -> dict[str, Any]:
        return plain({"x": self.x, "curve": self.estimate, "separate": self.separate})


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CurveResult(ModelResult):
    options: CurveOptions
    curve: Curve
    thresholds: list[ConditionThreshold]

    @property
    def over_label(self) -> str:
        name, unit = self.options.over_name or self.options.over, self.options.over_unit
        return f"{name} ({unit})" if unit else name

    @property
    def log_levels(self) -> bool:
        return True

    @property
    def performance(self) -> str | None:
        return next(q.performance for q in self.quantities() if q.kind == ON_CURVE)

    @property
    def parameters(self) -> dict[str, Estimate]:
        return {q.name: q.estimate for q in self.quantities()[: len(self.curve.parameters)]}

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("performance", "parameters", "thresholds")}
        shared = {k: v for k, v in super().to_dict().items() if k not in self.parameters}
        return {"curve": self.options.kind, "over": self.options.over, **plain(own), **shared}

    def quantities(self) -> list[Quantity]:
        reciprocal = SENSITIVITY if isinstance(self.curve, ContrastSensitivity) else None
        kinds = {ON_CURVE: replace(ON_CURVE, curve=AsCurve(True, self.over_label, reciprocal))}
        over = (kind for kind in self.curve.parameters if kind.unit == OVER)
        kinds |= {kind: replace(kind, unit=self.options.over_unit) for kind in over}
        found = (replace(q, kind=kinds.get(q.kind, q.kind)) for q in self.inference.quantities)
        return sorted(found, key=lambda q: q.kind == ON_CURVE)

    def tables(self) -> list[Table]:
        notes, own = Notes(), Notes()
        parameters = [
            [q.kind.title, notes.cell(q.estimate), "" if q.kind.unit == LEVEL else q.kind.unit]
            for q in self.quantities()
            if q.kind != ON_CURVE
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

    def charts(self) -> list[Chart]:
        caption = (
            "The curve, fitted to all the trials, with its 95% band. Points are the thresholds of "
            "the conditions that have enough trials to be fitted separately, with 95% intervals."
        )
        separate = {each.x: each.separate for each in self.thresholds}
        labels = self.over_label, self.axis_label
        draw = partial(draw_curve, self.curve, self.inference, separate, labels)
        return [Chart("curve", caption, draw)]
