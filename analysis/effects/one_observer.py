"""One observer's effect: from the fits' own intervals, and from how their sessions differ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtrit

from ..numerics.intervals import Z95, weighted_sum
from ..results import Estimate, Quantity
from .families import Estimates
from .scaling import Scaling

_LEAST_P = 1e-15
Term = tuple[Estimates, Quantity, int]
Read = Callable[[Quantity], Estimate]


@dataclass(frozen=True)
class Sum:
    """An effect on its scale, with what is needed for an interval of any confidence."""

    value: float
    errors: NDArray
    """Standard errors downwards and upwards, from the fits. NaN where there is no limit."""
    unshared: float
    """How much of a session's own variance reaches the effect: 0 if all sessions are shared."""
    scatter: float
    """The variance of one condition's estimates from session to session."""
    expected: float
    """What those estimates' own intervals would make of it."""
    df: int

    @classmethod
    def of(cls, terms: Sequence[Term], scaling: Scaling, read: Read) -> Sum:
        bands = np.array([_band(read(q), scaling) for _, q, _ in terms])
        with np.errstate(invalid="ignore"):
            value, low, high = weighted_sum(bands, [sign for *_, sign in terms])
        shares: dict[str, float] = defaultdict(float)
        squares, variances, df = 0.0, [], 0
        for fit, q, sign in terms:
            for label in fit.sessions:
                shares[label] += sign / len(fit.sessions)
            own = (each for one in fit.sessions.values() for each in one.quantities)
            days = [_band(read(each), scaling) for each in own if each.key == q.key]
            if len(days := [day for day in days if np.isfinite(day).all()]) > 1:
                middle, lows, highs = np.transpose(days)
                squares, df = squares + ((middle - middle.mean()) ** 2).sum(), df + len(days) - 1
                variances += list(((highs - lows) / (2 * Z95)) ** 2)
        unshared = round(sum(share**2 for share in shares.values()), 9)
        errors, expected = np.array([value - low, high - value]) / Z95, np.mean(variances or [0])
        return cls(value, errors, unshared, squares / max(df, 1), float(expected), df)

    @property
    def replicated(self) -> bool:
        return bool(self.unshared and self.df)

    @property
    def confounded(self) -> bool:
        """With one session for each condition, nothing shows how much sessions differ."""
        return bool(self.unshared and not self.df)

    def reach(self, alpha: float) -> NDArray:
        """Down and up. With no shared session, it is the wider of the fits' interval and that of a
        t test over sessions. The more are shared, the less the sessions add."""
        z, more = ndtri(alpha / 2), 0.0
        if self.replicated:
            t = stdtrit(self.df, alpha / 2)
            more = self.unshared * max(0, t**2 * self.scatter - z**2 * self.expected)
        return np.sqrt((z * self.errors) ** 2 + more)

    @property
    def p(self) -> float | None:
        """The α at which the interval just reaches no effect."""
        side, size = int(self.value < 0), abs(self.value)
        if not self.errors[side] > 0:
            return None
        if not self.replicated:
            return float(2 * ndtr(-size / self.errors[side]))
        log_p = np.log(_LEAST_P) / 2
        for step in -log_p * 0.5 ** np.arange(1, 24):
            log_p += step * np.sign(self.reach(np.exp(log_p))[side] - size)
        return float(np.exp(log_p))


def _band(estimate: Estimate, scaling: Scaling) -> NDArray:
    return scaling.onto(np.array([estimate.value, *estimate.ci[:: scaling.side]], float))
