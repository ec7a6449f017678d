"""The chart of any fit: the answers, the model with its band, and the main readings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..drawing import draw_estimates, draw_intervals, draw_proportions, series_style
from ..numerics.intervals import TAILS
from ..plotting import GREY
from ..results import Estimate
from .answers import Cells
from .fit import Inference

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DRAWS, _POINTS = 400, 60


def draw_fit(fit: Inference, axis_label: str, figure: Figure) -> None:
    """A colour for each series or, among more than two answers, for each answer."""
    axes, (series, answers) = figure.subplots(), (fit.cells.series, fit.cells.counts.shape[1])
    for each in np.unique(series).tolist():
        for answer in [1] if answers == 2 else range(answers):
            colour, marker = series_style(each if answers == 2 else answer).values()
            name = names[answer] if (names := fit.model.answer_names) else ""
            draw_series(axes, fit, colour, marker, name, series=each, answer=answer)
    if fit.model.answer_names:
        axes.legend()
    axes.set_xlabel(axis_label)
    label_proportions(axes, fit.model.alternatives, "of the answers")


def draw_at_names(
    axes: Axes, names: Sequence[str], estimates: Sequence[Estimate], nudge: float = 0, **style: Any
) -> None:
    """Points with intervals, evenly spaced. A `nudge` sets one series beside another."""
    places = np.arange(len(names))
    draw_estimates(axes, places + nudge, estimates, **style)
    axes.set_xticks(places, names, rotation=90 * (len(names) > 5))
    axes.set_xlim(-0.5, len(names) - 0.5)


def label_proportions(axes: Axes, alternatives: int | None, otherwise: str) -> None:
    if alternatives:
        axes.axhline(1 / alternatives, color=GREY, linestyle=":", linewidth=0.8)
    axes.set_ylabel(f"Proportion {'correct' if alternatives else otherwise}")
    axes.set_ylim(None if alternatives else -0.03, 1.03)


def draw_series(
    axes: Axes,
    fit: Inference,
    colour: str,
    marker: str,
    label: str = "",
    *,
    series: int = 0,
    answer: int = -1,
) -> None:
    """A blank is an open triangle. With no place on a logarithmic axis, it stands on the edge."""
    model = fit.model
    cells = Cells.for_chart(fit.given, model.series(fit.given.stimuli))
    rate, own = cells.counts[:, answer] / cells.trials, cells.series == series
    blank = np.isneginf(cells.stimuli[:, 0])
    for at, each in zip(model.level(cells.stimuli[own & blank]), rate[own & blank], strict=True):
        edge = {"transform": axes.get_yaxis_transform(), "clip_on": False}
        style = (
            {} if 1e-100 < abs(at) < np.inf or model.level(cells.stimuli).min() < 0 < at else edge
        )
        axes.plot(0 if style else at, each, "<", color=colour, markerfacecolor="white", **style)
    if not (own := own & ~blank).any():
        return
    size = cells.trials[own] / cells.trials[~blank].max()
    draw_proportions(axes, model.level(cells.stimuli[own]), rate[own], size, colour, marker, label)
    if fit.contradiction:
        return
    rows = fit.given.stimuli[own[cells.of_row]]
    grid = rows[:1].repeat(_POINTS, 0)
    grid[:, 0] = np.linspace(*model.drawn_range(rows[:, 0].min(), rows[:, 0].max()), _POINTS)
    x = model.level(grid)
    middle, low, high = np.quantile(predicted(fit, grid)[:, answer], (0.5, *TAILS), axis=1)
    axes.plot(x, middle, color=colour)
    axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    for reading, q in zip(fit.readings, fit.quantities, strict=True):
        on_this = reading.tested and q.main and reading.series == series
        if on_this and q.estimate.grade == "measured" and q.estimate.value is not None:
            height = np.interp(q.estimate.value, np.sort(x), middle[x.argsort()])
            axes.plot(q.estimate.value, height, "|", color=colour)
            draw_intervals(axes, [height], [q.estimate], colour, across=True)


def predicted(fit: Inference, stimuli: NDArray) -> NDArray:
    """(row, answer, draw) for equally weighted draws, averaged over the observer's biases."""
    observer, z = fit.observer, fit.draws.typical(_DRAWS)
    biases, trials = observer.typical_biases(z)
    each = (observer.with_lapses(z, stimuli, bias) for bias in biases)
    return sum(n * p for n, p in zip(trials, each, strict=True)) / trials.sum()
