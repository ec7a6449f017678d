"""What lies in a folder: each session once, or the reason why it does not count.

A session is known by its id, wherever it lies. It counts where its folders agree with the names of
its files, and only one of its copies does.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..commands import command
from ..errors import InputError
from .format import LABEL, Record, label_key, session_folder
from .sidecars import read_record, session_id

NAME = re.compile(
    rf"sub-({LABEL.pattern})_ses-({LABEL.pattern})_task-({LABEL.pattern})_events\.(tsv|json)"
)
_LIKE_A_LOG = re.compile(r".*sub-.*_events.*\.(tsv|json)", re.DOTALL)
_SUBJECT = re.compile(rf"sub-({LABEL.pattern})")


@dataclass
class Place:
    """One copy of a session. Its labels come from its files' names, so they are safe in paths."""

    root: Path
    subject: str
    label: str
    tables: list[Path]
    records: dict[Path, Record]
    """By table, where the sidecar can be read."""
    in_place: bool = True
    shares_folder: bool = False
    """With another session of the same labels."""
    strays: list[Path] = field(default_factory=list)
    """Files beside its own that look like logs, such as a sync program's conflicted copies."""
    copies: list[Place] = field(default_factory=list)
    """The others of the same id, which do not count."""
    similar: str | None = None
    """Another subject of the data set, whose label may have been meant."""
    named_alone: bool = False
    """Whether it is all that was asked for."""
    whole: bool = True
    """False if only some of its files were asked for."""

    @property
    def record(self) -> Record | None:
        """What all of its records share can be read here."""
        return next(iter(self.records.values()), None)

    @property
    def id(self) -> str:
        return session_id(self.record) if self.record else str(self.tables[0].resolve())

    @property
    def path(self) -> Path:
        """What names it in a command: its own folder, or else one of its tables."""
        folder = self.tables[0].parent
        return folder.parent if folder.name == "beh" and not self.shares_folder else self.tables[0]

    @property
    def filed_under(self) -> str:
        """The subject whose folder it is in."""
        parts = self.tables[0].parent.relative_to(self.root).parts
        return next((m[1] for part in parts if (m := _SUBJECT.fullmatch(part))), self.subject)

    @property
    def renamed(self) -> bool:
        names = self.subject, self.label
        return any((each["subject"], each["session"]) != names for each in self.records.values())

    @property
    def finished(self) -> bool:
        return all(record["finished"] for record in self.records.values())

    @property
    def discarded(self) -> str | None:
        """The reason. It holds for a backup too, but a stray copy's is the copy's alone."""
        equals = [self, *(copy for copy in self.copies if _standing(copy) == _standing(self))]
        records = (record for place in equals for record in place.records.values())
        return next((r["discarded"]["reason"] for r in records if "discarded" in r), None)

    @property
    def counts(self) -> bool:
        excused = self.named_alone and self.filed_under == self.subject
        return self.discarded is None and not self.shares_folder and (self.in_place or excused)

    def contents(self) -> dict[str, bytes]:
        """Each table's whole lines, by task label."""
        return {task_label(path): whole_lines(path) for path in self.tables}

    def holds(self, other: Place) -> bool:
        """Whether it has every row of another copy."""
        own = self.contents()
        return all(own.get(task, b"").startswith(rows) for task, rows in other.contents().items())

    def fault(self) -> str | None:
        """What is wrong with where it lies, and the commands that put it right."""
        name = f"sub-{self.subject} ses-{self.label}"
        if self.shares_folder:
            why = f"another session is also called {name}, in the same folder"
        elif not self.in_place:
            why = f"its files are named {name}, but its folders are not"
        elif self.record and self.renamed:
            why = f"it was recorded as sub-{self.record['subject']} ses-{self.record['session']},"
            why += " and renamed by hand"
        else:
            return None
        owners = dict.fromkeys([self.filed_under, self.subject])
        moves = " or ".join(command("move", self.path, "--subject", owner) for owner in owners)
        discard = command("discard", self.path, "--reason", "TEXT")
        return f"{why}. To say whose it is, run {moves}. To leave it out, run {discard}."

    def problems(self) -> list[str]:
        """All that is amiss with its folders, its copies and the files beside it."""
        if self.discarded is not None:
            return []
        texts = [_about_copy(copy, self) for copy in self.copies if copy.discarded is None]
        texts += map(about_stray, self.strays)
        if self.similar:
            move = command("move", self.path, "--subject", self.similar)
            texts.append(
                f"sub-{self.subject} and sub-{self.similar} count as two observers. If they are"
                f" one, run {move}."
            )
        if fault := self.fault():
            texts.insert(0, f"{'Counted' if self.counts else 'Left out'} {self.path}: {fault}")
        return texts


def catalogue(paths: Iterable[Path | str]) -> list[Place]:
    """The sessions in or under the paths, each once. Nothing is written."""
    given = list(map(as_filed, paths))
    by_folder: dict[Path, dict[Path, None]] = {}
    roots, by_file = {}, {path.parent for path in given if path.is_file()}
    for path in given:
        for file in _files(path):
            by_folder.setdefault(file.parent, {})[file] = None
            if file.parent not in roots:
                roots[file.parent] = _data_set(file.parent, path)
    by_id: dict[str, list[Place]] = {}
    for folder, files in by_folder.items():
        for place in _in_folder(folder, roots[folder], list(files)):
            place.named_alone = len(given) == 1 and given[0].is_relative_to(
                folder.parent if folder.name == "beh" else folder
            )
            place.whole = folder not in by_file
            by_id.setdefault(place.id, []).append(place)
    for copies in by_id.values():
        if len(copies) > 1:
            copies.sort(key=_merit, reverse=True)
            copies[0].copies = copies[1:]
    found = [copies[0] for copies in by_id.values()]
    for stray in (f for files in by_folder.values() for f in files if not NAME.fullmatch(f.name)):
        if found:
            nearest = max(found, key=lambda place: _nearness(stray, place))
            nearest.strays.append(stray)
    _note_similar_labels([place for place in found if place.counts and place.record])
    return found


