"""Whether the answers depart from the fit by more than a simulated observer's would."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..numerics.refit_test import RefitTest, compare, simulate_in_batches
from .answers import Cells
from .posterior import Draws

POOR_FIT_P = 0.01
"""For all the checks of one fit. A report has several fits, and should seldom doubt an observer who
obeys the model."""
OVERALL = "overall"
"""The check of the worst of the others, which allows for their number."""
FAILURES = {
    "stimuli": "The data depart from the model by more than chance",
    "series": "Some thresholds depart from the model by more than chance",
    "time": "The first and second halves of the trials differ by more than chance, as after "
    "learning or fatigue",
    "balance": "One answer is given more often than the model explains, as when the observer "
    "sometimes picks the most extreme stimulus",
}
# A cell's variance is taken to be at least this, so that one stray answer where the model expects
# none does not outweigh every other cell.
_LEAST_VARIANCE = 0.5
# The same for a trial, in the check of balance. Easy trials weigh most there.
_EASY = 0.02


def check(draws: Draws, cells: Cells, simulations: int, seed: int) -> dict[str, RefitTest]:
    """Each check sums the squares of some sums of residuals, which makes it hold for single trials.

    Simulated answers are refitted by one scoring step, which moves the residuals as a full refit
    would.
    """
    answers, peak = draws.observer.answers, draws.peak
    if not simulations or answers.counts.shape[1] == 1:
        return {}
    p, slopes = draws.likelihood.slopes(peak.at[0])
    root = np.linalg.cholesky(np.linalg.inv(peak.information[0]))
    # Along these axes, the parameters are independent and their SDs are 1.
    slopes = slopes @ root
    counts, cell, half = answers.counts, cells.of_row, np.zeros(len(p))
    shift = _by_place(draws, p) if cells.series.any() and draws.observer.model.monotonic else 0 * p
    if answers.late is not None:
        counts, half = np.vstack([counts - answers.late, answers.late]), np.repeat([-1, 1], len(p))
        used = np.flatnonzero(counts.any(1))
        counts, half, (p, slopes, cell, shift) = (
            counts[used],
            half[used],
            (each[used % len(p)] for each in (p, slopes, cell, shift)),
        )
    n, kinds = counts.sum(1, keepdims=True), p.shape[1]
    score, moved = (slopes / p[..., None]).reshape(p.size, -1), (n[..., None] * slopes)
    place = (cell[:, None] * kinds + np.arange(kinds)).ravel()
    variance = np.bincount(place, (n * p * (1 - p)).ravel()) + _LEAST_VARIANCE
    sums = {"stimuli": (place[:, None] == np.arange(len(variance))) / np.sqrt(variance)}
    if shift.any():
        # Whether a series' own trials would move its function along the axis.
        member = cells.series[cell, None] == np.unique(cells.series)
        information = (n * shift**2 / p).sum(1) @ member + 1e-300
        own = member.repeat(kinds, 0) / np.sqrt(information)
        sums["series"] = (shift / p).reshape(-1, 1) * own
    if half.any():
        sums["time"] = half.repeat(kinds)[:, None] * score
    if draws.observer.model.checks_balance:
        sums["balance"] = ([0, 1] / (p * (1 - p) + _EASY)).reshape(-1, 1)
    weights = np.hstack(list(sums.values()))
    response = moved.reshape(p.size, -1).T @ weights
    parts = np.cumsum([0, *(each.shape[1] for each in sums.values())])[:-1]

    def statistics(summed: NDArray) -> dict[str, NDArray]:
        return dict(zip(sums, np.add.reduceat(summed**2, parts, axis=-1).T, strict=True))

    rng, whole = np.random.default_rng(seed), np.rint(n[:, 0]).astype(int)

    def refitted(size: int) -> dict[str, NDArray]:
        residual = (_simulated(whole, p, size, rng) - whole[:, None] * p).reshape(size, -1)
        # The prior pulls on the data's fit too, by as much as their truth lies from its centre.
        step = residual @ score + rng.standard_normal((size, len(root))) @ root
        return statistics(residual @ weights - step @ response)

    # The climb ends a little short of the peak.
    observed = statistics((counts - n * p).ravel() @ weights - peak.gradient[0] @ root @ response)
    simulated = simulate_in_batches(refitted, simulations, min(500, 8 + 2_000_000 // p.size))
    # The cube root of a sum of squares is nearly normal, which puts the checks on one scale. A
    # sum that the parameters can all but cancel varies little, and must not count for much.
    roots = np.cbrt([np.append(simulated[name], observed[name]) + 0.5 for name in sums])
    usual = roots[:, :-1]
    worst = ((roots.T - usual.mean(1)) / usual.std(1).clip(0.1)).max(1)
    return compare(observed | {OVERALL: worst[-1]}, simulated | {OVERALL: worst[:-1]})


def _by_place(draws: Draws, p: NDArray) -> NDArray:
    """How the probabilities `p` change when each stimulus moves a little along the axis."""
    observer, stimuli = draws.observer, draws.observer.answers.stimuli.copy()
    stimuli[:, 0] += 1e-4 * (np.ptp(stimuli[np.isfinite(stimuli[:, 0]), 0]) or 1)
    moved = replace(observer, answers=replace(observer.answers, stimuli=stimuli))
    return moved.probabilities(draws.peak.at.T)[..., 0] - p


def _simulated(trials: NDArray, p: NDArray, size: int, rng: np.random.Generator) -> NDArray:
    """(simulation, row, answer). Row by row, so that numpy sets up each distribution once."""
    p = p / p.sum(1, keepdims=True)
    if p.shape[1] == 2:
        second = rng.binomial(trials[:, None], p[:, 1:], (len(p), size)).T
        return np.stack([trials - second, second], axis=2)
    return rng.multinomial(trials[:, None], p[:, None], (len(p), size)).swapaxes(0, 1)
