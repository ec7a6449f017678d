"""The psychometric function ψ(x) = γ + (1 − γ − λ) F(Q(.5) + (Q(.95) − Q(.05))(x − m)/w)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ..sigmoids import Sigmoid


class Parameters(NamedTuple):
    """m, w, λ, γ, b and η: numbers, or arrays that broadcast. m and w are on the sigmoid's axis."""

    threshold: Any
    width: Any
    lapse: Any = 0.0
    guess: Any = 0.0
    interval_bias: Any = 0.0
    overdispersion: Any = 0.0


@dataclass(frozen=True)
class SigmoidFamily:
    """A sigmoid and the parameters that are fixed. `None` leaves one to be estimated."""

    sigmoid: Sigmoid
    threshold: float | None = None
    """On the sigmoid's axis, so a logarithm for the Weibull and log-normal."""
    width: float | None = None
    lapse: float | None = None
    guess: float | None = None
    interval_bias: float | None = 0.0
    """What the first of two presentations gains for being first, in sensory SDs."""
    overdispersion: float | None = None
    equal_asymptotes: bool = False
    falling: bool = False
    """A falling function has 1 − F in place of F."""

    @property
    def free(self) -> tuple[str, ...]:
        tied = "guess" if self.equal_asymptotes else None
        return tuple(
            name for name in Parameters._fields if getattr(self, name) is None and name != tied
        )

    def complete(self, free: dict[str, NDArray]) -> Parameters:
        """All parameters, from the values of the free ones."""
        values = {name: free.get(name, getattr(self, name)) for name in Parameters._fields}
        if self.equal_asymptotes:
            values["guess"] = values["lapse"]
        return Parameters(**values)

    def unscaled(self, position: ArrayLike, at: Parameters) -> NDArray:
        """The share of the way from the lower asymptote to the upper one."""
        z = np.subtract(position, at.threshold) * (self.sigmoid.span / at.width)
        risen = self.sigmoid.cdf(z + self.sigmoid.median)
        return 1 - risen if self.falling else risen

    def probability(self, position: ArrayLike, at: Parameters, order: ArrayLike = 0) -> NDArray:
        """ψ at positions on the sigmoid's axis.

        `order` is 1 where the test came first and −1 where it came second. With 0, the observer
        has no interval bias.
        """
        unscaled = self.unscaled(position, at)
        if self.interval_bias == 0 or not np.any(order):
            return at.guess + (1 - at.guess - at.lapse) * unscaled
        # Before lapses the test is chosen with probability Φ(d′/√2), and the bias adds to d′.
        chosen = unscaled if self.equal_asymptotes else (1 + unscaled) / 2
        z = ndtri(chosen) + np.multiply(order, np.sqrt(0.5)) * at.interval_bias
        return at.lapse + (1 - 2 * at.lapse) * ndtr(z)

    def position(self, unscaled: ArrayLike, at: Parameters) -> NDArray:
        """The inverse of `unscaled`: infinite for a share that the function never reaches."""
        share = 1 - np.asarray(unscaled) if self.falling else np.asarray(unscaled)
        inside = (share > 0) & (share < 1)
        z = self.sigmoid.quantile(np.where(inside, share, 0.5)) - self.sigmoid.median
        z = np.where(inside, z, np.where(share > 0, np.inf, -np.inf))
        return at.threshold + at.width * z / self.sigmoid.span
