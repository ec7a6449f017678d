"""A copy of a data set to share, with nothing in it that tells of people or computers."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from typing import Any

from ...analysis.errors import InputError
from ...analysis.jobs import Track, untracked
from ...analysis.logs.catalogue import task_label
from ...analysis.logs.format import events_path
from ...analysis.logs.participants import FILE, read_participants
from ...analysis.logs.reading import Log, table_bytes
from ...analysis.logs.sessions import FILE_SETTINGS, Session, find_sessions, read_place
from ...analysis.tables.selection import counted
from ...analysis.tables.sheets import listing, name_key
from . import participants
from .sidecar import dataset_description, encoded, sidecar, software

_PATH = re.compile(r"(/|~[/\\]|\.\.[/\\]|\\\\|[A-Za-z]:[/\\]).+[/\\.].+|.+[/\\].+\.[A-Za-z]\w*")
"""Only a lab's own function knows which of its parameters are files, so those go by their look."""
_TIME = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.+Z-]*$")
_USUAL_COLUMNS = ("group", "age", "sex", "handedness")
_PARTICIPANTS = {
    "sessions": {"Description": "How many sessions the data set has of this observer."},
    "trials": {"Description": "How many trials those have, practice included."},
    "mode": {"Description": "recorded, pilot or simulated (by a model observer)."},
}


