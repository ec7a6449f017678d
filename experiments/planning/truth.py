"""What a fit should find, worked out from the model observer that made its data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ...analysis.logs.tasks import CLASSIFY, CLASSIFY_TERNARY, TWO_PRESENTATION
from ...analysis.numerics.dprime import halfway_dprime
from ...analysis.results import Quantity
from ..config import Experiment
from ..observer import ModelObserver
from ..tasks.block import Block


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
    adaptive: bool = False
    """If so, which levels get a d′ of their own differs from one session to the next."""
    long_run: Mapping[tuple, Any] | None = None
    """For an observer who varies from trial to trial: the values, by standard and quantity."""

    def of(self, quantity: Quantity, standard: float | None) -> float:
        """NaN for a quantity that the observer does not define. `standard` is that of the fit."""
        true = self._closed_form(quantity, standard)
        if self.long_run is None or np.isnan(true):
            return true
        return self.long_run.get((standard, quantity.key), np.nan)

    def _closed_form(self, quantity: Quantity, standard: float | None) -> float:
        name, observer = quantity.kind.name, self.observer
        if self.own and np.isfinite(true := self.own(observer, quantity)):
            return true
        level = quantity.level if standard is None else standard
        origin = self.blank if level is None else level
        classifies = self.format in CLASSIFY.formats

        level_at = partial(self._level_at, observer.pse if classifies else origin)
        if name == "jnd":
            # A classification rests on one sensory draw, and a comparison on two.
            quartile = ndtri(0.75) * (1 if classifies else np.sqrt(2))
            return abs(level_at(quartile) - level_at(-quartile)) / 2
        if self.format == CLASSIFY_TERNARY:
            low, high = observer.delta1, observer.delta2
            known = {
                "pse": level_at((low + high) / 2),
                "indecision_width": level_at(high) - level_at(low),
            }
            return known.get(name, np.nan)
        if classifies:
            return observer.pse if name == "pse" else np.nan
        if name == "threshold" and quantity.dprime is not None:
            return level_at(quantity.dprime)
        if name == "threshold" and quantity.main and level is None:
            return self.threshold
        if name in ("delta1", "delta2"):
            return getattr(observer, name)
        if level is None:
            return np.nan
        if name == "pse":
            return level_at(0)
        if name == "dl":
            return level_at(np.sqrt(2) * ndtri(0.75)) - level_at(0)
        if name == "scale_dprime" and level > self.low:
            return float(observer.dprime(self.low, level))
        if name == "scale_normalised" and self.low < level < self.high:
            start, here, end = observer.scale([self.low, level, self.high])
            return float((here - start) / (end - start))
        if name in ("dprime", "az") and not self.adaptive:
            dprime = float(observer.dprime(self.blank, level))
            return dprime if name == "dprime" else float(ndtr(dprime / np.sqrt(2)))
        return np.nan

    @cached_property
    def threshold(self) -> float:
        """Halfway from chance to all correct, in a forced choice."""
        if self.format not in ("2afc", "choice"):
            return np.nan
        return self._level_at(self.blank, halfway_dprime(self.alternatives))

    @cached_property
    def _level_at(self) -> Callable[[float, float], float]:
        """Every simulated session asks for the same levels."""
        return cache(self._crossing)

    def _crossing(self, standard: float, dprime: float) -> float:
        """The crossing nearest to the standard."""
        observer, shift = self.observer, 0.0
        grid = self.low + (self.high - self.low) * np.linspace(0, 1, 4001) ** 2
        if self.format == "choice":
            reached, standard = observer.scale(grid) / observer.sd(grid), self.low
        elif self.format in CLASSIFY.formats:
            reached = (observer.scale(grid) - observer.scale(standard)) / observer.sd(grid)
        else:
            shift = observer.standard_shift if self.format in TWO_PRESENTATION.formats else 0.0
            reached = observer.dprime(standard, grid, shift)
        # An observer's d′ is above 0 for a signal under its blank too. That of a threshold is not.
        excess = reached - (abs(dprime) if self.format in ("yes-no", "rating") else dprime)
        at = np.flatnonzero(np.diff(excess > 0))
        levels = grid[at] - excess[at] * np.diff(grid)[at] / np.diff(excess)[at]
        if not shift:
            levels = levels[(levels - standard) * dprime >= 0]
        return float(levels[np.abs(levels - standard).argmin()]) if len(levels) else np.nan


def truths_of(experiment: Experiment, observers: list[ModelObserver]) -> dict[str, Truth]:
    """For each condition of an experiment of one block, by its name in the log."""
    (block,) = experiment.blocks
    conditions, truths = experiment.conditions(block.label), {}
    low, *_, high = listed_levels(block) * 2
    for i, observer in enumerate(observers):
        name = experiment.condition_name(1, i)
        truths[name] = Truth(
            observer,
            getattr(block, "blank_level", 0),
            low,
            high,
            block.format,
            len(block.responses),
            block.true_value,
            conditions[name].get("settings", {}),
            adaptive=bool(getattr(block, "adaptive", None)),
        )
    return truths


def listed_levels(block: Block) -> list[float]:
    """Every level that the block's constant stimuli show, blanks included, in order."""
    trials = block.constant_pass(0, np.random.default_rng(0))
    intervals = (each for fields in trials for each in block.intervals(block.variants[0], fields))
    return sorted({shown.level for interval in intervals for shown in interval})
