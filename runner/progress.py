"""What `run` tells the person at the booth: before the first trial, and at each break."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from ..analysis.logs.catalogue import Place
from ..analysis.logs.format import Record
from ..analysis.logs.tasks import record_columns
from ..experiments.design.schedule import plan_runs
from ..experiments.design.sequence import Sequence
from ..experiments.design.trial import Row
from ..experiments.simulation import seconds_per_trial
from .storage.trial_log import TrialLog

if TYPE_CHECKING:
    from pandas import DataFrame

PACE_KNOWN_AFTER_S = 60
CHECKED_ROWS = 5000


class Progress:
    def __init__(
        self, log: TrialLog, sequence: Sequence, say: Callable[[str], None] | None, window: bool
    ) -> None:
        self._log, self._sequence, self._say = log, sequence, say
        self._window = window
        self._rows_before, self._planned_s = len(log.rows), self._seconds_left()

    def announce(self, others: Iterable[Place], eye: str | None) -> None:
        """`others` are the subject's other sessions."""
        if not self._say:
            return
        record, sequence = self._log.record, self._sequence
        own = [place for place in others if place.filed_under == record["subject"]]
        earlier = ", ".join(f"ses-{place.label}{_state(place)}" for place in reversed(own))
        subject = "known" if own or self._log.sittings else "a new subject"
        session = "new"
        if self._log.sittings:
            session = f"resumed, with {sequence.settled} of {sequence.trial_count} trials done"
        length = f"{sequence.trial_count - sequence.settled} trials, {_about(self._planned_s)}"
        if limit := sequence.experiment.sitting_limit_min:
            length += f"; this sitting stops after {limit:g} min"
        lines = [
            f"Subject  sub-{record['subject']}, {subject}{f' from {earlier}' if own else ''}",
            f"Session  ses-{record['session']} ({record['mode']}), {session}",
            f"Folder   {self._log.folder.absolute()}",
            f"To do    {length}",
        ]
        if eye:
            lines.append(f"Eye      {eye}")
        if record["format_version"] == 1 and not self._in_planned_order():
            lines.append(
                "The logged trials are not in the order that is expected for this session. They "
                "are kept. Check that this log belongs to this subject."
            )
        lines += [problem for place in others for problem in place.problems()]
        if self._window and record["mode"] != "simulated":
            lines.append("Opening the window. If any of this is wrong, press Escape there, then Y.")
        self._say("\n".join(lines))

    def at_break(self) -> None:
        if not self._say:
            return
        sequence, rows = self._sequence, self._log.rows
        block = list(takewhile(lambda row: row["block"] == rows[-1]["block"], reversed(rows)))
        # The observer's own pace so far corrects the estimate.
        taken_s = rows[-1]["onset"] + rows[-1]["duration"] - rows[self._rows_before]["onset"]
        left_s = self._seconds_left()
        if self._planned_s - left_s > PACE_KNOWN_AFTER_S:
            left_s *= taken_s / (self._planned_s - left_s)
        parts = [
            f"Block {rows[-1]['block']} of {sequence.run_count} done",
            f"{sequence.settled} of {sequence.trial_count} trials",
            f"{_about(left_s)} left",
        ]
        concerns = []
        # No fault in these remarks may stop a session.
        with suppress(Exception):
            from ..analysis.report.answers import answer_checks, easy_trials

            right, easy = easy_trials(self._trials(block))
            parts += [f"{right} of {easy} easy trials right"] if easy else []
            recent = self._trials(rows[-CHECKED_ROWS:]) if self._window else None
            checks = [] if recent is None else answer_checks(recent, running=True)
            concerns = [f"  CONCERN: {check.text}" for check in checks if check.passed is False]
        if rows[-1]["dropped_frames"] is not None:
            parts.append(f"dropped frames: {sum(row['dropped_frames'] or 0 for row in block)}")
        self._say("\n".join(["; ".join(parts) + ".", *concerns]))

    def _trials(self, rows: list[Row]) -> DataFrame:
        """Those of the task that was just run, as analysis reads them."""
        import pandas as pd

        from ..analysis.logs.reading import Log
        from ..analysis.logs.sessions import described_trials

        experiment = self._sequence.experiment
        labels = [block.label for block in experiment.blocks]
        label = labels[rows[-1]["config_block"] - 1]
        record: Record = {**self._log.records[label], "conditions": experiment.conditions(label)}
        kinds = {
            name: object if c.kind is str else float for name, c in record_columns(record).items()
        }
        own = [row for row in rows if labels[row["config_block"] - 1] == label]
        trials = pd.DataFrame(own, columns=pd.Index(kinds)).astype(kinds).astype({"trial_id": int})
        log = Log(self._log.tables[label], record, trials, [])
        return described_trials(log, record["subject"], record["session"])

    def _in_planned_order(self) -> bool:
        """Format 1 has no checksum, so this is the only sign of another session's table."""
        plan = self._sequence.experiment, self._sequence.seed, self._log.record["counterbalance"]
        return plan_runs(*plan) == plan_runs(*plan, self._log.rows)

    def _seconds_left(self) -> float:
        experiment, total = self._sequence.experiment, 0.0
        for number, left in self._sequence.left().items():
            block = experiment.blocks[number - 1]
            observer = block.observer or experiment.observer
            total += left * seconds_per_trial(block, observer) + block.adaptation_s
        return total


def _state(place: Place) -> str:
    if place.discarded is not None:
        return " (discarded)"
    return "" if place.finished else " (unfinished)"


def _about(seconds: float) -> str:
    return f"about {max(seconds / 60, 1):.0f} min"
