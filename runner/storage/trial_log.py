"""A session's files while it runs. Rows are only ever appended, and only to what was read."""

from __future__ import annotations

import errno
import math
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, cast

from ...analysis.errors import InputError
from ...analysis.logs.format import MISSING, Measurement, Record, Sitting, events_path, line
from ...analysis.logs.tasks import record_columns
from ...analysis.logs.upgrade import logged_name
from ...experiments.config import Experiment
from ...experiments.design.trial import Row
from ...experiments.showing.notices import instructions
from . import durable
from .sidecar import encoded, sidecar, timestamp

RESERVE_BYTES = 1 << 20
"""Kept on disk during a sitting, and given up to save the last answer if the disk fills."""


class TrialLog:
    def __init__(
        self, root: Path, scratch: Path, experiment: Experiment, records: dict[str, Record]
    ) -> None:
        """`records` are by task label. Nothing is written before `begin`."""
        self._scratch, self._experiment, self.records = scratch, experiment, records
        self.record = next(iter(records.values()))
        """What all of the session's records share can be read here."""
        labels = self.record["subject"], self.record["session"]
        self.tables = {label: events_path(root, *labels, label) for label in records}
        self.folder = next(iter(self.tables.values())).parents[1]
        self.sittings = max((record["sittings"] for record in records.values()), key=len)
        self.rows: list[Row] = []
        """In the order of their trials."""
        self._contents: dict[Path, bytearray] = {}
        """What each of the session's files should hold."""
        self._stamps: dict[Path, object] = {}
        if self.sittings:
            self._recover()

    def begin(self, sitting: Sitting) -> None:
        resumed, self.sittings = bool(self.sittings), [*self.sittings, sitting]
        durable.replace(self._scratch / "reserve", bytes(RESERVE_BYTES))
        if resumed:
            self._check_unchanged()
            for table in self.tables.values():
                durable.append(table, b"")  # Fails now if it would at the first answer.
            self._write_sidecars()
            return
        for label, table in self.tables.items():
            self._contents[table] = bytearray(line(record_columns(self.records[label])))
            self._contents[table.with_suffix(".json")] = bytearray(self._sidecar(label))
        create_session(self.folder, {path.name: data for path, data in self._contents.items()})

    def append(self, row: Row) -> None:
        label = self._experiment.blocks[row["config_block"] - 1].label
        record, table, name = self.records[label], self.tables[label], row["condition"]
        condition = self._experiment.conditions(label)[name]
        cells = {**row, "condition": logged_name(record, row["config_block"], name, condition)}
        content = line(map(cells.get, record_columns(record)))
        self._check_unchanged()
        disk_is_full = self._append(table, content, row["trial_id"])
        self._contents[table] += content
        self._stamps[table] = _stamp(table)
        self.rows.append(row)
        if disk_is_full:
            raise InputError("the disk is full. Every answer is saved; make room, then resume")
        if "first_trial" not in record:
            record["first_trial"] = _mark(row)
            self.checkpoint()

    def note(self, config_block: int, measured: list[Measurement]) -> None:
        """What a block's measured values follow. It is on disk before the block's first row."""
        record = self.records[self._experiment.blocks[config_block - 1].label]
        others = [
            each for each in record.get("measured", ()) if each["config_block"] != config_block
        ]
        record["measured"] = [*others, *measured]
        if self._contents:
            self._check_unchanged()
            self._write_sidecars()

    def note_sitting(self, **facts: Any) -> None:
        """What was found out after it began."""
        self._check_unchanged()
        self.sittings[-1] = cast(Sitting, {**self.sittings[-1], **facts})
        self._write_sidecars()

    def checkpoint(self) -> None:
        """Bring the sidecars up to date, if that can be done at once."""
        self._check_unchanged()
        with suppress(OSError):
            self._write_sidecars(insist=False)

    def end(self, outcome: str, finished: bool) -> None:
        (self._scratch / "reserve").unlink(missing_ok=True)
        self._check_unchanged()
        self.sittings[-1] = {**self.sittings[-1], "ended": timestamp(), "outcome": outcome}
        for record in self.records.values():
            record["finished"] = finished
        self._write_sidecars()

    def _append(self, table: Path, content: bytes, trial_id: int) -> bool:
        """Gives whether that took the space in reserve."""
        try:
            try:
                durable.append(table, content)
                return False
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
            (self._scratch / "reserve").unlink()
            durable.append(table, content)
            return True
        except OSError as error:
            raise InputError(
                f"{table}: {error.strerror}; trial {trial_id} could not be saved, and will be "
                "asked again"
            ) from error

    def _check_unchanged(self) -> None:
        """Stop if a file was moved, replaced or edited, and keep a copy of what was recorded."""
        for path, content in self._contents.items():
            if (stamp := _stamp(path)) is None or (
                stamp != self._stamps.get(path) and path.read_bytes() != content
            ):
                raise InputError(
                    f"{path} was moved or changed during the run, so the run has stopped. Put it"
                    f" back as it was, then resume; no trial will be skipped.{self._rescue()}"
                )
            self._stamps[path] = stamp

    def _rescue(self) -> str:
        folder = self._scratch / f"{self.folder.name}_sitting-{len(self.sittings)}"
        try:
            folder.mkdir(exist_ok=True)
            for path, content in self._contents.items():
                durable.replace(folder / path.name, bytes(content))
        except OSError:
            return ""
        return f" A copy of all that was saved is in {folder}."

    def _sidecar(self, label: str) -> bytes:
        record, table = self.records[label], self._contents[self.tables[label]]
        record["rows"], record["sittings"] = table.count(b"\n") - 1, self.sittings
        record["sha256"] = sha256(table).hexdigest()
        return encoded(sidecar(label, record, instructions(self._experiment, label)))

    def _write_sidecars(self, insist: bool = True) -> None:
        for label, table in self.tables.items():
            path, content = table.with_suffix(".json"), self._sidecar(label)
            if content != self._contents[path]:
                durable.replace(path, content, insist=insist)
                self._contents[path] = bytearray(content)

    def _recover(self) -> None:
        from ...analysis.logs.reading import read_log

        if lost := {block.label for block in self._experiment.blocks} - set(self.tables):
            raise InputError(
                f"{self.folder} has lost the files of the task {min(lost)}. "
                "Restore them, or add --new-session."
            )
        for label, table in self.tables.items():
            columns = record_columns(self.records[label])
            self._mend_last_line(table, line(columns))
            for path in (table, table.with_suffix(".json")):
                self._contents[path] = bytearray(path.read_bytes())
            log = read_log(table)
            if log.changes:
                raise InputError(" ".join(log.changes) + " Restore it, or add --new-session.")
            for row in log.trials.to_dict("records"):
                self.rows.append({name: _typed(row[name], columns[name].kind) for name in columns})
                self.records[label].setdefault("first_trial", _mark(self.rows[-1]))
        self.rows.sort(key=lambda row: row["config_block"])

    def _mend_last_line(self, path: Path, header: bytes) -> None:
        """Set aside a row that a power cut left half written. Its trial is asked again."""
        content = path.read_bytes()
        if not content.startswith(header) or b"\r" in content:
            raise InputError(
                f"{path} was saved by another program, so rows cannot be added to it. "
                "Restore the original, or add --new-session."
            )
        torn = content[content.rfind(b"\n") + 1 :]
        whole = torn.count(b"\t") == header.count(b"\t")
        if whole and (torn[-1:].isdigit() or torn.endswith(MISSING.encode())):
            durable.append(path, b"\n")
        elif torn:
            durable.append(self._scratch / f"{path.stem}_torn.txt", torn + b"\n")
            durable.replace(path, content[: -len(torn)])


def create_session(folder: Path, files: dict[str, Any]) -> None:
    """Built aside and moved in, so that a session is either whole or absent."""
    draft = folder.with_name(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    (draft / "beh").mkdir(parents=True)
    for name, content in files.items():
        durable.append(draft / "beh" / name, content)
    durable.rename(draft, folder)


def _mark(row: Row) -> dict[str, float]:
    return {name: row[name] for name in ("trial_id", "onset", "duration")}


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _typed(value: Any, kind: type) -> Any:
    missing = value is None or (isinstance(value, float) and math.isnan(value))
    return None if missing else kind(value)
