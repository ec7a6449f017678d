"""What every stimulus provides."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from ...analysis.logs.format import Axis
from ...stimuli.colour import Gamut
from ...stimuli.geometry import Box, NotDisplayableError, Patch, Position, Screen
from ...stimuli.layers import Layer
from ..config.measure import Measure, measure_of
from ..config.mistakes import Mistake
from ..config.settings import SettingsWithFiles
from .colour import (
    COLOUR_PARTS,
    AnyColour,
    Chromaticity,
    Colour,
    ColouredBackground,
    colour_axis,
    xy_of,
)


def _not_negative(contrast: float | None) -> float | None:
    if contrast is not None and contrast < 0:
        raise ValueError(f"a contrast of {contrast:g} is negative; is `level_scale: log10` meant?")
    return contrast


Contrast = Annotated[float | None, AfterValidator(_not_negative), Measure(scale="log10")]
Degrees = Annotated[float, Field(gt=0, le=120)]
Disparity = Annotated[float, Field(ge=-10, le=10)]
Luminance = Annotated[float, Field(ge=0, le=10_000)]

MOST_FILM_BYTES = 1_000_000_000
"""For all that a trial prepares, at four bytes for each pixel of each different frame."""
REPEAT_S = 2
"""Dots and noise repeat after this long in an adaptor, or while they wait for an answer."""
CLEARANCE_DEG = 1.0
_SIDES = {"position_deg.x": "Horizontal position", "position_deg.y": "Vertical position"}


@dataclass(frozen=True)
class Draw:
    """All that makes two presentations of the same settings differ."""

    session_seed: int
    sample: int | None
    rng: np.random.Generator
    refresh_hz: float
    frames: int | None
    """`None` if the presentation has no end but the answer."""
    is_adaptor: bool = False
    only: int | None = None
    """If given, a film is drawn on this one frame, as while the observer adjusts it."""
    dots_before: NDArray | None = None
    """The `Layer.dots` of the frame before that one, from which moving dots go on."""
    limits_only: bool = False
    """Whether only the layer's box and its extremes are wanted, and not this draw's picture."""
    gamut: Gamut | None = None
    """Without it, nothing gets its colour."""

    @property
    def repeats(self) -> bool:
        """Whether random motion is a short film that plays again and again."""
        return self.frames is None or (self.is_adaptor and self.frames > REPEAT_S * self.refresh_hz)

    @property
    def film_frames(self) -> int:
        return math.ceil(REPEAT_S * self.refresh_hz) if self.repeats else self.frames or 1

    def cycles_per_frame(self, drift_hz: float, flicker_hz: float) -> tuple[float, float]:
        """Of drift, and of flicker. At the limit itself, drift would have no direction."""
        limit, asked = self.refresh_hz / 2, abs(drift_hz) + flicker_hz
        if asked > limit or (drift_hz and asked == limit):
            settings = {"drift_hz": drift_hz, "flicker_hz": flicker_hz}
            names = " and ".join(name for name, value in settings.items() if value)
            raise NotDisplayableError(
                f"{asked:g} Hz is past this monitor's temporal Nyquist limit of {limit:g} Hz; "
                f"lower {names}, or use a higher refresh rate"
            )
        return drift_hz / self.refresh_hz, flicker_hz / self.refresh_hz


def check_film_size(pixels: int) -> None:
    if 4 * pixels > MOST_FILM_BYTES:
        raise NotDisplayableError(
            f"the motion in one trial needs {4 * pixels / 1e9:.2f} GB of frames, and the limit is "
            f"{MOST_FILM_BYTES / 1e9:g} GB; make it smaller or shorter"
        )


class Stimulus(SettingsWithFiles):
    label: ClassVar[str]
    """Begins the task's label in file names."""
    default_vary: ClassVar[str]
    """The setting that the level sets, unless `vary` names another."""
    background_setting: ClassVar[str] = "background_cd_m2"
    colours_itself: ClassVar[bool] = False

    position_deg: list[Annotated[float, Field(ge=-80, le=80)]] = Field(
        [0.0, 0.0], min_length=2, max_length=2
    )
    """Degrees right of and above the screen's centre. Their paths end in `.x` and `.y`."""
    colour: AnyColour = None
    """Grey, if not given. A name needs no calibration, and is reached at a contrast of 1."""
    background_xy: Chromaticity | None = None
    """The background's CIE 1931 chromaticity. By default, that of the screen's white."""
    cone_fundamentals_deg: Literal[2, 10] = 2
    """Which of Stockman & Sharpe's (2000) fundamentals define cone contrasts."""
    eye: Literal["both", "left", "right"] = "both"
    """Which eye gets it, on a profile with `stereo`."""
    disparity_deg: Disparity = 0.0
    """Positive is farther than the screen: the left eye's picture moves left by half of it, and
    the right eye's right."""

    @property
    def needs_stereo(self) -> bool:
        return self.eye != "both" or bool(self.disparity_deg) or self.needs_ipd

    @property
    def needs_ipd(self) -> bool:
        """Whether its pictures depend on the distance between the eyes."""
        return False

    @property
    def outline_disparity_deg(self) -> float:
        return self.disparity_deg

    @property
    def interpolated_over(self) -> int:
        """For a picture that is made of whole pixels: how many are mixed to move it by less."""
        return 0

    @property
    @abstractmethod
    def extent_deg(self) -> float:
        """The width that one stimulus takes up."""

    @property
    def empty_middle_deg(self) -> float:
        """The width that it leaves free at its centre, as a ring does."""
        return 0.0

    def surrounds(self, other: Stimulus) -> bool:
        """Whether the other fits into its empty middle. A narrow letter needs its height."""
        size_deg = getattr(other, "size_deg", None) or 0
        return self.empty_middle_deg > max(other.extent_deg, size_deg)

    @abstractmethod
    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        """What the stimulus adds to its backdrop or background, at full contrast."""

    def as_element(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        """Its layer among the other elements of an array."""
        return self.layer(screen, position_deg, draw)

    @property
    def covers(self) -> bool:
        """Whether it hides the stimuli under it, and does not add to them."""
        return False

    def further_paths(self) -> list[str]:
        """Those that its settings' names do not give."""
        return [*(f"colour.{name}" for name in Colour.model_fields), *COLOUR_PARTS]

    def draws_itself(self, setting: str) -> bool:
        """Whether it makes many draws of this setting in one presentation, if that is random."""
        return False

    def drawing(self, random: Mapping[str, Any]) -> Self:
        """The same stimulus, knowing the distributions of those settings."""
        return self

    @property
    def background(self) -> float:
        """The luminance of the rest of the screen, in cd/m²."""
        cd_m2 = getattr(self, self.background_setting)
        return ColouredBackground(cd_m2, self.background_xy) if self.background_xy else cd_m2

    @property
    def parts(self) -> Sequence[Stimulus]:
        """Stimuli that between them have every colour and contrast that this one can show."""
        return [self]

    @property
    def has_colour(self) -> bool:
        own = (each.colour or getattr(each, "holds", None) for each in self.parts)
        return bool(self.background_xy or any(own))

    @property
    def reaches_its_colour(self) -> bool:
        """Whether `colour` is one to be reached, and not a direction."""
        return isinstance(self.colour, str) or bool(self.colour and self.colour.is_chromaticity)

    @property
    def colour_step_cd_m2(self) -> tuple[float, float]:
        """The luminance around which it varies, and the step from that to its whole `colour`."""
        return self.background, self.background

    @property
    def total_contrast(self) -> float:
        """0 if it has no such setting."""
        return (getattr(self, "contrast", None) or 0) + self.base_level

    @property
    def base_level(self) -> float:
        """Added to `default_vary` on the screen, so a model observer sees it too."""
        return 0.0

    @property
    def axis(self) -> Axis:
        return self.axis_of(self.default_vary)

    def axis_of(self, path: str) -> Axis:
        if path in _SIDES:
            return Axis(name=_SIDES[path], unit="deg", scale="linear")
        if (axis := colour_axis(path) or measure_of(type(self), path)) is None:
            raise ValueError(f"{path} is not a setting of this stimulus that takes a number")
        return axis

    @property
    def clearance_deg(self) -> float:
        """How far interval marks keep from its extent, so that they do not mask a sharp edge."""
        return 0.0

    def is_linear_in(self, setting: str) -> bool:
        """Whether each pixel's light is a straight line in it, and nothing else changes with it."""
        return setting.endswith(("contrast", "pedestal", "_cd_m2"))

    def backdrop(self, screen: Screen, position_deg: Position) -> Patch | None:
        """What stays on screen when the time envelope is at zero, if not the background."""
        return None

    def check_complete(self) -> None:
        """For a stimulus that is about to be shown, when nothing more will be set."""
        if self.has_colour and not all(self.colour_step_cd_m2):
            raise Mistake("a colour needs a background above 0, and a contrast with it", "colour")
        if getattr(self, self.default_vary) is None:
            raise Mistake("missing, since the level does not set it; add it", self.default_vary)

    def nearest_level(self, level: float) -> float:
        """Where a staircase lands, for stimuli that exist only at some values of `default_vary`."""
        return level

    def versions(self) -> Sequence[object]:
        """The ready-made samples of this stimulus. A trial avoids using one twice."""
        return ()

    def files(self) -> Sequence[str]:
        return ()

    def definition(self) -> dict[str, Any]:
        """Everything that tells this stimulus from another."""
        hashes = {file: self.sha256(file) for file in self.files()}
        return self.model_dump(mode="json") | ({"sha256": hashes} if hashes else {})

    def on_background(self, background_cd_m2: float) -> Self:
        """For a companion or an element, which shares the screen with the block's stimulus."""
        if self.background == background_cd_m2:
            return self
        changes = self.background_changes(background_cd_m2)
        differing = (name for name, value in changes.items() if getattr(self, name) != value)
        self._refuse(*differing, because=f"it is shown on the block's {background_cd_m2:g} cd/m²")
        return self.varied(changes)

    def background_changes(self, cd_m2: float) -> dict[str, Any]:
        xy = xy_of(cd_m2)
        return {self.background_setting: float(cd_m2), "background_xy": xy and list(xy)}

    def _refuse(self, *settings: str, because: str) -> None:
        """Settings that cannot apply must stay at their defaults, as a stored config has them."""
        for name in settings:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"`{name}` cannot apply, because {because}; remove it")


def field_around(
    screen: Screen, position_deg: Position, width_deg: float, height_deg: float
) -> tuple[Box, NDArray, NDArray]:
    """Visual angles for a figure with hard edges, whose blur reaches a pixel beyond them."""
    margin = 2 * screen.pixel_deg
    return screen.visual_angles(position_deg, width_deg + margin, height_deg + margin)


def check_pixels(screen: Screen, what: str, size_deg: float, pixels: int = 1) -> None:
    if size_deg < pixels * screen.pixel_deg:
        least = "one pixel" if pixels == 1 else f"{pixels} pixels"
        raise NotDisplayableError(
            f"{what} of {size_deg:.3g}° is under {least} ({pixels * screen.pixel_deg:.2g}°); "
            "make it larger, or sit farther away"
        )


def check_frequency(screen: Screen, setting: str, frequency_cpd: float) -> None:
    if frequency_cpd * screen.pixel_deg >= 0.5:
        raise NotDisplayableError(
            f"{frequency_cpd:.3g} cycles/deg is past this screen's Nyquist limit of "
            f"{0.5 / screen.pixel_deg:.3g}; lower {setting} or sit farther away"
        )
