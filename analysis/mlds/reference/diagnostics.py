"""Goodness of fit: each statistic of the data against the same one of refitted simulations."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ...numerics.binomial import ROUGH, fit_finite, log_likelihood, maximise
from ...numerics.links import Link
from ...numerics.refit_test import RefitTest, compare, simulate_in_batches
from ..design import ScalingDesign
from ..judgments import Judgments

_ENVELOPE_POINTS = 1000
# A preference for one end shows most on easy trials. This stops one lapse outweighing the rest.
_EVEN = 0.02


@dataclass(frozen=True)
class Envelope:
    """Sorted deviance residuals, and the pointwise 95% range of the simulated ones."""

    quantile: NDArray
    observed: NDArray
    low: NDArray
    high: NDArray


@dataclass(frozen=True)
class Diagnostics:
    simulations: int
    checks: dict[str, RefitTest]
    """Any of runs, envelope, deviance, six_point, split_half and one_end."""
    envelope: Envelope
    simulated_runs: NDArray
    six_point_conditions: int
    half_scales: NDArray | None
    """The scales of the first and second half of the trials, if each half can fix one."""


def diagnose(
    judgments: Judgments,
    link: Link,
    scale: NDArray,
    simulations: int,
    rng: np.random.Generator,
) -> Diagnostics:
    design = judgments.design

    layout = _Layout(judgments, link, scale)
    answers = judgments.response[layout.order][None]
    observed = layout.statistics(answers)
    p = link.probability(design.eta(scale))[layout.row]

    def simulate_and_refit(count: int) -> dict[str, NDArray]:
        return layout.statistics(rng.random((count, len(p))) < p)

    simulated = simulate_in_batches(simulate_and_refit, simulations, 8 + 500_000 // len(p))
    residuals, cloud = observed.pop("residuals"), simulated.pop("residuals")
    edge = int(0.025 * (simulations - 1))
    low, high = np.sort(cloud.T, axis=1)[:, [edge, -1 - edge]].T
    for statistics, curves in ((observed, residuals), (simulated, cloud)):
        statistics["envelope"] = ((curves < low) | (curves > high)).mean(axis=1)

    counts = ((layout.count(answers & half), layout.count(half)) for half in layout.halves)
    halves = [fit_finite(design, *each, link).values[0] for each in counts]
    return Diagnostics(
        simulations,
        compare(observed, simulated, small_is_bad=("runs", "six_point")),
        Envelope((layout.points + 0.5) / len(p), residuals[0], low, high),
        simulated["runs"],
        int(layout.six_point_weights.sum()) // 3,
        np.array(halves) if halves else None,
    )


class _Layout:
    """The trials grouped by row of the design, in session order within each row."""

    def __init__(self, judgments: Judgments, link: Link, scale: NDArray) -> None:
        self.design, self.trials, self.link = judgments.design, judgments.trials, link
        self.scale, self.size = scale, judgments.size
        self.order = np.argsort(judgments.row, kind="stable")
        self.row = judgments.row[self.order]
        self.starts = np.cumsum(self.trials) - self.trials
        n = len(self.row)
        self.points = np.linspace(0, n - 1, min(n, _ENVELOPE_POINTS)).round().astype(int)
        halves = (self.order < n // 2, self.order >= n // 2)
        loose = any(len(self.design.unfixed(self.count(half))) for half in halves)
        self.halves = () if loose else halves

    def refit(self, chosen: NDArray, trials: NDArray) -> NDArray:
        """η of each data set's own scale."""
        found = maximise(self.design, chosen, trials, self.link, start=self.scale, tolerance=ROUGH)
        return self.design.eta(found.values)

    def count(self, answers: NDArray) -> NDArray:
        return np.add.reduceat(answers, self.starts, axis=-1, dtype=int)

    def statistics(self, answers: NDArray) -> dict[str, NDArray]:
        """Of answers (data sets, trials), each set with its own fit."""
        chosen = self.count(answers)
        eta = self.refit(chosen, self.trials)
        other = self.trials - chosen
        first, second = self.link.log_probabilities(eta)
        loglik = (chosen * second + other * first).sum(axis=1)
        p = np.exp(second)
        found = {
            "runs": self._sign_changes(answers, eta),
            "one_end": np.abs(((chosen - self.trials * p) / (p * (1 - p) + _EVEN)).sum(axis=1)),
            "residuals": self._sorted_residuals(
                np.hstack([-np.sqrt(-2 * first), np.sqrt(-2 * second)]), np.hstack([other, chosen])
            ),
        }
        # With no repeats the deviance is a function of the fitted scale, and tests nothing.
        if self.trials.mean() >= 2:
            perfect = xlogy(chosen, chosen / self.trials) + xlogy(other, other / self.trials)
            found["deviance"] = 2 * (perfect.sum(axis=1) - loglik)
        if self.six_point_weights.any():
            each = np.where(answers, second[:, self.row], first[:, self.row])
            found["six_point"] = each @ self.six_point_weights
        if self.halves:
            apart = sum(self._best_loglik(answers, half) for half in self.halves)
            found["split_half"] = 2 * (apart - loglik)
        return found

    def _best_loglik(self, answers: NDArray, among: NDArray) -> NDArray:
        chosen, trials = self.count(answers & among), self.count(among)
        return log_likelihood(self.refit(chosen, trials), chosen, trials, self.link)

    def _sign_changes(self, answers: NDArray, eta: NDArray) -> NDArray:
        """Along the trials in order of fitted probability. A residual has its answer's sign."""
        within = (answers[:, 1:] != answers[:, :-1]) & (self.row[1:] == self.row[:-1])
        order = np.argsort(eta, axis=1)
        opening, closing = (
            np.take_along_axis(answers[:, trial], order, axis=1)
            for trial in (self.starts, self.starts + self.trials - 1)
        )
        return within.sum(axis=1) + (opening[:, 1:] != closing[:, :-1]).sum(axis=1)

    def _sorted_residuals(self, values: NDArray, counts: NDArray) -> NDArray:
        order = np.argsort(values, axis=1)
        values, counts = (np.take_along_axis(array, order, axis=1) for array in (values, counts))
        return np.repeat(values, counts.ravel()).reshape(len(values), -1)[:, self.points]

    @cached_property
    def six_point_weights(self) -> NDArray:
        """In how many six-point conditions each trial stands. The k-th repeats go together."""
        if self.size == 3:
            return np.zeros(len(self.row))
        rows = _six_point_rows(self.design)
        # A condition whose rarest quadruple came m times takes the first m trials of all three.
        last = self.starts[rows] + self.trials[rows].min(axis=1, keepdims=True)
        opened, closed = (
            np.bincount(trial.ravel(), minlength=len(self.row) + 1)
            for trial in (self.starts[rows], last)
        )
        return np.cumsum(opened - closed)[:-1].astype(float)


def _six_point_rows(design: ScalingDesign) -> NDArray:
    """The rows (a,b; a′,b′), (b,c; b′,c′) and (a,c; a′,c′) of each condition that was tested."""
    n, pairs = design.n_levels, design.pairs
    lower, upper = pairs[:, 0] * n + pairs[:, 2], pairs[:, 1] * n + pairs[:, 3]
    proper = (pairs[:, 0] < pairs[:, 1]) & (pairs[:, 2] < pairs[:, 3])
    codes = lower * n**2 + upper
    order = np.argsort(codes)
    found = [np.empty((0, 3), int)]
    for joint in np.intersect1d(lower, upper):
        ending, starting = (np.flatnonzero(proper & (end == joint)) for end in (upper, lower))
        one, two = (grid.ravel() for grid in np.meshgrid(ending, starting))
        wanted = lower[one] * n**2 + upper[two]
        whole = order[np.searchsorted(codes, wanted, sorter=order).clip(max=len(codes) - 1)]
        found.append(np.column_stack([one, two, whole])[codes[whole] == wanted])
    return np.concatenate(found)
