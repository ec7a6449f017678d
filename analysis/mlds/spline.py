"""The interpolating cubic spline of a scale, as a linear map, and what such a spline misses."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

_END_LEVELS = 4
_EXPONENTS = np.geomspace(0.1, 4, 75)


@dataclass(frozen=True, eq=False)
class Spline:
    """The not-a-knot spline through values at `levels`, which is exact for any cubic."""

    levels: NDArray
    log: bool = False
    """Whether it is a cubic in the logarithm of the level."""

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
        return (warp(level) - low) / (high - low)

    def level(self, position: ArrayLike) -> NDArray:
        low, high = self.levels[[0, -1]]
        t = np.asarray(position)
        return low * (high / low) ** t if self.log else low + (high - low) * t

    @cached_property
    def knots(self) -> NDArray:
        return self.position(self.levels)

    def basis(self, position: NDArray) -> NDArray:
        """B, with levels on a new last axis, such that the spline is B @ values."""
        knots, unit = self.knots, np.eye(len(self.levels))
        i = np.searchsorted(knots, position).clip(1, len(knots) - 1) - 1
        gap = (knots[i + 1] - knots[i])[..., None]
        b = (position - knots[i])[..., None] / gap
        a = 1 - b
        bend = (a**3 - a) * self._curvature[i] + (b**3 - b) * self._curvature[i + 1]
        return a * unit[i] + b * unit[i + 1] + bend * gap**2 / 6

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


class EndCurves:
    """Power curves fitted to each end of some scales, to judge the spline's own error.

    A spline follows a smooth curve closely, but not a steep foot such as that of √s, and between
    the levels there are no data to tell. So a·tᵖ, with t the distance from the end, is fitted to
    the four levels at each end. The spline's error on that curve is known exactly.
    """

    def __init__(self, spline: Spline, scale: NDArray, covariance: NDArray) -> None:
        self._spline = spline
        self._ends = []
        ranks = np.arange(len(spline.levels))
        for end, near in ((0, ranks[:_END_LEVELS]), (1, ranks[::-1][:_END_LEVELS])):
            rises = np.eye(len(ranks))[near[1:]] - np.eye(len(ranks))[near[0]]
            precision = np.linalg.pinv(rises @ covariance @ rises.T, hermitian=True)
            curves = np.abs(spline.knots[near[1:]] - end) ** _EXPONENTS[:, None]
            # Generalised least squares for a at each p, then the best p.
            weighted = curves @ precision
            overlap = (weighted * (scale @ rises.T)[:, None]).sum(axis=-1)
            amplitude = overlap / (weighted * curves).sum(axis=-1)
            best = (amplitude * overlap).argmax(axis=-1)
            self._ends.append((end, best, amplitude[np.arange(len(best)), best]))

    def error(self, position: NDArray) -> NDArray:
        """Curve minus spline, in units of ψ, of shape (scales, positions)."""
        knots, basis = self._spline.knots, self._spline.basis(position)
        total = np.zeros(1)
        for end, best, amplitude in self._ends:
            at_knots, between = (np.abs(t - end) ** _EXPONENTS[:, None] for t in (knots, position))
            # A curve says nothing of the scale beyond the levels that it was fitted to.
            reach = np.sort(np.abs(knots - end))[:_END_LEVELS][-1]
            missed = (between - at_knots @ basis.T) * (np.abs(position - end) <= reach)
            total = total + amplitude[:, None] * missed[best]
        return total
