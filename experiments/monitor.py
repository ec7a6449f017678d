"""A monitor's profile: its geometry and its calibrations."""

from __future__ import annotations

import itertools
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, field_validator, model_validator

from ..stimuli.colour import CONES, XYZ, Gamut, srgb_primaries
from ..stimuli.geometry import Screen
from .config.settings import Settings
from .stereo.settings import Stereo

PROFILE_VERSION = 1
SHORTEST_MM = 120
GREYS = np.arange(256)
NOMINAL_CD_M2 = 0.1 + 99.9 * (GREYS / 255) ** 2.2
"""The curve that an uncalibrated monitor is taken to have."""
WORST_ERROR = 0.02
"""A verification that is further off than this share of the range has failed."""
WORST_XY_ERROR = 0.01
"""The same for a chromaticity. Two good instruments differ by about half as much."""
IDENTITY = "identity"
StepsVerdict = Literal["even", "uneven", "unclear"]


class GammaRamp(Settings):
    """The graphics card's table of greys, which night lights and colour profiles change."""

    checksum: str
    """Of the whole table; `identity` if it changes no grey."""
    white: list[int] = Field(min_length=3, max_length=3)
    """The red, green and blue that it sends for white."""
    merged_greys: list[int]
    """Those that have the same green as the grey below, on a link of 8 bits."""

    def __str__(self) -> str:
        if self.checksum == IDENTITY:
            return "the identity"
        return (
            f"not the identity (table {self.checksum}: white is sent as "
            f"{', '.join(map(str, self.white))}, and {len(self.merged_greys)} greys may merge)"
        )


class GreySteps(Settings):
    """Readings of neighbouring greys. Dithering needs the steps between them to be even."""

    grey_levels: list[int]
    readings_cd_m2: list[list[float]]
    """One list for each pass through the greys."""
    verdict: StepsVerdict
    """`unclear` if the readings were too noisy to tell."""


class Verification(Settings):
    """A second pass, through the calibration."""

    date: str
    asked_cd_m2: list[float]
    measured_cd_m2: list[float]
    worst_error: float
    """As a share of the luminance range."""
    steps: GreySteps | None = None
    asked_xy: list[list[float]] | None = None
    """Of the coloured patches, which are the last ones, if the instrument reads chromaticities."""
    measured_xy: list[list[float]] | None = None

    @property
    def worst_xy_error(self) -> float | None:
        if not (self.asked_xy and self.measured_xy):
            return None
        return float(np.hypot(*np.subtract(self.measured_xy, self.asked_xy).T).max())


def _rises(curve: list[float]) -> list[float]:
    if any(later <= earlier for earlier, later in itertools.pairwise(curve)):
        raise ValueError("the curve must rise at every grey level; calibrate again")
    return curve


Curve = Annotated[list[float], Field(min_length=256, max_length=256), AfterValidator(_rises)]
Rows = Annotated[
    list[Annotated[list[float], Field(min_length=3, max_length=3)]],
    Field(min_length=4, max_length=4),
]


class Spectra(Settings):
    """Of each gun alone at full output, in W/(sr·m²·nm)."""

    wavelength_nm: list[float]
    red: list[float]
    green: list[float]
    blue: list[float]
    black: list[float] | None = None


class ColourCalibration(Settings):
    """Written by `psybooth calibrate --colour`."""

    primaries_from: Literal["spectra", "chromaticities"]
    """From chromaticities, the cones' values are only an approximation."""
    cone_fundamentals: Literal["Stockman & Sharpe (2000)"] = "Stockman & Sharpe (2000)"
    xyz: Rows
    """CIE 1931, in cd/m²: what red, green and blue add at full output, and then black."""
    cones_2deg: Rows
    """The same rows as L, M and S, for a field of 2°."""
    cones_10deg: Rows
    additivity_error: float | None = None
    """The most that a grey differs from its guns' sum, as a share of the luminance range."""
    levels: list[float]
    """From 0 to 255."""
    readings_cd_m2: list[list[float]]
    """Of red, green and blue alone, as they were measured. 0 was too dark to read."""
    shares: list[Curve] = Field(min_length=3, max_length=3)
    """Each gun's light at each level, smoothed, from 0 to 1. Stimuli use this."""
    spectra: Spectra | None = None


class Calibration(Settings):
    """Written by `psybooth calibrate`."""

    date: str
    source: str
    """The instrument or file that the readings came from."""
    grey_levels: list[float]
    """From 0 to 255."""
    readings_cd_m2: list[float]
    """As they were measured."""
    curve_cd_m2: Curve
    """The luminance of each grey level, smoothed from the readings. Stimuli use this."""
    gamma_ramp: GammaRamp | None = None
    """As it was when the screen was last measured or verified. Recording needs the same."""
    verification: Verification | None = None
    colour: ColourCalibration | None = None


