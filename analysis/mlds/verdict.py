"""Whether a fitted scale can be believed, in plain words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from .diagnostics import Diagnostics
from .judgments import Judgments
from .result import LapseRefit, Verdict

_FAILURES = {
    "lapses": "there are errors on easy trials, which make the scale too shallow and thresholds "
    "too large (see the refit with guesses and lapses)",
    "split_half": "the two halves of the trials give different scales, as after learning or "
    "fatigue",
    "deviance": "some stimuli are judged consistently against the scale",
    "runs": "like answers come in longer runs than they should",
    "envelope": "the residuals leave their simulated envelope",
    "six_point": "intervals do not add up (six-point test)",
}
SEPARATED = (
    "The data are separated: the scale could grow for ever and fit no worse, so there is no "
    "maximum-likelihood estimate. Firth's penalised estimate is given instead; it may be far too "
    "small, and intervals are unbounded on that side. More trials or closer levels would mend this."
)


@dataclass(frozen=True)
class Fault:
    """Why nothing should be derived from a scale."""

    reason: str
    explanation: str


def find_fault(judgments: Judgments, scale: NDArray, best_loglik: float) -> Fault | None:
    n = len(judgments.row)
    if n >= 10 and (judgments.one_key or np.ptp(judgments.response * 1) == 0):
        what = "key was pressed" if judgments.one_key else "end of the range was chosen"
        return Fault(
            "the answer never varied",
            f"The same {what} on every trial, so the answers say nothing about differences. The "
            "observer may have misunderstood the task.",
        )
    p = chdtrc(len(scale) - 1, max(0, 2 * (best_loglik + n * np.log(2))))
    if p > 0.05:
        return Fault(
            "the answers cannot be told from guessing",
            f"The answers cannot be told from guessing (p = {p:.2g} against a flat scale). There "
            "may be too few trials, or the observer did not see the differences.",
        )
    if scale[-1] > 0:
        return None
    if -scale[-1] > 0.6 * np.ptp(scale):
        return Fault(
            "the scale falls, as when the keys are swapped",
            "The scale falls as the level rises. Most likely the response keys were swapped, or "
            "the observer chose the more similar pair: 1 must mean that the second pair differs "
            "more. If so, refit with the two answers exchanged by --map, as in --map response:0=1 "
            "--map response:1=0.",
        )
    return Fault(
        "the scale does not end above its start",
        "The scale does not end above its start, so the model of one rising dimension does not "
        "hold. Check the order of the levels, and whether the response keys were swapped.",
    )


def judge(
    judgments: Judgments,
    fault: Fault | None,
    separated: bool,
    diagnostics: Diagnostics | None,
    lapses: LapseRefit | None,
) -> Verdict:
    if fault:
        return Verdict(f"No usable scale: {fault.reason}.", False, [])
    if separated:
        text = "The answers are too few or too consistent to fix the size of the scale"
        return Verdict(f"{text}, so take it as a rough shape (Firth's estimate).", False, [])
    if diagnostics is None:
        return Verdict("Goodness of fit was not checked.", True, [])
    p = {name: check.p for name, check in diagnostics.checks.items()}
    if lapses and lapses.p is not None:
        p["lapses"] = lapses.p
    # Bonferroni's bound, for 5% false alarms over all the checks.
    bound = 0.05 / len(p)
    if failed := [name for name in _FAILURES if p.get(name, 1) < bound]:
        causes = "; ".join(_FAILURES[name] for name in failed)
        return Verdict(f"The model does not describe the data well: {causes}.", False, failed)
    if (diagnostics.simulations + 1) * bound <= 1:
        text = f"{diagnostics.simulations} simulations are too few to judge the fit"
        return Verdict(f"{text}; use 200 or more.", True, [])
    if judgments.few:
        text = f"No check rejects the model, but {len(judgments.row)} trials give only a rough"
        return Verdict(f"{text} scale, and little power to find a poor fit.", True, [])
    return Verdict(f"The model describes the data: none of {len(p)} checks rejects it.", True, [])
