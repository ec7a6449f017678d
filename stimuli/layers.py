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
    opacity: NDArray | None = None
    """If given, it first covers so much of what lies under each pixel with the background."""
    on_top: bool = False
    """Whether it comes after the other pictures of its scene. That matters only if one covers."""
    steady: bool = False
    """Whether it keeps its full contrast under its scene's envelope."""
    envelope: Sequence[float] | None = None
    """If given, its own share of full contrast on each frame. Before and after those it is off."""
    start: int = 0
    """The frame of its scene on which it comes on. It is negative if that was in an earlier one."""
    guns: Guns | None = None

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
        low, high = self.extremes()
        limits = low + still_cd_m2, high + still_cd_m2
        return replace(self, images_cd_m2=self.images_cd_m2 + still_cd_m2, limits_cd_m2=limits)

    def at(self, frame: int) -> NDArray:
        return np.sum([gain * self.images_cd_m2[index] for index, gain in self.weights(frame)], 0)

    def extremes(self) -> tuple[NDArray, NDArray]:
        """The least and the most that is added to each pixel at any time."""
        if self.drift and not self.limits_cd_m2:
            amplitude = np.hypot(*self.images_cd_m2)
            return -amplitude, amplitude
        low, high = self.limits_cd_m2 or (self.images_cd_m2.min(0), self.images_cd_m2.max(0))
        return (np.minimum(low, -high), np.maximum(high, -low)) if self.flicker else (low, high)


def mixture(first: Layer, second: Layer) -> Layer:
    """Of two layers that differ only in their light."""
    (low, high), (other_low, other_high) = first.extremes(), second.extremes()
    limits = np.minimum(low, other_low), np.maximum(high, other_high)
    images = np.concatenate([first.images_cd_m2, second.images_cd_m2])
    return replace(first, images_cd_m2=images, limits_cd_m2=limits, state=0.0)
