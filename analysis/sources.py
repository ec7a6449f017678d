"""What `fit` is given: files or DataFrames, which hold our logs or other programs' tables."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .contract import Method
from .errors import InputError
from .logs.factors import with_previous
from .logs.participants import with_participants
from .logs.reading import checked_log, is_log, log_sheet, read_record, typed_trials
from .logs.sessions import (
    DESCRIBED,
    SAME_AS_TEST,
    all_trials,
    described_trials,
    is_stored_log,
    labels_in,
    listed_settings,
    read_together,
    short_names,
)
from .logs.tasks import TASKS, columns, formats, task_of
from .tables.cells import each, missing, number, numbers
from .tables.choices import Choices
from .tables.files import file_sheets
from .tables.selection import keep_where, leave_out, split
from .tables.sheets import Sheet, from_frame, listing
from .tables.spreadsheets import WORKBOOKS
from .tables.tables import mapped


@dataclass(frozen=True)
class Sources:
    sheets: Sequence[Sheet]
    """Other programs' tables."""
    trials: pd.DataFrame | None
    """Our logs, with the columns that describe their conditions."""
    listed: dict[str, list[Any]]
    """The names of our logs' blocks and conditions, in the order of their configs."""


def read_sources(data: Any, method: Method, choices: Choices, notes: list[str]) -> Sources:
    """`data` is a DataFrame, an array, a path, or a list of DataFrames and paths."""
    several = isinstance(data, list | tuple) and all(
        isinstance(item, str | os.PathLike | pd.DataFrame) for item in data
    )
    sheets, logs, seen, stored = [], [], set(), []
    items = data if several else [data]
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    names, choices = _file_names(paths), replace(choices, files=list(map(str, paths)))
    for item in items:
        if isinstance(item, str | os.PathLike):
            path = Path(item)
            if seen & {path.resolve(), *path.resolve().parents}:
                raise InputError(f"{item} is given twice, which would count its trials twice")
            seen.add(path.resolve())
            if path.is_dir() or is_stored_log(path):
                stored.append(path)
                continue
            found = file_sheets(Path(item), method, choices, notes, is_log)
            found = [replace(s, constants=s.constants | {"file": names[path]}) for s in found]
        else:
            found = [from_frame(_frame(item, method))]
        for sheet in found:
            if not is_log(sheet.header):
                sheets.append(sheet)
            elif isinstance(item, str | os.PathLike):
                logs.append(_log_file(Path(item), sheet, notes))
            else:
                logs.append(_without_sidecar(sheet, notes))
    sessions = read_together(stored, notes) if stored else []
    if stored:
        for root in dict.fromkeys(session.place.root for session in sessions if session.logs):
            trials = all_trials(session for session in sessions if session.place.root == root)
            logs.append(with_participants(trials, root, [*choices.by, *choices.where], notes))
    if bool(sheets) == bool(logs):
        raise InputError("give either psybooth's logs or other programs' tables")
    trials = _chosen(logs, method, choices, notes) if logs else None
    return Sources(sheets, trials, listed_settings(sessions))


def _file_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's name, with as many of its folders as tell it from its namesakes."""
    whole = {path: path.parent.resolve() / path.name for path in paths}
    namesakes: dict[str, set[Path]] = {}
    for path in whole.values():
        namesakes.setdefault(path.name, set()).add(path)
    names = {k: v for alike in namesakes.values() for k, v in short_names(alike).items()}
    return {path: names[whole[path]] for path in paths}


def read_session(path: Path | str | os.PathLike, notes: list[str]) -> pd.DataFrame:
    return all_trials(read_together([Path(path)], notes))


def _frame(data: Any, method: Method) -> pd.DataFrame:
    """A DataFrame, also from psignifit's three columns or the indecision paper's seven rows."""
    if isinstance(data, pd.DataFrame):
        return data
    try:
        if isinstance(data, dict):
            return pd.DataFrame(data)
        array = np.array(data, float, ndmin=2)
    except (TypeError, ValueError) as error:
        raise InputError(f"the data must be a DataFrame or a file's path ({error})") from error
    if not method.roles.from_array:
        raise InputError(f"an array has no column names; {method.name} needs {method.roles}")
    return method.roles.from_array(array)


def _log_file(path: Path, sheet: Sheet, notes: list[str]) -> pd.DataFrame:
    if path.suffix.lower() not in WORKBOOKS:
        sheet = log_sheet(path, notes)
    if not path.with_suffix(".json").exists():
        return _without_sidecar(sheet, notes, **labels_in(path))
    log = checked_log(path, read_record(path.with_suffix(".json")), sheet, [])
    notes += log.changes
    labels = labels_in(path) or log.record
    return described_trials(log, labels["subject"], labels["session"])


