"""2-IFC trials placed by the joint model: the pair that says most about all the thresholds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...analysis.numerics.bayes import beside, derivatives
from ...analysis.psychometric.discrimination.model import JointModel
from ...analysis.psychometric.discrimination.pairs import Pairs

_DPRIMES = 0.5, 1.0, 2.0
# A pair's chance is its gain to this power: high enough to be efficient, low enough to vary.
_GREED = 16
# A known scale multiplies the prior's SDs by this. The two tasks need not agree, and the 2-IFC
# trials must be able to show that.
_DOUBT_OF_A_SCALE = 0.4


class AdaptivePairs:
    """Lowers the summed variance of the thresholds' log distances, at the posterior's mode."""

    def __init__(
        self,
        pairs: Sequence[tuple[float, float]],
        scale: Mapping[float, float] | None = None,
    ) -> None:
        """`pairs` are the standards and tests to choose from, and `scale` has d′ at some levels."""
        self._pairs = sorted(set(pairs))
        self._rows = {pair: 2 * index for index, pair in enumerate(self._pairs)}
        standard, level = np.repeat(self._pairs, 2, axis=0).T
        order = np.resize([1, -1], len(level)) * np.sign(level - standard)
        counts = Pairs(standard, level, np.zeros(len(level)), np.zeros(len(level)), order)
        model = JointModel.of(standard, level)
        if scale:
            levels, dprimes = np.transpose(sorted(scale.items()))
            model = model.centred_on(levels, dprimes, _DOUBT_OF_A_SCALE)
        self._model, self._data = model, model.data(counts)
        distance = np.abs(model.to_axis(level) - model.to_axis(standard))
        wanted = [
            (at, sign * dprime, distance[rows].max())
            for at, sign, rows in counts.sides()
            for dprime in _DPRIMES
        ]
        self._standards, self._dprimes, self._reach = np.transpose(wanted)
        self._peak = self._data.mode(steps=0)

    def propose(self, test_position: int, rng: np.random.Generator) -> tuple[float, float]:
        """The next standard and test. This changes no state."""
        at, rows = self._peak.at, slice(test_position - 1, None, 2)
        covariance = np.linalg.inv(self._peak.information[0])
        p, slopes = (each[0, rows] for each in self._data.slopes(at))
        distances = self._model.distances(beside(at), self._standards, self._dprimes)[0]
        # A threshold beyond the listed levels cannot be measured, and soon ceases to count.
        weight = np.minimum(self._reach / distances[:, 0], 1)[:, None] ** 4
        shared = slopes @ covariance
        falls = (shared @ (weight * derivatives(np.log(distances))).T) ** 2
        gain = falls.sum(1) / (p * (1 - p) + (shared * slopes).sum(1)) + 1e-300
        chance = (gain / gain.max()) ** _GREED
        return self._pairs[rng.choice(len(chance), p=chance / chance.sum())]

    def update(self, standard: float, level: float, test_position: int, correct: int) -> None:
        row = self._rows[standard, level] + test_position - 1
        self._data.hits[0, row] += correct
        self._data.trials[0, row] += 1
        self._peak = self._data.mode(self._peak.at, steps=2, tolerance=0.01)
