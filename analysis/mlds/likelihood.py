"""Scales of many data sets at once, by Newton's method on counts per distinct row.

Public functions take the data sets on the first axis. Inside they are on the last, so that every
operation, the small matrix inversions included, runs along contiguous memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .design import Design
from .links import PROBIT, Link

_CACHE_CELLS = 60_000
_ITERATIONS = 200

# From ψ, the counts of "second pair" and the trials: the objective, its gradient, Newton's step.
Objective = Callable[[NDArray, NDArray, NDArray], tuple[NDArray, NDArray, NDArray]]


@dataclass(frozen=True)
class Scales:
    scale: NDArray
    """ψ, of shape (data sets, levels), with decision noise 1 and the first value 0."""
    escape: NDArray
    """A direction of ψ along which the likelihood rises for ever; zeros if it has a maximum."""

    @property
    def separated(self) -> NDArray:
        return np.count_nonzero(self.escape, axis=-1) > 0


def fit_scales(
    design: Design,
    chosen: NDArray,
    trials: NDArray,
    link: Link = PROBIT,
    *,
    start: NDArray | None = None,
    tolerance: float = 1e-7,
) -> Scales:
    """Maximum likelihood where it exists, and Firth's penalised estimate elsewhere.

    `chosen` (data sets, rows) counts the choices of the second pair in `trials`, which has that
    shape or (rows,). The search ends after a step under `tolerance`. Newton's method converges
    quadratically, so the error that is left is of the order of its square.
    """
    found = maximise(design, chosen, trials, link, start=start, tolerance=tolerance)
    if (separated := found.separated).any():
        trials = trials[separated] if trials.ndim == 2 else trials
        penalised = partial(_firth, design, link)
        finite = _climb(penalised, design, chosen[separated], trials, None, tolerance)
        found.scale[separated] = finite.scale
    return found


def maximise(
    design: Design,
    chosen: NDArray,
    trials: NDArray,
    link: Link = PROBIT,
    *,
    start: NDArray | None = None,
    tolerance: float = 1e-7,
) -> Scales:
    """Plain maximum likelihood. Separated data end where the likelihood has all but levelled."""
    return _climb(partial(_plain, design, link), design, chosen, trials, start, tolerance)


def log_likelihood(eta: NDArray, chosen: NDArray, trials: NDArray, link: Link) -> NDArray:
    """The Bernoulli log-likelihood, one term a trial, summed over rows on the last axis."""
    first, second = link.log_probabilities(eta)
    return (chosen * second + (trials - chosen) * first).sum(axis=-1)


def covariance(design: Design, scale: NDArray, trials: NDArray, link: Link = PROBIT) -> NDArray:
    """The inverse expected information, (data sets, levels, levels); 0 for the lowest level."""
    weights = trials * link.information(design.eta(scale))
    inverse = invert(design.gram(weights.T))[0]
    return np.pad(inverse.transpose(2, 0, 1), ((0, 0), (1, 0), (1, 0)))


def invert(matrices: NDArray) -> tuple[NDArray, NDArray]:
    """Inverses and log-determinants of (n, n, batch); NaN where not positive definite.

    Gauss-Jordan across the batch is several times quicker than LAPACK on one small matrix after
    another, and one singular matrix does not stop the rest.
    """
    inverse = matrices.copy()
    pivots = np.empty(matrices.shape[1:])
    for k in range(len(inverse)):
        pivots[k] = np.where(inverse[k, k] > 1e-13 * np.abs(matrices[k, k]), inverse[k, k], np.nan)
        column = inverse[:, k].copy()
        inverse[:, k] = 0
        inverse[k, k] = 1
        row = inverse[k] / pivots[k]
        inverse -= column[:, None] * row
        inverse[k] = row
    return inverse, np.log(pivots).sum(axis=0)


def batches(count: int, cells_each: int, cells: int = _CACHE_CELLS) -> Iterator[slice]:
    """Slices of `count` data sets, each holding about `cells` numbers."""
    size = max(8, cells // cells_each)
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


class _Terms:
    """The log-likelihood and its derivatives in η, for each row and data set."""

    def __init__(self, eta: NDArray, chosen: NDArray, trials: NDArray, link: Link) -> None:
        self.sign = np.copysign(1.0, eta)
        tail, density, self.slope = link.tail(np.abs(eta))
        bulk = 1 - tail
        self.with_ratio, self.against_ratio = density / bulk, density / tail
        # The answers that go against the sign of η, and those that go with it.
        self.against = 0.5 * trials - self.sign * (chosen - 0.5 * trials)
        along = trials - self.against
        self.loglik = (along * np.log(bulk) + self.against * np.log(tail)).sum(axis=0)
        pull, push = along * self.with_ratio, self.against * self.against_ratio
        self.score = self.sign * (pull - push)
        self.observed = pull * (self.with_ratio - self.slope)
        self.observed += push * (self.against_ratio + self.slope)
        self._trials = trials

    def expected(self) -> NDArray:
        expected = self._trials * self.with_ratio * self.against_ratio
        return np.broadcast_to(expected, self.score.shape)


def _solve(design: Design, weights: NDArray, gradient: NDArray) -> NDArray:
    return np.einsum("ijb,jb->ib", invert(design.gram(weights))[0], gradient)


def _newton_step(design: Design, weights: NDArray, gradient: NDArray, terms: _Terms) -> NDArray:
    step = _solve(design, weights, gradient)
    # The cauchit likelihood is not concave everywhere; the expected information always is.
    if (bent := np.isnan(step[0])).any():
        step[:, bent] = _solve(design, terms.expected()[:, bent], gradient[:, bent])
    return step


def _plain(
    design: Design, link: Link, scale: NDArray, chosen: NDArray, trials: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    terms = _Terms(design.matrix @ scale, chosen, trials, link)
    gradient = design.matrix.T @ terms.score
    step = _newton_step(design, terms.observed, gradient, terms)
    # A scale that predicts every answer is itself the way out, so go far along it at once.
    perfect = ~terms.against.any(axis=0) & (terms.loglik > -np.log(2))
    return terms.loglik, gradient, np.where(perfect, 1e6 * scale, step)


def _firth(
    design: Design, link: Link, scale: NDArray, chosen: NDArray, trials: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """ln L + ½ ln det I, whose maximum is finite for all three links."""
    terms = _Terms(design.matrix @ scale, chosen, trials, link)
    expected = terms.expected()
    inverse, log_determinant = invert(design.gram(expected))
    leverage = expected * design.quadratic(inverse)
    log_weight_slope = 2 * terms.slope - terms.with_ratio + terms.against_ratio
    gradient = design.matrix.T @ (terms.score + 0.5 * leverage * terms.sign * log_weight_slope)
    # The penalty's own curvature is costly. It acts much like half a trial per unit of leverage.
    weights = terms.observed + leverage * terms.with_ratio * terms.against_ratio
    step = _newton_step(design, weights, gradient, terms)
    return terms.loglik + 0.5 * log_determinant, gradient, step


def _climb(
    objective: Objective,
    design: Design,
    chosen: NDArray,
    trials: NDArray,
    start: NDArray | None,
    tolerance: float,
) -> Scales:
    found = Scales(*np.zeros((2, len(chosen), design.n_levels)))
    start = np.zeros(design.n_levels) if start is None else start
    for part in batches(len(chosen), len(design) + design.n_levels**2):
        # What all data sets share keeps one column, and is then worked out once.
        first, counts, totals = (
            np.ascontiguousarray((array[part] if array.ndim == 2 else array[None]).T, float)
            for array in (start[..., 1:], chosen, trials)
        )
        with np.errstate(all="ignore"):
            scale, escape = _newton(objective, first, counts, totals, tolerance)
        found.scale[part, 1:], found.escape[part, 1:] = scale.T, escape.T
    return found


def _newton(
    objective: Objective, start: NDArray, chosen: NDArray, trials: NDArray, tolerance: float
) -> tuple[NDArray, NDArray]:
    """Take Newton steps, halving any that goes downhill, and drop data sets as they finish."""
    height, gradient, step = objective(start, chosen, trials)
    scale = np.broadcast_to(start, step.shape).copy()
    scales, escapes = np.zeros_like(step), np.zeros_like(step)
    index = np.arange(step.shape[1])
    fraction = np.ones(len(index))
    for iteration in range(_ITERATIONS + 1):
        size = np.abs(step).max(axis=0)
        # Under separation the steps stay long while the gain from them vanishes.
        long = size > 0.01 + 5e-4 * np.abs(scale).max(axis=0)
        levelled = long & ((gradient * step).sum(axis=0) < 1e-8)
        lost = levelled | ~(size < 1e5)
        done = lost | (size * fraction < tolerance) | (iteration == _ITERATIONS)
        if done.any():
            move = np.where(np.isfinite(size), step, scale)[:, done]
            ended = index[done].astype(int)
            scales[:, ended] = scale[:, done] + move * fraction[done]
            escapes[:, ended] = move / np.abs(move).max(axis=0).clip(1e-300) * lost[done]
            if done.all():
                break
            index, fraction, height, scale, gradient, step, chosen = (
                array[..., ~done]
                for array in (index, fraction, height, scale, gradient, step, chosen)
            )
            trials = trials[:, ~done] if trials.shape[1] > 1 else trials
        tried = scale + fraction * step
        new_height, new_gradient, new_step = objective(tried, chosen, trials)
        better = new_height >= height - 1e-10 * (1 + np.abs(height))
        scale, height = np.where(better, tried, scale), np.where(better, new_height, height)
        gradient, step = np.where(better, new_gradient, gradient), np.where(better, new_step, step)
        fraction = np.where(better, 1, fraction / 2)
    return scales, np.where(np.abs(escapes) > 1e-3, escapes, 0)
