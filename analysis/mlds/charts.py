"""Charts of an MLDS result."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..drawing import MARKERS, OPEN_ENDS, draw_intervals, log_axis
from ..inference.fit import Inference
from ..plotting import BLACK, BLUE, GREEN, GREY, VERMILION
from ..results import Chart
from .model import power_base, power_curve
from .result import MldsResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def charts(result: MldsResult, label: str) -> list[Chart]:
    caption = "The perceptual scale with its 95% intervals and interpolating spline."
    open_ends = f" {OPEN_ENDS}"
    if result.scale_ci is not None and np.isinf(result.scale_ci).any():
        caption += open_ends
    found = [Chart("scale", caption, partial(draw_scale, result, label=label))]
    if any(each.estimate.value is not None for each in result.thresholds or ()):
        caption = "Thresholds as distances from the standard, with 95% intervals."
        found.append(Chart("thresholds", caption + open_ends, partial(_thresholds, result)))
    return found


def _level_axes(figure: Figure, result: MldsResult, label: str) -> Axes:
    scale = "log" if result.spline.log else "linear"
    return figure.add_subplot(xlabel=result.axis_label, ylabel=label, xscale=scale)


def _scale_axes(figure: Figure, result: MldsResult) -> tuple[Axes, float]:
    """Axes for the scale, and the factor from ψ to their unit."""
    if result.link == "probit":
        return _level_axes(figure, result, "Perceptual scale (d′)"), result.factor
    return _level_axes(figure, result, f"Perceptual scale ({result.link} units)"), 1


def draw_scale(result: MldsResult, figure: Figure, label: str = "Scale") -> None:
    axes, factor = _scale_axes(figure, result)
    scale, position = factor * result.scale, np.linspace(0, 1, 200)
    level = result.spline.level(position)
    axes.plot(level, result.spline.basis(position) @ scale, color=BLUE, linewidth=1.2)
    if result.scale_ci is not None:
        estimates = result.estimates("scale_dprime") or result.estimates("scale")
        draw_intervals(axes, result.levels.tolist(), estimates, BLUE)
    axes.plot(result.levels, scale, "o", color=BLUE, label=label)
    power = result.power
    if power and power.exponent.value and power.sigma.value:
        curve = factor * power_curve(power_base(level), power.exponent.value) / power.sigma.value
        label = f"Power scale, exponent {power.exponent.value:.2f}"
        axes.plot(level, curve, "--", color=GREY, linewidth=1, label=label, zorder=1)
    axes.legend(loc="lower left" if result.scale[-1] < 0 else "upper left")
    if result.spline.log:
        log_axis(axes)


def _thresholds(result: MldsResult, figure: Figure) -> None:
    axes = _level_axes(figure, result, f"Distance from the standard: {result.axis_label}")
    axes.set_xlabel(f"Standard: {result.axis_label}")
    axes.axhline(0, color=GREY, linewidth=0.6)
    found = [each for each in result.thresholds or () if each.estimate.value is not None]
    sizes = sorted({abs(each.dprime) for each in found})
    even = replace(result.spline, power=1)
    for i, size in enumerate(sizes):
        style = {"marker": MARKERS[i % len(MARKERS)], "linewidth": 0.7}
        axes.plot([], [], color=BLACK, label=f"d′ = ±{size:g}", **style)
        # Neighbouring d′s stand a little apart, so that their intervals do not merge.
        nudge = 0.02 * (i + 0.5 - len(sizes) / 2) / len(sizes)
        for dprime, colour in ((size, VERMILION), (-size, BLUE)):
            if series := [each for each in found if each.dprime == dprime]:
                at = even.position([each.standard for each in series]) + nudge
                x, distances = even.level(at), [each.distance for each in series]
                axes.plot(x, np.array([each.value for each in distances]), color=colour, **style)
                draw_intervals(axes, x.tolist(), distances, colour)
    figure.legend(loc="outside upper center", ncols=min(len(sizes), 5))
    if result.spline.log:
        log_axis(axes)


def predictions(fit: Inference) -> Chart:
    def draw(figure: Figure) -> None:
        cells, trials = fit.cells, fit.observer.answers.trials
        p = fit.observer.probabilities(fit.draws.peak.at.T)[:, 1, 0]
        predicted = np.bincount(cells.of_row, trials * p) / cells.trials
        axes = figure.add_subplot(xlabel="Predicted share", ylabel="Observed share")
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        area = 4 + 20 * cells.trials / cells.trials.max()
        axes.scatter(predicted, cells.counts[:, 1] / cells.trials, area, color=BLUE, alpha=0.6)

    caption = "How often the higher pair of each set of stimuli was chosen, against the fit."
    return Chart("diagnostics", caption, draw)


def refits(
    result: MldsResult, halves: NDArray | None, with_lapses: tuple[str, NDArray] | None = None
) -> list[Chart]:
    lines, ways = [("All trials", result.scale, BLACK, "o-")], []
    if halves is not None:
        lines.append(("First half", halves[0], BLUE, "<:"))
        lines.append(("Second half", halves[1], VERMILION, ">:"))
        ways.append("to each half of the trials")
    if with_lapses:
        lines.append((*with_lapses, GREEN, "x--"))
        ways.append("with guesses and lapses")

    def draw(figure: Figure) -> None:
        axes, factor = _scale_axes(figure, result)
        for label, scale, colour, style in lines:
            axes.plot(result.levels, factor * scale, style, color=colour, linewidth=1, label=label)
        axes.legend(loc="upper left")
        if result.spline.log:
            log_axis(axes)

    return [Chart("refits", f"The scale refitted {', and '.join(ways)}.", draw)] if ways else []
