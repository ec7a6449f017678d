"""A session's files while it runs. Rows are only ever appended."""

from __future__ import annotations

import errno
import json
import math
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from ...analysis.errors import InputError
from ...analysis.logs.format import MISSING, Record, Sitting, events_path
from ...analysis.logs.tasks import record_columns
from ...analysis.logs.upgrade import logged_name
from ...experiments.config import Experiment
from ...experiments.trial import Row
from . import durable
from .sidecar import sidecar, timestamp

RESERVE_BYTES = 1 << 20
"""Kept on disk during a sitting, and given up to save the last answer if the disk fills."""


class TrialLog:
    def __init__(
        self, root: Path, scratch: Path, experiment: Experiment, records: dict[str, Record]
    ) -> None:
        """`records` are by task label. Nothing is written before `begin`."""
        self._root, self._scratch, self._records = root, scratch, records
        self._labels = [block.label for block in experiment.blocks]
        self._experiment = experiment
        self._rows: Counter[str] = Counter()
        self._reserve = scratch / "reserve"
        self.record = next(iter(records.values()))
        """What all of the session's records share can be read here."""
        self.folder = self._path(self._labels[0]).parents[1]
        self.sittings = max((record["sittings"] for record in records.values()), key=len)

    def recover(self) -> list[Row]:
        """The rows so far, in the order of their trials."""
        if not self.folder.exists():
            return []
        from ...analysis.logs.reading import read_log

        rows = []
        for label, record in self._records.items():
            path = self._path(label)
            self._mend_last_line(path, record)
            log = read_log(path)
            if log.changes:
                raise InputError(" ".join(log.changes) + " Restore it, or add --new-session.")
            kinds = {name: column.kind for name, column in record_columns(record).items()}
            for logged in log.trials.to_dict("records"):
                rows.append({name: _typed(logged[name], kind) for name, kind in kinds.items()})
            self._rows[label] = len(log.trials)
        return sorted(rows, key=lambda row: row["config_block"])

    def begin(self, sitting: Sitting) -> None:
        self.sittings = [*self.sittings, sitting]
        durable.replace(self._reserve, bytes(RESERVE_BYTES))
        if self.folder.exists():
            for label in self._records:
                durable.append(self._path(label), b"")  # Fails now if it would at the first answer.
            self._write_sidecars(self._root)
            return
        # Built aside and moved in, so that a session is either whole or absent.
        draft = self._scratch / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        for label, record in self._records.items():
            self._path(label, draft).parent.mkdir(parents=True, exist_ok=True)
            durable.append(self._path(label, draft), _header(record))
        self._write_sidecars(draft)
        self.folder.parent.mkdir(exist_ok=True)
        (draft / self.folder.relative_to(self._root)).rename(self.folder)
        durable.sync_folder(self.folder.parent)
        shutil.rmtree(draft)

    def append(self, row: Row) -> None:
        label = self._labels[row["config_block"] - 1]
        record, condition = (
            self._records[label],
            self._experiment.conditions(label)[row["condition"]],
        )
        row = {
            **row,
            "condition": logged_name(record, row["config_block"], row["condition"], condition),
        }
        cells = (_cell(row.get(name)) for name in record_columns(record))
        line = ("\t".join(cells) + "\n").encode()
        try:
            durable.append(self._path(label), line)
        except OSError as error:
            unsaved = f"trial {row['trial_id']} could not be saved and will be asked again"
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(f"{self._path(label)}: {error.strerror}; {unsaved}") from error
            self._reserve.unlink()
            try:
                durable.append(self._path(label), line)
            except OSError:
                raise InputError(f"the disk is full; {unsaved}. Make room, then resume") from error
            self._rows[label] += 1
            raise InputError(
                "the disk is full. Every answer is saved; make room, and the same command goes on"
            ) from error
        self._rows[label] += 1

    def end(self, outcome: str, finished: bool) -> None:
        self._reserve.unlink(missing_ok=True)
        self.sittings[-1] = {**self.sittings[-1], "ended": timestamp(), "outcome": outcome}
        for record in self._records.values():
            record["finished"] = finished
        self._write_sidecars(self._root)

    def _path(self, label: str, root: Path | None = None) -> Path:
        return events_path(
            root or self._root, self.record["subject"], self.record["session"], label
        )

    def _write_sidecars(self, root: Path) -> None:
        for label, record in self._records.items():
            record["rows"], record["sittings"] = self._rows[label], self.sittings
            text = json.dumps(sidecar(label, record), indent=1, ensure_ascii=False) + "\n"
            content = text.encode(errors="replace")
            durable.replace(self._path(label, root).with_suffix(".json"), content, self._scratch)

    def _mend_last_line(self, path: Path, record: Record) -> None:
        """Set aside a row that a power cut left half written. Its trial is asked again."""
        content = path.read_bytes()
        if not content.startswith(_header(record)) or b"\r" in content:
            raise InputError(
                f"{path} was saved by another program, so rows cannot be added to it. "
                "Restore the original, or add --new-session."
            )
        torn = content[content.rfind(b"\n") + 1 :]
        whole = torn.count(b"\t") == len(record_columns(record)) - 1
        if whole and (torn[-1:].isdigit() or torn.endswith(MISSING.encode())):
            durable.append(path, b"\n")
        elif torn:
            durable.append(self._scratch / f"{path.stem}_torn.txt", torn + b"\n")
            durable.replace(path, content[: -len(torn)], self._scratch)


def _header(record: Record) -> bytes:
    return ("\t".join(record_columns(record)) + "\n").encode()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    return MISSING if value is None else str(value)


def _typed(value: Any, kind: type) -> Any:
    missing = value is None or (isinstance(value, float) and math.isnan(value))
    return None if missing else kind(value)
