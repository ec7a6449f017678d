"""The independent, additive and full models, by either method, and the tests between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..inference.observer import lapse_rate
from ..numerics.binomial import covariance, fit_finite
from ..numerics.bootstrap import Bootstrap
from ..numerics.design_matrix import DesignMatrix
from ..numerics.intervals import TAILS, weighted_quantiles
from ..numerics.lapses import NO_LAPSES, LapsingModel, often_wrong_when_easy
from ..numerics.links import Link
from ..numerics.shrinkage import Pull, sample_shrunk
from ..results import Estimate
from .pairs import Counts, Pairs

# Each stimulus strays from the sum of the dimensions by about this much of the decision noise, give
# or take a factor of e^1.5. Before the data have shown how much, it is allowed a wide range.
_INTERACTION_SD, _INTERACTION_DOUBT, _WIDE_SD = 0.3, 1.5, 2.0
# A normal prior on many values has nearly all its mass on large scales, which lapses let the data
# accept. So the scales also share a t prior, this much narrower, which leaves their size open.
_SIZE, _SIZE_DF = 0.25, 2
_NO_LAPSE_SCORE = -9.0


@dataclass(frozen=True, eq=False)
class Model:
    kept: Sequence[int] | None
    """The dimensions that it adds up; `None` for the full model."""
    counts: Counts
    values: NDArray
    """The dimensions' scales end to end, or each stimulus's value, with decision noise 1."""
    loglik: float
    """At the maximum, or at the posterior's mode."""
    escape: NDArray
    """A direction in which the plain likelihood rises for ever; zeros if it has a maximum."""
    peak: NDArray
    """The free values and the lapse score there."""
    se: NDArray
    ci: NDArray | None = None
    lapse: Estimate = NO_LAPSES
    random: bool = False
    """Whether even the easiest pairs are often answered wrongly."""
    separated_draws: int = 0

    @property
    def separated(self) -> bool:
        return bool(self.escape.any())


@dataclass(frozen=True)
class Test:
    statistic: float
    """χ² under the smaller model."""
    df: int
    p: float

    @classmethod
    def of(cls, statistic: float, df: int, spread: float = 1) -> Test:
        """`spread` is the statistic's variance over that of χ², for Satterthwaite's correction."""
        statistic = max(float(statistic), 0)
        return cls(
            statistic, int(df), float(chdtrc(df / spread, statistic / spread)) if df else 1.0
        )


def plain_fit(pairs: Pairs, kept: Sequence[int] | None, link: Link) -> Model:
    counts = pairs.counts(kept)
    found = fit_finite(counts.design, counts.chosen[None], counts.trials, link)
    values, spread = found.values[0], covariance(counts.design, found.values, counts.trials, link)
    peak = np.append(values[counts.design.free], _NO_LAPSE_SCORE)
    se = np.sqrt(np.diag(spread[0]))
    return Model(kept, counts, values, float(found.loglik[0]), found.escape[0], peak, se)


def with_bootstrap(
    model: Model, link: Link, count: int, method: str, rng: np.random.Generator
) -> Model:
    draws = Bootstrap.draw(model.counts.design, model.counts.trials, link, model.values, count, rng)
    ci = draws.value_intervals(method, model.escape)
    return replace(model, ci=ci, separated_draws=int(draws.refits.separated.sum()))


