"""Two other models of the same trials: a power scale, and a scale with guesses and lapses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ...inference.standards import StandardThreshold
from ...numerics.intervals import Z95
from ...numerics.links import LINKS
from ...numerics.scoring import fit_binary
from ...results import Estimate
from ..model import power_base, power_curve
from ..result import FittedPowerScale, MldsResult

EXPONENT_RANGE = (0.02, 50.0)
_MAX_ERROR_RATE = 0.45


def fit_power(plain: MldsResult, free_loglik: float) -> FittedPowerScale:
    """ψ = power_curve / σ. The parameters are ln exponent and ln σ."""
    judgments, link, scale = plain.judgments, LINKS[plain.link], plain.scale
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
    found = fit_binary(model, judgments.chosen, judgments.trials, start[None], low, high)
    if not (errors := np.sqrt(found.covariance.diagonal())).all():
        missing = Estimate.missing("the data do not determine the exponent")
        return FittedPowerScale(missing, missing, found.loglik, None)
    ends = np.exp(found.parameters[:, None] + Z95 * errors[:, None] * [0, -1, 1])
    exponent, sigma = (Estimate.of(*row) for row in ends)
    return FittedPowerScale.against(free_loglik, len(scale), exponent, sigma, found.loglik)


@dataclass(frozen=True)
class LapseRefit:
    """P = γ + (1 − γ − λ) F(η)."""

    guess: float
    lapse: float
    loglik: float
    p: float | None
    """Of the likelihood-ratio test of γ = λ = 0; `None` with too few trials for it to hold."""
    scale: NDArray | None
    """`None` if the errors explain so much that the scale has no finite estimate."""
    thresholds: list[StandardThreshold] | None


def fit_lapses(plain: MldsResult) -> LapseRefit:
    """The parameters are ψ without its first value, then γ and λ."""
    data, link, scale = plain.judgments, LINKS[plain.link], plain.scale
    matrix = data.design.matrix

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
    best = fit_binary(model, data.chosen, data.trials, starts, low, high)
    refitted = thresholds = None
    if best.determined:
        refitted, spread = np.r_[0, best.parameters[:-2]], np.pad(best.covariance[:-2, :-2], (1, 0))
        refit = replace(plain, scale=refitted, covariance=spread)
        thresholds = refit.read(plain.options.standards, plain.options.dprimes)
    # On two bounds, the null is ¼χ²₀ + ½χ²₁ + ¼χ²₂.
    gain, (guess, lapse) = best.loglik - plain.loglik, best.parameters[-2:].tolist()
    p = float(chdtrc(1, 2 * gain) / 2 + chdtrc(2, 2 * gain) / 4) if gain > 1e-6 else 1.0
    # In a short session the refit can explain away every error, and its test rejects too often.
    return LapseRefit(guess, lapse, best.loglik, None if data.few else p, refitted, thresholds)
