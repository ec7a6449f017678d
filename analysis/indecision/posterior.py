"""The posterior of the indecision model, for ternary and same-different responses.

The sampler works on coordinates with independent normal priors. They are chosen to be what the data
measure most directly, so that the posterior is nearly normal too. Levels span 0 to 1.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..inference.observer import lapse_rate
from ..numerics.ascent import ascend, beside, derivatives
from ..numerics.sampling import Posterior, sample
from .choice import Candidate
from .likelihood import ALPHA, BEND, FAR_BELOW, SHIFT, SLOPE, minus2_loglik
from .model import RESPONSES
from .profile import Interval
from .space import Space

# The means and SDs of the priors. A coordinate has the position of the parameter that it sets.
_RISE = 0.5, 1.0
"""In detection: near the level at which half of the trials get a decision, α + β (δ2 − δ1)/2."""
_HEIGHT = 6.0, 5.0
"""Otherwise: ln 2 + (standard − α)/β. Above 6 or so, μ is straight around the standard."""
_BEND = 0.0, 1.5
"""Where it is free. Weber's law over levels that span a ratio of 20 is two SDs out."""
_LOG_SLOPE = math.log(12), 1.5
"""Of μ: far above threshold in detection, and otherwise at the standard."""
_SHIFT = 0.0, 1.0
_MIDDLE = 0.0, 2.0
"""(δ1 + δ2)/2"""
_HALF_WIDTH = 2.0, 4.0
"""(δ2 − δ1)/2 is the softplus of this."""
_HALF_WIDTH_IN_DETECTION = 1.5, 1.7
"""Beyond 3 or so, decisions about blanks are as rare as lapses, and the data say little more. So
this prior matters: 93% of it is under 4, and the paper's simulated observers have 2 to 4."""
_LOG_UNDECIDED_RATIO = 0.0, 0.5
"""How much more often a U judgment is misreported than an F or S judgment."""
_LOGIT_ERROR = -3.0, 1.5
"""Of each separate error rate, as a share of its limit."""

# With boundaries this far out, about one blank in 700 gets a decision.
_FAR_OUT = 4.5
_CELLS_AT_ONCE = 60_000
# Beyond an end that the data set, the mean log likelihood is 2.3 below that of all the draws.
_LEAST_FALL = 0.8


@dataclass(frozen=True)
class Belief:
    """The posterior's summary."""

    theta: NDArray
    """The parameters at the medians of the coordinates."""
    measures: NDArray
    """The median of each of `Design.measures`."""
    intervals: dict[int, Interval]
    set_by_prior: NDArray
    """(low or high, measure): whether the data alone would not end the interval there."""
    rarely_decided: bool
    """Whether the first standard's boundaries may lie where only the prior limits them."""
    lapse: NDArray | None
    """The share of random keys, and its interval. `None` where each error has its own rate."""


