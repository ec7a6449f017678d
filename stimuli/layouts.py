"""Where the elements of an array stand, as x + iy in degrees from its centre."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .dots import inhibited

MOST_PACKING = 0.45
"""The share of a scatter that discs as wide as its spacing may cover. Sequential inhibition jams
at 0.547, and takes four times as long to reach 0.5."""
STEP_SPREAD = 0.25
"""A path's steps vary by this share, as the distances between neighbours in a scatter do."""
_ROUNDS = 200
"""A small scatter can jam by bad luck. After so many rounds it is begun again."""
_PATHS_AT_ONCE = 64


def heading(clockwise_deg: NDArray | float) -> NDArray:
    """A unit step, clockwise from up."""
    return 1j * np.exp(-1j * np.radians(clockwise_deg))


def clockwise_deg(places: NDArray) -> NDArray:
    return np.degrees(np.arctan2(np.real(places), np.imag(places)))


def scatter_capacity(size: float, hole: float, spacing: float) -> float:
    return (
        max(math.floor(MOST_PACKING * (size**2 - hole**2) / spacing**2), 1) if spacing else math.inf
    )


def scatter(
    count: int, size: float, hole: float, spacing: float, first: NDArray, rng: np.random.Generator
) -> NDArray:
    """Evenly at random over a disc or ring, round the places `first`, with which it begins."""

    def offer() -> NDArray:
        squares, angles = rng.random((2, max(2 * count, 64)))
        radius = np.sqrt(hole**2 + (size**2 - hole**2) * squares) / 2
        return _as_pairs(radius * heading(360 * angles))

    while True:
        found = inhibited(offer, count, spacing, first=_as_pairs(first), rounds=_ROUNDS)
        if len(found) == count:
            return found @ [1, 1j]


def grid(
    count: int, columns: int, rows: int, spacing: float, jitter: float, rng: np.random.Generator
) -> NDArray:
    """In cells that are chosen at random."""
    row, column = np.divmod(np.sort(rng.permutation(columns * rows)[:count]), columns)
    cells = spacing * (column - (columns - 1) / 2 + 1j * ((rows - 1) / 2 - row))
    return cells + rng.uniform(-jitter, jitter, (count, 2)) @ [1, 1j]


def ring(
    count: int, places: int, size: float, first_deg: float, rng: np.random.Generator
) -> NDArray:
    """At some of `places` that are evenly spaced."""
    return size / 2 * heading(first_deg + 360 / places * np.sort(rng.permutation(places)[:count]))


def path(
    count: int, step: float, turn_deg: float, size: float, spacing: float, rng: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """The places and headings of a contour in a disc (Field, Hayes & Hess, 1993).

    From each place to the next it turns by `turn_deg`, left or right, along a circle.
    """
    shortest, longest = max(spacing, (1 - STEP_SPREAD) * step), (1 + STEP_SPREAD) * step
    apart = np.triu_indices(count, 2)
    while True:
        turns = turn_deg * rng.choice([-1, 1], (_PATHS_AT_ONCE, count))
        headings = rng.uniform(0, 360, (_PATHS_AT_ONCE, 1)) + turns.cumsum(1)
        steps = rng.uniform(shortest, longest, turns.shape) * heading(headings - turns / 2)
        places = steps.cumsum(1)
        places -= (places[:, :1] + places[:, -1:]) / 2
        room = size / 2 - np.abs(places).max(1)
        clear = (np.abs(places[:, apart[0]] - places[:, apart[1]]) >= shortest).all(1)
        for index in np.flatnonzero(clear & (room >= 0))[:1]:
            shift = room[index] * math.sqrt(rng.random()) * heading(rng.uniform(0, 360))
            return places[index] + shift, headings[index]


def most_overlap(profile: NDArray, step: float, spacing: float, count: int) -> float:
    """A bound on the sum, at any point, of elements that are at least `spacing` apart.

    `profile` is the most that one element gives from each multiple of `step` outwards, so it falls.
    By Oler's inequality, a circle of radius r spacings holds at most 2πr²/√3 + πr + 1 centres.
    """
    others, density = np.arange(1, count), 2 / math.sqrt(3)
    packed = spacing * (np.sqrt(1 + 4 * density * others / math.pi) - 1) / (2 * density)
    packed = packed[packed < step * len(profile)]
    nearest = step * np.arange(len(profile))[:, None]
    distances = np.maximum(packed, np.maximum(nearest, spacing - nearest - step))
    given = np.append(profile, 0)[np.minimum(distances // step, len(profile)).astype(int)]
    return float((profile + given.sum(1)).max())


def _as_pairs(places: NDArray) -> NDArray:
    return np.column_stack([np.real(places), np.imag(places)])
