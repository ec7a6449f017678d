"""Differences and ratios between conditions, in one observer or in a group."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from ..results import Estimate, Quantity, plain
from .families import Cell, Condition, Family
from .scaling import Scaling, values_by_observer

ALL_PAIRS_UP_TO = 4
"""A factor with more values has too many pairs to read, so each is compared with the first."""
WITHIN_METHODS = (
    "Conditions were fitted apart. The 95% intervals of their differences and ratios were combined"
    " from those of the two estimates, on a logarithmic scale for ratios (the method of variance"
    " estimates recovery), and are not corrected for their number."
)
GROUP_METHODS = (
    "Conditions were compared by two-sided paired t tests on the observers' estimates, or by"
    " Welch's test where no observer did both. Ratios were tested as differences of logarithms."
    " The p values of each kind of fit were corrected together by Holm's method; the 95%"
    " intervals were not."
)


@dataclass(frozen=True)
class Test:
    test: str
    """"paired" or "Welch"."""
    observers: int
    t: float
    df: float
    p: float
    p_holm: float
    effect_size: float
    """Cohen's d: the mean difference over the SD of the differences, or over the pooled SD."""


@dataclass(frozen=True)
class Contrast:
    """One condition against a reference."""

    condition: Condition
    reference: Condition
    quantity: Quantity
    """Its estimate is the ratio or the difference."""
    scaling: Scaling
    doubtful: int
    """How many of the fits behind it are in doubt."""
    test: Test | None = None

    def to_dict(self) -> dict[str, Any]:
        fit = self.condition.fits[0]
        of = "ratio of distances" if self.scaling.origin else "ratio"
        return plain(
            {"analysis": fit.kind.name, "axis": fit.axis_label}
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
                values = [v for each in (cell, other) for v in values_by_observer(each).values()]
                scaling = Scaling.of(q, family.log_axis, values)
                compare = _in_group if len(family.observers) > 1 else _in_one_observer
                estimate, test = compare(cell, other, scaling)
                doubtful = sum(not fit.trusted for fit, _ in [*cell, *other])
                own = replace(q, estimate=estimate, unchecked=None, for_comparing=None)
                found.append(Contrast(condition, reference, own, scaling, doubtful, test))
    corrected = iter(holm(np.array([each.test.p for each in found if each.test])))
    return [
        replace(each, test=replace(each.test, p_holm=next(corrected))) if each.test else each
        for each in found
    ]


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


def _in_one_observer(cell: Cell, reference: Cell, scaling: Scaling) -> tuple[Estimate, None]:
    """Each side of the interval combines the sides of the two estimates that push that way."""
    a, b = cell[0][1].estimate, reference[0][1].estimate
    if a.value is None or b.value is None:
        return Estimate.missing("one of the two conditions has no estimate"), None
    first, second = (
        scaling.onto(np.array([each.value, *each.ci[:: scaling.side]], float))
        for each in (cell[0][1].for_comparing or a, reference[0][1].for_comparing or b)
    )
    down, up = np.hypot(first[1:] - first[0], second[:0:-1] - second[0])
    middle, value = first[0] - second[0], np.subtract(*scaling.onto([a.value, b.value]))
    low, high = np.minimum(middle - down, value), np.maximum(middle + up, value)
    estimate = Scaling(scaling.log).back(value, low, high)
    return replace(estimate, reason=a.reason or b.reason), None


def _in_group(cell: Cell, reference: Cell, scaling: Scaling) -> tuple[Estimate, Test | None]:
    a, b = values_by_observer(cell), values_by_observer(reference)
    did_both = {fit.observer for fit, _ in cell} & {fit.observer for fit, _ in reference}
    both = [observer for observer in a if observer in b]
    if (len(both) if did_both else min(len(a), len(b))) < 2:
        return Estimate.missing("fewer than two observers have values in these conditions"), None
    if did_both:
        x = scaling.onto([a[each] for each in both]) - scaling.onto([b[each] for each in both])
        name, n, everyone, mean, sd = "paired", len(x), len(did_both), x.mean(), x.std(ddof=1)
        error, df = sd / np.sqrt(n), n - 1
    else:
        x, y = scaling.onto(list(a.values())), scaling.onto(list(b.values()))
        sizes, variances = np.array([len(x), len(y)]), np.array([x.var(ddof=1), y.var(ddof=1)])
        name, n, everyone = "Welch", int(sizes.sum()), len(cell) + len(reference)
        mean, sd = x.mean() - y.mean(), np.sqrt(variances @ (sizes - 1) / (n - 2))
        error = np.sqrt((variances / sizes).sum())
        df = error**4 / ((variances / sizes) ** 2 / (sizes - 1)).sum() if error else 0
    if not error:
        return Estimate.missing("the observers' values are identical, which allows no test"), None
    half, t = stdtrit(df, 0.975) * error, mean / error
    estimate = Scaling(scaling.log).back(mean, mean - half, mean + half)
    if n < everyone:
        why = f"only {n} of {everyone} observers have the values, so it may be biased"
        estimate = replace(estimate, reason=why)
    elif any(q.estimate.value is None for _, q in [*cell, *reference]):
        why = "some observers' values are poorly determined, so the effect may be underestimated"
        estimate = replace(estimate, reason=why)
    p = 2 * stdtr(df, -abs(t))
    return estimate, Test(name, n, t, df, p, p, mean / sd)
