"""Slanted polka-dot planes, after Aguilar, Wichmann & Maertens (2017)."""

from __future__ import annotations

from functools import lru_cache
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ...analysis.logs.format import Axis
from ...stimuli.dots import MAX_PACKING, DotTile, scatter_dots
from ...stimuli.geometry import NotDisplayableError, Patch, Position, Screen
from ...stimuli.plane import aperture_coverage, aperture_px, dot_coverage, horizon_slant_deg
from .base import Degrees, Draw, Luminance, Stimulus

TILE_APERTURES = (2, 6)
"""A sample's width and length. The paper's aperture sees no part twice up to a slant of 77°."""
HORIZON_MARGIN_DEG = 0.5
MAX_DOTS_ACROSS = 100


class Plane(Stimulus):
    """A polka-dot plane behind a circular aperture. The level is its slant in degrees, top away."""

    label: ClassVar[str] = "slant"

    kind: Literal["plane"]
    aperture_deg: Degrees = 8.3
    """The aperture's diameter."""
    dot_deg: Degrees = 0.5
    """A dot's diameter at a slant of 0."""
    dot_cd_m2: Luminance = 0.5
    """Luminance of the dots."""
    plane_cd_m2: Luminance = 50.0
    """Luminance of the plane between the dots."""
    surround_cd_m2: Luminance = 10.0
    """Luminance around the apertures."""
    coverage: float = Field(0.35, gt=0, lt=1)
    """The share of the plane that dots cover."""
    spacing: float = Field(1.083, ge=1, le=5)
    """The least distance between centres, in dot diameters."""
    samples: int = Field(15, ge=4, le=1000)
    """How many textures a session draws. No two stimuli of a trial share one."""

    @model_validator(mode="after")
    def _can_be_scattered(self) -> Self:
        if self.coverage * self.spacing**2 > MAX_PACKING:
            raise ValueError(
                f"at spacing {self.spacing:g}, dots cannot cover {self.coverage:g} of the plane; "
                f"keep coverage under {MAX_PACKING / self.spacing**2:.2f}"
            )
        if not self.spacing * 2 <= self.aperture_deg / self.dot_deg <= MAX_DOTS_ACROSS:
            raise ValueError(
                f"aperture_deg must be {self.spacing * 2:.3g} to {MAX_DOTS_ACROSS} times dot_deg"
            )
        return self

    @property
    def background(self) -> float:
        return self.surround_cd_m2

    @property
    def extent_deg(self) -> float:
        return self.aperture_deg

    @property
    def axis(self) -> Axis:
        return Axis(name="Slant", unit="deg", scale="linear")

    @property
    def steepest_deg(self) -> float:
        return horizon_slant_deg(self.aperture_deg) - HORIZON_MARGIN_DEG

    def check_level(self, level: float) -> None:
        if abs(level) > self.steepest_deg:
            raise ValueError(
                f"at a slant of {level:g}° the horizon is at or inside the aperture; "
                f"stay within ±{self.steepest_deg:.4g}°"
            )

    def versions(self, level: float) -> range:
        return range(self.samples)

    def tile(self, session_seed: int, sample: int) -> DotTile:
        across = self.aperture_deg / self.dot_deg
        return _tile(across, self.coverage, self.spacing, session_seed, sample)

    def backdrop(self, screen: Screen, position_deg: Position) -> Patch:
        box = screen.box_at(position_deg, *aperture_px(screen, self.aperture_deg))
        step = self.plane_cd_m2 - self.surround_cd_m2
        return Patch(box, self.surround_cd_m2 + step * _aperture(screen, self.aperture_deg))

    def picture(self, level: float, screen: Screen, position_deg: Position, draw: Draw) -> Patch:
        if self.dot_deg < 2 * screen.pixel_deg:
            raise NotDisplayableError(
                f"dots of {self.dot_deg:g}° are under two pixels wide; make dot_deg at least "
                f"{2 * screen.pixel_deg:.2g}"
            )
        empty = self.backdrop(screen, position_deg)
        dots = dot_coverage(
            screen,
            self.tile(draw.session_seed, draw.sample or 0),
            slant_deg=level,
            dot_deg=self.dot_deg,
            aperture_deg=self.aperture_deg,
        )
        return Patch(empty.box, empty.luminance_cd_m2 + (self.dot_cd_m2 - self.plane_cd_m2) * dots)

    def describe(self) -> str:
        return (
            f"planes of {self.plane_cd_m2:g} cd/m² with dots of {self.dot_cd_m2:g} "
            f"cd/m² and {self.dot_deg:g}° ({self.samples} samples of a hard-core process, "
            f"{self.coverage:.0%} coverage, centres at least {self.spacing:g} diameters apart), "
            f"slanted about the horizontal axis and seen in perspective through "
            f"{self.aperture_deg:g}° apertures in a surround of {self.surround_cd_m2:g} cd/m²"
        )


@lru_cache(maxsize=256)
def _tile(across: float, coverage: float, spacing: float, seed: int, sample: int) -> DotTile:
    size = (TILE_APERTURES[0] * across, TILE_APERTURES[1] * across)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(sample,)))
    return scatter_dots(size, coverage=coverage, spacing=spacing, rng=rng)


_aperture = lru_cache(maxsize=8)(aperture_coverage)
