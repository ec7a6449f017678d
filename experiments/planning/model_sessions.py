"""Sessions of one block with a model observer, in memory and with no screen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.logs.format import FIRST_COLUMNS
from ..config import Experiment
from ..design import sequence as design
from ..design.trial import Trial
from ..observer import ModelObserver
from ..simulation import observer_varies, own_answer, timed_answers, trial_observer
from ..stopping import as_session
from ..tasks.block import Block
from .measures import planned


def varies(block: Block) -> bool:
    """Whether the block's own observer changes between the trials of a condition."""
    return block.observer is not None and observer_varies(block)


@dataclass(frozen=True, eq=False)
class _Shown:
    """A trial as its observer meets it. To work this out takes longer than to answer it."""

    trial: Trial
    observer: ModelObserver

    @cached_property
    def outcomes(self) -> tuple[Sequence[float], list]:
        """Each answer's probability, and whether it is correct."""
        block, fields = self.trial.task, self.trial.fields
        chances = block.probabilities(self.observer, fields)
        return chances, [block.correct(fields, each) for each in block.responses]

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.trial.settings(streams=False)


class ModelSessions:
    def __init__(
        self, experiment: Experiment, observers: list[ModelObserver], one_order: bool = False
    ) -> None:
        """`observers` has one for each condition. If the block's own observer `varies`, each trial
        gets its own instead, as in `run --simulate`.

        With `one_order`, the sessions of a block that is not adaptive have the same trials, random
        settings included, and differ only in their answers.
        """
        self._experiment, self._observers, (block,) = experiment, observers, experiment.blocks
        self._analyse, self._varies = planned(block), varies(block)
        self._one_order = one_order and not getattr(block, "adaptive", None)
        self._has_settings = bool(self._analyse or block.questions[0].dial)
        self._for_the_fits = block.for_the_fits | {"analyse": self._analyse}
        self._seed, self._known = None, {}

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """The trials as `read_session` would give them, with their `outcomes` in a column."""
        if self._seed is None or not self._one_order:
            self._seed = int(rng.integers(2**32))
        (block,), rows = self._experiment.blocks, []
        sequence = design.Sequence(self._experiment, self._seed)
        while not sequence.finished:
            trial = sequence.next_trial()
            row = self._row(sequence, trial, rng)
            rows.append({**row, **sequence.precision_with(trial, row)})
            sequence.update(rows[-1])
        conditions = self._experiment.conditions(block.label)
        return as_session(block.kind, conditions, rows, **self._for_the_fits)

    def _row(
        self, sequence: design.Sequence, trial: Trial, rng: np.random.Generator
    ) -> dict[str, Any]:
        block, shown = trial.task, self._shown(trial)
        chances = shown.outcomes[0]
        cells = {"outcomes": shown.outcomes} | (shown.settings if self._has_settings else {})
        if not self._analyse:
            given = own_answer(block, shown.observer, trial.fields, chances, rng)
            return sequence.row(trial, given) | cells
        # `analyse:` may name any answer, or its time.
        answers = timed_answers(shown.observer, shown.trial, chances, rng)
        for question, (_, seconds) in zip(block.questions, answers, strict=False):
            cells[question.column("time")] = seconds
        given = [each for each, _ in answers]
        return sequence.row(shown.trial, next(iter(given), None), *given[1:]) | cells

    def _shown(self, trial: Trial) -> _Shown:
        condition, fields = trial.task.variants.index(trial.variant), trial.fields
        if not (self._varies or self._has_settings):
            key = (condition, *(v for name, v in fields.items() if name not in FIRST_COLUMNS))
        else:
            key = (fields["trial_id"], fields["attempt"]) if self._one_order else None
        if key is None or key not in self._known:
            own = self._varies and trial_observer(self._experiment, trial)
            self._known[key] = _Shown(trial, own or self._observers[condition])
        return self._known[key]
