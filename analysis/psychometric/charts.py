"""Plots of psychometric functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial, singledispatch
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..drawing import log_axis, series_style
from ..numerics.intervals import weighted_quantiles
from ..numerics.sampling import representatives
from ..plotting import BLUE, GREY, VERMILION
from ..results import Chart
from .difference import DifferenceResult
from .discrimination import DiscriminationResult
from .goodness import binned
from .model import Parameters
from .result import PsychometricResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@singledispatch
def charts(result: PsychometricResult) -> list[Chart]:
    caption = (
        "Proportions, with symbol area showing the number of trials; the fitted function with "
        "its 95% band; and the threshold with its 95% interval."
    )
    if result.problem:
        caption = "Proportions at each level. They determine no function."
    return [Chart("psychometric", caption, partial(draw_functions, {"": result}))]


@charts.register(DifferenceResult)
def _(result: DifferenceResult) -> list[Chart]:
    draw = partial(draw_functions, dict(zip(result.names, result.fits, strict=True)))
    return [Chart("difference", "Both functions, with 95% bands and thresholds.", draw)]


@charts.register(DiscriminationResult)
def _(result: DiscriminationResult) -> list[Chart]:
    caption = (
        "Functions on each side of each standard (grey lines), with 95% bands. Bars are the 95% "
        "intervals of the points halfway up."
    )
    found = [Chart("discrimination", caption, partial(draw_discrimination, result), (7.0, 3.6))]
    if sum(area.area.value is not None for area in result.areas) > 1:
        caption = (
            "Area between each standard's two functions from 60% to 80% correct, with 95% "
            "intervals. A smaller area means finer discrimination."
        )
        found.append(Chart("area", caption, partial(draw_areas, result), (4.2, 3.2)))
    return found


def draw_functions(results: Mapping[str, PsychometricResult], figure: Figure) -> None:
    """Functions on one pair of axes, labelled as the first."""
    axes, first = figure.subplots(), next(iter(results.values()))
    model = first.curves.model
    for i, (label, result) in enumerate(results.items()):
        colour, marker = series_style(i).values()
        _function(axes, result, colour, marker, label)
        counts = result.curves.counts
        if (catch := np.isneginf(counts.position)).any():
            rate = counts.n_correct[catch].sum() / counts.n_trials[catch].sum()
            # Level 0 has no place on a logarithmic axis, so it stands on the edge.
            edge = {"transform": axes.get_yaxis_transform(), "clip_on": False}
            note = "level 0" if len(results) == 1 else None
            axes.plot(0, rate, "<", color=colour, markerfacecolor="white", label=note, **edge)
    if model.sigmoid.logarithmic:
        log_axis(axes)
    forced = first.design.endswith("AFC")
    if forced:
        axes.axhline(model.guess or 0, color=GREY, linestyle=":", linewidth=0.8)
    response = "“yes”" if first.design == "yes/no" else "judged greater"
    axes.set(xlabel=first.axis_label, ylabel=f"Proportion {'correct' if forced else response}")
    axes.set_ylim(None if forced else -0.03, 1.03)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper right" if model.falling else "lower right")


def draw_discrimination(result: DiscriminationResult, figure: Figure) -> None:
    axes = figure.subplots()
    named = set()
    for side in result.sides:
        sign, name = side.sign, f"test {side.side} the standard"
        colour, marker = (VERMILION, "o") if sign > 0 else (BLUE, "s")
        label = "" if name in named else name

        def place(distance: NDArray, standard: float = side.standard, sign: int = sign) -> NDArray:
            return standard + sign * distance

        if side.fit:
            _function(axes, side.fit, colour, marker, label, place)
            named.add(name)
    for standard in result.standards:
        axes.axvline(standard, color=GREY, linewidth=0.8)
    axes.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
    axes.set(xlabel=result.axis_label, ylabel="Proportion correct", ylim=(None, 1.03))
    if named:
        figure.legend(loc="outside upper center", ncols=2)


def draw_areas(result: DiscriminationResult, figure: Figure) -> None:
    axes = figure.subplots()
    areas = [(a.standard, a.area.value, *a.area.ci) for a in result.areas]
    standard, value, low, high = np.array(areas, float).T
    axes.plot(standard, value, "o-", color=BLUE)
    axes.set(xlabel=f"Standard: {result.axis_label}", ylabel="Area (level × proportion correct)")
    top = 1.1 * np.nanmax([value, high])
    axes.vlines(standard, low, np.nan_to_num(high, nan=top), color=BLUE)
    axes.set_ylim(0, top)


def _function(
    axes: Axes,
    result: PsychometricResult,
    colour: str,
    marker: str,
    label: str,
    place: Callable[[NDArray], NDArray] = np.asarray,
) -> None:
    curves, model = result.curves, result.curves.model

    def x(position: NDArray) -> NDArray:
        return place(model.sigmoid.to_level(position))

    data = binned(curves.counts)
    shown = np.isfinite(data.position)
    k, n = data.n_correct[shown], data.n_trials[shown]
    style = {"color": colour, "marker": marker, "linewidths": 0, "label": label or None}
    axes.scatter(x(data.position[shown]), k / n, 6 + 30 * n / n.max(), zorder=3, **style)
    if result.problem:
        return
    low, high = (end[0] for end in curves.counts.tested_range())
    grid = np.linspace(low - 0.05 * (high - low), high + 0.05 * (high - low), 80)
    axes.plot(x(grid), model.probability(grid, curves.estimate).ravel(), color=colour)
    if curves.weight.size:
        picked = representatives(curves.weight, 1000)[0]
        draws = Parameters(
            *(np.broadcast_to(d, curves.weight.shape)[0, picked] for d in curves.draws)
        )
        p = model.probability(grid[:, None], draws)
        band = weighted_quantiles(p, np.ones(p.shape))
        axes.fill_between(x(grid), *band, color=colour, alpha=0.15, linewidth=0)
    threshold = result.threshold
    if threshold.value is not None and None not in threshold.ci:
        height = model.probability(curves.estimate.threshold, curves.estimate).item()
        ends = place(np.array([threshold.ci[0], threshold.value, threshold.ci[1]]))
        axes.plot(ends, [height] * 3, "|-", color=colour, linewidth=1)
