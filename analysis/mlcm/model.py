"""The independent, additive and full models, for the inference engine.

A stimulus of the engine is a pair: the numbers of its two stimuli, the higher number first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..inference.model import Reading
from ..inference.scales import ScaleModel
from ..numerics.links import PROBIT, Link
from ..results import Kind
from .pairs import StimulusGrid

CONTRIBUTION = Kind("contribution", "Contribution")
# A dimension's scale is a straight line plus a random walk, with these SDs over its whole range.
# The observers of Ho, Landy & Maloney (2008) span 5 on the dimension that they judge.
_LINE_SD, _WALK_SD = 8.0, 3.0
# A normal prior on many values has nearly all its mass on large scales, which lapses let the data
# accept. So the scales are shrunk together, typically to this share, which leaves their size open.
_SIZE = 0.05
INTERACTION_SD = 0.3
"""How far a stimulus typically strays from the sum of the dimensions, in units of the noise."""
_WIDEST_INTERACTION_SD = 2.0
_MOSTLY = 0.6
"""A scale that falls by less of its whole extent turns back, and so has no one direction."""


def direction(scale: NDArray) -> NDArray:
    """1 if it rises along the first axis, −1 if it falls, and 0 if it turns back."""
    return np.sign(scale[-1]) * (np.abs(scale[-1]) > _MOSTLY * np.ptp(scale, axis=0))


@dataclass(frozen=True, eq=False)
class ConjointModel(ScaleModel):
    grid: StimulusGrid
    kept: Sequence[int]
    """The dimensions that it adds up."""
    link: Link = PROBIT
    judged: int | None = None
    names: Sequence[str] = "ABC"
    spread: float = 1.0
    """Multiplies the SDs of the scales' prior."""
    interaction_sd: float = 0.0
    """Above 0, this is the full model."""
    signs = 1, -1
    ordered = False

    def full(self, spread: float) -> ConjointModel:
        return replace(self, judged=None, spread=spread, interaction_sd=_WIDEST_INTERACTION_SD)

    @cached_property
    def roots(self) -> list[NDArray]:
        """For each dimension, the map from `z` to its scale."""
        sizes, roots = [self.grid.shape[d] - 1 for d in self.kept], []
        for size, end in zip(sizes, np.cumsum(sizes), strict=True):
            t = np.linspace(0, 1, size + 1)[1:]
            prior = _LINE_SD**2 * np.outer(t, t) + _WALK_SD**2 * np.minimum.outer(t, t)
            margins = (1, 0), (end - size, sum(sizes) - end)
            roots.append(self.spread * np.pad(np.linalg.cholesky(prior), margins))
        return roots

    @cached_property
    def basis(self) -> NDArray:
        """The map from `z` to each stimulus's value."""
        sums = self.grid.additive(self.kept)[0] @ np.vstack(self.roots)
        if not self.interaction_sd:
            return sums
        own = self.interaction_sd * self.grid.interactions().T
        return np.hstack([sums, own - own[0]])

    @property
    def size(self) -> int:
        return self.basis.shape[1]

    @property
    def shrinkage(self) -> NDArray:
        if not self.interaction_sd:
            return np.eye(self.size) / _SIZE
        return np.eye(self.size)[self.roots[0].shape[1] :] * self.interaction_sd / INTERACTION_SD

    def values(self, z: NDArray) -> NDArray:
        return self.basis @ z

    def swapped(self, z: NDArray) -> NDArray:
        if self.judged is None:
            return super().swapped(z)
        return direction(self.roots[self.judged] @ z) < 0

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        ends = (root[-1] @ z[: root.shape[1]] for root in self.roots)
        return [
            Reading.of(CONTRIBUTION, end, main=True, part=self.names[d])
            for d, end in zip(self.kept, ends, strict=True)
        ]