def export(
    data: Path, output: Path, track: Track = untracked, keep: Sequence[str] = ()
) -> list[str]:
    """Write the copy, whole or not at all. Gives what there is to say of it.

    `keep` names further columns of participants.tsv to share.
    """
    places = find_sessions([data])
    if len(roots := sorted({str(place.root) for place in places})) > 1:
        raise InputError(f"{data} holds several data sets; name one of {', '.join(roots)}")
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} is not empty; name a new folder")
    if output.resolve().is_relative_to(places[0].root):
        raise InputError(f"{output} is inside the data set; name a folder outside it")
    sessions = [read_place(place) for place in track(places, len(places), "Reading")]
    if not (shared := [session for session in sessions if session.logs]):
        raise InputError(" ".join(session.why_unused for session in sessions))

    columns, private = _columns(places[0].root, keep)
    files = dict(_about(places[0].root, sessions, columns))
    names = _file_names(log.record for session in shared for log in session.logs)
    for session in track(shared, len(shared), "Copying"):
        for log in session.logs:
            table = events_path(Path(), session.subject, session.label, task_label(log.path))
            files[table], files[table.with_suffix(".json")] = _shareable(session, log, names)
    draft = output.resolve().with_name(f".{output.resolve().name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    for path, content in files.items():
        (draft / path).parent.mkdir(parents=True, exist_ok=True)
        (draft / path).write_bytes(content)
    with suppress(FileNotFoundError):
        output.rmdir()
    draft.rename(output)
    notes = [" ".join(each.problems) if each.logs else each.why_unused for each in sessions]
    if private:
        notes.append(f"Left out of {FILE}: {listing(private, 20)}. To share one, add --keep NAME.")
    return [
        *filter(None, notes),
        f"Exported {_size(shared)} to {output}.",
        "Before you share it, add the authors and a licence to dataset_description.json, and see"
        " that no subject label is a name.",
    ]


def _columns(root: Path, keep: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those of participants.tsv that are shared, and the rest, which may hold names or notes."""
    names = list(dict.fromkeys(name for row in read_participants(root).values() for name in row))
    if unknown := set(keep) - set(names):
        raise InputError(f"{root / FILE} has no column {listing(unknown)}")
    shared = [name for name in names if name in keep or name_key(name) in _USUAL_COLUMNS]
    return shared, [name for name in names if name not in (*shared, *_PARTICIPANTS)]


def _shareable(session: Session, log: Log, names: dict[str, str]) -> tuple[bytes, bytes]:
    record: Any = {**log.record, "subject": session.subject, "session": session.label}
    record["id"] = session.place.id
    record.pop("earlier_labels", None)
    record["sittings"] = [_without_notes(sitting) for sitting in record["sittings"]]
    record = _scrubbed(record, names)
    named = log.trials.select_dtypes(object).map(lambda cell: _scrubbed(cell, names))
    table = table_bytes(record, log.trials.assign(**named))
    # A table that was changed keeps the checksum that shows it.
    if not log.changes:
        record |= {"rows": len(log.trials), "sha256": sha256(table).hexdigest()}
    content = sidecar(task_label(log.path), record, _instructions(log))
    return table, encoded({"TaskDescription": _description(record)} | content)


def _without_notes(sitting: Any) -> dict[str, Any]:
    """Free text goes. That includes a monitor's name, which is often its computer's."""
    monitor = sitting["monitor"] and sitting["monitor"] | {"name": "the display"}
    if monitor and monitor.get("calibration"):
        monitor["calibration"] = monitor["calibration"] | {"source": "not shared"}
    outcome = sitting["outcome"] and str(sitting["outcome"]).partition(":")[0]
    return sitting | {"notes": None, "monitor": monitor, "outcome": outcome}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(item)


def _files(value: Any, path: str = "") -> Iterator[str]:
    """The values of the settings that name files, wherever a config sets them."""
    parts = path.split(".")
    if FILE_SETTINGS.intersection(parts) and not {"parameters", "texts"} & set(parts):
        yield from _strings(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _files(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _files(item, path)
    elif "parameters" in parts and isinstance(value, str) and _PATH.fullmatch(value):
        yield value


def _file_names(records: Iterable[Any]) -> dict[str, str]:
    """A name of its own for each file that is named with its folder, the longest path first."""
    paths = {path for each in records for path in [*each["file_hashes"], *_files(each["config"])]}
    taken = {path for path in paths if PureWindowsPath(path).name == path}
    names: dict[str, str] = {}
    for path in sorted(paths - taken, key=lambda path: (-len(path), path)):
        name = PureWindowsPath(path).name
        while name in taken:
            name = f"{len(names)}-{name}"
        taken.add(names.setdefault(path, name))
    return names


def _scrubbed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {_scrubbed(key, names): _scrubbed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, names) for item in value]
    if isinstance(value, str):
        for path, name in names.items():
            value = value.replace(path, name)
        return _TIME.sub("", value)
    return value


def _description(record: Any) -> str:
    conditions = record["conditions"].values()
    formats = " and ".join(dict.fromkeys(condition["format"] for condition in conditions))
    axes = " and ".join(dict.fromkeys(condition["axis"]["name"] for condition in conditions))
    return (
        f"The {record['task']} task ({formats}), varying {axes.lower()}. "
        "Its settings are under the key psybooth."
    )


def _instructions(log: Log) -> str:
    if stored := json.loads(log.path.with_suffix(".json").read_bytes()).get("Instructions"):
        return stored
    # Format 1 has only what the config says.
    config, numbers = log.record["config"], set(log.trials["config_block"])
    blocks = [block for number, block in enumerate(config["blocks"], 1) if number in numbers]
    texts = [block.get("instructions") or "(psybooth's default for this task)" for block in blocks]
    return "\n\n".join(dict.fromkeys(filter(None, [config.get("instructions"), *texts])))


def _about(
    root: Path, sessions: Sequence[Session], columns: Collection[str]
) -> Iterator[tuple[Path, bytes]]:
    shared = [session for session in sessions if session.logs]
    by_subject: dict[str, list[Session]] = {}
    for session in shared:
        by_subject.setdefault(session.subject, []).append(session)
    known = read_participants(root)
    sizes = (
        (len(own), sum(session.done for session in own), _modes(own)) for own in by_subject.values()
    )
    rows = {
        subject: {name: value for name, value in known.get(subject, {}).items() if name in columns}
        | dict(zip(_PARTICIPANTS, map(str, own), strict=True))
        for subject, own in zip(by_subject, sizes, strict=True)
    }
    yield Path(FILE), participants.table(rows)
    named = (name for row in rows.values() for name in row)
    described = {name: {"Description": f"The observer's {name}."} for name in named}
    with suppress(OSError, ValueError, AttributeError):
        written = json.loads((root / "participants.json").read_bytes())
        described |= {name: about for name, about in written.items() if name in described}
    yield Path("participants.json"), encoded(described | _PARTICIPANTS)

    description = dataset_description(_modes(shared))
    with suppress(OSError, ValueError):
        own = json.loads((root / "dataset_description.json").read_bytes())
        description |= {key: own[key] for key in ("Name", "Authors", "License") if key in own}
    yield Path("dataset_description.json"), encoded(description)

    tasks = sorted({task_label(log.path) for session in shared for log in session.logs})
    counts = {
        "Sessions that are unfinished": sum(each.status == "unfinished" for each in shared),
        "Tables that were changed after they were recorded": sum(
            bool(log.changes) for each in shared for log in each.logs
        ),
        "Sessions that were discarded, and are not included": sum(
            each.discarded is not None for each in sessions
        ),
        "Sessions that were damaged or misfiled, and are not included in full": sum(
            each.status in ("damaged", "left out") for each in sessions
        ),
    }
    paragraphs = [
        str(description["Name"]),
        f"Psychophysical data ({_modes(shared)}): {_size(shared)}. Tasks: {', '.join(tasks)}.",
        *(f"{what}: {count}." for what, count in counts.items() if count),
        "Each task of a session has a table with a row for each trial (*_events.tsv). The JSON file"
        " beside it describes the columns, and holds every setting of the experiment and display.",
        "Fits use the rows in which practice is 0 and excluded_reason is n/a. To repeat the"
        f" analysis, run `psybooth analyse` on this folder (psybooth {software()['psybooth']}).",
        "Notes, names of computers and monitors, local paths and times of day were removed."
        " Stimulus files are not included; the JSON files have their checksums.",
    ]
    yield Path("README"), ("\n\n".join(paragraphs) + "\n").encode()


def _modes(sessions: Iterable[Session]) -> str:
    return " and ".join(sorted({str(session.mode) for session in sessions}))


def _size(sessions: Sequence[Session]) -> str:
    observers = len({session.subject for session in sessions})
    return f"{counted(len(sessions), 'session')} of {counted(observers, 'observer')}"
