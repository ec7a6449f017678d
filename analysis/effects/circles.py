"""Values on a circle, such as hues, are put on one turn of it before they are compared."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..results import Estimate, Quantity
from .families import Estimates, Family, families


def unwrapped(fits: Sequence[Estimates]) -> list[Estimates]:
    """The same fits. Each condition's values lie around their circular mean, and the circle is cut
    in the widest gap between those means."""
    moved = {}
    for family in families(fits):
        centres = _centres(family)
        for at, condition in enumerate(family.conditions if centres else ()):
            own = {key: centre for (where, key), centre in centres.items() if where == at}
            moved |= {id(fit): _moved(fit, own) for fit in condition.fits}
    return [moved.get(id(fit), fit) for fit in fits]


def nearest(q: Quantity, centre: float) -> Quantity:
    """Moved by whole turns."""
    if not q.kind.period or q.estimate.value is None:
        return q
    by = _turns(q.estimate.value, centre, q.kind.period)
    low, high = (None if end is None else end + by for end in q.estimate.ci)
    return replace(q, estimate=Estimate(q.estimate.value + by, (low, high), q.estimate.reason))


def _turns(value: float, centre: float, period: float) -> float:
    return period * round((centre - value) / period)


def _centres(family: Family) -> dict[tuple[int, tuple], float]:
    """By the number of a condition, and a quantity's key."""
    found: dict[tuple[str, float], dict[tuple[int, tuple], float]] = {}
    for at, condition in enumerate(family.conditions):
        for key, cell in condition.cells.items():
            kind = cell[0][1].kind
            values = [q.estimate.value for _, q in cell if q.estimate.value is not None]
            if kind.period and values:
                mean = np.angle(np.exp(2j * np.pi * np.array(values) / kind.period).sum())
                mean *= kind.period / (2 * np.pi)
                mean += _turns(mean, np.sort(values)[len(values) // 2], kind.period)
                found.setdefault((kind.name, kind.period), {})[at, key] = mean
    return {
        place: centre
        for (_, period), own in found.items()
        for place, centre in zip(own, _cut_in_widest_gap([*own.values()], period), strict=True)
    }


def _cut_in_widest_gap(values: ArrayLike, period: float) -> NDArray:
    """The first value after the gap stays as it is given."""
    values = np.asarray(values)
    around = np.sort(values % period)
    first = around[np.diff(around, prepend=around[-1] - period).argmax()]
    together = first + (values % period - first) % period
    return together + _turns(together.min(), values.item(together.argmin()), period)


def _moved(fit: Estimates, centres: Mapping[tuple, float]) -> Estimates:
    quantities = [nearest(q, centres[q.key]) if q.key in centres else q for q in fit.quantities]
    in_group = dict(fit.in_group)
    for q in (q for q in quantities if q.key in centres and q.key in in_group):
        in_group[q.key] += _turns(in_group[q.key], centres[q.key], q.kind.period or 1)
    sessions = {label: _moved(one, centres) for label, one in fit.sessions.items()}
    return replace(fit, quantities=quantities, in_group=in_group, sessions=sessions)
