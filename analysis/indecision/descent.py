"""Minimise −2logL of one design, for many data sets and starting points at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..numerics.ascent import ascend
from .likelihood import IndecisionDesign

Penalty = Callable[[NDArray, NDArray, NDArray], tuple[NDArray, NDArray]]
"""(parameters, problem numbers, free positions) to a residual, whose square is added to −2logL,
and its gradient."""

_CELLS_AT_ONCE = 200_000
"""Jacobian entries in one call: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Descent:
    theta: NDArray
    value: NDArray
    gradient: NDArray


def descend(
    design: IndecisionDesign,
    counts: NDArray,
    data_set: NDArray,
    start: NDArray,
    lower: NDArray,
    upper: NDArray,
    *,
    penalty: Penalty | None = None,
    steps: int,
    tolerance: float,
    damping: float,
) -> Descent:
    """Minimise −2logL of `counts[data_set[i]]` from each `start[i]`. Equal bounds hold a value."""
    theta = np.clip(start, lower, upper)
    free = np.flatnonzero((lower < upper).reshape(-1, design.size).any(0))
    chunk = max(1, _CELLS_AT_ONCE // (max(len(free), 4) * counts[0].size))

    def objective(at: NDArray, which: NDArray) -> list[NDArray]:
        whole = theta[which]
        whole[:, free] = at
        parts = [
            design.derivatives(whole[i : i + chunk], counts[data_set[which[i : i + chunk]]], free)
            for i in range(0, len(which), chunk)
        ]
        value, gradient, hessian = map(np.concatenate, zip(*parts, strict=True))
        # Damping in proportion to a stiff penalty would freeze every parameter that it touches.
        unpenalised = np.einsum("bii->bi", hessian).copy()
        if penalty:
            residual, slope = penalty(whole, which, free)
            value += residual**2
            gradient += 2 * residual[:, None] * slope
            hessian += 2 * slope[:, :, None] * slope[:, None]
        return [-value, -gradient, hessian, unpenalised]

    bounds = lower[..., free], upper[..., free]
    peak = ascend(
        objective, theta[:, free], *bounds, steps=steps, tolerance=tolerance, damping=damping
    )
    gradient = np.zeros_like(theta)
    theta[:, free], gradient[:, free] = peak.at, -peak.gradient
    return Descent(theta, -peak.height, gradient)
