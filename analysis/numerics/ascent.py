"""Levenberg–Marquardt ascent within bounds, for many small problems at once.

scipy.optimize solves one problem at a time, and takes longer to import than a session's fits take
to run.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Objective = Callable[[NDArray, NDArray], Sequence[NDArray]]
"""From points (b, n) and their problems' numbers (b,): the height (b,), its gradient (b, n), and
the information (b, n, n), which is minus the Hessian or Fisher's expectation of it. An optional
fourth array (b, n) replaces the information's diagonal as the measure of the damping."""

# Added to the damping's measure, so that a parameter that the data say nothing about takes a
# finite step.
_LEAST_INFORMATION = 1e-3
_DIFFERENCE, _FORWARD_DIFFERENCE = 3e-5, 1e-6


@dataclass(frozen=True)
class Peak:
    """Where each problem ended, on the first axis."""

    at: NDArray
    height: NDArray
    gradient: NDArray
    information: NDArray
    step: NDArray
    """The next step, which promised too little to be tried."""


def ascend(
    objective: Objective,
    start: NDArray,
    lower: ArrayLike = -np.inf,
    upper: ArrayLike = np.inf,
    *,
    steps: int = 150,
    tolerance: float = 1e-10,
    damping: float = 1e-2,
    longest_step: float = np.inf,
) -> Peak:
    """Climb from each row of `start`. The bounds broadcast to it, and equal ones hold a parameter.

    A problem leaves the batch when its next step promises to gain less than `tolerance`. A point
    whose height is NaN or −inf is never accepted. With no `damping` it takes Newton's steps until
    one fails.
    """
    low, high = (np.broadcast_to(bound, start.shape) for bound in (lower, upper))
    limited = np.isfinite(longest_step) or np.isfinite(low).any() or np.isfinite(high).any()
    at, live = np.clip(start, low, high, dtype=float), np.arange(len(start))
    state = [np.array(part) for part in objective(at, live)]
    height, gradient, information, *measure = state
    diagonal = measure[0] if measure else np.einsum("bii->bi", information)
    dampings, last = np.full(len(at), float(damping)), np.zeros_like(at)
    least = min(damping, 1e-8)
    for _ in range(steps if at.size else 0):
        here, g, h = at[live], gradient[live], information[live]
        ridge = dampings[live, None] * (np.abs(diagonal[live]) + _LEAST_INFORMATION)
        if limited:
            down = np.maximum(low[live] - here, -longest_step)
            step = _bounded_step(g, h, ridge, down, np.minimum(high[live] - here, longest_step))
            tried = np.clip(here + step, low[live], high[live])
            promise = np.einsum("bi,bi->b", step, g - 0.5 * np.einsum("bij,bj->bi", h, step))
        else:
            tried = here + (step := _solve(h, ridge, g))
            promise = np.einsum("bi,bi->b", step, g + ridge * step) / 2
        last[live] = step
        # Strong damping shortens a step that would gain more, so it must promise even less.
        going = (np.abs(promise) > tolerance) | (dampings[live] > 1e-3) & (
            promise > tolerance / 100
        )
        if not going.all():
            live, tried, promise = live[going], tried[going], promise[going]
            if not len(live):
                break
        new = objective(tried, live)
        gain = new[0] - height[live]
        better = gain > 0
        moved = live[better]
        at[moved] = tried[better]
        for old, fresh in zip(state, new, strict=True):
            old[moved] = fresh if better.all() else fresh[better]
        kept = gain / np.abs(promise)
        factor = np.where(kept > 0.6, 0.15, np.where(kept > 0.2, 1, np.where(better, 3, 10)))
        dampings[live] = np.maximum(dampings[live] * factor, np.where(better, least, 1e-4))
    last[live] = 0
    return Peak(at, height, gradient, information, last)


def by_differences(height: Callable[[NDArray, NDArray], NDArray]) -> Objective:
    """The objective of a smooth function with no derivatives, whose coordinates are of order 1.

    `height(points, problems)` takes (coordinate, problem, point) and gives (problem, point).
    """

    def objective(at: NDArray, problems: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        size = at.shape[1]
        eye = np.eye(size)
        i, j = np.array(list(combinations(range(size), 2)), int).reshape(-1, 2).T
        stencil = _DIFFERENCE * np.concatenate([0 * eye[:1], eye, -eye, eye[i] + eye[j]])
        heights = height(at.T[..., None] + stencil.T[:, None], problems)
        up, down, both = np.split(heights[:, 1:] - heights[:, :1], [size, 2 * size], axis=1)
        hessian = (up + down)[:, None] * eye
        hessian[:, i, j] = hessian[:, j, i] = both - up[:, i] - up[:, j]
        # Taking each curvature's size makes the step go uphill at saddles too.
        curvature, axes = np.linalg.eigh(
            np.nan_to_num(hessian / _DIFFERENCE**2, posinf=0, neginf=0)
        )
        information = axes * np.abs(curvature)[:, None] @ axes.swapaxes(1, 2)
        return heights[:, 0], (up - down) / (2 * _DIFFERENCE), information

    return objective


def _solve(
    information: NDArray, ridge: NDArray, gradient: NDArray, held: NDArray | bool = False
) -> NDArray:
    # A unit diagonal keeps the solve accurate: raw entries can differ by a hundred powers of ten.
    unit = np.where(held, 0, (np.abs(np.einsum("bii->bi", information)) + ridge + 1e-300) ** -0.5)
    system = information * unit[:, :, None]
    system *= unit[:, None]
    np.einsum("bii->bi", system)[:] = 1 + 1e-12
    return unit * np.linalg.solve(system, (unit * gradient)[..., None])[..., 0]


def _bounded_step(
    gradient: NDArray, information: NDArray, ridge: NDArray, down: NDArray, up: NDArray
) -> NDArray:
    """The damped Newton step between `down` and `up`, solved again where it meets a bound."""
    held = (down == 0) & (gradient <= 0) | (up == 0) & (gradient >= 0)
    step, todo = np.zeros_like(gradient), np.arange(len(gradient))
    pinned, slope = step, gradient
    for _ in range(3):
        wanted = pinned + _solve(information, ridge, slope, held)
        step[todo] = allowed = np.minimum(np.maximum(wanted, down), up)
        blocked = allowed != wanted
        again = np.flatnonzero(blocked.any(1))
        if not len(again):
            break
        held = (held | blocked)[again]
        todo, information, gradient, ridge, down, up, allowed = (
            part[again] for part in (todo, information, gradient, ridge, down, up, allowed)
        )
        pinned = np.where(held, allowed, 0)
        slope = gradient - (information @ pinned[..., None])[..., 0]
    return step


def beside(at: NDArray) -> NDArray:
    """Each point (data set, parameter), then its neighbour along each axis, as draws."""
    size = at.shape[1]
    return at[..., None] + _FORWARD_DIFFERENCE * np.eye(size, size + 1, 1)


def derivatives(values: NDArray) -> NDArray:
    """Of anything that was evaluated at the points of `beside`."""
    return (values[..., 1:] - values[..., :1]) / _FORWARD_DIFFERENCE
