"""What the fit of a curve returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..inference.result import ModelResult, estimates_table
from ..results import (
    LEVEL,
    AsCurve,
    Chart,
    Estimate,
    Kind,
    Notes,
    Quantity,
    Summary,
    Table,
    plain,
    quantity_tables,
)
from ..words import with_unit
from .charts import SENSITIVITY, draw_curve, draw_ellipse
from .model import ON_CURVE
from .options import CurveOptions
from .shape_checks import ConditionThreshold, allowing_a_circle, claimed_dip, dip, missed
from .shapes import OVER, ContrastSensitivity, Curve, Dipper, Ellipse

DIP = Kind("dip", "Threshold in the dip, as a share of the first", scale="log")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CurveResult(ModelResult):
    options: CurveOptions
    curve: Curve
    thresholds: list[ConditionThreshold]
    alone: bool = False
    """True unless a report has each condition's own fit beside it."""

    @property
    def misses(self) -> list[float]:
        """The values of the condition whose own thresholds the curve clearly misses."""
        return [each.x for each in missed(self.thresholds)]

    @property
    def dip(self) -> Estimate | None:
        """Of a dipper: the separate thresholds in its dip, over that at the lowest pedestal."""
        return dip(self.thresholds) if isinstance(self.curve, Dipper) else None

    def _objections(self) -> list[str]:
        said = []
        if far := missed(self.thresholds):
            gaps = (20 * (each.bands[0, 0] - each.bands[1, 0]) / np.log(10) for each in far)
            at = ", ".join(f"{t.x:g} (by {gap:+.1f} dB)" for t, gap in zip(far, gaps, strict=True))
            said.append(f"The curve misses the separate thresholds at {at}: use those.")
        if (own := self.dip) and claimed_dip(self.thresholds) and not (own.ci[1] or 1) < 1:
            seen = own.reason or f"there they are {own.figures} of the first"
            said.append(
                f"The separate thresholds do not show the curve's dip ({seen}). The formula ties"
                " the dip to the steepness of the psychometric functions, so it is no finding."
            )
        return said

    def summary(self) -> Summary:
        found = super().summary()
        if self.problem or not (said := self._objections()):
            return found
        verdict = " ".join([*said, *[found.verdict] * (not found.trusted)])
        return replace(found, verdict=verdict, trusted=False, misfit_p=None)

    def headline(self) -> str:
        rows = [({}, q, "") for q in self.quantities() if q.main and q.level is None]
        tables = quantity_tables("The curve", rows, self.axis_label)
        return "\n\n".join(map(str, [self._thresholds(), *tables]))

    @property
    def over_label(self) -> str:
        return with_unit(self.options.over_name or self.options.over, self.options.over_unit)

    @property
    def log_levels(self) -> bool:
        return True

    @property
    def performance(self) -> str | None:
        return next(q.performance for q in self.quantities() if q.kind == ON_CURVE)

    @property
    def parameters(self) -> dict[str, Estimate]:
        names = {kind.name for kind in self.curve.parameters}
        return {q.name: q.estimate for q in self._estimates if q.name in names}

    @cached_property
    def _estimates(self) -> list[Quantity]:
        is_ellipse = isinstance(self.curve, Ellipse)
        return allowing_a_circle(self.inference) if is_ellipse else self.inference.quantities

    def to_dict(self) -> dict[str, Any]:
        names = "performance", "thresholds", "parameters", "misses", "dip"
        own = {name: getattr(self, name) for name in names} | {"trusted": self.summary().trusted}
        shared = {k: v for k, v in super().to_dict().items() if k not in {*self.parameters, *own}}
        return {"curve": self.options.kind, "over": self.options.over, **plain(own), **shared}

    def quantities(self) -> list[Quantity]:
        reciprocal = SENSITIVITY if isinstance(self.curve, ContrastSensitivity) else None
        drawn = AsCurve(True, self.over_label, reciprocal)
        # Thresholds that do not assume the shape come first, if most conditions have one.
        own = self.alone and 2 * sum(t.testable for t in self.thresholds) > len(self.thresholds)
        kinds = {ON_CURVE: replace(ON_CURVE, curve=replace(drawn, leads=not own))}
        over = (kind for kind in self.curve.parameters if kind.unit == OVER)
        kinds |= {kind: replace(kind, unit=self.options.over_unit) for kind in over}
        found = (replace(q, kind=kinds.get(q.kind, q.kind)) for q in self._estimates)
        *others, last = sorted(found, key=lambda q: q.kind == ON_CURVE)
        apart = Kind("threshold", "Threshold", LEVEL, "log", drawn)
        separate = [
            Quantity(apart, t.separate, t.x, last.performance, main=True) for t in self.thresholds
        ]
        dips = [Quantity(DIP, self.dip)] if self.dip else []
        return [*separate * own, *others, last, *dips]

    def tables(self) -> list[Table]:
        own = estimates_table([q for q in self.quantities() if q.level is None], self.n_trials)
        return [*[self._thresholds()] * (not self.alone), own]

    def _thresholds(self) -> Table:
        notes, misses = Notes(), self.misses
        rows = [
            [f"{t.x:g}", notes.cell(t.separate), notes.cell(t.estimate, "missed" * (t.x in misses))]
            for t in self.thresholds
        ]
        header = [self.over_label, "fitted separately", "on the curve"]
        return Table(
            f"Thresholds ({self.performance}): {self.axis_label}", header, rows, notes.lines()
        )

    def charts(self) -> list[Chart]:
        caption = (
            "The curve, fitted to all the trials, with its 95% band. Points are the thresholds of "
            "the conditions that have enough trials to be fitted separately, with 95% intervals."
        )
        separate = {each.x: each.separate for each in self.thresholds}
        what = "JND" if self.options.equal_asymptotes else "Threshold"
        labels = self.over_label, f"{what}: {self.axis_label}"
        how = draw_curve
        if isinstance(self.curve, Ellipse):
            how, caption = draw_ellipse, f"{caption} Each axis has its own scale."
        draw = partial(how, self.curve, self.inference, separate, labels)
        return [Chart("curve", caption, draw)]
