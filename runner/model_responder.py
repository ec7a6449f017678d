"""A model observer in place of a person, with a window or without."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from ..experiments.config import Experiment
from ..experiments.design.trial import Notice, Trial
from ..experiments.keys import GO_ON
from ..experiments.showing.timeline import length_ms, target_onsets_ms
from ..experiments.simulation import model_answer
from .devices.display import Press, Responder
from .presenter import STOP_KEYS, Presentation

READING_S = 0.5


class ModelResponder:
    """A `Responder`. Whoever watches at the `keyboard` can still stop the run."""

    def __init__(self, experiment: Experiment, keyboard: Responder | None = None) -> None:
        self._experiment, self._keyboard = experiment, keyboard

    def press(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        if self._keyboard:
            if trial is None and STOP_KEYS[0] in keys and GO_ON in keys:
                return self._keyboard.press(keys, since, now)
            if escape := self._keyboard.press((), since, now):
                return escape
        key, delay = model_answer(self._experiment, trial) if trial else (GO_ON, READING_S)
        return Press(key, since + delay) if key in keys and now >= since + delay else None


class NoWindow:
    """A presenter that draws nothing and, instead of waiting, moves a clock of its own."""

    def __init__(self, experiment: Experiment, check_interrupt: Callable[[], None]) -> None:
        self._responder, self._check_interrupt = ModelResponder(experiment), check_interrupt
        self._now, self._after_pause = 0.0, True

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
        deadline = onsets[-1] + (timing.deadline_ms or float("inf")) / 1000
        press = self._responder.press(trial.task.answer_keys.values(), onsets[-1], deadline, trial)
        ended = press.time if press else deadline
        self._now = start + length_ms(timeline, (ended - onsets[-1]) * 1000) / 1000
        timed = (phase.duration_ms for phase in timeline if phase.kind == "target")
        durations = [ms / 1000 if ms else ended - onsets[-1] for ms in timed]
        return Presentation(trial, press.key if press else None, ended, onsets, durations)
