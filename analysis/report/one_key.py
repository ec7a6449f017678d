"""Stretches in which one answer was given, whatever was shown.

A run of one answer is no fault where the stimuli ask for it, as when a track stays on one flank of
a psychometric function. So a run counts only as far as nothing predicts it: neither the stimuli,
nor how often the observer gave that answer before.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from .attentive import ORDINARY_LAPSES, Attentive, attentive, strengths

_HELD = 0.99
"""How often someone who holds to a key gives its answer."""
# In log likelihood. A chance run may begin on any trial, so one from the first needs less.
_EVIDENCE, _FROM_THE_START = 13.0, 5.5
_OWN_CRITERION = "yes-no", "rating", "classify", "classify-ternary", "same-different"
"""In the other formats the order of the stimuli is random, so no answer is much the commonest."""
_BY_STIMULI = *_OWN_CRITERION, "triads", "quadruples"
"""Where the answer names a presentation, a held key drives each order's track to where an
attentive observer might give that answer. There, only right answers are excused."""
_SAW_NOTHING = "undecided", "same"
_TRIALS_AT_ONCE = 500


def held_stretch(rows: pd.DataFrame) -> slice | None:
    """The positions of the trials in which the observer held to one key, if there are any."""
    answers, own_criterion = rows["response"].to_numpy(), rows["format"].iloc[0] in _OWN_CRITERION
    asked_for, predicted = _asked_for(rows), None
    for answer in pd.unique(answers):
        # An answer that the stimulus asks for is no sign of anything.
        counted = np.flatnonzero(~((answers == answer) & asked_for))
        given = answers[counted] == answer
        usual = _by_habit(given, 3 if own_criterion or answer in _SAW_NOTHING else 10)
        # The stimuli can only lower the evidence, and predicting from them takes longer.
        if not _stretch(given, usual):
            continue
        predicted = _by_stimuli(rows) if predicted is None else predicted
        # A criterion beyond all the stimuli would explain one key from the start.
        explains = (~given).cumsum() > 1 if own_criterion else True
        if found := _stretch(given, np.maximum(usual, predicted[counted] * explains)):
            return slice(counted[found[0]], counted[found[1]] + 1)
    return None


def _asked_for(rows: pd.DataFrame) -> NDArray:
    """Which answers are right, or say that nothing was seen in a faint stimulus."""
    found = np.zeros(len(rows), bool)
    if "correct" in rows:
        found |= rows["correct"].to_numpy(float) == 1
    if "level" in rows:
        found |= rows["response"].isin(_SAW_NOTHING).to_numpy() & (strengths(rows)[0] <= 0.5)
    return found


def _by_habit(given: NDArray, weight: float) -> NDArray:
    """Each outcome's probability, by a rate that starts at ½ as if from 2 × `weight` trials."""
    rate = (given.cumsum() - given + weight) / (np.arange(len(given)) + 2 * weight)
    return np.where(given, rate, 1 - rate)


def _by_stimuli(rows: pd.DataFrame) -> NDArray:
    """The probability of each answer from an attentive observer; 0 where nothing says."""
    rows, found = rows.reset_index(drop=True), np.zeros(len(rows))
    if rows["format"].iloc[0] not in _BY_STIMULI:
        return found
    for _, own in rows.groupby("condition"):
        for model in attentive(own):
            found[model.rows.index] = _predicted(model)
    return found


def _predicted(model: Attentive) -> NDArray:
    """The mean over the attentive observers, each weighted by the answers that came before."""
    p = np.concatenate([(1 - share) * model.p + share * model.chance for share in ORDINARY_LAPSES])
    log_p, so_far, found = np.log(p), np.zeros((len(p), 1)), []
    for start in range(0, len(model.outcome), _TRIALS_AT_ONCE):
        outcomes = model.outcome[start : start + _TRIALS_AT_ONCE]
        after = so_far + log_p[:, outcomes].cumsum(1)
        found.append((softmax(after - log_p[:, outcomes], axis=0) * p[:, outcomes]).sum(0))
        so_far = after[:, -1:]
    return np.concatenate(found)


def _stretch(given: NDArray, expected: NDArray) -> tuple[int, int] | None:
    """Page's cumulative sum. `expected` is the probability of each outcome with no key held."""
    steps = np.log(np.where(given, _HELD, 1 - _HELD) / expected)
    total = np.append(-_FROM_THE_START, steps.cumsum())
    evidence = total - np.minimum.accumulate(total)
    if evidence.max() < _EVIDENCE:
        return None
    last = int(evidence.argmax())
    return int(total[:last].argmin()), last - 1
