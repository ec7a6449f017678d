"""Plots of psychometric functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, singledispatch
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..drawing import log_axis, series_style
from ..numerics.intervals import weighted_quantiles
from ..numerics.sampling import representatives
from ..plotting import GREY
from ..results import Chart
from .confusions import ConfusionsResult
from .difference import DifferenceResult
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
        f"its 95% band; and the {'PSE' if result.design == 'equal asymptotes' else 'threshold'} "
        "with its 95% interval."
    )
    if result.problem:
        caption = "Proportions at each level. They determine no function."
    return [Chart("psychometric", caption, partial(draw_functions, {"": result}))]


@charts.register(DifferenceResult)
def _(result: DifferenceResult) -> list[Chart]:
    draw = partial(draw_functions, dict(zip(result.names, result.fits, strict=True)))
    return [Chart("difference", "Both functions, with 95% bands and thresholds.", draw)]


@charts.register(ConfusionsResult)
def _(result: ConfusionsResult) -> list[Chart]:
    caption = "The share of each alternative's trials that got each answer, over all levels."
    return [Chart("confusions", caption, partial(_confusions, result), (4.6, 3.8))]


def _confusions(result: ConfusionsResult, figure: Figure) -> None:
    axes, names = figure.subplots(), result.alternatives
    shares = result.counts / result.counts.sum(1, keepdims=True).clip(1)
    cells = axes.pcolormesh(*2 * [range(len(names))], shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(names)), names, rotation=90 * (len("".join(names)) > 40))
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Answered", ylabel="Shown", aspect="equal")
    axes.invert_yaxis()
    figure.colorbar(cells, label="Share of trials")


def draw_functions(results: Mapping[str, PsychometricResult], figure: Figure) -> None:
    """Functions on one pair of axes, labelled as the first."""
    axes, first = figure.subplots(), next(iter(results.values()))
    model = first.fitted.model
    for i, (label, result) in enumerate(results.items()):
        colour, marker = series_style(i).values()
        draw_function(axes, result, colour, marker, label)
        counts = result.fitted.counts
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
    response = "“yes”" if first.design == "yes/no" else "judged more"
    axes.set(xlabel=first.axis_label, ylabel=f"Proportion {'correct' if forced else response}")
    axes.set_ylim(None if forced else -0.03, 1.03)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper right" if model.falling else "lower right")


def draw_proportions(
    axes: Axes, x: NDArray, rate: NDArray, size: NDArray, colour: str, marker: str, label: str
) -> None:
    """`size` is each point's share of the most trials."""
    style = {"color": colour, "marker": marker, "linewidths": 0, "label": label or None}
    axes.scatter(x, rate, 6 + 30 * size, zorder=3, **style)


def draw_function(
    axes: Axes,
    result: PsychometricResult,
    colour: str,
    marker: str,
    label: str,
    place: Callable[[NDArray], NDArray] = np.asarray,
) -> None:
    fitted, model = result.fitted, result.fitted.model

    def x(position: NDArray) -> NDArray:
        return place(model.sigmoid.to_level(position))

    # The two orders are drawn as one, both in the data and in the function.
    data = binned(replace(fitted.counts, order=0 * fitted.counts.order))
    shown, sign = np.isfinite(data.position), 1 if result.interval_bias else 0
    positions, index = np.unique(data.position[shown], return_inverse=True)
    k, n = (np.bincount(index, counts[shown]) for counts in (data.n_correct, data.n_trials))
    draw_proportions(axes, x(positions), k / n, n / n.max(), colour, marker, label)
    if result.problem:
        return

    def probability(position: NDArray, at: Parameters) -> NDArray:
        return np.mean([model.probability(position, at, o) for o in {sign, -sign}], axis=0)

    low, high = (end[0] for end in fitted.counts.tested_range())
    grid = np.linspace(low - 0.05 * (high - low), high + 0.05 * (high - low), 80)
    axes.plot(x(grid), probability(grid, fitted.estimate).ravel(), color=colour)
    if fitted.weight.size:
        picked = representatives(fitted.weight, 1000)[0]
        draws = Parameters(
            *(np.broadcast_to(d, fitted.weight.shape)[0, picked] for d in fitted.draws)
        )
        p = probability(grid[:, None], draws)
        band = weighted_quantiles(p, np.ones(p.shape))
        axes.fill_between(x(grid), *band, color=colour, alpha=0.15, linewidth=0)
    threshold = result.threshold
    if threshold.value is not None and None not in threshold.ci:
        height = probability(fitted.estimate.threshold, fitted.estimate).item()
        ends = place(np.array([threshold.ci[0], threshold.value, threshold.ci[1]]))
        axes.plot(ends, [height] * 3, "|-", color=colour, linewidth=1)
