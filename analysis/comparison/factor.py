"""The factor k from an MLDS scale to d′, from the scale's posterior and the 2-IFC trials."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..mlds.posterior import ScalePosterior
from ..mlds.spline import Spline
from ..numerics.bayes import BinomialData, lapse_rate
from ..numerics.intervals import ends
from ..psychometric.discrimination.pairs import Pairs
from ..psychometric.forced_choice import BIAS_SD, p_correct
from ..results import Estimate

THEORETICAL = 2.0
# The prior of ln k is so wide that it favours 2 over 1.4 by only 2%.
_LOG_FACTOR_SD = 2.0
# An interval that spans more than this ratio is mostly the prior's.
_WIDEST = 7
_SIMULATIONS = 1000


@dataclass(frozen=True)
class Factor:
    estimate: Estimate
    p_two: float | None = None
    """Twice the posterior probability on the far side of 2."""
    p_fit: float | None = None
    """Of the test that one scale and one factor describe the 2-IFC data."""
    lapse: float | None = None
    """The share of random answers in 2-IFC."""
    interval_bias: float = 0.0

    @property
    def correlation(self) -> Estimate:
        """The ρ within a triad that would explain the factor, as 2√(1 − ρ)."""
        if self.estimate.value is None:
            return self.estimate
        factors = ends(self.estimate)[[0, 2, 1]]
        if factors[2] > THEORETICAL:
            return Estimate.missing("no positive correlation gives a factor above 2")
        return Estimate.of(*1 - (factors / THEORETICAL) ** 2)


def rises(pairs: Pairs, spline: Spline) -> NDArray:
    """The map from ψ to how much higher the higher stimulus of each pair looks."""
    standard, level = (spline.basis(spline.position(x)) for x in (pairs.standard, pairs.level))
    return np.sign(pairs.level - pairs.standard)[:, None] * (level - standard)


def estimate_factor(scale: ScalePosterior, pairs: Pairs) -> Factor:
    """The scale's posterior is the prior of ψ, so its error enters the factor's interval.

    It is taken as normal in the scale's shape and log size. Weighing its own draws by the 2-IFC
    likelihood would leave only a few of them.
    """
    if not len(pairs.level):
        return Factor(Estimate.missing("no 2-IFC pair lies within the range of the scale"))
    draws = np.column_stack([np.log(scale.scale[:, -1]), scale.shape[:, 1:]])
    variances, axes = np.linalg.eigh(np.cov(draws.T, aweights=scale.weight, ddof=0))
    mean, root = (scale.weight @ draws)[:, None], axes * np.sqrt(variances.clip(0))
    rise = rises(pairs, scale.spline)[:, 1:]

    def probability(points: NDArray) -> NDArray:
        log_factor, bias, lapse, own = np.split(points, [1, 2, 3], axis=1)
        log_size, shape = np.split(mean + root @ own, [1], axis=1)
        dprime = THEORETICAL * np.exp(_LOG_FACTOR_SD * log_factor + log_size) * (rise @ shape)
        return p_correct(dprime, lapse_rate(lapse), pairs.order[:, None] * BIAS_SD * bias)

    data = BinomialData(probability, 3 + len(mean), pairs.n_correct[None], pairs.n_trials[None])
    peak = data.mode()
    posterior = data.posterior(peak, enough=2000)
    z, bias, lapse = posterior.quantiles(posterior.points[:, :3])[:, 0].T
    value, low, high = THEORETICAL * np.exp(_LOG_FACTOR_SD * z)
    if high > _WIDEST * low:
        return Factor(Estimate.missing("the 2-IFC answers are too few, at chance or at ceiling"))
    under = posterior.mean(posterior.points[:, 0] < 0).item()
    check = data.check(peak, pairs.groups(), 1.0, _SIMULATIONS, seed=0)
    return Factor(
        Estimate.of(value, low, high),
        max(2 * min(under, 1 - under), 1 / posterior.effective_draws.item()),
        check and check.p,
        float(lapse_rate(lapse[0])),
        float(BIAS_SD * bias[0]),
    )
