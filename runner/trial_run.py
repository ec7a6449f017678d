"""The one loop of a trial's phases: flip, listen, and note what was really shown."""

from __future__ import annotations

import gc
import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..experiments.design.questions import NO_KEY, Given
from ..experiments.design.trial import Trial
from ..experiments.showing.adjusting import Adjusting, AdjustingBothEyes
from ..experiments.showing.timeline import Event, Phase
from ..experiments.showing.tones import Tone
from ..stimuli.frames import Scene
from .devices.display import Display, Played, Press, Responder
from .flips import Flip, Flipper

Poll = Callable[[Collection[str], float, float, Trial | None], Press | None]


@dataclass(frozen=True)
class Answer:
    given: Given
    seconds: float | None
    """From the last target's onset, or from a further question. `None` if no key gave it."""


@dataclass(frozen=True)
class Prepared:
    phase: Phase
    scene: Scene
    loaded: Any
    events: Mapping[int, Sequence[Event]]
    """By frame."""
    adjusting: Adjusting | AdjustingBothEyes | None = None


@dataclass
class ShownPhase:
    """It is as small for a long phase as for a short one."""

    phase: Phase
    first: Flip
    missed: int = 0
    """On its later frames."""
    cut_short: bool = False

    def is_spoiled(self, next_flip: Flip) -> bool:
        late_end = next_flip.missed and self.phase.duration_ms is not None and not self.cut_short
        return self.phase.exact and bool(self.first.in_doubt or self.missed or late_end)


@dataclass
class TrialRun:
    """From the first timed frame to the last there is nothing but flips and polls: all was computed
    and uploaded before, and is written after."""

    trial: Trial
    display: Display
    flipper: Flipper
    responder: Responder
    poll: Poll
    play: Callable[[Tone | None], Played | None]

    def __post_init__(self) -> None:
        self.shown: list[ShownPhase] = []
        self.answers: list[Answer] = []
        self.happened: dict[Event, tuple[float, Played | None]] = {}
        self.early: Press | None = None
        self.ended: float | None = None
        """When the task's own question was answered, or its deadline passed."""
        self.is_committed = False
        """Whether so much was seen that the trial must be logged, however it ends."""
        self._asked = [replace(self.trial, asking=n) for n in range(len(self.trial.task.questions))]
        self._early_since: float | None = None
        self._onset = self._since = math.inf
        self._position = 0

    def show(self, prepared: Sequence[Prepared], early_since: float | None) -> None:
        """Presses are too early from `early_since`, or else from the first frame."""
        self._early_since = early_since
        gc.disable()
        try:
            for each in prepared:
                question = each.phase.question
                if self.early or (self.ended is not None and not self.answers):
                    return
                if question is None or question >= len(self.answers):
                    self._show(each)
        finally:
            gc.enable()

    def _show(self, prepared: Prepared) -> None:
        phase, scene, loaded = prepared.phase, prepared.scene, prepared.loaded
        if prepared.adjusting and phase.question:
            questions = self.trial.task.questions
            earlier = zip(questions, self.answers, strict=False)
            prepared.adjusting.keep({q.dial.path: answer.given for q, answer in earlier if q.dial})
            scene = prepared.adjusting.at(self.trial.starts[questions[phase.question].name], 0)
            loaded = self.display.revise(loaded, scene)
        # A missed refresh cannot be seen in a picture that stands still.
        counted = scene.frames is not None or any(layer.moves for layer in scene.pictures)
        last_change = max([*prepared.scene.moments, *prepared.events])
        for frame in itertools.count() if scene.frames is None else range(scene.frames):
            flip = self.flipper.flip(loaded, frame)
            for event in prepared.events.get(frame, ()):
                self.happened[event] = flip.time, self.play(event.tone)
            if not frame:
                self._begin(phase, flip)
            elif counted or frame <= last_change:
                self.shown[-1].missed += flip.missed
            if self._is_too_early(phase):
                break
            if phase.question is None:
                # Nobody should sit out a long adaptor to stop. Once a target is seen, the trial
                # runs to its end, so that it can be logged.
                if not (self.is_committed or phase.too_early):
                    self.poll((), 0, self.display.now(), None)
                continue
            if self.ended is not None and not phase.question:
                break
            trial, now = self._asked[phase.question], self.display.now()
            press = self.poll(trial.question.ending_keys, self._since, now, trial)
            given: Given | None = press and press.key
            if prepared.adjusting and (dial := trial.question.dial):
                before = self._position
                self._position = dial.within(self.responder.turn(before, self._since, now, trial))
                given = dial.value(self._position)
                if (turned := prepared.adjusting.at(given, frame + 1)) is not scene:
                    scene, loaded = turned, self.display.revise(loaded, turned)
                if press and self._position != before:
                    # What is logged has always been on the screen.
                    self.flipper.flip(loaded, frame + 1)
            if self._ends(phase, press, given, now):
                break
        else:
            return
        self.shown[-1].cut_short = True

    def _begin(self, phase: Phase, flip: Flip) -> None:
        self.shown.append(ShownPhase(phase, flip))
        self.is_committed |= phase.exact or phase.kind == "target"
        if phase.too_early and self._early_since is None:
            self._early_since = flip.time
        if phase.kind == "target":
            self._onset = self._since = flip.time
        if phase.duration_ms is not None:
            return
        gc.enable()
        trial = self._asked[phase.question or 0]
        if phase.question or trial.question.dial:
            self._since = flip.time
        if dial := trial.question.dial:
            self._position = dial.position(self.trial.starts[trial.question.name])
        if trial.places or (dial and dial.uses_mouse):
            self.display.reset_pointer(visible=bool(trial.places))
        elif self.trial.places:
            self.display.reset_pointer(visible=False)

    def _is_too_early(self, phase: Phase) -> bool:
        """The first poll of the target still finds a press that came just before it."""
        if self._early_since is None:
            return False
        keys = self.trial.question.ending_keys
        press = self.poll(keys, self._early_since, self.display.now(), None)
        if not phase.too_early:
            self._early_since = None
        if press and (phase.too_early or press.time < self._onset):
            self.early, self.ended = press, press.time
        elif press:
            self._ends(phase, press, press.key, press.time)
        return self.early is not None

    def _ends(self, phase: Phase, press: Press | None, given: Given | None, now: float) -> bool:
        deadline_ms, own = self.trial.timing.deadline_ms, not phase.question
        deadline = self._onset + deadline_ms / 1000 if own and deadline_ms else math.inf
        if press and given is not None and press.time <= deadline:
            self.answers.append(Answer(given, press.time - (self._onset if own else self._since)))
            self.ended = press.time if own else self.ended
            return True
        if now < deadline or phase.duration_ms is not None:
            return False
        if NO_KEY in self.trial.question.ending_keys:
            self.answers.append(Answer(NO_KEY, None))
        self.ended = deadline
        return True
