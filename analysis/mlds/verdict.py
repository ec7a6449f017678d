"""Whether a fitted scale can be believed, in plain words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..numerics.binomial import maximise
from ..numerics.design_matrix import DesignMatrix
from ..numerics.lapses import OFTEN_WRONG, often_wrong_when_easy
from ..numerics.links import LINKS
from .judgments import Judgments
from .result import UNCHECKED, MldsResult, Verdict

_FAILURES = {
    "random": OFTEN_WRONG,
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
FALSE_ALARMS = 0.03
"""Over all the simulated checks. A report has other checks too, and all share 10%."""
# The paper's observer chooses the higher pair on 77% of triads, and one who lapses on 30% of trials
# but otherwise always chooses it on 85%.
_ONE_SIDED = 0.8
ERROR_FREE = (
    "The answers are too few or too consistent to set an upper limit on the scale's size. That "
    "size, and the upper ends of the intervals, therefore depend on the prior. Run more trials, or "
    "use closer levels."
)
SEPARATED = (
    "The answers are too few or too consistent to set an upper limit on the scale's size (the data "
    "are separated), so there is no maximum-likelihood estimate. Firth's penalised estimate is "
    "given instead. It may be far too small, and its intervals are unbounded on that side. Run "
    "more trials, or use closer levels."
)


@dataclass(frozen=True)
class Fault:
    """Why nothing should be derived from a scale."""

    reason: str
    explanation: str
    weak: bool = False
    """True if the answers say too little, and do not contradict the model."""


NO_RISE = Fault(
    "the scale does not end above its start",
    "The scale does not end above its start, so the model of one rising dimension does not "
    "hold. Check the order of the levels, and whether the response keys were swapped.",
)


def find_fault(judgments: Judgments, scale: NDArray, best_loglik: float) -> Fault | None:
    n = len(judgments.row)
    if n >= 10 and judgments.one_key:
        return Fault(
            "the answer never varied",
            "The same key was pressed on every trial, so the answers say nothing about "
            "differences. The observer may have misunderstood the task.",
        )
    if n >= 10 and (end := _favoured_end(judgments, best_loglik)):
        return Fault(
            f"the observer chose the pair with the {end} level",
            f"The observer nearly always chose the pair with the {end} level, such as the most or "
            "the least slanted surface, whatever the differences. Explain the task again: which "
            "pair differs more, not which pair has the most extreme stimulus.",
        )
    p = chdtrc(len(scale) - 1, max(0, 2 * (best_loglik + n * np.log(2))))
    if p > 0.05:
        return Fault(
            "the answers cannot be told from guessing",
            f"The answers cannot be told from guessing (p = {p:.2g} against a flat scale). There "
            "may be too few trials, or the observer did not see the differences.",
            weak=True,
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
    return NO_RISE


def _favoured_end(judgments: Judgments, best_loglik: float) -> str | None:
    """The end of the range that was chosen, if that rule fits the answers as well as a scale does.

    A steep scale favours one end too, but then the levels between the two ends matter.
    """
    share, design = judgments.response.mean(), judgments.design
    if max(share, 1 - share) < _ONE_SIDED:
        return None
    # The rule errs less often the further the ends lie apart.
    span = design.pairs[:, 3] - design.pairs[:, 0]
    rule = DesignMatrix(np.column_stack([np.ones(len(span)), span]), anchors=[])
    loglik = maximise(rule, judgments.chosen[None], judgments.trials).loglik[0]
    # Akaike's criterion.
    if loglik - 2 < best_loglik - len(design.free):
        return None
    return "highest" if share > 0.5 else "lowest"


def judge(result: MldsResult) -> Verdict:
    judgments, diagnostics, lapses = result.judgments, result.diagnostics, result.lapse_refit
    if result.unusable:
        return Verdict(f"No usable scale: {result.unusable}.", False, [])
    # In a short session that is common, and the posterior's wide intervals allow for it.
    if result.separated and not (result.sampled and judgments.few):
        text = "The answers are too few or too consistent to determine the size of the scale"
        return Verdict(f"{text}, so take it as a rough shape.", False, [])
    p = {name: check.p for name, check in diagnostics.checks.items()} if diagnostics else {}
    if lapses and lapses.p is not None:
        p["lapses"] = lapses.p
    # Bonferroni's bound.
    bound = FALSE_ALARMS / max(len(p), 1)
    failing = {name for name in p if p[name] < bound}
    if (draws := result.sampled) and often_wrong_when_easy(
        judgments.design, LINKS[result.link], draws.scale, draws.lapse, draws.weight
    ):
        failing.add("random")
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
