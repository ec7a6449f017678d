"""Open what presents a sitting: a window that is held to its profile, or none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from ..analysis.errors import InputError
from ..analysis.logs.format import Mode
from ..experiments.config import Experiment
from ..experiments.design.sequence import Sequence
from ..experiments.monitor import Monitor
from ..experiments.scene import Composer, Scene
from ..experiments.showing.displayable import check_displayable
from ..experiments.showing.notices import notices_before
from ..experiments.stereo.booth import Eyes
from .devices import readiness
from .devices.booth import Booth, measure_refresh
from .devices.places import Places
from .model_responder import ModelResponder, NoWindow
from .presenter import AnyPresenter, Presenter
from .profiles import monitor_for
from .sitting import deferred_signals

OpenBooth = Callable[[int], AbstractContextManager[Booth]]


@dataclass(frozen=True)
class Opened:
    presenter: AnyPresenter
    facts: dict[str, Any]
    """What the sidecar's `Sitting` says of the display."""
    eyes: Eyes | None = None
    """On a stereo monitor."""


def check_request(
    experiment: Experiment, monitor: Monitor | None, mode: Mode, window: bool
) -> None:
    """Refuse what can be refused before anything is opened or written."""
    if mode == "simulated":
        for block in experiment.blocks:
            experiment.model_observer(block)
    elif not window:
        raise InputError("--no-window needs --simulate: a person must see the stimuli")
    if mode == "recorded":
        if monitor is None:
            raise InputError(
                "recording needs a calibrated monitor: name its profile with --monitor "
                "(`psybooth calibrate` makes one), or add --pilot to try the experiment out"
            )
        readiness.calibration(monitor).require()


@contextmanager
def open_presenter(
    sequence: Sequence,
    monitor: Monitor | None,
    mode: Mode,
    booth_at: OpenBooth | None,
    ipd_mm: float | None = None,
) -> Iterator[Opened]:
    """With no `booth_at` there is no window."""
    experiment, seed = sequence.experiment, sequence.seed
    if booth_at is None:
        if monitor:
            check_displayable(experiment, monitor, seed)
        with deferred_signals() as check_interrupt:
            facts = {"monitor": None, "measured_refresh_hz": None}
            yield Opened(NoWindow(experiment, check_interrupt), facts)
        return
    profile = monitor or monitor_for(experiment, None)
    check_displayable(experiment, profile, seed, ipd_mm)
    with booth_at(profile.screen) as booth, booth.open_speaker(experiment.tones) as speaker:
        if mode == "recorded":
            monitor, measured = profile, _checked_timing(sequence, profile, booth)
        else:
            monitor, measured = profile.fitted_to(*booth.display.size_px), {}
            if monitor is not profile:
                check_displayable(experiment, monitor, seed, ipd_mm)
        keyboard = Places(booth.keyboard, monitor.geometry)
        composer = Composer.of(experiment, monitor, ipd_mm)
        with deferred_signals() as check_interrupt:
            presenter = Presenter(
                booth.display,
                ModelResponder(experiment, keyboard) if mode == "simulated" else keyboard,
                experiment,
                composer,
                synchronised=mode == "recorded",
                check_interrupt=check_interrupt,
                speaker=speaker,
            )
            facts = {"monitor": monitor.for_log(), "measured_refresh_hz": None} | measured
            if speaker:
                facts["display"] = measured.get("display", {}) | readiness.sound_facts(speaker)
            if booth.key_layout and mode != "simulated":
                keys = (keys for block in experiment.blocks for keys in block.key_sets)
                facts["display"] = facts.get("display", {}) | booth.key_layout.facts(keys)
            if composer.eyes:
                facts["stereo"] = composer.eyes.for_log(aligned=False)
            yield Opened(presenter, facts, composer.eyes)


def _checked_timing(sequence: Sequence, monitor: Monitor, booth: Booth) -> dict[str, Any]:
    display = readiness.start_recording(booth, monitor)
    scene = Scene(sequence.experiment.blocks[0].stimulus.background)
    if not sequence.finished:
        # The observer can read the first instructions while the refresh is timed.
        notice = next(notices_before(sequence, None, sequence.next_trial()))
        composer = Composer.of(sequence.experiment, monitor)
        scene = (
            composer.blank(notice.background_cd_m2) if composer.eyes else composer.notice(notice)
        )
    refresh = measure_refresh(booth.display, scene, frames=20)
    if readiness.refresh_rate(refresh, monitor).verdict == "fault":
        # A window that has just opened may need longer to settle.
        refresh = measure_refresh(booth.display, scene, frames=120)
    display |= readiness.require_timing(booth, monitor, scene, refresh)
    return {"measured_refresh_hz": round(refresh.hz, 3), "display": display}
