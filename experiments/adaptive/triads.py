"""Adaptive triads or quadruples: one full pass, then those that say most about the scale."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...analysis.mlds.design import Design
from ...analysis.numerics.binomial import ROUGH, covariance, maximise
from ...analysis.numerics.links import PROBIT

# Imaginary trials, half answered each way, spread over the design. They keep the scale finite.
_PRIOR_TRIALS = 1.2
# The weight of the normalised scale's variance, beside 1 for that of the d′ scale.
_SHAPE_WEIGHT = 3.0
# A triad's chance is its gain to this power: high enough to be efficient, low enough to vary.
_GREED = 24
# A triad is not repeated within this many trials, or a quarter of the design if that is fewer.
SPACING = 4


class AdaptiveTriads:
    """The rule for one session. Its state is the counts of answers and the last few triads."""

    def __init__(self, n_levels: int, size: int = 3) -> None:
        self._size = size
        self._sessions = Sessions(Design.complete(n_levels, size), 1)
        pairs = self._sessions.design.pairs
        self._ranks = [tuple(row) for row in (pairs if size == 4 else pairs[:, [0, 1, 3]]).tolist()]
        self._rows = {ranks: row for row, ranks in enumerate(self._ranks)}

    def propose(self, rng: np.random.Generator) -> tuple[int, ...]:
        """The next trial's ranks, from 0 and ascending. This changes no state."""
        return self._ranks[self._sessions.propose(rng)[0][0]]

    def update(self, ranks: Sequence[int], response: int) -> None:
        """Count an answer to ascending `ranks`: 1 if the higher pair was judged more different."""
        self._sessions.update(np.array([self._rows[tuple(ranks)]]), np.array([response]))


class Sessions:
    """The same rule for many sessions in step."""

    def __init__(self, design: Design, count: int) -> None:
        self.design = design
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
        """Each session's next row, and the scales behind the choice, which can `start` the next."""
        weights, scale = (self.trials == 0) * 1.0, None
        if (passed := ~weights.any(axis=1)).any():
            gain, scale = self._gain(start)
            gain *= self._done - self._last_shown >= min(SPACING, len(self.design) // 4)
            weights[passed] = ((gain / gain.max(axis=1, keepdims=True)) ** _GREED)[passed]
        cumulative = weights.cumsum(axis=1)
        drawn = rng.random(len(weights)) * cumulative[:, -1]
        return (cumulative > drawn[:, None]).argmax(axis=1), scale

    def _gain(self, start: NDArray | None) -> tuple[NDArray, NDArray]:
        """How far one more trial of each row would lower the summed variance of the scale.

        With covariance C and a trial's information w·xx′, C falls by w·Cxx′C / (1 + w·x′Cx).
        """
        design, prior = self.design, _PRIOR_TRIALS / len(self.design)
        trials = self.trials + prior
        scale = maximise(
            design, self.chosen + prior / 2, trials, start=start, tolerance=ROUGH
        ).values
        spread = covariance(design, scale, trials)
        # ψ/ψ_last moves by (δψ − shape·δψ_last)/ψ_last. Without that last division, its variance
        # is in the units of ψ's. A scale that is flat or falls is divided by its extent instead.
        shape = scale / np.abs(scale).max(axis=1, keepdims=True).clip(1e-9)
        shape *= np.copysign(1, scale[:, -1:])
        reshaped = spread - shape[:, :, None] * spread[:, -1:]
        fall = spread @ spread + _SHAPE_WEIGHT * reshaped.transpose(0, 2, 1) @ reshaped
        benefit, variance = (design.quadratic(matrices[:, 1:, 1:]) for matrices in (fall, spread))
        information = PROBIT.information(design.eta(scale))
        return information * benefit / (1 + information * variance), scale


def simulate_sessions(
    design: Design,
    p_second_pair: NDArray,
    lengths: Sequence[int],
    runs: int,
    rng: np.random.Generator,
) -> list[tuple[NDArray, NDArray]]:
    """Adaptive sessions of an observer with these probabilities for the rows of a complete design.

    Returns the counts (chosen, trials), each (runs, rows), after each of the ascending `lengths`.
    """
    sessions, scale, counts = Sessions(design, runs), None, []
    for done in range(1, lengths[-1] + 1):
        rows, scale = sessions.propose(rng, scale)
        sessions.update(rows, rng.random(runs) < p_second_pair[rows])
        if done in lengths:
            counts.append((sessions.chosen.copy(), sessions.trials.copy()))
    return counts
