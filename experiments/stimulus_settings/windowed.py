"""The window that a grating or noise is seen through."""

from __future__ import annotations

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...stimuli.gabor import CUT_SD
from ...stimuli.geometry import Box, Position, Screen
from ...stimuli.outlines import round_window, square_window
from ..config.measure import Measure
from .base import (
    CLEARANCE_DEG,
    Degrees,
    Luminance,
    Stimulus,
    check_pixels,
    field_around,
)

WindowShape = Literal["gaussian", "disc", "ring", "square"]


class Windowed(Stimulus):
    background_cd_m2: Luminance = Field(50.0, gt=0)
    """L0, the mean luminance."""
    window: WindowShape = "gaussian"
    """A Gaussian takes `sd_deg`. The others take `size_deg`, and may have a soft edge."""
    sd_deg: Annotated[Degrees, Measure("Envelope SD", scale="log10")] = 0.5
    """s, the SD of a Gaussian window. The patch ends at 4.3 s."""
    size_deg: Annotated[Degrees | None, Measure(scale="log10")] = None
    """The diameter of a disc or ring, or the side of a square, at half contrast."""
    hole_deg: Annotated[Degrees | None, Measure("Inner diameter")] = None
    """A ring's inner diameter, at half contrast."""
    edge_deg: Annotated[float, Measure("Edge width")] = Field(0.0, ge=0)
    """The width of a raised-cosine edge. 0 is a hard edge."""

    @model_validator(mode="after")
    def _window_is_whole(self) -> Self:
        if self.window == "gaussian":
            because = "the window is a Gaussian of `sd_deg` (`window` chooses another)"
            self._refuse("size_deg", "hole_deg", "edge_deg", because=because)
            return self
        self._refuse("sd_deg", because=f"a {self.window} window takes `size_deg`")
        if self.size_deg is None:
            raise ValueError(f"a {self.window} window needs `size_deg`; add it")
        widest_edge = self.size_deg
        if self.window != "ring":
            self._refuse("hole_deg", because="the window is not a ring")
        elif self.hole_deg is None or self.hole_deg >= self.size_deg:
            raise ValueError("a ring needs `hole_deg`, smaller than `size_deg`")
        else:
            widest_edge = min(self.hole_deg, (self.size_deg - self.hole_deg) / 2)
        if self.edge_deg > widest_edge:
            raise ValueError(f"the soft edges overlap; make `edge_deg` at most {widest_edge:g}")
        return self

    @property
    def extent_deg(self) -> float:
        return 2 * CUT_SD * self.sd_deg if self.size_deg is None else self.size_deg + self.edge_deg

    @property
    def empty_middle_deg(self) -> float:
        return self.hole_deg - self.edge_deg if self.hole_deg else 0.0

    @property
    def clearance_deg(self) -> float:
        return 0.0 if self.window == "gaussian" else CLEARANCE_DEG

    def _field(
        self, screen: Screen, position_deg: Position, width_deg: float, height_deg: float
    ) -> tuple[Box, NDArray, NDArray]:
        if self.size_deg is None:
            check_pixels(screen, "sd_deg", self.sd_deg)
            return screen.visual_angles(position_deg, width_deg, height_deg)
        check_pixels(screen, "the window's width", self.size_deg - (self.hole_deg or 0), 2)
        return field_around(screen, position_deg, width_deg, height_deg)

    def _window(self, x_deg: NDArray, y_deg: NDArray) -> NDArray:
        if self.size_deg is None:
            return np.exp(-(x_deg**2 + y_deg**2) / (2 * self.sd_deg**2))
        if self.window == "square":
            return square_window(x_deg, y_deg, self.size_deg, self.edge_deg)
        return round_window(x_deg, y_deg, self.size_deg, self.hole_deg or 0, self.edge_deg)
