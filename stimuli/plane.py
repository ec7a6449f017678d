"""A textured plane in true perspective, seen through a circular aperture.

The plane turns about an axis through the aperture's centre. With no tilt the axis is horizontal and
the top is away. A point (u, v) on it then appears at x = u·m, y = v·cos(slant)·m, with
magnification m = D / (D + v·sin(slant)). Tilt turns that picture clockwise.

In stereo that picture is the view from between the eyes. It is cast from there onto a surface with
a slant of its own, whose centre lies b behind the screen. An eye that is e to the right sees the
picture's (x, y) at x + e·(b + h·tan(slant)) / (D + b) on the same row, where h is the distance of
(x, y) from the axis. The aperture stays on the screen.

Each dot appears as an ellipse, which a screen row cuts in one chord. Adding up chords gives pixel
coverage that is exact across the row, and sampled only down it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .dots import DotTile
from .geometry import NotDisplayableError, Screen
from .textures import Footprints

SCANLINES = 16
"""Per row of pixels."""
RIM_POINTS = 720
"""Enough to find the part of the plane that the aperture sees, to well within a dot."""
_SHORT_OF_HORIZON = 1.01
"""The horizon's least distance from the aperture's centre, in radii. Settings that are allowed
always keep further away for the view from between the eyes."""


@dataclass(frozen=True)
class Surface:
    """What the disparities show. By default it is the screen itself."""

    slant_deg: float = 0.0
    behind_mm: float = 0.0


FLAT = Surface()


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
    screen: Screen,
    tile: DotTile,
    *,
    slant_deg: float,
    dot_deg: float,
    aperture_deg: float,
    tilt_deg: float = 0.0,
    surface: Surface = FLAT,
) -> NDArray:
    """The share of each pixel that shows a dot, for an aperture that is straight ahead."""
    y_mm, half_chord_mm = _scanlines(screen, aperture_deg)
    across, along, scale = _projection(screen, slant_deg, tilt_deg, dot_deg, surface, aperture_deg)
    angles = np.linspace(0, 2 * np.pi, RIM_POINTS, endpoint=False) + math.radians(tilt_deg)
    radius_mm = screen.size_mm(aperture_deg) / 2
    rim = np.stack([radius_mm * np.sin(angles), radius_mm * np.cos(angles), np.ones(RIM_POINTS)])
    seen = np.stack([across, along]) @ rim / (scale @ rim)
    dots = _dots_within(tile, seen.min(axis=1) - 1, seen.max(axis=1) + 1)

    # A dot is where p·Qp < 0, for p = (x, y, 1). Solving for x gives a chord, and the rows that
    # have one lie within `half_height` of `middle`.
    u, v = across - dots[:, :1] * scale, along - dots[:, 1:] * scale
    q = u[:, None] * u[..., None] + v[:, None] * v[..., None] - np.outer(scale, scale) / 4
    (xx, xy, x1), (_, yy, y1), (_, _, constant) = q.transpose(1, 2, 0)
    roundness = xx * yy - xy**2
    middle = (xy * x1 - xx * y1) / roundness
    half_height_squared = np.maximum(middle**2 + (x1**2 - xx * constant) / roundness, 0)
    half_height = np.sqrt(half_height_squared)

    first, last = (np.searchsorted(-y_mm, side - middle) for side in (-half_height, half_height))
    dot = np.repeat(np.arange(len(dots)), last - first)
    line = np.arange(len(dot)) + (last - np.cumsum(last - first))[dot]
    y, edge_mm = y_mm[line], half_chord_mm[line]
    half_width = np.sqrt(np.maximum(half_height_squared[dot] - (y - middle[dot]) ** 2, 0))
    half_width *= (np.sqrt(roundness) / xx)[dot]
    centre = (-xy / xx)[dot] * y - (x1 / xx)[dot]
    start_mm, end_mm = (
        np.clip(centre + side, -edge_mm, edge_mm) for side in (-half_width, half_width)
    )
    return _coverage(screen, aperture_deg, line, start_mm, end_mm)


def footprints(
    screen: Screen,
    *,
    slant_deg: float,
    tilt_deg: float,
    aperture_deg: float,
    surface: Surface = FLAT,
) -> tuple[NDArray, Footprints]:
    """Which pixels are in the aperture, and what each sees, in degrees at a slant of 0."""
    inside, pixels = _pixels_inside(screen, aperture_deg)
    across, along, scale = _projection(screen, slant_deg, tilt_deg, 1, surface, aperture_deg)
    mm_per_deg = scale @ pixels

    def place_and_size(axis: NDArray) -> tuple[NDArray, NDArray]:
        place = axis @ pixels / mm_per_deg
        x, y = ((axis[i] - place * scale[i]) * screen.pitch_mm[i] for i in (0, 1))
        return place, np.sqrt(x * x + y * y) / mm_per_deg

    (u, width), (v, length) = place_and_size(across), place_and_size(along)
    return inside, Footprints(u, v, width, length)


@lru_cache(maxsize=4)
def _pixels_inside(screen: Screen, aperture_deg: float) -> tuple[NDArray, NDArray]:
    """Which they are, and their (x, y, 1) in mm. A slant that is adjusted needs them each frame."""
    inside = aperture_coverage(screen, aperture_deg) > 1e-9
    (rows, columns), pitch = np.nonzero(inside), screen.pitch_mm
    _, height, centre = _array(screen, aperture_deg)
    x_mm, y_mm = (columns + 0.5 - centre) * pitch[0], (height / 2 - rows - 0.5) * pitch[1]
    return inside, np.stack([x_mm, y_mm, np.ones(len(rows))])


def _projection(
    screen: Screen,
    slant_deg: float,
    tilt_deg: float,
    unit_deg: float,
    surface: Surface,
    aperture_deg: float,
) -> tuple[NDArray, NDArray, NDArray]:
    """The screen's point p = (x, y, 1), in mm, shows the plane's (a·p, b·p) / c·p."""
    slant, tilt = math.radians(slant_deg), math.radians(tilt_deg)
    across = np.array([math.cos(tilt), -math.sin(tilt), 0])
    away = np.array([math.sin(tilt), math.cos(tilt), 0])
    magnification = np.array([0, 0, 1]) - away * math.tan(slant) / screen.distance_mm
    parallax = away * math.tan(math.radians(surface.slant_deg)) + [0, 0, surface.behind_mm]
    to_the_eye = np.eye(3)
    to_the_eye[0] += parallax * screen.eye_mm / (screen.distance_mm + surface.behind_mm)
    rows = [across, away / math.cos(slant), magnification * screen.size_mm(unit_deg)]
    if to_the_eye[0, 0] > 0:
        across, along, scale = rows @ np.linalg.inv(to_the_eye)
        if scale[2] > _SHORT_OF_HORIZON * np.hypot(*scale[:2]) * screen.size_mm(aperture_deg) / 2:
            return across, along, scale
    raise NotDisplayableError(
        "one eye would see the plane's horizon, or its back; lower the slant or behind_mm"
    )


def _array(screen: Screen, aperture_deg: float) -> tuple[int, int, float]:
    """Its width and height after the screen's shift, and the column of the aperture's centre."""
    width, height = aperture_px(screen, aperture_deg)
    return width + bool(screen.shift_px), height, width / 2 + screen.shift_px % 1


def _scanlines(screen: Screen, aperture_deg: float) -> tuple[NDArray, NDArray]:
    """Each scanline's height, top first, and half its length inside the aperture."""
    rows = aperture_px(screen, aperture_deg)[1]
    y_mm = (rows / 2 - (np.arange(rows * SCANLINES) + 0.5) / SCANLINES) * screen.pitch_mm[1]
    return y_mm, np.sqrt(np.maximum((screen.size_mm(aperture_deg) / 2) ** 2 - y_mm**2, 0))


def _dots_within(tile: DotTile, low: NDArray, high: NDArray) -> NDArray:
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
    width, height, centre = _array(screen, aperture_deg)
    x = np.clip(np.concatenate([start_mm, end_mm]) / screen.pitch_mm[0] + centre, 0, width)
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
