"""Discarding and moving sessions. No row is changed, and an interruption loses nothing."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ...analysis.commands import command
from ...analysis.errors import InputError
from ...analysis.logs.catalogue import NAME, Place, as_filed, catalogue, task_label
from ...analysis.logs.format import events_path, session_folder
from ...analysis.logs.participants import read_participants
from ...analysis.logs.sidecars import read_record
from . import durable, participants
from .data_set import checked_label, locked, next_session
from .resuming import sessions_of
from .sidecar import encoded, timestamp
from .trial_log import create_session

SET_ASIDE = Path("sourcedata", "psybooth", "set-aside")
"""For files that cannot be marked as discarded, because they have no sidecar that can be read."""


def discard(path: Path, reason: str | None) -> str:
    """Leave a session or a stray file out of analyses or, with no reason, take it back in."""
    path = as_filed(path)
    if reason is None and not path.exists():
        return _bring_back(path)
    if path.is_file() and not NAME.fullmatch(path.name):
        if not any(path in place.strays for place in catalogue([path.parent])):
            raise InputError(f"{path} is neither a session nor a stray copy of a log")
        return _set_aside(path, reason)
    places = _named(path)
    if len(places) > 1:
        listed = "\n".join(f"  {place.path}" for place in places)
        raise InputError(f"{path} holds several sessions; name one of them:\n{listed}")
    (place,) = places
    for other in _every_copy(catalogue([place.root])) if not place.in_place else ():
        if other.in_place and other.tables[0].resolve() == place.tables[0].resolve():
            raise InputError(f"{place.path} is only a link to {other.path}; remove the link")
    if len(place.records) < len(place.tables):
        return _set_aside(place.path, reason)
    if reason is None and place.discarded is None:
        raise InputError(f"{place.path} is not discarded")
    with ExitStack() as stack:
        _lock(stack, place)
        for table in place.tables:
            content = _sidecar(table)
            content["psybooth"].pop("discarded", None)
            if reason is not None:
                content["psybooth"]["discarded"] = {"reason": reason, "date": timestamp()[:10]}
            durable.replace(table.with_suffix(".json"), encoded(content))
    if reason is None:
        return f"{place.path} is no longer discarded."
    undo = command("discard", place.path, "--undo")
    return f"Discarded {place.path}. Nothing was deleted; to undo this, run {undo}."


def move(path: Path, subject: str, data: Path | None) -> Iterator[str]:
    """File the sessions under `path` as a subject's, and say where each went."""
    places = _named(as_filed(path))
    if len(owners := {(place.root, place.filed_under) for place in places}) > 1:
        raise InputError(f"{path} holds {len(owners)} subjects; move one at a time")
    if data is None and _is_loose(places[0]):
        raise InputError(f"{path} is not in a data set; name the one to bring it into with --data")
    root = places[0].root if data is None else as_filed(data)
    subject = checked_label(root, subject)
    for each in {root, places[0].root}:
        read_participants(each)  # Refuses one that is damaged, before anything has moved.
    for place in places:
        for table in place.tables:
            read_record(table.with_suffix(".json"))  # Refuses one that is damaged.
    for place in places:
        with ExitStack() as stack:
            stack.enter_context(locked(root, subject, place.records[place.tables[0]]["mode"]))
            if place.root == root and place.subject != subject:
                _lock(stack, place)
            said = _move(place, root, subject)
            participants.moved(place.root, place.filed_under, root, subject)
            yield said


