"""A stimulus as light that is added to the screen, frame by frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .geometry import Box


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

    @property
    def moves(self) -> bool:
        return bool(self.flicker) or len(self.images_cd_m2) > 1

    def weights(self, frame: int) -> tuple[tuple[int, float], ...]:
        """The images that make up a frame, each with its gain."""
        gain = math.cos(math.tau * self.flicker * frame)
        if self.drift:
            angle = math.tau * self.drift * frame
            return (0, gain * math.cos(angle)), (1, gain * math.sin(angle))
        return ((frame // self.frames_per_image % len(self.images_cd_m2), gain),)

    def at(self, frame: int) -> NDArray:
        return np.sum([gain * self.images_cd_m2[index] for index, gain in self.weights(frame)], 0)

    def extremes(self) -> tuple[NDArray, NDArray]:
        """The least and the most that is added to each pixel at any time."""
        if self.drift:
            amplitude = np.hypot(*self.images_cd_m2)
            return -amplitude, amplitude
        low, high = self.limits_cd_m2 or (self.images_cd_m2.min(0), self.images_cd_m2.max(0))
        return (np.minimum(low, -high), np.maximum(high, -low)) if self.flicker else (low, high)
