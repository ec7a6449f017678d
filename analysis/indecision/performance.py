"""The proportion correct and d′ of a ternary or same-different block with one or two levels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..inference.model import Bias
from ..psychometric.performance import MORE, LevelsModel, PerformanceResult, performance_of
from ..results import PROPORTION_CORRECT
from ..tables.columns import distinct, numbers
from .posterior import HALF_WIDTH, MIDDLE, answers_of, judged, responses
from .table import read_responses

if TYPE_CHECKING:
    from pandas import DataFrame

NO_SAME_PAIRS = "with no trials at the standard's own level, a lax criterion can mimic any d′"


@dataclass(frozen=True, eq=False)
class UndecidedLevelsModel(LevelsModel):
    """A d′ for each level, and then the middle and the half width of the boundaries."""

    ternary: bool = True
    standard: float = 0.0
    """A test at this level has a d′ of 0."""

    @property
    def size(self) -> int:
        return len(self.levels) + 2

    def dprimes(self, z: NDArray) -> NDArray:
        """In a same-different task the sign is that of the level, since no answer shows it."""
        dprimes, side = super().dprimes(z[:-2]), np.sign(self.levels - self.standard)[:, None]
        return dprimes * np.abs(side) if self.ternary else np.abs(dprimes) * side

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        middle = MIDDLE[0] + MIDDLE[1] * z[-2]
        half = np.logaddexp(0, HALF_WIDTH[0] + HALF_WIDTH[1] * z[-1])
        boundaries = np.array([middle - half, middle + half])[:, None]
        dprime = self.dprimes(z)[self.levels.searchsorted(stimuli[:, 0])]
        return responses(
            judged(dprime, boundaries, stimuli[:, 1], bias, self.ternary), self.ternary
        )


def fit_levels(
    table: DataFrame,
    *,
    format: str,
    standard: float | None,
    axis_label: str,
    scored: bool = True,
    bootstrap: int = 500,
) -> PerformanceResult:
    """`table` is a log's. An undecided answer counts as half correct.

    Unless it is `scored`, test and standard differ in more than level, and no answer is correct.
    """
    (levels, index), ternary = distinct(numbers(table, "level")), format == "ternary"
    counts, previous = read_responses(table, format)
    stimuli = np.column_stack([levels[index], numbers(table, "test_position") - 1])
    answers = answers_of(stimuli, counts, previous)
    level, origin = answers.stimuli[:, 0], standard or 0.0
    chose_test = answers.counts @ np.linspace(0, 1, counts.shape[1])
    higher = level >= origin if ternary else level != origin
    correct = np.where(higher, chose_test, answers.trials - chose_test)
    model = UndecidedLevelsModel(levels, 2, ternary=ternary, standard=origin)
    kind, counted = (PROPORTION_CORRECT, correct) if scored else (MORE, chose_test)
    successes = np.bincount(levels.searchsorted(level), counted)
    held = {"interval_bias": 0}
    found = performance_of(model, answers, kind, successes, axis_label, bootstrap, held=held)
    if not ternary and origin not in levels:
        return replace(found, inference=replace(found.inference, doubt=NO_SAME_PAIRS))
    return found.unless_below_chance(successes.sum()) if ternary and scored else found
