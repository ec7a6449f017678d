"""2-IFC trials placed by the joint model: the pair that says most about all the thresholds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...analysis.inference.placement import Placement
from ...analysis.psychometric.discrimination.model import JointModel

# A known scale multiplies the prior's SDs by this. The two tasks need not agree, and the 2-IFC
# trials must be able to show that.
_DOUBT_OF_A_SCALE = 0.4


class AdaptivePairs:
    """Lowers the summed variance of the thresholds' log distances."""

    def __init__(
        self,
        pairs: Sequence[tuple[float, float]],
        scale: Mapping[float, float] | None = None,
    ) -> None:
        """`pairs` are the standards and tests to choose from, and `scale` has d′ at some levels."""
        self._pairs = sorted(set(pairs))
        self._rows = {pair: 2 * index for index, pair in enumerate(self._pairs)}
        standard, level = np.repeat(self._pairs, 2, axis=0).T
        model = JointModel.of(standard, level)
        if scale:
            levels, dprimes = np.transpose(sorted(scale.items()))
            model = model.centred_on(levels, dprimes, _DOUBT_OF_A_SCALE)
        self._test = np.resize([0, 1], len(level))
        standards, signs, _, reach = model.sides.repeat(len(model.dprimes), 0).T
        dprimes = signs * np.resize(model.dprimes, len(signs))

        def wanted(z: NDArray) -> tuple[NDArray, NDArray]:
            distances = model.distances(z, standards, dprimes)
            # A threshold beyond the listed levels cannot be measured, and soon ceases to count.
            return np.log(distances), np.minimum(reach / distances[:, 0], 1) ** 4

        greater = np.where(level > standard, self._test, 1 - self._test)
        self._rule = Placement(model, model.stimuli(standard, level), greater, wanted)

    def propose(self, test_position: int, rng: np.random.Generator) -> tuple[float, float]:
        """The next standard and test. This changes no state."""
        return self._pairs[self._rule.propose(rng, self._test == test_position - 1) // 2]

    def update(self, standard: float, level: float, test_position: int, correct: int) -> None:
        self._rule.update(self._rows[standard, level] + test_position - 1, correct)
