"""Slanted planes. The polka dots follow Aguilar, Wichmann & Maertens (2017)."""

from __future__ import annotations

from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...analysis.logs.cues import slants
from ...stimuli.dots import MAX_PACKING, DotTile, scatter_dots
from ...stimuli.geometry import NotDisplayableError, Patch, Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.noise import PEAKS
from ...stimuli.plane import (
    Surface,
    aperture_coverage,
    aperture_px,
    dot_coverage,
    footprints,
    horizon_slant_deg,
)
from ...stimuli.textures import NoiseTile, one_over_f, plaid
from ..config.measure import Measure
from ..config.mistakes import Mistake
from .base import Degrees, Draw, Luminance, Stimulus, check_frequency

TILE_APERTURES = (2, 6)
"""A sample's width and length. The paper's aperture sees no part twice up to a slant of 77°."""
HORIZON_MARGIN_DEG = 0.5
MAX_DOTS_ACROSS = 100
NOISE_CYCLES_ACROSS = (4, 100)
"""The range of the noise's highest frequency, in cycles across the aperture."""
_SETTINGS_OF = {
    "dots": ("dot_deg", "dot_cd_m2", "coverage", "spacing"),
    "noise": ("noise_contrast", "noise_top_cpd"),
    "plaid": ("plaid_contrast", "plaid_cpd"),
}


