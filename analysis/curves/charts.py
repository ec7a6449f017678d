"""The plot of a curve beside the separate thresholds."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..drawing import draw_estimates, log_axis
from ..numerics.intervals import TAILS, ends
from ..plotting import BLACK, BLUE
from ..results import Chart, Estimate
from .result import SENSITIVITY, CurveResult
from .shapes import ContrastSensitivity

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def charts(result: CurveResult) -> list[Chart]:
    caption = (
        "The curve, fitted to all the trials, with its 95% band. Points are the thresholds of the "
        "conditions that have enough trials to be fitted separately, with their 95% intervals."
    )
    return [Chart("curve", caption, partial(_curve, result))]


def _curve(result: CurveResult, figure: Figure) -> None:
    axes, sensitivity = figure.subplots(), isinstance(result.curve, ContrastSensitivity)
    sign, x = -1 if sensitivity else 1, np.array([each.x for each in result.thresholds])
    # A pedestal of 0 has no place on a logarithmic axis, so it stands apart on the left.
    zero = x[x > 0].min() / 4
    if not result.problem:
        points, grid = result.posterior.resampled(1500), np.geomspace(4 * zero, x.max(), 60)
        flat = [(np.zeros(2), zero * np.array([0.8, 1.25]))] if x[0] == 0 else []
        for values, places in [(grid, grid), *flat]:
            draws = result.curve.threshold(points, values)[0] ** sign
            middle, low, high = np.quantile(draws, (0.5, *TAILS), axis=1)
            axes.plot(places, middle, color=BLUE)
            axes.fill_between(places, low, high, color=BLUE, alpha=0.2, linewidth=0)
    separate = [ends(each.separate) ** sign for each in result.thresholds]
    shown = [Estimate.of(value, *both[::sign]) for value, *both in separate]
    draw_estimates(axes, np.maximum(x, zero), shown, color=BLACK)
    axes.set_xlim(max(x[0], zero) / 1.4, x.max() * 1.4)
    log_axis(axes)
    if not result.problem or any(each.value for each in shown):
        log_axis(axes, "y")
    if len(x) <= 8 or x[0] == 0:
        marked = x[:: -(-len(x) // 8)]
        axes.set_xticks(np.maximum(marked, zero), [f"{value:.3g}" for value in marked])
    label = SENSITIVITY if sensitivity else f"Threshold: {result.axis_label}"
    axes.set(xlabel=result.over_label, ylabel=label)
