"""The main estimates of several conditions or observers, plotted together."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..drawing import OPEN_ENDS, draw_estimates, draw_intervals, log_axis, series_style
from ..jobs import Fit, distinguishing, group_name
from ..numerics.intervals import ends
from ..plotting import BLACK, BLUE, GREY
from ..results import LEVEL, PSE, Chart, Estimate, Kind, Quantity
from .families import ConditionFit, Estimates, Family, as_number, experiments_of
from .means import Mean
from .samples import entering_value, span_in_words, why_incomparable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDE_RANGE = 8
"""Positive numbers that span more than this ratio get a logarithmic axis."""
_LINE_IN = 0.16
_APART_POINTS = 3
_Entry = Literal["own", "weak", "left out"]
_SYMBOLS: dict[_Entry, dict[str, Any]] = {
    "own": {"marker": "o", "markersize": 2.5, "markeredgewidth": 0, "alpha": 0.5},
    "weak": {"marker": "o", "markersize": 4, "markerfacecolor": "white", "markeredgewidth": 0.7},
    "left out": {"marker": "x", "markersize": 4, "markeredgewidth": 0.7},
}
_KEYS: dict[_Entry, str] = {
    "weak": "no estimate: the model's best value",
    "left out": "left out of the mean",
}


@dataclass(frozen=True)
class _Point:
    condition: ConditionFit
    quantity: Quantity
    observer: str | None = None
    """Who it is, where it stands behind a mean."""
    entry: _Entry = "own"
    observers: int = 1
    """How many it is the mean of."""


def own_charts(fits: Sequence[Fit]) -> list[Chart]:
    """What a kind of fit draws of several results, such as all their fitted functions."""
    done = [fit for fit in fits if fit.result]
    if len(done) < 2 or not (together := done[0].job.kind.together):
        return []
    if len({(fit.job.axis_label, experiments_of(fit.job)) for fit in done}) > 1:
        return []
    family = Family([Estimates.of(done[0], None)])
    names = map(family.in_words, distinguishing([fit.job.labels for fit in done]))
    return together(dict(zip(names, (fit.result for fit in done), strict=True)))


def charts(family: Family, means: Sequence[Mean] = ()) -> Iterator[Chart]:
    """A chart for each main quantity or curve. With `means`, observers are drawn behind them."""
    averaged = {(m.condition, m.quantity.key) for m in means if m.observers}
    points = [_Point(m.condition, m.quantity, observers=m.observers) for m in means] + [
        _behind_mean(condition, fit, q) if means else _Point(condition, q)
        for condition in family.conditions
        for fit in condition.fits
        for q in fit.quantities
        # Best values are there to explain a mean. Alone, they would be taken for measurements.
        if q.estimate.value is not None or (condition, q.key) in averaged
    ]
    kinds: dict[Kind, list[_Point]] = {}
    for point in points:
        if (q := point.quantity).estimate.value is not None and (q.main or q.kind.curve):
            kinds.setdefault(q.kind, []).append(_as_drawn(point))
    for kind, own in sorted(kinds.items(), key=lambda item: _importance(*item)):
        if len(own) < 2:
            continue
        title = (kind.curve and kind.curve.reciprocal) or kind.title
        caption = f"{title}, with 95% intervals."
        if means and all(p.observer for p in own):
            caption = f"{title}: each observer. The tables say why there is no mean."
        elif means:
            caption = f"{title}: the mean and its 95% interval, with each observer beside it."
        if family.experiment:
            caption = f"{family.title}. {caption}"
        if _on_different_ranges(own):
            caption += " Values from different ranges of levels cannot be compared."
        if any(p.quantity.estimate.ci.count(None) == 1 and not p.observer for p in own):
            caption += f" {OPEN_ENDS}"
        if len({p.quantity.level for p in own} - {None}) > 1 or family.numeric_factor:
            draw, size = partial(_draw_curves, family, own), (4.8, 3.6)
        else:
            rows = _rows(family, own)
            draw, size = partial(_draw_rows, family, rows), (5.2, max(1.7, 0.8 + _height_in(rows)))
        name = [
            family.chart_name,
            kind.name,
            *group_name(family.experiment).split(),
            "together",
        ]
        yield Chart("-".join(name), caption, draw, size)


def _behind_mean(condition: ConditionFit, fit: Estimates, q: Quantity) -> _Point:
    if fit.left_out:
        return _Point(condition, q, fit.observer, "left out")
    if q.estimate.value is not None and (fit.trusted or not q.estimate.reason):
        return _Point(condition, q, fit.observer)
    best = replace(q, estimate=Estimate(entering_value(fit, q)))
    return _Point(condition, best, fit.observer, "weak")


def _as_drawn(point: _Point) -> _Point:
    q = point.quantity
    if not (q.kind.curve and q.kind.curve.reciprocal):
        return point
    with np.errstate(divide="ignore"):
        value, high, low = 1 / ends(q.estimate)
    return replace(point, quantity=replace(q, estimate=Estimate.of(value, low, high)))


def _importance(kind: Kind, points: Sequence[_Point]) -> tuple[bool, int]:
    """The first chart is the one that `--plot` saves."""
    return bool(_on_different_ranges(points)), 1 if not kind.curve else 0 if kind.curve.leads else 2


def _on_different_ranges(points: Sequence[_Point]) -> set[str]:
    """The names of the quantities that depend on the range of levels, where that differs."""
    names = {p.quantity.name for p in points if p.quantity.span}
    return {
        name
        for name in names
        if why_incomparable(p.quantity for p in points if p.quantity.name == name)
    }


def _wrapped(name: str) -> str:
    return textwrap.fill(name, 30, max_lines=5)


def _height_in(names: Iterable[str]) -> float:
    return _LINE_IN * sum(_wrapped(name).count("\n") + 1.4 for name in names)


def _names(family: Family, points: Sequence[_Point], without: str | None) -> list[str]:
    """What tells each point from the others, apart from its observer and one axis."""
    mixed = _on_different_ranges(points)
    labels = [
        {
            "condition": family.in_words(
                {k: v for k, v in p.condition.factors.items() if k != without}
                if without in p.condition.factors
                else p.condition.naming
            ),
            "part": p.quantity.part,
            "level": None
            if without == LEVEL or p.quantity.level is None
            else f"at {p.quantity.level:.4g}",
            "performance": p.quantity.performance,
            "range": f"levels {span_in_words(p.quantity.span)}"
            if p.quantity.span and p.quantity.name in mixed
            else None,
        }
        for p in points
    ]
    return [", ".join(filter(None, each.values())) for each in distinguishing(labels)]


def _label(family: Family, points: Sequence[_Point]) -> str:
    q = points[0].quantity
    if q.kind.curve and q.kind.curve.reciprocal:
        return q.kind.curve.reciprocal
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
    if (null := _no_effect(family, points)) is not None:
        line = axes.axvline if which == "x" else axes.axhline
        line(null, color=GREY, linewidth=0.8, linestyle="--", zorder=0)


def _no_effect(family: Family, points: Sequence[_Point]) -> float | None:
    """Where a PSE, a bias or a slope would lie if there were none."""
    name, levels = points[0].quantity.kind.name, {p.quantity.level for p in points}
    if name == PSE.name and levels != {None}:
        return levels.pop() if len(levels) == 1 else None
    signed = name == PSE.name and any(fit.signed for fit in family.fits)
    return 0 if signed or name in ("bias", "slope", "criterion") else None


def _draw_curves(family: Family, points: Sequence[_Point], figure: Figure) -> None:
    """Against the level where a condition has several, and otherwise against a numeric factor."""
    axes, factor = figure.subplots(), family.numeric_factor
    if factor is None or len({p.quantity.level for p in points} - {None}) > 1:
        factor, points = None, [p for p in points if p.quantity.level is not None]
    places = [
        as_number(p.condition.factors[factor]) if factor else p.quantity.level for p in points
    ]
    lines: dict[str, dict[str | None, list]] = {}
    for name, x, p in zip(_names(family, points, factor or LEVEL), places, points, strict=True):
        lines.setdefault(name, {}).setdefault(p.observer, []).append((x, p))
    kind = points[0].quantity.kind
    along = family.label(factor) if factor else kind.curve and kind.curve.along
    # Against the level, the curves are steep, and a shift would look like a difference.
    apart = min(_APART_POINTS, 4 * _APART_POINTS / len(lines)) if along else 0
    for i, (name, by_observer) in enumerate(lines.items()):
        style = series_style(i)
        axes.plot([], [], label=_wrapped(name), **style)
        ordered = {who: sorted(line, key=lambda at: at[0]) for who, line in by_observer.items()}
        # A line between the means of different observers would show a step that nobody has.
        for _, part in groupby(ordered.pop(None, []), lambda at: at[1].observers):
            x, own = zip(*part, strict=True)
            drawn = {*axes.lines, *axes.collections}
            draw_estimates(axes, x, [p.quantity.estimate for p in own], linestyle="-", **style)
            new = {*axes.lines, *axes.collections} - drawn
            _shift(figure, new, apart * (i - (len(lines) - 1) / 2))
        behind = [[(x, p.quantity.estimate.value, p) for x, p in line] for line in ordered.values()]
        _draw_observers(axes, behind, style["color"])
    at = "Standard: " if kind.unit == LEVEL else ""
    axes.set(
        xlabel=along or at + family.axis_label, ylabel=textwrap.fill(_label(family, points), 40)
    )
    _scale_of_values(axes, "y", family, points)
    straight = bool(kind.curve and kind.curve.straight)
    _scale_of_places(
        axes, np.unique(np.array(places, float)), bool(along), family.log_axis, straight
    )
    if len(lines) > 1:
        # Beside the axes it would leave them too narrow, above all on a phone.
        columns = min(len(lines), max(1, 70 // (8 + min(30, max(map(len, lines))))))
        figure.legend(loc="outside upper center", ncols=columns, fontsize="small")
        figure.set_figheight(max(figure.get_figheight(), 2.8 + _height_in(lines) / columns))
    _explain_symbols(figure, points)


def _shift(figure: Figure, artists: Iterable[Artist], points: float) -> None:
    """Series stand a little apart, so that their intervals do not hide each other."""
    from matplotlib.transforms import ScaledTranslation

    for artist in artists:
        aside = ScaledTranslation(points / 72, 0, figure.dpi_scale_trans)
        artist.set_transform(artist.get_transform() + aside)


def _explain_symbols(figure: Figure, points: Sequence[_Point]) -> None:
    from matplotlib.lines import Line2D

    if used := [(_SYMBOLS[e], text) for e, text in _KEYS.items() if e in {p.entry for p in points}]:
        keys = [Line2D([], [], linestyle="", color=GREY, **symbol) for symbol, _ in used]
        texts = [text for _, text in used]
        figure.legend(keys, texts, loc="outside lower center", ncols=2, fontsize="small")


def _draw_observers(axes: Axes, lines: Sequence[Sequence[tuple]], colour: str) -> None:
    """Each of `lines` is one observer's x, y and point."""
    if not lines:
        return
    # One artist for all the observers is much faster than one for each.
    x, y = np.array([at[:2] for line in lines for at in [*line, (np.nan, np.nan)]], float).T
    axes.plot(x, y, color=colour, alpha=0.3, linewidth=0.7, zorder=1)
    for entry, symbol in _SYMBOLS.items():
        if places := [(x, y) for line in lines for x, y, point in line if point.entry == entry]:
            axes.plot(*np.transpose(places), linestyle="", color=colour, zorder=1.5, **symbol)


