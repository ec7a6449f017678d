"""A tone as a companion."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from ...stimuli.geometry import NotDisplayableError, Position, Screen
from ...stimuli.layers import Layer
from ..config.measure import Measure
from ..showing.tones import Pitch
from .base import Draw, Stimulus


class Sound(Stimulus):
    """A pure tone with ramps of 5 ms, or of half its duration. It can be a companion only."""

    label: ClassVar[str] = "tone"
    default_vary: ClassVar[str] = "volume"

    kind: Literal["tone"]
    frequency_hz: Annotated[Pitch, Measure("Pitch", scale="log10")] = 1000.0
    """Its pitch."""
    volume: Annotated[float, Measure("Volume")] = Field(0.5, ge=0, le=1)
    """As a share of the device's greatest amplitude. It is not calibrated."""
    background_cd_m2: float = 50.0
    """That of the block."""

    @model_validator(mode="after")
    def _has_no_place(self) -> Self:
        self._refuse(
            "position_deg", "eye", "disparity_deg", because="a tone has no place on the screen"
        )
        self._refuse("colour", because="a tone is not seen")
        return self

    @property
    def extent_deg(self) -> float:
        return 0.0

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        raise NotDisplayableError("a tone has no picture")
