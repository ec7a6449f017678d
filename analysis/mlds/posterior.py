"""The default estimate: the posterior of a rising scale and a lapse rate.

    P(second pair) = λ/2 + (1 − λ) F(x′ψ)        ψ = A u, with u from 0 to 1

The parameters are ln A, the inner values of u, and the normal score of λ.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..inference.observer import lapse_rate
from ..numerics.ascent import ascend
from ..numerics.intervals import weighted_quantiles
from ..numerics.lapses import LapsingModel
from ..numerics.links import Link
from ..numerics.sampling import representatives
from ..numerics.shrinkage import Pull, sample_shrunk
from .judgments import Judgments
from .smoothness import ROUGHNESS_SD, Corners, roughness, straightening_power
from .spline import Spline

# The slant paper's observer has A = 7, and published scales run from 3 to 17.
_LOG_SIZE, _LOG_SIZE_SD = np.log(5), 1.0
# The steps of u scatter like those of a random walk with this variance over the whole range. The
# t's heavy tails leave a scale free to jump, or to rise and fall.
_WALK_VARIANCE, _WALK_DF = 0.33, 4
_TURNS_BACK = 0.7
_BAND_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class ScalePosterior:
    scale: NDArray
    """Draws of ψ, of shape (draws, levels), with decision noise 1."""
    lapse: NDArray
    """Each draw's share of random answers."""
    weight: NDArray
    """Each draw's weight. They sum to 1."""
    estimate: NDArray
    """The mean shape at the geometric mean size, which a long upper tail hardly moves."""
    spline: Spline
    """On the axis along which the scale was smoothed."""
    corners: Corners
    best_loglik: float
    """At the mode with no smoothing, which stands in for the maximum."""

    @cached_property
    def shape(self) -> NDArray:
        return self.scale / np.abs(self.scale[:, -1:])

    @property
    def covariance(self) -> NDArray:
        return np.cov(self.scale.T, aweights=self.weight, ddof=0)

    @cached_property
    def typical(self) -> NDArray:
        """Fewer draws of ψ, with equal weights."""
        return self.scale[representatives(self.weight[None], _BAND_DRAWS)[0]]

    def quantiles(self, values: NDArray, shares: tuple[float, ...] = (0.025, 0.975)) -> NDArray:
        """Of values with the draws on the first axis. The shares come on the last."""
        return weighted_quantiles(values.T[None], self.weight[None], shares)[:, 0].T


def sample_scale(
    judgments: Judgments, link: Link, spline: Spline, start: NDArray
) -> ScalePosterior:
    """`start` is a rough scale that ends above 0."""
    model, n = LapsingModel(judgments.design, judgments.chosen, judgments.trials, link), len(start)
    # The end of a scale that turns back is no measure of its size.
    top = n - 1 if start[-1] > _TURNS_BACK * np.abs(start).max() else int(np.abs(start).argmax())
    sign, others = np.sign(start[top]), np.delete(np.arange(n), [0, top])
    steps = (np.diff(spline.knots) + 1 / (n - 1)) / 2
    differences = np.diff(np.eye(n), axis=0)[:, others]
    walk = differences.T / (_WALK_VARIANCE * steps) @ differences
    straight = np.minimum(steps.cumsum()[others - 1] / steps[:top].sum(), 1)

    def scales(at: NDArray) -> NDArray:
        shape = np.zeros((len(at), n))
        shape[:, others], shape[:, top] = at[:, 1:-1], 1
        return sign * np.exp(at[:, :1].clip(-30, 30)) * shape

    def jacobian(scale: NDArray) -> NDArray:
        """Of the free values of ψ and the lapse score."""
        chain = np.zeros((n, n))
        chain[:-1, 0], chain[others - 1, np.arange(1, n - 1)], chain[-1, -1] = (
            scale[1:],
            scale[top],
            1,
        )
        return chain

    def prior(at: NDArray) -> tuple[NDArray, NDArray]:
        """Its logarithm, and the weight that the t gives to `walk` at each point."""
        off = at[:, 1:-1] - straight
        spread = _WALK_DF + (off @ walk * off).sum(axis=1)
        normal = ((at[:, 0] - _LOG_SIZE) / _LOG_SIZE_SD) ** 2 + at[:, -1] ** 2
        return -(normal + (_WALK_DF + n - 2) * np.log(spread)) / 2, (_WALK_DF + n - 2) / spread

    def objective(at: NDArray, _: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        scale, (height, weight) = scales(at), prior(at)
        chain = jacobian(scale[0])
        loglik, gradient, information = model.scoring(scale, at[:, -1])
        precision = np.eye(n)
        precision[0, 0], precision[1:-1, 1:-1] = _LOG_SIZE_SD**-2, weight * walk
        pull = (at - np.r_[_LOG_SIZE, straight, 0]) @ precision
        return loglik + height, gradient @ chain - pull, chain.T @ information @ chain + precision

    first = np.r_[np.log(abs(start[top])), start[others] / start[top], 0]
    with np.errstate(all="ignore"):
        peak = ascend(objective, first[None], tolerance=1e-4, damping=1e-4)
    mode, rough = peak.at[0], scales(peak.at)
    chain = jacobian(rough[0])[:-1]
    spread = model.design.anchored(chain @ np.linalg.inv(peak.information) @ chain.T, axes=2)
    corners = Corners.of(spline, rough, spread)
    if top == n - 1:
        spline = replace(spline, power=straightening_power(spline.knots, rough[0] / rough[0, -1]))
    contrasts = np.pad(roughness(spline.knots)[:, others], ((0, 0), (1, 1)))
    draws, weight = sample_shrunk(
        lambda at: model.log_likelihood(scales(at), at[:, -1]) + prior(at)[0],
        mode,
        peak.information[0],
        Pull(contrasts, np.pad(spline.knots[others] / spline.knots[top], 1), ROUGHNESS_SD),
    )
    best = float(peak.height[0] - prior(peak.at)[0][0])
    estimate = scales((weight @ draws)[None])[0]
    return ScalePosterior(
        scales(draws), lapse_rate(draws[:, -1]), weight, estimate, spline, corners, best
    )
