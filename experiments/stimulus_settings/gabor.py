"""Contrast Gabors, with an optional pedestal and flankers."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import ClassVar, Literal

from pydantic import Field

from ...analysis.logs.format import Axis
from ...stimuli.gabor import CUT_SD, gabor_modulation
from ...stimuli.geometry import NotDisplayableError, Patch, Position, Screen
from ..settings import Settings
from .base import Degrees, Draw, Luminance, Stimulus


class Flankers(Settings):
    """Two Gabors on opposite sides of the target, shown in blank intervals too."""

    contrast: float = Field(gt=0, le=1)
    """Linear."""
    distance_deg: Degrees
    """From the target's centre to each flanker's."""
    direction_deg: float = 0.0
    """Clockwise from the target's bars: 0 is collinear, 90 is side by side."""
    orientation_deg: float | None = None
    """The target's, if not given."""
    phase_deg: float | None = None
    """The target's, if not given."""


class Gabor(Stimulus):
    """L = L0 (1 + c·exp(−r²/2s²)·cos(2πf·u + φ)). The level is c, above any pedestal."""

    label: ClassVar[str] = "contrast"

    kind: Literal["gabor"]
    background_cd_m2: Luminance = Field(50.0, gt=0)
    """L0, the mean luminance."""
    frequency_cpd: float = Field(2.0, ge=0)
    """f, in cycles per degree."""
    orientation_deg: float = 0.0
    """0 is vertical bars; it grows clockwise."""
    phase_deg: float = 0.0
    """φ; 0 puts a bright bar at the centre."""
    sd_deg: Degrees = 0.5
    """s, the SD of the envelope. The patch ends at 4.3 s."""
    pedestal: float = Field(0.0, ge=0, lt=1)
    """Linear contrast that is added to every presentation, blanks too."""
    flankers: Flankers | None = None

    @property
    def background(self) -> float:
        return self.background_cd_m2

    @property
    def extent_deg(self) -> float:
        return 2 * (CUT_SD * self.sd_deg + abs(self._flanker_offset_deg[0]))

    @property
    def axis(self) -> Axis:
        return Axis(name="Contrast", unit="", scale="log10")

    @property
    def base_level(self) -> float:
        return self.pedestal

    @property
    def _flanker_offset_deg(self) -> Position:
        if self.flankers is None:
            return 0, 0
        angle = math.radians(self.orientation_deg + self.flankers.direction_deg)
        distance = self.flankers.distance_deg
        return distance * math.sin(angle), distance * math.cos(angle)

    def check_level(self, level: float) -> None:
        if level < 0:
            raise ValueError(f"a contrast of {level:g} is negative; is `level_scale: log10` meant?")
        if level + self.pedestal > 1:
            raise ValueError(
                f"a contrast of {level + self.pedestal:g}, pedestal included, needs negative "
                "light; contrast runs from 0 to 1"
            )

    def picture(self, level: float, screen: Screen, position_deg: Position, draw: Draw) -> Patch:
        if self.frequency_cpd * screen.pixel_deg >= 0.5:
            raise NotDisplayableError(
                f"{self.frequency_cpd:g} cycles/deg is past this screen's Nyquist limit of "
                f"{0.5 / screen.pixel_deg:.3g}; lower frequency_cpd or sit farther away"
            )
        if self.sd_deg < screen.pixel_deg:
            raise NotDisplayableError(f"sd_deg is under one pixel ({screen.pixel_deg:.2g}°)")
        right, up = self._flanker_offset_deg
        height_deg = 2 * (CUT_SD * self.sd_deg + abs(up))
        box, x, y = _visual_angles(screen, position_deg, self.extent_deg, height_deg)
        shape = self.model_dump(include={"frequency_cpd", "orientation_deg", "phase_deg", "sd_deg"})
        contrast = (level + self.pedestal) * gabor_modulation(x, y, **shape)
        if self.flankers:
            own = self.flankers.model_dump(include=set(shape), exclude_none=True)
            for side in (-1, 1):
                flanker = gabor_modulation(x - side * right, y - side * up, **shape | own)
                contrast += self.flankers.contrast * flanker
        return Patch(box, self.background_cd_m2 * (1 + contrast))

    def describe(self) -> str:
        text = (
            f"Gabor patches ({self.frequency_cpd:g} cycles/deg, envelope SD "
            f"{self.sd_deg:g}°, {self.orientation_deg:g}° clockwise from vertical, "
            f"{self.phase_deg:g}° from cosine phase) on {self.background_cd_m2:g} cd/m²"
        )
        if self.pedestal:
            text += f", on a pedestal of contrast {self.pedestal:g}"
        if self.flankers:
            own = {"orientation_deg": self.orientation_deg, "phase_deg": self.phase_deg}
            own |= self.flankers.model_dump(exclude_none=True)
            text += (
                ", between two flankers (contrast {contrast:g}, {orientation_deg:g}° from "
                "vertical, phase {phase_deg:g}°) that lay {distance_deg:g}° away, at "
                "{direction_deg:g}° to the target's bars"
            ).format(**own)
        return text


_visual_angles = lru_cache(maxsize=8)(Screen.visual_angles)
