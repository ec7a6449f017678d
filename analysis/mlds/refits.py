"""Two other models of the same trials: a power scale, and a scale with guesses and lapses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..numerics.binomial import log_likelihood
from ..numerics.links import Link
from ..numerics.scoring import Maximum, fit_binary
from .design import Design
from .judgments import Judgments

EXPONENT_RANGE = (0.02, 50.0)
_MAX_ERROR_RATE = 0.45


def power_base(levels: NDArray) -> NDArray:
    """s / s_max, or the share of the range if there are negative levels."""
    origin = min(levels[0], 0)
    return (levels - origin) / (levels[-1] - origin)


def power_curve(base: NDArray, exponent: float) -> NDArray:
    """The normalised power scale: 0 at the first value of `base`, 1 where it is 1."""
    return (base**exponent - base[0] ** exponent) / (1 - base[0] ** exponent)


def fit_power(judgments: Judgments, link: Link, scale: NDArray, lapse: float | None) -> Maximum:
    """ψ = power_curve / σ. The parameters are ln exponent, ln σ and λ, which is 0 for `None`."""
    base, design = power_base(judgments.levels), judgments.design

    def model(parameters: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        (exponent, sigma), noise = np.exp(parameters[:2]), link.with_lapses(parameters[2])
        eta, up, down = (
            design.eta(power_curve(base, exponent * np.exp(nudge)) / sigma)
            for nudge in (0, 1e-5, -1e-5)
        )
        slopes = noise.density(eta)[:, None] * np.column_stack([(up - down) / 2e-5, -eta])
        jacobian = np.column_stack([slopes, 0.5 - link.probability(eta)])
        return noise.probability(eta), noise.probability(-eta), jacobian

    exponents = np.geomspace(*EXPONENT_RANGE, 41)[1:-1]
    misses = [np.var(power_curve(base, exponent) - scale / scale[-1]) for exponent in exponents]
    start = np.append(np.log([exponents[np.argmin(misses)], 1 / scale[-1]]), lapse or 0)
    most = 0 if lapse is None else 2 * _MAX_ERROR_RATE
    low, high = np.vstack([np.log([EXPONENT_RANGE, (1e-4, 1e4)]), (0, most)]).T
    return fit_binary(model, judgments.chosen, judgments.trials, start[None], low, high)


@dataclass(frozen=True, eq=False)
class LapseModel:
    """P = γ + (1 − γ − λ) F(η)."""

    guess: float
    lapse: float
    loglik: float
    p: float
    """Of the likelihood-ratio test of γ = λ = 0."""
    scale: NDArray | None
    """`None` if the errors explain so much that the scale has no finite estimate."""
    covariance: NDArray


def fit_lapses(
    design: Design, chosen: NDArray, trials: NDArray, link: Link, scale: NDArray
) -> LapseModel:
    """Refit the plain `scale`. The parameters are ψ without its first value, then γ and λ."""
    matrix = design.matrix

    def model(parameters: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        eta, (guess, lapse) = matrix @ parameters[:-2], parameters[-2:]
        second, first, span = link.probability(eta), link.probability(-eta), 1 - guess - lapse
        slopes = span * link.density(eta)[:, None] * matrix
        jacobian = np.column_stack([slopes, first, -second])
        return guess + span * second, lapse + span * first, jacobian

    free = len(scale) - 1
    low = np.r_[np.full(free, -np.inf), 0, 0]
    high = np.r_[np.full(free, np.inf), _MAX_ERROR_RATE, _MAX_ERROR_RATE]
    # The plain fit is often a local maximum, with a steeper scale and some errors beyond it.
    starts = np.array([np.r_[scale[1:], 0, 0], np.r_[1.3 * scale[1:], 0.02, 0.02]])
    best = fit_binary(model, chosen, trials, starts, low, high)
    gain = best.loglik - float(log_likelihood(design.eta(scale), chosen, trials, link))
    guess, lapse = best.parameters[-2:].tolist()
    refitted = np.r_[0, best.parameters[:-2]] if best.determined else None
    spread = np.pad(best.covariance[:-2, :-2], (1, 0))
    return LapseModel(guess, lapse, best.loglik, _p_no_lapses(gain), refitted, spread)


def _p_no_lapses(gain: float) -> float:
    """The likelihood-ratio test of γ = λ = 0. On two bounds, the null is ¼χ²₀ + ½χ²₁ + ¼χ²₂."""
    return float(chdtrc(1, 2 * gain) / 2 + chdtrc(2, 2 * gain) / 4) if gain > 1e-6 else 1.0
