"""Charts of the comparison, after Figures 3 and 7 to 10 of Aguilar, Wichmann & Maertens (2017)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..drawing import MARKERS
from ..inference.answers import Answers, Cells
from ..inference.model import numbered
from ..mlds.charts import draw_scale
from ..numerics.dprime import area_from_dprime
from ..plotting import BLACK, BLUE, GREY, VERMILION
from ..results import Chart
from .agreement import ThresholdPair, band
from .compared import Compared
from .factor import THEORETICAL, rises

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS, _MOST_PANELS = 4, 12


def charts(result: Compared) -> list[Chart]:
    found = []
    if result.factor.estimate.value is not None:
        caption = (
            "2-IFC performance against the difference on the scale, with the predictions of the "
            "fitted factor and of the factor 2."
        )
        found.append(Chart("factor", caption, partial(_factor, result)))
    if pairs := result.compared:
        standards = sorted({pair.standard for pair in pairs})[:_MOST_PANELS]
        columns = min(len(standards), _COLUMNS)
        size = (max(5.2, 2.1 * columns), 0.9 + 2.1 * -(-len(standards) // columns))
        caption = (
            "Thresholds as distances from the standard, with both 95% intervals. A point agrees "
            "(filled) if either interval crosses the diagonal; unbounded ones run to the edge."
        )
        found.append(Chart("thresholds", caption, partial(_thresholds, result, standards), size))
        if any(np.isfinite(pair.widths).all() for pair in pairs):
            caption = "Widths of the bounded 95% intervals. Above the diagonal, MLDS's is narrower."
            found.append(Chart("widths", caption, partial(_widths, result), (4.4, 4.2)))
    if pairs:
        caption = "How thresholds are read from the scale: up or down by d′, then across."
        found.append(Chart("readout", caption, partial(_readout, result)))
    return found


def _colour(dprime: float) -> str:
    return VERMILION if dprime > 0 else BLUE


def _points(axes: Axes, pairs: list[ThresholdPair], xy: NDArray, sizes: list[float]) -> None:
    for pair, (x, y) in zip(pairs, xy, strict=True):
        colour, marker = _colour(pair.dprime), MARKERS[sizes.index(abs(pair.dprime)) % len(MARKERS)]
        axes.plot(x, y, marker, color=colour, markerfacecolor=colour if pair.agrees else "white")


def _sizes(result: Compared) -> list[float]:
    return sorted({abs(pair.dprime) for pair in result.compared})


def _legend(figure: Figure, sizes: list[float], columns: int) -> None:
    from matplotlib.lines import Line2D

    keys = [
        Line2D([], [], color=BLACK, marker=marker, linestyle="", label=f"d′ {size:g}")
        for size, marker in zip(sizes, MARKERS, strict=False)
    ]
    keys += [Line2D([], [], color=_colour(d), label=n) for d, n in ((1, "above"), (-1, "below"))]
    figure.legend(handles=keys, loc="outside upper center", ncols=columns, columnspacing=1)


def _thresholds(result: Compared, standards: list[float], figure: Figure) -> None:
    columns, sizes = min(len(standards), _COLUMNS), _sizes(result)
    for i, standard in enumerate(standards):
        axes = figure.add_subplot(-(-len(standards) // columns), columns, i + 1)
        pairs = [pair for pair in result.compared if pair.standard == standard]
        bands = np.array([[band(pair.mlds), band(pair.two_ifc)] for pair in pairs]) - standard
        reach = 1.4 * np.abs(bands[..., 0]).max()
        (x, left, right), (y, bottom, top) = bands.clip(-reach, reach).transpose(1, 2, 0)
        colours = [_colour(pair.dprime) for pair in pairs]
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        axes.hlines(y, left, right, colors=colours, linewidth=1)
        axes.vlines(x, bottom, top, colors=colours, linewidth=1)
        _points(axes, pairs, bands[..., 0], sizes)
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), title=f"Standard {standard:g}")
        axes.locator_params(nbins=4)
    label = result.mlds.axis_label
    figure.supxlabel(f"MLDS, distance from the standard: {label}", fontsize="medium")
    figure.supylabel(f"2-IFC, distance from the standard:\n{label}", fontsize="medium", ma="center")
    _legend(figure, sizes, 7)


def _widths(result: Compared, figure: Figure) -> None:
    pairs = [pair for pair in result.compared if np.isfinite(pair.widths).all()]
    widths, label = np.array([pair.widths for pair in pairs]), result.mlds.axis_label
    axes, span = figure.add_subplot(), (0, 1.08 * widths.max())
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    _points(axes, pairs, widths, _sizes(result))
    axes.set(xlim=span, xlabel=f"MLDS interval's width: {label}")
    axes.set(ylim=span, ylabel=f"2-IFC interval's width: {label}")
    _legend(figure, _sizes(result), 5)


def _factor(result: Compared, figure: Figure) -> None:
    factor, pairs, scale = result.factor, result.counts, result.mlds.posterior
    assert scale is not None
    stimuli = np.column_stack([pairs.level, pairs.standard, np.sign(pairs.level - pairs.standard)])
    answers = Answers.of_counts(stimuli, np.c_[pairs.n_trials - pairs.n_correct, pairs.n_correct])
    cells = Cells.for_chart(answers, numbered(answers.stimuli[:, 1:])[1])
    level, standard, sign = cells.stimuli.T
    rise = rises(standard, level, scale.spline) @ scale.estimate
    axes = figure.add_subplot(
        xlabel="Difference on the MLDS scale, Δψ (noise 1)", ylabel="2-IFC proportion correct"
    )
    rate, area = cells.counts[:, 1] / cells.trials, 4 + 20 * cells.trials / cells.trials.max()
    for side, name in ((1, "above"), (-1, "below")):
        here = sign == side
        axes.scatter(rise[here], rate[here], area[here], color=_colour(side), label=f"Test {name}")
    grid = np.linspace(min(0, rise.min()), 1.05 * rise.max(), 100)
    fitted, bias = factor.estimate.value or 0, factor.interval_bias
    for value, style, colour in ((fitted, "-", BLACK), (THEORETICAL, "--", GREY)):
        attentive = area_from_dprime(value * grid + [[-bias], [bias]]).mean(0)
        p = attentive + (factor.lapse or 0) * (0.5 - attentive)
        axes.plot(grid, p, style, color=colour, linewidth=1.2, label=f"Factor {value:.3g}")
    axes.legend(loc="lower right")


def _readout(result: Compared, figure: Figure) -> None:
    mlds = result.mlds
    draw_scale(mlds, figure)
    axes = figure.axes[0]
    standard = result.compared[len(result.compared) // 2].standard
    height = mlds.factor * mlds.spline.basis(mlds.spline.position([standard]))[0] @ mlds.scale
    floor = axes.get_ylim()[0]
    axes.plot([standard] * 2, [floor, height], color=GREY, linewidth=1)
    for pair in result.pairs:
        if pair.standard == standard and (level := pair.mlds.value) is not None:
            reached = height + pair.dprime
            x, y = [standard, standard, level, level], [height, reached, reached, floor]
            axes.plot(x, y, color=_colour(pair.dprime), linewidth=0.8)
    axes.set(ylim=(floor, None), title=f"Standard {standard:g}")
