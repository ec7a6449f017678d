"""The layouts of an array, and of its signal."""

from __future__ import annotations

import math
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...stimuli import layouts
from ..config.measure import Measure
from ..config.settings import Settings
from .base import Degrees

MAX_ELEMENTS = 20_000
Gap = Annotated[float, Field(ge=0, le=120)]
_NONE = np.zeros(0, complex)


class Scatter(Settings):
    """Random places in a disc."""

    kind: Literal["scatter"]
    size_deg: Annotated[Degrees, Measure("Field size")]
    """The diameter of the disc that holds the elements' centres."""
    min_spacing_deg: Annotated[Gap, Measure("Least spacing")]
    """From centre to centre. At 0, elements may lie on each other."""
    hole_deg: Annotated[Gap, Measure("Inner diameter")] = 0.0
    """The diameter of a middle that holds no centre, as round fixation."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.hole_deg >= self.size_deg:
            raise ValueError("make `hole_deg` smaller than `size_deg`")
        return self

    @property
    def capacity(self) -> float:
        return layouts.scatter_capacity(self.size_deg, self.hole_deg, self.min_spacing_deg)

    @property
    def sides_deg(self) -> tuple[float, float]:
        return self.size_deg, self.size_deg

    def least_spacing_deg(self, count: int) -> float:
        return self.min_spacing_deg

    def distance_deg(self, x_deg: NDArray, y_deg: NDArray) -> NDArray:
        """To the nearest place at which an element's centre can be; at most 0 inside."""
        radius = np.hypot(x_deg, y_deg)
        return np.maximum(radius - self.size_deg / 2, self.hole_deg / 2 - radius)

    def drawn(self, count: int, rng: np.random.Generator, first: NDArray = _NONE) -> NDArray:
        sizes = self.size_deg, self.hole_deg, self.min_spacing_deg
        return layouts.scatter(count, *sizes, first, rng)


class Grid(Settings):
    """Rows and columns. With fewer elements than cells, the cells are chosen at random."""

    kind: Literal["grid"]
    columns: int = Field(ge=1, le=200)
    rows: int = Field(ge=1, le=200)
    spacing_deg: Annotated[Degrees, Measure("Spacing")]
    """From one cell's centre to the next."""
    jitter_deg: Annotated[Gap, Measure("Position jitter")] = 0.0
    """Each element moves by up to this much to either side, and as much up or down."""

    @model_validator(mode="after")
    def _elements_stay_in_their_cells(self) -> Self:
        if 2 * self.jitter_deg > self.spacing_deg:
            raise ValueError("make `jitter_deg` at most half of `spacing_deg`")
        return self

    @property
    def capacity(self) -> float:
        return self.columns * self.rows

    @property
    def sides_deg(self) -> tuple[float, float]:
        across, up = ((n - 1) * self.spacing_deg for n in (self.columns, self.rows))
        return across + 2 * self.jitter_deg, up + 2 * self.jitter_deg

    def least_spacing_deg(self, count: int) -> float:
        return self.spacing_deg - 2 * self.jitter_deg

    def distance_deg(self, x_deg: NDArray, y_deg: NDArray) -> NDArray:
        def aside(degrees: NDArray, cells: int) -> NDArray:
            at = degrees / self.spacing_deg + (cells - 1) / 2
            off = np.abs(at - at.round().clip(0, cells - 1)) * self.spacing_deg
            return (off - self.jitter_deg).clip(0)

        return np.hypot(aside(x_deg, self.columns), aside(y_deg, self.rows))

    def drawn(self, count: int, rng: np.random.Generator) -> NDArray:
        return layouts.grid(count, self.columns, self.rows, self.spacing_deg, self.jitter_deg, rng)


class Ring(Settings):
    """Evenly spaced places on a circle."""

    kind: Literal["ring"]
    size_deg: Annotated[Degrees, Measure("Ring diameter")]
    """The diameter of the circle through the elements' centres."""
    places: int | None = Field(None, ge=1, le=MAX_ELEMENTS)
    """If there are more places than elements, they are chosen at random."""
    angle_deg: float = 0.0
    """Of the first place, clockwise from the top."""

    @property
    def capacity(self) -> float:
        return self.places or math.inf

    @property
    def sides_deg(self) -> tuple[float, float]:
        return self.size_deg, self.size_deg

    def least_spacing_deg(self, count: int) -> float:
        return self.size_deg * math.sin(math.pi / max(self.places or count, 2))

    def distance_deg(self, x_deg: NDArray, y_deg: NDArray) -> NDArray:
        return np.abs(np.hypot(x_deg, y_deg) - self.size_deg / 2)

    def drawn(self, count: int, rng: np.random.Generator) -> NDArray:
        return layouts.ring(count, self.places or count or 1, self.size_deg, self.angle_deg, rng)


AnyLayout = Annotated[Scatter | Grid | Ring, Field(discriminator="kind")]


class Contour(Settings):
    """A path through a scatter. Its places are there even when none holds a signal."""

    kind: Literal["path"]
    turn_deg: Annotated[float, Measure("Path angle")] = Field(ge=0, le=90)
    """From each element to the next, to the left or the right at random."""
    places: int = Field(12, ge=2, le=30)
    """The signal takes those in the middle."""
    step_deg: Annotated[Degrees | None, Measure("Path spacing")] = None
    """The mean distance between neighbours. By default, that in the scatter."""

    def step_in(self, scatter: Scatter, count: int) -> float:
        # That of a hexagonal lattice of the same density.
        even = scatter.size_deg * math.sqrt(math.pi / (2 * math.sqrt(3) * count))
        return self.step_deg or even

    def check_fits(self, scatter: Scatter, count: int) -> None:
        if count < self.places:
            raise ValueError(f"a path of {self.places} places needs a `count` of at least that")
        step = self.step_in(scatter, count)
        if step < scatter.min_spacing_deg:
            raise ValueError("the path's `step_deg` is under the layout's `min_spacing_deg`")
        if (length := (self.places + 1) * step) > scatter.size_deg:
            raise ValueError(
                f"a path of {self.places} places, {step:.3g}° apart, needs a field of"
                f" {length:.3g}°; give it fewer `places`, or give the array more elements"
            )

    def drawn(
        self, scatter: Scatter, count: int, rng: np.random.Generator
    ) -> tuple[NDArray, NDArray]:
        """It keeps clear of the field's edge, where elements have fewer neighbours."""
        step, spacing = self.step_in(scatter, count), scatter.min_spacing_deg
        return layouts.path(self.places, step, self.turn_deg, scatter.size_deg - step, spacing, rng)
