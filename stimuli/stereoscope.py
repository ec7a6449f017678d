"""Where on one screen each eye's picture goes, and the frame that holds the two together."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import TypeVar

import numpy as np

from .frames import Scene
from .geometry import Box, Guns, NotDisplayableError, Patch, Screen
from .layers import Layer
from .marks import filled

Offset = tuple[int, int]
"""Pixels by which the right eye's picture lies to the right of the left eye's, and above it."""
Part = TypeVar("Part", Patch, Layer)

RED, CYAN = (True, False, False), (False, True, True)
FRAME_DEG = 0.3
"""The width of the fusion frame."""
NONIUS_DEG = 1.0
"""The length of a nonius line, and the side of the square that both eyes see between them."""
_SMALLEST_PX = 64


@dataclass(frozen=True)
class Stereoscope:
    panel: Screen
    guns: tuple[Guns, Guns] | None
    """Those that the left and the right eye see of an anaglyph. `None` is side by side."""
    align_deg: float = 0.0
    """The largest offset."""
    field_deg: tuple[float, ...] | None = None
    keep_clear_mm: float = 0.0
    """Along the top and the bottom of the panel, for a photodiode."""

    @property
    def _share_px(self) -> int:
        """The width that an eye has."""
        return self.panel.width_px // (1 if self.guns else 2)

    @property
    def _frame_px(self) -> int:
        return max(round(FRAME_DEG / self.panel.pixel_deg), 2)

    @property
    def most_offset_px(self) -> int:
        return round(self.align_deg / self.panel.pixel_deg)

    @cached_property
    def field(self) -> Screen:
        """What lies inside the fusion frame. At any offset, all of it stays in the eye's share."""
        panel, (across, down) = self.panel, self.panel.pitch_mm
        margin = self._frame_px + math.ceil(self.most_offset_px / 2)
        clear = math.ceil(self.keep_clear_mm / down)
        room = [self._share_px // 2 - margin, panel.height_px // 2 - margin - clear]
        halves = room
        if self.field_deg:
            sides = zip(self.field_deg, panel.pitch_mm, strict=True)
            halves = [round(panel.size_mm(side) / 2 / pitch) for side, pitch in sides]
        width, height = (2 * half for half in halves)
        if min(width, height) < _SMALLEST_PX or halves[0] > room[0] or halves[1] > room[1]:
            most = Screen(0, 0, 2 * room[0] * across, 2 * room[1] * down, panel.distance_mm)
            raise NotDisplayableError(
                "each eye has room for {:.1f}° × {:.1f}° inside its fusion frame, and needs {} "
                "pixels each way; change `field_deg` or lower `align_deg`, under `stereo` in the "
                "profile".format(*(max(side, 0) for side in most.span_deg), _SMALLEST_PX)
            )
        return Screen(width, height, width * across, height * down, panel.distance_mm)

    def screens(self, ipd_mm: float) -> list[Screen]:
        """The field, as the left and the right eye have it."""
        return [replace(self.field, eye_mm=side * ipd_mm / 2) for side in (-1, 1)]

    def boxes(self, offset: Offset) -> list[Box]:
        """Each eye's field on the panel. The two share the offset between them."""
        field, (right, up) = self.field, offset
        left = (self._share_px - field.width_px) // 2 - right // 2
        top = (self.panel.height_px - field.height_px) // 2 + up // 2
        apart = self.panel.width_px - self._share_px
        corners = (left, top), (left + apart + right, top - up)
        return [Box(*corner, field.width_px, field.height_px) for corner in corners]

    def joined(
        self, pairs: Sequence[Sequence[Scene]], offset: Offset, ink_cd_m2: float
    ) -> list[Scene]:
        """Scenes for the panel, from those of the left and the right eye."""
        frame = _fusion_frame(self.field, self._frame_px, ink_cd_m2)
        places = list(zip(self.boxes(offset), self.guns or (None, None), strict=True))

        # A patch that several scenes share stays one, and so is uploaded once.
        @cache
        def placed(part: Part, eye: int) -> Part:
            (field, guns), box = places[eye], part.box
            box = Box(box.left + field.left, box.top + field.top, box.width, box.height)
            return replace(part, box=box, guns=guns)

        def of_both(parts: Sequence[Sequence[Part]]) -> list[Part]:
            return [placed(part, eye) for eye, own in enumerate(parts) for part in own]

        return [
            replace(
                pair[0],
                beneath=of_both([each.beneath for each in pair]),
                pictures=of_both([each.pictures for each in pair]),
                above=of_both([[*frame, *each.above] for each in pair]),
                aids=of_both([each.aids for each in pair]),
                eyes=pair,
            )
            for pair in pairs
        ]

    def nonius(self, ink_cd_m2: float) -> list[list[Patch]]:
        """Round a square that both eyes see, the left eye has a line above and one to the left.
        The right eye has the other two."""
        field = self.field
        length = min(round(NONIUS_DEG / field.pixel_deg), min(field.width_px, field.height_px) // 8)
        half, line = length // 2, max(length // 24, 1)
        x, y, wide = field.width_px // 2, field.height_px // 2, 2 * line
        square = [Box(x - half, y + at, 2 * half, wide) for at in (-half, half - wide)]
        square += [Box(x + at, y - half, wide, 2 * half) for at in (-half, half - wide)]
        lines = (
            [Box(x - line, y + at, wide, length), Box(x + at, y - line, length, wide)]
            for at in (-half - 2 * wide - length, half + 2 * wide)
        )
        return [[filled(box, ink_cd_m2) for box in (*square, *own)] for own in lines]


@lru_cache(maxsize=8)
def _fusion_frame(field: Screen, side_px: int, ink_cd_m2: float) -> list[Patch]:
    """Squares at irregular intervals, so that the eyes can fuse them in only one way."""
    width, height, rng = field.width_px, field.height_px, np.random.default_rng(0)
    boxes = [Box(-side_px, top, width + 2 * side_px, side_px) for top in (-side_px, height)]
    boxes += [Box(left, 0, side_px, height) for left in (-side_px, width)]
    patches = []
    for box in boxes:
        along = np.indices((box.height, box.width))[int(box.width > box.height)] // side_px
        opacity = (rng.random(along.max() + 1) < 0.65)[along].astype(float)
        patches.append(replace(filled(box, ink_cd_m2), opacity=opacity))
    return patches
