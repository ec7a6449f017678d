"""The distributions of the decision noise: P = F(η)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx, ndtr

_LOG_ROOT_2_PI = float(np.log(2 * np.pi) / 2)


@dataclass(frozen=True)
class Link:
    """A symmetric F, written for u = |η| so that the far tail keeps its precision."""

    name: str
    tail: Callable[[NDArray], tuple[NDArray, NDArray, NDArray]]
    """u to the tail F(−u), the density f(u), and f′(u)/f(u)."""

    def probability(self, eta: NDArray) -> NDArray:
        tail = self.tail(np.abs(eta))[0]
        return np.where(eta > 0, 1 - tail, tail)

    def density(self, eta: NDArray) -> NDArray:
        return self.tail(np.abs(eta))[1]

    def log_probabilities(self, eta: NDArray) -> tuple[NDArray, NDArray]:
        """ln P of the answer that a low η favours, and of the other."""
        tail = self.tail(np.abs(eta))[0]
        rare, usual, rising = np.log(tail), np.log1p(-tail), eta > 0
        return np.where(rising, rare, usual), np.where(rising, usual, rare)

    def information(self, eta: NDArray) -> NDArray:
        """Fisher's information on η in one trial, f² / F(1 − F)."""
        tail, density, _ = self.tail(np.abs(eta))
        return density / tail * density / (1 - tail)


def _normal(u: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    single = u.dtype == np.float32
    below = np.maximum(-u, -12.0 if single else -35.0)  # The tail underflows a little further out.
    density = np.exp(-0.5 * below * below - _LOG_ROOT_2_PI)
    if not single:
        return ndtr(below), density, below
    # ndtr works in double precision, one number at a time. This is five times as fast.
    t, (first, *others) = 4 / (4 - below), _mills_ratio()
    tail = first * t
    for coefficient in others:
        tail += coefficient
        tail *= t
    tail *= density
    return tail, density, below


@cache
def _mills_ratio() -> list[float]:
    """Φ(−u) / (φ(u) t) as a polynomial in t = 4 / (4 + u), to 1 part in a million up to u = 12."""
    t = 0.625 + 0.375 * np.cos(np.linspace(0, np.pi, 50))
    return np.polyfit(t, np.sqrt(np.pi / 2) * erfcx((4 / t - 4) / np.sqrt(2)) / t, 7).tolist()


def _logistic(u: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    tail = 1 / (1 + np.exp(np.minimum(u, 80.0 if u.dtype == np.float32 else 600.0)))
    return tail, tail * (1 - tail), 2 * tail - 1


def _cauchy(u: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    height = 1 / (1 + u * u)
    return np.arctan2(1, u) / np.pi, height / np.pi, -2 * u * height


PROBIT = Link("probit", _normal)
LINKS = {link.name: link for link in (PROBIT, Link("logit", _logistic), Link("cauchit", _cauchy))}
