"""Fisher scoring of one binomial model with bounded parameters.

scipy.optimize would take longer to import than all of a session's fits take to run.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# From the parameters: each row's P, its 1 − P (precise in the tail), and the Jacobian of P.
Model = Callable[[NDArray], tuple[NDArray, NDArray, NDArray]]


@dataclass(frozen=True)
class Maximum:
    parameters: NDArray
    covariance: NDArray
    """The inverse expected information, with zeros for a parameter that ended on its bound."""
    loglik: float
    determined: bool
    """False if the likelihood has no peak in some direction."""


def ascend(
    model: Model, chosen: NDArray, trials: NDArray, start: NDArray, low: NDArray, high: NDArray
) -> Maximum:
    """Climb from `start`, keeping each parameter between `low` and `high`."""
    other = trials - chosen

    def evaluate(parameters: NDArray) -> tuple[float, NDArray, NDArray]:
        p, q, jacobian = model(parameters)
        information = jacobian.T @ (jacobian * (trials / (p * q + 1e-12))[:, None])
        score = (chosen / p - other / q) @ jacobian
        return float(chosen @ np.log(p) + other @ np.log(q)), score, information

    at = start.clip(low, high)
    loglik, score, information = evaluate(at)
    for _ in range(200):
        free = ~((at <= low) & (score <= 0) | (at >= high) & (score >= 0))
        step = np.zeros(len(at))
        ridge = 1e-9 * np.eye(free.sum())
        step[free] = np.linalg.solve(information[np.ix_(free, free)] + ridge, score[free])
        if score @ step < 1e-12:
            break
        step /= max(1, np.abs(step).max() / 2)
        tries = ((at + step / 2**halvings).clip(low, high) for halvings in range(30))
        gains = ((tried, new) for tried in tries if (new := evaluate(tried))[0] > loglik)
        if (gain := next(gains, None)) is None:
            break
        at, (loglik, score, information) = gain
    inside = np.ix_(*2 * [(at > low) & (at < high)])
    determined = bool((np.linalg.eigvalsh(information[inside]) > 1e-4).all())
    spread = np.zeros_like(information)
    if determined:
        spread[inside] = np.linalg.inv(information[inside])
    return Maximum(at, spread, loglik, determined)