class Plane(Stimulus):
    """A textured plane in perspective, behind a circular aperture."""

    label: ClassVar[str] = "slant"
    default_vary: ClassVar[str] = "slant_deg"
    background_setting: ClassVar[str] = "surround_cd_m2"

    kind: Literal["plane"]
    slant_deg: float | None = None
    """0 faces the observer. The level, unless `vary` names another setting."""
    disparity_slant_deg: float | None = None
    """In stereo, each eye sees a surface of this slant whose texture, from between the eyes, has
    `slant_deg`. Without this or `conflict_deg`, both eyes get the same flat picture."""
    conflict_deg: Annotated[float | None, Measure("Cue conflict")] = None
    """In its place: the disparity slant is `slant_deg` plus this. 0 is a real slanted surface."""
    behind_mm: Annotated[float, Measure("Distance behind the aperture", "mm")] = Field(
        0.0, ge=0, le=10_000
    )
    """With a disparity slant: how far the surface's centre lies behind the aperture."""
    tilt_deg: float = 0.0
    """Which side is away: 0 is the top, and 90 is the right."""
    texture: Literal["dots", "noise", "plaid", "random-dots"] = "dots"
    """Polka dots, 1/f noise, or two gratings at ±45° to the slope. Random dots stay round and
    even at any slant, for disparity alone; make them small and sparse."""
    aperture_deg: Degrees = 8.3
    """The aperture's diameter."""
    dot_deg: Annotated[Degrees, Measure("Dot size", scale="log10")] = 0.5
    """A dot's diameter at a slant of 0."""
    dot_cd_m2: Luminance = 0.5
    """Luminance of the dots."""
    plane_cd_m2: Luminance = 50.0
    """Luminance of the plane between the dots, or the mean of another texture."""
    surround_cd_m2: Luminance = 10.0
    """Luminance around the apertures."""
    coverage: float = Field(0.35, gt=0, lt=1)
    """The share of the plane that dots cover."""
    spacing: float = Field(1.083, ge=1, le=5)
    """The least distance between centres, in dot diameters."""
    noise_contrast: Annotated[float, Measure(scale="log10")] = Field(0.18, ge=0, le=0.2)
    """The noise's RMS contrast on the plane."""
    noise_top_cpd: Annotated[float, Measure("Highest frequency")] = Field(6.0, gt=0)
    """Its highest frequency at a slant of 0. The lowest is one cycle across the aperture."""
    plaid_contrast: Annotated[float, Measure(scale="log10")] = Field(0.8, ge=0, le=1)
    """The contrast of the plaid's two gratings together."""
    plaid_cpd: Annotated[float, Measure("Plaid frequency", scale="log10")] = Field(1.0, gt=0)
    """Their frequency at a slant of 0."""
    samples: int = Field(15, ge=4, le=1000)
    """How many textures a session draws. No two stimuli of a trial share one."""

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        if abs(self.slant_deg or 0) > self.steepest_deg:
            raise ValueError(
                f"at a slant of {self.slant_deg:g}° the horizon is at or inside the aperture; "
                f"stay within ±{self.steepest_deg:.4g}°"
            )
        if self.conflict_deg is not None:
            self._refuse("disparity_slant_deg", because="`conflict_deg` sets the disparity slant")
        if abs(self._surface.slant_deg) > self.steepest_deg:
            raise ValueError(
                f"at a disparity slant of {self._surface.slant_deg:g}° the horizon is at or inside "
                f"the aperture; stay within ±{self.steepest_deg:.4g}°"
            )
        for texture, settings in _SETTINGS_OF.items():
            if not self.texture.endswith(texture):
                self._refuse(*settings, because=f"the `texture` is not {texture}")
        least, most = (cycles / self.aperture_deg for cycles in NOISE_CYCLES_ACROSS)
        if self.texture == "noise" and not least <= self.noise_top_cpd <= most:
            raise ValueError(f"in this aperture, noise_top_cpd must be {least:.3g} to {most:.3g}")
        if self.texture.endswith("dots"):
            self._check_dots()
        return self

    def check_complete(self) -> None:
        if self.texture == "random-dots" and self.disparity_slant_deg is not None:
            self._refuse("slant_deg", because="random dots have only their disparity slant")
            return
        super().check_complete()
        if not self.needs_ipd and (self.texture == "random-dots" or self.behind_mm):
            raise Mistake(
                "this needs a slant in stereo; add `conflict_deg: 0` or `disparity_slant_deg`",
                "behind_mm" if self.behind_mm else "texture",
            )

    @property
    def needs_ipd(self) -> bool:
        return self.disparity_slant_deg is not None or self.conflict_deg is not None

    @property
    def _surface(self) -> Surface:
        _, slant_deg = slants({**vars(self), "eye": "both"})
        return Surface(slant_deg or 0.0, self.behind_mm)

    def _check_dots(self) -> None:
        if self.coverage * self.spacing**2 > MAX_PACKING:
            raise ValueError(
                f"at spacing {self.spacing:g}, dots cannot cover {self.coverage:g} of the plane; "
                f"keep coverage under {MAX_PACKING / self.spacing**2:.2f}"
            )
        if not self.spacing * 2 <= self.aperture_deg / self.dot_deg <= MAX_DOTS_ACROSS:
            raise ValueError(
                f"aperture_deg must be {self.spacing * 2:.3g} to {MAX_DOTS_ACROSS} times dot_deg"
            )

    @property
    def extent_deg(self) -> float:
        return self.aperture_deg

    @property
    def steepest_deg(self) -> float:
        return horizon_slant_deg(self.aperture_deg) - HORIZON_MARGIN_DEG

    @property
    def colour_step_cd_m2(self) -> tuple[float, float]:
        dots = self.texture.endswith("dots") and self.reaches_its_colour
        return self.plane_cd_m2, self.dot_cd_m2 - self.plane_cd_m2 if dots else self.plane_cd_m2

    @property
    def total_contrast(self) -> float:
        return {"noise": self.noise_contrast, "plaid": self.plaid_contrast}.get(self.texture, 0)

    def versions(self) -> range:
        return range(self.samples)

    def tile(self, session_seed: int, sample: int) -> DotTile:
        across = self.aperture_deg / self.dot_deg
        return _tile(across, self.coverage, self.spacing, session_seed, sample)

    def backdrop(self, screen: Screen, position_deg: Position) -> Patch:
        box = screen.box_at(position_deg, *aperture_px(screen, self.aperture_deg))
        step = self.plane_cd_m2 - self.surround_cd_m2
        return Patch(box, self.surround_cd_m2 + step * _aperture(screen, self.aperture_deg))

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        box = screen.box_at(position_deg, *aperture_px(screen, self.aperture_deg))
        view: dict[str, Any] = {
            "slant_deg": slants(vars(self))[0] or 0,
            "surface": self._surface,
            "tilt_deg": self.tilt_deg,
            "aperture_deg": self.aperture_deg,
        }
        if self.texture.endswith("dots"):
            return Layer(box, self._dots(screen, view, draw)[None])
        inside, seen = footprints(screen, **view)
        image = np.zeros(inside.shape)
        if self.texture == "plaid":
            check_frequency(screen, "plaid_cpd", self.plaid_cpd)
            phases = _rng(draw.session_seed, draw.sample or 0).uniform(0, 2 * np.pi, 2)
            image[inside] = self.plaid_contrast * plaid(seen, self.plaid_cpd, phases)
            peak = self.plaid_contrast
        else:
            check_frequency(screen, "noise_top_cpd", self.noise_top_cpd)
            tile = _noise(
                self.aperture_deg, self.noise_top_cpd, draw.session_seed, draw.sample or 0
            )
            image[inside] = self.noise_contrast * tile.seen(seen)
            peak = self.noise_contrast * PEAKS["band-pass"]
        mean = self.plane_cd_m2 * _aperture(screen, self.aperture_deg)
        return Layer(box, (mean * image)[None], limits_cd_m2=(-peak * mean, peak * mean))

    def _dots(self, screen: Screen, view: dict[str, Any], draw: Draw) -> NDArray:
        if self.dot_deg < 2 * screen.pixel_deg:
            raise NotDisplayableError(
                f"dots of {self.dot_deg:g}° are under two pixels wide; make dot_deg at least "
                f"{2 * screen.pixel_deg:.2g}"
            )
        tile = self.tile(draw.session_seed, draw.sample or 0)
        covered = dot_coverage(screen, tile, dot_deg=self.dot_deg, **view)
        return (self.dot_cd_m2 - self.plane_cd_m2) * covered


def _rng(seed: int, sample: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(sample,)))


@lru_cache(maxsize=256)
def _tile(across: float, coverage: float, spacing: float, seed: int, sample: int) -> DotTile:
    size = (TILE_APERTURES[0] * across, TILE_APERTURES[1] * across)
    return scatter_dots(size, coverage=coverage, spacing=spacing, rng=_rng(seed, sample))


@lru_cache(maxsize=32)
def _noise(aperture_deg: float, top_cpd: float, seed: int, sample: int) -> NoiseTile:
    size = (TILE_APERTURES[0] * aperture_deg, TILE_APERTURES[1] * aperture_deg)
    return one_over_f(size, (1 / aperture_deg, top_cpd), _rng(seed, sample))


_aperture = lru_cache(maxsize=8)(aperture_coverage)
