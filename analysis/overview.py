"""The main estimates of several conditions or observers, plotted together."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .jobs import Fit, FitKind, distinguishing, group_name
from .plotting import BLACK, BLUE, COLOURS
from .results import LEVEL, Chart, Kind, Quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Series = Mapping[str, Sequence[Quantity]]
MEAN = "mean"
_MARKERS = "osD^vPX"


def _plotted(quantities: Sequence[Quantity]) -> list[Quantity]:
    return [q for q in quantities if q.kind.curve] or [q for q in quantities if q.main]


def charts_together(fits: Sequence[Fit]) -> list[Chart]:
    """For each kind of fit that was made more than once, all its results in one chart."""
    families: dict[tuple[FitKind, str, bool, bool], list[Fit]] = {}
    for fit in fits:
        if fit.result:
            job = fit.job
            key = job.kind, job.axis_label, job.log_axis, job.group.get("standard") is None
            families.setdefault(key, []).append(fit)
    charts = []
    for (kind, axis_label, log_axis, _), family in families.items():
        if len(family) < 2:
            continue
        if kind.together:
            names = map(group_name, distinguishing([fit.job.group for fit in family]))
            charts += kind.together(dict(zip(names, (fit.result for fit in family), strict=True)))
        groups = [{k: v for k, v in fit.job.group.items() if k != "standard"} for fit in family]
        series: dict[str, list[Quantity]] = {}
        for labels, fit in zip(distinguishing(groups), family, strict=True):
            series.setdefault(group_name(labels), []).extend(fit.quantities())
        charts += overview(kind, series, axis_label, log_axis)
    return charts


def overview(
    kind: FitKind,
    series: Series,
    axis_label: str,
    log_axis: bool,
    mean: Sequence[Quantity] = (),
) -> list[Chart]:
    """A panel for each main quantity: against level where it has several, else series by series."""
    panels: dict[Kind, dict[str, NDArray]] = {}
    for name, quantities in [*series.items(), *[(MEAN, mean)] * bool(mean)]:
        points: dict[Kind, list] = {}
        for q in _plotted(quantities):
            if q.estimate.value is not None:
                points.setdefault(replace(q.kind, title=q.title), []).append(
                    [q.level, q.estimate.value, *q.estimate.ci]
                )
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
    caption = f"{kind.title}. {caption}"
    draw = partial(_draw, panels, list(series), axis_label, log_axis, bool(mean))
    return [Chart(f"{kind.name}-together", caption, draw, size)]


def _wrapped(name: str) -> str:
    return textwrap.fill(name, 32, max_lines=4)


def _by_level(panel: Mapping[str, NDArray]) -> bool:
    return any(len(points) > 1 for points in panel.values())


def _draw(
    panels: Mapping[Kind, Mapping[str, NDArray]],
    names: list[str],
    axis_label: str,
    log_axis: bool,
    group: bool,
    figure: Figure,
) -> None:
    legend = {}
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (quantity, panel) in zip(row, panels.items(), strict=True):
        label = f"{quantity.title}: {axis_label}" if quantity.unit == LEVEL else quantity.title
        if _by_level(panel):
            legend |= _curves(axes, panel, names, group)
            at = "Standard: " if quantity.unit == LEVEL else ""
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
