"""What the fits of difference scaling and conjoint measurement share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from ..logs.keys import PREVIOUS_RESPONSE, key_numbers
from ..numerics.intervals import Z95
from ..results import Estimate
from .answers import UNKNOWN, Answers
from .fit import LEAST_TRIALS, Inference, infer
from .posterior import Draws
from .result import many_lapses
from .scales import ScaleModel

if TYPE_CHECKING:
    from pandas import DataFrame

NO_LAPSES = Estimate.missing("the plain fit assumes that there are no lapses")
GUESSING = "the answers cannot be told from guessing"
ONE_KEY = "the answer never varied"
_LAPSES = np.geomspace(1e-4, 0.5, 24)


def previous_keys(
    table: DataFrame, keys: NDArray, in_order: bool, responses: tuple[int, int] = (0, 1)
) -> NDArray | None:
    """The key before each trial, if their order is known. `responses` are the keys' codes."""
    if PREVIOUS_RESPONSE in table:
        return key_numbers(table, PREVIOUS_RESPONSE, responses)
    return np.append(UNKNOWN, keys[:-1]).astype(int) if in_order else None


def infer_scale(
    models: Sequence[ScaleModel],
    answers: Answers,
    fault: str | None,
    separated: bool,
    simulations: int = 0,
    seed: int = 0,
) -> Inference:
    """A `fault` is a reason why no scale applies.

    Under shrinkage the draws furthest from the prior fit best, even where the data limit them. So
    that is asked only of answers that are `separated`, or would be but for lapses.
    """
    found = infer(models, answers, simulations=simulations, seed=seed)
    # The engine's own words are about places on one axis.
    doubt = GUESSING if found.doubt and found.n_trials >= LEAST_TRIALS else found.doubt
    limited = not separated and _steeper_fits_worse(found.draws)
    found = replace(found, contradiction=fault or found.contradiction, doubt=doubt, limited=limited)
    if found.problem or not many_lapses(most := most_lapses(found)):
        return found
    remark = (
        f"Even the easiest trial gets {(most.value or 0) / 2:.0%} errors. The differences may be "
        "hard to see, or many answers may be random, in which case the scale is too small."
    )
    # Where the lapse rate itself is clear, the verdict speaks of that.
    return found if many_lapses(found.estimate("lapse")) else replace(found, remarks=[remark])


def _steeper_fits_worse(draws: Draws) -> bool:
    """Whether twice the scale lies outside a 95% likelihood interval, at any lapse rate."""
    attentive = replace(draws.observer, held={"lapse": 0}).probabilities(draws.peak.at.T)
    evidence, counts = ndtri(attentive.clip(0, 1)), draws.observer.answers.counts
    each = (_LAPSES / 2 + (1 - _LAPSES) * ndtr(gain * evidence) for gain in (1, 2))
    fitted, steeper = (np.tensordot(counts, np.log(p)).max() for p in each)
    return bool(fitted - steeper > Z95**2 / 2)


def most_lapses(fit: Inference) -> Estimate:
    """Twice the error rate on the easiest trial. A shallow scale can take the place of lapses."""
    observer, stimuli = fit.observer, fit.observer.answers.stimuli
    easiest = observer.with_lapses(fit.draws.peak.at.T, stimuli, None).min((1, 2)).argmin()
    errors = observer.with_lapses(fit.draws.z, stimuli[[easiest]], None)[0].min(0)
    return Estimate.of(*fit.draws.quantiles(2 * errors))


def best_loglik(draws: Draws) -> float:
    """At the posterior's peak before any shrinkage, which stands in for the maximum."""
    return float(draws.peak.height[0] + (draws.peak.at**2).sum() / 2)
