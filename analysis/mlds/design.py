"""The distinct triads or quadruples of an experiment, and the linear model on them."""

from __future__ import annotations

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..numerics.design_matrix import DesignMatrix


class ScalingDesign(DesignMatrix):
    """Row (a, b, c, d) has η = (ψd − ψc) − (ψb − ψa). A triad is the row with b = c.

    `pairs` (rows, 4) holds ranks from 0. Each pair ascends, and the lower pair comes first.
    """

    def __init__(self, n_levels: int, pairs: NDArray) -> None:
        self.n_levels, self.pairs = n_levels, pairs
        columns = np.zeros((len(pairs), n_levels))
        np.add.at(columns, (np.arange(len(pairs))[:, None], pairs), [1, -1, -1, 1])
        super().__init__(columns)

    @classmethod
    def complete(cls, n_levels: int, size: int = 3) -> ScalingDesign:
        """Every triad (size 3), or every quadruple of pairs that do not overlap (size 4)."""
        ranks = np.array(list(combinations(range(n_levels), size)))
        return cls(n_levels, ranks[:, [0, 1, -2, -1]])
