"""Random-dot kinematograms: where each dot is on each frame, and the frames themselves."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .outlines import disc, pixel_size

NoiseDots = Literal["direction", "walk", "position"]


@dataclass(frozen=True, eq=False)
class DotPaths:
    places: NDArray
    """Each dot's place in a disc, as x + iy, by frame and dot."""
    headings: NDArray
    """The unit vector along which it came there, or 0 where it was put in a new place."""
    radius: float
    step: float

    def after(self, before: NDArray, frame: int) -> NDArray:
        """One frame's places, for dots that were elsewhere on the frame before it."""
        places, headings = self.places[frame].copy(), self.headings[frame]
        moves = headings != 0
        places[moves] = _moved(before[moves], headings[moves], self.step, self.radius)
        return places


def dot_paths(
    *,
    dots: int,
    frames: int,
    radius: float,
    step: float,
    direction_deg: float,
    coherence: float,
    noise: NoiseDots,
    lifetime_frames: int | None,
    repeats: bool,
    rng: np.random.Generator,
) -> DotPaths:
    """Every dot starts at its own age, so that few are replaced on any one frame.

    If the film `repeats`, each dot goes back to its start at its own time, so the film has no join.
    """
    length = frames if repeats else frames + (lifetime_frames or 0)
    signal_heading = np.exp(1j * math.radians(direction_deg)) * math.copysign(1, coherence)
    # Where coherence × dots is not whole, one dot is a signal on that share of the steps.
    spread = rng.permutation((np.arange(length) + 0.5) / length)
    is_signal = np.arange(dots) + spread[:, None] < abs(coherence) * dots

    def headings() -> NDArray:
        return np.exp(2j * np.pi * rng.random(dots))

    def anywhere() -> NDArray:
        return radius * np.sqrt(rng.random(dots)) * headings()

    paths, own_heading = np.empty((length, dots), complex), headings()
    came = np.zeros_like(paths)
    for frame in range(length):
        if frame % (lifetime_frames or length) == 0:
            paths[frame], own_heading = anywhere(), headings()
            continue
        heading = headings() if noise == "walk" else own_heading
        heading = np.where(is_signal[frame], signal_heading, heading)
        paths[frame] = _moved(paths[frame - 1], heading, step, radius)
        came[frame] = heading
        if noise == "position":
            paths[frame] = np.where(is_signal[frame], paths[frame], anywhere())
            came[frame] *= is_signal[frame]
    ages = rng.integers(frames if repeats else lifetime_frames or 1, size=dots)
    aged = (np.arange(frames)[:, None] + ages) % length, np.arange(dots)
    return DotPaths(paths[aged], came[aged], radius, step)


def _moved(places: NDArray, headings: NDArray, step: float, radius: float) -> NDArray:
    """A dot that leaves comes back at the other end of its chord, which keeps the density even."""
    turned = places / headings
    half_chord = np.sqrt(np.maximum(radius**2 - turned.imag**2, 1e-18))
    along = (turned.real + step + half_chord) % (2 * half_chord) - half_chord
    return (along + 1j * turned.imag) * headings


def dot_film(
    x_deg: NDArray, y_deg: NDArray, paths_deg: NDArray, pixels: NDArray, dot_deg: float
) -> NDArray:
    """Each pixel's share of full contrast on each frame. Dots that overlap do not add.

    `pixels` holds the flat index of the pixel that each dot's centre is in.
    """
    sizes = pixel_size(x_deg), pixel_size(y_deg)
    pixel = math.sqrt(sizes[0] * sizes[1])
    # Pixels look smallest at the field's edge that is farthest from the screen's centre.
    smallest = min(np.abs(np.diff(x_deg)).min(), np.abs(np.diff(y_deg, axis=0)).min())
    reach = math.floor(dot_deg / 2 / smallest + 1.5)
    near = np.arange(-reach, reach + 1)
    around = (near[:, None] * x_deg.shape[1] + near).ravel()
    grid = (x_deg + 1j * y_deg).astype(np.complex64).ravel()
    film = np.zeros((len(paths_deg), grid.size), np.float32)
    for image, places, centres in zip(film, paths_deg.astype(np.complex64), pixels, strict=True):
        cells = np.clip(centres[:, None] + around, 0, grid.size - 1)
        shares = disc(np.abs(grid[cells] - places[:, None]) / pixel, dot_deg / pixel)
        np.maximum.at(image, cells.ravel(), shares.ravel())
    return film.reshape(-1, *x_deg.shape)
