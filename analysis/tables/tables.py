"""Other programs' tables, turned into the columns that a method takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..contract import Method
from ..errors import InputError
from . import layouts
from .cells import each, meaning, missing, number, numbers
from .choices import Choices
from .layouts import TEXT_ROLES
from .selection import keep_where, leave_out, note_lookalikes, split
from .sheets import Sheet, listing, name_key

_SUMMARIES = {"total", "totals", "sum", "grandtotal", "mean", "average"}
_DIVIDERS = {"obs", "observer", "subj", "subject", "participant", "condition", "cond", "task"}
_DIVIDERS |= {"case"}


def role_tables(
    sheets: Sequence[Sheet], method: Method, choices: Choices, notes: list[str]
) -> list[tuple[dict[str, str], pd.DataFrame]]:
    """One table of roles for each group of --by. What was left out is added to `notes`."""
    _refuse_unasked_pooling_of_sheets(sheets, choices)
    if not any(map(len, sheets)):
        raise InputError(f"{sheets[0].source}: no rows below the header")
    sheets = [_without_summary_rows(sheet, notes) for sheet in sheets]
    read = [
        _roles(_without_marked_rows(sheet, choices, notes), method, choices, notes)
        for sheet in keep_where(sheets, choices.where, notes)
        if len(sheet)
    ]
    sheets = [sheet for sheet, _ in read if len(sheet)]
    tables = [table for _, table in read if len(table)]
    if not tables:
        raise InputError(" ".join(["no usable rows.", *notes]))
    for sheet, table in zip(sheets, tables, strict=True):
        if set(table) != set(tables[0]):
            raise InputError(
                f"{sheets[0].source} has {listing(tables[0])} but {sheet.source} has"
                f" {listing(table)}; fit them apart"
            )
    whole = pd.concat(tables, ignore_index=True)
    if "signal" in method.roles.names:
        _refuse_two_ratings(whole, sheets[0], choices)
    _note_pooling(sheets, choices, list(whole), notes)
    keys = {name: np.concatenate([sheet.column(name) for sheet in sheets]) for name in choices.by}
    for name, labels in (keys | {r: whole[r].to_numpy() for r in TEXT_ROLES if r in whole}).items():
        note_lookalikes(name, pd.unique(labels), notes)
    return [(labels, rows.reset_index(drop=True)) for labels, rows in split(whole, keys)]


def missing_columns(
    source: object, method: Method, header: Sequence[str], named: Mapping[str, str]
) -> InputError:
    """The error for a header that fits no layout."""
    keys = {name_key(name) for name in header}
    absent = [name for name in named.values() if name_key(name) not in keys]
    problem = f"no column {absent[0]!r}" if absent else f"{method.name} needs {method.roles}"
    return InputError(
        f"{source}: {problem}. Its columns seem to be {listing(map(repr, header), 40)}. Say which"
        " column has which role with --column ROLE=NAME, or ROLE=1, 2, … if there is no header."
        " Text files must be UTF-8, and workbooks .xlsx."
    )


def _roles(
    sheet: Sheet, method: Method, choices: Choices, notes: list[str]
) -> tuple[Sheet, pd.DataFrame]:
    """The usable rows of a sheet, and their values by role."""
    names = layouts.match(method.roles, sheet.header, choices.columns)
    if names is None:
        raise missing_columns(sheet.source, method, sheet.header, choices.columns)
    if unused := set(choices.maps) - set(names):
        raise InputError(f"--map names {listing(unused)}, but the roles here are {listing(names)}")

    texts = {r: mapped(sheet.column(name), r, choices.maps.get(r, [])) for r, name in names.items()}
    if "level" in texts and "signal" in method.roles.names:
        # Many programs log no level on a noise trial.
        noise = each(number, texts["signal"], float) == 0 if "signal" in texts else False
        if not missing(texts["level"]).all():
            texts["level"] = np.where(missing(texts["level"]) & noise, "0", texts["level"])
    gaps = {role: missing(column) for role, column in texts.items()}
    gaps = {
        role: gap for role, gap in gaps.items() if not (role in method.roles.optional and gap.all())
    }
    empty = np.logical_and.reduce(list(gaps.values()))
    leave_out(sheet, empty, "that held no trial", notes)
    for role, gap in gaps.items():
        # A row with no standard is one of detection.
        if role != "standard":
            leave_out(sheet, gap & ~empty, f"with no value for {names[role]}", notes)
            empty = empty | gap
    sheet = sheet.only(~empty)
    values = {
        role: _values(sheet, method, role, names[role], texts[role][~empty], choices)
        for role in gaps
    }
    return sheet, pd.DataFrame(values)


def mapped(texts: NDArray, role: str, changes: Sequence[tuple[str, str]]) -> NDArray:
    if not changes:
        return texts
    exact: dict[str, str] = {}
    for old, new in changes:
        if exact.setdefault(old, new) != new:
            raise InputError(f"--map gives {role} {old!r} two new values")
    loose = {meaning(old): new for old, new in changes}
    changed = each(lambda text: exact.get(text, loose.get(meaning(text), text)), texts)
    given = ~missing(changed)
    before, after = (set(map(meaning, pd.unique(column[given]))) for column in (texts, changed))
    if len(after) == 1 < len(before):
        raise InputError(
            f"--map turns every {role} ({listing(pd.unique(texts[given]))}) into"
            f" {changed[given][0]}; map each value to its own meaning"
        )
    return changed


def _values(
    sheet: Sheet, method: Method, role: str, name: str, texts: NDArray, choices: Choices
) -> NDArray:
    if role in method.roles.codes:
        codes, sense = method.roles.codes[role]
        allowed = {meaning(code): int(code) if code.isdigit() else code for code in codes}
        wrong = each(lambda text: meaning(text) not in allowed, texts, bool)
        if wrong.any():
            raise _unknown_code(sheet, role, name, texts, int(wrong.argmax()), sense)
        return each(lambda text: allowed[meaning(text)], texts, type(allowed[meaning(codes[0])]))
    if role in TEXT_ROLES:
        return texts
    if role == "response" and (words := np.isnan(each(number, texts, float))).any():
        sense = "1 (yes) or 0 (no), or a rating that rises with confidence in a signal"
        raise _unknown_code(sheet, role, name, texts, int(words.argmax()), sense)
    counts = role.startswith("n_")
    values = numbers(sheet, name, texts, choices.decimal, counts)
    if counts and (wrong := (values < 0) | (values % 1 != 0)).any():
        row = int(wrong.argmax())
        raise InputError(f"{sheet.place(row)}: {name} is {texts[row]}, not a count of trials")
    return values


def _unknown_code(
    sheet: Sheet, role: str, name: str, texts: NDArray, row: int, sense: str
) -> InputError:
    return InputError(
        f"{sheet.place(row)}: {name} is {texts[row][:60]!r}, but {role} must be {sense}. The column"
        f" holds {listing(sorted(pd.unique(texts)))}. Say what each value means with"
        f" --map {role}:OLD=NEW, or take another column with --column ROLE=NAME."
    )


def _refuse_two_ratings(table: pd.DataFrame, sheet: Sheet, choices: Choices) -> None:
    """Two answers other than 0 and 1 are key codes, and "yes" may be the lower one."""
    if "response" in table and "response" not in choices.maps:
        answers = sorted(table["response"].unique())
        if len(answers) == 2 and answers != [0, 1]:
            low, high = (f"{answer:g}" for answer in answers)
            raise InputError(
                f"{sheet.source}: the responses are {low} and {high}, and either could mean yes."
                f" Say which, such as with --map response:{low}=1 --map response:{high}=0."
            )


def _without_summary_rows(sheet: Sheet, notes: list[str]) -> Sheet:
    """Drop the last row if it is labelled as a total, a word that its column has nowhere else."""
    for position, cell in enumerate(sheet.cells.iloc[-1] if len(sheet) > 1 else []):
        if isinstance(cell, str) and name_key(cell) in _SUMMARIES:
            labelled = (sheet.cells.iloc[:, position] == cell).to_numpy(bool, na_value=False)
            if labelled.sum() == 1:
                above = leave_out(sheet, labelled, f"labelled {cell.strip()!r}", notes)
                return _without_summary_rows(above, notes)
    return sheet


def _without_marked_rows(sheet: Sheet, choices: Choices, notes: list[str]) -> Sheet:
    """Honour the two marks of our own logs, which a table cut from one may still have."""
    asked = set(map(name_key, [*choices.where, *choices.by, *choices.columns.values()]))
    if sheet.has("practice") and "practice" not in asked:
        marks = each(number, sheet.column("practice"), float)
        if np.isin(marks[~np.isnan(marks)], (0, 1)).all():
            sheet = leave_out(sheet, marks == 1, "marked as practice", notes)
    if sheet.has("excluded_reason") and "excludedreason" not in asked:
        excluded = ~missing(sheet.column("excluded_reason"))
        sheet = leave_out(sheet, excluded, "with an excluded_reason", notes)
    return sheet


def _refuse_unasked_pooling_of_sheets(sheets: Sequence[Sheet], choices: Choices) -> None:
    if "sheet" in map(name_key, [*choices.by, *choices.where]):
        return
    books = [sheet.source.rpartition(", sheet ")[0] for sheet in sheets]
    for book in filter(None, books):
        if books.count(book) > 1:
            names = (s.constants["sheet"] for s, b in zip(sheets, books, strict=True) if b == book)
            raise InputError(
                f"{book}: several sheets hold data ({listing(names)}). Fit them apart with"
                " --by sheet, or pick those to pool with --where sheet=NAME."
            )


def _note_pooling(
    sheets: Sequence[Sheet], choices: Choices, roles: Sequence[str], notes: list[str]
) -> None:
    if choices.by:
        return
    asked = {name_key(name) for name in [*choices.where, *choices.columns.values(), *roles]}
    for name in dict.fromkeys(
        name for name in sheets[0].header if sheets[0].header.count(name) < 2
    ):
        if name_key(name) in _DIVIDERS - asked:
            values = {text for sheet in sheets if sheet.has(name) for text in sheet.column(name)}
            if len(values) > 1:
                notes.append(
                    f"Rows with {len(values)} different values of {name} were pooled;"
                    f" --by {name} fits them apart."
                )