class Photodiode(Settings):
    """A corner square: white on each frame of a stimulus, and black otherwise."""

    corner: Literal["top-left", "top-right", "bottom-left", "bottom-right"] = "bottom-right"
    size_mm: float = Field(15.0, gt=0, le=100)
    """The square's side."""


Pixels = Annotated[int, Field(ge=64, le=16_384)]


def _not_centimetres(length_mm: float) -> float:
    if length_mm < SHORTEST_MM:
        raise ValueError(f"lengths are in mm, and at least {SHORTEST_MM}; is this in cm?")
    return length_mm


Millimetres = Annotated[float, Field(le=20_000), AfterValidator(_not_centimetres)]


class Monitor(Settings):
    """One monitor in one booth."""

    format_version: int = PROFILE_VERSION
    """Of this file's layout."""
    name: str = Field(min_length=1, max_length=200)
    """Make and model, for the methods paragraph."""
    screen: int = Field(0, ge=0, le=15)
    """0 for the first monitor, 1 for the second."""
    width_px: Pixels
    """The panel's own (native) resolution, in physical pixels."""
    height_px: Pixels
    width_mm: Millimetres
    """Of the lit area."""
    height_mm: Millimetres
    distance_mm: Millimetres
    """From the eye to the screen's centre."""
    refresh_hz: float = Field(ge=20, le=1000)
    photodiode: Photodiode | None = None
    stereo: Stereo | None = None
    """How each eye gets its own picture. Every experiment is then drawn for two eyes."""
    allow_copied_frames: bool | None = None
    """`true` records even where X copies frames to the screen, so that they may tear."""
    calibrations: list[Calibration] = []
    """Oldest first. The last one is used."""

    @field_validator("format_version")
    @classmethod
    def _known(cls, version: int) -> int:
        if version > PROFILE_VERSION:
            raise ValueError("a later psybooth wrote this profile; upgrade to open it")
        return version

    @model_validator(mode="after")
    def _pixels_nearly_square(self) -> Self:
        width, height = self.geometry.pitch_mm
        if not 0.8 < width / height < 1.25:
            raise ValueError(
                f"these sizes make pixels of {width:.3g} × {height:.3g} mm, far from square; "
                "check the four sizes, and that the resolution is the panel's own"
            )
        return self

    @property
    def geometry(self) -> Screen:
        sizes = self.width_px, self.height_px, self.width_mm, self.height_mm
        return Screen(*sizes, self.distance_mm)

    @property
    def calibration(self) -> Calibration | None:
        return self.calibrations[-1] if self.calibrations else None

    @cached_property
    def curve_cd_m2(self) -> NDArray:
        return np.array(self.calibration.curve_cd_m2) if self.calibration else NOMINAL_CD_M2

    @cached_property
    def gun_curves_cd_m2(self) -> NDArray:
        """What a display linearises by: a column for each gun, or the greys' curve for all."""
        if not (colour := self.calibration and self.calibration.colour):
            return self.curve_cd_m2
        return self.curve_cd_m2[0] + np.ptp(self.curve_cd_m2) * np.transpose(colour.shares)

    @cached_property
    def gamut(self) -> Gamut:
        """An uncalibrated monitor, which cannot record, is taken to be sRGB."""
        black, white = self.curve_cd_m2[[0, -1]].tolist()
        if self.calibration is None:
            return Gamut(black, white, srgb_primaries(black, white))
        colour, spaces = self.calibration.colour, (XYZ, *CONES.values())
        return Gamut(black, white, colour and {s: np.array(getattr(colour, s)) for s in spaces})

    def changed(self, **settings: object) -> Monitor:
        return Monitor.model_validate(self.model_dump() | settings)

    def fitted_to(self, width_px: int, height_px: int) -> Monitor:
        """For pilots: the same field of view, or more, on a window of another resolution."""
        if (width_px, height_px) == (self.width_px, self.height_px):
            return self
        pitch_mm = max(self.width_mm / width_px, self.height_mm / height_px)
        return self.changed(
            name=f"{self.name[:150]}, fitted to the window",
            width_px=width_px,
            height_px=height_px,
            width_mm=round(pitch_mm * width_px, 2),
            height_mm=round(pitch_mm * height_px, 2),
        )

    def for_log(self) -> dict[str, Any]:
        """The profile with only the calibration in use."""
        calibration = self.calibration and self.calibration.model_dump(mode="json")
        return self.model_dump(mode="json", exclude={"calibrations"}) | {"calibration": calibration}
