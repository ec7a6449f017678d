"""Fit a model to answers: draw the posterior, look for what contradicts it, and grade it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics.refit_test import RefitTest
from ..results import Estimate, Quantity, plain
from . import patterns
from .answers import Answers, Cells
from .checks import OVERALL, POOR_FIT_P, check
from .grades import graded
from .model import Model, Reading
from .observer import HABITS, Observer
from .posterior import Draws, prior_draws

LEAST_TRIALS = 15
"""With fewer, a posterior is little more than its prior."""
LEAST_EVIDENCE = 1.2
"""The log Bayes factor that a model must reach against answers that ignore the level."""
MISSED = "most thresholds were not measured within the levels tested"
ONE_SIDED = "the data do not limit it on both sides, so its interval depends on the prior"
# In log evidence. Keys are seldom swapped, and to say so wrongly is an accusation.
_EVIDENCE_OF_SWAP = 5.0
_PRIOR_DRAWS = 128


@dataclass(frozen=True, eq=False)
class Inference:
    draws: Draws
    given: Answers
    """The answers as they were given. Those of the `observer` have any reversal set to chance."""
    cells: Cells
    """Of the `given` answers."""
    contradiction: str | None
    """Why the model does not apply. Nothing is then read from it, even for a group."""
    doubt: str | None
    """Why the answers are too weak for any reading to count as measured."""
    remarks: Sequence[str]
    """What the answers show that the model does not."""
    simulations: int
    seed: int
    limited: bool = False
    """True if the likelihood is known to fall off on every side, so `Draws.limit` is not asked."""

    @property
    def observer(self) -> Observer:
        return self.draws.observer

    @property
    def model(self) -> Model:
        return self.observer.model

    @property
    def problem(self) -> str | None:
        return self.contradiction or self.doubt

    @property
    def n_trials(self) -> int:
        return round(self.cells.counts.sum())

    @cached_property
    def readings(self) -> list[Reading]:
        """At the posterior's draws, and then at some of the prior's."""
        prior = prior_draws(self.observer.size, _PRIOR_DRAWS)
        with np.errstate(over="ignore", divide="ignore"):
            return self.observer.readings(np.hstack([self.draws.z, prior]))

    @cached_property
    def quantities(self) -> list[Quantity]:
        free = [each for each in self.readings if isinstance(each.draws, np.ndarray)]
        values = np.array([each.draws for each in free])
        ends = self.draws.quantiles(values[:, :-_PRIOR_DRAWS]).T
        each = list(zip(free, ends, values[:, -_PRIOR_DRAWS:], strict=True))
        with np.errstate(over="ignore"):
            found = {one[0]: graded(*one, self.doubt) for one in each if one[0].tested}
            # The shape of a function means little if the trials missed the function itself.
            missed = [q.estimate.reason for q in found.values() if q.estimate.reason]
            off = MISSED if 2 * len(missed) > len(found) else None
            for reading, middle, prior in (one for one in each if not one[0].tested):
                doubt = None
                if reading.quantity.kind not in HABITS:
                    limited = self.limited or self.draws.limit(
                        np.asarray(reading.draws)[:-_PRIOR_DRAWS], *middle[1:]
                    )
                    doubt = self.doubt or off or (None if limited else ONE_SIDED)
                found[reading] = graded(reading, middle, prior, doubt)
        if self.contradiction:
            withheld = Estimate.missing(self.contradiction)
            found = {one: replace(one.quantity, estimate=withheld) for one in free}
        for held in set(self.readings) - set(free):
            estimate = replace(Estimate.of(held.draws), reason=held.quantity.estimate.reason)
            found[held] = replace(held.quantity, estimate=estimate)
        return [found[each] for each in self.readings]

    def estimate(self, name: str) -> Estimate | None:
        """Of the first reading with this name, if there is one."""
        return next((q.estimate for q in self.quantities if q.name == name), None)

    @property
    def habits(self) -> list[Quantity]:
        """The lapse rate and the biases."""
        return [q for q in self.quantities if q.kind in HABITS]

    def to_dict(self) -> dict[str, Any]:
        """The keys that every default fit has. A bias that the data cannot show is null."""
        return plain({k.name: self.estimate(k.name) for k in HABITS} | {"checks": self.checks})

    def values(self, reading: Reading) -> NDArray:
        """One of `readings` in the user's units, with a value for each of the posterior's draws."""
        if not isinstance(reading.draws, np.ndarray):
            return np.full(len(self.draws.weight), reading.draws)
        with np.errstate(over="ignore"):
            return reading.to_level(reading.draws[:-_PRIOR_DRAWS])

    def mean(self, reading: Reading) -> float:
        """The posterior mean on the model's axis, in the user's units."""
        if not isinstance(reading.draws, np.ndarray):
            return reading.draws
        return float(reading.to_level(reading.draws[:-_PRIOR_DRAWS] @ self.draws.weight))

    @cached_property
    def checks(self) -> dict[str, RefitTest]:
        simulations = 0 if self.contradiction else self.simulations
        return check(self.draws, self.cells, simulations, self.seed)

    @property
    def misfit_p(self) -> float | None:
        return self.checks[OVERALL].p if self.checks else None

    @property
    def fits(self) -> bool:
        return self.misfit_p is None or self.misfit_p >= POOR_FIT_P


def infer(
    model: Model | Sequence[Model],
    answers: Answers,
    *,
    held: Mapping[str, float] | None = None,
    simulations: int = 0,
    seed: int = 0,
) -> Inference:
    """Of several models, such as a rising and a falling one, it keeps the most probable.

    `simulations` and `seed` are for the checks. The estimates use no random numbers.
    """
    models = [model] if isinstance(model, Model) else model
    first, series = models[0], models[0].series(answers.stimuli)

    def best(counted: Answers) -> Draws:
        each = (Draws.of(Observer(model, counted, held or {})) for model in models)
        return max(each, key=lambda d: d.log_evidence + d.observer.model.log_prior_odds)

    given = answers
    cells = shown = Cells.of(answers, series, first.cells(answers.stimuli))
    contradiction, doubt, remarks = patterns.only_below_chance(first, cells), None, []
    if not contradiction and (below := patterns.below_chance(first, cells)).any():
        remarks.append(patterns.reversal_in_words(first, cells, below))
        answers = patterns.at_chance(first, answers, below[cells.of_row])
        cells = Cells.of(answers, series)
    contradiction = contradiction or patterns.turn(first, cells)
    draws = best(answers)
    if (trials := cells.trials[np.isfinite(cells.stimuli[:, 0])].sum()) < LEAST_TRIALS:
        doubt = f"{trials:.0f} trials are too few"
    elif first.needs_change and not contradiction and answers.counts.shape[1] > 1:
        needed = LEAST_EVIDENCE - draws.observer.model.log_prior_odds
        if (gain := patterns.evidence_of_change(draws, series, needed)) < needed:
            doubt = patterns.why_unchanging(first, cells)
            unchanging = draws.log_evidence - gain
            if (
                not first.alternatives
                and best(answers.exchanged()).log_evidence > unchanging + _EVIDENCE_OF_SWAP
            ):
                contradiction = (
                    f"the answers run against the direction of the model; {patterns.SWAPPED}"
                )
    kept = ~draws.observer.model.swapped(draws.z[: draws.observer.model.size])
    if not doubt and kept @ draws.weight < np.exp(-_EVIDENCE_OF_SWAP):
        contradiction = contradiction or f"the scale falls where it should rise; {patterns.SWAPPED}"
    return Inference(draws, given, shown, contradiction, doubt, remarks, simulations, seed)
