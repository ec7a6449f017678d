"""The plot of a curve beside the separate thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..drawing import draw_estimates, log_axis
from ..inference.fit import Inference
from ..numerics.intervals import TAILS, ends
from ..plotting import BLACK, BLUE, GREY
from ..results import Estimate
from .shapes import ContrastSensitivity, Curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SENSITIVITY = "Sensitivity (1 / threshold)"


def draw_curve(
    curve: Curve,
    fit: Inference,
    separate: Mapping[float, Estimate],
    labels: tuple[str, str],
    figure: Figure,
) -> None:
    """`labels` are those of the condition and of the thresholds."""
    axes, sensitivity = figure.subplots(), isinstance(curve, ContrastSensitivity)
    sign, x = -1 if sensitivity else 1, np.array(list(separate))
    # A pedestal of 0 has no place on a logarithmic axis, so it stands apart on the left.
    zero = x[x > 0].min() / 4
    if not fit.contradiction:
        points, grid = fit.draws.typical(1500), np.geomspace(4 * zero, x.max(), 60)
        flat = [(np.zeros(2), zero * np.array([0.8, 1.25]))] if x[0] == 0 else []
        for values, places in [(grid, grid), *flat]:
            draws = curve.threshold(points, values) ** sign
            middle, low, high = np.quantile(draws, (0.5, *TAILS), axis=1)
            axes.plot(places, middle, color=BLUE)
            axes.fill_between(places, low, high, color=BLUE, alpha=0.2, linewidth=0)
    own = [ends(each) ** sign for each in separate.values()]
    shown = [Estimate.of(value, *both[::sign]) for value, *both in own]
    draw_estimates(axes, np.maximum(x, zero), shown, color=BLACK)
    axes.set_xlim(max(x[0], zero) / 1.4, x.max() * 1.4)
    log_axis(axes)
    if not fit.contradiction or any(each.value for each in shown):
        log_axis(axes, "y")
    if len(x) <= 8 or x[0] == 0:
        marked = x[:: -(-len(x) // 8)]
        axes.set_xticks(np.maximum(marked, zero), [f"{value:.3g}" for value in marked])
    label = SENSITIVITY if sensitivity else labels[1]
    axes.set(xlabel=labels[0], ylabel=label)


def draw_ellipse(
    curve: Curve,
    fit: Inference,
    separate: Mapping[float, Estimate],
    labels: tuple[str, str],
    figure: Figure,
) -> None:
    axes = figure.subplots()
    if not fit.contradiction:
        degrees = np.linspace(0, 360, 721)
        radii = np.quantile(curve.threshold(fit.draws.typical(500), degrees), (0.5, *TAILS), axis=1)
        middle, low, high = radii * np.exp(1j * np.radians(degrees))
        band = np.r_[high, low[::-1]]
        axes.plot(middle.real, middle.imag, color=BLUE)
        axes.fill(band.real, band.imag, color=BLUE, alpha=0.2, linewidth=0)
    for degrees, estimate in separate.items():
        radii = ends(estimate)
        places = np.where(np.isfinite(radii), radii, np.nan) * np.exp(1j * np.radians(degrees))
        face = BLACK if estimate.grade == "measured" else "white"
        axes.plot(places.real[1:], places.imag[1:], color=BLACK, linewidth=1)
        axes.plot(places.real[0], places.imag[0], "o", color=BLACK, markerfacecolor=face)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.axvline(0, color=GREY, linewidth=0.5)
    name = labels[0].removesuffix(" (deg)").lower()
    level = labels[1].partition(": ")[2]
    axes.set(xlabel=f"{level} at {name} 0°", ylabel=f"{level} at {name} 90°")
