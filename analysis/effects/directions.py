"""What the other observers tell of the direction of one observer's scale or function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..results import Estimate
from .families import ConditionFit, Estimates, families

OPPOSITE = "the scales run opposite to those of other observers, as when the keys are swapped"
_MAJORITY = 2
"""So many times as many observers must take one direction for it to count as the group's."""


def checked(fits: Sequence[Estimates]) -> list[Estimates]:
    """The same fits, with the opposed ones in doubt and left out: they would cancel the others."""
    fits = _aligned(fits)
    opposed = {id(f) for each in families(fits) for c in each.conditions for f in _opposed(c)}
    return [replace(f, trusted=False, left_out=OPPOSITE) if id(f) in opposed else f for f in fits]


def _aligned(fits: Sequence[Estimates]) -> list[Estimates]:
    """A flat function takes the direction of most others, in its condition or else its family."""
    turned = {}
    for family in families(fits):
        for condition in family.conditions:
            votes = _falling(condition.fits) or _falling(family.fits)
            for fit in condition.fits if votes else ():
                falls = 2 * sum(votes) > len(votes)
                turned[id(fit)] = [
                    replace(q, estimate=replace(q.estimate, value=None), median=q.if_reversed)
                    if q.if_reversed and q.falling != falls
                    else q
                    for q in fit.quantities
                ]
    return [replace(fit, quantities=turned.get(id(fit), fit.quantities)) for fit in fits]


def _falling(fits: Sequence[Estimates]) -> list[bool]:
    measured = (q for fit in fits for q in fit.quantities if q.estimate.grade == "measured")
    return [q.falling for q in measured if q.main]


def _opposed(condition: ConditionFit) -> list[Estimates]:
    """Judged by the quantity that tells the direction in the most observers."""
    cells = (
        [(fit, q.estimate) for fit, q in cell if q.reversible] for cell in condition.cells.values()
    )
    telling = max(cells, key=len, default=[])
    sides = ([fit for fit, each in telling if _clear_sign(each) == sign] for sign in (-1, 1))
    fewer, more = sorted(sides, key=len)
    return fewer if len(more) >= _MAJORITY * len(fewer) else fewer + more


def _clear_sign(estimate: Estimate) -> int:
    """0 if its interval takes in 0."""
    sign = int(np.sign(estimate.value or 0))
    nearer = estimate.ci[sign < 0]
    return sign if estimate.ci == (None, None) or sign * (nearer or 0) > 0 else 0
