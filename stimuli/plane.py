"""A polka-dot plane in true perspective, seen through a circular aperture.

The plane turns about the horizontal axis through the aperture's centre, top away. A point (u, v)
on it appears at x = u·m, y = v·cos(slant)·m, with magnification m = D / (D + v·sin(slant)). So a
screen row is a line of constant v, and cuts each dot in one chord. Adding up chords gives pixel
coverage that is exact across the row, and sampled only down it.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .dots import DotTile
from .geometry import Screen

SCANLINES = 16
"""Per row of pixels."""


def horizon_slant_deg(aperture_deg: float) -> float:
    """The slant at which the horizon enters the aperture."""
    return 90 - aperture_deg / 2


def aperture_px(screen: Screen, aperture_deg: float) -> tuple[int, int]:
    """Width and height of the array that holds an aperture. Even, so that it can be centred."""
    width, height = (2 * math.ceil(screen.size_mm(aperture_deg) / 2 / p) for p in screen.pitch_mm)
    return width, height


def aperture_coverage(screen: Screen, aperture_deg: float) -> NDArray:
    """The share of each pixel that lies inside the aperture."""
    _, half_chord_mm = _scanlines(screen, aperture_deg)
    lines = np.arange(len(half_chord_mm))
    return _coverage(screen, aperture_deg, lines, -half_chord_mm, half_chord_mm)


def dot_coverage(
    screen: Screen, tile: DotTile, *, slant_deg: float, dot_deg: float, aperture_deg: float
) -> NDArray:
    """The share of each pixel that shows a dot, for an aperture that is straight ahead."""
    y_mm, half_chord_mm = _scanlines(screen, aperture_deg)
    lines = np.flatnonzero(half_chord_mm)[::-1]
    sine, cosine = math.sin(math.radians(slant_deg)), math.cos(math.radians(slant_deg))
    magnification = 1 - y_mm[lines] * sine / (screen.distance_mm * cosine)
    mm_per_diameter = screen.size_mm(dot_deg) * magnification
    v = y_mm[lines] / cosine / mm_per_diameter
    reach = (half_chord_mm[lines] / mm_per_diameter).max()
    dots = _dots_within(tile, (-reach - 0.5, v[0] - 0.5), (reach + 0.5, v[-1] + 0.5))

    first, last = np.searchsorted(v, dots[:, 1] - 0.5), np.searchsorted(v, dots[:, 1] + 0.5)
    dot = np.repeat(np.arange(len(dots)), last - first)
    line = np.arange(len(dot)) + (last - np.cumsum(last - first))[dot]
    half_width = np.sqrt(np.maximum(0.25 - (v[line] - dots[dot, 1]) ** 2, 0))
    edge_mm = half_chord_mm[lines[line]]
    start_mm, end_mm = (
        np.clip((dots[dot, 0] + side) * mm_per_diameter[line], -edge_mm, edge_mm)
        for side in (-half_width, half_width)
    )
    return _coverage(screen, aperture_deg, lines[line], start_mm, end_mm)


def _scanlines(screen: Screen, aperture_deg: float) -> tuple[NDArray, NDArray]:
    """Each scanline's height, top first, and half its length inside the aperture."""
    rows = aperture_px(screen, aperture_deg)[1]
    y_mm = (rows / 2 - (np.arange(rows * SCANLINES) + 0.5) / SCANLINES) * screen.pitch_mm[1]
    return y_mm, np.sqrt(np.maximum((screen.size_mm(aperture_deg) / 2) ** 2 - y_mm**2, 0))


def _dots_within(tile: DotTile, low: tuple[float, float], high: tuple[float, float]) -> NDArray:
    """Centres in a rectangle of the tiled plane, whose origin is the middle of one tile."""
    across, along = (
        (np.arange(round(start / size), round(end / size) + 1) - 0.5) * size
        for start, end, size in zip(low, high, tile.size, strict=True)
    )
    corners = np.stack(np.meshgrid(across, along), axis=-1).reshape(-1, 1, 2)
    dots = (corners + tile.centres).reshape(-1, 2)
    return dots[((dots > low) & (dots < high)).all(axis=1)]


def _coverage(
    screen: Screen, aperture_deg: float, lines: NDArray, start_mm: NDArray, end_mm: NDArray
) -> NDArray:
    """Add up chords: each end is a step, shared between two pixels, that a cumsum fills in."""
    width, height = aperture_px(screen, aperture_deg)
    x = np.clip(np.concatenate([start_mm, end_mm]) / screen.pitch_mm[0] + width / 2, 0, width)
    column = x.astype(int)
    cell = np.tile(lines // SCANLINES * (width + 2), 2) + column
    step = np.repeat([1 / SCANLINES, -1 / SCANLINES], len(lines))
    beyond = step * (x - column)
    steps = np.bincount(
        np.concatenate([cell, cell + 1]),
        np.concatenate([step - beyond, beyond]),
        minlength=height * (width + 2),
    )
    return np.clip(steps.reshape(height, -1).cumsum(axis=1)[:, :width], 0, 1)
