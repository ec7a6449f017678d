"""Every kind of stimulus draws itself in grey, and gets its colour here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...stimuli.colour import CONES, XYZ, Gamut
from ...stimuli.geometry import Patch
from ...stimuli.layers import Layer
from .base import Stimulus
from .colour import ANGLES, Colour, xy_of

_ANGLES_TRIED = 361
"""Of a range. The hardest of these asks for all but a 25,000th of what the hardest of all does."""


def coloured(layer: Layer, stimulus: Stimulus, gamut: Gamut | None) -> Layer:
    if not gamut or stimulus.colours_itself or not stimulus.has_colour:
        return layer
    if holds := getattr(stimulus, "holds", None):
        return replace(layer, images_cd_m2=_from_values(layer.images_cd_m2, holds, stimulus, gamut))
    return replace(layer, tint=tuple(_tint(stimulus.colour, stimulus, gamut).tolist()))


def coloured_backdrop(patch: Patch, stimulus: Stimulus, gamut: Gamut | None) -> Patch:
    """It has the background's chromaticity."""
    if not (gamut and stimulus.background_xy):
        return patch
    step = (patch.luminance_cd_m2 - stimulus.background)[..., None] * _tint(None, stimulus, gamut)
    return replace(patch, luminance_cd_m2=ground_of(stimulus.background, gamut) + step)


def with_backdrop(layer: Layer, stimulus: Stimulus, patch: Patch, gamut: Gamut | None) -> Layer:
    """The backdrop becomes part of the layer."""
    ground = stimulus.background
    if gamut and stimulus.background_xy:
        ground = ground_of(ground, gamut)
    return layer.plus(np.asarray(patch.luminance_cd_m2) - ground)


def ground_of(background_cd_m2: float, gamut: Gamut) -> NDArray:
    return gamut.of_luminance(background_cd_m2, xy_of(background_cd_m2))


def _tint(colour: Colour | str | None, stimulus: Stimulus, gamut: Gamut) -> NDArray:
    """What each gun adds for each cd/m² of the grey picture."""
    background, field_deg = stimulus.background, stimulus.cone_fundamentals_deg
    own_cd_m2 = getattr(stimulus, "luminance_cd_m2", None)
    base_cd_m2, whole_cd_m2 = stimulus.colour_step_cd_m2
    base = gamut.of_luminance(base_cd_m2, xy_of(background))
    if isinstance(colour, str):
        return (gamut.named(colour, own_cd_m2) - base) / whole_cd_m2
    if colour and colour.is_chromaticity:
        cd_m2 = next(x for x in (colour.luminance_cd_m2, own_cd_m2, base_cd_m2) if x is not None)
        xy = (colour.xy[0], colour.xy[1]) if colour.xy else xy_of(background)
        return (gamut.of_luminance(cd_m2, xy) - base) / whole_cd_m2
    cones = (colour and colour.cones) or [1, 1, 1]
    if colour and colour.is_dkl:
        cones = gamut.dkl(colour.azimuth_deg or 0, colour.elevation_deg or 0, base, field_deg)
    return gamut.step(cones, base, field_deg) / base_cd_m2


def _from_values(values: NDArray, holds: str, stimulus: Stimulus, gamut: Gamut) -> NDArray:
    ground, field_deg = ground_of(stimulus.background, gamut), stimulus.cone_fundamentals_deg
    if holds == "cone-contrasts":
        return gamut.step(values, ground, field_deg).astype(np.float32)
    space = XYZ if holds == "xyz" else CONES[field_deg]
    return (gamut.guns(space, values) - ground).astype(np.float32)


def values_between(ends: Sequence[float]) -> tuple[float, ...]:
    return tuple(np.linspace(min(ends), max(ends), _ANGLES_TRIED).tolist()) if ends else ()


def hardest_angles(
    owner: str,
    free: Mapping[str, tuple[float, ...]],
    fixed: Callable[[str], float | None],
    stimulus: Stimulus,
    gamut: Gamut,
) -> Iterator[dict[str, float]]:
    """Among the values that are `free`, those DKL angles that ask the most and the least of each
    gun. Their paths begin with `owner`."""
    paths = [owner + angle for angle in ANGLES]
    if any(free.get(path) for path in paths):
        values = (free.get(path) or (fixed(path) or 0,) for path in paths)
        ground = tuple(ground_of(stimulus.background, gamut).tolist())
        for pair in _hardest(*values, ground, stimulus.cone_fundamentals_deg, gamut):
            yield {path: x for path, x in zip(paths, pair, strict=True) if free.get(path)}


@lru_cache(maxsize=64)
def _hardest(
    azimuths: tuple[float, ...],
    elevations: tuple[float, ...],
    ground: tuple[float, ...],
    field_deg: int,
    gamut: Gamut,
) -> list[tuple[float, float]]:
    pairs, base = np.reshape(np.meshgrid(azimuths, elevations), (2, -1)), np.array(ground)
    steps = gamut.step(gamut.dkl(pairs[0], pairs[1], base, field_deg), base, field_deg)
    return list(map(tuple, pairs.T[np.union1d(steps.argmin(0), steps.argmax(0))].tolist()))
