"""Show any trial, frame by frame, and measure what was really shown."""

from __future__ import annotations

import gc
import itertools
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from ..experiments.config import Experiment
from ..experiments.keys import ESCAPE, GO_ON
from ..experiments.scene import Composer
from ..experiments.trial import Notice, Trial
from ..stimuli.envelopes import frame_count
from .devices.display import Display, Press, Responder

STOP_KEYS = ("y", "return")
Result = TypeVar("Result")


class StopSitting(Exception):
    """The sitting ends here, for the reason given. No answered trial is lost by it."""


class _EscapePressed(Exception):
    pass


@dataclass(frozen=True)
class Presentation:
    """Times are on the presenter's clock."""

    key: str | None
    """`None` if the deadline passed."""
    ended: float
    onsets: Sequence[float]
    durations: Sequence[float]
    dropped_frames: int | None = None
    spoiled: bool = False
    """A stimulus was not shown for the frames planned, and the trial must not count."""
    late_start: float | None = None


class AnyPresenter(Protocol):
    """Where trials happen: in a window or, for simulations, nowhere."""

    def now(self) -> float: ...

    def notice(self, notice: Notice) -> None: ...

    def trial(self, trial: Trial) -> Presentation: ...


class Presenter:
    """The `AnyPresenter` of a window.

    With `synchronised`, each flip waits for the monitor, and a missed one spoils the trial.
    Without it, as in pilots, frames are paced by the clock and late ones are only counted.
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
    ) -> None:
        self._display, self._responder = display, responder
        self._experiment, self._composer = experiment, composer
        self._synchronised, self._check_interrupt = synchronised, check_interrupt
        self._hz = composer.monitor.refresh_hz
        self._due = 0.0
        self._blank_since: float | None = None
        display.set_curve(composer.monitor.curve_cd_m2)

    def now(self) -> float:
        return self._display.now()

    def notice(self, notice: Notice) -> None:
        self._until_not_escaped(lambda: self._notice(notice), notice.background_cd_m2)

    def trial(self, trial: Trial) -> Presentation:
        return self._until_not_escaped(lambda: self._trial(trial), trial.variant.test.background)

    def _until_not_escaped(self, show: Callable[[], Result], background_cd_m2: float) -> Result:
        while True:
            try:
                return show()
            except _EscapePressed:
                question = Notice(self._experiment.texts.confirm_stop, background_cd_m2)
            try:
                if self._notice(question, keys=(*STOP_KEYS, "n")) in STOP_KEYS:
                    raise StopSitting("stopped with Escape")
            except _EscapePressed:
                raise StopSitting("stopped with Escape") from None

    def _notice(self, notice: Notice, keys: Collection[str] = ()) -> str | None:
        (loaded,) = self._display.load([self._composer.notice(notice)])
        self._blank_since = None
        since = self._flip(loaded)
        if notice.duration_ms is None:
            press = self._wait(loaded, {GO_ON, notice.key or GO_ON, *keys}, since)
        else:
            press = self._wait(loaded, (), since, self._last_frame(since, notice.duration_ms))
        return press.key if press else None

    def _trial(self, trial: Trial) -> Presentation:
        display, timing = self._display, trial.task.timing
        blank_scene = self._composer.gap(trial)
        if self._blank_since is None:
            self._blank_since = self._flip(*display.load([blank_scene]))
        scenes = self._composer.scenes(trial)
        blank, *loaded = display.load([blank_scene, *scenes])
        # The last phase lasts until the response. Its first frame ends the timed ones.
        frames = [
            (each, frame)
            for each, scene in zip(loaded, scenes, strict=True)
            for frame in range(1 if scene.frames is None else scene.frames)
        ]
        gc.collect()
        self._flip(blank)
        self._wait(blank, (), 0, self._last_frame(self._blank_since, timing.gap_ms))

        times = self._timed(frames)

        starts = list(itertools.accumulate((scene.frames or 0 for scene in scenes), initial=0))
        shown = [i for i, phase in enumerate(trial.timeline()) if phase.kind == "target"]
        onset = times[starts[shown[-1]]]
        deadline = onset + timing.deadline_ms / 1000 if timing.deadline_ms else np.inf
        press = self._wait(loaded[-1], trial.task.answer_keys.values(), onset, deadline, trial)
        planned_start = self._blank_since + frame_count(timing.gap_ms, self._hz) / self._hz
        self._blank_since = self._flip(blank)

        missed = np.abs(np.rint(np.diff(times) * self._hz) - 1)
        offsets = [
            self._blank_since if scenes[i].frames is None else times[starts[i + 1]] for i in shown
        ]
        return Presentation(
            key=press.key if press else None,
            ended=press.time if press else deadline,
            onsets=[times[starts[i]] for i in shown],
            durations=[end - times[starts[i]] for i, end in zip(shown, offsets, strict=True)],
            dropped_frames=int(missed.sum()),
            spoiled=self._synchronised
            and any(missed[starts[i] : starts[i + 1]].any() for i in shown),
            late_start=max(times[0] - planned_start, 0),
        )

    def _timed(self, frames: Sequence[tuple[Any, int]]) -> list[float]:
        """Nothing but flips: all was computed and uploaded before, and is written after."""
        times = [0.0] * len(frames)
        gc.disable()
        try:
            for index, (loaded, frame) in enumerate(frames):
                times[index] = self._flip(loaded, frame)
        finally:
            gc.enable()
        return times

    def _wait(
        self,
        loaded: Any,
        keys: Collection[str],
        since: float,
        until: float = np.inf,
        trial: Trial | None = None,
    ) -> Press | None:
        """Keep flipping, so that the dither stays alive, until a key or a time."""
        for frame in itertools.count(1):
            now = self.now()
            press = self._responder.press(keys, since, now, trial)
            if press and press.key == ESCAPE:
                raise _EscapePressed
            if press and press.time <= until:
                return press
            # Only now, so that an answer given before a signal is still logged.
            self._check_interrupt()
            if now >= until:
                break
            self._flip(loaded, frame)
        return None

    def _last_frame(self, start: float, duration_ms: float) -> float:
        """A time just before the flip to the last frame of a period."""
        return start + (frame_count(duration_ms, self._hz) - 1.5) / self._hz

    def _flip(self, loaded: Any, frame: int = 0) -> float:
        if not self._synchronised:
            early = self._due - self.now()
            time.sleep(max(early, 0))
            # After a late frame, start afresh: catching up would shorten the next ones.
            self._due = (self._due if early > -0.5 / self._hz else self.now()) + 1 / self._hz
        return self._display.flip(loaded, frame)
