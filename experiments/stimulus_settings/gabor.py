"""Gabors and other gratings, still or moving, with an optional pedestal and flankers."""

from __future__ import annotations

import math
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ...stimuli.gabor import grating
from ...stimuli.geometry import Position, Screen
from ...stimuli.layers import Layer
from ..config.measure import Measure
from ..config.settings import Settings
from .base import Contrast, Degrees, Draw, check_frequency
from .windowed import Windowed


class Flankers(Settings):
    """Two Gabors on opposite sides of the target, shown in blank intervals too."""

    contrast: Annotated[float, Measure("Flanker contrast", scale="log10")] = Field(ge=0, le=1)
    """Linear."""
    distance_deg: Annotated[Degrees, Measure("Flanker distance")]
    """From the target's centre to each flanker's."""
    direction_deg: Annotated[float, Measure("Flanker direction")] = 0.0
    """Clockwise from the target's bars: 0 is collinear, 90 is side by side."""
    orientation_deg: Annotated[float | None, Measure("Flanker orientation")] = None
    """The target's, if not given."""
    phase_deg: Annotated[float | None, Measure("Flanker phase")] = None
    """The target's, if not given."""


class Gabor(Windowed):
    """L = L0 (1 + c·exp(−r²/2s²)·cos(2πf·u + φ)), or the same grating in another window."""

    label: ClassVar[str] = "contrast"
    default_vary: ClassVar[str] = "contrast"

    kind: Literal["gabor"]
    contrast: Contrast = None
    """c, above any pedestal. The level, unless `vary` names another setting."""
    frequency_cpd: Annotated[float, Measure("Spatial frequency", scale="log10")] = Field(2.0, ge=0)
    """f, in cycles per degree."""
    orientation_deg: float = 0.0
    """0 is vertical bars; it grows clockwise."""
    phase_deg: float = 0.0
    """φ; 0 puts a bright bar at the centre."""
    drift_hz: Annotated[float, Measure("Drift rate")] = 0.0
    """Positive moves vertical bars to the right. The direction turns with the orientation."""
    flicker_hz: Annotated[float, Measure("Flicker rate")] = Field(0.0, ge=0)
    """Counterphase flicker, which starts at full contrast."""
    pedestal: float = Field(0.0, ge=0, lt=1)
    """Linear contrast that is added to every presentation, blanks too."""
    flankers: Flankers | None = None

    @model_validator(mode="after")
    def _needs_no_negative_light(self) -> Self:
        if (total := (self.contrast or 0) + self.pedestal) > 1:
            raise ValueError(
                f"a contrast of {total:g}, pedestal included, needs negative light; "
                "contrast runs from 0 to 1"
            )
        return self

    @property
    def extent_deg(self) -> float:
        return super().extent_deg + 2 * abs(self._flanker_offset_deg[0])

    @property
    def base_level(self) -> float:
        return self.pedestal

    @property
    def total_contrast(self) -> float:
        return max(super().total_contrast, self.flankers.contrast if self.flankers else 0)

    @property
    def _flanker_offset_deg(self) -> Position:
        if self.flankers is None:
            return 0, 0
        angle = math.radians(self.orientation_deg + self.flankers.direction_deg)
        distance = self.flankers.distance_deg
        return distance * math.sin(angle), distance * math.cos(angle)

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        check_frequency(screen, "frequency_cpd", self.frequency_cpd)
        drift, flicker = draw.cycles_per_frame(self.drift_hz, self.flicker_hz)
        right, up = self._flanker_offset_deg
        height_deg = super().extent_deg + 2 * abs(up)
        box, x, y = self._field(screen, position_deg, self.extent_deg, height_deg)
        shape = self.model_dump(include={"frequency_cpd", "orientation_deg", "phase_deg"})
        patches = [((self.contrast or 0) + self.pedestal, x, y, shape)]
        if self.flankers:
            own = shape | self.flankers.model_dump(include=set(shape), exclude_none=True)
            contrast = self.flankers.contrast
            patches += [(contrast, x - side * right, y - side * up, own) for side in (-1, 1)]
        images = np.zeros((2 if drift else 1, *x.shape))
        for contrast, x, y, shape in patches:
            amplitude = self.background_cd_m2 * contrast * self._window(x, y)
            for image, lag_deg in zip(images, (0, 90), strict=False):
                image += amplitude * grating(x, y, **shape, lag_deg=lag_deg)
        return Layer(box, images, drift=drift, flicker=flicker)
