"""Maximum likelihood for a few smooth parameters, with intervals from the curvature at the peak."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from .ascent import ascend, by_differences
from .intervals import TAILS
from .sampling import even_points

_DRAWS = 2048
# A parameter that the data leave free gets an SD of 10, where the others' are of order 1.
_LEAST_INFORMATION = 0.01


@dataclass(frozen=True)
class WaldMaximum:
    loglik: float
    points: NDArray
    """(parameter, draw): the peak, and then draws from the normal curve that fits it."""

    @classmethod
    def of(cls, loglik: Callable[[NDArray], NDArray], starts: NDArray) -> WaldMaximum:
        """`loglik` takes (parameter, point), and `starts` is (start, parameter)."""

        def height(points: NDArray, _problems: NDArray) -> NDArray:
            with np.errstate(all="ignore"):
                return loglik(points.reshape(len(points), -1)).reshape(points.shape[1:])

        peak = ascend(by_differences(height), starts, steps=400, longest_step=1)
        best = int(np.nanargmax(peak.height))
        curvature, axes = np.linalg.eigh(peak.information[best])
        root = axes / np.sqrt(curvature.clip(_LEAST_INFORMATION))
        at = peak.at[best, :, None]
        draws = at + root @ ndtri(even_points(len(at), _DRAWS))
        return cls(float(peak.height[best]), np.hstack([at, draws]))


def value_and_ends(values: NDArray) -> NDArray:
    """Of any function of a maximum's `points`."""
    return np.array([values[0], *np.quantile(values[1:], TAILS)])
