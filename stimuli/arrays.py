"""Many small pictures, joined into one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .geometry import Box, Position, Screen
from .layers import Layer


@dataclass(frozen=True, eq=False)
class ArrayField:
    """The pixels of an array, and the degrees of each from its centre."""

    screen: Screen
    position_deg: Position
    box: Box
    x_deg: NDArray
    y_deg: NDArray

    @cached_property
    def smallest_pixel_deg(self) -> float:
        across, down = np.diff(self.x_deg[[0, -1]]), np.diff(self.y_deg[:, [0, -1]], axis=0)
        return float(min(np.abs(across).min(), np.abs(down).min()))

    def parts(self, places: NDArray, shift_px: float = 0.0) -> list[Part]:
        columns, rows = self.screen.locate(self.position_deg, np.real(places), np.imag(places))
        at = zip(columns.tolist(), rows.tolist(), strict=True)
        screen = vars(replace(self.screen, shift_px=shift_px))
        return [Part(**screen, field=self, column=x, row=y) for x, y in at]


@dataclass(frozen=True, eq=False)
class Part(Screen):
    """The screen as one element meets it: its position is its place in the array.

    It cuts the element's degrees from those of the array, which is far quicker than finding them.
    """

    field: ArrayField
    column: float
    row: float

    def visual_angles(
        self, position_deg: Position, width_deg: float, height_deg: float
    ) -> tuple[Box, NDArray, NDArray]:
        whole, pixel = self.field.box, self.field.smallest_pixel_deg
        across, down = width_deg / 2 / pixel, height_deg / 2 / pixel
        left = max(math.floor(self.column - across), whole.left)
        top = max(math.floor(self.row - down), whole.top)
        right = min(math.ceil(self.column + across), whole.left + whole.width)
        bottom = min(math.ceil(self.row + down), whole.top + whole.height)
        box = self.slid(Box(left, top, right - left, bottom - top), position_deg)
        inside = whole.part_in(box)
        x, y = self.field.x_deg[inside], self.field.y_deg[inside]
        if self.shift_px:
            x, y = (each - self.shift_px * np.gradient(each, axis=1) for each in (x, y))
        return box, x - position_deg[0], y - position_deg[1]

    def locate(
        self, position_deg: Position, x_deg: NDArray, y_deg: NDArray
    ) -> tuple[NDArray, NDArray]:
        right, up = position_deg
        columns, rows = self.field.screen.locate(self.field.position_deg, x_deg + right, y_deg + up)
        return columns + self.shift_px, rows

    def box_at(self, position_deg: Position, width_px: int, height_px: int) -> Box:
        left, top = round(self.column - width_px / 2), round(self.row - height_px / 2)
        return self.slid(Box(left, top, width_px, height_px), position_deg)


def move_alike(layers: Sequence[Layer]) -> bool:
    """Whether one set of gains plays them all. Drift may go either way."""
    motions = {(abs(a.drift), a.flicker, a.frames_per_image, len(a.images_cd_m2)) for a in layers}
    return len(motions) < 2


def joined(box: Box, layers: Sequence[Layer], coloured: bool) -> Layer:
    """Of layers that move alike."""
    first = layers[0] if layers else Layer(box, np.zeros((1, 0, 0)))
    images = ((a.images_cd_m2.T * [1, -1]).T if a.drift < 0 else a.images_cd_m2 for a in layers)
    whole = _painted(box, layers, images, len(first.images_cd_m2), coloured)
    motion = first.frames_per_image, abs(first.drift), first.flicker
    return Layer(box, whole, *motion, is_of_a_film=first.is_of_a_film)


def filmed(box: Box, layers: Sequence[Layer], frames: Sequence[int], coloured: bool) -> Layer:
    """Of layers that each move in their own way."""
    films = (np.array([layer.at(frame) for frame in frames]) for layer in layers)
    return Layer(box, _painted(box, layers, films, len(frames), coloured))


def covering(whole: Layer, layers: Sequence[Layer]) -> Layer:
    """It hides what lies under it wherever one of its elements does."""
    clear = np.ones((whole.box.height, whole.box.width), np.float32)
    for layer in layers:
        if layer.opacity is not None:
            clear[whole.box.part_in(layer.box)] *= 1 - layer.opacity
    return replace(whole, opacity=1 - clear)


def _painted(
    box: Box, layers: Sequence[Layer], images: Iterable[NDArray], count: int, coloured: bool
) -> NDArray:
    whole = np.zeros((count, box.height, box.width, 3 if coloured else 1), np.float32)
    for layer, own in zip(layers, images, strict=True):
        rows, columns = box.part_in(layer.box)
        under = whole[:, rows, columns]
        if layer.opacity is not None:
            under *= 1 - layer.opacity[..., None]
        under += own if own.ndim == 4 else own[..., None]
    return whole if coloured else whole[..., 0]
