"""The distinct triads or quadruples of an experiment, and the linear model on them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])
_DENSE_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Design:
    """Row (a, b, c, d) has η = (ψd − ψc) − (ψb − ψa). A triad is the row with b = c."""

    n_levels: int
    pairs: NDArray
    """Ranks from 0, of shape (rows, 4). Each pair ascends, and the lower pair comes first."""

    @classmethod
    def complete(cls, n_levels: int, size: int = 3) -> Design:
        """Every triad (size 3), or every quadruple of pairs that do not overlap (size 4)."""
        ranks = np.array(list(combinations(range(n_levels), size)))
        return cls(n_levels, ranks[:, [0, 1, -2, -1]])

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def matrix(self) -> NDArray:
        """X, of shape (rows, levels − 1): the lowest level has ψ = 0 and no column."""
        full = np.zeros((len(self), self.n_levels))
        np.add.at(full, (np.arange(len(self))[:, None], self.pairs), _SIGNS)
        return np.ascontiguousarray(full[:, 1:])

    def eta(self, scale: NDArray) -> NDArray:
        """The mean decision variable of each row, for scales on the last axis."""
        return scale[..., 1:] @ self.matrix.T

    def gram(self, weights: NDArray) -> NDArray:
        """X′WX of shape (free, free, batch), for weights of shape (rows, batch)."""
        free = self.n_levels - 1
        return (self._products @ weights).reshape(free, free, -1)

    def quadratic(self, matrices: NDArray) -> NDArray:
        """x′Mx of shape (rows, batch), for matrices of shape (free, free, batch)."""
        return self._products.T @ matrices.reshape(-1, matrices.shape[-1])

    def unfixed_levels(self, trials: NDArray) -> NDArray:
        """The ranks whose ψ can move without changing the probability of any trial made."""
        values, vectors = np.linalg.eigh(self.gram((trials > 0)[:, None] * 1.0)[..., 0])
        loose = vectors[:, values < 1e-11 * max(values[-1], 1)]
        return 1 + np.flatnonzero((np.abs(loose) > 1e-6).any(axis=1))

    @cached_property
    def _products(self) -> Any:
        """Each row's outer product xx′, flattened into a column."""
        free = self.n_levels - 1
        if len(self) * free**2 <= _DENSE_CELLS:
            return np.einsum("ri,rj->ijr", self.matrix, self.matrix).reshape(free**2, -1)
        # At most 16 of a row's products are not zero, however many levels there are.
        from scipy.sparse import csr_array

        row, i, j = np.broadcast_arrays(
            np.arange(len(self))[:, None, None], self.pairs[:, :, None], self.pairs[:, None, :]
        )
        values = np.broadcast_to(np.outer(_SIGNS, _SIGNS), row.shape)
        kept = (i > 0) & (j > 0)
        cell = (i[kept] - 1) * free + j[kept] - 1
        return csr_array((values[kept], (cell, row[kept])), shape=(free**2, len(self)))
