"""A hard-core point process: dot centres by sequential inhibition."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

MAX_PACKING = 0.5
"""Coverage × spacing². Sequential inhibition jams at 0.547, and crawls as it gets near."""


@dataclass(frozen=True, eq=False)
class DotTile:
    """Dot centres on a torus, so that copies of the tile cover a plane with no seam.

    All lengths are in dot diameters.
    """

    centres: NDArray
    size: tuple[float, float]


def scatter_dots(
    size: tuple[float, float], *, coverage: float, spacing: float, rng: np.random.Generator
) -> DotTile:
    if coverage * spacing**2 > MAX_PACKING:
        raise ValueError(f"coverage {coverage} cannot be reached at spacing {spacing}")
    wanted = max(round(coverage * size[0] * size[1] / (np.pi / 4)), 1)
    offer = partial(rng.uniform, 0, size, (max(wanted, 64), 2))
    return DotTile(inhibited(offer, wanted, spacing, torus=size), size)


def inhibited(
    offer: Callable[[], NDArray],
    wanted: int,
    spacing: float,
    *,
    first: NDArray | None = None,
    torus: tuple[float, float] | None = None,
    rounds: int | None = None,
) -> NDArray:
    """Keep each offered point that is at least `spacing` from all that were kept before it."""
    from scipy.spatial import KDTree

    centres = np.empty((0, 2)) if first is None else first
    for _ in itertools.islice(itertools.count(), rounds):
        if len(centres) >= wanted:
            break
        offered = offer()
        nearest, _ = KDTree(centres, boxsize=torus).query(offered, distance_upper_bound=spacing)
        offered = offered[np.isinf(nearest)]
        kept = np.ones(len(offered), bool)
        for earlier, later in sorted(KDTree(offered, boxsize=torus).query_pairs(spacing)):
            kept[later] &= not kept[earlier]
        centres = np.concatenate([centres, offered[kept]])
    return centres[:wanted]