def _named(path: Path) -> list[Place]:
    """Whole sessions, even if only one of their files is named, as their data set sees them."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    own = path.with_suffix(".tsv") if path.is_file() else path
    for top in filter(None, [_data_set(path), path.parent if path.is_file() else path]):
        places = _every_copy(catalogue([top]))
        if found := [p for p in places if any(t.is_relative_to(own) for t in p.tables)]:
            return found
    raise InputError(f"{path} holds no psybooth session")


def _every_copy(places: list[Place]) -> list[Place]:
    return [copy for place in places for copy in (place, *place.copies)]


def _data_set(path: Path) -> Path | None:
    folders = [path, *path.parents]
    return next((each for each in folders if (each / "dataset_description.json").exists()), None)


def _move(place: Place, root: Path, subject: str) -> str:
    """The new copy is complete before the old one goes. Until then, they count as one."""
    everything, source = catalogue([root]), place.tables[0].parent
    others = [
        copy
        for copy in _every_copy(everything)
        if (copy.id, copy.root) == (place.id, root) and copy.in_place and not copy.renamed
    ]
    filed = next((copy for copy in others if copy.subject == subject), None)
    if rival := next((c for c in others if c is not filed and c.tables[0].parent != source), None):
        raise InputError(f"{place.path} is a copy of {rival.path}; move that one instead")
    if filed and not filed.shares_folder:
        label = filed.label
        if not filed.holds(place) or (place.holds(filed) and _counted(place) > _counted(filed)):
            _add_rows(place, filed)
    else:
        label = _free_label(place, root, subject, everything)
        if session_folder(root, subject, label) / "beh" == source:
            # It was renamed by hand, and only its sidecars remain to be told.
            for name, content in _relabelled(place, subject, label).items():
                durable.replace(source / name, content)
        else:
            create_session(session_folder(root, subject, label), _relabelled(place, subject, label))
    target = session_folder(root, subject, label)
    if place.root != root:
        _copy_other_files(place, target, subject, label)
        return f"Copied {place.path} to {target}. The original is unchanged."
    kept = {file.resolve() for file in (target / "beh").iterdir()}
    # Through a link, the old files may be the very ones that are kept.
    if not kept & {table.resolve() for table in place.tables}:
        _remove(place, _copy_other_files(place, target, subject, label))
    return f"{place.path} is now {target}."


def _free_label(place: Place, root: Path, subject: str, everything: list[Place]) -> str:
    """A session keeps its number if no other has it."""
    known = [each for each in sessions_of(subject, everything) if each.id != place.id]
    folder = session_folder(root, subject, place.label)
    is_there = folder / "beh" == place.tables[0].parent and not place.shares_folder
    taken = folder.exists() or any((p.subject, p.label) == (subject, place.label) for p in known)
    return next_session(root, subject, known) if taken and not is_there else place.label


def _relabelled(place: Place, subject: str, label: str) -> dict[str, bytes]:
    """A session's files by their new names, each table before its sidecar."""
    files = {}
    for table in place.tables:
        name, content = events_path(Path(), subject, label, task_label(table)), _sidecar(table)
        record = content["psybooth"]
        if (record["subject"], record["session"]) != (subject, label):
            before = f"sub-{record['subject']} ses-{record['session']}"
            record["earlier_labels"] = [*record.get("earlier_labels", []), before]
        record |= {"id": place.id, "subject": subject, "session": label}
        files |= {name.name: table.read_bytes(), f"{name.stem}.json": encoded(content)}
    return files


def _counted(place: Place) -> tuple[int, int]:
    """How far its sidecars have got."""
    records = place.records.values()
    return sum(each["rows"] for each in records), sum(each["finished"] for each in records)


def _add_rows(place: Place, filed: Place) -> None:
    if not place.holds(filed):
        raise InputError(
            f"{place.path} and {filed.path} began as one session, but each has rows that the other "
            "lacks. They cannot be joined; keep one of them outside the data set."
        )
    if filed.discarded is not None:
        raise InputError(f"{filed.path} is the same session, and is discarded; undo that first")
    for name, content in _relabelled(place, filed.subject, filed.label).items():
        durable.replace(filed.tables[0].with_name(name), content)


def _copy_other_files(place: Place, target: Path, subject: str, label: str) -> list[Path]:
    """Notes and other recordings in a session's own folder go with it. Gives those that did."""
    old, new = f"sub-{place.subject}_ses-{place.label}", f"sub-{subject}_ses-{label}"
    copied = []
    for file in sorted(place.path.rglob("*")) if place.path.name.startswith("ses-") else ():
        copy = target / file.relative_to(place.path).with_name(file.name.replace(old, new))
        if file.is_file() and not NAME.fullmatch(file.name):
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                durable.replace(copy, file.read_bytes())
            if copy.read_bytes() == file.read_bytes():
                copied.append(file)
    return copied


def _remove(place: Place, other_files: list[Path]) -> None:
    """The sidecars go last, since they tell that what is left is a copy."""
    files = [*other_files, *place.tables, *(table.with_suffix(".json") for table in place.tables)]
    for file in files:
        file.unlink(missing_ok=True)
    for folder in sorted({folder for file in files for folder in file.parents}, reverse=True):
        if place.root in folder.parents:
            with suppress(OSError):  # It still holds something.
                folder.rmdir()


def _sidecar(table: Path) -> dict[str, Any]:
    return json.loads(table.with_suffix(".json").read_bytes())


def _is_loose(place: Place) -> bool:
    return place.root == place.tables[0].parent and not any(place.root.glob("sub-*/ses-*"))


def _lock(stack: ExitStack, place: Place) -> None:
    if place.record and not _is_loose(place):
        stack.enter_context(locked(place.root, place.subject, place.record["mode"]))


def _aside(path: Path) -> Path:
    if root := _data_set(path.parent):
        return root / SET_ASIDE / path.relative_to(root)
    raise InputError(f"{path} is not in a data set, so it cannot be set aside or brought back")


def _set_aside(path: Path, reason: str | None) -> str:
    aside = _aside(path)
    if reason is None:
        raise InputError(f"{path} is not discarded")
    if aside.exists():
        raise InputError(f"{aside} is in the way; give it another name")
    aside.parent.mkdir(parents=True, exist_ok=True)
    durable.replace(aside.with_name(f"{aside.name}.reason.txt"), reason.encode(errors="replace"))
    shutil.move(path, aside)
    return f"Moved {path} to {aside}. To undo this, run {command('discard', path, '--undo')}."


def _bring_back(path: Path) -> str:
    if not (aside := _aside(path)).exists():
        raise InputError(f"{path} does not exist, and was not set aside")
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(aside, path)
    aside.with_name(f"{aside.name}.reason.txt").unlink(missing_ok=True)
    return f"{path} is back."
