"""The default fit of ratings: Gaussian noise and signal, and a criterion between each two ratings.

Random keys put noise trials in the top category and signal trials in the bottom one, which a plain
Gaussian ROC can explain only by a smaller d′. A stimulus is 1 for a signal, and 0 for noise.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..inference.answers import Answers
from ..inference.fit import Inference, infer
from ..inference.model import Bias, Model, Reading
from ..numerics.dprime import area_from_dprime
from ..results import DPRIME, Estimate, Kind, plain

MOST_KEYS = 12
"""On a finer scale, a slip of the hand is no longer a random key."""
AZ = Kind("az", "Area under the ROC, A_z", scale="bounded")
D_A = Kind("d_a", "d_a")
_SIGMA = Kind("sigma", "SD of the signal", scale="log")

# The SDs of the priors. That of the middle criterion is around the midpoint of the two means.
_MEAN_SD, _LOG_SIGMA_SD, _MIDDLE_SD, _LOG_GAP_SD = 3.0, 0.6, 1.5, 1.0
# Ratings usually divide a range of so many SDs among them.
_USUAL_RANGE = 4.0


@dataclass(frozen=True)
class RatingModel(Model):
    """The parameters are the signal's mean, the middle criterion, the ln gaps, and ln σ."""

    ratings: int
    equal_variances: bool
    monotonic = False

    @property
    def starts(self) -> int:
        return 4

    @property
    def size(self) -> int:
        return self.ratings + (not self.equal_variances)

    def signal(self, z: NDArray) -> tuple[NDArray, NDArray]:
        """Its mean and SD."""
        log_sigma = _LOG_SIGMA_SD * z[-1].clip(-8, 8) * (not self.equal_variances)
        return _MEAN_SD * z[0], np.exp(log_sigma)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        (mean, sigma), signal = self.signal(z), stimuli[:, None] == 1
        gaps = _USUAL_RANGE / self.ratings * np.exp(_LOG_GAP_SD * z[2 : self.ratings].clip(-9, 9))
        criteria = np.vstack([0 * mean, gaps]).cumsum(0)
        criteria += mean / 2 + _MIDDLE_SD * z[1] - np.median(criteria, axis=0)
        moved = criteria if bias is None else criteria - bias[:, None]
        below = ndtr(np.where(signal, (moved - mean) / sigma, moved))
        return np.diff(below, axis=1, prepend=0, append=1)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        mean, sigma = self.signal(z)
        d_a = mean * np.sqrt(2 / (1 + sigma**2))
        return [
            Reading.of(DPRIME, mean, main=self.equal_variances),
            Reading.of(D_A, d_a),
            Reading.of(AZ, area_from_dprime(d_a), main=True),
            Reading.of(_SIGMA, 1.0 if self.equal_variances else sigma),
        ]


@dataclass(frozen=True)
class RatingFit:
    dprime: Estimate
    """With equal variances. The next three are with unequal ones, where the data allow."""
    d_a: Estimate
    az: Estimate
    sigma: Estimate
    lapse: Estimate
    p: float | None
    """Of the checks of the fit."""
    equal_variance_p: float | None
    """Twice the posterior probability that the signal's SD lies on the less likely side of 1."""
    inference: Inference

    def to_dict(self) -> dict[str, object]:
        return plain({name: value for name, value in vars(self).items() if name != "inference"})


def fit_ratings(answers: Answers, slope_free: bool, simulations: int, seed: int) -> RatingFit:
    model = RatingModel(answers.counts.shape[1], equal_variances=True)
    # Two rows cannot tell scatter from the wrong shape of ROC, which the checks should find.
    held, p_equal = {"overdispersion": 0.0}, None
    tied = free = infer(model, answers, held=held, simulations=simulations, seed=seed)
    if slope_free:
        model = replace(model, equal_variances=False)
        free = infer(model, answers, held=held, simulations=simulations, seed=seed)
        wider = np.average(free.draws.z[model.size - 1] > 0, weights=free.draws.weight)
        p_equal = 2 * float(min(wider, 1 - wider))
    _, d_a, az, sigma, lapse, *_ = (q.estimate for q in free.quantities)
    dprime = tied.quantities[0].estimate
    return RatingFit(dprime, d_a, az, sigma, lapse, free.misfit_p, p_equal, free)
