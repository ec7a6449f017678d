"""One observer's mean, median or slope in one condition."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas import DataFrame

from ..errors import InputError
from ..logs.format import in_a_sentence
from ..numerics.circular import on_nearest_turn
from ..numerics.intervals import ends, weighted_sum
from ..options import takes
from ..results import LEVEL, AsCurve, Estimate, Kind, Quantity
from ..tables.columns import distinct, numbers, require
from ..words import split_unit, with_unit
from . import statistics
from .options import MeansOptions
from .result import MeansResult

_ACCURACY = Kind("accuracy", "Proportion correct", scale="bounded")
_MOST_POINTS = 20
"""A column with more values is a measurement. It is drawn in bins."""
_BINS = 8
_SET_SIZES = ("count", "set size", "number of elements")
_NO_TRIALS = Estimate.missing("no trial is left")
_ONE_VALUE = Estimate.missing("a slope needs trials at two values or more")
_TURNS_UNKNOWN = "some values lie too far apart to say which way round the circle the line goes"
Average = Callable[[NDArray], Estimate]


@takes(MeansOptions)
def fit(table: DataFrame, options: MeansOptions) -> MeansResult:
    """`table` has `value`, or another program's response `time`. It may have `correct`, and
    `along` for a slope."""
    timed = "time" in table
    values = numbers(table, "time" if timed else "value", finite=False)
    correct = numbers(table, "correct", finite=False) if "correct" in table else None
    x = numbers(table, "along", finite=False) if options.slope else None
    kept, left_out = _kept(values, correct, x, options, timed)
    average, how, kind = _statistic(table, values, options)
    whole = average(values[kept]) if kept.any() else _NO_TRIALS
    found = [Quantity(kind, whole, main=x is None)]
    along = options.slope and (options.slope_label or options.slope)
    if x is not None and along:
        points = _points(x[kept], values[kept], average, getattr(np, options.statistic))
        if len(points) < 2:
            line = [_ONE_VALUE] * 2
        elif _fits_the_points(options):
            if options.period:
                # Within a bin, the values may go a long way round the circle.
                rough = line_through(along_a_line(points, options.period))[0].value or 0
                points = _points(x[kept], values[kept], average, slope=rough)
            points = along_a_line(points, options.period)
            line = line_through(points)
        else:
            line = statistics.line(x[kept], values[kept])
        found = [*line_quantities(kind, along, line, points), *found]
    if correct is not None and not options.proportion and (scored := np.isfinite(correct)).any():
        found.append(Quantity(_ACCURACY, statistics.proportion(correct[scored]), main=True))
        if x is not None:
            curve = replace(
                _ACCURACY, name="accuracy_at", curve=AsCurve(False, along, straight=True)
            )
            scored &= np.isfinite(x)
            at = _points(x[scored], correct[scored], statistics.proportion)
            found += [Quantity(curve, estimate, place) for place, estimate in at.items()]
    label = with_unit(options.axis_label, options.unit)
    about = int(kept.sum()), left_out, _methods(options, how, along), [], values[kept]
    return MeansResult(found, label, along, options.statistic, *about)


def _kept(
    values: NDArray, correct: NDArray | None, x: NDArray | None, options: MeansOptions, timed: bool
) -> tuple[NDArray, dict[str, int]]:
    """Each trial that is left out is counted under the first rule that it fails."""
    rules = {"with no value": np.isfinite(values)}
    if timed and not options.within:
        rules["with a time of 0 or less, which marks no answer"] = values > 0
    if x is not None:
        rules[f"with no {options.slope}"] = np.isfinite(x)
    if options.answers != "all":
        if correct is None:
            raise InputError(
                f"to keep the {options.answers} answers, a column of 1 and 0 must say which they"
                " are; name it with --column correct=NAME"
            )
        rules[f"not {options.answers}"] = correct == (options.answers == "correct")
    if options.within:
        low, high = options.within
        rules[f"outside {low:g} to {high:g}"] = (values >= low) & (values <= high)
    kept, counts = np.ones(len(values), bool), {}
    for why, passes in rules.items():
        if count := int((kept & ~passes).sum()):
            counts[why] = count
        kept &= passes
    return kept, counts


def _statistic(
    table: DataFrame, values: NDArray, options: MeansOptions
) -> tuple[Average, str, Kind]:
    """With its words for the methods."""
    kind = Kind("mean", options.axis_label, options.unit, period=options.period)
    if options.statistic == "median":
        how = "medians, with 95% intervals from interpolated order statistics"
        return partial(statistics.median, period=options.period), how, kind
    if options.period:
        how = "circular means, with 95% intervals by the delta method"
        return partial(statistics.mean_direction, period=options.period), how, kind
    if not options.proportion:
        return statistics.mean, "means, with Student's 95% intervals", kind
    require(table, "value", np.isnan(values) | np.isin(values, (0, 1)), "0 or 1 in a proportion")
    how = "proportions, with Wilson's 95% intervals"
    return statistics.proportion, how, replace(kind, scale="bounded")


def _fits_the_points(options: MeansOptions) -> bool:
    """A line through the trials themselves would follow their plain means."""
    return options.statistic == "median" or bool(options.period)


def _points(
    x: NDArray,
    y: NDArray,
    average: Average,
    middle: Callable[[NDArray], Any] = np.mean,
    slope: float = 0,
) -> dict[float, Estimate]:
    """A bin's values are moved to its `middle` along the `slope`."""
    if not len(x):
        return {}
    places, index = distinct(x)
    if len(places) > _MOST_POINTS:
        index = np.searchsorted(np.quantile(x, np.arange(1, _BINS) / _BINS), x)
        index = np.unique(index, return_inverse=True)[1]
        places = np.array([middle(x[index == i]) for i in range(index.max() + 1)])
    y = y + slope * (places[index] - x)
    return {float(place): average(y[index == i]) for i, place in enumerate(places)}


