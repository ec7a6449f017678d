"""Smooth edges: windows, and the bars and discs that shapes are made of.

A hard edge is blurred by a triangle that reaches one pixel to each side. Unlike a pixel's plain
share of the area, that keeps a thin bar's centre of light exact at any fraction of a pixel.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray


def turned(x_deg: NDArray, y_deg: NDArray, orientation_deg: float) -> tuple[NDArray, NDArray]:
    """Right and up for a figure that has turned clockwise."""
    cosine, sine = math.cos(math.radians(orientation_deg)), math.sin(math.radians(orientation_deg))
    return x_deg * cosine - y_deg * sine, x_deg * sine + y_deg * cosine


def slopes(grid_deg: NDArray) -> tuple[float, float]:
    """How much a coordinate grows from one row to the next, and from one column, at the centre."""
    row, column = (max(side // 2, 1) for side in grid_deg.shape)
    centre = grid_deg[row, column]
    return float(centre - grid_deg[row - 1, column]), float(centre - grid_deg[row, column - 1])


def pixel_size(grid_deg: NDArray) -> float:
    """A pixel's size along a coordinate. It looks smaller away from the screen's centre."""
    return math.hypot(*slopes(grid_deg))


def edge(inside_px: NDArray) -> NDArray:
    """The share of full contrast at this distance inside a straight edge."""
    near = np.clip(inside_px, -1, 1)
    return 0.5 + near * (1 - np.abs(near) / 2)


def stripe(across_deg: NDArray, width_deg: float) -> NDArray:
    pixel = pixel_size(across_deg)
    return edge((across_deg + width_deg / 2) / pixel) - edge((across_deg - width_deg / 2) / pixel)


def disc(radius_px: NDArray, diameter_px: float) -> NDArray:
    """The blur would add its variance, 1/6, to the squared radius. That is taken off first."""
    return edge(math.sqrt(max(diameter_px**2 / 4 - 1 / 6, 0)) - radius_px) * (diameter_px > 0)


def round_window(
    x_deg: NDArray, y_deg: NDArray, size_deg: float, hole_deg: float = 0, edge_deg: float = 0
) -> NDArray:
    """A disc, or with a hole a ring. Sizes are diameters, at half height."""
    radius, pixel = np.hypot(x_deg, y_deg), math.sqrt(pixel_size(x_deg) * pixel_size(y_deg))

    def within(diameter_deg: float) -> NDArray:
        if edge_deg > 2 * pixel:
            return _raised_cosine((diameter_deg / 2 - radius) / edge_deg)
        return disc(radius / pixel, diameter_deg / pixel)

    return within(size_deg) - within(hole_deg) if hole_deg else within(size_deg)


def square_window(x_deg: NDArray, y_deg: NDArray, size_deg: float, edge_deg: float = 0) -> NDArray:
    def within(across_deg: NDArray) -> NDArray:
        if edge_deg > 2 * pixel_size(across_deg):
            return _raised_cosine((size_deg / 2 - np.abs(across_deg)) / edge_deg)
        return stripe(across_deg, size_deg)

    return within(x_deg) * within(y_deg)


def _raised_cosine(inside: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.sin(np.pi * np.clip(inside, -0.5, 0.5))
