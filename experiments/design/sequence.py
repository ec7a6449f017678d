"""Which trial comes next. It depends only on config, seed and the rows logged so far."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ...analysis.errors import InputError
from ...analysis.logs.format import ALWAYS_REPEATED, PRECISE, TOO_SLOW
from ..config import Experiment
from ..stopping import PrecisionTest, is_time_to_fit
from ..tasks.block import AdaptiveRule, Block
from .schedule import Slot, plan_runs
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
        self._rules: dict[tuple[int, int | None, int], AdaptiveRule | None] = {}
        self._scores: dict[tuple[int, int, int], float] = {}
        self._answers: dict[int, list[Row]] = {}
        """For each series of a block that has a `stop`."""
        # A rule's tables can take longer to build than the gap before a trial.
        for run in self._runs:
            self._rule(run[0][0])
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

    @property
    def series(self) -> int | None:
        return None if self.finished else self._due.series

    def left(self) -> Counter[int]:
        """The trials that are not settled, by the number of their block in the config."""
        return Counter(slot.fields["config_block"] for run in self._runs for slot, _ in run)

    def next_trial(self) -> Trial:
        """The trial that is due. Asking changes nothing."""
        slot, attempt = self._runs[0][0]
        block = self._block(slot)
        fields = {**slot.fields, "attempt": attempt}
        trial = Trial(block, block.variants[slot.variant or 0], self.seed, fields)
        if rule := self._rule(slot):
            fields |= rule.place(fields, trial.rng(Stream.PLACEMENT))
        if slot.variant is None:
            chosen = fields.pop("variant")
            fields["condition"] = self.experiment.condition_name(fields["config_block"], chosen)
            return Trial(block, block.variants[chosen], self.seed, fields)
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

    def precision_test(self, trial: Trial) -> PrecisionTest | None:
        """The test to make with the answer to the trial that is due, if it is time for one."""
        block, rows = trial.task, self._answers.get(self._due.series, [])
        as_one = block.condition_order == "blocked" or block.chooses_conditions
        together = 1 if as_one else len(block.variants)
        if block.stop is None or not is_time_to_fit(rows, together, block.stop.precision):
            return None
        conditions, log10 = self.experiment.conditions(block.label), block.level_scale == "log10"
        design = block.kind, block.main_method, conditions, block.stop.precision, log10
        return PrecisionTest(*design, rows=tuple(rows))

    def can_end_with(self, row: Row) -> bool:
        """A repeated trial cannot end a block: trials with higher numbers have been shown."""
        return row["attempt"] == 1 and row["excluded_reason"] is None

    def precision_with(self, trial: Trial, row: Row) -> Row:
        """The log's columns for `stop`, from a fit that is made at once, if one is due."""
        test = self.precision_test(trial)
        return test(row) if test and self.can_end_with(row) else {}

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
        if row["excluded_reason"] in ALWAYS_REPEATED or (
            spoiled and attempt < self.experiment.attempts
        ):
            run.append((slot, attempt + 1))
        else:
            self.settled += 1
        if not spoiled and (rule := self._rule(slot)):
            rule.update(row if slot.variant is not None else {**row, "variant": self._variant(row)})
        if not spoiled and not row["practice"] and self._block(slot).stop:
            self._answers.setdefault(slot.series, []).append(row)
        if row.get(PRECISE):
            self._end_series(slot)
        elif not run:
            self._runs.popleft()

    def _end_series(self, last: Slot) -> None:
        """Drop the trials that were planned with this one, and number the later ones afresh."""
        self.settled += sum(attempt > 1 for _, attempt in self._runs.popleft())
        later = [run for run in self._runs if run[0][0].series != last.series]
        self.trial_count, self.run_count = last.fields["trial_id"], last.fields["block"]
        self._runs = deque()
        for run in later:
            self.run_count += 1
            self._runs.append(deque())
            for slot, attempt in run:
                self.trial_count += 1
                place = {"trial_id": self.trial_count, "block": self.run_count}
                self._runs[-1].append((replace(slot, fields={**slot.fields, **place}), attempt))

    def _variant(self, row: Row) -> int:
        number = row["config_block"]
        variants = range(len(self.experiment.blocks[number - 1].variants))
        return [self.experiment.condition_name(number, v) for v in variants].index(row["condition"])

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
