"""Plots of 2-IFC discrimination."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...drawing import draw_estimates, draw_intervals, log_axis
from ...numerics.intervals import TAILS
from ...plotting import BLUE, GREY, VERMILION
from ...results import Chart
from ..charts import draw_function, draw_proportions
from ..forced_choice import p_correct
from .joint import JointResult
from .result import DiscriminationResult
from .separate import SeparateResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STYLES = {
    -1: (BLUE, "s", "test below the standard"),
    1: (VERMILION, "o", "test above the standard"),
}


def charts(result: DiscriminationResult) -> list[Chart]:
    bars = f"thresholds at d′ {result.main_dprime:g}"
    if isinstance(result, SeparateResult):
        bars = "points halfway up"
    caption = (
        "Functions on each side of each standard (grey lines), with 95% bands. Bars are the 95% "
        f"intervals of the {bars}."
    )
    found = [Chart("discrimination", caption, partial(_functions, result), (7.0, 3.6))]
    if sum(area.area.value is not None for area in result.areas) > 1:
        caption = (
            "Area between each standard's two functions from 60% to 80% correct, with 95% "
            "intervals. A smaller area means finer discrimination."
        )
        found.append(Chart("area", caption, partial(_areas, result), (4.2, 3.2)))
    return found


def _functions(result: DiscriminationResult, figure: Figure) -> None:
    axes = figure.subplots()
    if isinstance(result, JointResult):
        _joint(axes, result)
    elif isinstance(result, SeparateResult):
        for side in result.sides:
            if side.fit:
                place = partial(np.polyval, [side.sign, side.standard])
                draw_function(axes, side.fit, *_STYLES[side.sign], place)
    for standard in result.standards:
        axes.axvline(standard, color=GREY, linewidth=0.8)
    axes.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
    axes.set(xlabel=result.axis_label, ylabel="Proportion correct", ylim=(None, 1.03))
    if keys := dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True)):
        figure.legend(keys.values(), keys, loc="outside upper center", ncols=2)


def _joint(axes: Axes, result: JointResult) -> None:
    model, pooled, points = result.model, result.pairs.pooled(), result.posterior.resampled(400)
    at = model.observer(points)
    biases = [-at.bias, at.bias] if result.interval_bias else [0.0]
    for standard, sign, rows in pooled.sides():
        own, (colour, marker, label) = pooled[rows], _STYLES[sign]
        size = own.n_trials / pooled.n_trials.max()
        draw_proportions(axes, own.level, own.n_correct / own.n_trials, size, colour, marker, label)
        if result.problem:
            continue
        start, end = model.to_axis([standard, own.level[::sign][-1]])
        levels = model.to_level(np.linspace(start, end, 40))
        dprime = model.dprime(np.full(40, standard), levels)(points)
        p = np.mean([p_correct(dprime, at.lapse, bias)[0] for bias in biases], axis=0)
        middle, low, high = np.quantile(p, (0.5, *TAILS), axis=1)
        axes.plot(levels, middle, color=colour)
        axes.fill_between(levels, low, high, color=colour, alpha=0.15, linewidth=0)
        for t in result.thresholds:
            if (t.standard, t.dprime) == (standard, sign * result.main_dprime):
                height = np.mean([p_correct(np.abs(t.dprime), at.lapse, bias) for bias in biases])
                draw_intervals(axes, [height], [t.estimate], colour, across=True)
    if model.logarithmic and pooled.level.min() > 0:
        log_axis(axes)


def _areas(result: DiscriminationResult, figure: Figure) -> None:
    axes, areas = figure.subplots(), [each.area for each in result.areas]
    draw_estimates(axes, result.standards, areas, color=BLUE, linestyle="-")
    axes.set(xlabel=f"Standard: {result.axis_label}", ylabel="Area (level × proportion correct)")
    axes.set_ylim(bottom=0)
