"""Comparison levels for a 2-IFC experiment, chosen from an observer's difference scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inference.standards import dprime_label
from .result import MldsResult

# Levels closer together than this share of the way to the farthest one are not worth having.
_LEAST_STEP = 0.08


@dataclass(frozen=True)
class Comparisons:
    standard: float
    levels: list[float]
    """Distinct and ascending, on both sides of the standard."""
    notes: list[str]
    """One for each level that is a fallback, and one for a side that has no room."""


def suggest_comparisons(
    mlds_result: MldsResult,
    standards: Sequence[float],
    dprimes: Sequence[float] = (0.5, 1, 2, 3),
    limits: tuple[float, float] | None = None,
) -> list[Comparisons]:
    """The levels at ±`dprimes` from each standard, within `limits` (default: the scale's range)."""
    if mlds_result.unusable:
        raise InputError(f"no comparisons can be read from this scale: {mlds_result.unusable}")
    tested = mlds_result.levels[[0, -1]]
    bounds = tested if limits is None else np.asarray(limits, float)
    low, high = max(tested[0], bounds[0]), min(tested[1], bounds[1])
    sizes = np.unique(np.abs(dprimes))
    if not len(sizes):
        raise InputError("comparisons need at least one d′")
    suggestions = []
    for standard in dict.fromkeys(map(float, standards)):
        if not low <= standard <= high:
            raise InputError(
                f"the standard {standard:g} is outside {low:g} to {high:g}, where the scale was "
                "measured and stimuli are allowed"
            )
        thresholds = mlds_result.thresholds_at([standard], sizes.tolist())
        levels, notes = [], []
        for side, name, end, limit in zip((-1, 1), ("below", "above"), tested, bounds, strict=True):
            if limit == standard or (end == standard and np.isinf(limit)):
                notes.append(f"No comparison {name} {standard:g}: it is at the limit.")
                continue
            found = [each.distance.value for each in thresholds if side * each.dprime > 0][::side]
            distances, fallback = place_distances(
                sizes, np.abs(np.array(found, float)), abs(end - standard), abs(limit - standard)
            )
            # Two or three digits of the smallest step are enough, and make a readable config.
            digits = 1 - int(np.floor(np.log10(np.diff(distances, prepend=0).min())))
            placed = np.round(standard + side * distances, digits).clip(*bounds)
            levels += placed.tolist()
            notes += [
                f"{level:g} stands in for {dprime_label(side * size)} at the standard "
                f"{standard:g}: the scale does not reach {dprime_label(side * sizes[-1])} between "
                f"{low:g} and {high:g}, so levels were spaced evenly out to {placed[-1]:g}."
                for level, size in zip(placed[fallback], sizes[fallback], strict=True)
            ]
        suggestions.append(Comparisons(standard, sorted(levels), notes))
    return suggestions


def place_distances(
    dprimes: NDArray, distances: NDArray, measured: float, room: float
) -> tuple[NDArray, NDArray]:
    """Distances from the standard on one side, and which of them are fallbacks.

    `distances` are the thresholds, NaN where there is none within `measured`, the distance to the
    scale's end. None may exceed `room`. Missing ones are spaced evenly from the last that is kept
    to where a straight scale would put the largest d′, but at least to the scale's end. A threshold
    that would crowd them gives way too.
    """
    count, kept = len(dprimes), int((distances <= room).sum())
    if kept == count:
        return distances, np.zeros(count, bool)
    straight = distances[kept - 1] * dprimes[-1] / dprimes[kept - 1] if kept else 0
    far = min(max(measured, straight) or room, room)
    while kept and far - distances[kept - 1] < _LEAST_STEP * far * (count - kept):
        kept -= 1
    spaced = np.linspace(distances[kept - 1] if kept else 0, far, count - kept + 1)[1:]
    return np.r_[distances[:kept], spaced], np.arange(count) >= kept