def along_a_line(points: Mapping[float, Estimate], period: float | None) -> dict[float, Estimate]:
    """On a circle, each is moved to lie the shorter way round from the one before.

    That is in doubt if the slope between two neighbours would make half a turn between two others.
    """
    found, known = dict(points), [x for x, each in points.items() if each.value is not None]
    if not period or len(known) < 2:
        return found
    steepest = 0.0
    for before, x in pairwise(known):
        found[x] = on_nearest_turn(found[x], found[before].value or 0, period)
        _, low, high = weighted_sum(np.array([ends(found[x]), ends(found[before])]), [1, -1])
        steepest = max(steepest, low / (x - before), -high / (x - before))
    if steepest * np.diff(known).max() > period / 2:
        found[known[-1]] = replace(found[known[-1]], reason=_TURNS_UNKNOWN)
    return found


def line_through(points: Mapping[float, Estimate]) -> list[Estimate]:
    """The slope and the intercept of the least-squares line through independent estimates."""
    if len(points) < 2:
        return [_ONE_VALUE] * 2
    if lacking := [f"{x:g}" for x, each in points.items() if each.value is None]:
        return [Estimate.missing(f"there is no estimate at {', '.join(lacking)}")] * 2
    bands = np.array([ends(each) for each in points.values()])
    reason = next((each.reason for each in points.values() if each.reason), None)
    weights = statistics.line_weights(np.array(list(points)))
    return [replace(Estimate.of(*weighted_sum(bands, each)), reason=reason) for each in weights]


def line_quantities(
    kind: Kind,
    along: str,
    line: Sequence[Estimate],
    points: Mapping[float, Estimate],
    axis: str = "",
) -> list[Quantity]:
    """`axis` is the label of the levels, if the `kind` has their unit."""
    name, step = split_unit(along)
    step = step or ("item" if name.casefold() in _SET_SIZES else "")
    unit = split_unit(axis)[1] or in_a_sentence(axis) if kind.unit == LEVEL else kind.unit
    per = f"{unit} per {step or 'unit'}".strip() if unit or step else ""
    slope = Kind("slope", f"Slope over {in_a_sentence(name)}", per)
    at = replace(kind, name="point", curve=AsCurve(along=along, straight=True))
    return [
        Quantity(slope, line[0], main=True),
        Quantity(Kind("intercept", "Intercept", kind.unit, period=kind.period), line[1], main=True),
        *(Quantity(at, estimate, place) for place, estimate in points.items()),
    ]


def _methods(options: MeansOptions, how: str, along: str | None) -> str:
    which = "" if options.answers == "all" else f" on trials with {options.answers} answers"
    text = f"For {in_a_sentence(options.axis_label)}{which}, we took {how}."
    if options.within:
        limits = f"{options.within[0]:g} to {options.within[1]:g} {options.unit}".strip()
        text += f" Values outside {limits} were left out."
    if along:
        to = "these" if _fits_the_points(options) else "the trials, with HC2 errors"
        text += f" A line over {in_a_sentence(along)} was fitted by least squares to {to}."
    return text
