"""Newton's method on a batch of small problems at once."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

_H = 3e-5
_LONGEST_STEP = 0.25
_STEP_SHARES = np.array([2, 1, 0.4, 0.1, 0.005])


def maximise(
    objective: Callable[[NDArray, NDArray], NDArray], start: NDArray, tolerance: float = 1e-7
) -> tuple[NDArray, NDArray]:
    """Climb from each start, (problem, coordinate), and return the tops and their heights.

    `objective(points, problems)` takes (coordinate, problem, point) and gives (problem, point).
    It must be smooth and defined everywhere, with coordinates of order 1.
    """
    size = start.shape[1]
    eye = np.eye(size)
    i, j = np.array(list(combinations(range(size), 2)), int).reshape(-1, 2).T
    stencil = _H * np.concatenate([eye, -eye, eye[i] + eye[j]]).T[:, None, :]
    top, active = start.copy(), np.arange(len(start))
    height = objective(top.T[..., None], active)[:, 0]
    for _ in range(100):
        here = top[active].T[..., None]
        rise = objective(here + stencil, active) - height[active, None]
        up, down, both = rise[:, :size], rise[:, size : 2 * size], rise[:, 2 * size :]
        hessian = (up + down)[:, None] * eye
        hessian[:, i, j] = hessian[:, j, i] = both - up[:, i] - up[:, j]
        # Taking each curvature's size makes the step go uphill at saddles too.
        curvature, axes = np.linalg.eigh(hessian / _H**2)
        along = np.einsum("pij,pi->pj", axes, (up - down) / (2 * _H))
        along = np.clip(along / (np.abs(curvature) + 1e-6), -_LONGEST_STEP, _LONGEST_STEP)
        tried = here + np.einsum("pij,pj->ip", axes, along)[..., None] * _STEP_SHARES
        heights = objective(tried, active)
        best, rows = heights.argmax(1), np.arange(len(active))
        gain = heights[rows, best] - height[active]
        better = gain > 0
        top[active[better]] = tried[:, rows, best].T[better]
        height[active[better]] += gain[better]
        active = active[gain > tolerance]
        if not len(active):
            break
    return top, height
