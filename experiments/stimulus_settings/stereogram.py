"""Random-dot stereograms."""

from __future__ import annotations

import math
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...stimuli.geometry import Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.motion import dot_film
from ...stimuli.outlines import turned
from ...stimuli.stereogram import Corrugation, Step, stereo_dots
from ..config.measure import Measure
from .base import (
    CLEARANCE_DEG,
    Degrees,
    Disparity,
    Draw,
    Luminance,
    Stimulus,
    check_film_size,
    check_pixels,
    field_around,
)
from .dots import MAX_DOTS

BAR_WIDTH = 1 / 3
"""As a share of its length."""
MOST_STRETCH = 0.5
"""Of one eye's picture. This is a disparity gradient of 1, beyond which few people fuse."""
_OF_A_STEP = ("figure_deg", "figure_x_deg", "figure_y_deg")


class Stereogram(Stimulus):
    """Light and dark dots in a circular aperture, with a figure that only two eyes can see. Each
    presentation has new dots. `disparity_deg` moves them all, and leaves the aperture in place."""

    label: ClassVar[str] = "stereo"
    default_vary: ClassVar[str] = "figure_disparity_deg"

    kind: Literal["stereogram"]
    figure_disparity_deg: Annotated[Disparity | None, Measure("Disparity")] = None
    """Of the figure against its ground, or of a corrugation from peak to trough. Positive is
    farther. The level, unless `vary` names another setting."""
    depth: Literal["far", "near"] = "far"
    """`near` reverses the sign of the figure's disparity."""
    figure: Literal["disc", "square", "bar", "corrugation"] = "disc"
    """A bar is three times as long as it is wide. A corrugation is a sine wave in depth."""
    figure_deg: Annotated[Degrees, Measure("Figure size", scale="log10")] = 2.0
    """Its diameter, side or length."""
    figure_x_deg: Annotated[float, Measure("Horizontal place of the figure")] = 0.0
    """How far its centre lies to the right of the aperture's."""
    figure_y_deg: Annotated[float, Measure("Vertical place of the figure")] = 0.0
    """And how far above it."""
    orientation_deg: float = 0.0
    """At 0 a bar, or a corrugation's ridges, are vertical. It grows clockwise."""
    frequency_cpd: Annotated[float, Measure("Corrugation frequency", scale="log10")] = Field(
        0.5, gt=0
    )
    """Of a corrugation."""
    phase_deg: float = 0.0
    """0 puts the farthest part of a corrugation at the centre."""
    correlation: float = Field(1.0, ge=-1, le=1)
    """The share of dots that have a match in the other eye. If negative, the matches have the
    opposite contrast."""
    aperture_deg: Annotated[Degrees, Measure(scale="log10")] = 5.0
    """The diameter of the circle that holds the dots' centres."""
    dot_deg: Annotated[Degrees, Measure("Dot size", scale="log10")] = 0.1
    """A dot's diameter."""
    density_per_deg2: Annotated[float, Measure(scale="log10")] = Field(25.0, gt=0)
    """The mean number of dots in a square degree."""
    contrast: Annotated[float, Measure(scale="log10")] = Field(0.8, ge=0, le=1)
    """The Weber contrast of the light dots, and of the dark ones."""
    fresh_every_frames: Annotated[int | None, Measure("Frames a sample")] = Field(None, ge=1)
    """Show new dots after so many frames. If not given, they are still."""
    background_cd_m2: Luminance = Field(50.0, gt=0)
    """L0, the luminance between the dots and of the rest of the screen."""

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        count = self.density_per_deg2 * math.pi / 4 * self.aperture_deg**2
        if not 1 <= count <= MAX_DOTS:
            raise ValueError(
                f"this density and aperture give {count:,.0f} dots; give 1 to {MAX_DOTS:,}"
            )
        if count * self.dot_deg**2 > self.aperture_deg**2:
            raise ValueError("the dots would fill the aperture; lower their density or size")
        if self._reach_deg > self.aperture_deg / 2:
            raise ValueError("at this disparity the two eyes would share no dots; lower it")
        if isinstance(surface := self._surface, Corrugation):
            self._refuse(*_OF_A_STEP, because="a corrugation fills the aperture")
            if surface.gradient > MOST_STRETCH:
                raise ValueError(
                    "the corrugation's disparity gradient is over 1; lower its disparity or "
                    "frequency, or turn its ridges nearer to horizontal"
                )
            return self
        self._refuse("frequency_cpd", "phase_deg", because="the `figure` is not a corrugation")
        if self.figure == "disc":
            self._refuse("orientation_deg", because="a disc is round")
        if math.hypot(self.figure_x_deg, self.figure_y_deg) >= self.aperture_deg / 2:
            raise ValueError("the figure's centre lies outside the aperture")
        return self

    @property
    def extent_deg(self) -> float:
        return self.aperture_deg + self.dot_deg

    @property
    def clearance_deg(self) -> float:
        return CLEARANCE_DEG

    @property
    def needs_stereo(self) -> bool:
        return True

    @property
    def outline_disparity_deg(self) -> float:
        return 0.0

    @property
    def _reach_deg(self) -> float:
        """The furthest that a dot moves in one eye."""
        return (abs(self.figure_disparity_deg or 0) + abs(self.disparity_deg)) / 2

    @property
    def _surface(self) -> Step | Corrugation:
        disparity = (self.figure_disparity_deg or 0) * (1 if self.depth == "far" else -1)
        if self.figure != "corrugation":
            return Step(self._inside, disparity)
        wave = math.tau * self.frequency_cpd * np.exp(-1j * math.radians(self.orientation_deg))
        return Corrugation(complex(wave), math.radians(self.phase_deg), disparity)

    def _inside(self, places: NDArray) -> NDArray:
        right, up = np.real(places) - self.figure_x_deg, np.imag(places) - self.figure_y_deg
        x, y = np.abs(turned(right, up, self.orientation_deg))
        x /= BAR_WIDTH if self.figure == "bar" else 1
        return (np.hypot if self.figure == "disc" else np.maximum)(x, y) < self.figure_deg / 2

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        check_pixels(screen, "a dot", self.dot_deg, 2)
        box, x, y = field_around(screen, position_deg, self.extent_deg, self.extent_deg)
        every, first = self.fresh_every_frames, int(draw.rng.integers(2**32))
        numbers = range(math.ceil(draw.film_frames / every) if every else 1)
        if every and draw.only is not None:
            numbers = [draw.only // every]
        check_film_size(len(numbers) * x.size)
        film, step = np.zeros((len(numbers), *x.shape), np.float32), self.contrast * self.background
        for image, number in zip(film, numbers, strict=True):
            places, light = stereo_dots(
                self._surface,
                side=screen.side,
                disparity=self.disparity_deg,
                correlation=self.correlation,
                density=self.density_per_deg2,
                radius=self.aperture_deg / 2,
                reach=self._reach_deg,
                rng=np.random.default_rng([first, number]),
            )
            columns, rows = screen.locate(position_deg, np.real(places), np.imag(places))
            pixels = (rows.astype(int) - box.top) * box.width + columns.astype(int) - box.left
            for sign, own in (1, light), (-1, ~light):
                shares = dot_film(x, y, places[None, own], pixels[None, own], self.dot_deg)
                image += sign * step * shares[0]
        within = step * (np.hypot(x, y) < self.extent_deg / 2 + screen.pixel_deg)
        is_of_a_film = bool(every) and draw.only is not None
        return Layer(
            box, film, every or 1, limits_cd_m2=(-within, within), is_of_a_film=is_of_a_film
        )