def posterior_fit(pairs: Pairs, kept: Sequence[int] | None, link: Link) -> Model:
    """Posterior medians. The full model is drawn towards the additive one, as the data allow."""
    counts, grid = pairs.counts(kept), pairs.grid
    design, size = counts.design, len(counts.design.free) + 1
    prior = (
        grid.full_prior(_WIDE_SD) if kept is None else grid.prior(kept)[design.free][:, design.free]
    )
    model, precision = (
        LapsingModel(design, counts.chosen, counts.trials, link),
        np.linalg.inv(prior),
    )
    peak = model.mode(precision)

    def log_prior(at: NDArray) -> NDArray:
        return -((at[:, :-1] @ precision * at[:, :-1]).sum(axis=1) + at[:, -1] ** 2) / 2

    summed = range(len(grid.shape)) if kept is None else kept
    scales = grid.best_sum() if kept is None else np.eye(size - 1)
    free = np.diag(covariances := grid.prior(summed)) > 0
    whitened = np.linalg.solve(np.linalg.cholesky(covariances[free][:, free]), scales) / _SIZE

    def log_density(at: NDArray) -> NDArray:
        squares = ((at[:, :-1] @ whitened.T) ** 2).sum(axis=1)
        sizes = -(_SIZE_DF + len(whitened)) / 2 * np.log(_SIZE_DF + squares)
        return model.log_likelihood(design.anchored(at[:, :-1]), at[:, -1]) + log_prior(at) + sizes

    contrasts = grid.interactions()[:, 1:] if kept is None else np.zeros((0, size - 1))
    contrasts = np.pad(contrasts / _INTERACTION_SD, ((0, 0), (0, 1)))
    pull, mode = Pull(contrasts, np.zeros(size), _INTERACTION_DOUBT), peak.at[0]
    draws, weight = sample_shrunk(log_density, mode, peak.information[0], pull)
    values, lapse = design.anchored(draws[:, :-1]), lapse_rate(draws[:, -1])
    found = weighted_quantiles(np.vstack([values.T, lapse])[None], weight[None], (0.5, *TAILS))[
        :, 0
    ]
    return Model(
        kept,
        counts,
        values=found[0, :-1],
        loglik=float(peak.height[0] - log_prior(peak.at)[0]),
        escape=np.zeros(design.size),
        peak=mode,
        se=np.sqrt(weight @ (values - weight @ values) ** 2),
        ci=found[1:, :-1].T,
        lapse=Estimate.of(*found[:, -1]),
        random=often_wrong_when_easy(design, link, values, lapse, weight),
    )


def likelihood_ratio_test(smaller: Model, larger: Model) -> Test:
    return Test.of(2 * (larger.loglik - smaller.loglik), len(larger.peak) - len(smaller.peak))


def score_test(pairs: Pairs, model: Model, columns: NDArray, rows: NDArray, link: Link) -> Test:
    """Rao's test of a model against a larger one, in which trial i has `columns[rows[i]]`.

    It needs no fit of the larger model, which with lapses seldom has a maximum.
    """
    # The rows on which both models are constant.
    _, first, row = np.unique(
        rows * len(model.counts.trials) + model.counts.row, return_index=True, return_inverse=True
    )
    own = model.counts.design.matrix[model.counts.row[first]]
    trials, chosen = np.bincount(row), np.bincount(row, pairs.response)
    design = DesignMatrix(own, anchors=[])
    p, by_eta, by_lapse = (
        each[0]
        for each in LapsingModel(design, chosen, trials, link).slopes(
            model.peak[None, :-1], model.peak[-1:]
        )
    )
    weight = np.sqrt(trials / (p * (1 - p)))
    # A last row stands for the prior of the lapse score.
    residual = np.append(weight * (chosen / trials - p), -model.peak[-1])
    explained, leverages = [], []
    for matrix in (own, columns[rows[first]]):
        slopes = weight[:, None] * np.column_stack([by_eta[:, None] * matrix, by_lapse])
        slopes = np.vstack([slopes, np.eye(slopes.shape[1])[-1]])
        basis, sizes, _ = np.linalg.svd(slopes, full_matrices=False)
        basis = basis[:, sizes > 1e-8 * sizes[0]]
        explained.append((((residual @ basis) ** 2).sum(), basis.shape[1]))
        leverages.append((basis[:-1] ** 2).sum(axis=1))
    statistic, df = np.diff(explained, axis=0)[0]
    # A rare error on an easy pair gives the statistic a longer tail than χ² has.
    kurtosis = (1 - 6 * p * (1 - p)) / (trials * p * (1 - p))
    excess = (leverages[1] - leverages[0]) ** 2 @ kurtosis
    return Test.of(statistic, df, 1 + max(excess, 0) / (2 * max(df, 1)))
