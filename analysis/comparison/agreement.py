"""The rule of Aguilar, Wichmann & Maertens (2017) for whether two thresholds agree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..results import Estimate


def agree(one: NDArray, other: NDArray) -> NDArray:
    """Whether either value lies in the other's interval. Value, low and high are the last axis."""

    def holds(band: NDArray, value: NDArray) -> NDArray:
        return (band[..., 1] <= value) & (value <= band[..., 2])

    both = np.isfinite(one[..., 0]) & np.isfinite(other[..., 0])
    return both & (holds(one, other[..., 0]) | holds(other, one[..., 0]))


def band(estimate: Estimate) -> NDArray:
    """Value, low and high: NaN if not obtainable, infinite where unbounded."""
    ends = np.array(estimate.ci, float)
    value = np.nan if estimate.value is None else estimate.value
    return np.r_[value, np.where(np.isnan(ends), [-np.inf, np.inf], ends)]


@dataclass(frozen=True)
class ThresholdPair:
    """One threshold, as a stimulus level, by each method."""

    standard: float
    dprime: float
    mlds: Estimate
    two_ifc: Estimate

    @property
    def agrees(self) -> bool | None:
        """`None` unless both were obtained."""
        if self.mlds.value is None or self.two_ifc.value is None:
            return None
        return bool(agree(band(self.mlds), band(self.two_ifc)))

    @property
    def widths(self) -> NDArray:
        """Of the MLDS interval and the 2-IFC one."""
        return np.array([high - low for _, low, high in map(band, (self.mlds, self.two_ifc))])

    def to_dict(self) -> dict[str, Any]:
        both = {"mlds": self.mlds.to_dict(), "two_ifc": self.two_ifc.to_dict()}
        return {"standard": self.standard, "dprime": self.dprime, **both, "agrees": self.agrees}
