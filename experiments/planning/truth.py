"""What a fit should find, worked out from the model observer that made its data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ...analysis.results import Quantity
from ...analysis.sdt.conversions import dprime_from_proportion_correct
from ..observer import ModelObserver


@dataclass(frozen=True)
class Truth:
    observer: ModelObserver
    blank: float
    low: float
    high: float
    """The range of the levels shown. A threshold beyond it has no true value here."""
    format: str = ""
    alternatives: int = 2
    own: Callable[[ModelObserver, Quantity], float] | None = None
    """The task's `true_value`."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What the condition set."""

    def of(self, quantity: Quantity, standard: float | None) -> float:
        """NaN for a quantity that the observer does not define. `standard` is that of the fit."""
        name, observer = quantity.kind.name, self.observer
        if self.own and np.isfinite(true := self.own(observer, quantity)):
            return true
        level = quantity.level if standard is None else standard
        origin = self.blank if level is None else level

        level_at = partial(self._level_at, origin)
        if self.format == "classify" and name not in ("pse", "jnd"):
            return np.nan
        if name in ("threshold", "curve_threshold") and quantity.dprime is not None:
            return level_at(quantity.dprime)
        if self.format == "classify":
            upper, lower = (self._level_at(observer.pse, ndtri(p)) for p in (0.75, 0.25))
            return observer.pse if name == "pse" else (upper - lower) / 2
        if (
            (name == "curve_threshold" or (name == "threshold" and quantity.main))
            and self.format in ("2afc", "choice")
            and level is None
        ):
            halfway = (1 + 1 / self.alternatives) / 2
            return level_at(float(dprime_from_proportion_correct(halfway, self.alternatives)))
        if name in ("delta1", "delta2"):
            return getattr(observer, name)
        if level is None:
            return np.nan
        if name == "pse":
            return level_at(0, observer.standard_shift)
        if name == "dl":
            shift = observer.standard_shift
            return level_at(np.sqrt(2) * ndtri(0.75), shift) - level_at(0, shift)
        if name == "scale_dprime" and level > self.low:
            return float(observer.dprime(self.low, level))
        if name == "scale_normalised" and self.low < level < self.high:
            start, here, end = observer.scale([self.low, level, self.high])
            return float((here - start) / (end - start))
        if name in ("dprime", "az"):
            dprime = float(observer.dprime(self.blank, level))
            return dprime if name == "dprime" else float(ndtr(dprime / np.sqrt(2)))
        return np.nan

    @cached_property
    def _level_at(self) -> Callable[..., float]:
        """Every simulated session asks for the same levels."""
        return cache(self._crossing)

    def _crossing(self, standard: float, dprime: float, shift: float = 0.0) -> float:
        """The crossing nearest to the standard."""
        grid = self.low + (self.high - self.low) * np.linspace(0, 1, 4001) ** 2
        excess = self.observer.dprime(standard, grid, shift) - dprime
        if self.format == "choice":
            excess, standard = self.observer.scale(grid) / self.observer.sd(grid) - dprime, self.low
        at = np.flatnonzero(np.diff(excess > 0))
        levels = grid[at] - excess[at] * np.diff(grid)[at] / np.diff(excess)[at]
        levels = levels[(levels - standard) * dprime >= 0] if not shift else levels
        return float(levels[np.abs(levels - standard).argmin()]) if len(levels) else np.nan