def task_label(table: Path) -> str:
    return table.stem.partition("_task-")[2].partition("_")[0]


def whole_lines(table: Path) -> bytes:
    content = table.read_bytes() if table.is_file() else b""
    return content[: content.rfind(b"\n") + 1]


def as_filed(path: Path | str) -> Path:
    """A full path, with links resolved only above a subject's folder, which may itself be one."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - `resolve` would follow every link
    subjects = [each for each in [path, *path.parents][:4] if _SUBJECT.fullmatch(each.name)]
    above = subjects[0].parent if subjects else path
    return above.resolve() / path.relative_to(above)


def about_stray(file: Path) -> str:
    discard = command("discard", file, "--reason", "TEXT")
    if not file.exists():
        return f"Left out {file}: the link leads nowhere. Connect its disk, or remove the link."
    if has_other_rows(file):
        return (
            f"Left out {file}, which has rows that no log beside it has. If it is the true log,"
            f" give it the log's name. Otherwise set it aside with {discard}."
        )
    return f"Left out {file}, which is not named as a log is. Set it aside with {discard}."


def has_other_rows(stray: Path) -> bool:
    logs = (path for path in stray.parent.glob("*.tsv") if NAME.fullmatch(path.name))
    rows = whole_lines(stray)
    return stray.suffix == ".tsv" and not any(whole_lines(log).startswith(rows) for log in logs)


def _about_copy(copy: Place, counted: Place) -> str:
    text = f"Left out {copy.path}"
    if copy.tables[0].parent.resolve() == counted.tables[0].parent.resolve():
        return f"{text}: through a link, it is {counted.path} again. Remove the link."
    text += f", a copy of {counted.path}"
    if not counted.holds(copy):
        text += " that has other rows too"
        if copy.holds(counted):
            move = command("move", copy.path, "--subject", counted.subject, "--data", counted.root)
            return f"{text}. To add them, run {move}."
    if _standing(copy) == _standing(counted):
        return f"{text}. Keep it outside the folder that you analyse."
    return f"{text}. To say so, run {command('discard', copy.path, '--reason', 'copy')}."


def _note_similar_labels(places: list[Place]) -> None:
    confirmed = {p.subject for p in places if p.record and p.record.get("confirmed_label")}
    first: dict[tuple[Path, str], str] = {}
    for place in places:
        if place.subject not in confirmed:
            other = first.setdefault((place.root, label_key(place.subject)), place.subject)
            place.similar = None if other == place.subject else other


def _nearness(file: Path, place: Place) -> int:
    return len(set(file.parents) & set(place.tables[0].parents))


def _standing(place: Place) -> tuple[bool, bool]:
    return place.in_place, not place.renamed


def _merit(place: Place) -> tuple:
    rows = sum(content.count(b"\n") for content in place.contents().values())
    moves = len(place.record.get("earlier_labels", ())) if place.record else 0
    return _standing(place), rows, moves, -len(str(place.path)), place.path


def _files(path: Path, above: Sequence[Path] = ()) -> Iterator[Path]:
    """Links are followed, unless they lead back up. A subject's broken link is found too."""
    if not path.is_dir():
        if _LIKE_A_LOG.fullmatch(path.name) or (
            path.name[:4] in ("sub-", "ses-") and not path.exists()
        ):
            yield path
        return
    real = path.resolve()
    if any(folder.is_relative_to(real) for folder in above):
        return
    for child in sorted(path.iterdir()) if os.access(path, os.R_OK) else ():
        if child.name not in ("derivatives", "sourcedata") and not child.name.startswith("."):
            yield from _files(child, [*above, real])


def _data_set(folder: Path, given: Path) -> Path | None:
    """The data set that a folder lies in, looking no higher than the one that was named."""
    top = given if given.is_dir() else given.parent
    for name in ("beh", "ses-.*", _SUBJECT.pattern):
        top = top.parent if re.fullmatch(name, top.name) else top
    above = [each for each in [folder, *folder.parents] if each.is_relative_to(top)]
    for each in above:
        if (each / "dataset_description.json").exists():
            return each
    return next((each for each in reversed(above) if any(each.glob("sub-*/ses-*"))), None)


def _in_folder(folder: Path, root: Path | None, files: list[Path]) -> list[Place]:
    """With no `root`, the files were copied out of their data set, and count where they are."""
    places: dict[tuple[str, str, str | None], Place] = {}
    tables = {file.with_suffix(".tsv"): m for file in files if (m := NAME.fullmatch(file.name))}
    records = {}
    for table in tables:
        with suppress(InputError):  # Whoever reads the table is told.
            records[table] = read_record(table.with_suffix(".json"))
    for table in sorted(tables, key=lambda table: table not in records):
        subject, label = tables[table].group(1, 2)
        known = next((key[2] for key in places if key[:2] == (subject, label)), None)
        key = subject, label, session_id(records[table]) if table in records else known
        in_place = root is None or folder == session_folder(root, subject, label) / "beh"
        place = places.setdefault(key, Place(root or folder, subject, label, [], {}, in_place))
        place.tables.append(table)
        place.records |= {table: records[table]} if table in records else {}
    labels = Counter(key[:2] for key, place in places.items() if place.discarded is None)
    for key, place in places.items():
        place.shares_folder = labels[key[:2]] > (place.discarded is None)
    return list(places.values())
