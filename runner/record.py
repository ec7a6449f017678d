"""One start of `run`: check everything, open the session, run a sitting, close it."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..analysis.errors import InputError
from ..analysis.logs.format import Mode, Sitting
from ..analysis.logs.setup import setup
from ..experiments.config import Experiment, load_experiment
from ..experiments.design.sequence import Sequence
from ..experiments.design.trial import Row
from ..experiments.monitor import Monitor
from ..stimuli.geometry import NotDisplayableError
from .aligning import align, check_eyes, measured_ipd_mm
from .devices.booth import open_booth
from .devices.readiness import calibration_note, check_same_booth
from .measuring import Measurer
from .opening import OpenBooth, check_request, open_presenter
from .precision_tests import BackgroundTests, PrecisionTests
from .presenter import StopSitting, earlier_objects_frozen
from .progress import Progress
from .sitting import TIME_LIMIT, run_sitting
from .storage.data_set import default_folder, open_session
from .storage.resuming import Wanted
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
    new_subject: bool = False
    new_setup: bool = False
    eye: str | None = None
    notes: str | None = None
    group: str | None = None
    ipd_mm: float | None = None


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
    say: Callable[[str], None] | None = None,
) -> Outcome:
    """`say` takes what is announced before the first trial, and a line at each break."""
    experiment, mode = request.experiment, request.mode
    check_request(experiment, request.monitor, mode, request.window)
    check_eyes(experiment, request.eye)
    wanted = Wanted(experiment, mode, request.seed)
    with ExitStack() as stack:
        log, others = stack.enter_context(
            open_session(
                request.data or default_folder(mode),
                request.subject,
                wanted,
                new_session=request.new_session,
                new_subject=request.new_subject,
                group=request.group,
            )
        )
        earlier = sum(place.counts and place.label < log.record["session"] for place in others)
        sequence = _resumed(wanted.as_begun(log.record).after(earlier), log)
        eye = request.eye or (log.sittings[-1]["eye"] if log.sittings else None)
        measurer = Measurer(experiment, log, others, eye)
        measurer.supply(sequence)
        ipd_mm = measured_ipd_mm(experiment, mode, request.ipd_mm, log, others)
        progress = Progress(log, sequence, say, request.window)
        progress.announce(others, eye)
        if say and mode == "recorded" and (note := calibration_note(request.monitor)):
            say(note)
        stops = request.window and any(block.stop for block in experiment.blocks)
        tests = (BackgroundTests if stops else PrecisionTests)(sequence)
        stack.callback(tests.close)
        booth = booth_at if request.window else None
        opened = stack.enter_context(open_presenter(sequence, request.monitor, mode, booth, ipd_mm))
        sitting = Sitting(
            number=len(log.sittings) + 1,
            started=timestamp(),
            ended=None,
            outcome=None,
            **opened.facts,
            software=software(),
            eye=eye,
            notes=request.notes,
        )
        if not request.new_setup:
            _check_same_setup(log, sitting)
            check_same_booth(log.sittings, sitting)
        log.begin(sitting)

        def at_break() -> None:
            log.checkpoint()
            progress.at_break()
            gc.freeze()

        stack.enter_context(earlier_objects_frozen())
        reason, farewell = "finished", None
        try:
            align(opened, sequence, log)
            farewell = run_sitting(
                sequence,
                opened.presenter,
                log.append,
                sitting=sitting["number"],
                start_s=_session_time(log),
                at_break=at_break,
                tests=tests,
                measure=measurer.supply,
            )
            reason = reason if sequence.finished else TIME_LIMIT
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
        # It waits for a key, which may never come, so the files are complete before it.
        if farewell:
            opened.presenter.notice(farewell)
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


def _resumed(experiment: Experiment, log: TrialLog) -> Sequence:
    try:
        for row in log.rows:
            _check_response(experiment, row)
        return Sequence(experiment, log.record["seed"], log.record["counterbalance"], log.rows)
    except InputError as error:
        raise InputError(
            f"{log.folder} cannot be resumed, because its log does not follow from its config: "
            f"{error}. It can still be analysed; add --new-session to begin another."
        ) from error


def _check_response(experiment: Experiment, row: Row) -> None:
    """This finds an edit in rows that no checksum covers yet, as after a crash."""
    for block in experiment.blocks[row["config_block"] - 1 : row["config_block"]]:
        meant = dict(zip(block.answer_keys.values(), block.responses, strict=False))
        if (
            row["response"] is not None
            and meant.get(row["key"], row["response"]) != row["response"]
        ):
            raise InputError(f"the response in trial {row['trial_id']} is not that of its key")


def _check_same_setup(log: TrialLog, sitting: Sitting) -> None:
    before = {name: value for each in log.sittings for name, value in setup(each).items()}
    changed = [
        f"  {name}: was {before[name]}, is now {value}\n"
        for name, value in setup(sitting).items()
        if before.get(name, value) != value
    ]
    if changed:
        raise InputError(
            f"{log.folder} was begun with another set-up:\n{''.join(changed)}Restore the set-up to "
            "resume, or add --new-session to begin another session. To resume as things are now, "
            "add --new-setup."
        )


def _session_time(log: TrialLog) -> float:
    """Seconds since the first sitting began, and never before the last logged trial's end."""
    first, latest = (datetime.fromisoformat(log.sittings[i]["started"]) for i in (0, -1))
    logged = max((row["onset"] + row["duration"] for row in log.rows), default=0)
    return max(latest.timestamp() - first.timestamp(), logged)
