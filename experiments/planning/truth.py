"""What a fit should find, worked out from the model observer that made its data."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...analysis.results import Quantity
from ..observer import ModelObserver

_DPRIME = re.compile(r"d′ ([+−-]?[\d.]+)")


@dataclass(frozen=True)
class Truth:
    observer: ModelObserver
    blank: float
    low: float
    high: float
    """The range of the levels shown. A threshold beyond it has no true value here."""
    log_axis: bool

    def of(self, analysis: str, standard: float | None, quantity: Quantity) -> float:
        """NaN for a quantity that the observer does not define."""
        name, level, observer = quantity.name.partition(" ")[0], quantity.level, self.observer
        if analysis == "indecision":
            return self._indecision(name, standard)
        if name == "threshold" and (found := _DPRIME.fullmatch(quantity.performance or "")):
            origin, dprime = self.blank if level is None else level, found[1].replace("−", "-")
            return self._level_at(origin, float(dprime))
        if level is None:
            return np.nan
        if name == "pse":
            return self._level_at(level, 0, observer.standard_shift)
        if analysis == "mlds" and name == "scale_dprime" and level > self.low:
            return float(observer.dprime(self.low, level))
        if analysis == "mlds" and name == "scale_normalised" and self.low < level < self.high:
            start, here, end = observer.scale([self.low, level, self.high])
            return float((here - start) / (end - start))
        if analysis == "sdt" and name in ("dprime", "az"):
            dprime = float(observer.dprime(self.blank, level))
            return dprime if name == "dprime" else float(ndtr(dprime / np.sqrt(2)))
        return np.nan

    def _indecision(self, name: str, standard: float | None) -> float:
        def on_axis(proportion: float) -> float:
            origin, shift = (
                self.blank if standard is None else standard,
                self.observer.standard_shift,
            )
            level = self._level_at(origin, np.sqrt(2) * ndtri(proportion), shift)
            return float(np.log10(level)) if self.log_axis else level

        if name in ("delta1", "delta2"):
            return getattr(self.observer, name)
        if name == "dl":
            return on_axis(0.75) - on_axis(0.5)
        return (
            on_axis({"threshold": 0.84, "pse": 0.5}[name])
            if name in ("threshold", "pse")
            else np.nan
        )

    def _level_at(self, standard: float, dprime: float, shift: float = 0.0) -> float:
        """The crossing nearest to the standard."""
        grid = self.low + (self.high - self.low) * np.linspace(0, 1, 4001) ** 2
        excess = self.observer.dprime(standard, grid, shift) - dprime
        at = np.flatnonzero(np.diff(excess > 0))
        levels = grid[at] - excess[at] * np.diff(grid)[at] / np.diff(excess)[at]
        levels = levels[(levels - standard) * dprime >= 0] if not shift else levels
        return float(levels[np.abs(levels - standard).argmin()]) if len(levels) else np.nan
