"""Whether neighbouring greys are evenly apart, which dithering relies on.

A limited-range link or a gamma ramp rescales the 256 greys and rounds them again, so that some
pairs merge and others are two steps apart. Readings of a run of greys are compared with a straight
line and with every such staircase. The instrument's noise is taken from the misfit, so a noisy one
gives weak evidence, and the run is read again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...experiments.monitor import GREYS, GammaRamp, GreySteps, StepsVerdict
from ..devices.photometer import CD_M2_PER_FOOT_LAMBERT

RUN = 16
"""A limited range merges every seventh pair, so this many greys hold two merged pairs."""
SHORTEST_RUN = 8
MOST_PASSES, MOST_TYPED_PASSES = 32, 8
USUAL_BACKGROUND_CD_M2 = 50
USEFUL_SHARES = 0.1, 0.9
"""Of white. Darker steps can be too small for an instrument, and brighter ones clipped."""
LIMITED_RANGE = 219 / 255
ODDS_TO_FAIL, ODDS_TO_PASS = 300, 100
"""Odds of k to 1 come about by chance in at most 1 of k tests."""
ODDS_AGAINST_OTHERS = 20
"""Lower, because some staircases are very near the line, and would take many passes to rule out."""
ODDS_TO_REFUSE_TABLE = 10_000
"""Higher, because a table has many runs, and none can be read again."""
FINEST_STEPS = 0.05
"""No screen is taken to be more even than this share of a step."""
STRAY_STEPS, STRAY_SDS = 2, 4
"""A reading that is further from the others' line than both of these was mistyped."""
DIGITS_PER_STEP = 3
"""With fewer units of the last digit in a step, rounding makes a staircase of its own."""
_ROUNDINGS = 0, 0.5, 0.999
"""Down, to the nearest, and up."""
_GAMMA = 2.2
"""Near enough to any monitor's to straighten so short a run."""


