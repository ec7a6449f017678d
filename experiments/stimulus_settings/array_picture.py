"""An array's elements as one layer, with limits that hold for every draw."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...stimuli import arrays
from ...stimuli.geometry import Box, HollowBox, NotDisplayableError, Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.layouts import most_overlap
from ..stereo.views import is_seen, seen_backdrop, seen_layer
from .base import REPEAT_S, Draw, Stimulus, check_film_size, field_around
from .colouring import with_backdrop
from .layouts import AnyLayout

_STEPS_A_PIXEL = 4
_PLAIN = {"eye": "both", "disparity_deg": 0.0}


@dataclass(frozen=True)
class Element:
    x_deg: float
    y_deg: float
    """Right of and above the array's centre."""
    is_signal: bool
    stimulus: Stimulus

    def row(self) -> dict[str, Any]:
        settings = self.stimulus.model_dump(exclude={"position_deg"})
        return {"x_deg": self.x_deg, "y_deg": self.y_deg, "signal": self.is_signal, **settings}


def array_layer(
    layout: AnyLayout,
    count: int,
    elements: Sequence[Element],
    extremes: Sequence[Stimulus],
    screen: Screen,
    position_deg: Position,
    draw: Draw,
    disparity_deg: float = 0.0,
) -> Layer:
    """The array's disparity is passed on to each element, whose own is added to it."""
    shift_px, screen = screen.shift_px, replace(screen, shift_px=0.0)
    apart_deg = max(abs(each.outline_disparity_deg) for each in extremes)
    aside_deg = (abs(disparity_deg) + apart_deg) / 2
    aside_deg += 2 * screen.pixel_deg * bool(aside_deg)
    once = replace(draw, frames=1, only=None, rng=np.random.default_rng(0))
    probes = [
        _drawn(each.model_copy(update=_PLAIN), screen, (0, 0), replace(once, sample=sample))
        for each in extremes
        for sample in range(len(each.versions()) if each.files() else 0) or [0]
    ]
    # Half a diagonal leaves room for an element at any orientation.
    reach = max(math.hypot(p.box.width, p.box.height) for p in probes) / 2 * screen.pixel_deg
    width, height = (side + 2 * reach for side in layout.sides_deg)
    box, x, y = field_around(screen, position_deg, width + 2 * aside_deg, height)
    field = arrays.ArrayField(screen, position_deg, box, x, y)
    parts = field.parts(np.array([complex(each.x_deg, each.y_deg) for each in elements]), shift_px)
    layers = []
    # With a random stream of its own, no element changes when another does.
    for element, part, rng in zip(elements, parts, draw.rng.spawn(len(elements)), strict=True):
        versions = len(element.stimulus.versions())
        own = replace(draw, rng=rng, sample=int(rng.integers(versions)) if versions else None)
        layer = _drawn(element.stimulus, part, (element.x_deg, element.y_deg), own)
        layers += [layer] * is_seen(element.stimulus, screen)

    whole = _joined(box, layers, draw, coloured=any(p.images_cd_m2.ndim == 4 for p in probes))
    if any(each.covers for each in extremes):
        whole = arrays.covering(whole, layers)
    spacing_deg = max(layout.least_spacing_deg(count) - apart_deg, 0)
    low, high, reach = _limits(probes, screen, spacing_deg, count)
    within = layout.distance_deg(x, y) <= reach + aside_deg
    hollow = _hollow(box, ~within, screen.box_at(position_deg, 1, 1))
    limits = tuple(np.multiply.outer(within, each.astype(np.float32)) for each in (low, high))
    if not draw.limits_only:
        # The limits come from the elements' extremes. Were a draw to pass them, it is not clipped.
        least, most = whole.extremes()
        limits = np.minimum(limits[0], least), np.maximum(limits[1], most)
    return replace(whole, box=hollow, limits_cd_m2=limits)


def _drawn(element: Stimulus, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
    layer = seen_layer(element, screen, position_deg, draw, element=True).in_three_guns()
    if backdrop := seen_backdrop(element, screen, position_deg, draw.gamut):
        return with_backdrop(layer, element, backdrop, draw.gamut)
    return layer


def _joined(box: Box, layers: Sequence[Layer], draw: Draw, coloured: bool) -> Layer:
    area = box.width * box.height * (3 if coloured else 1)
    if arrays.move_alike(layers):
        check_film_size(area * max((len(each.images_cd_m2) for each in layers), default=1))
        return arrays.joined(box, layers, coloured)
    if draw.only is not None:
        return replace(arrays.filmed(box, layers, [draw.only], coloured), is_of_a_film=True)
    rates = np.array([(each.drift, each.flicker) for each in layers]) * draw.refresh_hz
    if draw.repeats and not np.allclose(rates * REPEAT_S, np.round(rates * REPEAT_S)):
        raise NotDisplayableError(
            f"elements that move at different rates are a film, and this one would repeat every"
            f" {REPEAT_S} s; give it an end, or use multiples of {1 / REPEAT_S:g} Hz"
        )
    check_film_size(area * draw.film_frames)
    return arrays.filmed(box, layers, range(draw.film_frames), coloured)


def _limits(
    probes: Sequence[Layer], screen: Screen, spacing_deg: float, count: int
) -> tuple[NDArray, NDArray, float]:
    """The least and the most light that the elements can add, to each gun if they have colour, and
    how far from its centre one adds any."""
    step = screen.pixel_deg / _STEPS_A_PIXEL
    rings = [(_radii_deg(probe.box, screen) / step).astype(int) for probe in probes]
    # An element's edge may lie a pixel farther out than the pixels of this one sample it.
    guns = 3 if any(probe.images_cd_m2.ndim == 4 for probe in probes) else 1
    profiles = np.zeros((2, max(each.max() for each in rings) + 1 + _STEPS_A_PIXEL, guns))
    for probe, ring in zip(probes, rings, strict=True):
        low, high = (np.atleast_3d(each) for each in probe.extremes())
        np.maximum.at(profiles[0], ring + _STEPS_A_PIXEL, -low)
        np.maximum.at(profiles[1], ring + _STEPS_A_PIXEL, high)
    profiles = np.maximum.accumulate(profiles[:, ::-1], axis=1)[:, ::-1]
    # Shapes lie on each other, and do not add.
    adding = count if any(probe.opacity is None for probe in probes) else 1
    low, high = (
        np.squeeze([most_overlap(gun, step, spacing_deg, adding) for gun in each.T])
        for each in profiles
    )
    return -low, high, step * profiles.any(axis=(0, 2)).sum()


def _radii_deg(box: Box, screen: Screen) -> NDArray:
    across = box.left + 0.5 + np.arange(box.width) - screen.width_px / 2
    down = box.top + 0.5 + np.arange(box.height) - screen.height_px / 2
    radii_mm = np.hypot(across * screen.pitch_mm[0], down[:, None] * screen.pitch_mm[1])
    return np.degrees(np.arctan(radii_mm / screen.distance_mm))


def _hollow(box: Box, empty: NDArray, centre: Box) -> Box:
    """With the largest square at its centre that no element can reach, where fixation may stay."""
    rows, columns = np.ogrid[box.top : box.top + box.height, box.left : box.left + box.width]
    apart = np.maximum(np.abs(rows - centre.top), np.abs(columns - centre.left))
    clear = int(apart[~empty].min(initial=0 if empty.all() else apart.max()))
    return HollowBox(**vars(box), hole=centre.grown(clear - 1)) if clear else box
