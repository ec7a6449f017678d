"""Simulated 2-IFC observers, written apart from the fits: each trial draws its own noise."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Viewer:
    """Chooses the interval with the larger noisy effect."""

    effect: Callable[[NDArray], NDArray]
    """Of a level, in SDs of the noise."""
    lapse: float = 0.0
    """The share of trials with a random key."""
    bias: float = 0.0
    """Added to the effect of the first interval."""

    def says_first(self, first: NDArray, second: NDArray, rng: np.random.Generator) -> NDArray:
        shape = np.broadcast(first, second).shape
        seen = [self.effect(level) + rng.standard_normal(shape) for level in (first, second)]
        careless = rng.random(shape) < self.lapse
        return np.where(careless, rng.random(shape) < 0.5, seen[0] + self.bias > seen[1])

    def chooses_test(
        self, standard: NDArray, level: NDArray, position: NDArray, rng: np.random.Generator
    ) -> NDArray:
        first = position == 1
        shown = np.where(first, level, standard), np.where(first, standard, level)
        return self.says_first(*shown, rng) == first

    def levels_at(self, standard: NDArray, dprime: NDArray, levels: NDArray) -> NDArray:
        """Where the effect differs from the standard's by d′. NaN beyond the rising `levels`."""
        wanted = self.effect(standard) + dprime
        return np.interp(wanted, self.effect(levels), levels, np.nan, np.nan)


SLANT_SCALES = {
    "square": lambda x: (x / 70) ** 2 / 0.07,
    "square root": lambda x: (x / 70) ** 0.5 / 0.05,
    "S-shaped": lambda x: 16 / (1 + np.exp(-(x - 42) / 14)),
    "kinked": lambda x: np.interp(x, [0, 45, 85], [0, 5, 19]),
    "logarithmic": lambda x: 10 * np.log1p(x / 10),
}


def contrast_response(contrast: NDArray) -> NDArray:
    """An accelerating, then compressive transducer, which gives a dipper."""
    return 32 * contrast**2.4 / (contrast**2 + 0.02**2)
