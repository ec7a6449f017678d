"""Fisher scoring of any model of counts, given its probabilities and their derivatives."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from .ascent import Objective, Peak

Model = Callable[[NDArray], tuple[NDArray, NDArray]]
"""From parameters (b, n): the probabilities (b, ..., answers), and their derivatives, which have
the parameters on a further axis."""

# Less information than this leaves a parameter's standard error above 100.
_NO_INFORMATION = 1e-4


def multinomial(model: Model, counts: NDArray) -> Objective:
    """The log-likelihood of `counts` (problems, ..., answers), without its coefficients."""

    def objective(at: NDArray, problems: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        p, slopes = model(at)
        observed, flat = counts[problems], (len(at), -1)
        with np.errstate(invalid="ignore"):
            height = xlogy(observed, p).reshape(flat).sum(axis=1)
        slopes = slopes.reshape(*flat, at.shape[1])
        gradient = (observed / p.clip(1e-300)).reshape(flat)[:, None] @ slopes
        weights = (observed.sum(axis=-1, keepdims=True) / p.clip(1e-15)).reshape(flat)
        return height, gradient[:, 0], slopes.swapaxes(1, 2) * weights[:, None] @ slopes

    return objective


def peak_covariance(peak: Peak, lower: NDArray, upper: NDArray, problem: int = 0) -> NDArray | None:
    """The inverse information, with zeros for a parameter that ended on its bound.

    `None` if the likelihood has no peak in some direction.
    """
    at, information = peak.at[problem], peak.information[problem]
    inside = np.ix_(*2 * [(at > lower) & (at < upper)])
    if not (np.linalg.eigvalsh(information[inside]) > _NO_INFORMATION).all():
        return None
    covariance = np.zeros_like(information)
    covariance[inside] = np.linalg.inv(information[inside])
    return covariance
