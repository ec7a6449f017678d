"""Keeping participants.tsv right. The lab's own columns and rows stay as they are."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ...analysis.errors import InputError
from ...analysis.logs.format import LABEL, line
from ...analysis.logs.participants import FILE, GROUP, ID, Participants, read_participants
from . import durable


def table(rows: Participants) -> bytes:
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    cells = (
        [f"sub-{subject}", *(" ".join(row.get(name, "").split()) or None for name in names)]
        for subject, row in rows.items()
    )
    return b"".join(map(line, [[ID, *names], *cells]))


@contextmanager
def _edited(root: Path) -> Iterator[Participants]:
    """Two booths may share a data set."""
    (scratch := root / "sourcedata" / "psybooth").mkdir(parents=True, exist_ok=True)
    with FileLock(scratch / "participants.lock"):
        rows = read_participants(root)
        before = table(rows)
        yield rows
        if table(rows) != before:
            durable.replace(root / FILE, table(rows))


def check_group(root: Path, subject: str, group: str) -> None:
    """Before anything is written."""
    if not LABEL.fullmatch(group.replace("-", "").replace("_", "").replace(" ", "")):
        raise InputError(
            f"the group {group!r} must be letters (A to Z) and digits, such as control"
        )
    rows = read_participants(root)
    if (own := rows.get(subject, {}).get(GROUP) or group) != group:
        raise InputError(
            f"{root / FILE} has sub-{subject} in the group {own}, not {group}. If that is wrong,"
            " change it there."
        )
    for other in {row.get(GROUP, "") for row in rows.values()} - {group}:
        if other.casefold() == group.casefold():
            raise InputError(f"{root / FILE} has the group {other}; write it in that case")


def enrol(root: Path, subject: str, group: str | None) -> None:
    """Without a group, a subject gets a row only where there is a file already."""
    if group:
        with _edited(root) as rows:
            rows.setdefault(subject, {})[GROUP] = group
    elif (root / FILE).exists():
        try:
            with _edited(root) as rows:
                rows.setdefault(subject, {})
        except InputError:
            pass  # The analysis reports it. It must not keep an observer waiting.


def moved(source: Path, old: str, root: Path, new: str) -> None:
    """A subject's row follows their last session, or a copy into another data set."""
    if not ((source / FILE).exists() or (root / FILE).exists()):
        return
    gone = source == root and not any((root / f"sub-{old}").glob("ses-*"))
    # One session that moves was filed under the wrong person, whose facts are not this one's.
    facts = read_participants(source).get(old, {}) if gone or source != root else {}
    with _edited(root) as rows:
        own = rows.setdefault(new, {})
        own |= {name: value for name, value in facts.items() if not own.get(name)}
        if gone and old != new:
            rows.pop(old, None)
