"""The dots of a random-dot stereogram, as one eye sees them. Places are x + iy, in degrees.

Whatever the surface, one eye's dots are a Poisson process of even density, so they say nothing of
its shape or depth. Both eyes make the same draws from `rng`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Scatter = Callable[[float], NDArray]
"""Gives Poisson dots, at this multiple of the density, over more than the aperture."""


class DepthProfile(Protocol):
    def seen(
        self, scatter: Scatter, side: int, rng: np.random.Generator
    ) -> tuple[NDArray, NDArray]:
        """The dots' places for the left (−1) or the right (1) eye, and which of them it sees."""
        ...


@dataclass(frozen=True)
class Step:
    """A flat figure at another depth than its ground. Each hides the other's dots in its part."""

    inside: Callable[[NDArray], NDArray]
    disparity: float

    def seen(
        self, scatter: Scatter, side: int, rng: np.random.Generator
    ) -> tuple[NDArray, NDArray]:
        figure, ground, shift = scatter(1), scatter(1), side * self.disparity / 2
        kept = self.inside(figure), ~self.inside(ground - shift)
        return np.concatenate([figure + shift, ground]), np.concatenate(kept)


@dataclass(frozen=True)
class Corrugation:
    """Disparity is a cosine of the place."""

    wave: complex
    """Radians of phase for each degree to the right and up."""
    phase: float
    disparity: float
    """From peak to trough."""

    @property
    def gradient(self) -> float:
        """The most by which one eye's picture is stretched."""
        return abs(self.disparity / 4 * self.wave.real)

    def seen(
        self, scatter: Scatter, side: int, rng: np.random.Generator
    ) -> tuple[NDArray, NDArray]:
        # Where the slope squeezes an eye's picture, it leaves dots out, and so keeps the density.
        places, reach = scatter(1 + self.gradient), side * self.disparity / 4
        angle = (places * self.wave.conjugate()).real + self.phase
        stretch = 1 - reach * self.wave.real * np.sin(angle)
        kept = rng.uniform(0, 1 + self.gradient, len(places)) < stretch
        return places + reach * np.cos(angle), kept


def stereo_dots(
    surface: DepthProfile,
    *,
    side: int,
    disparity: float,
    correlation: float,
    density: float,
    radius: float,
    reach: float,
    rng: np.random.Generator,
) -> tuple[NDArray, NDArray]:
    """The places of the dots within `radius`, and which are light. `disparity` is added to the
    surface's, and no dot moves further than `reach`."""
    corner = np.array([radius + reach, radius])

    def scatter(share: float) -> NDArray:
        count = rng.poisson(share * density * 4 * corner.prod())
        return rng.uniform(-corner, corner, (count, 2)) @ [1, 1j]

    matched, kept = surface.seen(lambda more: scatter(more * abs(correlation)), side, rng)
    light = (rng.random(len(matched)) < 0.5) ^ (correlation < 0 < side)
    alone = [scatter(1 - abs(correlation)) for _ in range(2)]
    alone_light = [rng.random(len(each)) < 0.5 for each in alone]
    places = np.concatenate([matched[kept] + side * disparity / 2, alone[side > 0]])
    within = np.abs(places) < radius
    return places[within], np.concatenate([light[kept], alone_light[side > 0]])[within]
