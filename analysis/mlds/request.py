"""The thresholds that a user asks for, and the answer or the reason for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..inference.standards import StandardThreshold
from ..results import Estimate
from .spline import Spline
from .thresholds import COARSE, FINE, Readout

MAX_STANDARDS, MAX_DPRIMES = 100, 40
_DEFAULT_STANDARDS = 6


@dataclass(frozen=True, eq=False)
class ThresholdRequest:
    spline: Spline
    standards: NDArray
    dprimes: NDArray
    factor: float

    @classmethod
    def of(
        cls,
        spline: Spline,
        standards: Sequence[float] | None,
        dprimes: Sequence[float],
        factor: float,
    ) -> ThresholdRequest:
        inner = spline.levels[1:-1]
        spaced = inner[np.linspace(0, len(inner) - 1, _DEFAULT_STANDARDS).round().astype(int)]
        at = _distinct("standards", spaced if standards is None else standards, MAX_STANDARDS)
        signed = _distinct("dprimes", dprimes, MAX_DPRIMES)
        if not signed.all():
            raise InputError("dprimes must not include 0, which is the standard itself")
        if (signed > 0).all():
            signed = np.r_[-signed[::-1], signed]
        return cls(spline, at, signed, factor)

    @property
    def inside(self) -> NDArray:
        low, high = self.spline.levels[[0, -1]]
        return self.standards[(self.standards >= low) & (self.standards <= high)]

    def readout(self, steps: int = COARSE) -> Readout:
        return Readout(self.spline, self.inside, self.dprimes, self.factor, steps)

    def read(
        self, scale: NDArray, ends: NDArray, withheld: str | None, doubt: str | None
    ) -> list[StandardThreshold]:
        """Every threshold of one scale, with the intervals `ends`. A `doubt` makes them rough."""
        values = self.readout(FINE).thresholds(scale[None])[0]
        both = np.concatenate([values[..., None], ends], axis=-1)
        rows = dict(zip(self.inside.tolist(), both, strict=True))
        low, high = self.spline.levels[[0, -1]]

        def estimate(standard: float, column: int) -> Estimate:
            if withheld:
                return Estimate.missing(withheld)
            if standard not in rows:
                return Estimate.missing(f"the standard is outside the tested {low:g} to {high:g}")
            found = Estimate.of(*rows[standard][column])
            if found.value is not None:
                return replace(found, reason=doubt)
            end, level = ("lowest", low) if self.dprimes[column] < 0 else ("highest", high)
            return Estimate(None, found.ci, f"this d′ is not reached by the {end} level, {level:g}")

        return [
            StandardThreshold(standard, dprime, estimate(standard, column))
            for standard in self.standards.tolist()
            for column, dprime in enumerate(self.dprimes.tolist())
        ]


def _distinct(name: str, numbers: ArrayLike, most: int) -> NDArray:
    values = np.unique(np.asarray(numbers, float))
    if not np.isfinite(values).all():
        raise InputError(f"{name} must be finite numbers, not {numbers!r}")
    if len(values) > most:
        raise InputError(f"at most {most} {name} can be asked for, not {len(values):,}")
    return values
