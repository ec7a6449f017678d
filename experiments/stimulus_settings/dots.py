"""Random-dot kinematograms."""

from __future__ import annotations

import math
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ...stimuli.envelopes import frame_count
from ...stimuli.geometry import NotDisplayableError, Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.motion import NoiseDots, dot_film, dot_paths
from ..config.measure import Measure
from .base import Contrast, Degrees, Draw, check_film_size, check_pixels, field_around
from .figure import Figure, Polarity

MAX_DOTS = 20_000
LIFETIME_OFF = 0.1
"""A lifetime may be this far, as a share of itself, from a whole number of frames."""


class Dots(Figure):
    """Round dots that move inside a circular aperture. Each presentation has new ones."""

    label: ClassVar[str] = "motion"
    default_vary: ClassVar[str] = "coherence"

    kind: Literal["dots"]
    coherence: float | None = Field(None, ge=-1, le=1)
    """The share of dots that move in `direction_deg`, or against it if negative. The level, unless
    `vary` names another setting."""
    direction_deg: float = 0.0
    """0 is rightward and 90 is upward."""
    speed_deg_per_s: Annotated[float, Measure(scale="log10")] = Field(5.0, ge=0)
    """Of signal dots, and of noise dots that move."""
    density_per_deg2: Annotated[float, Measure(scale="log10")] = Field(3.0, gt=0)
    """Dots in each square degree. Their number is rounded."""
    lifetime_ms: Annotated[float | None, Measure(scale="log10")] = Field(None, gt=0, le=10_000)
    """After this a dot moves to a random place. If not given, dots last for the presentation."""
    noise_dots: NoiseDots = "direction"
    """What is random in the other dots: one direction each, a new direction on each frame (walk),
    or a new position on each frame."""
    aperture_deg: Annotated[Degrees, Measure(scale="log10")] = 6.0
    """The diameter of the circle that holds the dots' centres."""
    dot_deg: Annotated[Degrees, Measure("Dot size", scale="log10")] = 0.15
    """A dot's diameter."""
    contrast: Contrast = 0.8
    """Weber contrast: the difference from the background, as a share of it."""
    polarity: Polarity = "light"
    """Darker or lighter than the background."""

    @model_validator(mode="after")
    def _has_dots(self) -> Self:
        if not 1 <= self.count <= MAX_DOTS:
            raise ValueError(
                f"this density and aperture give {self.count:,} dots; give 1 to {MAX_DOTS:,}"
            )
        if self.count * self.dot_deg**2 > self.aperture_deg**2:
            raise ValueError("the dots would fill the aperture; lower their density or size")
        if self.contrast is None:
            raise ValueError("the dots need a value for `contrast`; add one")
        return self

    @property
    def count(self) -> int:
        return round(self.density_per_deg2 * math.pi / 4 * self.aperture_deg**2)

    @property
    def extent_deg(self) -> float:
        return self.aperture_deg + self.dot_deg

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        check_pixels(screen, "a dot", self.dot_deg, 2)
        step_deg = self.speed_deg_per_s / draw.refresh_hz
        if step_deg > self.aperture_deg / 4:
            raise NotDisplayableError(
                f"at {draw.refresh_hz:g} Hz the dots would jump {step_deg:.3g}° a frame, more than "
                "a quarter of the aperture; lower speed_deg_per_s"
            )
        box, x, y = field_around(screen, position_deg, self.extent_deg, self.extent_deg)
        check_film_size(draw.film_frames * x.size)
        motion = dot_paths(
            dots=self.count,
            frames=draw.film_frames,
            radius=self.aperture_deg / 2,
            step=step_deg,
            direction_deg=self.direction_deg,
            coherence=self.coherence or 0,
            noise=self.noise_dots,
            lifetime_frames=self._lifetime_frames(draw.refresh_hz),
            repeats=draw.repeats,
            rng=draw.rng,
        )
        paths, dots = motion.places, None
        if draw.only is not None:
            frame, before = draw.only % len(paths), draw.dots_before
            places = paths[frame]
            if before is not None and len(before) == self.count:
                places = motion.after(before * motion.radius, frame)
            paths, dots = places[None], places / motion.radius
        columns, rows = screen.locate(position_deg, np.real(paths), np.imag(paths))
        pixels = (rows.astype(int) - box.top) * box.width + columns.astype(int) - box.left
        film = dot_film(x, y, paths, pixels, self.dot_deg)
        film *= self._step_cd_m2
        within = self._step_cd_m2 * (np.hypot(x, y) < self.extent_deg / 2 + screen.pixel_deg)
        limits = np.minimum(within, 0), np.maximum(within, 0)
        return Layer(box, film, limits_cd_m2=limits, is_of_a_film=dots is not None, dots=dots)

    def _lifetime_frames(self, refresh_hz: float) -> int | None:
        if self.lifetime_ms is None:
            return None
        frames, frame_ms = frame_count(self.lifetime_ms, refresh_hz), 1000 / refresh_hz
        if frames < 2 or abs(frames * frame_ms / self.lifetime_ms - 1) > LIFETIME_OFF:
            raise NotDisplayableError(
                f"lifetime_ms of {self.lifetime_ms:g} is not two or more whole frames at "
                f"{refresh_hz:g} Hz; use a multiple of {frame_ms:.1f}"
            )
        return frames
