"""What forced-choice fits share: lapses and interval bias, in the model and in words."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, ndtr, ndtri

from ..results import Estimate, Kind
from ..sdt.conversions import dprime_from_proportion_correct, proportion_correct_from_dprime

BIAS_SD = 1.0
"""Of the normal prior of the interval bias, in sensory SDs."""
INTERVAL_BIAS = Kind("interval_bias", "Bias towards the first presentation", "d′")
POOR_FIT_P = 0.01
"""A report has several fits, and should seldom doubt an observer who obeys the model."""
LEAST_TRIALS = 15
ROUGH_INTERVALS = (
    "The ends of the intervals are approximate, because the posterior was hard to sample ({:.0f} "
    "effective draws)."
)
# Shares of random answers: the most of an attentive observer, and one that is a concern.
_ATTENTIVE, _CARELESS = 0.05, 0.15


def p_correct(dprime: NDArray, lapse: ArrayLike, bias: ArrayLike = 0.0, afc: int = 2) -> NDArray:
    """λ/n + (1 − λ) P(d′), where λ is the share of random answers and P is Φ((d′ + b)/√2) in 2AFC.

    `bias` is b where the correct answer is the first, −b where it is the second, and otherwise 0.
    """
    z = (dprime + bias) * np.sqrt(0.5) if afc == 2 else np.interp(dprime, *_probits(afc))
    return np.divide(lapse, afc) + np.subtract(1, lapse) * ndtr(z)


def halfway_dprime(afc: int) -> float:
    """The d′ of a threshold, which is halfway from chance to all correct."""
    return float(dprime_from_proportion_correct((1 + 1 / afc) / 2, afc))


@cache
def _probits(afc: int) -> tuple[NDArray, NDArray]:
    dprimes = np.linspace(0, 9, 91)
    return dprimes, ndtri(proportion_correct_from_dprime(dprimes, afc))


def below_chance_overall(k: NDArray, n: NDArray, afc: int) -> str | None:
    """The reason to give, if clearly fewer answers are correct than guessing would make."""
    if bdtr(k.sum(), int(n.sum()), 1 / afc) >= 0.001:
        return None
    return (
        f"performance is below chance, {k.sum() / n.sum():.0%} correct; "
        "the keys or the coding of correct may be swapped"
    )


def bias_in_words(bias: Estimate | None) -> str:
    """A sentence about a clear interval bias, or nothing."""
    if bias is None or bias.value is None or (bias.ci[0] or 0) * (bias.ci[1] or 0) <= 0:
        return ""
    favoured, share = "first" if bias.value > 0 else "second", ndtr(abs(bias.value) / np.sqrt(2))
    return (
        f" The observer favours the {favoured} presentation, and would choose it {share:.0%} of "
        "the time if the two were alike. The estimates allow for that."
    )


def too_many_lapses(random_answers: Estimate) -> str:
    """A sentence if the share of random answers is clearly more than an attentive observer's."""
    if (random_answers.ci[0] or 0) < _ATTENTIVE or (random_answers.value or 0) < _CARELESS:
        return ""
    return f" About {random_answers.value:.0%} of the answers seem to be random."


def too_few_trials(n: NDArray) -> str | None:
    """The reason to give where a posterior would be little more than its prior."""
    return f"{n.sum():.0f} trials are too few" if n.sum() < LEAST_TRIALS else None
