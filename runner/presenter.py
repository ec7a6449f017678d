"""Show any trial, frame by frame, and measure what was really shown."""

from __future__ import annotations

import gc
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from ..experiments.config import Experiment
from ..experiments.design.trial import Notice, Trial
from ..experiments.keys import ESCAPE, GO_ON, KEY_NAMES
from ..experiments.scene import Composer
from ..experiments.showing.adjusting import Adjusting, AdjustingBothEyes
from ..experiments.showing.timeline import Event
from ..experiments.showing.tones import Tone
from ..stimuli.envelopes import frame_count
from .devices.display import Display, Played, Press, Responder, Speaker
from .flips import Flipper
from .trial_run import Answer, Prepared, TrialRun

STOP_KEYS = ("y", "return")
ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
LAST_NOTICE_S = 0.5
"""For so long no key ends the last notice, since it may be meant for a trial."""
Result = TypeVar("Result")


class StopSitting(Exception):
    """The sitting ends here, for the reason given. No answered trial is lost by it."""


class _EscapePressed(Exception):
    pass


@dataclass(frozen=True)
class Presentation:
    """Times are on the presenter's clock. Onsets and durations are those of the targets."""

    trial: Trial
    """As it was shown, which depends on the refresh rate and on whether a pause came before."""
    answers: Sequence[Answer]
    """In the order of its questions. Some lack if the deadline passed, or if it was interrupted."""
    ended: float
    """With the answer to the task's own question."""
    onsets: Sequence[float]
    durations: Sequence[float]
    dropped_frames: int | None = None
    spoiled: bool = False
    """A stimulus was not shown for the frames planned, and the trial must not count."""
    late_start: float | None = None
    interrupted: bool = False
    """Escape or a signal came after the stimulus was seen, and before the last answer."""
    early_key: str | None = None
    """Pressed before the target of a speeded trial."""
    happened: Mapping[Event, tuple[float, float | None]] = field(default_factory=dict)
    """The time of each event's frame, and by how many ms its tone followed that."""

    @property
    def given(self) -> list[Any]:
        """As `Sequence.row` takes them."""
        return [answer.given for answer in self.answers] or [None]


class AnyPresenter(Protocol):
    """Where trials happen: in a window or, for simulations, nowhere."""

    def now(self) -> float: ...

    def notice(self, notice: Notice) -> None: ...

    def trial(self, trial: Trial) -> Presentation: ...

    def confirm_stop(self, trial: Trial) -> None:
        """After an interrupted trial: raise `StopSitting`, unless the observer goes on."""


