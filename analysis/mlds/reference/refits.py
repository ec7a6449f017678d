"""Two other models of the same trials: a power scale, and a scale with guesses and lapses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ...numerics.binomial import log_likelihood
from ...numerics.links import Link
from ...numerics.scoring import Maximum, fit_binary
from ..design import ScalingDesign
from ..judgments import Judgments
from ..model import power_base, power_curve

EXPONENT_RANGE = (0.02, 50.0)
_MAX_ERROR_RATE = 0.45


def fit_power(judgments: Judgments, link: Link, scale: NDArray) -> Maximum:
    """ψ = power_curve / σ. The parameters are ln exponent and ln σ."""
    base, design = power_base(judgments.levels), judgments.design

    def model(parameters: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        exponent, sigma = np.exp(parameters)
        eta, up, down = (
            design.eta(power_curve(base, exponent * np.exp(nudge)) / sigma)
            for nudge in (0, 1e-5, -1e-5)
        )
        slopes = link.density(eta)[:, None] * np.column_stack([(up - down) / 2e-5, -eta])
        return link.probability(eta), link.probability(-eta), slopes

    exponents = np.geomspace(*EXPONENT_RANGE, 41)[1:-1]
    misses = [np.var(power_curve(base, exponent) - scale / scale[-1]) for exponent in exponents]
    start = np.log([exponents[np.argmin(misses)], 1 / scale[-1]])
    low, high = np.log([EXPONENT_RANGE, (1e-4, 1e4)]).T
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
    design: ScalingDesign, chosen: NDArray, trials: NDArray, link: Link, scale: NDArray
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
