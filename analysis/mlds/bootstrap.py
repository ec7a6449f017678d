"""The parametric bootstrap, with percentile and BCa intervals."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from ..numerics.binomial import ROUGH, batches, covariance, fit_finite
from ..numerics.intervals import TAILS, Z95
from ..numerics.links import Link
from .design import Design
from .thresholds import Readout

# Past this share of separated draws the bootstrap alone covered only 75–86% in short sessions:
# Firth's estimates are the smallest draws, where they should be the largest.
MOST_SEPARATED = 0.01


@dataclass(frozen=True, eq=False)
class Bootstrap:
    design: Design
    trials: NDArray
    link: Link
    scale: NDArray
    """The fitted ψ, from which the answers were drawn."""
    draws: NDArray
    """The refitted scales, of shape (draws, levels). None is dropped."""
    separated: int
    """How many of them are Firth's estimates."""

    @classmethod
    def draw(
        cls,
        design: Design,
        trials: NDArray,
        link: Link,
        scale: NDArray,
        count: int,
        rng: np.random.Generator,
    ) -> Bootstrap:
        p = link.probability(design.eta(scale))
        draws, separated = np.empty((count, design.n_levels)), 0
        for part in batches(count, len(design), cells=1_000_000):
            # Row by row, so that numpy sets up each binomial distribution once.
            chosen = rng.binomial(trials[:, None], p[:, None], (len(p), part.stop - part.start))
            refits = fit_finite(design, chosen.T, trials, link, start=scale, tolerance=ROUGH)
            draws[part] = refits.values
            separated += int(refits.separated.sum())
        return cls(design, trials, link, scale, draws, separated)

    def scale_intervals(self, method: str) -> NDArray:
        return self._guarded(self.scale, self.draws, np.eye(len(self.scale)), method)

    def normalised_intervals(self, method: str) -> NDArray:
        unit, normalised = np.eye(len(self.scale)), self.scale / self.scale[-1]
        gradients = (unit - normalised[:, None] * unit[-1]) / self.scale[-1]
        # A draw that does not rise at all has no normalised scale, and counts as an extreme one.
        draws = self.draws / self.draws[:, -1:].clip(1e-12)
        draws[:, -1] = 1
        return self._guarded(normalised, draws, gradients, method)

    def threshold_intervals(self, readout: Readout, method: str) -> NDArray:
        """The paper's intervals, of shape (standards, d′s, 2).

        A draw with no threshold is censored: it counts as lying beyond the tested range.
        """
        found = readout.thresholds(self.scale[None])[0]
        parts = batches(len(self.draws), readout.steps)
        draws = np.concatenate([readout.thresholds(self.draws[part]) for part in parts])
        gradients = readout.gradients(found)
        ends = self._intervals(
            found.ravel(), draws.reshape(len(draws), -1), gradients.reshape(found.size, -1), method
        )
        return ends.reshape(*found.shape, 2)

    @cached_property
    def _covariance(self) -> NDArray:
        return covariance(self.design, self.scale[None], self.trials, self.link)[0]

    def _guarded(
        self, estimates: NDArray, draws: NDArray, gradients: NDArray, method: str
    ) -> NDArray:
        """The bootstrap's intervals, stretched to Wald's if too many draws were separated."""
        low, high = self._intervals(estimates, draws, gradients, method).T
        if self.separated > MOST_SEPARATED * len(draws):
            margin = Z95 * np.sqrt((gradients @ self._covariance * gradients).sum(axis=1))
            low, high = np.minimum(low, estimates - margin), np.maximum(high, estimates + margin)
        return np.column_stack([low, high])

    def _intervals(
        self, estimates: NDArray, draws: NDArray, gradients: NDArray, method: str
    ) -> NDArray:
        count, tails = len(draws), np.array(TAILS)[:, None]
        if method == "bca":
            below = (draws < estimates).mean(axis=0) + (draws == estimates).mean(axis=0) / 2
            bias = ndtri(below.clip(0.5 / count, 1 - 0.5 / count))
            z = bias + ndtri(tails)
            tails = ndtr(bias + z / (1 - self._acceleration(gradients) * z).clip(1e-6))
        rank = (np.rint(tails * (count + 1)).astype(int) - 1).clip(0, count - 1)
        return np.sort(draws.T, axis=1)[np.arange(len(estimates)), rank].T

    def _acceleration(self, gradients: NDArray) -> NDArray:
        """A sixth of the score's skewness in the least favourable direction (Efron, 1987)."""
        eta = self.design.eta(self.scale)
        p, q = self.link.probability(eta), self.link.probability(-eta)
        weight = self.design.eta(gradients @ self._covariance) * self.link.density(eta) / (p * q)
        variance = weight**2 @ (self.trials * p * q)
        third_moment = weight**3 @ (self.trials * p * q * (q - p))
        return third_moment / (6 * np.where(variance > 0, variance, 1) ** 1.5)