def _without_sidecar(sheet: Sheet, notes: list[str], **labels: str) -> pd.DataFrame:
    """Rows of our logs that describe themselves, or else what their own values tell of them."""
    if not len(sheet):
        raise InputError(f"{sheet.source} has no trials")
    described = all(map(sheet.has, DESCRIBED))
    tasks = _tasks(sheet, described)
    parts = []
    for task in pd.unique(tasks):
        part = sheet.only(tasks == task)
        trials = typed_trials(part, columns(task), notes)
        if described:
            parts.append(
                trials.assign(blank_level=numbers(part, "blank_level", part.column("blank_level")))
            )
            continue
        given = {"subject": "n/a", "session": "n/a", "mode": "unknown"} | labels
        trials = trials.assign(**{k: v for k, v in given.items() if k not in trials})
        parts += [_inferred(rows, task) for _, rows in split(trials, {"name": trials["condition"]})]
    return pd.concat(parts, ignore_index=True)


def _tasks(sheet: Sheet, described: bool) -> np.ndarray:
    if described:
        if unknown := set(sheet.column("format")) - set(formats()):
            raise InputError(f"{sheet.source}: unknown format {listing(unknown)}")
        return each(lambda name: task_of(name).name, sheet.column("format"))
    tasks = np.full(len(sheet), None)
    # Where two tasks could have written a row, the one with more of its marks there did.
    for task in sorted(TASKS.values(), key=lambda task: len(task.marks)):
        if all(map(sheet.has, task.marks)):
            tasks[~missing(sheet.column(task.marks[0]))] = task.name
    if (unknown := pd.isna(tasks)).any():
        place = sheet.place(int(unknown.argmax()))
        marks = dict.fromkeys(task.marks[0] for task in TASKS.values())
        raise InputError(f"{place}: a row of a log needs one of {listing(marks)}")
    return tasks


def _inferred(rows: pd.DataFrame, task: str) -> pd.DataFrame:
    """One condition's rows with its definition, as far as their values tell it."""
    fitting = (
        name
        for name, declared in reversed(dict(TASKS[task].formats).items())
        if all(rows[column].notna().to_numpy().any() for column in declared.filled)
    )
    kind, standard_id, scale = next(fitting), SAME_AS_TEST, "linear"
    if "answers" in TASKS[task].columns:
        kind, scale = rows["answers"], rows["fit_axis"]
        decided = rows["response"].notna() & (rows["response"] != "undecided")
        scorable = rows.loc[decided & (rows["level"] != rows["standard"]), "correct"]
        standard_id = "other" if len(scorable) and scorable.isna().all() else SAME_AS_TEST
    ids = {"stimulus_id": "unknown", "presentation_id": "unknown", "standard_id": standard_id}
    return rows.assign(format=kind, axis="Level", axis_scale=scale, blank_level=0.0, **ids)


def _chosen(
    logs: Sequence[pd.DataFrame], method: Method, choices: Choices, notes: list[str]
) -> pd.DataFrame:
    """Apply --where and --map to our logs, whose columns already have their roles."""
    trials = pd.concat([log for log in logs if len(log)] or logs[:1], ignore_index=True)
    identity = ["subject", "session", "mode", "trial_id", "attempt", "onset", "response_time"]
    if len(logs) > 1 and trials.duplicated(identity).any():
        raise InputError("a log is given twice, which would count its trials twice")
    if choices.columns or choices.derive or set(choices.maps) - {"response"}:
        raise InputError(
            "a psybooth log takes no --column or --derive, and --map only for response"
        )
    read = (name for each in method.roles.layouts for names in each.values() for name in names)
    trials = with_previous(trials, [*choices.by, *choices.where, *read])
    [sheet] = keep_where([from_frame(trials)], choices.where, notes)
    trials = trials.iloc[sheet.kept]
    if choices.maps:
        changed = mapped(sheet.column("response"), "response", choices.maps["response"])
        gone = missing(changed) & ~missing(sheet.column("response"))
        leave_out(sheet, gone, "with no value for response", notes)
        trials, changed = trials.loc[~gone], changed[~gone]
        values = each(lambda text: text if np.isnan(number(text)) else number(text), changed)
        before, trials = trials["response"], trials.assign(response=values)
        if "alternative" in trials:
            trials["correct"] = 1.0 * (trials["response"] == trials["alternative"])
        elif "correct" in trials:
            # Of two answers that can be right or wrong, the other one is now given.
            trials["correct"] = (trials["correct"] - (trials["response"] != before)).abs()
    return trials
