"""A model observer in place of a person, with a window or without."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import replace

from ..experiments.config import Experiment
from ..experiments.design.questions import NO_KEY
from ..experiments.design.trial import Notice, Trial
from ..experiments.keys import GO_ON
from ..experiments.showing.timeline import event_times_ms, first_answer_ends_ms, target_onsets_ms
from ..experiments.simulation import in_time, model_answer
from .devices.display import Press, Responder
from .presenter import STOP_KEYS, Presentation
from .trial_run import Answer

READING_S = 0.5


class ModelResponder:
    """A `Responder`. Whoever watches at the `keyboard` can still stop the run."""

    def __init__(self, experiment: Experiment, keyboard: Responder | None = None) -> None:
        self._experiment, self._keyboard = experiment, keyboard

    def press(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        if self._keyboard:
            if trial is None and set(keys) == {*STOP_KEYS, "n", GO_ON}:
                return self._keyboard.press(keys, since, now)
            if escape := self._keyboard.press((), since, now):
                return escape
        given, delay = model_answer(self._experiment, trial) if trial else (GO_ON, READING_S)
        key = trial.question.ending_keys[0] if trial and trial.question.dial else str(given)
        pressed = key in keys and key != NO_KEY and now >= since + delay
        return Press(key, since + delay) if pressed else None

    def turn(self, position: int, since: float, now: float, trial: Trial) -> int:
        """It gets there in half its response time."""
        (given, delay), dial = model_answer(self._experiment, trial), trial.question.dial
        assert dial is not None
        start, end = (dial.position(float(x)) for x in (trial.starts[trial.question.name], given))
        return start + round((end - start) * min(2 * (now - since) / delay, 1))


class NoWindow:
    """A presenter that draws nothing and, instead of waiting, moves a clock of its own."""

    def __init__(self, experiment: Experiment, check_interrupt: Callable[[], None]) -> None:
        self._check_interrupt = check_interrupt
        self._experiment, self._now, self._after_pause = experiment, 0.0, True

    def now(self) -> float:
        return self._now

    def notice(self, notice: Notice) -> None:
        self._now += READING_S if notice.duration_ms is None else notice.duration_ms / 1000
        self._after_pause |= notice.duration_ms is None

    def confirm_stop(self, trial: Trial) -> None:
        """Nobody is there to ask."""

    def trial(self, trial: Trial) -> Presentation:
        self._check_interrupt()
        trial, self._after_pause = replace(trial, after_pause=self._after_pause), False
        timing, timeline = trial.timing, trial.timeline()
        start = self._now + timing.gap_ms / 1000
        onsets = [start + onset_ms / 1000 for onset_ms in target_onsets_ms(timeline)]
        given, seconds = model_answer(self._experiment, trial)
        if trial.question.dial:
            seconds += start + first_answer_ends_ms(timeline, 0) / 1000 - onsets[-1]
        answers = [Answer(*each) for each in in_time(trial, given, seconds)]
        if not answers or answers[0].seconds is None:
            seconds = (timing.deadline_ms or 0) / 1000
        self._now = start + first_answer_ends_ms(timeline, seconds * 1000) / 1000
        for number in range(1, len(trial.task.questions) if answers else 0):
            answers.append(Answer(*model_answer(self._experiment, replace(trial, asking=number))))
            self._now += answers[-1].seconds or 0
        durations = [
            min(
                (phase.duration_ms or math.inf) / 1000,
                math.inf if phase.question is None else seconds,
            )
            for phase in timeline
            if phase.kind == "target"
        ]
        happened = {event: (start + ms / 1000, None) for ms, event in event_times_ms(timeline)}
        ended = onsets[-1] + seconds
        return Presentation(trial, answers, ended, onsets, durations, happened=happened)
