"""Values on a circle, such as hues, are moved by whole turns before any mean or difference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..numerics.circular import circular_mean, on_nearest_turn, turns
from ..results import Quantity
from .families import ConditionFit, Estimates, families


def unwrapped(fits: Sequence[Estimates]) -> list[Estimates]:
    """The same fits, with each condition's values around their circular mean."""
    moved = {}
    for condition in (each for family in families(fits) for each in family.conditions):
        centres = {}
        for key, cell in condition.cells.items():
            if (period := cell[0][1].kind.period) and (own := [*_values(condition, key).values()]):
                centres[key] = circular_mean(own, period)
        moved |= {id(fit): _moved(fit, centres) for fit in condition.fits if centres}
    return [moved.get(id(fit), fit) for fit in fits]


def for_an_effect(
    conditions: Sequence[ConditionFit], signs: Sequence[int], key: tuple
) -> list[ConditionFit]:
    """The same conditions, moved so that the signed sum of one quantity goes the shorter way round.

    So does each observer's part in it, even if the observers' own values lie all round the circle.
    """
    if not (period := conditions[0].cells[key][0][1].kind.period):
        return list(conditions)
    values = [_values(condition, key) for condition in conditions]
    alike: dict[tuple[int, ...], list[str | None]] = {}
    for who in dict.fromkeys(who for own in values for who in own):
        alike.setdefault(tuple(i for i, own in enumerate(values) if who in own), []).append(who)
    for terms, observers in alike.items():
        sums = [sum(signs[i] * values[i][who] for i in terms) for who in observers]
        centre = circular_mean(sums, period)
        for who, own in zip(observers, sums, strict=True) if terms[1:] else ():
            values[terms[0]][who] += signs[terms[0]] * turns(own, centre, period)
    means = [np.mean([*own.values()] or [0]) for own in values]
    by = signs[0] * turns(np.dot(signs, means), 0, period)
    values[0] = {who: value + by for who, value in values[0].items()}
    return [
        replace(each, fits=[_moved(fit, {key: own.get(fit.observer, 0)}) for fit in each.fits])
        for each, own in zip(conditions, values, strict=True)
    ]


def nearest(q: Quantity, centre: float) -> Quantity:
    """Moved by whole turns."""
    return replace(q, estimate=on_nearest_turn(q.estimate, centre, q.kind.period))


def _values(condition: ConditionFit, key: tuple) -> dict[str | None, float]:
    estimates = ((fit.observer, q.estimate.value) for fit, q in condition.cells[key])
    return {who: value for who, value in estimates if value is not None}


def _moved(fit: Estimates, centres: Mapping[tuple, float]) -> Estimates:
    quantities = [nearest(q, centres[q.key]) if q.key in centres else q for q in fit.quantities]
    in_group = dict(fit.in_group)
    for q in (q for q in quantities if q.key in centres and q.key in in_group):
        in_group[q.key] += turns(in_group[q.key], centres[q.key], q.kind.period or 1)
    sessions = {label: _moved(one, centres) for label, one in fit.sessions.items()}
    return replace(fit, quantities=quantities, in_group=in_group, sessions=sessions)
