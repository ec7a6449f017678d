"""What shapes and dots have in common: they are lighter or darker than the background."""

from __future__ import annotations

from typing import Any, Literal, Self

from pydantic import Field, model_serializer, model_validator

from .base import CLEARANCE_DEG, Contrast, Luminance, Stimulus

Polarity = Literal["dark", "light"]


class Figure(Stimulus):
    background_cd_m2: Luminance = Field(50.0, gt=0)
    """L0, the luminance of the rest of the screen."""
    contrast: Contrast = None
    """Weber contrast: the difference from the background, as a share of it."""
    polarity: Polarity = "dark"
    """Darker or lighter than the background. With a `colour` it is light by default, and `dark`
    reverses that colour."""

    @model_serializer(mode="wrap")
    def _polarity_as_shown(self, dump: Any, info: Any) -> dict[str, Any]:
        """If it was not written, it stays so in a copy, which may be given a colour."""
        settings = dump(self)
        if "polarity" in settings and "polarity" not in self.model_fields_set:
            settings["polarity"] = "dark" if self._is_dark else "light"
            if info.mode == "python":
                del settings["polarity"]
        return settings

    @property
    def _is_dark(self) -> bool:
        return self.polarity == "dark" and (not self.colour or "polarity" in self.model_fields_set)

    @model_validator(mode="after")
    def _needs_no_negative_light(self) -> Self:
        if self._is_dark and (self.contrast or 0) > 1:
            raise ValueError(
                f"a dark contrast of {self.contrast:g} needs negative light; it runs from 0 to 1"
            )
        return self

    @property
    def clearance_deg(self) -> float:
        return CLEARANCE_DEG

    @property
    def _step_cd_m2(self) -> float:
        contrast = float(self.reaches_its_colour) if self.contrast is None else self.contrast
        return (-1 if self._is_dark else 1) * contrast * self.background_cd_m2
