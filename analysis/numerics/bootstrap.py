"""The parametric bootstrap of a binomial model, with percentile and BCa intervals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from .binomial import ROUGH, Fits, batches, covariance, maximise, scoring_step
from .design_matrix import DesignMatrix
from .intervals import TAILS
from .links import Link


@dataclass(frozen=True, eq=False)
class Bootstrap:
    design: DesignMatrix
    trials: NDArray
    link: Link
    values: NDArray
    """The fit from which the answers were drawn."""
    refits: Fits
    """By maximum likelihood, as in R. None is dropped."""

    @classmethod
    def draw(
        cls,
        design: DesignMatrix,
        trials: NDArray,
        link: Link,
        values: NDArray,
        count: int,
        rng: np.random.Generator,
    ) -> Bootstrap:
        p, parts = link.probability(design.eta(values)), []
        for part in batches(count, len(design), cells=1_000_000):
            # Row by row, so that numpy sets up each binomial distribution once.
            chosen = rng.binomial(trials[:, None], p[:, None], (len(p), part.stop - part.start))
            start = scoring_step(design, chosen.T, trials, link, values)
            found = maximise(design, chosen.T, trials, link, start=start, tolerance=ROUGH)
            parts.append(vars(found).values())
        refits = Fits(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(design, trials, link, values, refits)

    def value_intervals(self, method: str, own_escape: NDArray) -> NDArray:
        """A value that can grow for ever in a refit counts as infinite there.

        `own_escape` is the direction in which the data's own fit can.
        """
        escape = self.refits.escape
        draws = np.where(escape == 0, self.refits.values, np.copysign(np.inf, escape))
        ends = self.intervals(self.values, draws, np.eye(len(self.values)), method)
        # BCa would take many infinite draws for a bias, and move the end below them.
        escaping = np.column_stack([(escape < 0).mean(axis=0), (escape > 0).mean(axis=0)])
        escaping += np.column_stack([own_escape < 0, own_escape > 0])
        return np.where(escaping > TAILS[0], [-np.inf, np.inf], ends)

    def intervals(
        self, estimates: NDArray, draws: NDArray, gradients: NDArray, method: str
    ) -> NDArray:
        """(estimates, 2), for any functions of the values, given their gradients."""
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
        eta = self.design.eta(self.values)
        spread = covariance(self.design, self.values[None], self.trials, self.link)[0]
        p, q = self.link.probability(eta), self.link.probability(-eta)
        weight = self.design.eta(gradients @ spread) * self.link.density(eta) / (p * q)
        variance = weight**2 @ (self.trials * p * q)
        third_moment = weight**3 @ (self.trials * p * q * (q - p))
        return third_moment / (6 * np.where(variance > 0, variance, 1) ** 1.5)
