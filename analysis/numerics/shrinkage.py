"""A posterior whose prior pulls towards a simple shape, as strongly as the data allow.

The pull is a normal prior with an unknown spread τ. Its posterior is a funnel that no one proposal
fits, so each parameter is sampled in units of its spread given τ, which leaves it nearly normal.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .sampling import normalised, sample

_EFFECTIVE_DRAWS = 2000
_GRID = np.linspace(-6, 6, 97)


@dataclass(frozen=True)
class Pull:
    """`contrasts` @ (parameters − `towards`) ~ N(0, τ²), with ln τ ~ N(0, `doubt`²)."""

    contrasts: NDArray
    towards: NDArray
    doubt: float


def sample_shrunk(
    log_density: Callable[[NDArray], NDArray], mode: NDArray, information: NDArray, pull: Pull
) -> tuple[NDArray, NDArray]:
    """Draws (draw, parameter) and their weights.

    `log_density` takes such draws. It, its `mode` and its `information` leave the pull out.
    """
    size, rank = len(mode), len(pull.contrasts)
    # Along these axes the information is 1, and the pull is `stiffness` / τ².
    root = np.linalg.cholesky(np.linalg.inv(information))
    _, singular, turn = np.linalg.svd(pull.contrasts @ root)
    axes, stiffness = root @ turn.T, np.pad(singular**2, (0, size - rank))
    peak = np.linalg.solve(axes, mode - pull.towards)

    def given(log_tau: NDArray) -> tuple[NDArray, NDArray]:
        """The precision along each axis, and ln (τ's prior × the volume that it leaves)."""
        precision = 1 + stiffness * np.exp(-2 * log_tau)[:, None]
        volume = -rank * log_tau - np.log(precision).sum(axis=1) / 2
        return precision, volume - (log_tau / pull.doubt) ** 2 / 2

    def unfold(points: NDArray) -> tuple[NDArray, NDArray]:
        precision, log_prior = given(points[-1].clip(-30, 30))
        along = peak / precision + points[:-1].T / np.sqrt(precision)
        return pull.towards + along @ axes.T, log_prior - ((precision - 1) * along**2).sum(1) / 2

    def density(points: NDArray, _: NDArray) -> NDArray:
        parameters, log_prior = unfold(points[0])
        return (log_density(parameters) + log_prior)[None]

    grid = pull.doubt * _GRID
    precision, log_prior = given(grid)
    weight = normalised(log_prior + (peak**2 / precision).sum(axis=1) / 2)
    centre = np.append(np.zeros(size), weight @ grid)
    variances = np.append(np.ones(size), weight @ (grid - centre[-1]) ** 2 + 0.01)
    found = sample(density, centre[None], np.diag(variances)[None], enough=_EFFECTIVE_DRAWS)
    return unfold(found.points[0])[0], found.weight[0]
