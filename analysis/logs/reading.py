"""Reading psybooth's own logs, and noticing when one is not as the runner left it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from ..tables.cells import each, numbers
from ..tables.selection import counted, leave_out
from ..tables.sheets import Sheet, listing, name_key
from ..tables.spreadsheets import NoHeaderError, read_bytes, text_sheet
from .format import ALWAYS_REPEATED, DROPPED_FRAME, MISSING, TOO_SLOW, Column, Record, line
from .sidecars import read_record
from .tasks import TASKS, columns, format_named, record_columns
from .upgrade import current_conditions

_MARKS = {"trialid", "attempt", "condition", "practice", "excludedreason"}
_ALWAYS = ["trial_id", "attempt", "sitting", "condition", "practice"]
_RESAVED = "If a spreadsheet saved this log, restore the original."


@dataclass(frozen=True)
class Log:
    """One task of one session."""

    path: Path
    record: Record
    trials: pd.DataFrame
    """Every row in the order shown, practice and excluded ones too."""
    changes: list[str]
    """How the file differs from what the runner wrote."""

    @property
    def done(self) -> int:
        """Trials that will not be shown again."""
        reason, attempts = self.trials["excluded_reason"], self.record["config"].get("attempts", 1)
        spoiled = reason.isin([DROPPED_FRAME, TOO_SLOW])
        again = reason.isin(ALWAYS_REPEATED) | (spoiled & (self.trials["attempt"] < attempts))
        return len(set(self.trials.loc[~again, "trial_id"]))


def is_log(header: Sequence[str]) -> bool:
    return set(map(name_key, header)) >= _MARKS


def read_log(path: Path) -> Log:
    """A log with its sidecar."""
    record = read_record(path.with_suffix(".json"))
    if sha256(content := read_bytes(path)).hexdigest() == record.get("sha256"):
        return _current(path, record, _as_written(content, record_columns(record)), [])
    changes: list[str] = []
    return checked_log(path, record, log_sheet(path, changes), changes)


def log_sheet(path: Path, changes: list[str]) -> Sheet:
    """The rows of a log in a text file, without a last one that was only partly written."""
    content = read_bytes(path)
    end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    tail, header = content[end:], content[:4096].splitlines()[:1]
    # An editor may have taken the last line's end, but then all the cells are there. The last
    # cell, which may be cut short, enters no fit.
    separator = max(b"\t;,", key=header[0].count) if header else 0
    whole = header and tail.count(separator) == header[0].count(separator)
    if end and tail.strip() and not (whole and re.search(rb"([0-9]|n/a)\"?$", tail)):
        changes.append(f"{path.name}: left out the last line, which was only partly written.")
        content = content[:end]
    try:
        return text_sheet(path, content, is_log)
    except NoHeaderError as error:
        raise InputError(f"{path}: the log's header is missing. {_RESAVED}") from error


def checked_log(path: Path, record: Record, sheet: Sheet, changes: list[str]) -> Log:
    formats = {normalize("NFC", name): c["format"] for name, c in record["conditions"].items()}
    trials = typed_trials(sheet, record_columns(record), changes, formats)
    if len(trials) < record["rows"]:
        changes.append(
            f"{path.name}: the runner wrote {record['rows']:,} rows, but {len(trials):,} are left."
        )
    if record["rows"]:
        changes += _other_values(path, record, trials)
    return _current(path, record, trials, changes)


def _as_written(content: bytes, expected: dict[str, Column]) -> pd.DataFrame:
    """A table that passes its checksum needs none of the checks that a spreadsheet's does."""
    header, *rows = (row.split("\t") for row in normalize("NFC", content.decode()).split("\n")[:-1])
    cells = dict(zip(header, np.array(rows, object).reshape(-1, len(header)).T, strict=True))
    table: dict[str, Any] = {}
    for name, column in expected.items():
        texts = cells.get(name, np.full(len(rows), MISSING, object))
        values = np.where(texts == MISSING, np.array(None), texts)
        table[name] = _column(values if column.kind is str else values.astype(float), column)
    return pd.DataFrame(table)


