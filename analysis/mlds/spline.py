"""The interpolating cubic spline of a scale, as a linear map."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Spline:
    """The not-a-knot spline through values at `levels`, which is exact for any cubic."""

    levels: NDArray
    log: bool = False
    """Whether it is a cubic in the logarithm of the level."""
    power: float = 1.0
    """The axis, from 0 to 1, is raised to this power. One under 1 spreads out a steep foot."""

    @classmethod
    def suited_to(cls, levels: NDArray) -> Spline:
        """On a log axis if the levels are near a geometric series: a linear one would swing."""

        def unevenness(knots: NDArray) -> float:
            return np.diff(knots).max() / np.diff(knots).min()

        uneven = levels[0] > 0 and unevenness(levels) > 4.001
        return cls(levels, bool(uneven and unevenness(np.log(levels)) < unevenness(levels) / 2))

    def position(self, level: ArrayLike) -> NDArray:
        """Where a level lies on the spline's axis: 0 at the lowest level, 1 at the highest."""
        warp = np.log if self.log else np.asarray
        low, high = warp(self.levels[[0, -1]])
        share = (warp(level) - low) / (high - low)
        return np.sign(share) * np.abs(share) ** self.power

    def level(self, position: ArrayLike) -> NDArray:
        low, high = self.levels[[0, -1]]
        t = np.sign(position) * np.abs(position) ** (1 / self.power)
        return low * (high / low) ** t if self.log else low + (high - low) * t

    @cached_property
    def knots(self) -> NDArray:
        return self.position(self.levels)

    def basis(self, position: NDArray) -> NDArray:
        """B, with levels on a new last axis, such that the spline is B @ values."""
        knots, n, x = self.knots, len(self.levels), np.ravel(position)
        row, i = np.arange(len(x)), np.searchsorted(knots, x).clip(1, n - 1) - 1
        gap = np.diff(knots)[i]
        b = (x - knots[i]) / gap
        line, bend = np.zeros((2, len(x), n))
        for knot, share in (i, 1 - b), (i + 1, b):
            line[row, knot], bend[row, knot] = share, share * (share * share - 1) * gap * gap / 6
        return (line + bend @ self._curvature).reshape(*np.shape(position), n)

    @cached_property
    def _curvature(self) -> NDArray:
        """The map from the values at the knots to the second derivatives there."""
        n, gaps = len(self.levels), np.diff(self.knots)
        slopes = np.diff(np.eye(n), axis=0) / gaps[:, None]
        left, right = np.zeros((2, n, n))
        for i in range(1, n - 1):
            left[i, i - 1 : i + 2] = gaps[i - 1], 2 * (gaps[i - 1] + gaps[i]), gaps[i]
        right[1:-1] = 6 * np.diff(slopes, axis=0)
        # The third derivative does not jump at the second knot or the last but one. Three knots
        # carry only a parabola, whose third derivative is zero.
        left[[0, -1]] = (np.diff(slopes, axis=0) if n > 3 else slopes)[[0, -1]]
        return np.linalg.solve(left, right)
