"""Meta-d′ (Maniscalco & Lau, 2012): the d′ that the ratings of each answer would come from.

The answers follow d′ and the criterion c. Given an answer, its ratings follow an observer whose d′
and c are both M times as large, which holds c/d′ at the answers' own. M is meta-d′/d′.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr

from ..inference.model import Bias, Model, Reading
from ..results import DPRIME, Kind

META_DPRIME = Kind("meta_dprime", "Meta-d′")
M_RATIO = Kind("m_ratio", "Meta-d′/d′")
CRITERION = Kind("criterion", "Criterion c", pooled=True)
# The means and SDs of the priors of d′, c and M.
_MEANS, _SDS = np.array([[1.0], [0.0], [0.8]]), np.array([[2.0], [1.0], [1.0]])
# Criteria of confidence lie about this far apart in all, and each gap may be many times off.
_SPAN, _LOG_GAP_SD = 2.0, 1.2


@dataclass(frozen=True)
class MetaDprime(Model):
    """The one column of `stimuli` is the signal, 0 or 1. The answers run from the surest "0" to the
    surest "1"."""

    ratings: int
    monotonic = False

    @property
    def size(self) -> int:
        return 3 + 2 * (self.ratings - 1)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        dprime, criterion, ratio = _MEANS + _SDS * z[:3]
        # From the criterion to the stimulus's mean, as (row, draw).
        evidence = (stimuli[:, :1] - 0.5) * dprime - criterion
        gaps = _SPAN / self.ratings * np.exp(_LOG_GAP_SD * z[3:].clip(-30, 5))
        sides = []
        for sign, own in zip((-1, 1), np.split(gaps, 2), strict=True):
            meta = sign * ratio * evidence[:, None]
            surer = np.exp(log_ndtr(meta - own.cumsum(0)) - log_ndtr(meta))
            given = -np.diff(surer, axis=1, prepend=1, append=0)
            sides.append((ndtr(sign * evidence)[:, None] * given)[:, ::sign])
        return np.concatenate(sides, axis=1)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        dprime, criterion, ratio = _MEANS + _SDS * z[:3]
        meta = [
            Reading.of(META_DPRIME, ratio * dprime, main=True),
            Reading.of(M_RATIO, ratio, main=True),
        ]
        if self.ratings == 1:
            meta = [each.withheld("every answer got the same rating") for each in meta]
        return [Reading.of(DPRIME, dprime, main=True), *meta, Reading.of(CRITERION, criterion)]

    def start(self, dprime: float, criterion: float, ratio: float) -> NDArray:
        """The `z` of such an observer, with evenly spread criteria."""
        own = (np.array([[dprime], [criterion], [ratio]]) - _MEANS) / _SDS
        return np.concatenate([own.ravel(), np.zeros(self.size - 3)])
