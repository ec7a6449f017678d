"""A stimulus as light that is added to the screen, frame by frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .geometry import Box, Guns


@dataclass(frozen=True, eq=False)
class Layer:
    """Differences from the luminance that lies under a box.

    A still picture is one image. A film is several, which take turns and then repeat. A drifting
    grating is two in quadrature, since cos(θ − ωt) = cos θ·cos ωt + sin θ·sin ωt.
    """

    box: Box
    images_cd_m2: NDArray
    """By image, row from the top, and column. A fourth axis holds red, green and blue."""
    frames_per_image: int = 1
    drift: float = 0.0
    """In cycles per frame."""
    flicker: float = 0.0
    """In cycles per frame."""
    limits_cd_m2: tuple[NDArray, NDArray] | None = None
    """For a random picture, the least and the most that any sample could add to each pixel."""
    state: float | None = None
    """If given, the images are those of two layers. 0 shows the first, 1 the second, and a value
    between them their mixture."""
    cycles: tuple[float, float] = (0.0, 0.0)
    """Of drift and of flicker, on frame 0."""
    is_of_a_film: bool = False
    """Whether it is one frame of a film, so that the next must be drawn afresh."""
    dots: NDArray | None = None
    """In such a frame of moving dots, their places, in radii of their aperture."""
    opacity: NDArray | None = None
    """If given, it first covers so much of what lies under each pixel with the background."""
    height: int = 0
    """Higher pictures of a scene lie on lower ones. That matters only if one covers."""
    steady: bool = False
    """Whether it keeps its full contrast under its scene's envelope."""
    envelope: Sequence[float] | None = None
    """If given, its own share of full contrast on each frame. Before and after those it is off."""
    start: int = 0
    """The frame of its scene on which it comes on. It is negative if that was in an earlier one."""
    guns: Guns | None = None
    tint: tuple[float, ...] | None = None
    """If given, red, green and blue add so many times the images and their limits."""

    def is_on(self, frame: int) -> bool:
        return self.envelope is None or 0 <= frame - self.start < len(self.envelope)

    @property
    def moves(self) -> bool:
        return bool(self.flicker) or self._count > 1 or self.is_of_a_film

    @property
    def _count(self) -> int:
        return len(self.images_cd_m2) // (1 if self.state is None else 2)

    def weights(self, frame: int) -> tuple[tuple[int, float], ...]:
        """The images that make up a frame, each with its gain."""
        frame -= self.start
        gain = math.cos(math.tau * (self.flicker * frame + self.cycles[1]))
        if self.drift:
            angle = math.tau * (self.drift * frame + self.cycles[0])
            own = (0, gain * math.cos(angle)), (1, gain * math.sin(angle))
        else:
            own = ((frame // self.frames_per_image % self._count, gain),)
        if self.state is None:
            return own
        shares = (0, 1 - self.state), (self._count, self.state)
        return tuple((first + i, share * each) for first, share in shares for i, each in own)

    def continuing(self, before: Layer, frame: int) -> Layer:
        """With the phases that another layer has on this frame, so a new rate makes no jump."""
        frame -= before.start
        drift = before.cycles[0] + (before.drift - self.drift) * frame
        flicker = before.cycles[1] + (before.flicker - self.flicker) * frame
        return replace(self, start=before.start, cycles=(drift, flicker if self.flicker else 0.0))

    def plus(self, still_cd_m2: NDArray) -> Layer:
        """A still picture, with more light."""
        layer = self.in_three_guns()
        low, high = layer.extremes()
        still = np.atleast_3d(still_cd_m2) if low.ndim == 3 else still_cd_m2
        limits = low + still, high + still
        return replace(layer, images_cd_m2=layer.images_cd_m2 + still, limits_cd_m2=limits)

    def in_three_guns(self) -> Layer:
        """The same light, with any tint in the images themselves."""
        if self.tint is None:
            return self
        images = np.array([self._tinted(image) for image in self.images_cd_m2])
        limits = self.limits_cd_m2 and self.extremes()
        return replace(self, images_cd_m2=images, limits_cd_m2=limits, tint=None)

    def _tinted(self, image: NDArray) -> NDArray:
        return (
            image if self.tint is None else np.atleast_3d(image) * np.array(self.tint, np.float32)
        )

    def at(self, frame: int) -> NDArray:
        parts = [gain * self.images_cd_m2[index] for index, gain in self.weights(frame)]
        return self._tinted(np.sum(parts, 0))

    def extremes(self) -> tuple[NDArray, NDArray]:
        """The least and the most that is added to each pixel at any time."""
        if self.tint is not None:
            one, other = map(self._tinted, replace(self, tint=None).extremes())
            return np.minimum(one, other), np.maximum(one, other)
        if self.drift and not self.limits_cd_m2:
            amplitude = np.hypot(*self.images_cd_m2)
            return -amplitude, amplitude
        low, high = self.limits_cd_m2 or (self.images_cd_m2.min(0), self.images_cd_m2.max(0))
        return (np.minimum(low, -high), np.maximum(high, -low)) if self.flicker else (low, high)


def mixture(first: Layer, second: Layer) -> Layer:
    """Of two layers that differ only in their light."""
    if first.tint != second.tint:
        first, second = first.in_three_guns(), second.in_three_guns()
    (low, high), (other_low, other_high) = (
        replace(a, tint=None).extremes() for a in (first, second)
    )
    limits = np.minimum(low, other_low), np.maximum(high, other_high)
    images = np.concatenate([first.images_cd_m2, second.images_cd_m2])
    return replace(first, images_cd_m2=images, limits_cd_m2=limits, state=0.0)
