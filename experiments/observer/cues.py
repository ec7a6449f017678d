"""A model observer who sees a plane's slant as a weighted mean of two cues."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field, PositiveFloat

from ...analysis.logs.cues import slants
from ..config.settings import Settings


class SlantCues(Settings):
    """For planes, these take the place of `scale` and `sensory_sd`."""

    texture_sd_deg: PositiveFloat
    """The SD of one estimate of slant from texture."""
    disparity_sd_deg: PositiveFloat
    """The same from disparity."""
    texture_weight: float | None = Field(None, ge=0, le=1)
    """Where there are both. If not given it is optimal, which is by the inverse variances."""

    def seen(self, plane: Mapping[str, Any]) -> tuple[float, float]:
        """The mean and the SD of the slant that it sees."""
        texture, disparity = slants(plane)
        if texture is None or disparity is None:
            sd = self.disparity_sd_deg if texture is None else self.texture_sd_deg
            return texture or disparity or 0.0, sd
        optimal = 1 / (1 + (self.texture_sd_deg / self.disparity_sd_deg) ** 2)
        weight = optimal if self.texture_weight is None else self.texture_weight
        sd = math.hypot(weight * self.texture_sd_deg, (1 - weight) * self.disparity_sd_deg)
        return weight * texture + (1 - weight) * disparity, sd
