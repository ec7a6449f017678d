"""A linear model of the decision variable, with the products that a batch of fits needs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DENSE_CELLS = 100_000


class DesignMatrix:
    """η = `columns` @ values, a row for each distinct trial. The values at `anchors` are 0.

    Values are on the last axis, with their anchors. Data sets are on the first.
    """

    def __init__(self, columns: NDArray, anchors: Sequence[int] = (0,)) -> None:
        self.size = columns.shape[1]
        self.free = np.setdiff1d(np.arange(self.size), anchors)
        self.matrix = np.ascontiguousarray(columns[:, self.free], float)

    def __len__(self) -> int:
        return len(self.matrix)

    def eta(self, values: NDArray) -> NDArray:
        return values[..., self.free] @ self.matrix.T

    def anchored(self, free: NDArray, axes: int = 1) -> NDArray:
        """Free values, or with `axes=2` their covariances, with zeros put in for the anchors."""
        full = np.zeros(free.shape[:-axes] + (self.size,) * axes)
        full[(..., *np.ix_(*[self.free] * axes))] = free
        return full

    def gram(self, weights: NDArray) -> NDArray:
        """X′WX of shape (batch, free, free), for weights of shape (batch, rows)."""
        products = self._single_products if weights.dtype == np.float32 else self._products
        return (weights @ products).reshape(-1, len(self.free), len(self.free))

    def quadratic(self, matrices: NDArray) -> NDArray:
        """x′Mx of shape (batch, rows), for matrices of shape (batch, free, free)."""
        return matrices.reshape(len(matrices), -1) @ self._products.T

    def unfixed(self, trials: NDArray) -> NDArray:
        """The values that can move without changing the probability of any trial made."""
        sizes, vectors = np.linalg.eigh(self.gram((trials > 0)[None] * 1.0)[0])
        loose = vectors[:, sizes < 1e-11 * max(sizes[-1], 1)]
        return self.free[(np.abs(loose) > 1e-6).any(axis=1)]

    @cached_property
    def _single_products(self) -> Any:
        return self._products.astype(np.float32)

    @cached_property
    def _products(self) -> Any:
        """Each row's outer product xx′, flattened."""
        x, (rows, free) = self.matrix, self.matrix.shape
        if rows * free**2 <= _DENSE_CELLS:
            return (x[:, :, None] * x[:, None]).reshape(rows, -1)
        # A row has only a few entries that are not zero, however many values there are.
        from scipy.sparse import csr_array

        used = np.argsort(x == 0, axis=1)[:, : np.count_nonzero(x, axis=1).max()]
        entries = np.take_along_axis(x, used, axis=1)
        cells = (used[:, :, None] * free + used[:, None]).ravel()
        starts = np.arange(rows + 1) * used.shape[1] ** 2
        products = (entries[:, :, None] * entries[:, None]).ravel()
        return csr_array((products, cells, starts), shape=(rows, free**2))
