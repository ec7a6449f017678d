"""Which trial comes next. It depends only on config, seed and the rows logged so far."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from typing import Any

from ..analysis.errors import InputError
from ..analysis.logs.format import INTERRUPTED, TOO_SLOW
from .config import Experiment
from .schedule import Slot, plan_runs
from .tasks.block import AdaptiveRule, Block
from .trial import Row, Stream, Trial


class Sequence:
    """The rows that are `logged` stand, and the rest is what the design still lacks."""

    def __init__(
        self,
        experiment: Experiment,
        seed: int,
        counterbalance: int = 0,
        logged: Collection[Row] = (),
    ) -> None:
        self.experiment, self.seed = experiment, seed
        runs = plan_runs(experiment, seed, counterbalance, logged)
        self._runs = deque(deque((slot, 1) for slot in run) for run in runs)
        self.run_count = len(self._runs)
        self.trial_count = sum(map(len, self._runs))
        self.settled = 0
        """Trials that will not be shown again."""
        self._rules: dict[tuple[int, int, int], AdaptiveRule | None] = {}
        self._scores: dict[tuple[int, int, int], float] = {}
        for row in logged:
            self.update(row)

    @property
    def finished(self) -> bool:
        return not self._runs

    @property
    def _due(self) -> Slot:
        slot, _attempt = self._runs[0][0]
        return slot

    @property
    def part(self) -> int:
        return self._due.part

    def next_trial(self) -> Trial:
        """The trial that is due. Asking changes nothing."""
        slot, attempt = self._runs[0][0]
        block = self._block(slot)
        fields = {**slot.fields, "attempt": attempt}
        trial = Trial(block, block.variants[slot.variant], self.seed, fields)
        if rule := self._rule(slot):
            fields |= rule.place(fields, trial.rng(Stream.PLACEMENT))
        return trial

    def row(self, trial: Trial, key: str | None) -> dict[str, Any]:
        """The log row, apart from how it was shown, for an answer to the trial that is due."""
        row = {**trial.fields, "key": key, "excluded_reason": None}
        if key is None:
            return row | {"excluded_reason": TOO_SLOW}
        task = trial.task
        response = task.responses[list(task.answer_keys.values()).index(key)]
        row |= {"response": response, "correct": task.correct(trial.fields, response)}
        if (points := task.points(trial.fields, response)) is not None:
            row["score"] = round(self._scores.get(self._score_key(), 0) + points, 6)
        return row

    def update(self, row: Row) -> None:
        if self.finished:
            raise InputError(f"trial {row['trial_id']} is logged after the last one planned")
        run = self._runs[0]
        slot, attempt = run[0]
        for name, planned in {**slot.fields, "attempt": attempt}.items():
            if row.get(name) != planned:
                raise InputError(
                    f"trial {slot.fields['trial_id']} should have {name} {planned}, "
                    f"but the log has {row.get(name)}"
                )
        if row.get("score") is not None:
            self._scores[self._score_key()] = row["score"]
        run.popleft()
        spoiled = row["excluded_reason"] is not None
        if row["excluded_reason"] == INTERRUPTED or (
            spoiled and attempt < self.experiment.attempts
        ):
            run.append((slot, attempt + 1))
        else:
            self.settled += 1
        if not spoiled and (rule := self._rule(slot)):
            rule.update(row)
        if not run:
            self._runs.popleft()

    def _block(self, slot: Slot) -> Block:
        return self.experiment.blocks[slot.fields["config_block"] - 1]

    def _rule(self, slot: Slot) -> AdaptiveRule | None:
        if slot.fields["practice"]:
            return None
        key = slot.fields["config_block"], slot.variant, slot.part
        if key not in self._rules:
            self._rules[key] = self._block(slot).adaptive_rule()
        return self._rules[key]

    def _score_key(self) -> tuple[int, int, int]:
        slot = self._due
        return slot.fields["config_block"], slot.part, slot.fields["practice"]
