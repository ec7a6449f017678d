"""The partially overlapping samples t test of Derrick, Russ, Toher & White (2017).

This is its form for unequal variances. It is the paired test where everyone did both conditions,
and Welch's test where nobody did.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import stdtr

Observer = TypeVar("Observer", bound=Hashable)
PAIRED, WELCH, OVERLAPPING = "paired", "Welch", "partially overlapping"
_ROUNDING = 1e-13
"""A variance under this share of its terms is what rounding leaves of 0."""


@dataclass(frozen=True)
class Test:
    test: str
    """`PAIRED`, `WELCH` or `OVERLAPPING`."""
    observers: int
    t: float
    df: float
    p: float
    p_holm: float
    effect_size: float
    """Cohen's d: the difference over the SD of the differences if paired, or else the pooled SD."""


def t_test(
    first: Mapping[Observer, float], second: Mapping[Observer, float]
) -> tuple[float, float, Test] | None:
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
        Test(name, both + alone, difference / error, df, p, p, difference / sd),
    )
