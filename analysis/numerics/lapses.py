"""The binomial model with lapses, P = λ/2 + (1 − λ) F(η), on any design matrix.

λ is the share of trials that get a random key. It is fitted as its normal score: the value of a
standard normal variable that has the same rank in the prior.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..inference.observer import lapse_rate
from ..results import Estimate
from .ascent import Peak, ascend
from .binomial import batches
from .design_matrix import DesignMatrix
from .intervals import TAILS
from .links import Link

NO_LAPSES = Estimate.missing("the plain fit assumes that there are no lapses")
OFTEN_WRONG = (
    "even the easiest trials are often answered wrongly, so either many answers are random or the "
    "observer can hardly see the differences"
)
# An observer who sees them plainly errs this often with 10% random answers.
_MOST_EASY_ERRORS = 0.05


def often_wrong_when_easy(
    design: DesignMatrix, link: Link, values: NDArray, lapse: NDArray, weight: NDArray
) -> bool:
    """Whether weighted draws leave little doubt of it, on the easiest trial that was shown."""
    easiest = design.matrix[np.abs(design.eta(weight @ values)).argmax()]
    errors = lapse / 2 + (1 - lapse) * link.probability(-np.abs(values[:, design.free] @ easiest))
    return bool(weight @ (errors < _MOST_EASY_ERRORS) < TAILS[0])


@dataclass(frozen=True, eq=False)
class LapsingModel:
    """Its methods take many values (points, values) and lapse scores (points,).

    The counts are one data set's, or for `scoring` and `mode` a data set for each point.
    """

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

    def mode(
        self, precision: NDArray, start: NDArray | None = None, tolerance: float = 1e-6
    ) -> Peak:
        """Of the free values and the score, under a normal prior on the values with mean 0."""
        design, prior = self.design, np.pad(precision, (0, 1))
        prior[-1, -1] = 1
        chosen, trials = np.atleast_2d(self.chosen, self.trials)

        def objective(at: NDArray, which: NDArray) -> tuple[NDArray, NDArray, NDArray]:
            model = replace(self, chosen=chosen[which], trials=trials[which])
            height, gradient, information = model.scoring(design.anchored(at[:, :-1]), at[:, -1])
            pull = at @ prior
            return height - (pull * at).sum(axis=1) / 2, gradient - pull, information + prior

        start = np.zeros((len(trials), len(prior))) if start is None else start
        return ascend(objective, start, tolerance=tolerance, damping=0)

    def slopes(self, values: NDArray, score: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Each row's P, and its derivatives in η and in the lapse score."""
        eta = self.design.eta(values)
        lapse, above, below = lapse_rate(score[:, None] + [[[0]], [[1e-5]], [[-1e-5]]])
        attentive = self.link.probability(eta)
        p = (lapse / 2 + (1 - lapse) * attentive).clip(1e-15, 1 - 1e-15)
        return p, (1 - lapse) * self.link.density(eta), (0.5 - attentive) * (above - below) / 2e-5

    def scoring(self, values: NDArray, score: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The log-likelihood, with its gradient and information in the free values and score."""
        (p, by_eta, by_score), matrix = self.slopes(values, score), self.design.matrix
        residual = (self.chosen - self.trials * p) / (p * (1 - p))
        weight = self.trials / (p * (1 - p))
        information = np.pad(self.design.gram(weight * by_eta**2), ((0, 0), (0, 1), (0, 1)))
        information[:, -1, :-1] = information[:, :-1, -1] = weight * by_eta * by_score @ matrix
        information[:, -1, -1] = (weight * by_score**2).sum(axis=1)
        return (
            (np.log(p) * self.chosen + np.log1p(-p) * (self.trials - self.chosen)).sum(axis=1),
            np.column_stack([residual * by_eta @ matrix, (residual * by_score).sum(axis=1)]),
            information,
        )
