"""What the fits of difference scaling and conjoint measurement share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..logs.keys import PREVIOUS_RESPONSE, key_numbers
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
    simulations: int = 0,
    seed: int = 0,
) -> Inference:
    """A `fault` is a reason why no scale applies."""
    found = infer(models, answers, simulations=simulations, seed=seed)
    # The engine's own words are about places on one axis.
    doubt = GUESSING if found.doubt and found.n_trials >= LEAST_TRIALS else found.doubt
    found = replace(found, contradiction=fault or found.contradiction, doubt=doubt)
    if found.problem or not many_lapses(most := most_lapses(found)):
        return found
    remark = (
        f"Even the easiest trial gets {(most.value or 0) / 2:.0%} errors. The differences may be "
        "hard to see, or many answers may be random, in which case the scale is too small."
    )
    # Where the lapse rate itself is clear, the verdict speaks of that.
    return found if many_lapses(found.estimate("lapse")) else replace(found, remarks=[remark])


def most_lapses(fit: Inference) -> Estimate:
    """Twice the error rate on the easiest trial. A shallow scale can take the place of lapses."""
    observer, stimuli = fit.observer, fit.observer.answers.stimuli
    easiest = observer.with_lapses(fit.draws.peak.at.T, stimuli, None).min((1, 2)).argmin()
    errors = observer.with_lapses(fit.draws.z, stimuli[[easiest]], None)[0].min(0)
    return Estimate.of(*fit.draws.quantiles(2 * errors))


def best_loglik(draws: Draws) -> float:
    """At the posterior's peak before any shrinkage, which stands in for the maximum."""
    return float(draws.peak.height[0] + (draws.peak.at**2).sum() / 2)
