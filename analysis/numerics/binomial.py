"""The model P = F(η) on any design matrix, fitted to many data sets at once.

`chosen` (data sets, rows) counts the answers that a high η favours, among `trials`, which has that
shape or (rows,).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .ascent import ascend
from .design_matrix import DesignMatrix
from .links import PROBIT, Link

EXACT = 1e-9
"""The gain in log-likelihood at which a fit ends."""
ROUGH = 1e-4
"""The same for refitted simulations. It leaves an error far under their own scatter."""
_SLIGHT = 0.05
# Where the data hardly fix a value, a step of scoring is held to about this length.
_STEP_SD = 3.0
_CACHE_CELLS = 60_000


@dataclass(frozen=True)
class Fits:
    values: NDArray
    """Of shape (data sets, values), in units of the decision noise."""
    escape: NDArray
    """A direction along which the likelihood rises for ever; zeros if it has a maximum."""
    loglik: NDArray
    """The maximum, or under separation the height at which the likelihood levels."""

    @property
    def separated(self) -> NDArray:
        return np.count_nonzero(self.escape, axis=-1) > 0


def fit_finite(
    design: DesignMatrix,
    chosen: NDArray,
    trials: NDArray,
    link: Link = PROBIT,
    *,
    start: NDArray | None = None,
    tolerance: float = EXACT,
) -> Fits:
    """Maximum likelihood where it exists, and Firth's penalised estimate elsewhere."""
    found = maximise(design, chosen, trials, link, start=start, tolerance=tolerance)
    if (separated := found.separated).any():
        counts = chosen[separated], np.broadcast_to(trials, chosen.shape)[separated]
        found.values[separated] = _climb(_firth, design, link, *counts, None, tolerance / 1e5)[0]
    return found


def maximise(
    design: DesignMatrix,
    chosen: NDArray,
    trials: NDArray,
    link: Link = PROBIT,
    *,
    start: NDArray | None = None,
    tolerance: float = EXACT,
) -> Fits:
    """Plain maximum likelihood. Separated data end where the likelihood has all but levelled."""
    trials = np.broadcast_to(trials, chosen.shape)
    values, step, loglik = _climb(_plain, design, link, chosen, trials, start, tolerance)
    # Under separation the steps stay long while the gain from them vanishes. The cauchit's tail is
    # so long that its values run past all precision first.
    size = np.abs(values).max(axis=1, keepdims=True)
    step = np.where(size > 1e4, values, step)
    length = np.abs(step).max(axis=1, keepdims=True)
    long = np.flatnonzero(length > 0.01 + 5e-4 * size)
    escape, direction = np.zeros_like(step), step[long] / length[long]
    # A step that leads against any answer, however far off, leads to a maximum.
    moved = design.eta(direction)
    against = (moved < -_SLIGHT) & (chosen[long] > 0) | (moved > _SLIGHT) & (
        chosen[long] < trials[long]
    )
    # Values that stay finite have all but stopped moving.
    direction *= np.abs(direction) > max(1e-3, 3 * np.sqrt(tolerance))
    escape[long] = direction * ~against.any(axis=1, keepdims=True)
    return Fits(values, escape, loglik)


def scoring_step(
    design: DesignMatrix, chosen: NDArray, trials: NDArray, link: Link, values: NDArray
) -> NDArray:
    """Quick refits of data that `values` describe: one step of Fisher scoring, always finite."""
    eta = design.eta(values)
    p, weight = link.probability(eta), link.information(eta)
    information = design.gram((trials * weight)[None])[0] + _STEP_SD**-2 * np.eye(len(design.free))
    influence = (link.density(eta) / (p * link.probability(-eta)))[:, None] * design.matrix
    return values + design.anchored((chosen - trials * p) @ influence @ np.linalg.inv(information))


def log_likelihood(eta: NDArray, chosen: NDArray, trials: NDArray, link: Link = PROBIT) -> NDArray:
    """The Bernoulli log-likelihood, one term a trial, summed over rows on the last axis."""
    first, second = link.log_probabilities(eta)
    return (chosen * second + (trials - chosen) * first).sum(axis=-1)


def covariance(
    design: DesignMatrix, values: NDArray, trials: NDArray, link: Link = PROBIT
) -> NDArray:
    """The inverse expected information, (data sets, values, values)."""
    information = design.gram(trials * link.information(design.eta(values)))
    return design.anchored(_inverse(information), axes=2)


