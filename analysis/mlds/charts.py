"""Charts of an MLDS result."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..drawing import MARKERS, OPEN_ENDS, draw_intervals, log_axis
from ..plotting import BLACK, BLUE, GREEN, GREY, SKY, VERMILION
from ..results import Chart
from .diagnostics import Diagnostics
from .refits import power_base, power_curve
from .result import MldsResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ESTIMATORS = {
    "posterior": "Posterior estimate",
    "firth": "Firth's estimate",
    "maximum likelihood": "Maximum likelihood",
}


def charts(result: MldsResult) -> list[Chart]:
    caption = "The perceptual scale with its 95% intervals and interpolating spline."
    open_ends = f" {OPEN_ENDS}"
    if result.separated and not result.sampled:
        caption += open_ends
    found = [Chart("scale", caption, partial(draw_scale, result))]
    if any(each.estimate.value is not None for each in result.thresholds or ()):
        caption = "Thresholds as distances from the standard, with 95% intervals."
        found.append(Chart("thresholds", caption + open_ends, partial(_thresholds, result)))
    if result.diagnostics:
        caption = (
            "Left: sorted deviance residuals within the pointwise 95% envelope of refitted "
            "simulations. Right: their sign changes; too few would mean a systematic misfit."
        )
        found.append(Chart("diagnostics", caption, partial(_residuals, result.diagnostics), (7, 3)))
        if result.diagnostics.half_scales is not None or result.lapse_refit:
            caption = "The scale refitted to each half of the trials"
            caption += ", and with guesses and lapses." if result.lapse_refit else "."
            found.append(Chart("refits", caption, partial(_refits, result)))
    return found


def _level_axes(figure: Figure, result: MldsResult, label: str) -> Axes:
    scale = "log" if result.spline.log else "linear"
    return figure.add_subplot(xlabel=result.axis_label, ylabel=label, xscale=scale)


def _scale_axes(figure: Figure, result: MldsResult) -> tuple[Axes, float]:
    """Axes for the scale, and the factor from ψ to their unit."""
    if result.link == "probit":
        return _level_axes(figure, result, "Perceptual scale (d′)"), result.factor
    return _level_axes(figure, result, f"Perceptual scale ({result.link} units)"), 1


def draw_scale(result: MldsResult, figure: Figure) -> None:
    axes, factor = _scale_axes(figure, result)
    scale, position = factor * result.scale, np.linspace(0, 1, 200)
    level = result.spline.level(position)
    axes.plot(level, result.spline.basis(position) @ scale, color=BLUE, linewidth=1.2)
    if result.scale_ci is not None:
        estimates = result.estimates("scale_dprime") or result.estimates("scale")
        draw_intervals(axes, result.levels.tolist(), estimates, BLUE)
    label = _ESTIMATORS[result.estimator]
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


def _residuals(diagnostics: Diagnostics, figure: Figure) -> None:
    envelope, runs = diagnostics.envelope, diagnostics.checks["runs"]
    left = figure.add_subplot(121, xlabel="Deviance residual", ylabel="Cumulative share of trials")
    left.fill_betweenx(
        envelope.quantile, envelope.low, envelope.high, color=SKY, linewidth=0, label="Simulated"
    )
    left.plot(envelope.observed, envelope.quantile, color=BLACK, linewidth=1, label="Observed")
    left.legend(loc="upper left")
    right = figure.add_subplot(122, xlabel="Sign changes", ylabel="Simulations")
    # The sequence mostly starts with one answer and ends with the other, so most counts are odd.
    low, high = diagnostics.simulated_runs.min(), diagnostics.simulated_runs.max()
    width = 2 * max(1, (high - low) // 40)
    edges = np.arange(low - 0.5, high + width, width)
    right.stairs(np.histogram(diagnostics.simulated_runs, edges)[0], edges, fill=True, color=SKY)
    right.axvline(runs.statistic, color=BLACK, linewidth=1)
    right.set_title(f"Observed {runs.statistic:.0f}, p = {runs.p:.2g}")


def _refits(result: MldsResult, figure: Figure) -> None:
    axes, factor = _scale_axes(figure, result)
    lines = [("All trials", result.scale, BLACK, "o-")]
    if result.diagnostics and (halves := result.diagnostics.half_scales) is not None:
        lines += [
            ("First half", halves[0], BLUE, "<:"),
            ("Second half", halves[1], VERMILION, ">:"),
        ]
    if (lapses := result.lapse_refit) and lapses.scale is not None:
        label = f"With γ = {lapses.guess:.3f}, λ = {lapses.lapse:.3f}"
        lines.append((label, lapses.scale, GREEN, "x--"))
    for label, scale, colour, style in lines:
        axes.plot(result.levels, factor * scale, style, color=colour, linewidth=1, label=label)
    axes.legend(loc="upper left")
    if result.spline.log:
        log_axis(axes)
