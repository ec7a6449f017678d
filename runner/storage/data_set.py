"""Which session a run belongs to: an unfinished one, or the next."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...analysis.errors import InputError
from ...analysis.logs.format import FORMAT_VERSION, LABEL, Mode, Record
from ...analysis.logs.upgrade import comparable
from ...experiments.config import Experiment
from . import durable
from .sidecar import dataset_description
from .trial_log import TrialLog

Records = dict[str, Record]
_FLAGS: dict[Mode, str] = {"recorded": "no flag", "pilot": "--pilot", "simulated": "--simulate"}


def default_folder(mode: Mode) -> Path:
    return Path("data", mode)


@contextmanager
def open_session(
    root: Path,
    subject: str,
    experiment: Experiment,
    *,
    mode: Mode,
    seed: int | None,
    new_session: bool,
) -> Iterator[TrialLog]:
    """Hold the subject's lock, and give the log to carry on or to begin."""
    subject = subject.removeprefix("sub-")
    if not LABEL.fullmatch(subject):
        raise InputError(
            f"the subject label {subject!r} must be 1 to 64 letters (A to Z) or digits"
        )
    scratch = root / "sourcedata" / "psybooth" / f"sub-{subject}"
    lock = FileLock(scratch / "lock", timeout=0)
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        if not (root / "dataset_description.json").exists():
            content = json.dumps(dataset_description(mode), indent=1).encode()
            durable.replace(root / "dataset_description.json", content, scratch)
    except Timeout:
        raise InputError(
            f"another psybooth is already running subject {subject} in {root}"
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot write to {root} ({error.strerror}); choose another folder with --data"
        ) from error
    try:
        # Windows and macOS would file "ab" under "AB".
        for other in root.glob("sub-*"):
            if other.name != f"sub-{subject}" and other.name.lower() == f"sub-{subject}".lower():
                raise InputError(f"{root} has {other.name}; write the subject label in that case")
        folders = sorted(
            (int(found[1]), folder)
            for folder in (root / f"sub-{subject}").glob("ses-*")
            if (found := re.fullmatch(r"ses-(\d+)", folder.name))
        )
        wanted = _facts(experiment, mode, seed)
        records = (
            None
            if new_session
            else _to_resume([folder for _, folder in folders], wanted, experiment)
        )
        if records is None:
            session = f"{folders[-1][0] + 1 if folders else 1:02d}"
            shared = wanted | {
                "format_version": FORMAT_VERSION,
                "subject": subject,
                "session": session,
                "seed": secrets.randbits(32) if seed is None else seed,
                "counterbalance": _counterbalance(root, subject),
            }
            records = _new_records(experiment, shared)
        yield TrialLog(root, scratch, experiment, records)
    finally:
        lock.release()


def _facts(experiment: Experiment, mode: Mode, seed: int | None) -> dict[str, Any]:
    """What must not change within a session."""
    facts = {"mode": mode, "config": experiment.resolved(), "file_hashes": experiment.file_hashes()}
    return facts if seed is None else facts | {"seed": seed}


def _to_resume(
    folders: list[Path], wanted: dict[str, Any], experiment: Experiment
) -> Records | None:
    """The last session like this one, if it is unfinished."""
    obstacle = None
    for folder in reversed(folders):
        records = _read_records(folder)
        if not records:
            continue
        stored: Any = next(iter(records.values()))
        unfinished = not all(record["finished"] for record in records.values())
        changes = _changes(stored, wanted, experiment)
        if not changes:
            if unfinished:
                return records
            break
        if unfinished and folder == folders[-1]:
            obstacle = folder, stored["mode"], changes
    if obstacle is None:
        return None
    folder, mode, changes = obstacle
    listed = "\n".join(f"  {change}" for change in changes[:20])
    raise InputError(
        f"{folder} is an unfinished {mode} session, and this run differs from it:\n{listed}\n"
        f"To finish it, run it as it was begun ({_FLAGS[mode]}). To leave it as it is and begin "
        "another, add --new-session."
    )


def _read_records(folder: Path) -> Records:
    from ...analysis.logs.reading import read_record

    records = {}
    for sidecar in sorted(folder.glob("beh/*_task-*_events.json")):
        try:
            records[sidecar.name.split("_task-")[1].split("_")[0]] = read_record(sidecar)
        except InputError as error:
            raise InputError(f"{error}\nTo begin another session, add --new-session.") from error
    return records


def _changes(stored: Any, wanted: dict[str, Any], experiment: Experiment) -> list[str]:
    """What the user has changed. A text that is left to its default may have been reworded."""

    def compared(facts: Any) -> dict[str, Any]:
        texts = {
            name: facts["config"]["texts"].get(name) for name in experiment.texts.model_fields_set
        }
        config = comparable(facts["config"] | {"texts": texts}, "experiment")
        return {key: facts[key] for key in wanted} | {"config": config}

    return list(differences(compared(stored), compared(wanted)))


def differences(old: Any, new: Any, where: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, f"{where}[{index}]")
    elif old != new:
        where = where.removeprefix(".").removeprefix("config.")
        yield f"{where}: was {json.dumps(old)[:70]}, is now {json.dumps(new)[:70]}"


def _counterbalance(root: Path, subject: str) -> int:
    """Observer n takes row n − 1. A label with no number takes the next free row, and keeps it."""
    if number := re.search(r"\d+$", subject):
        return max(int(number[0]) - 1, 0)
    kept = root / "sourcedata" / "psybooth" / f"sub-{subject}" / "counterbalance.txt"
    if not kept.exists():
        row = sum(folder.name != f"sub-{subject}" for folder in root.glob("sub-*"))
        durable.replace(kept, str(row).encode())
    return int(kept.read_text())


def _new_records(experiment: Experiment, shared: dict[str, Any]) -> Records:
    records: dict[str, Any] = {}
    for block in experiment.blocks:
        own = {"task": block.kind, "conditions": experiment.conditions(block.label)}
        fresh = {"planned_trials": 0, "rows": 0, "finished": False, "sittings": []}
        records.setdefault(block.label, shared | own | fresh)["planned_trials"] += (
            block.trial_count()
        )
    return records