def batches(count: int, cells_each: int, cells: int = _CACHE_CELLS) -> Iterator[slice]:
    """Slices of `count` data sets, each holding about `cells` numbers."""
    size = max(8, cells // cells_each)
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


def _inverse(information: NDArray) -> NDArray:
    # The addition keeps one singular matrix from stopping the whole batch.
    return np.linalg.inv(information * (1 + 1e-13 * np.eye(information.shape[-1])))


class _Terms:
    """The log-likelihood and its derivatives in η, for each data set and row."""

    def __init__(self, eta: NDArray, chosen: NDArray, trials: NDArray, link: Link) -> None:
        self.sign = np.copysign(1, eta)
        tail, density, self.slope = link.tail(np.abs(eta))
        bulk = 1 - tail
        self.with_ratio, self.against_ratio = density / bulk, density / tail
        # The answers that go against the sign of η, and those that go with it.
        against = 0.5 * trials - self.sign * (chosen - 0.5 * trials)
        along = trials - against
        self.loglik = (along * np.log(bulk) + against * np.log(tail)).sum(axis=1, dtype=float)
        pull, push = along * self.with_ratio, against * self.against_ratio
        self.score = self.sign * (pull - push)
        self.observed = pull * (self.with_ratio - self.slope)
        self.observed += push * (self.against_ratio + self.slope)


def _curvature(
    design: DesignMatrix, terms: _Terms, trials: NDArray, extra: NDArray | float = 0.0
) -> NDArray:
    information = design.gram(terms.observed + extra)
    # The cauchit likelihood is not concave everywhere; the expected information always is.
    if terms.observed.min() < 0 and (bent := np.linalg.eigvalsh(information)[:, 0] < 0).any():
        information[bent] = design.gram((trials * terms.with_ratio * terms.against_ratio)[bent])
    return information


def _plain(design: DesignMatrix, terms: _Terms, trials: NDArray) -> tuple[NDArray, ...]:
    return (
        terms.loglik,
        terms.score @ design.matrix.astype(terms.score.dtype),
        _curvature(design, terms, trials),
    )


def _firth(design: DesignMatrix, terms: _Terms, trials: NDArray) -> tuple[NDArray, ...]:
    """ln L + ½ ln det I, whose maximum is finite for all three links."""
    weight = terms.with_ratio * terms.against_ratio
    information = design.gram(trials * weight)
    leverage = trials * weight * design.quadratic(_inverse(information))
    log_weight_slope = 2 * terms.slope - terms.with_ratio + terms.against_ratio
    return (
        terms.loglik + 0.5 * np.linalg.slogdet(information)[1],
        (terms.score + 0.5 * leverage * terms.sign * log_weight_slope) @ design.matrix,
        # The penalty's own curvature is costly. It acts much like half a trial per unit leverage.
        _curvature(design, terms, trials, leverage * weight),
    )


def _climb(
    height: Callable[[DesignMatrix, _Terms, NDArray], tuple[NDArray, ...]],
    design: DesignMatrix,
    link: Link,
    chosen: NDArray,
    trials: NDArray,
    start: NDArray | None,
    tolerance: float,
) -> tuple[NDArray, NDArray, NDArray]:
    """The values, the last step, which is taken without being tried, and the height."""
    values, step = np.zeros((2, len(chosen), len(design.free)))
    reached = np.empty(len(chosen))
    values[:] = 0 if start is None else start[..., design.free]
    # Single precision is three times as fast, and enough for a rough fit.
    kind = np.float32 if tolerance >= ROUGH else float
    matrix, chosen, trials = (
        each.astype(kind, order="C") for each in (design.matrix.T, chosen, trials)
    )
    for part in batches(len(chosen), len(design) + design.size**2 // 4):

        def objective(at: NDArray, problems: NDArray, part: slice = part) -> tuple[NDArray, ...]:
            counts, totals = chosen[part][problems], trials[part][problems]
            eta = at.astype(kind) @ matrix
            return height(design, _Terms(eta, counts, totals, link), totals)

        with np.errstate(all="ignore"):
            peak = ascend(objective, values[part], tolerance=tolerance, damping=0)
        values[part], step[part] = peak.at + peak.step, peak.step
        reached[part] = peak.height + (peak.gradient * peak.step).sum(axis=1) / 2
    return design.anchored(values), design.anchored(step), reached
