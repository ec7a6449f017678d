"""Goodness of fit by simulation: a statistic of the data against that of refitted simulations."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class RefitTest:
    statistic: float
    p: float
    """The share of simulations that were as extreme or more, the data counting as one."""


def simulate_in_batches(
    simulate_and_refit: Callable[[int], Mapping[str, NDArray]], simulations: int, at_once: int = 250
) -> dict[str, NDArray]:
    """Each statistic of every simulation, on the first axis. With no simulations there are none.

    `simulate_and_refit(n)` draws n data sets from the fitted model, fits each as the data were
    fitted, and returns their statistics by name.
    """
    sizes = np.diff([*range(0, simulations, at_once), simulations])
    parts = [simulate_and_refit(int(size)) for size in sizes]
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def compare(
    observed: Mapping[str, ArrayLike],
    simulated: Mapping[str, NDArray],
    *,
    small_is_bad: Collection[str] = (),
    tolerance: float = 1e-9,
) -> dict[str, RefitTest]:
    """A check for each simulated statistic. One within `tolerance` of the data's is as extreme."""
    checks = {}
    for name, values in simulated.items():
        value, sign = np.asarray(observed[name]).item(), -1 if name in small_is_bad else 1
        extreme = int((sign * (values - value) >= -tolerance).sum())
        checks[name] = RefitTest(value, (extreme + 1) / (len(values) + 1))
    return checks
