"""Plain shapes that guide the observer: a fixation cross, interval marks, circles, filled boxes."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from .geometry import Box, NotDisplayableError, Patch, Position, Screen

CROSS_DEG = 0.4
LINE_DEG = 0.05


def filled(box: Box, luminance_cd_m2: float) -> Patch:
    return Patch(box, np.full((box.height, box.width), luminance_cd_m2))


def fixation_cross(screen: Screen, luminance_cd_m2: float) -> Patch:
    arm, half_line = _px(screen, CROSS_DEG / 2) + 1, _px(screen, LINE_DEG / 2)
    on_line = np.abs(np.arange(-arm, arm) + 0.5) < half_line
    opacity = (on_line | on_line[:, None]).astype(float)
    box = screen.box_at((0, 0), 2 * arm, 2 * arm)
    return Patch(box, np.full_like(opacity, luminance_cd_m2), opacity)


@lru_cache(maxsize=32)
def circle(screen: Screen, centre: Position, radius_deg: float, luminance_cd_m2: float) -> Patch:
    """A thin line, of which a part may lie off the screen."""
    point, radius = screen.box_at(centre, 1, 1), _px(screen, radius_deg)
    box = point.grown(radius + 2)
    from_centre = np.hypot(*np.indices((box.height, box.width)) - radius - 2)
    opacity = np.clip(_px(screen, LINE_DEG) / 2 + 0.5 - np.abs(from_centre - radius), 0, 1)
    return Patch(box, np.full_like(opacity, luminance_cd_m2), opacity)


def corner_marks(screen: Screen, around: Box, clear_px: int, luminance_cd_m2: float) -> list[Patch]:
    """Four brackets outside a box, and so far from it if the screen has the room."""
    line = _px(screen, LINE_DEG)
    arm, box = _px(screen, CROSS_DEG) + line, around.grown(line)
    if not screen.holds(box):
        raise NotDisplayableError(
            "the interval marks run off the screen; make the stimulus smaller"
        )
    room = screen.width_px - box.left - box.width, screen.height_px - box.top - box.height
    box = box.grown(min(clear_px, box.left, box.top, *room))
    right, bottom = box.left + box.width, box.top + box.height
    return [
        filled(Box(left, top, width, height), luminance_cd_m2)
        for width, height in ((arm, line), (line, arm))
        for left in (box.left, right - width)
        for top in (box.top, bottom - height)
    ]


def _px(screen: Screen, size_deg: float) -> int:
    return max(round(size_deg / screen.pixel_deg), 1)
