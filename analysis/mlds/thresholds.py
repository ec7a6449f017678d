"""Thresholds read off the d′ scale, for many scales at once.

Arrays of thresholds have shape (scales, standards, d′s), in stimulus levels. One that lies beyond
the tested range is infinite, with the sign of its d′, so it keeps its place in any ordering.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..numerics.intervals import TAILS, Z95
from .smoothness import Corners
from .spline import Spline

FINE, COARSE = 1025, 129
# A band's margins change slowly, so they are worked out at every fourth point of a path only.
_STRIDE = 4


@dataclass(frozen=True, eq=False)
class Readout:
    """Solves c(x) − c(standard) = d′ for the nearest x, c being the spline of factor × ψ."""

    spline: Spline
    standards: NDArray
    """Within the tested range."""
    dprimes: NDArray
    """Signed: negative ones lie below the standard."""
    factor: float = 2.0
    steps: int = COARSE
    """Points on the way from a standard to each end of the range."""

    def thresholds(self, scale: NDArray) -> NDArray:
        found = np.empty((len(scale), len(self.standards), len(self.dprimes)))
        for cell, side, path, rise in self._paths:
            found[cell] = self._first_reach(scale @ rise.T, path, side)
        return found

    def wald_intervals(self, scale: NDArray, covariance: NDArray, escape: NDArray) -> NDArray:
        """c(x) − c(standard) is linear in ψ, so it has a plain band, open where ψ can escape."""

        def margins(rise: NDArray) -> NDArray:
            margin = Z95 * np.sqrt(np.einsum("bpl,pl->bp", rise @ covariance, rise).clip(0))
            return np.array([margin, margin + 1e12 * _escapes(escape, rise)])

        return self._inverted(scale, margins, Corners.of(self.spline, scale, covariance))

    def posterior_intervals(self, scale: NDArray, draws: NDArray, corners: Corners) -> NDArray:
        """For one scale, from equally weighted draws of it."""
        edge, errors = int(TAILS[0] * len(draws)), (draws - scale).T.astype(np.float32)

        def margins(rise: NDArray) -> NDArray:
            return np.sort(rise.astype(np.float32) @ errors)[:, [edge, -1 - edge]].T[:, None]

        return self._inverted(scale[None], margins, corners)[0]

    def _inverted(
        self, scale: NDArray, margins: Callable[[NDArray], NDArray], corners: Corners
    ) -> NDArray:
        """95% intervals, low and high on a new last axis, from a band on c(x) − c(standard).

        An interval runs from where the band's upper edge first reaches d′ to where its lower edge
        does. The band's `margins`, below and above, gain the spline's own error.
        """
        ends = np.empty((2, len(scale), len(self.standards), len(self.dprimes)))
        for cell, side, path, rise in self._paths:
            centre = scale @ rise.T
            few = slice(None, None, _STRIDE)
            way = self.spline.level(path[few])
            error = corners.squared_error(side * centre[:, few] / self.factor, way)
            known = np.hypot(margins(rise[few]), Z95 * self.factor * np.sqrt(error))
            below, above = known @ self._between
            for edge, margin in enumerate((above, -below)[::side]):
                ends[edge][cell] = self._first_reach(centre + margin, path, side)
        return np.moveaxis(ends, 0, -1)

    def gradients(self, thresholds: NDArray) -> NDArray:
        """The direction of ψ that raises each of one scale's thresholds, on a new last axis."""
        start = self.spline.position(self.standards)[:, None]
        end = self.spline.position(thresholds.clip(*self.spline.levels[[0, -1]]))
        return self.spline.basis(start) - self.spline.basis(end)

    @cached_property
    def _between(self) -> NDArray:
        """Interpolates linearly from every fourth point of a path to all its points."""
        points = np.arange(self.steps)
        return (1 - np.abs(points - points[::_STRIDE, None]) / _STRIDE).clip(0)

    @cached_property
    def _paths(self) -> list[tuple[tuple, int, NDArray, NDArray]]:
        return [way for index in range(len(self.standards)) for way in self._paths_from(index)]

    def _paths_from(self, index: int) -> Iterator[tuple[tuple, int, NDArray, NDArray]]:
        """For each side: its cells, positions to the end, and the map from ψ to |d′| on them."""
        start = self.spline.position(self.standards[index])
        # Closest at the standard, where small thresholds lie, and at the end, where scales bend.
        share = (1 - np.cos(np.linspace(0, np.pi, self.steps))) / 2
        for side in (-1, 1):
            path = start + (max(side, 0) - start) * share
            basis = self.spline.basis(path)
            cell = np.s_[:, index, side * self.dprimes > 0]
            yield cell, side, path, side * self.factor * (basis - basis[0])

    def _first_reach(self, curves: NDArray, path: NDArray, side: int) -> NDArray:
        targets = side * self.dprimes[side * self.dprimes > 0]
        after = (curves[:, None] >= targets[:, None]).argmax(axis=-1)
        which = np.arange(len(curves))[:, None]
        below, above = curves[which, after - 1], curves[which, after]
        reached = after > 0
        share = (targets - below) / np.where(reached, above - below, np.inf)
        position = path[after - 1] + share * (path[after] - path[after - 1])
        return np.where(reached, self.spline.level(position), side * np.inf)


def _escapes(escape: NDArray, rise: NDArray) -> NDArray:
    """Where the rise can grow for ever. A spline's faint ripple from a far level is not that."""
    return escape @ rise.T > 0.05 * np.abs(rise).max(axis=-1)
