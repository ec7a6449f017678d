"""95% profile-likelihood intervals, every end of every measure in one batch.

A measure is pulled towards a target by a quadratic penalty. Wherever the descent then stops lies
on the measure's profile, so derived measures such as the DL need no parametrisation of their own.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..numerics.intervals import Z95
from .choice import Candidate
from .descent import Penalty, descend
from .likelihood import ALPHA, SHIFT
from .space import Space

_FIRST_STEP = {"alpha": 0.15, "threshold": 0.15, "pse": 0.15, "beta": 0.4, "dl": 0.4}
"""At most, in the units of `Design.measures`. The boundaries take 1."""
_ROUNDS = 10
_NUDGE = 1e-6


@dataclass(frozen=True)
class Interval:
    """In the units of `Design.measures`. An end that the data do not set is infinite."""

    low: float
    high: float
    flat: bool
    """Whether the estimate is arbitrary: no end is set, or an open one fits well."""


def intervals(
    space: Space, counts: NDArray, model: Candidate, columns: Sequence[int]
) -> dict[int, Interval]:
    """For each column of `Design.measures`, all values that the data do not reject."""
    # Every optimum that is itself acceptable is a base from which to set out.
    bases = [
        (theta, model.box, value, model.value)
        for rank, (theta, value) in enumerate(zip(model.optima, model.values, strict=True))
        if value < model.value + Z95**2 and (abs(value - model.values[:rank]) > 0.02).all()
    ]
    base, column, side = np.indices((len(bases), len(columns), 2)).reshape(3, -1)
    theta, box, value, least = (np.array(part)[base] for part in zip(*bases, strict=True))
    direction = 2.0 * side - 1
    ends, roots = _walk(
        space, counts, theta, box, value, least, np.array(columns)[column], direction
    )
    is_open = np.isinf(ends).reshape(len(bases), -1, 2)
    level = is_open & (roots < 1).reshape(is_open.shape)
    flat = np.logical_or(level.any((0, 2)), is_open.any(0).all(-1))
    ends = ends.reshape(len(bases), -1, 2)
    each = zip(columns, ends[..., 0].min(0), ends[..., 1].max(0), flat, strict=True)
    return {at: Interval(float(low), float(high), bool(flat)) for at, low, high, flat in each}


def _measure(
    space: Space, theta: NDArray, column: NDArray, free: NDArray
) -> tuple[NDArray, NDArray]:
    """One measure of each parameter vector, and its gradient over `free`."""
    sensory = free[free < space.design.common]
    nudges = np.zeros((len(sensory) + 1, space.design.common))
    nudges[np.arange(1, len(nudges)), sensory] = _NUDGE
    every = space.design.measures(theta[:, None, : space.design.common] + nudges)
    values = every[np.arange(len(theta)), :, column]
    gradient = np.zeros((len(theta), len(free)))
    gradient[:, : len(sensory)] = (values[:, 1:] - values[:, :1]) / _NUDGE
    return values[:, 0], gradient


def _first_step(
    space: Space, counts: NDArray, theta: NDArray, box: NDArray, column: NDArray
) -> NDArray:
    """Half a Wald interval, where that is of a sensible size."""
    free = np.flatnonzero((box[:, 0] < box[:, 1]).any(0))
    hessian = space.design.derivatives(theta, counts, free)[2]
    inside = ((box[:, 0] < theta) & (theta < box[:, 1]))[:, free]
    slope = _measure(space, theta, column, free)[1] * inside
    hessian *= inside[:, :, None] * inside[:, None]
    diagonal = np.einsum("bii->bi", hessian)
    diagonal += 1e-8 * diagonal + 1e-3
    variance = 2 * (slope * np.linalg.solve(hessian, slope[..., None])[..., 0]).sum(1)
    longest = np.array([_FIRST_STEP.get(name, 1) for name, _ in space.design.measure_names])
    step = np.minimum(Z95 * np.sqrt(variance), longest[column])
    return np.where(step > 1e-7, step, longest[column] / 10)


def _walk(
    space: Space,
    counts: NDArray,
    theta: NDArray,
    box: NDArray,
    value: NDArray,
    least: NDArray,
    column: NDArray,
    direction: NDArray,
) -> tuple[NDArray, NDArray]:
    """Where √(rise in −2logL) reaches 1.96, by secants, and that root at the last point inside."""
    design, everyone = space.design, np.arange(len(theta))
    origin = design.measures(theta)[everyone, column]
    target = _first_step(space, np.repeat(counts, len(theta), 0), theta, box, column)
    # Distances from the origin, and roots, of the last point inside and the nearest outside.
    inner, inner_root = np.zeros(len(theta)), np.sqrt(np.maximum(value - least, 0))
    outer, outer_root = np.full((2, len(theta)), np.inf)
    reach, last_root = np.full(len(theta), np.inf), inner_root.copy()
    live = everyone
    for _ in range(_ROUNDS):
        aim = origin[live] + direction[live] * target[live]
        slack = 0.07 * np.maximum(target[live] - inner[live], 0.2 * target[live])
        pulled, lower, upper = column[live], box[live, 0], box[live, 1]
        search = partial(descend, steps=15, tolerance=0.01, damping=1e-4)
        pull = _pull(space, pulled, aim, slack)
        found = search(design, counts, 0 * live, theta[live], lower, upper, penalty=pull)
        reached = design.measures(found.theta)[np.arange(len(live)), pulled]
        rise = found.value - ((reached - aim) / slack) ** 2 - least[live]
        root = np.sqrt(np.maximum(rise, 0))
        distance = direction[live] * (reached - origin[live])
        inside, close = root < Z95, np.abs(root - Z95) < 0.06
        pushing = _held_by_limit(space, found.theta, found.gradient, lower, upper)
        edge = pushing & (inside | close)
        progress = (distance - inner[live]) / (target[live] - inner[live])
        stuck = inside & (progress < 0.02)
        # Held back by a limit, the pull strains other parameters, and the rise means nothing.
        last_root[live] = np.where(inside & ~edge, root, last_root[live])

        within, beyond = live[inside], live[~inside]
        theta[within] = found.theta[inside]
        inner[within], inner_root[within] = distance[inside], root[inside]
        outer[beyond], outer_root[beyond] = distance[~inside], root[~inside]
        near, far, low, high = inner[live], outer[live], inner_root[live], outer_root[live]
        bracketed = np.isfinite(far)
        with np.errstate(invalid="ignore"):
            share = (Z95 - low) / (high - low)
            crossing = near + share * (far - near)
            between = near + np.clip(share, 0.15, 0.9) * (far - near)
        onward = np.maximum(near, 0.5 * target[live]) * np.minimum(1.02 * Z95 / (low + 1e-9), 3)
        target[live] = np.where(bracketed, between, onward)
        narrow = bracketed & (far - near < 0.03 * far)
        reach[live] = np.select(
            [edge, close, bracketed, stuck],
            [np.inf, distance * Z95 / np.maximum(root, 1), crossing, near],
            np.inf,
        )
        live = live[~(edge | close | narrow | stuck)]
        if not len(live):
            break
    return origin + direction * np.maximum(reach, 0), last_root


def _pull(space: Space, column: NDArray, aim: NDArray, slack: NDArray) -> Penalty:
    def penalty(theta: NDArray, which: NDArray, free: NDArray) -> tuple[NDArray, NDArray]:
        value, gradient = _measure(space, theta, column[which], free)
        return (value - aim[which]) / slack[which], gradient / slack[which, None]

    return penalty


def _held_by_limit(
    space: Space, theta: NDArray, gradient: NDArray, lower: NDArray, upper: NDArray
) -> NDArray:
    """Whether a limit of the search, rather than the data, is what holds each descent back."""
    size = np.abs(theta)
    size[:, [ALPHA, SHIFT]] = 1
    below, above = space.arbitrary()
    force = gradient.copy()
    # δ1 carries δ2 along with it; only the force on δ1 itself counts.
    delta1, width = space.design.delta1, space.design.width
    force[:, delta1] -= (gradient * ((lower < theta) & (theta < upper)))[:, width]
    force *= size * (lower < upper)
    return (below & (theta <= lower) & (force > 1) | above & (theta >= upper) & (force < -1)).any(1)
