"""What a lab's own stimuli have in common: it names their axis and their background."""

from __future__ import annotations

from pydantic import Field

from ...analysis.logs.format import Axis
from ..levels import LevelScale
from ..settings import Name
from .base import Degrees, Luminance, Stimulus


class OwnStimulus(Stimulus):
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

    @property
    def background(self) -> float:
        return self.background_cd_m2

    @property
    def extent_deg(self) -> float:
        return self.width_deg

    @property
    def axis(self) -> Axis:
        return Axis(name=self.level_name, unit=self.level_unit, scale=self.fit_axis)
