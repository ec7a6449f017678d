"""Charts of a conjoint measurement result."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..drawing import OPEN_ENDS, draw_estimates, series_style
from ..plotting import BLUE, GREY
from ..results import Chart
from ..words import label_of
from .scales import Fitted, Scales

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCALE = "Scale ψ (decision noise 1)"


def charts(result: Scales) -> list[Chart]:
    caption = "What each dimension adds to the judged attribute, with 95% intervals."
    wide = (2.9 * len(result.levels) + 0.6, 3.4)
    found = [Chart("scales", caption, partial(_scales, result), wide)]
    if result.full:
        caption = "Points: the full model, with 95% intervals. Lines: the additive model."
        if result.full.ci is not None and np.isinf(result.full.ci).any():
            caption += f" {OPEN_ENDS}"
        size = (7.2, 3.8) if len(result.levels) > 2 else (5.6, 3.8)
        found.append(
            Chart("interaction", caption, partial(_interaction, result, result.full), size)
        )
    caption = "How often the stimulus of each row was chosen over that of each column."
    return [*found, Chart("choices", caption, partial(_choices, result), (5.6, 4.6))]


def _scales(result: Scales, figure: Figure) -> None:
    panels = figure.subplots(1, len(result.levels), sharey=True)
    scales = result.by_dimension(result.estimates(result.additive))
    for axes, (name, scale) in zip(panels, scales.items(), strict=True):
        axes.axhline(0, color=GREY, linewidth=0.6)
        draw_estimates(axes, result.levels[name], list(scale), color=BLUE, linestyle="-")
        axes.set(xlabel=label_of(name), xticks=result.levels[name])
    panels[0].set_ylabel(_SCALE)


def _interaction(result: Scales, full: Fitted, figure: Figure) -> None:
    """The main dimension along x, a series for each level of the next, and panels for a third."""
    grid, names = result.pairs.grid, list(result.levels)
    order = sorted(range(len(names)), key=lambda d: (names[d] != result.main, -grid.shape[d]))
    sums = grid.additive(range(len(names)))[0] @ result.additive.values
    # Only differences are measured, so the two models are drawn at the same mean height.
    sums += np.mean(full.values - sums)
    points, lines = (
        np.atleast_3d(values.reshape(grid.shape).transpose(order))
        for values in (result.estimates(full), sums)
    )
    along, series, *across = (names[d] for d in order)
    panels = figure.subplots(1, points.shape[2], sharey=True, squeeze=False)[0]
    x, count = result.levels[along], points.shape[1]
    for k, axes in enumerate(panels):
        for j, level in enumerate(result.levels[series]):
            # The series stand a little apart, so that their intervals do not merge.
            places, style = x + 0.15 * np.diff(x).min() * ((j + 0.5) / count - 0.5), series_style(j)
            axes.plot(places, lines[:, j, k], color=style["color"], linewidth=0.8)
            draw_estimates(axes, places, list(points[:, j, k]), label=f"{level:g}", **style)
        axes.set(xlabel=label_of(along), xticks=x)
        for name in across:
            axes.set_title(f"{label_of(name)}: {result.levels[name][k]:g}")
    panels[0].set_ylabel(_SCALE)
    keys = panels[0].get_legend_handles_labels()
    figure.legend(*keys, title=label_of(series), loc="outside right upper")


def _choices(result: Scales, figure: Figure) -> None:
    pairs, names = result.pairs, list(result.levels)
    # The main dimension runs slowest, so that its levels make the large squares.
    order = np.argsort(pairs.grid.ranks[names.index(result.main)], kind="stable")
    wins = np.zeros((len(order), len(order)))
    np.add.at(wins, tuple(np.where(pairs.response, pairs.shown.T, pairs.shown.T[::-1])), 1)
    with np.errstate(invalid="ignore"):
        share = (wins / (wins + wins.T))[np.ix_(order, order)]
    levels, others = result.levels[result.main], [name for name in names if name != result.main]
    label = f"{label_of(result.main)}, and within it {' and '.join(map(label_of, others))}"
    axes = figure.add_subplot(xlabel=label, ylabel=label)
    edges = np.linspace(0, len(levels), len(order) + 1)
    mesh = axes.pcolormesh(edges, edges, share, cmap="cividis", vmin=0, vmax=1, rasterized=True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(np.arange(len(levels)) + 0.5, [f"{level:g}" for level in levels])
    figure.colorbar(mesh, label="Share of choices of the row's stimulus")
