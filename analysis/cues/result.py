"""What the fit of cue combination returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..drawing import draw_estimates, series_style
from ..inference.chart import draw_series, label_proportions
from ..inference.result import ModelResult
from ..plotting import BLUE, GREY
from ..results import Chart, Estimate, Kind, Quantity, Summary
from .model import EXCESS_WEIGHT, JND_RATIO, JNDS, PREDICTED_JND, PREDICTED_WEIGHT, WEIGHT

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CueResult(ModelResult):
    names: Sequence[str]
    """Of the conditions."""

    def of(self, kind: Kind) -> Estimate:
        found = (q.estimate for q in self.quantities() if q.kind == kind)
        return next(found, Estimate.missing("no condition had this cue alone"))

    def quantities(self) -> list[Quantity]:
        return [
            replace(q, estimate=replace(q.estimate, null=1)) if q.kind == JND_RATIO else q
            for q in self.inference.quantities
        ]

    def summary(self) -> Summary:
        found = super().summary()
        weight = _against(
            self.of(EXCESS_WEIGHT),
            "Texture has {} weight than the single-cue JNDs predict",
            ("less", "more"),
            "The weight does not differ clearly from the predicted one",
            "difference",
        )
        jnd = _against(
            self.of(JND_RATIO),
            "The JND with both cues is {} than an optimal observer's",
            ("smaller", "larger"),
            "The JND with both cues does not differ clearly from an optimal observer's",
            "ratio",
        )
        return replace(found, verdict=" ".join([*weight, *jnd, found.verdict]))

    def charts(self) -> list[Chart]:
        caption = (
            "The texture's weight and the JNDs, with 95% intervals. Grey points are what the "
            "single-cue JNDs predict for an optimal observer."
        )
        functions = "Each condition's answers, and the fitted model with its 95% band."
        own = [Chart("cues", caption, self._draw_estimates, (6.4, 3.2))]
        own *= not self.inference.contradiction
        return [*own, Chart("cue-functions", functions, self._draw_functions)]

    def _draw_estimates(self, figure: Figure) -> None:
        weights, jnds = figure.subplots(1, 2, width_ratios=[1, 2])
        self._draw_points(weights, {"measured": WEIGHT, "predicted": PREDICTED_WEIGHT})
        low, high = weights.get_ylim()
        weights.set(ylabel=WEIGHT.title, ylim=(min(low, 0), max(high, 1)))
        names = "texture\nalone", "disparity\nalone", "both", "both,\npredicted"
        self._draw_points(jnds, dict(zip(names, [*JNDS, PREDICTED_JND], strict=True)))
        jnds.set(ylabel="JND (deg)", ylim=(0, None))

    def _draw_points(self, axes: Axes, kinds: dict[str, Kind]) -> None:
        """The last is the prediction."""
        for place, kind in enumerate(kinds.values()):
            colour = GREY if place == len(kinds) - 1 else BLUE
            draw_estimates(axes, [place], [self.of(kind)], color=colour)
        axes.set_xticks(range(len(kinds)), list(kinds))
        axes.set_xlim(-0.6, len(kinds) - 0.4)

    def _draw_functions(self, figure: Figure) -> None:
        axes = figure.subplots()
        for number, name in enumerate(self.names):
            colour, marker = series_style(number).values()
            draw_series(axes, self.inference, colour, marker, name, series=number)
        axes.set_xlabel(self.axis_label)
        label_proportions(axes, None, "choosing the test")
        axes.legend(fontsize="small")


def _against(
    estimate: Estimate, differs: str, words: tuple[str, str], agrees: str, name: str
) -> list[str]:
    """A sentence on whether a measured value departs from the optimal observer's."""
    low, high = estimate.ci
    if estimate.grade != "measured" or low is None or high is None:
        return []
    said = agrees if low <= estimate.null <= high else differs.format(words[low > estimate.null])
    return [f"{said} ({name} {estimate.figures})."]