def _column(values: NDArray, column: Column) -> Any:
    if column.kind is str:
        return pd.Series(values, dtype=object)
    return values.astype(int) if column.kind is int and not np.isnan(values).any() else values


def _current(path: Path, record: Record, trials: pd.DataFrame, changes: list[str]) -> Log:
    logged = list(zip(trials["config_block"].tolist(), trials["condition"].tolist(), strict=True))
    conditions, names = current_conditions(record, dict.fromkeys(logged))
    trials["condition"] = pd.Series([names[pair] for pair in logged], dtype=object)
    return Log(path, {**record, "conditions": conditions}, trials, changes)


def table_bytes(record: Record, trials: pd.DataFrame) -> bytes:
    """Trials as the runner writes them."""
    names = list(record_columns(record))
    return b"".join(map(line, [names, *trials[names].itertuples(index=False)]))


def _other_values(path: Path, record: Record, trials: pd.DataFrame) -> list[str]:
    """Say so if a value was changed. Another session's table is refused."""
    rows, foreign = record["rows"], "this table belongs to another session than its sidecar"
    if "sha256" not in record:
        # Format 1 has no checksum, but its rows must agree with the sittings and with each other.
        stopped = all(sitting["ended"] for sitting in record["sittings"][-1:])
        later = (trials["sitting"].to_numpy() > len(record["sittings"])).any()
        if (stopped and len(trials) > rows) or later:
            return [f"{path.name} has rows that its sidecar does not count; perhaps {foreign}."]
        answers = trials.groupby(["config_block", "key"])["response"].nunique()
        edited = (answers.to_numpy() > 1).any()
        return [f"{path.name}: some responses differ from the key pressed."] if edited else []
    written = b"".join(read_bytes(path).splitlines(keepends=True)[: rows + 1])
    if sha256(written).hexdigest() == record["sha256"]:
        return []
    first = record.get("first_trial", {})
    row = trials.loc[(trials["trial_id"] == first.get("trial_id")) & (trials["attempt"] == 1)]
    if not all(_rounds_to(first[name], value) for name in first for value in row[name]):
        raise InputError(f"{path}: {foreign}. Put the right table back.")
    same = sha256(table_bytes(record, trials.head(rows))).hexdigest() == record["sha256"]
    if same or len(trials) < rows:
        return []
    return [f"{path.name}: some values differ from those that the runner wrote."]


def _rounds_to(written: float, value: float) -> bool:
    """A spreadsheet may have rounded the times, though hardly to under two decimals."""
    decimals = max(len(f"{value:f}".rstrip("0").partition(".")[2]), 2)
    return not abs(value - written) > 0.6 * 10.0**-decimals


def typed_trials(
    sheet: Sheet,
    expected: dict[str, Column],
    changes: list[str],
    formats: dict[str, str] | None = None,
) -> pd.DataFrame:
    """A log's columns as numbers and text, in the order shown. `formats` is by condition."""
    trials = _typed(sheet, expected, changes)
    names = sheet.column("condition")
    used = (trials["excluded_reason"].isna() & (trials["practice"] == 0)).to_numpy()
    for name in _ALWAYS + [name for name, column in expected.items() if column.need == "value"]:
        empty = trials[name].isna().to_numpy() & (used | (name in _ALWAYS))
        _refuse(sheet, empty, name, "although every trial has one")
    for name, column in expected.items():
        if column.allowed:
            wrong = trials[name].notna() & ~trials[name].isin(column.allowed)
            _refuse(sheet, wrong.to_numpy(), name, f"not one of {listing(column.allowed)}")
    if formats is not None:
        unknown = each(lambda name: name not in formats, names, bool)
        _refuse(sheet, unknown, "condition", f"but the sidecar defines {listing(formats)}")
        for condition, name in formats.items():
            declared, rows = format_named(name), used & (names == condition)
            for column in declared.filled:
                wrong = rows & trials[column].isna()
                _refuse(sheet, np.asarray(wrong), column, f"although the task shows {name}")
            if declared.answers:
                wrong = rows & ~trials["response"].isin(declared.answers)
                _refuse(sheet, np.asarray(wrong), "response", f"not an answer in a {name} task")
        trials = _once_each(sheet, trials, changes)
    return trials.reset_index(drop=True)


