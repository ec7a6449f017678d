"""Make a block's tests of precision, without keeping the observer waiting."""

from __future__ import annotations

import os
import signal
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from importlib import import_module
from typing import Any

from ..analysis.processes import begin_worker
from ..experiments.design.sequence import Sequence
from ..experiments.design.trial import Row, Trial
from ..experiments.stopping import PrecisionTest


class PrecisionTests:
    """With no window there is nobody to wait, so each test is made when its answer is known."""

    def __init__(self, sequence: Sequence) -> None:
        self._sequence = sequence

    def prepare(self, trial: Trial) -> None:
        """Called before the trial that is due is shown."""

    def result(self, trial: Trial, row: Row) -> Row:
        """The columns that say whether the block ends with this row, which is yet to be logged."""
        return self._sequence.precision_with(trial, row)

    def close(self) -> None:
        pass


class BackgroundTests(PrecisionTests):
    """Another process, at the lowest priority, tests each possible answer while a trial is shown.

    If it is not done when the answer comes, the block goes on until it is.
    """

    def __init__(self, sequence: Sequence) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        super().__init__(sequence)
        self._process = ProcessPoolExecutor(1, initializer=_stand_back, initargs=(os.getpid(),))
        self._process.submit(_load_the_fits)
        self._by_outcome: dict[Any, Future[Row]] = {}
        self._pending: Future[Row] | None = None
        self._series = sequence.series
        self._after_the_answer: PrecisionTest | None = None
        """A dial has too many possible answers to test them all beforehand."""

    def prepare(self, trial: Trial) -> None:
        sequence, self._by_outcome = self._sequence, {}
        if self._series != sequence.series:
            self._series, self._pending = sequence.series, None
        test = sequence.precision_test(trial)
        self._after_the_answer = test if trial.question.dial else None
        if test and not self._pending and not trial.question.dial:
            rows = [sequence.row(trial, key) for key in trial.task.answer_keys.values()]
            for outcome, row in {_outcome(row): row for row in rows}.items():
                self._submit(outcome, test, row)

    def result(self, trial: Trial, row: Row) -> Row:
        usable = self._sequence.can_end_with(row)
        if usable and self._after_the_answer and not self._pending:
            self._submit(_outcome(row), self._after_the_answer, dict(row))
        self._pending = self._pending or (self._by_outcome.get(_outcome(row)) if usable else None)
        for future in self._by_outcome.values():
            if future is not self._pending:
                future.cancel()
        if not (usable and self._pending and self._pending.done()):
            return {}
        done, self._pending = self._pending, None
        return {} if done.exception() else done.result()

    def close(self) -> None:
        self._process.shutdown(wait=False, kill_workers=True)

    def _submit(self, outcome: Any, test: PrecisionTest, row: Row) -> None:
        # If the process has died, the block runs to its limit. That costs time, but no data.
        with suppress(BrokenExecutor):
            self._by_outcome[outcome] = self._process.submit(test, row)


def _outcome(row: Row) -> Any:
    """To the fit of a choice, all wrong answers are alike."""
    return row.get("correct" if "alternative" in row else "response")


def _stand_back(parent: int) -> None:
    import psutil

    begin_worker(parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "sched_setscheduler"):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    else:
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))


def _load_the_fits() -> None:
    import_module("..analysis.logs.pooling", __package__)
