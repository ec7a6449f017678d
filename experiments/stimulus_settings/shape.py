"""Bars, discs, rings, rectangles, optotypes, letters and gauges."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...stimuli import shapes
from ...stimuli.geometry import Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.outlines import round_window, turned
from ...stimuli.text import default_font
from ..config.measure import Measure
from ..config.mistakes import Mistake
from ..config.settings import File
from .base import Degrees, Draw, Luminance, check_pixels, field_around
from .figure import Figure

STROKES_ACROSS = 5
"""Of a standard optotype."""
_STROKED = {
    "bar": (shapes.bar, math.inf),
    "ring": (shapes.ring, 1 / 2),
    "landolt-c": (shapes.landolt_c, 1 / 2),
    "gauge": (shapes.gauge, 1 / 2),
    "tumbling-e": (shapes.tumbling_e, 1 / 3),
    "t": (shapes.letter_t, 1),
    "l": (shapes.letter_l, 1),
    "cross": (shapes.cross, 1),
    "dot-pair": (shapes.dot_pair, 1 / 2),
}
"""How each is drawn, and the share of its size at which its strokes would meet."""
_DIGITS_AS_TEXT = BeforeValidator(
    lambda written: str(written) if type(written) is int else written,
    json_schema_input_type=str | int | None,
)


class Shape(Figure):
    """Placed and sized to a fraction of a pixel. The level is its contrast, unless `vary` says."""

    label: ClassVar[str] = "shape"
    default_vary: ClassVar[str] = "contrast"

    kind: Literal["shape"]
    shape: Literal[
        "bar",
        "disc",
        "ring",
        "square",
        "rectangle",
        "dot-pair",
        "landolt-c",
        "tumbling-e",
        "t",
        "l",
        "cross",
        "letter",
        "gauge",
    ]
    """At orientation 0 a bar or a dot pair is vertical, and a C or an E opens to the right. A gauge
    is a ring with a stick at right angles to it, which points up as the ring slants."""
    luminance_cd_m2: Luminance | None = None
    """In place of a contrast. The shape then covers what lies under it."""
    size_deg: Annotated[Degrees, Measure(scale="log10")] = 1.0
    """A length, a diameter, a side, or the height of a rectangle or a capital letter."""
    width_deg: Annotated[Degrees | None, Measure(scale="log10")] = None
    """Of a rectangle."""
    stroke_deg: Annotated[Degrees | None, Measure("Stroke width", scale="log10")] = None
    """The width of a bar, of a stroke, and of the C's gap. By default a fifth of the size. In a dot
    pair it is each dot's diameter, and by default a third."""
    orientation_deg: float = 0.0
    """It grows clockwise: at 90 a C or an E opens downward."""
    slant_deg: float = Field(0.0, ge=-90, le=90)
    """Of a gauge, as of a plane. At orientation 0, positive turns its top away."""
    letter: Annotated[str | None, _DIGITS_AS_TEXT] = Field(
        None, min_length=1, max_length=20, pattern=r"^\S(.*\S)?$"
    )
    """The letter or digit, or a short word."""
    font: File | None = None
    """A TrueType or OpenType file for the letter. By default, DejaVu Sans."""
    flicker_hz: Annotated[float, Measure("Flicker rate")] = Field(0.0, ge=0)
    """Sinusoidal flicker between light and dark, which starts at full contrast."""

    @model_validator(mode="after")
    def _settings_suit_the_shape(self) -> Self:
        if self.shape != "letter":
            self._refuse("letter", "font", because="the `shape` is not a letter")
        if self.shape != "gauge":
            self._refuse("slant_deg", because="the `shape` is not a gauge")
        if self.shape != "rectangle":
            self._refuse("width_deg", because="the `shape` is not a rectangle")
        if self.luminance_cd_m2 is not None:
            self._refuse("contrast", "polarity", because="the shape has a `luminance_cd_m2`")
            if self.colour == "black" or getattr(self.colour, "luminance_cd_m2", None) is not None:
                raise ValueError("the colour has a luminance already; remove one of the two")
            if self.colour and not self.reaches_its_colour:
                raise ValueError("a shape with a `luminance_cd_m2` takes `xy` or a named colour")
        if self.shape not in _STROKED:
            self._refuse("stroke_deg", because=f"a {self.shape} has no strokes")
        elif self._stroke_deg >= (most := _STROKED[self.shape][1] * self.size_deg):
            raise ValueError(f"the strokes would meet; keep `stroke_deg` under {most:.3g}")
        if self.shape in ("disc", "ring"):
            self._refuse("orientation_deg", because=f"a {self.shape} is round")
        return self

    def check_complete(self) -> None:
        if self.luminance_cd_m2 is None and not self.reaches_its_colour:
            super().check_complete()
        if self.shape == "rectangle" and self.width_deg is None:
            raise Mistake("missing; a rectangle needs `width_deg`", "width_deg")
        if self.shape == "letter" and self.letter is None:
            raise Mistake("missing; a shape that is a letter needs `letter`", "letter")

    def files(self) -> Sequence[str]:
        return [self.font] if self.font else []

    @property
    def extent_deg(self) -> float:
        return self._size_on_screen_deg[0]

    @property
    def empty_middle_deg(self) -> float:
        return self.size_deg - 2 * self._stroke_deg if self.shape == "ring" else 0.0

    @property
    def _stroke_deg(self) -> float:
        return self.stroke_deg or self.size_deg / (
            3 if self.shape == "dot-pair" else STROKES_ACROSS
        )

    @property
    def covers(self) -> bool:
        """Where it states the light that is to be seen, and no contrast."""
        reaches = self.reaches_its_colour and self.contrast is None
        return reaches or self.luminance_cd_m2 is not None

    @property
    def _font(self) -> Path:
        return self.path(self.font) if self.font else default_font()

    @property
    def _size_on_screen_deg(self) -> tuple[float, float]:
        width, height = self.width_deg or self.size_deg, self.size_deg
        if self.shape in ("disc", "ring", "landolt-c", "gauge"):
            return width, height
        if self.shape in ("bar", "dot-pair"):
            width = self._stroke_deg
        elif self.letter:
            width, height = (
                self.size_deg * s for s in shapes.letters_size(self.letter, self._font)
            )
        angle = math.radians(self.orientation_deg)
        cosine, sine = abs(math.cos(angle)), abs(math.sin(angle))
        return width * cosine + height * sine, width * sine + height * cosine

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        layer = self.as_element(screen, position_deg, draw)
        if not self.covers or layer.opacity is None:
            return replace(layer, opacity=None)
        step = self._step_cd_m2 * (layer.opacity > 0)
        return replace(layer, limits_cd_m2=(step.clip(max=0), step.clip(min=0)))

    def as_element(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        """Shapes that meet in an array lie on each other, as dots of ink do."""
        _, flicker = draw.cycles_per_frame(0, self.flicker_hz)
        if self.font:
            self.read(self.font)
        box, x, y = field_around(screen, position_deg, *self._size_on_screen_deg)
        x, y = turned(x, y, self.orientation_deg)
        if self.shape == "disc":
            check_pixels(screen, "a disc", self.size_deg, 2)
            share = round_window(x, y, self.size_deg)
        elif self.shape in ("square", "rectangle"):
            width = self.width_deg or self.size_deg
            check_pixels(screen, "a side", min(width, self.size_deg))
            share = shapes.bar(x, y, self.size_deg, width)
        elif self.shape in _STROKED:
            what, pixels = ("a dot", 2) if self.shape == "dot-pair" else ("a stroke", 1)
            check_pixels(screen, what, min(self._stroke_deg, self.size_deg), pixels)
            slant = [self.slant_deg] * (self.shape == "gauge")
            share = _STROKED[self.shape][0](x, y, self.size_deg, self._stroke_deg, *slant)
        else:
            assert self.letter is not None
            check_pixels(screen, "a letter", self.size_deg, STROKES_ACROSS)
            share = shapes.letters(x, y, self.size_deg, self.letter, self._font)
        return Layer(box, self._step_cd_m2 * share[None], flicker=flicker, opacity=share)

    @property
    def _step_cd_m2(self) -> float:
        if self.luminance_cd_m2 is None or self.colour:
            return super()._step_cd_m2
        return self.luminance_cd_m2 - self.background
