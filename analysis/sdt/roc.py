"""The ROC of one signal level, from ratings or from criterion blocks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..numerics.intervals import ends, wald
from ..results import Estimate
from .gaussian import GaussianFit, fit_equal, fit_unequal, rates_of
from .ratings import MOST_KEYS, RatingFit
from .yes_no import NEVER_VARIED, OperatingPoint

MOST_CATEGORIES = 50
"""Finer ratings are pooled to this many for the Gaussian fits. The trapezoid uses them all."""


@dataclass(frozen=True)
class Roc:
    level: float | None
    criterion_block: str | None
    """Set where ratings were given in several blocks, each of which has its own ROC."""
    false_alarm_rates: NDArray
    hit_rates: NDArray
    auc: Estimate
    """The trapezoid area, which is too low when there are few criteria."""
    auc_se: float | None
    dprime: Estimate
    """Of the equal-variance fit."""
    d_a: Estimate
    az: Estimate
    """The fitted area: with unequal variances where they can be estimated, as is `d_a`."""
    equal: GaussianFit | None
    unequal: GaussianFit | None
    equal_variance_p: float | None
    """Of the likelihood-ratio test between the two fits, or that of `lapsing`."""
    lapsing: RatingFit | None = None
    """Where there is this fit, `dprime`, `d_a` and `az` are its. The other two allow no lapses."""

    @property
    def p(self) -> float | None:
        """Of the test of fit."""
        fit = self.lapsing or self.fitted
        return fit.p if fit else None

    @property
    def fitted(self) -> GaussianFit | None:
        return self.unequal or self.equal

    @property
    def is_reversed(self) -> bool:
        """Whether d′ is so far below 0 that a guesser's would be in only one of 5,000 sets."""
        value, _, high = ends(self.dprime)
        return bool(value < -1.8 * (high - value))

    @property
    def can_allow_lapses(self) -> bool:
        """If it is of ratings."""
        keys = len(self.hit_rates) + 1
        return bool(self.equal and not self.equal.mu.reason and 2 < keys <= MOST_KEYS)

    def allowing_lapses(self, fit: RatingFit) -> Roc:
        own = {name: getattr(fit, name) for name in ("dprime", "d_a", "az", "equal_variance_p")}
        return replace(self, lapsing=fit, **own)


def roc_of(level: float | None, block: str | None, counts: NDArray) -> Roc:
    """`counts` is (noise or signal, table, response): one table of ratings, or yes/no blocks."""
    counts = counts[:, counts.sum(-1).all(0)]
    counts = counts[..., counts.any((0, 1))]
    varied = counts[:, (counts.sum(0) > 0).all(-1)]
    if counts.shape[-1] < 2 or not varied.size:
        why = Estimate.missing(NEVER_VARIED if counts.size else "it needs noise and signal trials")
        return Roc(
            level, block, np.empty(0), np.empty(0), why, None, why, why, why, None, None, None
        )
    rates, n = rates_of(counts), counts.sum(-1)
    area, variance = delong(counts[:, 0]) if counts.shape[1] == 1 else _blocks(rates, n)
    # With no overlap DeLong's variance is 0, which is no measure of the uncertainty.
    auc = Estimate.of(*ends(wald(area, variance)).clip(0, 1)) if variance > 0 else Estimate(area)
    varied = _coarsened(varied)
    equal = fit_equal(varied)
    unequal = fit_unequal(varied, equal)
    p = float(chdtrc(1, max(0, 2 * (unequal.loglik - equal.loglik)))) if unequal else None
    fitted, se = unequal or equal, float(np.sqrt(variance)) or None
    estimates = equal.mu, fitted.d_a, fitted.az
    return Roc(level, block, rates[0], rates[1], auc, se, *estimates, equal, unequal, p)


def delong(counts: NDArray) -> tuple[float, float]:
    """The trapezoid area of (noise or signal, rating) counts, and DeLong's variance of it."""
    n = counts.sum(1, keepdims=True)
    below = (counts.cumsum(1) - counts / 2) / n
    placements = np.array([1 - below[1], below[0]])
    area = float(counts[1] @ placements[1] / n[1, 0])
    if n.min() < 2:
        return area, 0.0
    return area, float((counts * (placements - area) ** 2 / (n * (n - 1))).sum())


def trapezoid_area(false_alarm_rates: NDArray, hit_rates: NDArray) -> NDArray:
    """The area under the points on the last axis, joined from (0, 0) to (1, 1)."""
    false_alarm, hit = _path(np.array([false_alarm_rates, hit_rates]))[0]
    return np.trapezoid(hit, false_alarm)


def _path(rates: NDArray) -> tuple[NDArray, NDArray]:
    """Points in order of H + F. Ordering by F alone would let its noise shape the curve."""
    order = rates.sum(0).argsort(kind="stable")
    corner = np.zeros((*rates.shape[:-1], 1))
    path = [corner, np.take_along_axis(rates, order[None], -1), corner + 1]
    return np.concatenate(path, -1), order


def _blocks(rates: NDArray, n: NDArray) -> tuple[float, float]:
    """The trapezoid area of independent blocks, and its variance by the delta method."""
    path, order = _path(rates)
    gradient = (path[::-1, 2:] - path[::-1, :-2]) / 2
    p = (rates * n + 0.5) / (n + 1)
    return float(trapezoid_area(*rates)), float((gradient**2 * (p * (1 - p) / n)[:, order]).sum())


def _coarsened(counts: NDArray) -> NDArray:
    if counts.shape[-1] <= MOST_CATEGORIES:
        return counts
    total = counts.sum((0, 1))
    bins = np.floor((total.cumsum() - total / 2) / total.sum() * MOST_CATEGORIES)
    return np.add.reduceat(counts, np.unique(bins, return_index=True)[1], axis=-1)


def name_of(part: Roc | OperatingPoint) -> str:
    level = [] if part.level is None else [f"level {part.level:.6g}"]
    return ", ".join(level + ([f"block {part.criterion_block}"] if part.criterion_block else []))
