"""What a lab's own stimuli have in common: it names their axis and their background."""

from __future__ import annotations

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from ...analysis.logs.format import Axis
from ..config.settings import Name
from ..design.levels import LevelScale
from .base import Degrees, Luminance, Stimulus


class OwnStimulus(Stimulus):
    default_vary: ClassVar[str] = "level"

    level: float | None = None
    """The level, unless `vary` names another setting."""
    width_deg: Degrees
    """The width on screen."""
    background_cd_m2: Luminance = 20.0
    """Luminance of the rest of the screen."""
    level_name: Name = "Level"
    """What the level is, for plots: Gloss, Numerosity."""
    level_unit: str = Field("", max_length=32)
    """Its unit, if it has one."""
    fit_axis: LevelScale = "linear"
    """Whether fits work on the level or on its logarithm."""
    holds: Literal["xyz", "cones", "cone-contrasts"] | None = None
    """For calibrated colour, what each pixel's three values are. Images are then `.npy` files."""

    @model_validator(mode="after")
    def _has_one_colour(self) -> Self:
        if self.holds:
            self._refuse("colour", because="each pixel `holds` its own")
        return self

    @property
    def extent_deg(self) -> float:
        return self.width_deg

    def axis_of(self, path: str) -> Axis:
        if path == "level":
            return Axis(name=self.level_name, unit=self.level_unit, scale=self.fit_axis)
        return super().axis_of(path)
