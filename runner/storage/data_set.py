"""Opening a data set for one subject, and the session that a run records into."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from ...analysis.errors import InputError
from ...analysis.logs.catalogue import Place, catalogue, task_label
from ...analysis.logs.format import FORMAT_VERSION, LABEL, Mode, Record, label_key
from ...experiments.config import Experiment
from . import durable, participants
from .resuming import Wanted, check_elsewhere, remember, sessions_of, to_resume
from .sidecar import dataset_description, encoded
from .trial_log import TrialLog


class SimilarLabelError(InputError):
    """A new subject's label looks like another's. The first line says whose."""


def default_folder(mode: Mode) -> Path:
    return Path("data", mode)


def checked_label(root: Path, subject: str) -> str:
    subject = subject.removeprefix("sub-")
    if not LABEL.fullmatch(subject):
        raise InputError(
            f"the subject label {subject!r} must be 1 to 64 letters (A to Z) or digits"
        )
    for other in _subjects(root):
        # Windows and macOS would file "ab" under "AB".
        if other != subject and other.lower() == subject.lower():
            raise InputError(f"{root} has sub-{other}; write the subject label in that case")
    return subject


@contextmanager
def locked(root: Path, subject: str, mode: str) -> Iterator[Path]:
    """Keep other psybooths from this subject, and give a folder for its temporary files."""
    scratch = root / "sourcedata" / "psybooth" / f"sub-{subject}"
    lock = FileLock(scratch / "lock", timeout=0)
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        if not (root / "dataset_description.json").exists():
            durable.replace(root / "dataset_description.json", encoded(dataset_description(mode)))
    except Timeout:
        raise InputError(
            f"another psybooth is already running subject {subject} in {root}"
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot write to {root} ({error.strerror}); choose another folder with --data"
        ) from error
    try:
        yield scratch
    finally:
        lock.release()


@contextmanager
def open_session(
    root: Path,
    subject: str,
    wanted: Wanted,
    *,
    new_session: bool,
    new_subject: bool,
    group: str | None = None,
) -> Iterator[tuple[TrialLog, list[Place]]]:
    """Give the log to resume or to begin, and the subject's other sessions."""
    subject, labels = checked_label(root, subject), _subjects(root)
    similar = [other for other in labels if label_key(other) == label_key(subject)]
    if similar and subject not in labels and not new_subject:
        raise SimilarLabelError(
            f"sub-{subject} would be a new subject, but {root} already has sub-{similar[0]}.\n"
            f"If that is the same person, use --subject {similar[0]}. If not, add --new-subject."
        )
    if group is not None:
        participants.check_group(root, subject, group)
    if not new_session:
        check_elsewhere(root, subject, wanted)
    with locked(root, subject, wanted.mode) as scratch:
        remember(root, wanted.experiment)
        known = sessions_of(subject, catalogue([root]))
        if not new_session and (place := to_resume(root, subject, known, wanted)):
            known.remove(place)
            records = {task_label(table): record for table, record in place.records.items()}
        else:
            shared = wanted.facts() | {
                "format_version": FORMAT_VERSION,
                "id": uuid4().hex,
                "subject": subject,
                "session": next_session(root, subject, known),
                "seed": secrets.randbits(32) if wanted.seed is None else wanted.seed,
                "counterbalance": _counterbalance(subject, labels, known),
            }
            if lists := wanted.experiment.trial_lists():
                shared["trial_lists"] = {name: each.lines for name, each in lists.items()}
            if similar and subject not in labels:
                shared["confirmed_label"] = True
            records = _new_records(wanted.experiment, shared)
        participants.enrol(root, subject, group)
        yield TrialLog(root, scratch, wanted.experiment, records), known


def next_session(root: Path, subject: str, known: list[Place]) -> str:
    """A number that no session of this subject has had, wherever that one lies now."""
    names = [f"ses-{place.label}" for place in known if place.subject == subject]
    names += [folder.name for folder in (root / f"sub-{subject}").glob("ses-*")]
    numbers = [int(found[1]) for name in names if (found := re.match(r"ses-([0-9]{1,6})", name))]
    return f"{max(numbers, default=0) + 1:02d}"


def _subjects(root: Path) -> list[str]:
    with suppress(PermissionError):  # Taking the lock says so.
        return sorted({folder.parent.name[4:] for folder in root.glob("sub-*/ses-*")})
    return []


def _counterbalance(subject: str, labels: list[str], known: list[Place]) -> int:
    """Observer n takes row n − 1. A label with no number takes the next free row, and keeps it."""
    if number := re.search(r"\d+$", subject):
        return max(int(number[0]) - 1, 0)
    earlier = (p.record["counterbalance"] for p in known if p.record and p.subject == subject)
    return next(earlier, len(set(labels) - {subject}))


def _new_records(experiment: Experiment, shared: dict[str, Any]) -> dict[str, Record]:
    records: dict[str, Any] = {}
    for block in experiment.blocks:
        own = {"task": block.kind, "conditions": experiment.conditions(block.label)}
        own["columns"] = experiment.columns(block.label)
        fresh = {"planned_trials": 0, "rows": 0, "finished": False, "sittings": []}
        records.setdefault(block.label, shared | own | fresh)["planned_trials"] += (
            block.trial_count()
        )
    return records
