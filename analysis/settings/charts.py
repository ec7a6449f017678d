"""Charts of settings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..plotting import BLUE, GREY, VERMILION
from .model import SettingsModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 2000


def draw_matches(model: SettingsModel, z: NDArray, axis_label: str, figure: Figure) -> None:
    data, axes = model.data, figure.subplots()
    assert data.level is not None
    levels, shown = np.unique(data.level), slice(None, None, len(data.level) // _MOST_POINTS + 1)
    mean, x = model.mean(z, levels)[:, 0], data.to_user if data.matches else np.asarray
    # On a circle, each setting is drawn at the turn that is nearest to its mean.
    setting = data.level * data.matches + model.mean(z, data.level)[:, 0] + model.residuals(z)
    axes.plot(x(data.level[shown]), data.to_user(setting[shown]), ".", color=BLUE, alpha=0.35)
    axes.plot(x(levels), data.to_user(mean + levels * data.matches), color=VERMILION, label="mean")
    if data.matches:
        axes.plot(x(levels), x(levels), ":", color=GREY, label="an exact match")
        axes.legend()
    if data.in_ratios:
        axes.set(yscale="log", xscale="log" if data.matches else "linear")
    axes.set(xlabel=axis_label, ylabel=data.label or "Setting")


def draw_errors(
    model: SettingsModel, z: NDArray, axis_label: str, lapse: float, figure: Figure
) -> None:
    """With a level, each error is moved to the middle one, so that one curve serves for all."""
    data, axes = model.data, figure.subplots()
    level = model.level_of_each
    middle = np.sort(level)[[len(level) // 2]]
    centre = model.mean(z, middle).item()
    error = centre + model.residuals(z)
    # Bins hold whole steps, or their counts would beat against them.
    bins = min(3 * len(error) ** 0.5, 60) if data.period else min(2 * len(error) ** 0.5, 40)
    width = data.step * np.ceil(max(np.ptp(error), data.step) / bins / data.step)
    edges = np.arange(error.min() - data.step / 2, error.max() + width, width)
    axes.hist(error, edges.tolist(), color=BLUE, alpha=0.5)
    grid = np.linspace(edges[0], edges[-1], 300)
    # The SD may differ between levels, so the curve is the mean of theirs.
    some = np.quantile(level, (np.arange(60) + 0.5) / 60, method="inverted_cdf").repeat(len(grid))
    errors = model.mean(z, some)[:, 0] + np.tile(grid - centre, 60)
    density = model.attentive(z, np.column_stack([some, errors, 0 * some]), None)
    density = (1 - lapse) * density.reshape(60, -1).mean(0) + lapse * model.random(1)
    axes.plot(grid, density * width * len(error), color=VERMILION)
    moved = f"{data.label or 'Setting'}, moved to the middle level"
    words = axis_label if data.level is None else moved
    if data.matches:
        words = f"Setting minus level{', moved to the middle one' * model.bent}, {axis_label}"
        axes.axvline(0, color=GREY, linestyle=":")
    axes.set(xlabel=words + " in log10 units" * data.in_ratios, ylabel="Settings")
