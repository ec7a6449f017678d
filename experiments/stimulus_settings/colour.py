"""The settings of a stimulus's colour, and of its background's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    WrapValidator,
    model_serializer,
    model_validator,
)

from ...analysis.logs.format import Axis
from ...stimuli.colour import NAMED
from ..config.mistakes import Mistake, did_you_mean
from ..config.settings import Settings

ANGLES = "colour.azimuth_deg", "colour.elevation_deg"
COLOUR_PARTS = {
    **{f"colour.cones.{c}": f"{c.upper()}-cone contrast, relative" for c in "lms"},
    **{f"colour.xy.{part}": f"Chromaticity {part}" for part in "xy"},
}
"""The paths of the numbers in its lists, and their names."""


def _is_a_chromaticity(xy: list[float]) -> list[float]:
    if xy[0] < 0 or xy[1] <= 0 or sum(xy) > 1:
        raise ValueError("give the CIE 1931 x and y, which are above 0 and sum to at most 1")
    return xy


def _listed(written: Any) -> Any:
    """Paths may set the numbers of a list that was never written. A cone that none sets is 0."""
    if isinstance(written, dict) and written.keys() <= {"x", "y"}:
        if len(written) < 2:
            raise Mistake("give both x and y")
        return [written["x"], written["y"]]
    if isinstance(written, dict) and written.keys() <= {"l", "m", "s"}:
        return [written.get(cone, 0) for cone in "lms"]
    return written


Chromaticity = Annotated[
    list[float],
    Field(min_length=2, max_length=2),
    BeforeValidator(_listed),
    AfterValidator(_is_a_chromaticity),
]
ConeContrasts = Annotated[
    list[Annotated[float, Field(ge=-100, le=100)]],
    Field(min_length=3, max_length=3),
    BeforeValidator(_listed),
]


class Colour(Settings):
    """Cone contrasts, a direction in DKL space, or a chromaticity. It needs a profile from
    `calibrate --colour`."""

    cones: ConeContrasts | None = None
    """The L, M and S cone contrasts are the stimulus's contrast times these. Their paths end in
    `.l`, `.m` and `.s`."""
    azimuth_deg: float | None = None
    """In DKL space, 0 is L − M and 90 is +S. The contrast is then the pooled cone contrast."""
    elevation_deg: float | None = Field(None, ge=-90, le=90)
    """0 is isoluminant for the standard observer, and 90 is grey."""
    xy: Chromaticity | None = None
    """The CIE 1931 chromaticity at a contrast of 1. Its paths end in `.x` and `.y`."""
    luminance_cd_m2: float | None = Field(None, ge=0, le=10_000)
    """That goes with `xy`. By default the shape's own, or else the background's."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if sum([self.cones is not None, self.is_dkl, self.is_chromaticity]) > 1:
            raise ValueError(
                "give only one of `cones`, `azimuth_deg` with `elevation_deg`, and `xy` with "
                "`luminance_cd_m2`"
            )
        return self

    @model_serializer
    def _only_its_own_form(self) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None}

    @property
    def is_dkl(self) -> bool:
        return (self.azimuth_deg, self.elevation_deg) != (None, None)

    @property
    def is_chromaticity(self) -> bool:
        return (self.xy, self.luminance_cd_m2) != (None, None)


def _name_or_numbers(written: Any, _union: Any) -> Any:
    """Only the form that was written is tried, so that each mistake is told once."""
    if written is None or isinstance(written, dict | Colour):
        return written if written is None else Colour.model_validate(written, strict=True)
    if not isinstance(written, str):
        raise Mistake("give a name, or one of `{cones: ...}`, `{azimuth_deg: ...}` and `{xy: ...}`")
    if written not in NAMED:
        hint = did_you_mean(written, NAMED) or f"use {', '.join(NAMED)}, or null for grey"
        raise Mistake(f'"{written}" is not a named colour; {hint}')
    return written


if TYPE_CHECKING:
    ColourName = str
else:
    ColourName = Literal[*NAMED]
AnyColour = Annotated[Colour | ColourName | None, WrapValidator(_name_or_numbers)]


def colour_axis(path: str) -> Axis | None:
    name = COLOUR_PARTS.get(path)
    return Axis(name=name, unit="", scale="linear") if name else None


class ColouredBackground(float):
    """A luminance that has a chromaticity too, and takes it wherever a background is passed on."""

    xy: tuple[float, float]

    def __new__(cls, cd_m2: float, xy: Sequence[float] = (0, 0)) -> Self:
        made = super().__new__(cls, cd_m2)
        made.xy = xy[0], xy[1]
        return made

    def __eq__(self, other: object) -> bool:
        return self.xy == xy_of(other) and super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


def xy_of(background: object) -> tuple[float, float] | None:
    return background.xy if isinstance(background, ColouredBackground) else None
