"""Goodness of fit: the classical statistics, and a parametric bootstrap to judge them by."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, xlogy

from ..numerics.refit_test import compare, simulate_in_batches
from .descent import descend
from .likelihood import IndecisionDesign

POOL_TRIALS = 12


@dataclass(frozen=True)
class Goodness:
    x2: float
    g2: float
    df: int
    x2_p: float | None
    g2_p: float | None
    cells: int
    expected_under_5: int
    expected_under_5_observed: int
    """How many of those cells hold a response."""
    expected_under_1: int
    expected_under_1_observed: int
    pooled_g2: float
    """G² after pooling neighbouring levels that have few trials."""
    pooled_df: int
    pooled_p: float | None
    bootstrap_p: float | None
    bootstrap: int

    @property
    def poor(self) -> bool:
        if self.bootstrap_p is not None and self.bootstrap >= 100:
            return self.bootstrap_p < 0.01
        # χ² is only a rough guide to such sparse tables, so it has to be more emphatic.
        return self.pooled_p is not None and self.pooled_p < 0.001


def pools(design: IndecisionDesign, counts: NDArray) -> NDArray:
    """Where each run of neighbouring levels starts, among the rows of both orders end to end.

    With a trial or two a level, as staircases give, G² would say nothing about the fit.
    """
    trials = counts[0].sum(1).ravel()
    # A pool keeps to one order, one standard and one side of that standard.
    above = design.levels > design.standards[design.standard_of_row]
    series = (
        2 * (design.standard_of_row + np.array([[0], [len(design.standards)]])) + above
    ).ravel()
    starts = []
    for which in np.unique(series[trials > 0]):
        rows = np.flatnonzero((series == which) & (trials > 0))
        left, held = trials[rows].sum(), np.inf
        for row, n in zip(rows.tolist(), trials[rows].tolist(), strict=True):
            if held == np.inf or (held >= POOL_TRIALS and left >= POOL_TRIALS):
                starts.append(row)
                held = 0
            held, left = held + n, left - n
    return np.array(starts)


def pooled(cells: NDArray, starts: NDArray) -> NDArray:
    """Sum (data set, order, response, row) into (data set, response, pool)."""
    end_to_end = cells.swapaxes(1, 2).reshape(len(cells), cells.shape[2], -1)
    return np.add.reduceat(end_to_end, starts, axis=2)


def pooled_deviance(
    design: IndecisionDesign, counts: NDArray, theta: NDArray
) -> tuple[NDArray, int]:
    """G² over pools for each data set, and the number of cells that are free to vary."""
    starts = pools(design, counts)
    expected = design.probabilities(theta) * counts.sum(2, keepdims=True)
    observed = pooled(counts, starts)
    deviance = 2 * xlogy(observed, observed / pooled(expected, starts)).sum((1, 2))
    return deviance, len(starts) * (counts.shape[2] - 1)


def assess(
    design: IndecisionDesign,
    counts: NDArray,
    theta: NDArray,
    box: NDArray,
    bootstrap: int,
    seed: int,
) -> Goodness:
    trials = counts[0].sum(1)
    run = np.broadcast_to(trials[:, None] > 0, counts[0].shape)
    observed = counts[0][run]
    expected = (design.probabilities(theta[None])[0] * trials[:, None])[run]
    parameters = int((box[0] < box[1]).sum())
    df = int((trials > 0).sum()) * (counts.shape[2] - 1) - parameters
    x2 = float(((observed - expected) ** 2 / expected).sum())
    g2 = float(2 * xlogy(observed, observed / expected).sum())
    (deviance,), free_cells = pooled_deviance(design, counts, theta[None])
    pooled_df = free_cells - parameters

    draws, rng = bootstrap * (pooled_df > 0), np.random.default_rng(seed)

    def simulate_and_refit(size: int) -> dict[str, NDArray]:
        truth, each = np.tile(theta, (size, 1)), np.arange(size)
        drawn = design.simulate(truth, trials, rng)
        refit = descend(design, drawn, each, truth, *box, steps=25, tolerance=0.05, damping=1e-3)
        return {"g2": pooled_deviance(design, drawn, refit.theta)[0]}

    checks = compare({"g2": deviance}, simulate_in_batches(simulate_and_refit, draws))

    def tail(statistic: float, df: int) -> float | None:
        return float(chdtrc(df, max(statistic, 0))) if df > 0 else None

    return Goodness(
        x2=x2,
        g2=g2,
        df=df,
        x2_p=tail(x2, df),
        g2_p=tail(g2, df),
        cells=len(observed),
        expected_under_5=int((expected < 5).sum()),
        expected_under_5_observed=int(((expected < 5) & (observed > 0)).sum()),
        expected_under_1=int((expected < 1).sum()),
        expected_under_1_observed=int(((expected < 1) & (observed > 0)).sum()),
        pooled_g2=float(deviance),
        pooled_df=pooled_df,
        pooled_p=tail(deviance, pooled_df),
        bootstrap_p=checks["g2"].p if draws else None,
        bootstrap=draws,
    )
