"""The factor from an MLDS scale to d′, estimated from both experiments' trials at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, xlogy

from ..mlds.judgments import Judgments
from ..mlds.spline import Spline
from ..numerics.binomial import log_likelihood
from ..numerics.intervals import Z95
from ..numerics.links import PROBIT
from ..numerics.scoring import fit_binary
from ..results import Estimate

THEORETICAL = 2.0
_RANGE = (0.01, 100.0)
_MAX_LAPSE = 0.2


@dataclass(frozen=True)
class Discriminations:
    """2-IFC counts, one entry for each standard and comparison."""

    standard: NDArray
    level: NDArray
    n_correct: NDArray
    n_trials: NDArray

    def within(self, low: float, high: float) -> Discriminations:
        kept = (np.minimum(self.standard, self.level) >= low) & (
            np.maximum(self.standard, self.level) <= high
        )
        return Discriminations(*(array[kept] for array in vars(self).values()))

    def rises(self, spline: Spline) -> NDArray:
        """The map from ψ to how much higher the higher stimulus of each pair looks."""
        standard, level = (spline.basis(spline.position(x)) for x in (self.standard, self.level))
        return np.sign(self.level - self.standard)[:, None] * (level - standard)


@dataclass(frozen=True)
class Factor:
    estimate: Estimate
    p_two: float | None = None
    """Of the test that the factor is 2."""
    p_fit: float | None = None
    """Of the test that one scale and one factor describe both data sets."""
    lapse: float | None = None
    """The 2-IFC lapse rate."""

    @property
    def correlation(self) -> Estimate:
        """The ρ within a triad that would explain the factor, as 2√(1 − ρ)."""
        if self.estimate.value is None:
            return self.estimate
        factors = np.array([self.estimate.value, *self.estimate.ci[::-1]], float)
        if factors[2] > THEORETICAL:
            return Estimate.missing("no positive correlation gives a factor above 2")
        return Estimate.of(*1 - (factors / THEORETICAL) ** 2)


def p_correct(dprime: NDArray, lapse: float) -> NDArray:
    """2-IFC: Φ(d′/√2), squeezed between λ and 1 − λ."""
    return lapse + (1 - 2 * lapse) * PROBIT.probability(dprime / np.sqrt(2))


def estimate_factor(
    judgments: Judgments, spline: Spline, scale: NDArray, pairs: Discriminations
) -> Factor:
    """Maximise both likelihoods over ψ, ln factor and λ, so that the scale's error counts too."""
    if not len(pairs.level):
        return Factor(Estimate.missing("no 2-IFC pair lies within the range of the scale"))
    design, rises = judgments.design.matrix, pairs.rises(spline)[:, 1:]

    def model(parameters: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        psi, factor, lapse = parameters[:-2], np.exp(parameters[-2]), parameters[-1]
        eta, dprime = design @ psi, factor * rises @ psi
        z = dprime / np.sqrt(2)
        slope = (1 - 2 * lapse) * PROBIT.density(z) / np.sqrt(2)
        scaling = np.pad(PROBIT.density(eta)[:, None] * design, ((0, 0), (0, 2)))
        choice = [factor * slope[:, None] * rises, slope * dprime, 1 - 2 * PROBIT.probability(z)]
        return (
            np.r_[PROBIT.probability(eta), p_correct(dprime, lapse)],
            np.r_[PROBIT.probability(-eta), p_correct(-dprime, lapse)],
            np.vstack([scaling, np.column_stack(choice)]),
        )

    chosen, trials = (
        np.r_[judgments.chosen, pairs.n_correct],
        np.r_[judgments.trials, pairs.n_trials],
    )
    free = np.full(len(scale) - 1, np.inf)
    low, high = np.r_[-free, np.log(_RANGE[0]), 0], np.r_[free, np.log(_RANGE[1]), _MAX_LAPSE]
    starts = np.array([np.r_[scale[1:], np.log(factor), 0.01] for factor in (0.5, THEORETICAL)])
    best = fit_binary(model, chosen, trials, starts, low, high)
    log_factor, error = best.parameters[-2], np.sqrt(best.covariance[-2, -2])
    # Past this, the interval spans more than a factor of 7, and its normal form cannot be trusted.
    if not 0 < error < 0.5:
        return Factor(Estimate.missing("the 2-IFC answers are too few, at chance or at ceiling"))

    # The best that any account could do: MLDS on its own, and a free rate for each 2-IFC pair.
    rate, eta = pairs.n_correct / pairs.n_trials, judgments.design.eta(scale)
    apart = log_likelihood(eta, judgments.chosen, judgments.trials, PROBIT)
    apart += (
        xlogy(pairs.n_correct, rate) + xlogy(pairs.n_trials - pairs.n_correct, 1 - rate)
    ).sum()
    deviance, df, p_fit = max(0, 2 * (apart - best.loglik)), len(rate) - 2, None
    if df > 0 and np.median(pairs.n_trials) >= 10:
        p_fit = float(chdtrc(df, deviance))
        # Scatter beyond the binomial widens the interval, as in a quasi-likelihood fit.
        error *= np.sqrt(max(1, deviance / df))
    return Factor(
        Estimate.of(*np.exp(log_factor + Z95 * error * np.array([0, -1, 1]))),
        float(2 * ndtr(-abs(log_factor - np.log(THEORETICAL)) / error)),
        p_fit,
        float(best.parameters[-1]),
    )
