"""Models of a perceptual scale, whose decision variable adds and subtracts the scale's values."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..numerics.links import Link
from .model import Bias, Model, either, numbered

# The checks hold a number for each row and cell, so a large design gets coarser cells.
_MOST_CELLS, _MOST_ROWS_BY_CELLS = 400, 2_000_000


class ScaleModel(Model):
    """Each column of `stimuli` numbers one of the values."""

    signs: ClassVar[tuple[int, ...]]
    """Of each column's value in the decision variable."""
    link: Link
    monotonic = False

    @abstractmethod
    def values(self, z: NDArray) -> NDArray:
        """(value, draw), in units of the decision noise."""

    @property
    def needs_change(self) -> bool:
        return True

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        return either(self.link.probability(self._evidence(self.values(z), stimuli, bias)))

    def quick_log_probabilities(
        self, z: NDArray, stimuli: NDArray, bias: Bias, lapse: NDArray
    ) -> NDArray:
        values = self.values(z).clip(-1e6, 1e6).astype(np.float32)
        evidence, floor = self._evidence(values, stimuli, bias), (lapse / 2).astype(np.float32)
        rare = self.link.tail(np.abs(evidence))[0] * (1 - 2 * floor) + (floor + 1e-12)
        # Each answer's chance is `rare`, plus the rest if the evidence favours it.
        rest, both = 1 - 2 * rare, np.empty((len(rare), 2, rare.shape[1]), np.float32)
        favoured = rest * (evidence > 0)
        np.add(rare, favoured, out=both[:, 1])
        np.add(rare, rest - favoured, out=both[:, 0])
        return np.log(both, out=both)

    def _evidence(self, values: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        shape = len(stimuli), values.shape[1]
        total = np.zeros(shape, values.dtype) if bias is None else bias.astype(values.dtype)
        for sign, column in zip(self.signs, stimuli.T.astype(int), strict=True):
            total = total + (sign * values).take(column, 0)
        return total

    def series(self, stimuli: NDArray) -> NDArray:
        return np.zeros(len(stimuli), int)

    def cells(self, stimuli: NDArray) -> NDArray:
        most, width = min(_MOST_CELLS, _MOST_ROWS_BY_CELLS // len(stimuli)), 1
        while (cell := numbered(stimuli // width)[1]).max() > most:
            width += 1 + width // 4
        return cell
