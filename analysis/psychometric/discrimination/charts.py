"""Plots of 2-IFC discrimination."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...drawing import draw_estimates
from ...inference.chart import label_proportions
from ...plotting import BLUE, GREY, VERMILION
from ...results import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STYLES = {
    -1: (BLUE, "s", "test below the standard"),
    1: (VERMILION, "o", "test above the standard"),
}


def draw_sides(
    draw: Callable[[Axes], None], standards: Sequence[float], axis_label: str, figure: Figure
) -> None:
    axes = figure.subplots()
    draw(axes)
    for standard in standards:
        axes.axvline(standard, color=GREY, linewidth=0.8)
    axes.set_xlabel(axis_label)
    label_proportions(axes, 2, "")
    if keys := dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True)):
        figure.legend(keys.values(), keys, loc="outside upper center", ncols=2)


def draw_areas(
    areas: Sequence[Estimate], standards: Sequence[float], axis_label: str, figure: Figure
) -> None:
    axes = figure.subplots()
    draw_estimates(axes, standards, areas, color=BLUE, linestyle="-")
    axes.set(xlabel=f"Standard: {axis_label}", ylabel="Area (level × proportion correct)")
    axes.set_ylim(bottom=0)
