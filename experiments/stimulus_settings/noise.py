"""White, binary and band-pass noise, still or dynamic."""

from __future__ import annotations

import math
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ...stimuli.geometry import Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.noise import PEAKS, band_pass, checks
from ..config.measure import Measure
from .base import Contrast, Degrees, Draw, check_film_size, check_frequency, check_pixels
from .windowed import Windowed, WindowShape

_BAND = ("frequency_cpd", "bandwidth_octaves", "orientation_deg", "orientation_range_deg")


class Noise(Windowed):
    """A new sample on every presentation."""

    label: ClassVar[str] = "noise"
    default_vary: ClassVar[str] = "contrast"

    kind: Literal["noise"]
    contrast: Annotated[Contrast, Measure("RMS contrast", scale="log10")] = None
    """RMS contrast, before the window. The level, unless `vary` names another setting."""
    pattern: Literal["white", "binary", "band-pass"] = "white"
    """White checks are Gaussian, and binary ones are light or dark."""
    window: WindowShape = "square"
    """A Gaussian takes `sd_deg`. The others take `size_deg`, and may have a soft edge."""
    check_deg: Annotated[Degrees, Measure("Check size", scale="log10")] = 0.1
    """The side of one square of white or binary noise."""
    frequency_cpd: Annotated[float, Measure("Centre frequency", scale="log10")] = Field(2.0, gt=0)
    """The geometric centre of the band."""
    bandwidth_octaves: float = Field(1.0, gt=0, le=10)
    """The band's whole width. The spectrum is flat inside it, and empty outside."""
    orientation_deg: float = 0.0
    """The centre of the band's orientations. 0 is vertical stripes; it grows clockwise."""
    orientation_range_deg: float = Field(180.0, gt=0, le=180)
    """The whole range of the band's orientations. 180 has them all."""
    fresh_every_frames: Annotated[int | None, Measure("Frames a sample")] = Field(None, ge=1)
    """Show a new sample after so many frames. If not given, the noise is still."""

    @model_validator(mode="after")
    def _settings_suit_the_pattern(self) -> Self:
        if self.pattern != "band-pass":
            self._refuse(*_BAND, because="the `pattern` is not band-pass")
        else:
            self._refuse("check_deg", because="band-pass noise has no checks")
        if self.orientation_range_deg == 180:
            self._refuse("orientation_deg", because="`orientation_range_deg` has all orientations")
        peak = PEAKS[self.pattern]
        if (self.contrast or 0) * peak > 1:
            raise ValueError(
                f"the peaks of {self.pattern} noise reach {peak:.3g} times its RMS contrast, so "
                f"{self.contrast:g} needs negative light; keep it under {1 / peak:.3g}"
            )
        return self

    @property
    def interpolated_over(self) -> int:
        """Two would weaken a band's high frequencies, and more would make a check's edges ring."""
        return 8 if self.pattern == "band-pass" else 2

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        box, x, y = self._field(screen, position_deg, self.extent_deg, self.extent_deg)
        every = self.fresh_every_frames
        count = math.ceil(draw.film_frames / every) if every else 1
        rng, is_of_a_film = draw.rng, bool(every) and draw.only is not None
        if every and draw.only is not None:
            count, rng = 1, np.random.default_rng([int(rng.integers(2**32)), draw.only // every])
        check_film_size(count * x.size)
        if self.pattern == "band-pass":
            reach = 2 ** (self.bandwidth_octaves / 2)
            check_frequency(screen, "the top of the noise's band", self.frequency_cpd * reach)
            samples = band_pass(
                x,
                y,
                band_cpd=(self.frequency_cpd / reach, self.frequency_cpd * reach),
                orientation_deg=self.orientation_deg,
                orientation_range_deg=self.orientation_range_deg,
                count=count,
                rng=rng,
            )
        else:
            check_pixels(screen, "check_deg", self.check_deg)
            binary = self.pattern == "binary"
            samples = checks(x, y, check_deg=self.check_deg, binary=binary, count=count, rng=rng)
        rms_cd_m2 = self.background_cd_m2 * (self.contrast or 0) * self._window(x, y)
        samples *= rms_cd_m2.astype(np.float32)
        peak = PEAKS[self.pattern] * rms_cd_m2
        return Layer(
            box, samples, every or 1, limits_cd_m2=(-peak, peak), is_of_a_film=is_of_a_film
        )
