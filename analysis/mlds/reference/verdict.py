"""Whether a fitted scale can be believed, in plain words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..judgments import Judgments
from ..result import HOW_TO_SWAP, UNCHECKED, Verdict
from .result import FALSE_ALARMS, PlainResult

_FAILURES = {
    "lapses": "there are errors on easy trials, which make this plain fit too shallow and its "
    "thresholds too large (the default method, bayes, allows for them)",
    "split_half": "the two halves of the trials give different scales, as after learning or "
    "fatigue",
    "one_end": "the pair at one end of the range is chosen more often than the scale explains, as "
    "when the observer sometimes picks the pair with the most extreme stimulus",
    "deviance": "some stimuli are judged consistently against the scale",
    "runs": "the residuals are not random, so the scale misses a pattern in the answers",
    "envelope": "the residuals are not those of the assumed noise",
    "six_point": "intervals do not add up (six-point test)",
}
SEPARATED = (
    "The answers are too few or too consistent to set an upper limit on the scale's size (the data "
    "are separated), so there is no maximum-likelihood estimate. Firth's penalised estimate is "
    "given instead. It may be far too small, and its intervals are unbounded on that side. Run "
    "more trials, or use closer levels."
)


@dataclass(frozen=True)
class ScaleFault:
    """Why nothing should be derived from a scale."""

    reason: str
    explanation: str
    weak: bool = False
    """True if the answers say too little, and do not contradict the model."""


def find_fault(judgments: Judgments, scale: NDArray, best_loglik: float) -> ScaleFault | None:
    n = len(judgments.row)
    if habit := judgments.task_ignored(best_loglik):
        return ScaleFault(habit, f"The task may have been misunderstood: {habit}.")
    p = chdtrc(len(scale) - 1, max(0, 2 * (best_loglik + n * np.log(2))))
    if p > 0.05:
        return ScaleFault(
            "the answers cannot be told from guessing",
            f"The answers cannot be told from guessing (p = {p:.2g} against a flat scale). There "
            "may be too few trials, or the observer did not see the differences.",
            weak=True,
        )
    if scale[-1] > 0:
        return None
    if -scale[-1] > 0.6 * np.ptp(scale):
        return ScaleFault(
            "the scale falls, as when the keys are swapped",
            "The scale falls as the level rises. Most likely the response keys were swapped, or "
            f"the observer chose the more similar pair. {HOW_TO_SWAP}",
        )
    fault = "scale does not end above its start"
    return ScaleFault(
        f"the {fault}",
        f"The {fault}, so the model of one rising dimension does not hold. Check the order of the "
        "levels, and whether the response keys were swapped.",
    )


def judge(result: PlainResult) -> Verdict:
    judgments, diagnostics, lapses = result.judgments, result.diagnostics, result.lapse_refit
    if result.unusable:
        return Verdict(f"No usable scale: {result.unusable}.", False, [])
    if result.separated:
        text = "The answers are too few or too consistent to determine the size of the scale"
        return Verdict(f"{text}, so take it as a rough shape.", False, [])
    p = {name: check.p for name, check in diagnostics.checks.items()} if diagnostics else {}
    if lapses and lapses.p is not None:
        p["lapses"] = lapses.p
    # Bonferroni's bound.
    bound = FALSE_ALARMS / max(len(p), 1)
    failing = {name for name in p if p[name] < bound}
    if failed := [name for name in _FAILURES if name in failing]:
        causes = "; ".join(_FAILURES[name] for name in failed)
        return Verdict(f"The model does not describe the data well: {causes}.", False, failed)
    if not diagnostics:
        return UNCHECKED
    if (diagnostics.simulations + 1) * bound <= 1:
        text = f"{diagnostics.simulations} simulations are too few to judge the fit"
        return Verdict(f"{text}; use 250 or more.", True, [])
    if judgments.few:
        text = f"No check rejects the model, but {len(judgments.row)} trials give only a rough"
        return Verdict(f"{text} scale, and little power to find a poor fit.", True, [])
    return Verdict(f"The model describes the data: none of {len(p)} checks rejects it.", True, [])
