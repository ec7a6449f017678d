"""d′, criterion and β from hits and false alarms."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from ..numerics.intervals import ends, wald, wilson
from ..results import Estimate

SPREAD = 0.25
"""In people, the signal's SD is about 1 + this share of its mean. One criterion cannot show it."""
NEVER_VARIED = "the response never varied"
CORRECTED = (
    "a hit or false-alarm rate was 0 or 1, so two imaginary trials were added to keep d′ finite"
)


@dataclass(frozen=True)
class OperatingPoint:
    """One signal level in one criterion block."""

    level: float | None
    criterion_block: str | None
    hits: int
    misses: int
    false_alarms: int
    correct_rejections: int
    hit_rate: Estimate
    false_alarm_rate: Estimate
    dprime: Estimate
    dprime_se: float | None
    criterion: Estimate
    """c = −(z(H) + z(F))/2. Above 0, the observer leans to "no"."""
    beta: Estimate
    """The likelihood ratio at the criterion, exp(c d′)."""
    corrected: bool


def at_usual_criterion(dprime: Estimate, point: OperatingPoint) -> Estimate:
    """The z(H) − z(F) that an observer with a person's `SPREAD` would show at a criterion of 1."""
    rate = (point.false_alarms + 0.5) / (point.false_alarms + point.correct_rejections + 1)
    return Estimate.of(*ends(dprime) * (1 + SPREAD) / (1 + SPREAD * max(-ndtri(rate), -3)))


def with_two_trials(counts: NDArray) -> NDArray:
    """Add two trials to (noise or signal, ..., response), evenly over the responses.

    Noise and signal share them in proportion to their own trials. That moves both rates towards
    the middle by the same rule, so their order stays. Equal numbers get 0.5 in each yes/no cell.
    """
    trials = counts.sum(-1, keepdims=True)
    return counts + 2 * (trials / trials.sum(0)).clip(1e-9) / counts.shape[-1]


def z_rates(yes: ArrayLike, no: ArrayLike) -> tuple[NDArray, NDArray]:
    """z(F) and z(H), and their variances (Gourevitch & Galanter), from (noise, signal) counts.

    Noise and signal are on the first axis.
    """
    cells = np.stack([yes, no], axis=-1).astype(float)
    cells = np.where((cells == 0).any((0, -1), keepdims=True), with_two_trials(cells), cells)
    n = cells.sum(-1)
    rate = cells[..., 0] / n
    z = ndtri(rate)
    return z, rate * (1 - rate) / n * 2 * np.pi * np.exp(z**2)


def operating_point(level: float | None, block: str | None, counts: NDArray) -> OperatingPoint:
    """`counts` is (noise, signal) by (no, yes)."""
    (rejections, false_alarms), (misses, hits) = counts.astype(int).tolist()
    n_noise, n_signal = counts.sum(1)
    (z_f, z_h), (v_f, v_h) = z_rates(counts[:, 1], counts[:, 0])
    se, corrected = float(np.sqrt(v_f + v_h)), not counts.all()
    dprime = wald(z_h - z_f, v_f + v_h, hits * rejections > 0, misses * false_alarms > 0)
    criterion = wald(
        -(z_h + z_f) / 2, (v_f + v_h) / 4, misses * rejections > 0, hits * false_alarms > 0
    )
    # The exact variance of (z(F)² − z(H)²)/2. The delta method's is 0 where both rates are 0.5.
    variance = z_f**2 * v_f + z_h**2 * v_h + (v_f**2 + v_h**2) / 2
    log_beta = wald(
        (z_f**2 - z_h**2) / 2, variance, hits * misses > 0, false_alarms * rejections > 0
    )
    beta = Estimate.of(*np.exp(ends(log_beta)))
    if not (n_noise and n_signal and counts.sum(0).all()):
        reason = NEVER_VARIED if n_noise and n_signal else "it needs both noise and signal trials"
        dprime = criterion = beta = Estimate.missing(reason)
        se, corrected = None, False
    elif corrected:
        dprime = replace(dprime, reason=CORRECTED)
    return OperatingPoint(
        *(level, block, hits, misses, false_alarms, rejections),
        *(wilson(hits, n_signal), wilson(false_alarms, n_noise)),
        *(dprime, se, criterion, beta, corrected),
    )