def _typed(sheet: Sheet, expected: dict[str, Column], changes: list[str]) -> pd.DataFrame:
    table: dict[str, Any] = {}
    for name, column in expected.items():
        if sheet.has(name):
            texts = sheet.column(name)
        elif name in _ALWAYS or column.need:
            raise InputError(f"{sheet.source}: the log's column {name} is missing. {_RESAVED}")
        else:
            texts = np.full(len(sheet), "", dtype=object)
        if column.kind is str:
            # Only "n/a" is missing here: a condition may be called "none".
            named = each(lambda text: None if text in ("", "n/a") else text, texts)
            table[name] = _column(named, column)
            continue
        try:
            values = numbers(sheet, name, each(_with_point, texts))
        except InputError as error:
            raise InputError(f"{error}. {_RESAVED}") from error
        if column.kind is int:
            _refuse(sheet, values % 1 > 0, name, "not a whole number")
        table[name] = _column(values, column)
        if column.units == "level" and any("E" in text for text in pd.unique(texts)):
            changes.append(
                f"{sheet.source}: a spreadsheet has rewritten small values of {name}, and may have"
                " rounded them to three digits."
            )
    # In a table of several tasks, the others' columns are empty here.
    known = {name_key(name) for task in TASKS for name in columns(task)}
    known |= set(map(name_key, expected))
    others = [name for name in sheet.header if name and name_key(name) not in known]
    return pd.DataFrame(table | {name: sheet.column(name) for name in others})


def _with_point(text: str) -> str:
    """A log has no thousands separators, so a comma can only be a decimal one."""
    return text.replace(",", ".")


def _refuse(sheet: Sheet, wrong: NDArray, name: str, why: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        value = repr(sheet.column(name)[row][:60]) if sheet.has(name) else "missing"
        raise InputError(f"{sheet.place(row)}: {name} is {value}, {why}. {_RESAVED}")


def _once_each(sheet: Sheet, trials: pd.DataFrame, changes: list[str]) -> pd.DataFrame:
    """Drop copied rows and undo sorting. Two different rows for one trial cannot be settled."""
    copies = trials.duplicated().to_numpy()
    sheet = leave_out(sheet, copies, "that repeated an earlier one", changes)
    trials = trials.loc[~copies]
    rivals = trials.duplicated(["trial_id", "attempt"]).to_numpy()
    _refuse(sheet, rivals, "trial_id", "which an earlier row has with other values")
    answered = trials["trial_id"].where(trials["excluded_reason"].isna())
    twice = (answered.duplicated() & answered.notna()).to_numpy()
    _refuse(sheet, twice, "trial_id", "of which another attempt already counts")
    return trials.sort_values(["sitting", "onset", "trial_id", "attempt"], kind="stable")


def missing_trials(logs: Sequence[Log]) -> list[str]:
    """Say which trials are absent from the logs of one session, which share their numbering."""
    seen = {int(trial) for log in logs for trial in log.trials["trial_id"]}
    planned = sum(log.record["planned_trials"] for log in logs)
    # A spoiled trial is logged before it is repeated, so no number is ever skipped.
    absent = [trial for trial in range(1, min(max(seen, default=0), planned)) if trial not in seen]
    return [f"{counted(len(absent), 'trial')} missing: number {listing(absent)}."] * bool(absent)
