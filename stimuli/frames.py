"""All that is on the screen for a time, and the luminances of any one of its frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .geometry import Box, Patch
from .layers import Layer


@dataclass(frozen=True)
class Scene:
    """`beneath` covers the background, `pictures` add light to that, and `above` covers all."""

    background_cd_m2: float | tuple[float, ...]
    """One value, or one for each of red, green and blue."""
    beneath: Sequence[Patch] = ()
    pictures: Sequence[Layer] = ()
    above: Sequence[Patch] = ()
    frames: int | None = None
    """`None` lasts until the response."""
    envelope: Sequence[float] = (1.0,)
    """The pictures' share of full contrast on each frame. It repeats."""
    aids: Sequence[Patch] = ()
    """What helps to answer. It covers all else, from the frame `aids_from` on."""
    aids_from: int = 0
    eyes: Sequence[Scene] = ()
    """If it joins the scenes of the left and the right eye: those, each on the eye's own screen."""

    @property
    def is_grey(self) -> bool:
        if np.ndim(self.background_cd_m2) or any(layer.tint for layer in self.pictures):
            return False
        images = (layer.images_cd_m2 for layer in self.pictures)
        return all(each.ndim == 3 or np.allclose(each, each[..., :1], atol=1e-3) for each in images)

    def for_gun(self, gun: int) -> Scene:
        """Of an anaglyph: the parts that reach one gun."""
        parts = {name: getattr(self, name) for name in ("beneath", "pictures", "above", "aids")}
        for name, own in parts.items():
            parts[name] = [replace(p, guns=None) for p in own if not p.guns or p.guns[gun]]
        return replace(self, **parts)

    def gain(self, layer: Layer, frame: int) -> float:
        """Of a picture that is on."""
        if layer.envelope is not None:
            return layer.envelope[frame - layer.start]
        return 1.0 if layer.steady else self.envelope[frame % len(self.envelope)]

    @cached_property
    def moments(self) -> dict[int, list[int]]:
        """By each frame on which a picture comes or goes, the places of those that are then on."""
        switches: dict[int, list[int]] = {0: []}
        for place, layer in enumerate(self.pictures):
            ends = [] if layer.envelope is None else [layer.start + len(layer.envelope)]
            for frame in [layer.start, *ends]:
                switches.setdefault(max(frame, 0), []).append(place)
        on: set[int] = set()
        found = {}
        for frame in sorted(f for f in switches if not f or self.frames is None or f < self.frames):
            for place in switches[frame]:
                on ^= {place}
            found[frame] = sorted(on)
        return found

    def stacked(self, box: Box | None = None) -> list[Layer]:
        """The pictures, or those in a box, from the lowest."""
        there = (layer for layer in self.pictures if not box or layer.box.overlaps(box))
        return sorted(there, key=lambda layer: layer.height)


def flatten(scene: Scene, box: Box, frame: int = 0, boost: float = 1) -> NDArray:
    """The luminances of red, green and blue in a box, on one frame.

    `boost` multiplies the pictures' contrast, for previews.
    """
    if any(patch.guns for patch in scene.above):
        each = [flatten(scene.for_gun(gun), box, frame, boost)[..., gun] for gun in range(3)]
        return np.stack(each, axis=-1)
    canvas = np.atleast_3d(under(scene, box)) * np.ones(3)
    for layer in (layer for layer in scene.stacked(box) if layer.is_on(frame)):
        part, below = layer.box.part_in(box), canvas[box.part_in(layer.box)]
        if layer.opacity is not None:
            below += layer.opacity[part][..., None] * (scene.background_cd_m2 - below)
        below += boost * scene.gain(layer, frame) * np.atleast_3d(layer.at(frame)[part])
    aids = scene.aids if frame >= scene.aids_from else ()
    return _cover(canvas, box, [*scene.above, *aids])


def extremes(scene: Scene, box: Box) -> tuple[float, float]:
    """The least and the most light in a box, if every picture were at its extreme at once."""
    empty, low, high = limits(scene, box)
    return min(low.min(), empty.min()), max(high.max(), empty.max())


def limits(scene: Scene, box: Box) -> tuple[NDArray, NDArray, NDArray]:
    """What lies under the pictures, and the same two extremes, by row, column and gun."""
    coloured = any(layer.tint or layer.images_cd_m2.ndim == 4 for layer in scene.pictures)
    empty = np.atleast_3d(under(scene, box)) * np.ones(3 if coloured else 1)
    low, high = empty.copy(), empty.copy()
    for layer in scene.stacked(box):
        least, most = (np.atleast_3d(each[layer.box.part_in(box)]) for each in layer.extremes())
        part = box.part_in(layer.box)
        if layer.opacity is None:
            low[part] += least
            high[part] += most
        else:
            low[part] = np.minimum(low[part], least + scene.background_cd_m2)
            high[part] = np.maximum(high[part], most + scene.background_cd_m2)
    return empty, low, high


def under(scene: Scene, box: Box) -> NDArray:
    """The luminances that the pictures add to."""
    shape = box.height, box.width, *np.shape(scene.background_cd_m2)
    return _cover(np.full(shape, scene.background_cd_m2, float), box, scene.beneath)


def _cover(canvas: NDArray, box: Box, patches: Sequence[Patch]) -> NDArray:
    for patch in (patch for patch in patches if patch.box.overlaps(box)):
        part, below = patch.box.part_in(box), canvas[box.part_in(patch.box)]
        opacity = 1 if patch.opacity is None else patch.opacity[part]
        light = patch.luminance_cd_m2[part]
        if canvas.ndim == 3:
            opacity, light = np.atleast_3d(opacity, light)
        below += opacity * (light - below)
    return canvas
