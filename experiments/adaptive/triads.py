"""Adaptive triads or quadruples: one full pass, then those that say most about the scale."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...analysis.mlds.design import Design
from ...analysis.mlds.smoothness import roughness
from .informative import InformativeTrials

# The rule's prior: ψ is a random walk with this SD over the whole range, and about three times as
# rough as a typical scale that spans 7.
_SIZE_SD, _ROUGHNESS = 10.0, 20.0
# The variance of the mean step, which is the scale's size, weighs this much beside the steps' mean
# variance. It lowered the error of the d′ scale by a tenth, and left that of thresholds as it was.
_SIZE_WEIGHT = 2.0


def scaling_rule(design: Design, sessions: int = 1) -> InformativeTrials:
    """It makes the steps between levels precise, since thresholds are read from them."""
    n = design.n_levels
    steps = np.diff(np.eye(n), axis=0)[:, 1:]
    bends = roughness(np.linspace(0, 1, n))[:, 1:]
    precision = steps.T @ steps * (n - 1) / _SIZE_SD**2 + bends.T @ bends / _ROUGHNESS**2
    wanted = np.vstack([steps, np.sqrt(_SIZE_WEIGHT * (n - 1)) * steps.mean(axis=0)])
    return InformativeTrials(design, precision, wanted, len(design), sessions)


class AdaptiveTriads:
    """The rule for one session, in ranks."""

    def __init__(self, n_levels: int, size: int = 3) -> None:
        design = Design.complete(n_levels, size)
        ranks = design.pairs if size == 4 else design.pairs[:, [0, 1, 3]]
        self._rule, self._ranks = scaling_rule(design), [tuple(row) for row in ranks.tolist()]
        self._rows = {ranks: row for row, ranks in enumerate(self._ranks)}

    def propose(self, rng: np.random.Generator) -> tuple[int, ...]:
        """The next trial's ranks, from 0 and ascending. This changes no state."""
        return self._ranks[self._rule.propose(rng)[0][0]]

    def update(self, ranks: Sequence[int], response: int) -> None:
        """Count an answer to ascending `ranks`: 1 if the higher pair was judged more different."""
        self._rule.update(np.array([self._rows[tuple(ranks)]]), np.array([response]))
