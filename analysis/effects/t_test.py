"""The partially overlapping samples t test of Derrick, Russ, Toher & White (2017).

This is its form for unequal variances. It is the paired test where everyone did both conditions,
and Welch's test where nobody did.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import stdtr

Observer = TypeVar("Observer", bound=Hashable)
PAIRED, WELCH, OVERLAPPING = "paired", "Welch", "partially overlapping"
MIXED = "mixed"
_ROUNDING = 1e-13
"""A variance under this share of its terms is what rounding leaves of 0."""


@dataclass(frozen=True)
class TTest:
    test: str
    """In a group: `PAIRED`, `WELCH`, `OVERLAPPING` or `MIXED`."""
    observers: int
    t: float | None
    df: float | None
    p: float
    p_holm: float
    effect_size: float | None
    """Cohen's d: the difference over the SD of the differences if paired, or else the pooled SD."""


def t_test(
    first: Mapping[Observer, float], second: Mapping[Observer, float]
) -> tuple[float, float, TTest] | None:
    """The difference of the means, its standard error and its test; `None` if nothing varies."""
    x, y = np.array(list(first.values())), np.array(list(second.values()))
    pairs = np.array([(value, second[who]) for who, value in first.items() if who in second])
    sizes, variances = np.array([len(x), len(y)]), np.array([x.var(ddof=1), y.var(ddof=1)])
    both, alone, parts = len(pairs), int(sizes.sum()) - 2 * len(pairs), variances / sizes
    # One pair shows no correlation. Taking it as 0 errs towards a wide interval.
    r = np.corrcoef(pairs.T)[0, 1] if both > 1 and np.ptp(pairs, axis=0).all() else 0
    variance = parts.sum() - 2 * r * both * np.sqrt(variances.prod()) / sizes.prod()
    if variance <= _ROUNDING * parts.sum() or not (np.ptp(x) or np.ptp(y)):
        return None
    welch_df = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
    df = both - 1 + (welch_df - both + 1) * alone / sizes.sum()
    difference, error = x.mean() - y.mean(), np.sqrt(variance)
    sd = np.sqrt(np.average(variances, weights=sizes - 1) if alone else variance * both)
    name = PAIRED if not alone else OVERLAPPING if both else WELCH
    p = 2 * stdtr(df, -abs(difference / error))
    return (
        difference,
        error,
        TTest(name, both + alone, difference / error, df, p, p, difference / sd),
    )


def sum_test(
    cells: Sequence[Mapping[Observer, float]], signs: Sequence[int]
) -> tuple[float, float, TTest] | None:
    """The same for a signed sum of several conditions' means, such as an interaction.

    Conditions that share observers give each of them one score. The means of such sets of
    conditions are independent, so their variances add, with Satterthwaite's degrees of freedom.
    """
    sets: list[list[int]] = []
    for at, cell in enumerate(cells):
        linked = [own for own in sets if any(cell.keys() & cells[i].keys() for i in own)]
        sets = [*(own for own in sets if own not in linked), [at, *(i for s in linked for i in s)]]
    scores = [
        np.array([sum(signs[i] * cells[i][who] for i in own) for who in _in_all(cells, own)])
        for own in sets
    ]
    if min(map(len, scores)) < 2:
        return None
    sizes, variances = np.array([(len(each), each.var(ddof=1)) for each in scores]).T
    parts, total = variances / sizes, sum(each.mean() for each in scores)
    if parts.sum() <= _ROUNDING * np.var([value for cell in cells for value in cell.values()]):
        return None
    error, df = np.sqrt(parts.sum()), parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
    name = PAIRED if len(sets) == 1 else WELCH if len(sets) == len(cells) else MIXED
    p, sd = 2 * stdtr(df, -abs(total / error)), np.sqrt(np.average(variances, weights=sizes - 1))
    return total, error, TTest(name, int(sizes.sum()), total / error, df, p, p, total / sd)


def _in_all(cells: Sequence[Mapping[Observer, float]], which: Sequence[int]) -> list[Observer]:
    return [who for who in cells[which[0]] if all(who in cells[i] for i in which)]
