"""Finding sessions on disk, and joining their logs into one table that describes itself."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from ..tables.selection import natural
from .format import LABEL, Condition
from .reading import Log, missing_trials, read_log
from .upgrade import must_agree

_NAME = re.compile(
    rf"sub-({LABEL.pattern})_ses-({LABEL.pattern})_task-({LABEL.pattern})_events\.(tsv|json)"
)
DEFINITION = ["format", "stimulus_id", "presentation_id", "standard_id", "axis", "axis_scale"]
"""The columns that say what a condition is. Equal settings give equal ids."""
DESCRIBED = ["subject", "session", "mode", *DEFINITION, "blank_level"]
SAME_AS_TEST = "test"
"""The `standard_id` of a standard that differs from the test in its level alone."""


@dataclass(frozen=True)
class Place:
    """Where a session's files are. Its labels come from their names, so they are safe in paths."""

    root: Path
    subject: str
    label: str
    tables: Sequence[Path]


@dataclass(frozen=True)
class Session:
    subject: str
    label: str
    logs: Sequence[Log]
    damage: Sequence[str]
    """Why a log could not be used."""
    changes: Sequence[str]
    """How the usable logs differ from what the runner wrote."""

    @property
    def name(self) -> str:
        return f"sub-{self.subject} ses-{self.label}"

    @property
    def mode(self) -> str | None:
        return self.logs[0].record["mode"] if self.logs else None

    @property
    def done(self) -> int:
        return sum(log.done for log in self.logs)

    @property
    def planned(self) -> int:
        return sum(log.record["planned_trials"] for log in self.logs)

    @property
    def status(self) -> str:
        if self.damage:
            return "damaged"
        return "finished" if all(log.record["finished"] for log in self.logs) else "unfinished"

    def to_dict(self) -> dict[str, Any]:
        starts = [sitting["started"] for log in self.logs for sitting in log.record["sittings"]]
        return {
            "subject": self.subject,
            "session": self.label,
            "mode": self.mode,
            "started": min(starts, default=None),
            "tasks": [log.path.stem.partition("_task-")[2].partition("_")[0] for log in self.logs],
            "trials_done": self.done,
            "trials_planned": self.planned,
            "status": self.status,
            "problems": [*self.damage, *self.changes],
        }


def find_sessions(paths: Iterable[Path | str]) -> list[Place]:
    """The sessions in or under each path, each once."""
    found: dict[tuple[Path, str, str], dict[Path, None]] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path} does not exist")
        named = [(file, m) for file in _files(path.resolve()) if (m := _NAME.fullmatch(file.name))]
        if not named:
            raise InputError(
                f"{path} holds no psybooth session (no sub-*_ses-*_task-*_events.tsv);"
                " `psybooth fit` reads other programs' tables"
            )
        for file, name in named:
            found.setdefault((_root(file), name[1], name[2]), {})[file.with_suffix(".tsv")] = None
    order = sorted(found, key=lambda key: (key[0], natural(key[1]), natural(key[2])))
    return [Place(*key, sorted(found[key], key=lambda f: (len(str(f)), f))) for key in order]


def labels_in(path: Path) -> dict[str, str]:
    """The subject and session that a log's name gives, whatever its suffix."""
    name = _NAME.fullmatch(f"{path.stem}.tsv")
    return {"subject": name[1], "session": name[2]} if name else {}


def _files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, below, names in os.walk(path):
        below[:] = [n for n in below if n not in ("derivatives", "sourcedata") and n[0] != "."]
        yield from (Path(folder, name) for name in names)


def _root(file: Path) -> Path:
    """The data set of a log, or the log's own folder if it was copied out of one."""
    above = file.parents
    in_data_set = above[0].name == "beh" and len(above) > 3 and above[2].name.startswith("sub-")
    return above[3] if in_data_set else above[0]


def read_place(place: Place) -> Session:
    """Read what can be read of a session, and keep the reason for the rest."""
    logs: dict[str, Log] = {}
    damage, changes = [], []
    for path in place.tables:
        if path.name in logs:
            changes.append(f"Left out {path}, which has the name of {logs[path.name].path}.")
            continue
        try:
            log = logs[path.name] = read_log(path)
        except InputError as error:
            damage.append(str(error))
            continue
        changes += log.changes
        subject, label = log.record["subject"], log.record["session"]
        if (subject, label) != (place.subject, place.label):
            changes.append(f"{path.name} was recorded as sub-{subject} ses-{label}, and renamed.")
    if logs and not damage:
        changes += missing_trials(list(logs.values()))
    return Session(place.subject, place.label, list(logs.values()), damage, changes)


def described_trials(log: Log, subject: str, session: str) -> pd.DataFrame:
    """A log's rows, with columns for all that fits need from its sidecar."""
    definitions = {name: definition(c) for name, c in log.record["conditions"].items()}
    rows = [definitions[name] for name in log.trials["condition"]]
    trials = log.trials.assign(subject=subject, session=session, mode=log.record["mode"])
    trials[DEFINITION] = pd.DataFrame(rows, columns=pd.Index(DEFINITION), dtype=object)
    conditions = log.record["conditions"].items()
    blanks = {name: c["presentation"].get("blank_level", 0.0) for name, c in conditions}
    settings = {
        name: json.dumps({"condition": c["block"], **c.get("settings", {})}) if "block" in c else ""
        for name, c in conditions
    }
    names = trials["condition"].tolist()
    return trials.assign(
        blank_level=[float(blanks[name]) for name in names],
        settings=[settings[name] for name in names],
    )


def all_trials(sessions: Iterable[Session]) -> pd.DataFrame:
    tables = [described_trials(log, s.subject, s.label) for s in sessions for log in s.logs]
    return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)


def used(trials: pd.DataFrame) -> NDArray:
    """Which rows enter fits."""
    return ((trials["practice"] == 0) & trials["excluded_reason"].isna()).to_numpy()


def definition(condition: Condition) -> tuple[str, ...]:
    """A condition's values for the `DEFINITION` columns."""
    shared = must_agree(condition)
    axis, standard = shared["axis"], shared["standard_stimulus"]
    return (
        condition["format"],
        _fingerprint(shared["stimulus"]),
        _fingerprint(shared["presentation"]),
        SAME_AS_TEST if standard is None else _fingerprint(standard),
        f"{axis['name']} ({axis['unit']})" if axis["unit"] else axis["name"],
        axis["scale"],
    )


def _fingerprint(settings: Any) -> str:
    # Whole numbers are read back as floats, so that 2 and 2.0 are one setting.
    text = json.dumps(json.loads(json.dumps(settings), parse_int=float), sort_keys=True)
    return "id" + hashlib.sha256(text.encode()).hexdigest()[:12]
