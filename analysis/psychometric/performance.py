"""The proportion correct and d′ of a block that has too few levels for a function."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..inference.answers import Answers
from ..inference.chart import draw_at_names
from ..inference.fit import infer
from ..inference.model import Bias, Model, Reading, two_answers
from ..inference.patterns import swapped_keys
from ..inference.result import ModelResult
from ..numerics.dprime import z_correct
from ..numerics.intervals import wilson
from ..results import DPRIME, PROPORTION_CORRECT, Chart, Kind, Quantity, Summary, Table, plain
from ..tables.columns import distinct, numbers
from .choices import Confusions
from .discrimination.pairs import read_pairs
from .table import read_answers

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

MORE = Kind("proportion_more", "Proportion judged more", scale="bounded")
# Of the prior of each d′, which is centred on 1 where answers can be correct, and otherwise on 0.
_DPRIME_SD = 2.0


@dataclass(frozen=True, eq=False)
class LevelsModel(Model):
    """A d′ for each level."""

    levels: NDArray
    presentations: int
    """With one, d′ is the distance from the observer's criterion, or between the two levels."""
    alternatives: int | None = None
    monotonic = False

    @property
    def size(self) -> int:
        return len(self.levels)

    def dprimes(self, z: NDArray) -> NDArray:
        return bool(self.alternatives) + _DPRIME_SD * z

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        dprime = self.dprimes(z)[self.levels.searchsorted(stimuli[:, 0])]
        alone = self.presentations == 1 and not self.alternatives
        return two_answers(dprime if alone else z_correct(dprime, self.alternatives or 2), bias)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        dprimes, levels = self.dprimes(z), self.levels.tolist()
        if self.presentations == 1 and not self.alternatives and len(levels) == 2:
            between = f"from {levels[0]:g} to {levels[1]:g}"
            return [Reading.of(DPRIME, dprimes[1] - dprimes[0], performance=between, main=True)]
        return [
            Reading.of(DPRIME, d, level=x, main=True) for d, x in zip(dprimes, levels, strict=True)
        ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PerformanceResult(ModelResult):
    proportions: list[Quantity]
    """As they were observed."""
    trials: list[int]
    confusions: Confusions | None = None

    def unless_below_chance(self, correct: float) -> PerformanceResult:
        """For a task that is no forced choice, but in which guessing gets half of them right."""
        why = swapped_keys(correct, self.n_trials, 0.5)
        return replace(self, inference=replace(self.inference, contradiction=why)) if why else self

    def quantities(self) -> list[Quantity]:
        return [*self.proportions, *(q for q in self.inference.quantities if q.name != "lapse")]

    def to_dict(self) -> dict[str, Any]:
        found = self.quantities()
        levels = [
            {"level": at.level, "n_trials": n}
            | {q.name: q.estimate for q in found if q.level == at.level}
            for at, n in zip(self.proportions, self.trials, strict=True)
        ]
        confusions = self.confusions.to_dict() if self.confusions else {}
        return confusions | super().to_dict() | plain({"levels": levels})

    def tables(self) -> list[Table]:
        return [*super().tables(), *(self.confusions.summary().tables if self.confusions else ())]

    def summary(self) -> Summary:
        summary, favoured = super().summary(), self.confusions and self.confusions.favoured
        return replace(summary, verdict=f"{summary.verdict} {favoured or ''}".strip())

    def charts(self) -> list[Chart]:
        caption = "The proportion at each level, with its 95% interval."
        own = Chart("proportions", caption, self._draw, (3.6, 3.2))
        return [*(self.confusions.charts() if self.confusions else ()), own]

    def _draw(self, figure: Figure) -> None:
        axes, own = figure.subplots(), self.proportions
        draw_at_names(axes, [f"{q.level:.4g}" for q in own], [q.estimate for q in own])
        axes.set(xlabel=self.axis_label, ylabel=own[0].title, ylim=(0, 1.03))


def fit_performance(
    table: DataFrame,
    *,
    afc: int | None = None,
    choices: DataFrame | None = None,
    axis_label: str,
    diagnostics: int = 500,
    seed: int = 0,
) -> PerformanceResult:
    """`table` is a log's. With no `afc`, `scored` may say which of its answers were correct.

    `choices` has the log's own rows, in a choice among named alternatives.
    """
    if afc and "standard" in table and table["standard"].notna().to_numpy().all():
        answers = read_pairs(table)
        answers = replace(answers, stimuli=answers.stimuli[:, :1])
    else:
        answers = read_answers(table, ordered=True)
    levels, index = np.unique(answers.stimuli[:, 0], return_inverse=True)
    k = np.bincount(index, answers.counts[:, 1])
    if scored := "scored" in table and bool(table["scored"].notna().to_numpy().all()):
        k = np.bincount(distinct(numbers(table, "level"))[1], numbers(table, "scored"))
    kind = PROPORTION_CORRECT if afc or scored else MORE
    model = LevelsModel(levels, 1 + ("test_position" in table), afc)
    result = performance_of(model, answers, kind, k, axis_label, diagnostics, seed)
    result = result.unless_below_chance(k.sum()) if scored else result
    confusions = None if choices is None else Confusions.of(choices, result.inference)
    return replace(result, confusions=confusions)


def performance_of(
    model: LevelsModel,
    answers: Answers,
    kind: Kind,
    successes: NDArray,
    axis_label: str,
    simulations: int,
    seed: int = 0,
    held: Mapping[str, float] | None = None,
) -> PerformanceResult:
    """`successes` has, for each level, the number of answers whose proportion is of that `kind`."""
    trials = np.bincount(model.levels.searchsorted(answers.stimuli[:, 0]), answers.trials)
    # Random answers can be told from low sensitivity only on easy trials.
    held = {"lapse": 0.0, "overdispersion": 0.0, **(held or {})}
    return PerformanceResult(
        inference=infer(model, answers, held=held, simulations=simulations, seed=seed),
        title="Performance at each level",
        description="Proportions have Wilson's intervals. Each level's d′ is that of an observer "
        "with equal Gaussian noise and no lapses.",
        proportions=[
            Quantity(kind, wilson(k, n), level, main=True)
            for level, k, n in zip(model.levels.tolist(), successes, trials, strict=True)
        ],
        trials=trials.astype(int).tolist(),
        axis_label=axis_label,
        warnings=[],
    )
