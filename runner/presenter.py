"""Show any trial, frame by frame, and measure what was really shown."""

from __future__ import annotations

import gc
import itertools
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from ..experiments.config import Experiment
from ..experiments.design.trial import Notice, Trial
from ..experiments.keys import ESCAPE, GO_ON
from ..experiments.scene import Composer
from ..experiments.showing.timeline import Phase
from ..experiments.showing.tones import Tone
from ..stimuli.envelopes import frame_count
from .devices.display import Display, Press, Responder, Speaker
from .flips import Flip, Flipper

STOP_KEYS = ("y", "return")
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
    key: str | None
    """`None` if the deadline passed, or if the trial was interrupted."""
    ended: float
    onsets: Sequence[float]
    durations: Sequence[float]
    dropped_frames: int | None = None
    spoiled: bool = False
    """A stimulus was not shown for the frames planned, and the trial must not count."""
    late_start: float | None = None
    interrupted: bool = False
    """Escape or a signal came after the stimulus was seen, and before an answer."""


class AnyPresenter(Protocol):
    """Where trials happen: in a window or, for simulations, nowhere."""

    def now(self) -> float: ...

    def notice(self, notice: Notice) -> None: ...

    def trial(self, trial: Trial) -> Presentation: ...

    def confirm_stop(self, trial: Trial) -> None:
        """After an interrupted trial: raise `StopSitting`, unless the observer goes on."""


@dataclass
class _ShownPhase:
    """It is as small for a long phase as for a short one."""

    phase: Phase
    first: Flip
    missed: int = 0
    """On its later frames."""

    def is_spoiled(self, next_flip: Flip) -> bool:
        late_end = next_flip.missed and self.phase.duration_ms is not None
        return self.phase.exact and bool(self.first.in_doubt or self.missed or late_end)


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
        display.set_curve(composer.monitor.curve_cd_m2)

    def now(self) -> float:
        return self._display.now()

    def notice(self, notice: Notice) -> None:
        self._until_not_escaped(lambda: self._notice(notice), notice.background_cd_m2)

    def trial(self, trial: Trial) -> Presentation:
        return self._until_not_escaped(lambda: self._trial(trial), trial.variant.test.background)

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
        if notice.duration_ms is None:
            self._after_pause = True
            press = self._wait(loaded, {GO_ON, notice.key or GO_ON, *keys}, since)
        else:
            press = self._wait(loaded, (), since, self._last_frame(since, notice.duration_ms))
        return press.key if press else None

    def _trial(self, trial: Trial) -> Presentation:
        trial = replace(trial, after_pause=self._after_pause, refresh_hz=self._hz)
        display, timing = self._display, trial.timing
        gap_scene = self._composer.gap(trial)
        if self._blank_since is None:
            self._blank_since = self._flipper.flip(*display.load([gap_scene])).time
        timeline, scenes = trial.timeline(), self._composer.scenes(trial)
        gap, *loaded = display.load([gap_scene, *scenes])
        planned_start = self._blank_since + frame_count(timing.gap_ms, self._hz) / self._hz
        if self._uses_mouse:
            display.reset_pointer(visible=False)
        gc.collect()
        self._flipper.flip(gap)
        self._wait(gap, (), 0, self._last_frame(self._blank_since, timing.gap_ms))
        self._flipper.steady(gap)

        shown = self._show(timeline, loaded)
        self._after_pause = False

        onset = [each for each in shown if each.phase.kind == "target"][-1].first.time
        deadline = onset + timing.deadline_ms / 1000 if timing.deadline_ms else math.inf
        # A missed refresh cannot be seen in a picture that stands still.
        counted = shown[-1] if any(layer.moves for layer in scenes[-1].pictures) else None
        keys = trial.task.answer_keys.values()
        if trial.places:
            display.reset_pointer(visible=True)
        try:
            press = self._wait(loaded[-1], keys, onset, deadline, trial, counted)
            ended, interrupted = press.time if press else deadline, False
        except (_EscapePressed, StopSitting):
            press, ended, interrupted = None, self.now(), True
        cleared = self._flipper.flip(gap)
        self._blank_since = cleared.time
        if trial.places:
            display.reset_pointer(visible=False)

        ends = list(zip(shown, [*(each.first for each in shown[1:]), cleared], strict=True))
        targets = [(each.first.time, end.time) for each, end in ends if each.phase.kind == "target"]
        return Presentation(
            trial=trial,
            key=press.key if press else None,
            ended=ended,
            onsets=[start for start, _ in targets],
            durations=[end - start for start, end in targets],
            dropped_frames=sum(each.first.missed + each.missed for each in shown),
            spoiled=self._synchronised and any(each.is_spoiled(end) for each, end in ends),
            late_start=max(shown[0].first.time - planned_start, 0),
            interrupted=interrupted,
        )

    def _show(self, timeline: Sequence[Phase], loaded: Sequence[Any]) -> list[_ShownPhase]:
        """Every timed frame, and the first of the last phase, which lasts until the response.

        Nothing but flips: all was computed and uploaded before, and is written after.
        """
        shown, can_stop = [], True
        gc.disable()
        try:
            for phase, scene in zip(timeline, loaded, strict=True):
                frames = phase.frames(self._hz)
                if frames == 0:
                    continue
                # Nobody should sit out a long adaptor to stop. Once a target is seen, the trial
                # runs to its end, so that it can be logged.
                can_stop = can_stop and not phase.exact and phase.kind != "target"
                this = _ShownPhase(phase, self._flipper.flip(scene))
                self._play(phase.tone)
                for frame in range(1, frames or 1):
                    if can_stop:
                        self._poll((), 0, self.now())
                    this.missed += self._flipper.flip(scene, frame).missed
                shown.append(this)
        finally:
            gc.enable()
        return shown

    def _wait(
        self,
        loaded: Any,
        keys: Collection[str],
        since: float,
        until: float = math.inf,
        trial: Trial | None = None,
        counted: _ShownPhase | None = None,
    ) -> Press | None:
        """Keep flipping, so that motion and the dither go on, until a key or a time."""
        for frame in itertools.count(1):
            now = self.now()
            press = self._poll(keys, since, now, trial)
            if press and press.time <= until:
                return press
            if now >= until:
                break
            flip = self._flipper.flip(loaded, frame)
            if counted:
                counted.missed += flip.missed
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

    def _play(self, tone: Tone | None) -> None:
        if tone and self._speaker:
            self._speaker.play(tone)

    def _last_frame(self, start: float, duration_ms: float) -> float:
        """A time just before the flip to the last frame of a period."""
        return start + (frame_count(duration_ms, self._hz) - 1.5) / self._hz
