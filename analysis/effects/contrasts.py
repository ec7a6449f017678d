"""Differences and ratios between conditions, in one observer or in a group."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..results import Estimate, Quantity, plain
from .families import Cell, Condition, Family
from .samples import Sample, caveat, share, why_incomparable
from .scaling import Scaling
from .t_test import OVERLAPPING, Test, t_test

ALL_PAIRS_UP_TO = 4
"""A factor with more values has too many pairs to read, so each is compared with the first."""
WITHIN_METHODS = (
    "Conditions were fitted apart. The 95% intervals of their differences and ratios were combined"
    " from those of the two estimates, on a logarithmic scale for ratios (the method of variance"
    " estimates recovery), and are not corrected for their number."
)
GROUP_METHODS = (
    "Conditions were compared by two-sided paired t tests on the observers who did both, or by"
    " Welch's test where no observer did. Ratios were tested as differences of logarithms."
    " The p values of each kind of fit were corrected together by Holm's method; the 95%"
    " intervals were not."
)
OVERLAP_METHODS = (
    "Where under half of the observers had values in both conditions, the partially overlapping"
    " samples t test for unequal variances was used (Derrick, Russ, Toher & White, 2017)."
)


@dataclass(frozen=True)
class Contrast:
    """One condition against a reference."""

    condition: Condition
    reference: Condition
    quantity: Quantity
    """Its estimate is the ratio or the difference."""
    scaling: Scaling
    doubtful: int
    """How many of the fits that it uses are in doubt."""
    test: Test | None = None

    def to_dict(self) -> dict[str, Any]:
        fit = self.condition.fits[0]
        of = "ratio of distances" if self.scaling.origin else "ratio"
        return plain(
            {"analysis": fit.kind.name, "axis": fit.axis_label, **fit.experiment, **fit.result}
            | {"condition": self.condition.name, "reference": self.reference.name}
            | {"contrast": of if self.scaling.log else "difference", **self.quantity.to_row()}
            | (asdict(self.test) if self.test else dict.fromkeys(Test.__annotations__))
            | {"trusted": not self.doubtful, "note": self.quantity.estimate.reason}
        )


def contrasts(family: Family) -> list[Contrast]:
    """Of each main quantity, between conditions that differ in one thing."""
    found = []
    for reference, condition in [] if family.kind.comparison else _pairs(family.conditions):
        for key, cell in condition.cells.items():
            if (q := cell[0][1]).main and (other := reference.cells.get(key)):
                samples = Sample.of(condition, key), Sample.of(reference, key)
                values = [value for each in samples for value in each.values.values()]
                scaling, test = Scaling.of(q, family.log_axis, values), None
                paired = _paired(*samples)
                if why := _why_incomparable([*cell, *other], paired):
                    estimate = Estimate.missing(why)
                elif len(family.observers) > 1:
                    estimate, test = _in_group(*samples, paired, scaling)
                else:
                    estimate = _in_one_observer(cell, other, scaling)
                doubtful = sum(len(each.doubtful) for each in samples)
                own = replace(q, estimate=estimate, median=None)
                found.append(Contrast(condition, reference, own, scaling, doubtful, test))
    corrected = iter(holm(np.array([each.test.p for each in found if each.test])))
    return [
        replace(each, test=replace(each.test, p_holm=next(corrected))) if each.test else each
        for each in found
    ]


def _paired(sample: Sample, reference: Sample) -> set[str | None]:
    """The observers with both values, if they are at least half of all, and otherwise none.

    A few observers with one value would add their own level to an effect that the pairs fix well.
    """
    both = sample.values.keys() & reference.values.keys()
    return both if len(both) >= max(2, len(sample.values | reference.values) / 2) else set()


def _why_incomparable(cells: Cell, paired: set[str | None]) -> str | None:
    """In a paired test, each observer may have a range of levels of their own."""
    parts = [[q for fit, q in cells if fit.observer == who] for who in sorted(paired, key=str)]
    return next(filter(None, map(why_incomparable, parts or [[q for _, q in cells]])), None)


def group_methods(found: Sequence[Contrast]) -> list[str]:
    overlapping = any(each.test and each.test.test == OVERLAPPING for each in found)
    return [GROUP_METHODS, *[OVERLAP_METHODS] * overlapping]


def holm(p: NDArray) -> NDArray:
    order = p.argsort()
    steps = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(steps, 1)[order.argsort()]


def _pairs(conditions: Sequence[Condition]) -> Iterator[tuple[Condition, Condition]]:
    """Crossed factors are changed one at a time. Any other set of conditions is one factor."""
    names = dict.fromkeys(name for each in conditions for name in each.factors)
    factors = [[repr(each.factors.get(name)) for each in conditions] for name in names]
    if prod(len(set(values)) for values in factors) != len(conditions):
        factors = [list(map(str, range(len(conditions))))]
    for i, j in combinations(range(len(conditions)), 2):
        match [values for values in factors if values[i] != values[j]]:
            case [values] if len(set(values)) <= ALL_PAIRS_UP_TO or values[i] == values[0]:
                yield conditions[i], conditions[j]


def _in_one_observer(cell: Cell, reference: Cell, scaling: Scaling) -> Estimate:
    """Each side of the interval combines the sides of the two estimates that push that way."""
    a, b = cell[0][1].estimate, reference[0][1].estimate
    if a.value is None or b.value is None:
        return Estimate.missing("one of the two conditions has no estimate")
    first, second = (
        scaling.onto(np.array([each.value, *each.ci[:: scaling.side]], float)) for each in (a, b)
    )
    down, up = np.hypot(first[1:] - first[0], second[:0:-1] - second[0])
    value = first[0] - second[0]
    estimate = Scaling(scaling.log).back(value, value - down, value + up)
    return replace(estimate, reason=a.reason or b.reason)


def _in_group(
    sample: Sample, reference: Sample, paired: set[str | None], scaling: Scaling
) -> tuple[Estimate, Test | None]:
    if why := sample.why_unmeasured() or reference.why_unmeasured():
        return Estimate.missing(f"in one of the conditions, {why}"), None
    if min(len(sample.values), len(reference.values)) < 2:
        return Estimate.missing("in one of the conditions, only one observer has a value"), None
    everyone = sample.values.keys() | reference.values.keys()
    used = paired or everyone
    first, second = (
        {who: float(scaling.onto(each.values[who])) for who in each.values if who in used}
        for each in (sample, reference)
    )
    if not (found := t_test(first, second)):
        return Estimate.missing("the observers' values are identical, which allows no test"), None
    difference, error, test = found
    half = stdtrit(test.df, 0.975) * error
    estimate = Scaling(scaling.log).back(difference, difference - half, difference + half)
    why = caveat(sample, reference, if_weak=", so the effect may be underestimated")
    if unpaired := everyone - used - sample.absent - reference.absent:
        left_out = f"{share(len(unpaired), len(everyone))} only one condition, and no part in it"
        why = "; ".join(filter(None, [left_out, why]))
    return replace(estimate, reason=why), test
