"""The factor k from an MLDS scale to d′, from the scale's posterior and the 2-IFC trials."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..inference.answers import Answers
from ..inference.fit import infer
from ..inference.model import Bias, Model, Reading, two_answers
from ..mlds.posterior import ScalePosterior
from ..mlds.spline import Spline
from ..numerics.intervals import ends
from ..psychometric.discrimination.pairs import Pairs
from ..results import Estimate, Kind

THEORETICAL = 2.0
_FACTOR = Kind("factor", "Factor", scale="log")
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


def rises(standard: NDArray, level: NDArray, spline: Spline) -> NDArray:
    """The map from ψ to how much higher the higher stimulus of each pair looks."""
    first, second = (spline.basis(spline.position(x)) for x in (standard, level))
    return np.sign(level - standard)[:, None] * (second - first)


@dataclass(frozen=True, eq=False)
class _FactorModel(Model):
    """The scale's posterior is the prior of ψ, so its error enters the factor's interval.

    It is taken as normal in the scale's shape and log size. Weighing its own draws by the 2-IFC
    likelihood would leave only a few of them. A stimulus is the level and the standard.
    """

    mean: NDArray
    root: NDArray
    spline: Spline
    alternatives = 2
    monotonic = False

    @property
    def size(self) -> int:
        return 1 + len(self.mean)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        log_size, shape = np.split(self.mean + self.root @ z[1:], [1])
        rise = rises(stimuli[:, 1], stimuli[:, 0], self.spline)[:, 1:] @ shape
        dprime = THEORETICAL * np.exp(_LOG_FACTOR_SD * z[0] + log_size) * rise
        return two_answers(dprime / np.sqrt(2), bias)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        return [Reading.of(_FACTOR, THEORETICAL * np.exp(_LOG_FACTOR_SD * z[0]))]


def estimate_factor(scale: ScalePosterior, pairs: Pairs) -> Factor:
    if not len(pairs.level):
        return Factor(Estimate.missing("no 2-IFC pair lies within the range of the scale"))
    draws = np.column_stack([np.log(np.abs(scale.scale[:, scale.model.top])), scale.shape[:, 1:]])
    variances, axes = np.linalg.eigh(np.cov(draws.T, aweights=scale.weight, ddof=0))
    mean, root = (scale.weight @ draws)[:, None], axes * np.sqrt(variances.clip(0))
    answers = Answers.of_counts(
        np.column_stack([pairs.level, pairs.standard]),
        np.column_stack([pairs.n_trials - pairs.n_correct, pairs.n_correct]),
        target=pairs.order < 0,
    )
    # Scatter would hide the very misfit that says that no one factor will do.
    held = {"overdispersion": 0.0}
    fit = infer(
        _FactorModel(mean, root, scale.spline), answers, held=held, simulations=_SIMULATIONS
    )
    factor, lapse, *bias = (q.estimate for q in fit.quantities)
    if factor.value is None or ends(factor)[2] > _WIDEST * ends(factor)[1]:
        return Factor(Estimate.missing("the 2-IFC answers are too few, at chance or at ceiling"))
    weight = fit.draws.weight / fit.draws.weight.sum()
    under = float(weight @ (fit.draws.z[0] < 0))
    p_two = max(2 * min(under, 1 - under), float(weight @ weight))
    return Factor(
        replace(factor, reason=None),
        p_two,
        fit.misfit_p,
        lapse.value,
        (bias[0].value or 0) if bias else 0,
    )