@contextmanager
def earlier_objects_frozen() -> Iterator[None]:
    """Garbage is collected before each trial. This hides what exists by now from that search."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


class Presenter:
    """The `AnyPresenter` of a window.

    With `synchronised`, a missed refresh spoils the trial where the timeline says that it matters.
    Without it, as in pilots, late frames are only counted.
    """

    def __init__(
        self,
        display: Display,
        responder: Responder,
        experiment: Experiment,
        composer: Composer,
        *,
        synchronised: bool,
        check_interrupt: Callable[[], None],
        speaker: Speaker | None = None,
    ) -> None:
        self._display, self._responder, self._speaker = display, responder, speaker
        self._experiment, self._composer = experiment, composer
        self._synchronised, self._check_interrupt = synchronised, check_interrupt
        self._hz = composer.monitor.refresh_hz
        self._flipper = Flipper(display, self._hz, synchronised)
        self._blank_since: float | None = None
        self._after_pause, self._uses_mouse = True, experiment.uses_mouse
        display.set_curve(composer.monitor.gun_curves_cd_m2)

    def now(self) -> float:
        return self._display.now()

    def notice(self, notice: Notice) -> None:
        self._until_not_escaped(lambda: self._notice(notice), notice.background_cd_m2)

    def trial(self, trial: Trial) -> Presentation:
        return self._until_not_escaped(lambda: self._trial(trial), trial.variant.test.background)

    def align(self, notice: Notice) -> None:
        """Each arrow key moves the right eye's picture by a pixel against the left eye's."""
        eyes = self._composer.eyes
        assert eyes is not None

        def until_aligned() -> None:
            since = self.now()
            while True:
                (loaded,) = self._display.load([self._composer.nonius(notice)])
                self._flipper.flip(loaded)
                press = self._wait(loaded, {GO_ON, *ARROWS}, since)
                if press is None or press.key == GO_ON:
                    return
                eyes.move(*ARROWS[press.key])

        self._until_not_escaped(until_aligned, notice.background_cd_m2)

    def confirm_stop(self, trial: Trial) -> None:
        self._check_interrupt()
        self._ask_to_stop(trial.variant.test.background)

    def _until_not_escaped(self, show: Callable[[], Result], background_cd_m2: float) -> Result:
        while True:
            try:
                return show()
            except _EscapePressed:
                self._ask_to_stop(background_cd_m2)

    def _ask_to_stop(self, background_cd_m2: float) -> None:
        question = Notice(self._experiment.texts.confirm_stop, background_cd_m2)
        try:
            if self._notice(question, keys=(*STOP_KEYS, "n")) not in STOP_KEYS:
                return
        except _EscapePressed:
            pass
        raise StopSitting("stopped with Escape")

    def _notice(self, notice: Notice, keys: Collection[str] = ()) -> str | None:
        (loaded,) = self._display.load([self._composer.notice(notice)])
        self._blank_since = None
        since = self._flipper.flip(loaded).time
        self._play(notice.tone)
        if notice.is_last:
            with suppress(_EscapePressed, StopSitting):
                self._wait(loaded, {GO_ON, *KEY_NAMES}, since + LAST_NOTICE_S)
            return None
        if notice.duration_ms is None:
            self._after_pause = True
            press = self._wait(loaded, {GO_ON, notice.key or GO_ON, *keys}, since)
        else:
            press = self._wait(loaded, (), since, self._last_frame(since, notice.duration_ms))
        if notice.blank_ms and notice.within:
            (blank,) = self._display.load([self._composer.gap(notice.within)])
            self._wait(
                blank, (), 0, self._last_frame(self._flipper.flip(blank).time, notice.blank_ms)
            )
        return press.key if press else None

    def _trial(self, trial: Trial) -> Presentation:
        trial = replace(trial, after_pause=self._after_pause, refresh_hz=self._hz)
        display, timing = self._display, trial.timing
        gap_scene = self._composer.gap(trial)
        if self._blank_since is None:
            self._blank_since = self._flipper.flip(*display.load([gap_scene])).time
        timeline, scenes, dials = trial.timeline(), self._composer.scenes(trial), {}
        for index, phase in enumerate(timeline):
            question = trial.task.questions[phase.question or 0]
            if phase.duration_ms is None and question.dial:
                kind = AdjustingBothEyes if self._composer.eyes else Adjusting
                dials[index] = kind(self._composer, trial, index, scenes[index])
                scenes[index] = dials[index].at(trial.starts[question.name], 0)
        gap, *loaded = display.load([gap_scene, *scenes])
        prepared = [
            Prepared(*each, timeline[index].events_by_frame(self._hz), dials.get(index))
            for index, each in enumerate(zip(timeline, scenes, loaded, strict=True))
            if each[1].frames != 0
        ]
        if self._speaker:
            self._speaker.prepare([e.tone for phase in timeline for e in phase.events if e.tone])
        run = TrialRun(trial, display, self._flipper, self._responder, self._poll, self._play)
        planned_start = self._blank_since + frame_count(timing.gap_ms, self._hz) / self._hz
        if self._uses_mouse:
            display.reset_pointer(visible=False)
        gc.collect()
        self._flipper.flip(gap)
        # Where the target comes first, the gap is its foreperiod.
        early_since = self._blank_since if prepared[0].phase.question is not None else None
        early_since = early_since if timing.answer_ends_stimulus else None
        keys = () if early_since is None else trial.question.ending_keys
        gap_ends = self._last_frame(self._blank_since, timing.gap_ms)
        run.early = self._wait(gap, keys, self._blank_since, gap_ends)
        self._flipper.steady(gap)

        interrupted = False
        try:
            run.show(prepared, early_since)
        except (_EscapePressed, StopSitting):
            if not run.is_committed:
                raise
            interrupted = True
        ended = run.early.time if run.early else run.ended or self.now()
        cleared = self._flipper.flip(gap)
        self._blank_since = cleared.time
        self._after_pause &= not run.is_committed
        if trial.places:
            display.reset_pointer(visible=False)

        shown = run.shown
        ends = list(zip(shown, [*(each.first for each in shown[1:]), cleared], strict=False))
        targets = [(each.first.time, end.time) for each, end in ends if each.phase.kind == "target"]
        return Presentation(
            trial=trial,
            answers=run.answers,
            ended=ended,
            onsets=[start for start, _ in targets] or [ended],
            durations=[end - start for start, end in targets] or [0],
            dropped_frames=sum(each.first.missed + each.missed for each in shown),
            spoiled=self._synchronised and any(each.is_spoiled(end) for each, end in ends),
            late_start=max(shown[0].first.time - planned_start, 0) if shown else 0,
            interrupted=interrupted,
            early_key=run.early and run.early.key,
            happened={e: (at, p.delay_ms if p else None) for e, (at, p) in run.happened.items()},
        )

    def _wait(
        self, loaded: Any, keys: Collection[str], since: float, until: float = math.inf
    ) -> Press | None:
        """Keep flipping, so that motion and the dither go on, until a key or a time."""
        for frame in itertools.count(1):
            now = self.now()
            if (press := self._poll(keys, since, now)) or now >= until:
                return press
            self._flipper.flip(loaded, frame)
        return None

    def _poll(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        press = self._responder.press(keys, since, now, trial)
        if press and press.key == ESCAPE:
            raise _EscapePressed
        # An answer given before a signal is still logged.
        if press is None:
            self._check_interrupt()
        return press

    def _play(self, tone: Tone | None) -> Played | None:
        return self._speaker.play(tone) if tone and self._speaker else None

    def _last_frame(self, start: float, duration_ms: float) -> float:
        """A time just before the flip to the last frame of a period."""
        return start + (frame_count(duration_ms, self._hz) - 1.5) / self._hz
