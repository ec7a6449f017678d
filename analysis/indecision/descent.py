"""Levenberg–Marquardt descent within bounds, for many small problems at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .likelihood import Design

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
    design: Design,
    counts: NDArray,
    data_set: NDArray,
    start: NDArray,
    lower: NDArray,
    upper: NDArray,
    *,
    steps: int = 150,
    tolerance: float = 1e-4,
    damping: float = 1e-2,
    penalty: Penalty | None = None,
) -> Descent:
    """Minimise −2logL of `counts[data_set[i]]` from each `start[i]`.

    A parameter whose bounds are equal is held. A problem leaves the batch when its next step
    promises less than `tolerance`.
    """
    theta = np.clip(start, lower, upper)
    free = np.flatnonzero((lower < upper).reshape(-1, design.size).any(0))
    low, high = (np.broadcast_to(bound, theta.shape)[:, free] for bound in (lower, upper))
    chunk = max(1, _CELLS_AT_ONCE // (max(len(free), 4) * counts[0].size))

    def evaluate(at: NDArray, which: NDArray) -> list[NDArray]:
        parts = [
            design.derivatives(at[i : i + chunk], counts[data_set[which[i : i + chunk]]], free)
            for i in range(0, len(which), chunk)
        ]
        value, gradient, hessian = map(np.concatenate, zip(*parts, strict=True))
        # The floor gives a parameter that the data say nothing about a finite step.
        scale = np.einsum("bii->bi", hessian) + 1e-3
        if penalty:
            residual, slope = penalty(at, which, free)
            value += residual**2
            gradient += 2 * residual[:, None] * slope
            hessian += 2 * slope[:, :, None] * slope[:, None]
        return [value, gradient, hessian, scale]

    live = np.arange(len(theta))
    state = evaluate(theta, live)
    value, gradient, hessian, scale = state
    caution = np.full(len(theta), damping)
    for _ in range(steps if len(free) else 0):
        trial, g, h = theta[live], gradient[live], hessian[live]
        here, floor, ceiling = trial[:, free], low[live], high[live]
        step = _step(g, h, caution[live, None] * scale[live], floor - here, ceiling - here)
        promise = -np.einsum("bi,bi->b", step, g + 0.5 * (h @ step[..., None])[..., 0])
        trial[:, free] = np.clip(here + step, floor, ceiling)
        going = (np.abs(promise) > tolerance) | (caution[live] > 1e-3) & (promise > tolerance / 100)
        if not going.all():
            live, trial, promise = live[going], trial[going], promise[going]
            if not len(live):
                break
        new = evaluate(trial, live)
        gain = value[live] - new[0]
        better = gain > 0
        moved = live[better]
        theta[moved] = trial[better]
        for old, fresh in zip(state, new, strict=True):
            old[moved] = fresh[better]
        kept = gain / np.abs(promise)
        factor = np.where(kept > 0.6, 0.15, np.where(kept > 0.2, 1, np.where(better, 3, 10)))
        caution[live] = np.maximum(caution[live] * factor, np.where(better, 1e-8, 1e-4))
    full = np.zeros_like(theta)
    full[:, free] = gradient
    return Descent(theta, value, full)


def _step(
    gradient: NDArray, hessian: NDArray, ridge: NDArray, down: NDArray, up: NDArray
) -> NDArray:
    """The damped Newton step between `down` and `up`, solved again where it meets a bound."""
    # A unit diagonal keeps the solve accurate: raw entries can differ by a hundred powers of ten.
    unit = 1 / np.sqrt(np.einsum("bii->bi", hessian) + ridge)
    held = (down == 0) & (gradient >= 0) | (up == 0) & (gradient <= 0)
    step, todo = np.zeros_like(gradient), np.arange(len(gradient))
    pinned, slope = step, gradient
    for _ in range(3):
        scale = np.where(held, 0, unit)
        system = hessian * scale[:, :, None] * scale[:, None]
        np.einsum("bii->bi", system)[:] = 1 + 1e-12
        wanted = pinned - scale * np.linalg.solve(system, (scale * slope)[..., None])[..., 0]
        step[todo] = allowed = np.minimum(np.maximum(wanted, down), up)
        blocked = allowed != wanted
        again = np.flatnonzero(blocked.any(1))
        if not len(again):
            break
        held = (held | blocked)[again]
        todo, hessian, gradient, unit, down, up, allowed = (
            part[again] for part in (todo, hessian, gradient, unit, down, up, allowed)
        )
        pinned = np.where(held, allowed, 0)
        slope = gradient + (hessian @ pinned[..., None])[..., 0]
    return step
