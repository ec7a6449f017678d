"""Viewing geometry: degrees to pixels on a flat screen whose centre is straight ahead."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Position = tuple[float, float]
"""Degrees right and up. Its length is the eccentricity."""
Guns = tuple[bool, bool, bool]
"""Whether each of red, green and blue is drawn to, as for one eye of an anaglyph."""


class NotDisplayableError(ValueError):
    """The monitor cannot show this as it was asked for."""


@dataclass(frozen=True)
class Box:
    """Whole pixels, counted from the screen's top left."""

    left: int
    top: int
    width: int
    height: int

    def overlaps(self, other: Box) -> bool:
        across = self.left < other.left + other.width and other.left < self.left + self.width
        return across and self.top < other.top + other.height and other.top < self.top + self.height

    def joined(self, other: Box) -> Box:
        """The smallest box that holds both."""
        left, top = min(self.left, other.left), min(self.top, other.top)
        right = max(self.left + self.width, other.left + other.width)
        bottom = max(self.top + self.height, other.top + other.height)
        return Box(left, top, right - left, bottom - top)

    def part_in(self, other: Box) -> tuple[slice, slice]:
        """The rows and columns of this box's array that the other box covers."""
        left, top = other.left - self.left, other.top - self.top
        rows = slice(max(top, 0), max(top + other.height, 0))
        return rows, slice(max(left, 0), max(left + other.width, 0))

    def grown(self, margin_px: int) -> Box:
        both = 2 * margin_px
        return Box(
            self.left - margin_px, self.top - margin_px, self.width + both, self.height + both
        )


@dataclass(frozen=True)
class HollowBox(Box):
    """Nothing is ever drawn in its `hole`."""

    hole: Box

    def overlaps(self, other: Box) -> bool:
        return super().overlaps(other) and self.hole.joined(other) != self.hole


@dataclass(frozen=True, eq=False)
class Patch:
    """Luminances in a box, top row first. A third axis holds red, green and blue."""

    box: Box
    luminance_cd_m2: NDArray
    opacity: NDArray | None = None
    guns: Guns | None = None