@dataclass(frozen=True)
class _Coordinates:
    space: Space
    separate_errors: bool
    curved: bool

    @cached_property
    def blank(self) -> NDArray:
        return np.isnan(self.space.design.standards)

    @cached_property
    def prior(self) -> NDArray:
        """Means and SDs, by position. A parameter that is not free has an SD of 0."""
        design = self.space.design
        prior = np.zeros((design.size, 2))
        if design.free_bend:
            prior[BEND] = _BEND
        elif self.curved:
            prior[ALPHA] = _RISE if self.blank[0] else _HEIGHT
        if self.space.free_pse:
            prior[SHIFT] = _SHIFT
        prior[SLOPE], prior[design.delta1] = _LOG_SLOPE, _MIDDLE
        prior[design.width] = np.where(self.blank[:, None], _HALF_WIDTH_IN_DETECTION, _HALF_WIDTH)
        if self.separate_errors:
            prior[design.separate :] = _LOGIT_ERROR
        else:
            prior[design.common], prior[design.decided] = (0, 1), _LOG_UNDECIDED_RATIO
        return prior.T

    @cached_property
    def free(self) -> NDArray:
        return np.flatnonzero(self.prior[1])

    def theta(self, z: NDArray) -> NDArray:
        """The parameters, for rows of the free coordinates in prior SDs from their means."""
        design, (mean, sd) = self.space.design, self.prior
        u = np.tile(mean, (len(z), 1))
        u[:, self.free] += sd[self.free] * z.clip(-8, 8)
        theta, half = u.copy(), np.logaddexp(0, u[:, design.width])
        theta[:, design.delta1], theta[:, design.width] = u[:, design.delta1] - half, 2 * half
        theta[:, SLOPE] = np.exp(u[:, SLOPE])
        if not self.curved:
            theta[:, ALPHA] = FAR_BELOW
        elif self.blank[0]:
            theta[:, ALPHA] -= half[:, 0] / theta[:, SLOPE]
        elif not design.free_bend:
            theta[:, SLOPE] /= expit(u[:, ALPHA])
            above = (u[:, ALPHA] - math.log(2)) / theta[:, SLOPE]
            theta[:, ALPHA] = design.standards[0] + u[:, SHIFT] - above
        if self.separate_errors:
            limits = self.space.box((1, 1), True)[1, design.separate :]
            theta[:, design.separate :] = limits * expit(u[:, design.separate :])
        else:
            # A random key is the right one now and then.
            wrong = lapse_rate(u[:, design.common]) * (1 - 1 / len(RESPONSES[design.format]))
            undecided = np.minimum(wrong * np.exp(u[:, design.decided]), design.error_cap)
            theta[:, design.common], theta[:, design.decided] = undecided, wrong - undecided
        return theta

    def near(self, theta: NDArray) -> NDArray:
        """Starting points from maximum-likelihood optima, drawn in to where the prior has mass."""
        design, (mean, sd) = self.space.design, self.prior
        u, half = np.tile(mean, (len(theta), 1)), theta[:, design.width].clip(0.1) / 2
        u[:, SLOPE], u[:, SHIFT] = np.log(theta[:, SLOPE]), theta[:, SHIFT]
        u[:, design.delta1] = theta[:, design.delta1] + half
        u[:, design.width] = np.log(np.expm1(half))
        if design.free_bend:
            u[:, BEND] = theta[:, BEND]
        elif self.blank[0]:
            u[:, ALPHA] = theta[:, ALPHA] + half[:, 0] / theta[:, SLOPE]
        else:
            above = design.standards[0] + theta[:, SHIFT] - theta[:, ALPHA]
            u[:, ALPHA] = (math.log(2) + above * theta[:, SLOPE]).clip(-4, 12)
            u[:, SLOPE] += np.log(expit(u[:, ALPHA]))
        if self.separate_errors:
            u[:, design.separate :] = logit(theta[:, design.separate :].clip(0.01, 0.9))
        return ((u - mean)[:, self.free] / sd[self.free]).clip(-3, 3)


def believe(space: Space, counts: NDArray, best: Candidate, may_curve: bool) -> Belief:
    """Sample the posterior. μ may bend wherever it may, so that the intervals allow for that."""
    coordinates = _Coordinates(space, best.errors == (1, 1), may_curve)
    posterior = _sample(coordinates, counts, best.optima)
    z = posterior.points[0].T
    draws = space.design.measures(coordinates.theta(z)).T
    median, low, high = posterior.quantiles(draws[None])[:, 0]
    loglik, weight = posterior.log_density[0] + (z**2).sum(1) / 2, posterior.weight[0]
    beyond = weight * np.array([draws <= low[:, None], draws >= high[:, None]])
    set_by_prior = beyond @ loglik / beyond.sum(-1) > weight @ loglik - _LEAST_FALL
    centre = posterior.quantiles(posterior.points)[:, 0]
    lapse = lapse_rate(centre[:, np.searchsorted(coordinates.free, space.design.common)])
    return Belief(
        coordinates.theta(centre[:1])[0],
        median,
        {at: Interval(*ends, False) for at, ends in enumerate(zip(low, high, strict=True))},
        set_by_prior,
        bool(coordinates.theta(centre)[2, space.design.width.start] / 2 > _FAR_OUT),
        None if coordinates.separate_errors else lapse,
    )


def _sample(coordinates: _Coordinates, counts: NDArray, optima: NDArray) -> Posterior:
    design, free = coordinates.space.design, coordinates.free

    def objective(z: NDArray, _: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        nearby = beside(z).swapaxes(1, 2)
        theta = coordinates.theta(nearby.reshape(-1, len(free))).reshape(*nearby.shape[:2], -1)
        slopes = derivatives(theta.swapaxes(1, 2)[:, free])
        value, gradient, hessian = design.derivatives(theta[:, 0], counts, free)
        information = slopes.swapaxes(1, 2) @ hessian @ slopes / 2 + np.eye(len(free))
        return (
            -(value + (z**2).sum(1)) / 2,
            -(gradient[:, None] @ slopes)[:, 0] / 2 - z,
            information,
        )

    def log_density(points: NDArray, _: NDArray) -> NDArray:
        z = points[0].T
        parts = np.array_split(coordinates.theta(z), -(-len(z) * counts.size // _CELLS_AT_ONCE))
        value = np.concatenate([minus2_loglik(counts, design.probabilities(p)) for p in parts])
        return -(value + (z**2).sum(1))[None] / 2

    peak = ascend(objective, coordinates.near(optima), tolerance=1e-3, longest_step=1)
    top = [int(peak.height.argmax())]
    return sample(log_density, peak.at[top], np.linalg.inv(peak.information[top]))
