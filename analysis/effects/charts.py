"""The main estimates of several conditions or observers, plotted together."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..drawing import OPEN_ENDS, draw_estimates, draw_intervals, log_axis, series_style
from ..jobs import Fit, distinguishing, group_name
from ..plotting import BLACK, BLUE, GREY
from ..results import LEVEL, Chart, Kind, Quantity
from .families import Condition, Family, as_number
from .means import Mean

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDE_RANGE = 8
"""Positive numbers that span more than this ratio get a logarithmic axis."""
_LINE_IN = 0.16


@dataclass(frozen=True)
class _Point:
    condition: Condition
    quantity: Quantity
    observer: str | None = None
    """Who it is, where it stands behind a mean."""


def own_charts(fits: Sequence[Fit]) -> list[Chart]:
    """What a kind of fit draws of several results, such as all their fitted functions."""
    done = [fit for fit in fits if fit.result]
    if len(done) < 2 or not (together := done[0].job.kind.together):
        return []
    names = map(group_name, distinguishing([fit.job.labels for fit in done]))
    return together(dict(zip(names, (fit.result for fit in done), strict=True)))


def charts(family: Family, means: Sequence[Mean] = ()) -> Iterator[Chart]:
    """A chart for each main quantity or curve. With `means`, observers are drawn behind them."""
    points = [_Point(mean.condition, mean.quantity) for mean in means] + [
        _Point(condition, q, fit.observer if means else None)
        for condition in family.conditions
        for fit in condition.fits
        for q in fit.quantities
    ]
    kinds: dict[Kind, list[_Point]] = {}
    for point in sorted(points, key=lambda point: not point.quantity.kind.curve):
        if (q := point.quantity).estimate.value is not None and (q.main or q.kind.curve):
            kinds.setdefault(q.kind, []).append(point)
    for kind, own in kinds.items():
        if len(own) < 2:
            continue
        caption = f"{kind.title}, with 95% intervals."
        if means:
            caption = f"{kind.title}: the mean and its 95% interval, with each observer beside it."
        if any(p.quantity.estimate.ci.count(None) == 1 for p in own):
            caption += f" {OPEN_ENDS}"
        if len({p.quantity.level for p in own} - {None}) > 1 or family.numeric_factor:
            draw, size = partial(_draw_curves, family, own), (5.6, 3.4)
        else:
            rows = _rows(own)
            lines = sum(_wrapped(name).count("\n") + 1.4 for name in rows)
            draw, size = partial(_draw_rows, family, rows), (5.2, max(1.7, 0.8 + _LINE_IN * lines))
        yield Chart(f"{family.kind.name}-{kind.name}-together", caption, draw, size)


def _wrapped(name: str) -> str:
    return textwrap.fill(name, 30, max_lines=5)


def _names(points: Sequence[_Point], without: str | None) -> list[str]:
    """What tells each point from the others, apart from its observer and one axis."""
    labels = [
        {
            "condition": group_name({k: v for k, v in p.condition.factors.items() if k != without})
            if without in p.condition.factors
            else p.condition.name,
            "part": p.quantity.part,
            "level": None
            if without == LEVEL or p.quantity.level is None
            else f"at {p.quantity.level:.4g}",
            "performance": p.quantity.performance,
        }
        for p in points
    ]
    return [", ".join(filter(None, each.values())) for each in distinguishing(labels)]


def _label(family: Family, points: Sequence[_Point]) -> str:
    q = points[0].quantity
    shared = len({p.quantity.performance for p in points}) == 1
    return (q if shared else replace(q, performance=None)).heading(family.axis_label)


def _scale_of_values(
    axes: Axes, which: Literal["x", "y"], family: Family, points: Sequence[_Point]
) -> None:
    scale = points[0].quantity.kind.scale
    numbers = [n for p in points for n in (p.quantity.estimate.value, *p.quantity.estimate.ci)]
    positive = all(n is None or n > 0 for n in numbers)
    if positive and (scale == "log" or (scale == LEVEL and family.log_axis)):
        log_axis(axes, which)


def _draw_curves(family: Family, points: Sequence[_Point], figure: Figure) -> None:
    """Against the level where a condition has several, and otherwise against a numeric factor."""
    axes, factor = figure.subplots(), family.numeric_factor
    if factor is None or len({p.quantity.level for p in points} - {None}) > 1:
        factor, points = None, [p for p in points if p.quantity.level is not None]
    places = [
        as_number(p.condition.factors[factor]) if factor else p.quantity.level for p in points
    ]
    lines: dict[str, dict[str | None, list]] = {}
    for name, x, p in zip(_names(points, factor or LEVEL), places, points, strict=True):
        lines.setdefault(name, {}).setdefault(p.observer, []).append((x, p.quantity.estimate))
    for i, (name, by_observer) in enumerate(lines.items()):
        style = series_style(i)
        for observer, line in by_observer.items():
            x, estimates = zip(*sorted(line, key=lambda each: each[0]), strict=True)
            if observer is None:
                draw_estimates(axes, x, estimates, linestyle="-", label=_wrapped(name), **style)
            else:
                faint = {"color": style["color"], "alpha": 0.25, "linewidth": 0.7, "zorder": 1}
                axes.plot(x, [each.value for each in estimates], ".-", markersize=2, **faint)
    at = "Standard: " if points[0].quantity.kind.unit == LEVEL else ""
    axes.set(
        xlabel=factor or at + family.axis_label, ylabel=textwrap.fill(_label(family, points), 40)
    )
    _scale_of_values(axes, "y", family, points)
    _scale_of_places(axes, np.unique(np.array(places, float)), factor is not None, family.log_axis)
    if len(lines) > 1:
        figure.legend(loc="outside right upper", fontsize="small")


def _scale_of_places(axes: Axes, places: np.ndarray, of_factor: bool, log_levels: bool) -> None:
    positive = places[places > 0]
    wide = len(positive) > 2 and positive[-1] >= _WIDE_RANGE * positive[0]
    # Even steps, such as 0, 10, … 90, are wide too, but belong on a linear axis.
    growing = wide and np.diff(positive)[-1] > 2 * np.diff(positive)[0]
    if places[0] >= 0 and len(positive) and (growing if of_factor else log_levels):
        if places[0] > 0:
            log_axis(axes)
        else:
            # A pedestal of 0 is drawn a little to the left of the logarithmic part.
            axes.set_xscale("symlog", linthresh=positive[0], linscale=0.4)
            axes.minorticks_off()
    if (of_factor or places[0] == 0) and len(places) <= 10:
        axes.set_xticks(places, [f"{place:.3g}" for place in places])
        axes.autoscale_view()


def _rows(points: Sequence[_Point]) -> dict[str, list[_Point]]:
    """A row for each condition; or, if there is only one, for each observer and the mean."""
    names = _names(points, None)
    if len(set(names)) == 1:
        points = sorted(points, key=lambda point: point.observer is None)
        return {p.observer or "mean": [replace(p, observer=None)] for p in points}
    rows: dict[str, list[_Point]] = {}
    for name, point in zip(names, points, strict=True):
        rows.setdefault(name, []).append(point)
    return rows


def _draw_rows(family: Family, rows: dict[str, list[_Point]], figure: Figure) -> None:
    axes, behind = figure.subplots(), {}
    for place, (name, row) in enumerate(rows.items()):
        for point in row:
            estimate, colour = point.quantity.estimate, BLACK if name == "mean" else BLUE
            if point.observer is None:
                axes.plot(np.array([estimate.value], float), [place], "o", color=colour)
                draw_intervals(axes, [place], [estimate], colour, across=True)
            else:
                behind.setdefault(point.observer, []).append((estimate.value, place + 0.15))
    for line in behind.values():
        axes.plot(*np.transpose(line), ".-", color=GREY, alpha=0.35, linewidth=0.6, zorder=1)
    points = [point for row in rows.values() for point in row]
    axes.set_yticks(range(len(rows)), [_wrapped(name) for name in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=textwrap.fill(_label(family, points), 50))
    axes.locator_params("x", nbins=5)
    _scale_of_values(axes, "x", family, points)
