"""The sigmoids F(z) of Schütt, Harmeling, Macke & Wichmann (2016)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, ndtr, ndtri

from ..errors import InputError


@dataclass(frozen=True)
class Sigmoid:
    name: str
    cdf: Callable[[Any], Any]
    quantile: Callable[[Any], Any]
    logarithmic: bool = False
    """Whether F acts on the natural logarithm of the level."""

    @cached_property
    def median(self) -> float:
        return float(self.quantile(0.5))

    @cached_property
    def span(self) -> float:
        """Q(0.95) − Q(0.05), the length in z of one width."""
        return float(self.quantile(0.95) - self.quantile(0.05))

    def to_axis(self, level: ArrayLike) -> NDArray:
        with np.errstate(divide="ignore"):
            return np.log(level) if self.logarithmic else np.asarray(level, float)

    def to_level(self, position: ArrayLike) -> NDArray:
        with np.errstate(over="ignore"):
            return np.exp(position) if self.logarithmic else np.asarray(position, float)


def _gumbel(z: NDArray) -> NDArray:
    # Beyond these limits F is 0 or 1 to rounding, and exp would overflow or crawl in underflow.
    return -np.expm1(-np.exp(np.clip(z, -60.0, 4.0)))


def _gumbel_quantile(p: NDArray) -> NDArray:
    return np.log(-np.log1p(-p))


SIGMOIDS = {
    sigmoid.name: sigmoid
    for sigmoid in (
        Sigmoid("normal", ndtr, ndtri),
        Sigmoid("log-normal", ndtr, ndtri, logarithmic=True),
        Sigmoid("logistic", expit, logit),
        Sigmoid("gumbel", _gumbel, _gumbel_quantile),
        Sigmoid("weibull", _gumbel, _gumbel_quantile, logarithmic=True),
        Sigmoid("reversed-gumbel", lambda z: 1 - _gumbel(-z), lambda p: -_gumbel_quantile(1 - p)),
        Sigmoid(
            "student-t", lambda z: 0.5 + np.arctan(z) / np.pi, lambda p: np.tan(np.pi * (p - 0.5))
        ),
    )
}
# psignifit's names, and spellings without the hyphen.
_ALIASES = {
    "norm": "normal",
    "gauss": "normal",
    "logn": "log-normal",
    "lognormal": "log-normal",
    "rgumbel": "reversed-gumbel",
    "tdist": "student-t",
    "student": "student-t",
}


def sigmoid_named(name: str) -> Sigmoid:
    spelling = str(name).lower().replace("_", "-")
    sigmoid = SIGMOIDS.get(_ALIASES.get(spelling, spelling))
    if sigmoid is None:
        raise InputError(f"unknown sigmoid {name!r}; choose from {', '.join(SIGMOIDS)}")
    return sigmoid
