"""Adaptive trials for a scale: a random opening, then those that say most about the scale."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...analysis.inference.model import Reading
from ...analysis.inference.placement import Placement
from ...analysis.inference.scales import ScaleModel
from ...analysis.mlds.design import ScalingDesign
from ...analysis.mlds.model import DifferenceModel
from ...analysis.mlds.smoothness import roughness
from ...analysis.numerics.links import PROBIT

SPACING = 4
"""A trial is not repeated within this many, or a quarter of the design if that is fewer."""
# As a normal score. It is 4%, so that a few easy trials tell lapses from sensory noise.
_LEAST_LAPSE = 0.5
# The rule's prior: ψ is a random walk with this SD over the whole range, and about three times as
# rough as a typical scale that spans 7.
_SIZE_SD, _ROUGHNESS = 10.0, 20.0
# The variance of the mean step, which is the scale's size, weighs this much beside the steps' mean
# variance. It lowered the error of the d′ scale by a tenth, and left that of thresholds as it was.
_SIZE_WEIGHT = 2.0


class ScalingTrials:
    """Lowers the summed variance of `wanted` @ the scale's values, after an `opening` number of
    trials that are random and all different. Its choices depend only on the answers so far."""

    def __init__(self, model: ScaleModel, stimuli: NDArray, wanted: NDArray, opening: int) -> None:
        def read(z: NDArray) -> tuple[NDArray, NDArray]:
            return wanted @ model.values(z), np.ones(len(wanted))

        self._rule = Placement(model, stimuli, 1, read, least_lapse=_LEAST_LAPSE)
        self._opening, self._unseen = opening, np.ones(len(stimuli), bool)
        self._recent: deque[int] = deque(maxlen=min(SPACING, len(stimuli) // 4))

    def update(self, row: int, answer: int) -> None:
        self._rule.update(row, int(answer))
        self._unseen[row] = False
        self._recent.append(row)

    def propose(self, rng: np.random.Generator) -> int:
        if (~self._unseen).sum() < self._opening:
            return int(rng.choice(np.flatnonzero(self._unseen)))
        allowed = np.ones_like(self._unseen)
        allowed[list(self._recent)] = False
        return self._rule.propose(rng, allowed)


class _AnyScale(ScaleModel):
    """It may rise, fall or turn, so that every observer gets trials that suit them."""

    signs, link = DifferenceModel.signs, PROBIT

    def __init__(self, n: int) -> None:
        steps, bends = np.diff(np.eye(n), axis=0)[:, 1:], roughness(np.linspace(0, 1, n))[:, 1:]
        precision = steps.T @ steps * (n - 1) / _SIZE_SD**2 + bends.T @ bends / _ROUGHNESS**2
        self._root = np.pad(np.linalg.cholesky(np.linalg.inv(precision)), ((1, 0), (0, 0)))

    @property
    def size(self) -> int:
        return self._root.shape[1]

    def values(self, z: NDArray) -> NDArray:
        return self._root @ z

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        return []


class AdaptiveTriads:
    """In ranks. It makes the steps between levels precise, since thresholds are read from them."""

    def __init__(self, n_levels: int, size: int = 3) -> None:
        pairs, steps = (
            ScalingDesign.complete(n_levels, size).pairs,
            np.diff(np.eye(n_levels), axis=0),
        )
        self._ranks = [tuple(row) for row in (pairs if size == 4 else pairs[:, [0, 1, 3]]).tolist()]
        self._rows = {ranks: row for row, ranks in enumerate(self._ranks)}
        wanted = np.vstack([steps, np.sqrt(_SIZE_WEIGHT * len(steps)) * steps.mean(axis=0)])
        self._rule = ScalingTrials(_AnyScale(n_levels), pairs, wanted, opening=len(pairs))

    def propose(self, rng: np.random.Generator) -> tuple[int, ...]:
        """The next trial's ranks, from 0 and ascending."""
        return self._ranks[self._rule.propose(rng)]

    def update(self, ranks: Sequence[int], response: int) -> None:
        """Count an answer to ascending `ranks`: 1 if the higher pair was judged more different."""
        self._rule.update(self._rows[tuple(ranks)], response)
