"""One start of `run`: check everything, open the session, run a sitting, close it."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ..analysis.errors import InputError
from ..analysis.logs.format import Mode, Sitting
from ..experiments.config import Experiment, load_experiment
from ..experiments.monitor import Monitor
from ..experiments.sequence import Sequence
from ..experiments.trial import Row
from ..stimuli.geometry import NotDisplayableError
from .devices.booth import (
    open_booth,
)
from .opening import OpenBooth, check_request, open_presenter
from .presenter import StopSitting
from .sitting import TIME_LIMIT, run_sitting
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
    booth_at: OpenBooth = open_booth,
    say: Callable[[str], None] = lambda _text: None,
) -> Outcome:
    experiment, mode = request.experiment, request.mode
    check_request(experiment, request.monitor, mode, request.window)
    with (
        open_session(
            request.data or default_folder(mode),
            request.subject,
            experiment,
            mode=mode,
            seed=request.seed,
            new_session=request.new_session,
        ) as log,
        ExitStack() as stack,
    ):
        rows = log.recover()
        sequence = _resumed(experiment, log, rows)
        say(f"{log.folder}: {sequence.settled} of {sequence.trial_count} trials done so far.")
        if request.window:
            say("Opening the window.")
        opened = stack.enter_context(
            open_presenter(
                experiment,
                request.monitor,
                mode,
                sequence.seed,
                booth_at if request.window else None,
            )
        )
        log.begin(_sitting(request, len(log.sittings) + 1, opened.facts))
        start_s = _session_time(log, rows)
        # Out of the collector's sight, all that exists by now costs nothing between trials.
        gc.freeze()
        stack.callback(gc.unfreeze)
        reason = "finished"
        try:
            run_sitting(
                sequence, opened.presenter, log.append, sitting=len(log.sittings), start_s=start_s
            )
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


def _resumed(experiment: Experiment, log: TrialLog, rows: list[Row]) -> Sequence:
    try:
        return Sequence(experiment, log.record["seed"], log.record["counterbalance"], rows)
    except InputError as error:
        raise InputError(
            f"{log.folder} cannot be resumed, because its log does not follow from its config: "
            f"{error}. It can still be analysed; add --new-session to begin another."
        ) from error


def _sitting(request: Request, number: int, display_facts: dict[str, Any]) -> Sitting:
    return Sitting(
        number=number,
        started=timestamp(),
        ended=None,
        outcome=None,
        **display_facts,
        software=software(),
        eye=request.eye,
        notes=request.notes,
    )


def _session_time(log: TrialLog, rows: list[Row]) -> float:
    """Seconds since the first sitting began, and never before the last logged trial's end."""
    first, latest = (datetime.fromisoformat(log.sittings[i]["started"]) for i in (0, -1))
    logged = max((row["onset"] + row["duration"] for row in rows), default=0)
    return max((latest - first).total_seconds(), logged)
