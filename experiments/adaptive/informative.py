"""Choosing, from a fixed set of trials, those that say most about a scale."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ...analysis.numerics.design_matrix import DesignMatrix
from ...analysis.numerics.lapses import LapsingModel
from ...analysis.numerics.links import PROBIT

# A trial's chance is its gain to this power: high enough to be efficient, low enough to vary.
_GREED = 24
# A trial is not repeated within this many, or a quarter of the design if that is fewer.
SPACING = 4
# A lapse rate that seems to be near 0 would never be looked for, so the rule takes it to be at
# least that of this normal score, 4%.
_LEAST_LAPSE_SCORE = 0.5


class InformativeTrials:
    """The rule for `count` sessions in step. Its state is the counts and the last few trials.

    `precision` is the prior's, for the design's free values. The rule lowers the summed variance of
    `wanted` @ those values, after an `opening` number of trials that are random and all different.
    """

    def __init__(
        self,
        design: DesignMatrix,
        precision: NDArray,
        wanted: NDArray,
        opening: int,
        count: int = 1,
    ) -> None:
        self.design, self._precision, self._wanted, self._opening = (
            design,
            precision,
            wanted,
            opening,
        )
        self.trials = np.zeros((count, len(design)), int)
        self.chosen = np.zeros_like(self.trials)
        self._last_shown = np.full_like(self.trials, -SPACING)
        self._done = 0

    def update(self, rows: NDArray, responses: NDArray) -> None:
        cells = np.arange(len(rows)), rows
        self._done += 1
        self.trials[cells] += 1
        self.chosen[cells] += responses
        self._last_shown[cells] = self._done

    def propose(
        self, rng: np.random.Generator, start: NDArray | None = None
    ) -> tuple[NDArray, NDArray | None]:
        """Each session's next row, and the fits behind the choice, which can `start` the next."""
        weights, fits = (self.trials == 0) * 1.0, None
        if (opened := np.count_nonzero(self.trials, axis=1) >= self._opening).any():
            gain, fits = self._gain(start)
            gain *= self._done - self._last_shown >= min(SPACING, len(self.design) // 4)
            weights[opened] = ((gain / gain.max(axis=1, keepdims=True)) ** _GREED)[opened]
        cumulative = weights.cumsum(axis=1)
        drawn = rng.random(len(weights)) * cumulative[:, -1]
        return (cumulative > drawn[:, None]).argmax(axis=1), fits

    def _gain(self, start: NDArray | None) -> tuple[NDArray, NDArray]:
        """How far one more trial of each row would lower the variance.

        With covariance C and a trial's information jj′, C falls by Cjj′C / (1 + j′Cj). The lapse
        rate is one of the parameters, so an easy trial is chosen when doubt about it costs most.
        """
        design, model = self.design, LapsingModel(self.design, self.chosen, self.trials, PROBIT)
        peak = model.mode(self._precision, start, tolerance=1e-3)
        at = peak.at + peak.step
        score = np.maximum(at[:, -1], _LEAST_LAPSE_SCORE)
        p, by_eta, by_lapse = model.slopes(design.anchored(at[:, :-1]), score)
        j = np.concatenate([by_eta[..., None] * design.matrix, by_lapse[..., None]], axis=2)
        j /= np.sqrt(p * (1 - p))[..., None]
        information = (j * self.trials[..., None]).swapaxes(1, 2) @ j
        information[:, :-1, :-1] += self._precision
        information[:, -1, -1] += 1
        moved = j @ np.linalg.inv(information)
        benefit = ((moved[..., :-1] @ self._wanted.T) ** 2).sum(axis=2)
        return benefit / (1 + (moved * j).sum(axis=2)), at
