"""The binomial model with lapses, P = λ/2 + (1 − λ) F(η), on any design matrix.

λ is the share of trials that get a random key. It is fitted as its normal score: the value of a
standard normal variable that has the same rank in the prior.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bayes import lapse_rate
from .binomial import batches
from .design_matrix import DesignMatrix
from .links import Link


@dataclass(frozen=True, eq=False)
class LapsingModel:
    """One data set. Its methods take many values (points, values) and lapse scores (points,)."""

    design: DesignMatrix
    chosen: NDArray
    trials: NDArray
    link: Link

    def log_likelihood(self, values: NDArray, score: NDArray) -> NDArray:
        """In single precision, for the many points of a sampler."""
        free, matrix, half, excess, floor = (
            array.astype(np.float32)
            for array in (
                values[:, self.design.free].clip(-1e6, 1e6),
                self.design.matrix.T,
                self.trials / 2,
                self.chosen - self.trials / 2,
                lapse_rate(score).clip(1e-20, 1)[:, None] / 2,
            )
        )
        total = np.empty(len(values))
        for part in batches(len(values), len(half), cells=30_000):
            eta = free[part] @ matrix
            rare = floor[part] + (1 - 2 * floor[part]) * self.link.tail(np.abs(eta))[0]
            lead = np.copysign(np.float32(1), eta) * excess
            terms = (half - lead) * np.log(rare) + (half + lead) * np.log(1 - rare)
            total[part] = terms.sum(axis=1, dtype=float)
        return total

    def scoring(self, values: NDArray, score: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The log-likelihood, with its gradient and information in the free values and score."""
        eta, matrix = self.design.eta(values), self.design.matrix
        lapse, above, below = (lapse_rate(score + nudge)[:, None] for nudge in (0, 1e-5, -1e-5))
        attentive = self.link.probability(eta)
        p = (lapse / 2 + (1 - lapse) * attentive).clip(1e-15, 1 - 1e-15)
        by_eta = (1 - lapse) * self.link.density(eta)
        by_score = (0.5 - attentive) * (above - below) / 2e-5
        residual = (self.chosen - self.trials * p) / (p * (1 - p))
        weight = self.trials / (p * (1 - p))
        information = np.pad(self.design.gram(weight * by_eta**2), ((0, 0), (0, 1), (0, 1)))
        information[:, -1, :-1] = information[:, :-1, -1] = weight * by_eta * by_score @ matrix
        information[:, -1, -1] = (weight * by_score**2).sum(axis=1)
        return (
            np.log(p) @ self.chosen + np.log1p(-p) @ (self.trials - self.chosen),
            np.column_stack([residual * by_eta @ matrix, (residual * by_score).sum(axis=1)]),
            information,
        )
