"""One start of `run`: check everything, open the session, run a sitting, close it."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..analysis.errors import InputError
from ..analysis.logs.format import Mode, Sitting
from ..experiments.config import Experiment, load_experiment
from ..experiments.displayable import check_displayable
from ..experiments.monitor import Monitor
from ..experiments.scene import Composer
from ..experiments.sequence import Sequence
from ..experiments.trial import Row
from ..stimuli.geometry import NotDisplayableError
from .devices.booth import (
    Booth,
    check_calibrated,
    check_refresh,
    check_resolution,
    measure_refresh,
    open_booth,
)
from .model_responder import ModelResponder, NoWindow
from .presenter import Presenter, Stage, StopSitting
from .profiles import load_monitor
from .sitting import TIME_LIMIT, deferred_signals, run_sitting
from .storage.data_set import default_folder, open_session
from .storage.sidecar import software, timestamp
from .storage.trial_log import TrialLog


@dataclass(frozen=True)
class Request:
    """What the command line asks for."""

    experiment: Experiment
    subject: str
    mode: Mode
    monitor: Monitor | None = None
    data: Path | None = None
    seed: int | None = None
    window: bool = True
    new_session: bool = False
    eye: str | None = None
    notes: str | None = None


@dataclass(frozen=True)
class Outcome:
    folder: Path
    finished: bool
    reason: str
    done: int
    planned: int


def record(
    request: Request,
    *,
    booth_at: Callable[[int], AbstractContextManager[Booth]] = open_booth,
    say: Callable[[str], None] = lambda _text: None,
) -> Outcome:
    experiment = request.experiment
    _check_request(request)
    with (
        open_session(
            request.data or default_folder(request.mode),
            request.subject,
            experiment,
            mode=request.mode,
            seed=request.seed,
            new_session=request.new_session,
        ) as log,
        ExitStack() as stack,
    ):
        sequence = Sequence(experiment, log.record["seed"], log.record["counterbalance"])
        rows = _replay(log, sequence)
        say(f"{log.folder}: {sequence.settled} of {sequence.trial_count} trials done so far.")
        monitor = measured_hz = None
        if request.window or request.monitor:
            monitor = request.monitor or load_monitor(None)
            check_displayable(experiment, monitor, sequence.seed)
        stage: Stage
        if request.window and monitor:
            say("Opening the window.")
            booth = stack.enter_context(booth_at(monitor.screen))
            monitor, measured_hz = _match(request, monitor, booth, sequence.seed)
            simulated = request.mode == "simulated"
            stage = Presenter(
                booth.display,
                ModelResponder(experiment, booth.keyboard) if simulated else booth.keyboard,
                experiment,
                Composer.of(experiment, monitor),
                synchronised=request.mode == "recorded",
                check_interrupt=stack.enter_context(deferred_signals()),
            )
        else:
            monitor, stage = None, NoWindow(experiment, stack.enter_context(deferred_signals()))

        log.begin(_sitting(request, len(log.sittings) + 1, monitor, measured_hz))
        start_s = _session_time(log, rows)
        # Out of the collector's sight, all that exists by now costs nothing between trials.
        gc.freeze()
        stack.callback(gc.unfreeze)
        reason = "finished"
        try:
            run_sitting(sequence, stage, log.append, sitting=len(log.sittings), start_s=start_s)
        except StopSitting as stop:
            reason = "finished" if sequence.finished else str(stop)
        except (NotDisplayableError, OSError) as error:
            reason = f"failed: {error}"
            raise InputError(f"the run has stopped, with every answer saved: {error}") from error
        except BaseException as error:
            reason = f"failed: {error}"
            raise
        finally:
            log.end(reason, sequence.finished)
        return Outcome(
            log.folder, sequence.finished, reason, sequence.settled, sequence.trial_count
        )


def record_simulated(
    config: str | Path | Experiment, *, subject: str, data: Path, seed: int | None = None
) -> Path:
    """Let the model observer sit through a whole session with no window, and give its folder."""
    experiment = config if isinstance(config, Experiment) else load_experiment(config)
    request = Request(experiment, subject, "simulated", data=Path(data), seed=seed, window=False)
    while (outcome := record(request)).reason == TIME_LIMIT:
        pass
    return outcome.folder


def _check_request(request: Request) -> None:
    if request.mode == "simulated":
        for block in request.experiment.blocks:
            request.experiment.model_observer(block)
    elif not request.window:
        raise InputError("--no-window needs --simulate: a person must see the stimuli")
    if request.mode == "recorded":
        if request.monitor is None:
            raise InputError(
                "recording needs a calibrated monitor: name its profile with --monitor "
                "(`psybooth calibrate` makes one), or add --pilot to try the experiment out"
            )
        check_calibrated(request.monitor)


def _replay(log: TrialLog, sequence: Sequence) -> list[Row]:
    rows = log.recover()
    try:
        for row in rows:
            sequence.update(row)
    except InputError as error:
        raise InputError(
            f"{log.folder} cannot be resumed, because its log does not follow from its config "
            f"and seed: {error}. It can still be analysed; add --new-session to begin another."
        ) from error
    return rows


def _match(
    request: Request, monitor: Monitor, booth: Booth, seed: int
) -> tuple[Monitor, float | None]:
    """The profile that holds for this window, and the refresh rate if it was measured."""
    if request.mode != "recorded":
        fitted = monitor.fitted_to(*booth.display.size_px)
        if fitted is not monitor:
            check_displayable(request.experiment, fitted, seed)
        return fitted, None
    check_resolution(booth.display, monitor)
    booth.display.set_curve(monitor.curve_cd_m2)
    refresh = measure_refresh(booth.display, request.experiment.blocks[0].stimulus.background)
    check_refresh(refresh, monitor)
    return monitor, round(refresh.hz, 3)


def _sitting(
    request: Request, number: int, monitor: Monitor | None, measured_hz: float | None
) -> Sitting:
    return Sitting(
        number=number,
        started=timestamp(),
        ended=None,
        outcome=None,
        monitor=monitor.for_log() if monitor else None,
        measured_refresh_hz=measured_hz,
        software=software(),
        eye=request.eye,
        notes=request.notes,
    )


def _session_time(log: TrialLog, rows: list[Row]) -> float:
    """Seconds since the first sitting began, and never before the last logged trial's end."""
    first, latest = (datetime.fromisoformat(log.sittings[i]["started"]) for i in (0, -1))
    logged = max((row["onset"] + row["duration"] for row in rows), default=0)
    return max((latest - first).total_seconds(), logged)
