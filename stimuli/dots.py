"""A hard-core point process: dot centres by sequential inhibition."""

from __future__ import annotations

from dataclasses import dataclass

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
    """Drop dots at random, keeping each that is at least `spacing` from all kept before it."""
    from scipy.spatial import KDTree

    if coverage * spacing**2 > MAX_PACKING:
        raise ValueError(f"coverage {coverage} cannot be reached at spacing {spacing}")
    wanted = max(round(coverage * size[0] * size[1] / (np.pi / 4)), 1)
    centres = np.empty((0, 2))
    while len(centres) < wanted:
        offered = rng.uniform(0, size, (max(wanted, 64), 2))
        nearest, _ = KDTree(centres, boxsize=size).query(offered, distance_upper_bound=spacing)
        offered = offered[np.isinf(nearest)]
        kept = np.ones(len(offered), bool)
        for earlier, later in sorted(KDTree(offered, boxsize=size).query_pairs(spacing)):
            kept[later] &= not kept[earlier]
        centres = np.concatenate([centres, offered[kept]])
    return DotTile(centres[:wanted], size)
