"""QUEST+ (Watson, 2017): show the level whose answer is expected to tell the most."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...analysis.errors import InputError
from ...analysis.psychometric.model import Model, Parameters
from ...analysis.psychometric.sigmoids import sigmoid_named
from .staircase import Outcome, check_outcome

FALSE_ALARM_RATES = 0.02, 0.1, 0.2, 0.35


class QuestPlus:
    """A posterior over threshold and width on a grid with a flat prior. Higher levels are easier.

    `guess` is the chance of a correct answer with no signal. `None` is for yes/no, where "correct"
    means a yes and that chance is unknown. An undecided answer counts as a guess: `guess` of a
    correct answer and the rest of a wrong one, or wholly wrong where `guess` is `None`.
    """

    def __init__(
        self,
        *,
        levels: Sequence[float],
        guess: float | None,
        lapse: float = 0.02,
        sigmoid: str = "normal",
        thresholds: ArrayLike | None = None,
        widths: ArrayLike | None = None,
    ) -> None:
        """`thresholds` and `widths` are the grid, on the sigmoid's axis."""
        self._model = Model(sigmoid_named(sigmoid))
        self._levels = np.unique(np.asarray(levels, float))
        position = self._model.sigmoid.to_axis(self._levels)
        if not len(position) or not np.isfinite(position).all():
            raise InputError("QUEST+ needs finite levels, and for a Weibull ones above 0")
        if not (0 <= (guess or 0) <= 0.5 and 0 <= lapse < 0.5):
            raise InputError("QUEST+ needs guess and lapse rates from 0 to 0.5")
        spread = np.ptp(position) or 1.0
        grid = np.meshgrid(
            np.linspace(position[0], position[-1], 61) if thresholds is None else thresholds,
            spread * np.geomspace(0.1, 1.5, 9) if widths is None else widths,
            FALSE_ALARM_RATES if guess is None else guess,
        )
        threshold, width, guesses = (axis.ravel() for axis in grid)
        self._grid = Parameters(threshold, width, lapse, guesses)
        self._credit = {"correct": 1.0, "wrong": 0.0, "undecided": guess or 0.0}
        self._p = self._probability(self._levels[:, None])
        self._entropy = _entropy(self._p)
        self._log_posterior = np.zeros(len(threshold))
        self._log_likelihoods: dict[tuple[float, str], NDArray] = {}

    @property
    def level(self) -> float:
        """The level for the next trial.

        Least expected entropy of the posterior is most mutual information, H(E p) − E H(p).
        """
        # einsum sums in one order on any number of threads, and rounding settles near ties alike.
        posterior = self._posterior()
        p, entropy = (np.einsum("lg,g->l", a, posterior) for a in (self._p, self._entropy))
        return float(self._levels[np.round(_entropy(p) - entropy, 12).argmax()])

    @property
    def threshold(self) -> float:
        """The posterior mean. A session's report refits the trials with the full model."""
        return float(self._model.sigmoid.to_level(self._posterior() @ self._grid.threshold))

    def update(self, level: float, outcome: Outcome) -> None:
        """Take in the answer at any level, listed or not."""
        if (level, outcome) not in self._log_likelihoods:
            check_outcome(outcome)
            p, credit = self._probability(level), self._credit[outcome]
            self._log_likelihoods[level, outcome] = credit * np.log(p) + (1 - credit) * np.log1p(-p)
        self._log_posterior += self._log_likelihoods[level, outcome]

    def _probability(self, level: ArrayLike) -> NDArray:
        p = self._model.probability(self._model.sigmoid.to_axis(level), self._grid)
        return np.clip(p, 1e-12, 1 - 1e-12)

    def _posterior(self) -> NDArray:
        density = np.exp(np.maximum(self._log_posterior - self._log_posterior.max(), -200))
        return density / density.sum()


def _entropy(p: NDArray) -> NDArray:
    return -p * np.log(p) - (1 - p) * np.log1p(-p)
