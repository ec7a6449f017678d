"""A stimulus as one eye sees it. `eye` and `disparity_deg` take effect here, for every kind.

The eye's screen slides sideways by a fraction of a pixel, and the stimulus is drawn on that.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...stimuli.colour import Gamut
from ...stimuli.geometry import Box, NotDisplayableError, Patch, Position, Screen
from ...stimuli.layers import Layer
from ..stimulus_settings.base import Draw, Stimulus
from ..stimulus_settings.colouring import coloured, coloured_backdrop

NO_STEREO = (
    "it gives the two eyes different pictures, and this profile has no `stereo`; add "
    "`stereo: {kind: side-by-side}` for a mirror stereoscope, or `stereo: {kind: anaglyph}`"
)
_HIDDEN_FROM = {"left": 1, "right": -1}


def seen_layer(
    stimulus: Stimulus, screen: Screen, position_deg: Position, draw: Draw, element: bool = False
) -> Layer:
    """For an eye that does not get the stimulus, it has the same box and no light."""
    view = _view(stimulus, screen, position_deg)
    if not is_seen(stimulus, screen) and (patch := stimulus.backdrop(view, position_deg)):
        return _empty(patch.box)
    make = stimulus.as_element if element else stimulus.layer
    slides = bool(view.shift_px and stimulus.interpolated_over)
    layer = make(replace(view, shift_px=0.0) if slides else view, position_deg, draw)
    layer = coloured(layer, stimulus, draw.gamut)
    if slides:
        layer = _slid(layer, view, position_deg, stimulus.interpolated_over)
    return layer if is_seen(stimulus, screen) else _empty(layer.box)


def _empty(box: Box) -> Layer:
    return Layer(box, np.zeros((1, box.height, box.width), np.float32))


def seen_backdrop(
    stimulus: Stimulus, screen: Screen, position_deg: Position, gamut: Gamut | None = None
) -> Patch | None:
    view = _view(stimulus, screen, position_deg)
    patch = stimulus.backdrop(view, position_deg) if is_seen(stimulus, screen) else None
    return patch and coloured_backdrop(patch, stimulus, gamut)


def is_seen(stimulus: Stimulus, screen: Screen) -> bool:
    return _HIDDEN_FROM.get(stimulus.eye) != screen.side


def _view(stimulus: Stimulus, screen: Screen, position_deg: Position) -> Screen:
    if not screen.side and stimulus.needs_stereo:
        raise NotDisplayableError(NO_STEREO)
    if not (half_deg := screen.side * stimulus.outline_disparity_deg / 2):
        return screen
    (right, up), zero = position_deg, np.zeros(1)
    before, after = (screen.locate((x, up), zero, zero)[0][0] for x in (right, right + half_deg))
    return replace(screen, shift_px=screen.shift_px + float(after - before))


def _slid(layer: Layer, view: Screen, position_deg: Position, pixels: int) -> Layer:
    """Lagrange's interpolation, which moves the centre of light exactly."""
    box, past = view.slid(layer.box, position_deg), view.shift_px % 1

    def moved(values: NDArray, axis: int, taps: int = 2) -> NDArray:
        from scipy.ndimage import correlate1d

        lags = range(taps // 2, -taps // 2, -1)
        weights = [math.prod((past - k) / (lag - k) for k in lags if k != lag) for lag in lags]
        wider = np.insert(values, values.shape[axis], 0, axis)
        return correlate1d(wider, weights, axis, mode="constant")

    images = moved(layer.images_cd_m2, 2, pixels)
    limits = layer.limits_cd_m2
    if limits is not None:
        low, high = (moved(each, 1) for each in limits)
        limits = np.minimum(low, images.min(0)), np.maximum(high, images.max(0))
    opacity = None if layer.opacity is None else moved(layer.opacity, 1)
    return replace(layer, box=box, images_cd_m2=images, limits_cd_m2=limits, opacity=opacity)
