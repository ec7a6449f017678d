"""QUEST+ (Watson, 2017): show the stimulus whose answer is expected to tell the most."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ...analysis.curves.shapes import CURVES
from ...analysis.errors import InputError
from ...analysis.numerics.binomial import batches
from ...analysis.numerics.dprime import halfway_dprime, z_correct
from ...analysis.numerics.sampling import even_points, normalised, representatives
from ...analysis.psychometric.reference.model import Parameters, SigmoidFamily
from ...analysis.psychometric.sigmoids import sigmoid_named
from .staircase import Outcome, check_outcome

FALSE_ALARM_RATES = 0.02, 0.1, 0.2, 0.35
# The share of random answers that is assumed in choosing trials for a curve.
_RANDOM = 0.04
# In choosing a stimulus, so many sets of parameters stay within this log probability of the best.
_RIVALS, _MOST_FALL = 8, 8.0
_MOST_SETS, _MOST_CELLS = 2**14, 10**7
# In a large table, so many sets, drawn evenly by their weights, stand for all in that choice.
_SETS_FOR_CHOICE = 1024


class Quest:
    """A posterior over sets of parameters that are equally likely at first."""

    def __init__(self, table: NDArray) -> None:
        """`table` is the chance of a correct answer, (set of parameters, stimulus)."""
        self.table, self._entropy = table, np.empty_like(table)
        for rows in batches(len(table), table.shape[1]):
            self._entropy[rows] = _entropy(table[rows])
        self._log_posterior = np.zeros(len(table))
        # Even steps through a regular grid would keep to a few values of one parameter.
        self._shuffled = np.random.default_rng(0).permutation(len(table))

    @property
    def posterior(self) -> NDArray:
        return normalised(self._log_posterior)

    @property
    def _open_posterior(self) -> NDArray:
        """A long run leaves one point of the grid, about which no stimulus could tell more. So the
        posterior is widened until its neighbours count too."""
        heights, rank = self._log_posterior, min(_RIVALS, len(self._log_posterior))
        fall = heights.max() - np.partition(heights, -rank)[-rank]
        return normalised(heights * (_MOST_FALL / max(fall, _MOST_FALL)))

    @property
    def best(self) -> int:
        """The stimulus that leaves the least expected entropy.

        That is the one with the most mutual information, H(E p) − E H(p).
        """
        weight = self._open_posterior
        rows = slice(None)
        if len(weight) > 4 * _SETS_FOR_CHOICE:
            drawn = representatives(weight[None, self._shuffled], _SETS_FOR_CHOICE)
            rows, weight = np.unique(self._shuffled[drawn], return_counts=True)
        weight = np.maximum(weight / weight.sum(), 1e-20).astype(self.table.dtype)
        p, entropy = (weight @ each[rows] for each in (self.table, self._entropy))
        # Rounding settles near ties alike on any machine.
        return int(np.round(_entropy(p.astype(float)) - entropy, 12).argmax())

    def learn(self, p: NDArray, credit: float) -> None:
        """From an answer that was correct (1) or wrong (0), given its chance under each set."""
        p = np.ascontiguousarray(p)
        log_likelihood = credit * np.log(p) + (1 - credit) * np.log(1 - p)
        self._log_posterior = self._log_posterior + log_likelihood


class CurveQuest(Quest):
    """Chooses a condition and a level together, to measure a curve over the conditions."""

    def __init__(
        self, kind: str, values: Sequence[float], levels: Sequence[float], afc: int
    ) -> None:
        """`values` are the conditions', and `levels` are linear."""
        self._stimuli = list(itertools.product(range(len(values)), sorted(set(levels))))
        vars(self).update(vars(_before_any_trial(kind, tuple(values), tuple(self._stimuli), afc)))

    @property
    def stimulus(self) -> tuple[int, float]:
        """The next condition's number, and the level."""
        return self._stimuli[self.best]

    def update(self, condition: int, level: float, correct: int) -> None:
        self.learn(self.table[:, self._stimuli.index((condition, level))], correct)


@lru_cache(maxsize=1)
def _before_any_trial(kind: str, values: tuple, stimuli: tuple, afc: int) -> Quest:
    """Every simulated run of a block begins with the same table, which is never changed."""
    condition, level = np.transpose(stimuli)
    x = np.asarray(values, float)[condition.astype(int)]
    curve = CURVES[kind](x, level, halfway_dprime(afc))
    # The sets are spread evenly over the priors of the fit, and are as many as memory allows.
    sets = min(_MOST_SETS, 2 ** int(np.log2(_MOST_CELLS / len(x))))
    points = ndtri(even_points(len(curve.parameters), sets))
    table = np.empty((sets, len(x)), np.float32)
    for rows in batches(sets, len(x)):
        attentive = ndtr(z_correct(curve.dprime(points[:, rows], x, level), afc))
        table[rows] = (_RANDOM / afc + (1 - _RANDOM) * attentive).T
    return Quest(table)


class QuestPlus(Quest):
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
        only_threshold: bool = False,
    ) -> None:
        """`thresholds` and `widths` are the grid, on the sigmoid's axis.

        With `only_threshold`, each level is the one that most lowers the threshold's expected
        variance, and no trials are spent on the width for its own sake.
        """
        self._only_threshold = only_threshold
        self._model = SigmoidFamily(sigmoid_named(sigmoid))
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
        super().__init__(self._probability(self._levels[:, None]).T.copy())

    @property
    def level(self) -> float:
        """The level for the next trial."""
        if not self._only_threshold:
            return float(self._levels[self.best])
        weight, threshold = self._open_posterior, self._grid.threshold
        p, shared = [weight, weight * (threshold - weight @ threshold)] @ self.table
        gain = shared**2 / (p * (1 - p))
        # Rounding settles near ties alike on any machine.
        return float(self._levels[np.round(gain / (gain.max() or 1), 9).argmax()])

    @property
    def threshold(self) -> float:
        """The posterior mean. A session's report refits the trials with the full model."""
        return float(self._model.sigmoid.to_level(self.posterior @ self._grid.threshold))

    def update(self, level: float, outcome: Outcome) -> None:
        """Take in the answer at any level, listed or not."""
        check_outcome(outcome)
        self.learn(self._probability(level), self._credit[outcome])

    def _probability(self, level: ArrayLike) -> NDArray:
        p = self._model.probability(self._model.sigmoid.to_axis(level), self._grid)
        return np.clip(p, 1e-12, 1 - 1e-12)


def _entropy(p: NDArray) -> NDArray:
    return -p * np.log(p) - (1 - p) * np.log(1 - p)
