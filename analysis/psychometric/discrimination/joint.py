"""The fit of one model to all standards and sides."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...drawing import log_axis
from ...inference.answers import Answers
from ...inference.chart import draw_series
from ...inference.fit import infer
from ...inference.result import ModelResult, estimates_table
from ...inference.standards import StandardThreshold
from ...results import THRESHOLD, Estimate, Quantity, Table, plain
from ..options import DiscriminationOptions
from .charts import STYLES
from .model import AREA_TOP, EXPONENT, KNOTS, JointModel
from .pairs import Pairs
from .result import AREA, ONE_SIDED, OUT_OF_REACH, DiscriminationResult, with_shares

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class JointResult(DiscriminationResult, ModelResult):
    model: JointModel

    @property
    def exponent(self) -> Estimate | None:
        return self.inference.estimate(EXPONENT.name)

    @property
    def log_levels(self) -> bool:
        return self.model.logarithmic

    def to_dict(self) -> dict[str, Any]:
        own = {"model": "joint", "axis": "log" if self.model.logarithmic else "linear"}
        own |= plain({"exponent": self.exponent, "check": self.check})
        return own | self.inference.to_dict() | super().to_dict()

    def quantities(self) -> list[Quantity]:
        return [*super().quantities(), *self._shared()]

    def _shared(self) -> list[Quantity]:
        return [q for q in self.inference.quantities if q.level is None]

    def tables(self) -> list[Table]:
        return [*self._tables(), estimates_table(self._shared(), self.n_trials)]

    def draw(self, axes: Axes) -> None:
        for series, (_, sign, _) in enumerate(self.pairs.sides()):
            draw_series(axes, self.inference, *STYLES[sign], series=series)
        if self.model.logarithmic and self.pairs.level.min() > 0:
            log_axis(axes)


def fit_jointly(
    answers: Answers, dprimes: list[float], options: DiscriminationOptions
) -> JointResult:
    level, standard = answers.stimuli.T
    model = replace(
        JointModel.of(standard, level), dprimes=dprimes, learns_gains=len(set(standard)) > 1
    )
    on_axis = replace(answers, stimuli=model.stimuli(standard, level))
    fit = infer(model, on_axis, simulations=options.diagnostics, seed=options.seed)
    areas = dict.fromkeys(model.standards.tolist(), ONE_SIDED)
    for q in fit.quantities:
        if q.kind == AREA and q.level is not None:
            tops = (t for t in fit.quantities if t.kind == AREA_TOP and t.level == q.level)
            reached = all(top.estimate.value is not None for top in tops)
            areas[q.level] = q.estimate if reached else OUT_OF_REACH
    axis = "logarithm of the level" if model.logarithmic else "level"
    return JointResult(
        pairs=Pairs.of(answers),
        thresholds=[
            StandardThreshold(q.level or 0.0, q.dprime or 0.0, q.estimate, q.median)
            for q in fit.quantities
            if q.kind == THRESHOLD
        ],
        areas=with_shares(areas),
        warnings=list(fit.remarks),
        axis_label=options.axis_label,
        inference=fit,
        model=model,
        title="2-IFC discrimination",
        description="All standards were fitted together. d′ was a power of the difference between "
        f"test and standard on one smooth scale of the {axis} ({KNOTS} knots), with a gain for "
        "each standard, and the proportion correct was Φ(d′/√2).",
    )
