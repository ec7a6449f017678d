"""The scale on which a quantity is averaged and compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..results import LEVEL, Estimate, Quantity


@dataclass(frozen=True)
class Scaling:
    """Values as they are, or the logarithms of their distances from an origin."""

    log: bool = False
    origin: float = 0.0
    side: int = 1

    @classmethod
    def of(cls, q: Quantity, log_axis: bool, values: Sequence[float]) -> Scaling:
        """The first that suits the quantity, and on which all the values have a place."""
        suited = []
        if q.kind.scale == LEVEL and q.dprime and q.level is not None:
            # What varies between observers is how far a threshold lies from its standard.
            suited.append(cls(True, q.level, 1 if q.dprime > 0 else -1))
        if q.kind.scale == "log" or (q.kind.scale == LEVEL and log_axis):
            suited.append(cls(True))
        return next((each for each in suited if np.isfinite(each.onto(values)).all()), cls())

    def onto(self, values: ArrayLike) -> NDArray:
        values = np.asarray(values, float)
        if not self.log:
            return values
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(self.side * (values - self.origin), 0))

    def back(self, value: float, low: float, high: float) -> Estimate:
        if not self.log:
            return Estimate.of(value, low, high)
        with np.errstate(over="ignore"):
            value, *ends = self.origin + self.side * np.exp([value, low, high])
        return Estimate.of(value, *ends[:: self.side])
