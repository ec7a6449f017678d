"""The result of a mean or a slope."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..drawing import draw_estimates
from ..inference.result import estimates_table
from ..plotting import BLUE, GREY
from ..results import Chart, Estimate, Quantity, Result, Summary, plain
from ..words import left_out_in_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import NDArray


@dataclass(frozen=True, repr=False, eq=False)
class MeansResult(Result):
    found: Sequence[Quantity]
    """The main one first."""
    label: str
    """Of the values, with their unit."""
    along: str | None
    """The label of what the slope is over."""
    statistic: str
    n_trials: int
    left_out: dict[str, int]
    """How many trials each rule left out."""
    methods: str
    warnings: list[str]
    values: NDArray | None = None

    @property
    def mean(self) -> Estimate | None:
        """The mean or the median, as `statistic` says."""
        return self._named("mean")

    @property
    def slope(self) -> Estimate | None:
        return self._named("slope")

    @property
    def intercept(self) -> Estimate | None:
        return self._named("intercept")

    @property
    def accuracy(self) -> Estimate | None:
        """The proportion correct, before any trial was left out."""
        return self._named("accuracy")

    @property
    def trials_left_out(self) -> dict[str, int]:
        return self.left_out

    def _named(self, name: str) -> Estimate | None:
        return next((q.estimate for q in self.found if q.name == name), None)

    def quantities(self) -> list[Quantity]:
        return list(self.found)

    def to_dict(self) -> dict[str, Any]:
        names = "label statistic mean slope intercept accuracy n_trials left_out warnings"
        points = [q.to_row() for q in self.found if q.level is not None]
        return plain({name: getattr(self, name) for name in names.split()} | {"points": points})

    def summary(self) -> Summary:
        first = self.found[0].estimate
        verdict = left_out_in_words(self.left_out) if self.left_out else "No trial was left out."
        if first.reason:
            verdict = f"It was not measured: {first.reason}. {verdict}"
        table = estimates_table(self.found, self.n_trials)
        return Summary(
            self.label, self.headline(), verdict, not first.reason, [table], self.methods
        )

    def charts(self) -> list[Chart]:
        if self.slope and self.slope.value is not None:
            caption = "The fitted line, and the estimate at each value, with its 95% interval."
            return [Chart("slope", caption, self._draw_line)]
        if self.values is None or not len(self.values):
            return []
        caption = f"The trials' values. The line is their {self.statistic}."
        return [Chart("values", caption, partial(self._draw_values, self.values))]

    def _draw_values(self, values: NDArray, figure: Figure) -> None:
        axes = figure.subplots()
        axes.hist(values, min(40, int(np.sqrt(len(values))) + 1), color=BLUE)
        if self.mean and self.mean.value is not None:
            axes.axvline(self.mean.value, color=GREY)
        axes.set(xlabel=self.label, ylabel="Trials")

    def _draw_line(self, figure: Figure) -> None:
        axes = figure.subplots()
        points = [q for q in self.found if q.name == "point"]
        x = np.array([q.level for q in points], float)
        draw_estimates(axes, x, [q.estimate for q in points], color=BLUE)
        slope, intercept = ((each and each.value) or 0 for each in (self.slope, self.intercept))
        axes.plot(x[[0, -1]], intercept + slope * x[[0, -1]], color=GREY)
        axes.set(xlabel=self.along, ylabel=self.label)
