"""The main estimates of several conditions or observers, plotted together."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .grouped import Fit, distinguishing, group_name
from .plotting import BLACK, BLUE, COLOURS
from .results import Chart, Quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Series = Mapping[str, Sequence[Quantity]]
MEAN = "mean"
_IN_LEVELS = {"threshold": "Threshold", "pse": "PSE", "jnd": "JND", "dl": "DL"}
_TITLES = {"scale_normalised": "Normalised scale", "scale_dprime": "Scale (d′)", "dprime": "d′"}
_TITLES |= {"az": "Area under the ROC, A_z", "area": "Area between the functions"}
_TITLES |= {"sigma": "σ", "power_exponent": "Power exponent", "scale": "Scale ψ"}
_MAIN = {
    "mlds": ["scale_normalised", "scale_dprime"],
    "psychometric": ["threshold", "pse", "jnd"],
    "discrimination": ["area"],
    "indecision": ["threshold", "dl", "pse"],
    "joint": ["threshold", "dl"],
    "sdt": ["dprime", "az", "threshold"],
}
_MARKERS = "osD^vPX"


def main_quantities(analysis: str, quantities: Sequence[Quantity]) -> list[Quantity]:
    """The estimates that a reader looks for first, each at its first performance level."""
    # In yes/no, a threshold at any other performance moves with the criterion.
    performances: dict[str, str | None] = {"threshold": "d′ 1"} if analysis == "sdt" else {}
    names = [name for name in _MAIN.get(analysis, []) if any(q.name == name for q in quantities)]
    if analysis == "psychometric" and "pse" in names:
        names.remove("threshold")
    return [
        q
        for q in quantities
        if q.name in names and performances.setdefault(q.name, q.performance) == q.performance
    ]


def title(name: str) -> str:
    return (_TITLES | _IN_LEVELS).get(name, name)


def charts_together(fits: Sequence[Fit]) -> list[Chart]:
    """For each kind of fit that was made more than once, all its results in one chart."""
    families: dict[tuple[str, str, bool, bool], list[Fit]] = {}
    for fit in fits:
        if fit.result:
            job = fit.job
            key = job.analysis, job.axis_label, job.log_axis, job.group.get("standard") is None
            families.setdefault(key, []).append(fit)
    charts = []
    for (analysis, axis_label, log_axis, _), family in families.items():
        if len(family) < 2:
            continue
        if analysis == "psychometric":
            charts += _functions_chart(family)
        groups = [{k: v for k, v in fit.job.group.items() if k != "standard"} for fit in family]
        series: dict[str, list[Quantity]] = {}
        for labels, fit in zip(distinguishing(groups), family, strict=True):
            series.setdefault(group_name(labels), []).extend(fit.quantities())
        charts += overview(analysis, series, axis_label, log_axis)
    return charts


def _functions_chart(fits: Sequence[Fit]) -> list[Chart]:
    from .psychometric.charts import draw_functions
    from .psychometric.result import PsychometricResult

    names = map(group_name, distinguishing([fit.job.group for fit in fits]))
    results = {
        name: fit.result
        for name, fit in zip(names, fits, strict=True)
        if isinstance(fit.result, PsychometricResult)
    }
    kinds = {(result.design, result.curves.model.sigmoid.name) for result in results.values()}
    if len(kinds) > 1 or len(results) > len(COLOURS):
        return []
    caption = "Each fitted function, with its 95% band and the interval of its threshold."
    return [Chart("functions-together", caption, partial(draw_functions, results))]


def overview(
    analysis: str,
    series: Series,
    axis_label: str,
    log_axis: bool,
    mean: Sequence[Quantity] = (),
) -> list[Chart]:
    """A panel for each main quantity: against level where it has several, else series by series."""
    panels: dict[str, dict[str, NDArray]] = {}
    for name, quantities in [*series.items(), *[(MEAN, mean)] * bool(mean)]:
        points: dict[str, list] = {}
        for q in main_quantities(analysis, quantities):
            if q.estimate.value is not None:
                points.setdefault(q.name, []).append([q.level, q.estimate.value, *q.estimate.ci])
        for quantity, rows in points.items():
            table = np.array(rows, float)
            panels.setdefault(quantity, {})[name] = table[table[:, 0].argsort()]
    if not panels:
        return []
    lists = (p for p in panels.values() if not _by_level(p))
    listed = max((len(p) * max(_wrapped(n).count("\n") + 1 for n in p) for p in lists), default=0)
    curves = any(map(_by_level, panels.values()))
    size = (1.4 + 3.3 * len(panels), max(3.4 if curves else 1.8, 0.9 + 0.17 * listed))
    caption = (
        "Each observer, and in black the mean with its 95% interval."
        if mean
        else "The main estimates together, with 95% intervals. An arrowhead marks an open end."
    )
    caption = "From the joint fits. " * (analysis == "joint") + caption
    draw = partial(_draw, panels, list(series), axis_label, log_axis, bool(mean))
    return [Chart(f"{analysis}-together", caption, draw, size)]


def _wrapped(name: str) -> str:
    return textwrap.fill(name, 32, max_lines=4)


def _by_level(panel: Mapping[str, NDArray]) -> bool:
    return any(len(points) > 1 for points in panel.values())


def _draw(
    panels: Mapping[str, Mapping[str, NDArray]],
    names: list[str],
    axis_label: str,
    log_axis: bool,
    group: bool,
    figure: Figure,
) -> None:
    legend = {}
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (quantity, panel) in zip(row, panels.items(), strict=True):
        label = f"{title(quantity)}: {axis_label}" if quantity in _IN_LEVELS else title(quantity)
        if _by_level(panel):
            legend |= _curves(axes, panel, names, group)
            at = "Standard: " if quantity in (*_IN_LEVELS, "area") else ""
            axes.set(xlabel=at + axis_label, ylabel=label)
            if log_axis and all((points[:, 0] > 0).all() for points in panel.values()):
                axes.set_xscale("log")
                _plain_ticks(axes.xaxis)
        else:
            _list(axes, panel, group)
            axes.set_xlabel(label)
    if legend and len(names) + group > 1:
        figure.legend(legend.values(), legend.keys(), loc="outside right upper")


def _curves(axes: Axes, panel: Mapping[str, NDArray], names: list[str], group: bool) -> dict:
    legend = {}
    crowded = len(names) > len(COLOURS) - group
    for name, points in panel.items():
        level, value, low, high = points.T
        if group and name == MEAN:
            style = {"color": BLACK, "marker": "o", "linewidth": 2, "zorder": 3}
        elif group and crowded:
            style = {"color": BLUE, "alpha": 0.3, "linewidth": 0.8}
        else:
            i = names.index(name)
            marker = _MARKERS[(i + i // len(COLOURS)) % len(_MARKERS)]
            style = {"color": COLOURS[i % len(COLOURS)], "marker": marker, "linewidth": 1}
        [line] = axes.plot(level, value, **style)
        if name == MEAN or not group:
            axes.vlines(level, low, high, color=line.get_color(), linewidth=1)
            _open_ends(axes, points, line.get_color(), level)
        legend["each observer" if group and crowded and name != MEAN else _wrapped(name)] = line
    return legend


def _list(axes: Axes, panel: Mapping[str, NDArray], group: bool) -> None:
    points, place = np.vstack(list(panel.values())), np.arange(len(panel))
    colours = [BLACK if group and name == MEAN else BLUE for name in panel]
    axes.hlines(place, points[:, 2], points[:, 3], colors=colours, linewidth=1)
    axes.scatter(points[:, 1], place, 20, colours, zorder=3)
    _open_ends(axes, points, BLUE, place, across=True)
    axes.set_yticks(place, list(map(_wrapped, panel)))
    axes.set_ylim(len(panel) - 0.4, -0.6)
    axes.locator_params("x", nbins=5)


def _open_ends(axes: Axes, points: NDArray, colour: Any, at: NDArray, across: bool = False) -> None:
    """An interval with one end is drawn to that end, with an arrowhead on the open side."""
    _, value, low, high = points.T
    for known, unknown, marker in (
        (low, high, 9 if across else 10),
        (high, low, 8 if across else 11),
    ):
        if (rows := np.isnan(unknown) & ~np.isnan(known)).any():
            (axes.hlines if across else axes.vlines)(
                at[rows], known[rows], value[rows], colors=colour
            )
            x, y = (value[rows], at[rows]) if across else (at[rows], value[rows])
            axes.plot(x, y, linestyle="", marker=marker, markersize=8, color=colour)


def _plain_ticks(axis: Axis) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    low, high = axis.get_view_interval()
    axis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if high > 6 * low else (1, 1.5, 2, 3, 4, 6, 8))
    )
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