@dataclass(frozen=True)
class Screen:
    width_px: int
    height_px: int
    width_mm: float
    height_mm: float
    distance_mm: float
    _: KW_ONLY
    eye_mm: float = 0.0
    """If only one eye sees it: how far that eye lies to the right of the point between the two."""
    shift_px: float = 0.0
    """All that is placed on it lies so far to the right, which gives it a disparity."""

    @property
    def side(self) -> int:
        """−1 for the left eye, 1 for the right, and 0 if both see it."""
        return (self.eye_mm > 0) - (self.eye_mm < 0)

    @property
    def span_deg(self) -> tuple[float, ...]:
        sides = self.width_mm, self.height_mm
        return tuple(math.degrees(2 * math.atan(mm / 2 / self.distance_mm)) for mm in sides)

    @property
    def pitch_mm(self) -> tuple[float, float]:
        """A pixel's width and height."""
        return self.width_mm / self.width_px, self.height_mm / self.height_px

    @property
    def pixel_deg(self) -> float:
        """The longer side of a pixel at the centre, where it looks largest."""
        return math.degrees(2 * math.atan(max(self.pitch_mm) / 2 / self.distance_mm))

    def size_mm(self, size_deg: float) -> float:
        """The width of a thing that subtends this angle straight ahead."""
        return 2 * self.distance_mm * math.tan(math.radians(size_deg) / 2)

    def holds(self, box: Box) -> bool:
        right, bottom = box.left + box.width, box.top + box.height
        return min(box.left, box.top) >= 0 and right <= self.width_px and bottom <= self.height_px

    def box_at(self, position_deg: Position, width_px: int, height_px: int) -> Box:
        """A box of this size, centred to the nearest pixel."""
        column, row = map(float, self._pixels(_axes(position_deg)[2]))
        left, top = round(column - width_px / 2), round(row - height_px / 2)
        return self.slid(Box(left, top, width_px, height_px), position_deg)

    def slid(self, box: Box, position_deg: Position) -> Box:
        """Where a box is after the shift. One more column takes the fraction of a pixel."""
        left, width = box.left + math.floor(self.shift_px), box.width + bool(self.shift_px)
        return self._on_screen(Box(left, box.top, width, box.height), position_deg)

    def position_deg(self, column: float, row: float) -> Position:
        """Of a point that is given in pixels from the top left."""
        right_mm = (column - self.width_px / 2) * self.pitch_mm[0]
        up_mm = (self.height_px / 2 - row) * self.pitch_mm[1]
        eccentricity = math.degrees(math.atan(math.hypot(right_mm, up_mm) / self.distance_mm))
        meridian = math.atan2(up_mm, right_mm)
        return eccentricity * math.cos(meridian), eccentricity * math.sin(meridian)

    def visual_angles(
        self, position_deg: Position, width_deg: float, height_deg: float
    ) -> tuple[Box, NDArray, NDArray]:
        """The box around a field of this size, and each pixel's degrees from the field's centre.

        The angles are those seen on looking at the centre, so they hold off-axis too.
        """
        return _visual_angles(self, position_deg, width_deg, height_deg)

    def _angles(
        self, position_deg: Position, width_deg: float, height_deg: float
    ) -> tuple[Box, NDArray, NDArray]:
        axes = _axes(position_deg)
        columns, rows = self._pixels(_rays(position_deg, *(_OUTLINE * [width_deg, height_deg]).T))
        left, top = math.floor(columns.min()), math.floor(rows.min())
        box = Box(left, top, math.ceil(columns.max()) - left, math.ceil(rows.max()) - top)
        box, centre = self.slid(box, position_deg), self.width_px / 2 + self.shift_px

        x_mm = (box.left + 0.5 + np.arange(box.width) - centre) * self.pitch_mm[0]
        y_mm = (self.height_px / 2 - top - 0.5 - np.arange(box.height)[:, None]) * self.pitch_mm[1]
        x, y, ahead = (a * x_mm + b * y_mm + c * self.distance_mm for a, b, c in axes)
        aside = np.maximum(np.hypot(x, y), 1e-12)
        degrees_per_mm = np.degrees(np.arctan2(aside, ahead)) / aside
        return box, x * degrees_per_mm, y * degrees_per_mm

    def locate(
        self, position_deg: Position, x_deg: NDArray, y_deg: NDArray
    ) -> tuple[NDArray, NDArray]:
        """The columns and rows of points that lie these angles from a field's centre."""
        columns, rows = self._pixels(_rays(position_deg, x_deg, y_deg))
        return columns + self.shift_px, rows

    def _pixels(self, ray: NDArray) -> tuple[NDArray, NDArray]:
        # A ray that points away from the screen lands far beyond its edge.
        reach_mm = self.distance_mm / np.maximum(ray[2], 1e-6)
        return (
            self.width_px / 2 + ray[0] * reach_mm / self.pitch_mm[0],
            self.height_px / 2 - ray[1] * reach_mm / self.pitch_mm[1],
        )

    def _on_screen(self, box: Box, position_deg: Position) -> Box:
        if not self.holds(box):
            width, height = self.span_deg
            what = "out of each eye's own part of the" if self.side else "off the"
            raise NotDisplayableError(
                f"the patch at ({position_deg[0]:.3g}°, {position_deg[1]:.3g}°) runs {what} "
                f"screen, which spans {width:.1f}° × {height:.1f}°; make it smaller or more "
                "central, or sit closer"
            )
        return box


_visual_angles = lru_cache(maxsize=16)(Screen._angles)
_OUTLINE = np.array([(x, y) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5)])


def _rays(position_deg: Position, x_deg: NDArray, y_deg: NDArray) -> NDArray:
    x, y = np.radians(x_deg), np.radians(y_deg)
    angle = np.hypot(x, y)
    rays = np.stack([x * np.sinc(angle / np.pi), y * np.sinc(angle / np.pi), np.cos(angle)])
    return np.tensordot(_axes(position_deg).T, rays, 1)


def _axes(position_deg: Position) -> NDArray:
    """Rows: right, up and ahead for an eye turned to this position, by Listing's law."""
    eccentricity = math.radians(math.hypot(*position_deg))
    meridian = math.atan2(position_deg[1], position_deg[0])
    x, y = math.cos(meridian), math.sin(meridian)
    turn = np.array([[0, 0, -x], [0, 0, -y], [x, y, 0]])
    return np.eye(3) + math.sin(eccentricity) * turn + (1 - math.cos(eccentricity)) * turn @ turn
