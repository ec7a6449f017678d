"""The `stereo` section of a monitor's profile."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..config.settings import Settings


class Stereo(Settings):
    """A mirror stereoscope, or red and cyan glasses."""

    kind: Literal["side-by-side", "anaglyph"]
    """Side by side, each eye looks at the centre of its own half, and `distance_mm` is the length
    of the light's path through the mirrors."""
    red_eye: Literal["left", "right"] = "left"
    """For anaglyphs: the eye behind the red filter."""
    field_deg: list[Annotated[float, Field(gt=0, le=120)]] | None = Field(
        None, min_length=2, max_length=2
    )
    """The width and height inside the fusion frame. By default, all that there is room for."""
    align_deg: float = Field(1.0, ge=0, le=10)
    """How far the observer may move one picture against the other. 0 leaves the alignment out."""

    @model_validator(mode="after")
    def _filters_need_glasses(self) -> Self:
        if self.kind != "anaglyph" and self.red_eye != "left":
            raise ValueError(
                "`red_eye` cannot apply, because the `kind` is not anaglyph; remove it"
            )
        return self
