"""Fisher scoring of any model of counts, given its probabilities and their derivatives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from .ascent import Objective, ascend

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


@dataclass(frozen=True)
class Maximum:
    parameters: NDArray
    covariance: NDArray
    """The inverse expected information, with zeros for a parameter that ended on its bound."""
    loglik: float
    determined: bool
    """False if the likelihood has no peak in some direction."""


def fit_binary(
    model: Callable[[NDArray], tuple[NDArray, NDArray, NDArray]],
    chosen: NDArray,
    trials: NDArray,
    starts: NDArray,
    lower: NDArray,
    upper: NDArray,
) -> Maximum:
    """The best fit from several starts to one data set with two answers.

    `model(parameters)` gives each row's P, its 1 − P (precise in the tail), and P's Jacobian.
    """

    def both_answers(at: NDArray) -> tuple[NDArray, NDArray]:
        p, q, slopes = map(np.array, zip(*map(model, at), strict=True))
        return np.stack([p, q], axis=2), np.stack([slopes, -slopes], axis=2)

    counts = np.tile(np.column_stack([chosen, trials - chosen]), (len(starts), 1, 1))
    objective = multinomial(both_answers, counts)
    peak = ascend(objective, starts, lower, upper, tolerance=1e-9, damping=0, longest_step=2)
    best = int(peak.height.argmax())
    at, information = peak.at[best], peak.information[best]
    inside, covariance = np.ix_(*2 * [(at > lower) & (at < upper)]), np.zeros_like(information)
    if determined := bool((np.linalg.eigvalsh(information[inside]) > _NO_INFORMATION).all()):
        covariance[inside] = np.linalg.inv(information[inside])
    return Maximum(at, covariance, float(peak.height[best]), determined)
