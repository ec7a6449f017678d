"""The one loop of every task: next trial, show it, log the response."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..analysis.errors import InputError
from ..analysis.logs.format import DROPPED_FRAME, INTERRUPTED, NOT_SHOWN, TOO_EARLY, TOO_SLOW
from ..experiments.design.columns import DELAY, SHOWN_ONSET, later_columns
from ..experiments.design.sequence import Sequence
from ..experiments.design.trial import Notice, Row, Trial
from ..experiments.showing.notices import farewell, feedback, notices_before, waiting
from ..stimuli.geometry import NotDisplayableError
from .precision_tests import PrecisionTests
from .presenter import AnyPresenter, Presentation, StopSitting

TIME_LIMIT = "reached the sitting's time limit"


def run_sitting(
    sequence: Sequence,
    presenter: AnyPresenter,
    append: Callable[[Row], None],
    *,
    sitting: int,
    start_s: float,
    at_break: Callable[[], None],
    tests: PrecisionTests,
    measure: Callable[[Sequence], None],
) -> Notice | None:
    """Run trials to the end or the time limit, and give the last notice, or raise `StopSitting`.

    `start_s` is the session's time at which this sitting begins.
    """
    experiment, began = sequence.experiment, presenter.now()
    previous: Trial | None = None
    last_reason, streak = None, 0

    def row_of(shown: Presentation) -> dict[str, Any]:
        row = sequence.row(shown.trial, *shown.given) | shown.trial.settings()
        row |= _measured(shown, start_s - began)
        return row | {"sitting": sitting, "samples": shown.trial.samples()}

    while not sequence.finished:
        measure(sequence)
        trial = sequence.next_trial()
        if previous and previous.fields["block"] != trial.fields["block"]:
            at_break()
        for notice in notices_before(sequence, previous, trial):
            presenter.notice(notice)
        tests.prepare(trial)
        try:
            shown = presenter.trial(trial)
        except NotDisplayableError as error:
            # `check` cannot try every random draw. Once logged, this one is not made again.
            now = presenter.now()
            nothing = Presentation(trial, [], now, onsets=[now], durations=[0])
            append(row_of(nothing) | {"excluded_reason": NOT_SHOWN})
            raise InputError(
                f"trial {trial.fields['trial_id']} cannot be shown: {error}. Every answer is "
                "saved. If you resume, this trial comes again later, with new random draws."
            ) from error
        trial, row = shown.trial, row_of(shown)
        if shown.interrupted:
            # Any answers that it has are kept, but count for nothing.
            row |= {"excluded_reason": INTERRUPTED, "score": None}
        elif shown.early_key:
            row |= {"excluded_reason": TOO_EARLY, "key": shown.early_key}
        elif shown.spoiled:
            row["excluded_reason"] = DROPPED_FRAME
        row |= tests.result(trial, row)
        append(row)
        sequence.update(row)
        previous = trial

        if shown.interrupted:
            presenter.confirm_stop(trial)
            continue
        if notice := feedback(experiment, trial, row):
            presenter.notice(notice)
        if sequence.finished:
            return farewell(experiment, experiment.texts.finished, trial)
        streak = streak + 1 if row["excluded_reason"] == last_reason else 1
        last_reason = row["excluded_reason"]
        if last_reason == DROPPED_FRAME and streak >= experiment.spoiled_in_a_row:
            raise InputError(
                f"{streak} trials in a row dropped frames, so the run has stopped. Close other "
                "programs, turn off the compositor and power saving, and test the booth with "
                "`psybooth timing`. Then run the experiment again to resume."
            )
        if last_reason == TOO_SLOW and streak % experiment.spoiled_in_a_row == 0:
            presenter.notice(waiting(experiment, experiment.texts.still_there, trial))
        if (presenter.now() - began) / 60 >= (experiment.sitting_limit_min or float("inf")):
            return farewell(experiment, experiment.texts.sitting_over, trial)
    return None


@contextmanager
def deferred_signals() -> Iterator[Callable[[], None]]:
    """Turn Ctrl-C and SIGTERM into a `StopSitting`, raised only where the check is called."""
    received: list[str] = []

    def note(number: int, _frame: object) -> None:
        received.append(signal.Signals(number).name)

    def check() -> None:
        if received:
            raise StopSitting(f"stopped by {received[0]}")

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield check
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _measured(shown: Presentation, shift_s: float) -> dict[str, Any]:
    seconds = {
        "onset": shown.onsets[0] + shift_s,
        "duration": max(shown.ended - shown.onsets[0], 0),
        "stimulus_duration": shown.durations[0],
        "late_start": shown.late_start,
    }
    for question, answer in zip(shown.trial.task.questions, shown.answers, strict=False):
        seconds[question.column("time")] = answer.seconds
    for number, (onset, duration) in enumerate(zip(shown.onsets, shown.durations, strict=True), 1):
        if number > 1:
            seconds |= dict(zip(later_columns(number), (onset + shift_s, duration), strict=True))
    cells = {name: None if s is None else round(float(s), 4) for name, s in seconds.items()}
    for event, (time, delay_ms) in shown.happened.items():
        if event.column and event.presentation < len(shown.onsets) and any(shown.durations):
            onset_ms = 1000 * (time - shown.onsets[event.presentation]) + (delay_ms or 0)
            cells[event.column.format(SHOWN_ONSET)] = round(onset_ms, 1)
        if event.column and delay_ms is not None:
            cells[event.column.format(DELAY)] = round(delay_ms, 1)
    return cells | {"dropped_frames": shown.dropped_frames}