def _scale_of_places(
    axes: Axes, places: np.ndarray, of_factor: bool, log_levels: bool, straight: bool
) -> None:
    positive = places[places > 0]
    wide = len(positive) > 2 and positive[-1] >= _WIDE_RANGE * positive[0]
    # Even steps, such as 0, 10, … 90, are wide too, but belong on a linear axis.
    growing = wide and np.diff(positive)[-1] > 2 * np.diff(positive)[0]
    ratios = positive[1:] / positive[:-1]
    growing = growing or (len(ratios) > 1 and ratios.min() > 1.3 and np.ptp(np.log(ratios)) < 0.1)
    if not straight and places[0] >= 0 and len(positive) and (growing if of_factor else log_levels):
        if places[0] > 0:
            log_axis(axes)
        else:
            # A pedestal of 0 is drawn a little to the left of the logarithmic part.
            axes.set_xscale("symlog", linthresh=positive[0], linscale=0.4)
            axes.minorticks_off()
    if (of_factor or places[0] == 0) and len(places) <= 10:
        axes.set_xticks(places, [f"{place:.3g}" for place in places])
        axes.autoscale_view()


def _rows(family: Family, points: Sequence[_Point]) -> dict[str, list[_Point]]:
    """A row for each condition; or, if there is only one, for each observer and the mean."""
    names = _names(family, points, None)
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
            if point.observer is None and point.entry != "own":
                symbol = _SYMBOLS[point.entry]
                axes.plot(np.array([estimate.value], float), [place], color=colour, **symbol)
            elif point.observer is None:
                axes.plot(np.array([estimate.value], float), [place], "o", color=colour)
                draw_intervals(axes, [place], [estimate], colour, across=True)
            else:
                behind.setdefault(point.observer, []).append((estimate.value, place + 0.15, point))
    _draw_observers(axes, list(behind.values()), GREY)
    points = [point for row in rows.values() for point in row]
    axes.set_yticks(range(len(rows)), [_wrapped(name) for name in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=textwrap.fill(_label(family, points), 50))
    axes.locator_params("x", nbins=5)
    _scale_of_values(axes, "x", family, points)
    _explain_symbols(figure, points)
