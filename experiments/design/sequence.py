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
from .measured import Estimates
from .questions import Given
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
        self.experiment, self.seed, self._counterbalance = experiment, seed, counterbalance
        self._as_written, self._rows = experiment, []
        self._estimates: dict[int, Estimates] = {}
        """Those that each block's measured values follow, by its number in the config."""
        for number, row in {row["config_block"]: row for row in logged}.items():
            for block in experiment.blocks[number - 1 : number]:
                self._take(number, {name: row.get(name) for name in block.measured.by_column})
        self._runs = self._planned(logged)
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

    @property
    def unmeasured(self) -> int | None:
        """The number of the block that is due, if it waits for its estimates."""
        number = None if self.finished else self._due.fields["config_block"]
        waits = number and self._as_written.blocks[number - 1].measured.uses
        return number if waits and number not in self._estimates else None

    def supply(self, estimates: Estimates) -> None:
        """Plan the block that is due again, with its measured values."""
        number = self._due.fields["config_block"]
        self._take(number, estimates)
        planned = self._planned(self._rows)
        self._runs = deque(run for run in planned if run[0][0].fields["config_block"] >= number)
        self._rules = {key: rule for key, rule in self._rules.items() if key[0] != number}
        self._rule(self._due)

    def _take(self, number: int, estimates: Estimates) -> None:
        self._estimates[number] = estimates
        self.experiment = self.experiment.given(number, estimates)

    def _planned(self, logged: Collection[Row]) -> deque[deque[tuple[Slot, int]]]:
        runs = plan_runs(self.experiment, self.seed, self._counterbalance, logged)
        return deque(deque((slot, 1) for slot in run) for run in runs)

    def left(self) -> Counter[int]:
        """The trials that are not settled, by the number of their block in the config."""
        return Counter(slot.fields["config_block"] for run in self._runs for slot, _ in run)

    def next_trial(self) -> Trial:
        """The trial that is due. Asking changes nothing."""
        slot, attempt = self._runs[0][0]
        block = self._block(slot)
        estimates = self._estimates.get(slot.fields["config_block"], {})
        fields = {**slot.fields, **estimates, "attempt": attempt}
        trial = Trial(block, block.variants[slot.variant or 0], self.seed, fields)
        if rule := self._rule(slot):
            fields |= rule.place(fields, trial.rng(Stream.PLACEMENT))
        if slot.variant is None:
            chosen = fields.pop("variant")
            fields["condition"] = self.experiment.condition_name(fields["config_block"], chosen)
            return Trial(block, block.variants[chosen], self.seed, fields)
        return trial

    def row(self, trial: Trial, given: Given | None, *further: Given) -> dict[str, Any]:
        """The log row, apart from how it was shown, for the answers to the trial that is due."""
        row = {**trial.fields, "key": None, "excluded_reason": None}
        if given is None:
            return row | {"excluded_reason": TOO_SLOW}
        task = trial.task
        own, *others = task.questions
        response: Any = own.response(given)
        row |= {"key": own.ending_keys[0] if own.dial else given, "response": response}
        row["correct"] = task.correct(trial.fields, response)
        if (points := task.points(trial.fields, response)) is not None:
            row["score"] = round(self._scores.get(self._score_key(), 0) + points, 6)
        for question, answer in zip(others, further, strict=False):
            row |= question.cells(answer, trial.setups[0][0])
        return row

    def precision_test(self, trial: Trial) -> PrecisionTest | None:
        """The test to make with the answer to the trial that is due, if it is time for one."""
        block, rows = trial.task, self._answers.get(self._due.series, [])
        own = next(each for each in block.together if (self._due.variant or 0) in each)
        together = 1 if block.chooses_conditions else len(own)
        if block.stop is None or not is_time_to_fit(rows, together, block.stop.precision):
            return None
        conditions = self.experiment.conditions(block.label)
        design = block.kind, block.main_method, conditions, block.stop.precision
        return PrecisionTest(*design, block.for_the_fits, tuple(rows))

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
        self._rows.append(row)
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
