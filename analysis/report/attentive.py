"""How attentive observers of many kinds would have answered a run of trials.

The checks of an observer's answers must work from the first few trials, before any fit does. So
they compare likelihoods over a fixed grid of observers.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, ndtr

ORDINARY_LAPSES = 0.002, 0.05
# A perceptual scale's range in SDs of the decision noise, which is 1/σ.
_SCALE_RANGES = np.array([2.3, 3, 4, 5.5, 8, 12, 18])
_USEFUL_RANGE = 5.5
# As the two parameters of a beta distribution function, these give powers, S shapes and inverses.
_SCALE_SHAPES = (0.3, 0.55, 1, 1.5, 2.2, 3.5)
# d′ at the easiest level. Levels for detection are chosen to reach the ceiling, and 2.8 is 97.6%
# correct in 2-IFC. Those around a standard often end sooner, and a single level may be far harder.
_EASIEST_DPRIMES, _EASIEST_COMPARED = np.array([2.8, 3.5, 4.5, 8]), np.array([2.4, 3.2, 4.5, 8])
_ON_TRACKS, _AT_ONE_LEVEL = np.array([1.2, 2, 3, 5]), np.array([0.5, 1, 1.5, 2.5, 4, 7])
_CRITERIA = np.arange(-1.5, 3.1, 0.25)
_DISTANCE_POWERS = (0, 0.3, 0.6, 1, 1.5)
_RANK_POWERS = (0, 0.5, 1, 2, 4, 8, 30)
# A track stays near its threshold, so it does not spend long at chance.
_STEEPEST_ON_TRACKS = 2
# With several signal levels: d′ at the highest, and the powers of the level by which it rises.
_EASIEST_SIGNALS, _RISES = np.array([1, 1.5, 2, 2.7, 3.5, 4.5, 6, 9]), (0.7, 1, 1.5, 2, 3, 5)
_USEFUL_SIGNAL = 2.7
# A PSE and the SD of its function, as shares of the range of levels.
_MIDDLES, _SPREADS = np.linspace(0, 1, 21), np.array([0.03, 0.06, 0.1, 0.15, 0.22, 0.32, 0.5])
_USEFUL_SPREAD = 0.22

Design = Literal["graded", "tracks", "few levels"]


@dataclass(frozen=True)
class Attentive:
    rows: pd.DataFrame
    """The trials that can be judged."""
    outcome: NDArray
    """For each trial, a number that it shares with those of the same stimuli and answer."""
    p: NDArray
    """(observer, outcome): the probability of that answer, with no lapses."""
    useful: NDArray
    """Which observers are sensitive enough for the levels to suit them."""
    chance: float
    design: Design
    """Only with "graded" levels were some trials meant to be easy, so that errors on them are
    lapses."""
    _: KW_ONLY
    can_swap: bool = True
    """Whether there are two keys, and the opposite answers would be a fault."""
    counted: float = 1.0
    """The share of random keys that are among `rows`."""
    chose_highest: NDArray | None = None
    """For each outcome in MLDS: whether the chosen pair held the highest level."""


def attentive(rows: pd.DataFrame) -> list[Attentive]:
    """For the trials of one condition. None if nothing says how they should be answered."""
    format = rows["format"].iloc[0]
    if format in ("triads", "quadruples"):
        columns = ["s1", "s2", *(["s2", "s3"] if format == "triads" else ["s3", "s4"])]
        return [_scaling(rows, columns)]
    if format in ("2afc", "ternary", "choice") and len(judged := _with_right_answers(rows)):
        return [_choosing(judged, format)]
    if format in ("yes-no", "rating"):
        answer = rows["response"].to_numpy(float)
        middle = 0.5 if format == "yes-no" else (answer.min() + answer.max()) / 2
        signal, strength = rows["signal"].to_numpy(float) == 1, np.zeros(len(rows))
        if signal.any() and not signal.all():
            strength[signal] = strengths(rows.loc[signal])[0]
            return [_detecting(rows, strength, answer > middle)]
    if format == "same-different" and rows["correct"].notna().to_numpy().any():
        return [_detecting(rows, strengths(rows)[0], rows["response"].to_numpy() == "different")]
    if format == "classify":
        return [_classifying(rows, rows["response"].to_numpy() == "more", [1])]
    if format == "2afc":
        return [
            _classifying(own, (own["response"] == "first") == (own["test_position"] == 1), [1, -1])
            for _, own in rows.groupby("standard")
        ]
    return []


def _scaling(rows: pd.DataFrame, columns: list[str]) -> Attentive:
    table = rows[[*columns, "response"]].to_numpy(float)
    distinct, outcome = np.unique(table, axis=0, return_inverse=True)
    shown, second = distinct[:, :4], distinct[:, 4] == 1
    levels, rank = np.unique(shown, return_inverse=True)
    # Levels may be spaced evenly in their own units, or so as to look evenly spaced.
    axes = np.array([np.linspace(0, 1, len(levels)), (levels - levels[0]) / np.ptp(levels)])
    scales = np.concatenate([betainc(a, b, axes) for a, b in product(_SCALE_SHAPES, repeat=2)])
    psi = scales[:, rank.reshape(shown.shape)]
    excess = np.abs(psi[..., 3] - psi[..., 2]) - np.abs(psi[..., 1] - psi[..., 0])
    p = ndtr(np.multiply.outer(_SCALE_RANGES, excess * np.where(second, 1, -1)))
    useful = np.repeat(_SCALE_RANGES >= _USEFUL_RANGE, len(scales))
    chose_highest = second == (shown[:, 2:].max(1) > shown[:, :2].max(1))
    return Attentive(
        rows, outcome, p.reshape(-1, len(shown)), useful, 0.5, "graded", chose_highest=chose_highest
    )


def _with_right_answers(rows: pd.DataFrame) -> pd.DataFrame:
    """Without undecided answers, and without catch trials, on which anyone must guess."""
    judged = rows["correct"].notna()
    if "standard" in rows:
        judged &= rows["standard"].notna() | (rows["level"] != rows["blank_level"])
    return rows.loc[judged]


def _choosing(rows: pd.DataFrame, format: str) -> Attentive:
    table = np.column_stack([*strengths(rows), rows["correct"].to_numpy(float)])
    distinct, outcome = np.unique(table, axis=0, return_inverse=True)
    strength, compared, levels, correct = distinct.T
    design = _design(rows, np.median(levels))
    powers = [q for q in _RANK_POWERS if design != "tracks" or q <= _STEEPEST_ON_TRACKS]
    # Where there is no standard, the lower levels may be the easier ones, as with a mask.
    by_rank = [x**q for x in (strength, 1 + 1 / levels - strength) for q in powers]
    shapes = np.unique(
        [np.where(compared, strength**q, other) for q in _DISTANCE_POWERS for other in by_rank],
        axis=0,
    )
    graded = _EASIEST_COMPARED if compared.any() else _EASIEST_DPRIMES
    easiest = {"graded": graded, "tracks": _ON_TRACKS}.get(design, _AT_ONE_LEVEL)
    dprime = np.multiply.outer(easiest, shapes).reshape(-1, len(distinct))
    chance = 1 / max(2, len(set(rows["alternative"]))) if format == "choice" else 0.5
    right = chance + (1 - chance) * (2 * ndtr(dprime / np.sqrt(2)) - 1)
    p = np.where(correct, right, (1 - right) / (1 / chance - 1))
    keys = {"can_swap": chance == 0.5, "counted": 2 / 3 if format == "ternary" else 1}
    return Attentive(rows, outcome, p, np.ones(len(p), bool), chance, design, **keys)


def _detecting(rows: pd.DataFrame, strength: NDArray, yes: NDArray) -> Attentive:
    distinct, outcome = np.unique(np.column_stack([strength, yes]), axis=0, return_inverse=True)
    strength, yes = distinct.T
    graded = (design := _design(rows, len(set(strength) - {0}))) == "graded"
    orders = [strength]
    if "varied" in rows and rows["varied"].iloc[0] and rows["format"].iloc[0] != "same-different":
        # Where the level is not the stimulus's own strength, the lower ones may be the easier.
        orders.append(1 + strength[strength > 0].min() - strength)
    powers = _RISES if graded else _RANK_POWERS
    shapes = [each**q * (strength > 0) for each in orders for q in powers]
    easiest = _EASIEST_SIGNALS if graded else _AT_ONE_LEVEL
    if graded and rows["format"].iloc[0] == "same-different":
        # Unlike signals for a d′, its levels are meant to span the whole function.
        easiest = easiest[easiest >= _USEFUL_SIGNAL]
    z = np.multiply.outer(easiest, shapes)[:, :, None] - _CRITERIA[:, None]
    p = ndtr(np.where(yes, z, -z)).reshape(-1, len(distinct))
    useful = np.repeat(easiest >= _USEFUL_SIGNAL * graded, len(p) // len(easiest))
    return Attentive(rows, outcome, p, useful, 0.5, design)


def _classifying(rows: pd.DataFrame, more: ArrayLike, directions: list[int]) -> Attentive:
    """Answers that have no right or wrong, but change from one to the other over the levels."""
    levels, rank = np.unique(rows["level"].to_numpy(float), return_inverse=True)
    distinct, outcome = np.unique(np.column_stack([rank, more]), axis=0, return_inverse=True)
    place, more = (distinct[:, 0] + 0.5) / len(levels), distinct[:, 1]
    graded = (design := _design(rows, len(levels))) == "graded"
    z = np.multiply.outer(np.outer(1 / _SPREADS, directions), place - _MIDDLES[:, None])
    p = ndtr(np.where(more, z, -z)).reshape(len(_SPREADS), -1, len(distinct))
    useful = np.repeat((_USEFUL_SPREAD if graded else np.inf) >= _SPREADS, p.shape[1])
    return Attentive(
        rows, outcome, np.concatenate(p), useful, 0.5, design, can_swap=len(directions) == 1
    )


def _design(rows: pd.DataFrame, levels: float) -> Design:
    if "track" in rows and rows["track"].notna().to_numpy().any():
        return "tracks"
    # A few signals are often all weak on purpose, so that each has a d′.
    least = 5 if rows["format"].iloc[0] in ("yes-no", "rating") else 3
    return "graded" if levels >= least else "few levels"


def strengths(rows: pd.DataFrame) -> tuple[NDArray, NDArray, NDArray]:
    """Each trial's strength, whether it has a standard, and how many levels its series has.

    The strongest of a series is 1. With a standard, strength is the distance from it, and each
    side is a series. Without one it is the level's rank, from the blank.
    """
    level = rows["level"].to_numpy(float)
    standard = rows["standard"].to_numpy(float) if "standard" in rows else level * np.nan
    compared = np.isfinite(standard)
    blank = rows["blank_level"].to_numpy(float) if "blank_level" in rows else 0 * level
    decrement = blank.any() and (level <= blank)[~compared].all()
    size = pd.Series(np.where(compared, np.abs(level - standard), -level if decrement else level))
    series = size.groupby([standard, level > standard], dropna=False)
    levels = series.transform("nunique").to_numpy(float)
    ranked = series.rank(method="dense").to_numpy(float) / levels
    return np.where(compared, (size / series.transform("max")).fillna(0), ranked), compared, levels
