"""What shapes and dots have in common: they are lighter or darker than the background."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, model_validator

from .base import CLEARANCE_DEG, Contrast, Luminance, Stimulus

Polarity = Literal["dark", "light"]


class Figure(Stimulus):
    background_cd_m2: Luminance = Field(50.0, gt=0)
    """L0, the luminance of the rest of the screen."""
    contrast: Contrast = None
    """Weber contrast: the difference from the background, as a share of it."""
    polarity: Polarity = "dark"
    """Darker or lighter than the background."""

    @model_validator(mode="after")
    def _needs_no_negative_light(self) -> Self:
        if self.polarity == "dark" and (self.contrast or 0) > 1:
            raise ValueError(
                f"a dark contrast of {self.contrast:g} needs negative light; it runs from 0 to 1"
            )
        return self

    @property
    def clearance_deg(self) -> float:
        return CLEARANCE_DEG

    @property
    def _step_cd_m2(self) -> float:
        sign = -1 if self.polarity == "dark" else 1
        return sign * (self.contrast or 0) * self.background_cd_m2
