"""Textures for a slanted plane, averaged over each pixel's footprint so that they do not alias.

Places and footprints are on the plane, in units that the caller chooses.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .noise import fast_shape, filtered

TEXELS_PER_CYCLE = 4
"""Of the highest frequency."""


@dataclass(frozen=True, eq=False)
class Footprints:
    """The rectangle of the plane that each pixel sees: across the slope (u), and along it (v)."""

    u: NDArray
    v: NDArray
    width: NDArray
    length: NDArray


def plaid(seen: Footprints, frequency: float, phases: NDArray) -> NDArray:
    """Two gratings at ±45° to the slope, with a peak of 1 together."""
    each_way = frequency / math.sqrt(2)
    first = np.cos(2 * np.pi * each_way * (seen.u + seen.v) + phases[0])
    second = np.cos(2 * np.pi * each_way * (seen.u - seen.v) + phases[1])
    return (first + second) / 2 * np.sinc(each_way * seen.width) * np.sinc(each_way * seen.length)


@dataclass(frozen=True, eq=False)
class NoiseTile:
    """A periodic texture, kept as sums from one corner. Four of them give any rectangle's mean."""

    sums: NDArray
    texel: float

    def seen(self, seen: Footprints) -> NDArray:
        # The mean over one texel is the same as interpolating between texels.
        width, length = (np.maximum(side / self.texel, 1) for side in (seen.width, seen.length))
        u, v, total = seen.u / self.texel, seen.v / self.texel, np.zeros(seen.u.shape)
        (height, across), sums = self.sums.shape, self.sums.ravel()
        sides = {right: _split(u + right * width / 2, across - 1) for right in (1, -1)}
        for far in (1, -1):
            row, down = _split(v + far * length / 2, height - 1)
            for right, (column, along) in sides.items():
                at = row * across + column
                a, b, c, d = (sums[step:].take(at) for step in (0, 1, across, across + 1))
                near = a + along * (b - a)
                total += right * far * (near + down * (c + along * (d - c) - near))
        return total / (width * length)


def _split(place: NDArray, period: int) -> tuple[NDArray, NDArray]:
    """The texel of a periodic texture, and the share of the way to the next."""
    whole = np.floor(place)
    return whole.astype(np.intp) % period, place - whole


def one_over_f(
    size: tuple[float, float], band: tuple[float, float], rng: np.random.Generator
) -> NoiseTile:
    """Noise of RMS 1 whose amplitude falls as 1/f inside a band of frequencies."""
    texel = 1 / (TEXELS_PER_CYCLE * band[1])
    columns, rows = fast_shape(*(math.ceil(side / texel) for side in size))
    along, across = np.fft.fftfreq(rows, texel)[:, None], np.fft.rfftfreq(columns, texel)
    frequency = np.hypot(along, across)
    # With no power on the two axes, every row and column sums to 0, so the sums are periodic too.
    passed = (frequency >= band[0]) & (frequency <= band[1]) & (along * across != 0)
    noise = filtered(passed / np.maximum(frequency, band[0]), (rows, columns), rng)
    return NoiseTile(np.pad(noise.astype(float).cumsum(0).cumsum(1), (1, 0)), texel)
