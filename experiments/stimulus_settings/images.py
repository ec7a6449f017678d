"""A stimulus made of image files."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

from numpy.typing import NDArray
from PIL import ExifTags, Image
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from ...stimuli.geometry import Patch, Position, Screen
from ...stimuli.pictures import linear_light
from ..levels import MAX_LEVELS, as_logged
from ..settings import File
from .base import Draw, Luminance
from .own import OwnStimulus

MAX_SIDE_PX = 8192
KEPT_PIXELS = 60_000_000
"""Of decoded pictures, in memory: about 1 GB."""
_Decoded = tuple[NDArray, NDArray]
_decoded: dict[tuple, _Decoded] = {}


def _readable(file: str, info: ValidationInfo) -> str:
    too_large = f"an image may be at most {MAX_SIDE_PX} pixels on a side; scale it down"
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open((info.context or {})["folder"] / file) as image,
        ):
            size, mode = image.size, image.mode
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except OSError:
        raise ValueError("not an image that can be read; save it as PNG") from None
    if max(size) > MAX_SIDE_PX:
        raise ValueError(too_large)
    if mode in ("F", "I", "CMYK", "LAB"):
        raise ValueError(f"its pixels ({mode}) are not sRGB; save it as an 8-bit or 16-bit PNG")
    return file


Files = Annotated[
    list[Annotated[File, AfterValidator(_readable)]],
    Field(min_length=1, max_length=1000),
    BeforeValidator(
        lambda written: [written] if isinstance(written, str) else written,
        json_schema_input_type=str | list[str],
    ),
]


class Images(OwnStimulus):
    """sRGB pictures, one or several for each level. Colour is kept, but is not calibrated."""

    label: ClassVar[str] = "image"

    kind: Literal["images"]
    images: dict[float, Files] = Field(min_length=1, max_length=MAX_LEVELS)
    """For each level a file, or a list of files among which each trial draws."""
    black_cd_m2: Luminance = 0.5
    """The luminance of a black pixel."""
    white_cd_m2: Luminance = 90.0
    """The luminance of a white pixel."""

    @field_validator("images")
    @classmethod
    def _levels_as_logged(cls, images: dict[float, list[str]]) -> dict[float, list[str]]:
        return {as_logged(level): files for level, files in sorted(images.items())}

    def check_level(self, level: float) -> None:
        if level not in self.images:
            raise ValueError(f"level {level:g} has no picture; add one under `images`")

    def nearest_level(self, level: float) -> float:
        return min(self.images, key=lambda listed: abs(listed - level))

    def versions(self, level: float) -> list[str]:
        return self.images[level]

    def files(self) -> Sequence[str]:
        return [file for files in self.images.values() for file in files]

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"colour": "uncalibrated"}

    def picture(self, level: float, screen: Screen, position_deg: Position, draw: Draw) -> Patch:
        file = self.images[level][draw.sample or 0]
        content, key = self.read(file), (self.sha256(file), screen, self.width_deg)
        light, opacity = _decoded.get(key) or self._decode(content, screen, position_deg)
        # Decoding a photograph can take longer than the gap between trials.
        if sum(kept.size for _, kept in _decoded.values()) < KEPT_PIXELS:
            _decoded[key] = light, opacity
        box = screen.box_at(position_deg, light.shape[1], light.shape[0])
        return Patch(box, self.black_cd_m2 + (self.white_cd_m2 - self.black_cd_m2) * light, opacity)

    def _decode(self, content: bytes, screen: Screen, position_deg: Position) -> _Decoded:
        with Image.open(io.BytesIO(content)) as image:
            on_its_side = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
            aspect = image.width / image.height if on_its_side else image.height / image.width
            width_mm = screen.size_mm(self.width_deg)
            width_px = max(round(width_mm / screen.pitch_mm[0]), 1)
            height_px = max(round(width_mm * aspect / screen.pitch_mm[1]), 1)
            screen.box_at(position_deg, width_px, height_px)  # Refuse before the work.
            return linear_light(image, width_px, height_px)

    def describe(self) -> str:
        return (
            f"{len(set(self.files()))} sRGB images, {self.width_deg:g}° wide, shown "
            f"from {self.black_cd_m2:g} (black) to {self.white_cd_m2:g} cd/m² (white) on "
            f"{self.background_cd_m2:g} cd/m² (colour was not calibrated)"
        )