def greys_to_read(curve_cd_m2: NDArray, ramp: GammaRamp | None) -> list[int]:
    """Around the usual background, or the nearest place at which the ramp may merge two greys."""
    white = curve_cd_m2[-1]
    wanted = np.clip(USUAL_BACKGROUND_CD_M2, USEFUL_SHARES[0] * white, white / 2)
    centre = int(np.searchsorted(curve_cd_m2, wanted))
    low, high = np.searchsorted(curve_cd_m2, np.multiply(USEFUL_SHARES, white))
    suspects = [grey for grey in (ramp.merged_greys if ramp else ()) if low < grey < high]
    centre = min(suspects, key=lambda grey: abs(grey - centre), default=centre)
    first = int(np.clip(centre - RUN // 2, 0, 256 - RUN))
    return list(range(first, first + RUN))


def measure_steps(
    greys: Sequence[int], read: Callable[[Sequence[int]], Iterable[float]], typed: bool
) -> GreySteps:
    """Read a run until it is clear. To fail takes two passes, in case of a slip in the first."""
    passes: list[list[float]] = []
    verdict: StepsVerdict = "unclear"
    while verdict == "unclear" and len(passes) < (MOST_TYPED_PASSES if typed else MOST_PASSES):
        passes.append(list(read(greys)))
        limited, uneven = log_odds(np.array(passes))
        if uneven > np.log(ODDS_TO_FAIL) and len(passes) > 1:
            verdict = "uneven"
        elif limited < -np.log(ODDS_TO_PASS) and uneven < -np.log(ODDS_AGAINST_OTHERS):
            verdict = "even"
    return GreySteps(grey_levels=list(greys), readings_cd_m2=passes, verdict=verdict)


def uneven_in_table(greys: NDArray, readings: NDArray) -> tuple[int, int] | None:
    """The first and last of the greys that are most clearly uneven, if any are.

    `greys` are sorted, each with one reading. Only runs of neighbours can tell.
    """
    shares = readings / readings.max()
    useful = np.flatnonzero((shares > USEFUL_SHARES[0]) & (shares < USEFUL_SHARES[1]))
    odds = {}
    for stretch in np.split(useful, np.flatnonzero(np.diff(greys[useful]) != 1) + 1):
        for run in np.array_split(stretch, max(round(len(stretch) / RUN), 1)):
            if len(run) >= SHORTEST_RUN and _has_enough_digits(readings[run]):
                odds[int(greys[run[0]]), int(greys[run[-1]])] = log_odds(readings[None, run])[1]
    if odds and max(*odds.values(), sum(odds.values())) > np.log(ODDS_TO_REFUSE_TABLE):
        return max(odds, key=odds.__getitem__)
    return None


def log_odds(passes: NDArray) -> tuple[float, float]:
    """For a limited range, and for any staircase, each against even steps. `passes` is by pass
    and grey."""
    from scipy.special import logsumexp

    values, line = np.maximum(passes, 0) ** (1 / _GAMMA), np.arange(passes.shape[1])
    half = len(line) // 2
    step = np.median(values[:, half:] - values[:, :-half]) / half
    if step <= 0:
        return 0.0, 0.0
    # Taking out each pass's own level takes out the monitor's drift between passes.
    off = values / step - line
    off -= np.median(off, axis=1, keepdims=True)
    kept = np.abs(off) < max(STRAY_STEPS, STRAY_SDS * 1.48 * np.median(np.abs(off)))
    read = kept.any(axis=0)
    means = line[read] + (off * kept).sum(axis=0)[read] / kept.sum(axis=0)[read]

    def log_evidence(shapes: NDArray) -> float:
        """Of a scaled and shifted shape, with noise of unknown size: the mean over the shapes."""
        x, y = shapes[:, read] - shapes[:, read].mean(axis=1, keepdims=True), means - means.mean()
        misfit = y @ y - (x @ y) ** 2 / (x**2).sum(axis=1) + len(y) * FINEST_STEPS**2
        return float(np.array(logsumexp(-(len(y) - 2) / 2 * np.log(misfit))) - np.log(len(x)))

    even = log_evidence(line[None])
    limited, others = (log_evidence(shapes) - even for shapes in _staircases(len(line)))
    return limited, float(np.logaddexp(limited, others) - np.log(2))


@cache
def _staircases(count: int) -> tuple[NDArray, NDArray]:
    """Those of a limited range, as sent and as stretched again by the monitor; and all others."""
    line = np.arange(count)

    def runs(*tables: NDArray) -> NDArray:
        """Every different uneven run in these tables of 256 greys."""
        found = np.concatenate([sliding_window_view(table, count) for table in tables])
        found = np.unique(found - found[:, :1], axis=0)
        return found[(found != line).any(axis=1)]

    sent = [np.floor(LIMITED_RANGE * GREYS + rounding) for rounding in _ROUNDINGS]
    plain = runs(*sent)
    again = runs(*(np.floor(each / LIMITED_RANGE + r) for each in sent for r in _ROUNDINGS))
    scaled = runs(*(np.floor(scale * GREYS + 0.5) for scale in np.arange(0.25, 1.5, 0.01)))
    one_pair = [line + sign * np.eye(count)[1:-1] for sign in (-1, 1)]
    # The two kinds of limited range are about equally likely, however many shapes each has.
    limited = np.concatenate([np.tile(plain, (max(len(again) // len(plain), 1), 1)), again])
    return limited, np.concatenate([scaled, *one_pair])


def _has_enough_digits(readings: NDArray) -> bool:
    units = np.outer([1, CD_M2_PER_FOOT_LAMBERT], [10, 1, 0.1, 0.01]).ravel()
    counts = readings[:, None] / units
    last_digit = units[(np.abs(counts - counts.round()) < 1e-3).all(axis=0)].max(initial=0)
    return bool(np.ptp(readings) / (len(readings) - 1) >= DIGITS_PER_STEP * last_digit)
