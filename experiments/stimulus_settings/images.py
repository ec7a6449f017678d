"""A stimulus made of image files."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    Strict,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ...stimuli.colour import SRGB_LUMINANCE
from ...stimuli.geometry import Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.pictures import linear_light, read_values, resampled_values
from ..config.settings import File
from ..design.levels import MAX_LEVELS, as_logged
from .base import Draw, Luminance
from .own import OwnStimulus

MAX_SIDE_PX = 8192
KEPT_PIXELS = 60_000_000
"""Of decoded pictures, in memory: about 1 GB."""
_Decoded = tuple[NDArray, NDArray]
_decoded: dict[tuple, _Decoded] = {}


def _is_array(file: str) -> bool:
    return file.lower().endswith(".npy")


def _readable(file: str, info: ValidationInfo) -> str:
    too_large = f"an image may be at most {MAX_SIDE_PX} pixels on a side; scale it down"
    if _is_array(file):
        read_values((info.context or {})["folder"] / file, MAX_SIDE_PX)
        return file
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
    """One picture or several for each level. sRGB colour is kept, but is not calibrated."""

    label: ClassVar[str] = "image"

    kind: Literal["images"]
    images: dict[Annotated[float, Strict(False)], Files] = Field(
        min_length=1, max_length=MAX_LEVELS
    )
    """For each level a file, or a list of files among which each trial draws."""
    black_cd_m2: Luminance = 0.5
    """The luminance of a black pixel."""
    white_cd_m2: Luminance = 90.0
    """The luminance of a white pixel."""

    @field_validator("images", mode="wrap")
    @classmethod
    def _levels_as_logged(cls, written: Any, checked: Callable[[Any], dict]) -> dict:
        images = checked(written)
        by_level = {as_logged(level): files for level, files in sorted(images.items())}
        if len(by_level) < len(written):
            raise ValueError("two of these levels are the same number; keep one")
        return by_level

    @model_validator(mode="after")
    def _level_has_a_picture(self) -> Self:
        if self.level is not None and self.level not in self.images:
            raise ValueError(f"level {self.level:g} has no picture; add one under `images`")
        if any(_is_array(file) != bool(self.holds) for file in self.files()):
            raise ValueError("`.npy` files need `holds`, and `holds` needs `.npy` files")
        if self.holds:
            self._refuse("black_cd_m2", "white_cd_m2", because="each pixel `holds` its own light")
        return self

    def varied(self, changes: Mapping[str, Any]) -> Self:
        # Every trial sets the level, and checking afresh would open each file.
        if list(changes) == ["level"] and changes["level"] in list(self.images):
            return self.model_copy(update=changes)
        return super().varied(changes)

    def nearest_level(self, level: float) -> float:
        return min(self.images, key=lambda listed: abs(listed - level))

    def versions(self) -> list[str]:
        return self.images[self.level or 0]

    def files(self) -> Sequence[str]:
        return [file for files in self.images.values() for file in files]

    def definition(self) -> dict[str, Any]:
        return super().definition() | (
            {} if self.colour or self.holds else {"colour": "uncalibrated"}
        )

    @property
    def interpolated_over(self) -> int:
        return 2

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        file = self.versions()[draw.sample or 0]
        content, key = self.read(file), (self.sha256(file), screen, self.width_deg)
        light, opacity = _decoded.get(key) or self._decode(content, screen, position_deg)
        # Decoding a photograph can take longer than the gap between trials.
        if sum(kept.size for _, kept in _decoded.values()) < KEPT_PIXELS:
            _decoded[key] = light, opacity
        box = screen.box_at(position_deg, light.shape[1], light.shape[0])
        if self.holds:
            return Layer(box, light[None])
        if self.colour:
            light = (light @ SRGB_LUMINANCE)[..., None].repeat(3, -1)
        luminance = self.black_cd_m2 + (self.white_cd_m2 - self.black_cd_m2) * light
        return Layer(box, (opacity[..., None] * (luminance - self.background_cd_m2))[None])

    def _decode(self, content: bytes, screen: Screen, position_deg: Position) -> _Decoded:
        def size_px(aspect: float) -> tuple[int, int]:
            width_mm = screen.size_mm(self.width_deg)
            width_px = max(round(width_mm / screen.pitch_mm[0]), 1)
            height_px = max(round(width_mm * aspect / screen.pitch_mm[1]), 1)
            screen.box_at(position_deg, width_px, height_px)  # Refuse before the work.
            return width_px, height_px

        if self.holds:
            values = np.load(io.BytesIO(content))
            values = resampled_values(values, *size_px(values.shape[0] / values.shape[1]))
            return values, np.ones(values.shape[:2], np.float32)
        with Image.open(io.BytesIO(content)) as image:
            on_its_side = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
            aspect = image.width / image.height if on_its_side else image.height / image.width
            return linear_light(image, *size_px(aspect))
