"""Other programs' tables, turned into the columns that a method takes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..contract import Method
from ..errors import InputError
from . import groups, layouts, marked, psychopy_files
from .cells import each, meaning, missing, number, numbers
from .choices import Choices
from .columns import PLACE, place
from .derived import with_derived
from .forms import OUTCOMES, WHOLE, in_basic_roles, with_tallied_rows
from .layouts import TEXT_ROLES
from .ratings import check_ratings
from .selection import keep_where, leave_out, note_lookalikes, split
from .sheets import Sheet, listing, name_key
from .unused import pooled_files, pooling_notes

_ANSWERED_ERRORS = 0.1
_KEY_PRESSED = re.compile("response|keypress|.*keys")


@dataclass(frozen=True)
class RoleTables:
    groups: list[tuple[dict[str, str], pd.DataFrame]]
    """Each group's labels, and its rows with a column for each role."""
    observer: str | None
    """The label that tells observers apart, where there are several."""
    listed: dict[str, list[str]]
    """The values of each label, in the order in which the table first has them."""
    sessions: dict[str, list[tuple[dict[str, str], pd.DataFrame]]]
    """The groups of each session, if one observer's table has a column for that."""


def role_tables(
    sheets: Sequence[Sheet], method: Method, choices: Choices, notes: list[str]
) -> RoleTables:
    """A table for each observer and group of --by. What was left out is added to `notes`."""
    named = [*choices.where, *choices.by, *choices.named_columns, choices.observer or ""]
    asked = set(map(name_key, filter(None, named)))
    read = [
        _roles(sheet, method, choices, notes) for sheet in _selected(sheets, choices, asked, notes)
    ]
    if not any(len(table) for _, table, _ in read):
        raise InputError(" ".join([f"{sheets[0].path}: no usable rows.", *notes]))
    sheets, tables, columns = zip(*(each for each in read if len(each[1])), strict=True)
    marked.refuse_unasked_pooling(sheets, asked)
    for sheet, table in zip(sheets, tables, strict=True):
        if set(table) != set(tables[0]):
            raise InputError(
                f"{sheets[0].source} has {listing(tables[0])} but {sheet.source} has"
                f" {listing(table)}; fit them apart"
            )
    whole = tables[0] if len(tables) == 1 else pd.concat(tables)
    whole.index = _places(sheets)
    if "signal" in method.roles.names:
        role = "response" if "response" in whole else "rating"
        explained = {meaning(new) for _, new in choices.maps.get(role, [])}
        check_ratings(whole[role].to_numpy(), role, explained, lambda row: place(whole, row))

    used = {name_key(name) for name in [*columns[0], *choices.named_columns, *choices.derive]}
    observer = choices.observer or groups.observer_column(sheets, whole, used)
    used |= {name_key(name) for name in [*choices.by, *choices.where, observer or ""]}
    by, observer = _apart(sheets, choices, observer)
    keys = {name: groups.labels(sheets, name) for name in by}
    if not (choices.pool_observers or "file" in asked):
        notes += pooled_files(sheets, list(keys.values()))
    notes += pooling_notes(sheets, whole, list(keys.values()), used)
    for name, labels in (keys | {r: whole[r].to_numpy() for r in TEXT_ROLES if r in whole}).items():
        note_lookalikes(name, pd.unique(labels), notes)
    listed = {name: pd.unique(labels).tolist() for name, labels in keys.items()}
    sessions: dict[str, list] = {}
    if by and observer is None and (column := groups.session_column(sheets, used)):
        for labels, rows in split(whole, keys | {column: groups.labels(sheets, column)}):
            sessions.setdefault(labels.pop(column), []).append((labels, rows))
    return RoleTables(list(split(whole, keys, method.most_groups)), observer, listed, sessions)


def _places(sheets: Sequence[Sheet]) -> pd.MultiIndex:
    """An index that tells each row's file and line."""
    sources = np.array([f"{sheet.source}, {sheet.row_word}" for sheet in sheets], object)
    source, names = pd.factorize(sources)
    line, lines = pd.factorize(np.concatenate([sheet.numbers for sheet in sheets]))
    codes = [source.repeat([len(sheet) for sheet in sheets]), line]
    return pd.MultiIndex([names, lines], codes, names=PLACE, verify_integrity=False)


def _apart(
    sheets: Sequence[Sheet], choices: Choices, observer: str | None
) -> tuple[list[str], str | None]:
    """The columns whose values are fitted apart, and which of them names the observers."""
    if observer is None or choices.pool_observers or len(set(groups.labels(sheets, observer))) < 2:
        return choices.by, None
    groups.require_observers(sheets, observer)
    for name in choices.by:
        if name_key(name) == name_key(observer):
            return choices.by, name
    return [observer, *choices.by], observer


def _selected(
    sheets: Sequence[Sheet], choices: Choices, asked: set[str], notes: list[str]
) -> list[Sheet]:
    """The rows that the user wants, with the columns that they derive."""
    if not any(map(len, sheets)):
        raise InputError(f"{sheets[0].source}: no rows below the header")
    sheets = [_with_loops(marked.without_totals(sheet, notes)) for sheet in sheets]
    # Rows of other screens may hold anything, so they go before a column is worked out.
    derived = set(map(name_key, choices.derive))
    later = {name: values for name, values in choices.where.items() if name_key(name) in derived}
    sheets = keep_where(sheets, {k: v for k, v in choices.where.items() if k not in later}, notes)
    sheets = [marked.without_marked_rows(sheet, asked, notes) for sheet in sheets]
    sheets = with_derived(sheets, choices.derive, choices.decimal)
    return [sheet for sheet in keep_where(sheets, later, notes) if len(sheet)]


def _with_loops(sheet: Sheet) -> Sheet:
    loops = psychopy_files.loop_of_rows(sheet.header, lambda name: ~missing(sheet.column(name)))
    return sheet if loops is None or sheet.has("loop") else sheet.with_column("loop", loops)


def _roles(
    sheet: Sheet, method: Method, choices: Choices, notes: list[str]
) -> tuple[Sheet, pd.DataFrame, list[str]]:
    """The usable rows of a sheet, their values by role, and the columns that gave them."""
    names = layouts.match(method.roles, sheet.header, choices)
    if names is None:
        raise layouts.missing_columns(sheet, method, choices)
    if unused := set(choices.maps) - set(names):
        raise InputError(
            f"{sheet.source}: --map names {listing(unused)}, but the roles here are"
            f" {listing(names)}"
        )

    if not any(role.startswith("n_") for role in names):
        sheet = with_tallied_rows(sheet, names, [*choices.by, *choices.where], notes)
    texts = {r: mapped(sheet.column(name), r, choices.maps.get(r, [])) for r, name in names.items()}
    if "level" in texts and "signal" in method.roles.names and not missing(texts["level"]).all():
        # Many programs log no level on a noise trial.
        texts["level"] = np.where(missing(texts["level"]) & _noise(texts), "0", texts["level"])
    gaps = {role: missing(column) for role, column in texts.items()}
    gaps = {
        role: gap for role, gap in gaps.items() if not (role in method.roles.optional and gap.all())
    }
    empty = np.logical_and.reduce(list(gaps.values()))
    leave_out(sheet, empty, "that held no trial", notes)
    for role, gap in gaps.items():
        # A row with no standard is one of detection.
        if role not in ("standard", *method.roles.lenient):
            leave_out(sheet, gap & ~empty, f"with no value for {names[role]}", notes)
            empty = empty | gap
    if "correct" in names and "correct" not in method.roles.lenient:
        late = _unanswered(sheet, texts["correct"]) & ~empty
        leave_out(sheet, late, "that were scored wrong because no answer came", notes)
        empty = empty | late
    sheet = sheet.only(~empty)
    values = {
        role: _values(sheet, method, role, names[role], texts[role][~empty], choices)
        for role in gaps
    }
    return *in_basic_roles(sheet, pd.DataFrame(values)), list(names.values())


def _unanswered(sheet: Sheet, scores: NDArray) -> NDArray:
    """Trials that timed out. Where waiting is an answer, it is sometimes right, or nearly the
    only way to be wrong."""
    names = [n for n in sheet.names if _KEY_PRESSED.fullmatch(name_key(n)) and sheet.has_once(n)]
    if not names:
        return np.zeros(len(sheet), bool)
    # Instructions and breaks have keys of their own.
    scored, wrong = ~missing(scores), each(meaning, scores) == meaning("0")
    none = min((missing(sheet.column(n)) & scored for n in names), key=np.sum)
    is_an_answer = (none & ~wrong).any() or (wrong & ~none).sum() < _ANSWERED_ERRORS * wrong.sum()
    return none & (not is_an_answer)


def _noise(texts: dict[str, NDArray]) -> NDArray | bool:
    if "outcome" in texts:
        return each(lambda word: OUTCOMES.get(name_key(word), [1])[0] == 0, texts["outcome"], bool)
    return "signal" in texts and each(number, texts["signal"], float) == 0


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
    if role in method.roles.lenient:
        values = each(number, texts, float)
        scored = np.isin(values, (0, 1))
        if scored.any() and (wrong := ~scored & ~missing(texts)).any():
            raise _unknown_code(sheet, role, name, texts, int(wrong.argmax()), "1 or 0")
        return np.where(scored, values, np.nan)
    if role in method.roles.codes:
        codes, sense = method.roles.codes[role]
        allowed = {meaning(code): int(code) if code.isdigit() else code for code in codes}
        wrong = each(lambda text: meaning(text) not in allowed, texts, bool)
        if wrong.any():
            raise _unknown_code(sheet, role, name, texts, int(wrong.argmax()), sense)
        return each(lambda text: allowed[meaning(text)], texts, type(allowed[meaning(codes[0])]))
    if role == "outcome":
        if (wrong := each(lambda word: name_key(word) not in OUTCOMES, texts, bool)).any():
            sense = "hit, miss, false alarm or correct rejection"
            raise _unknown_code(sheet, role, name, texts, int(wrong.argmax()), sense)
        return texts
    if role in TEXT_ROLES:
        return texts
    if role in WHOLE:
        signed = each(lambda text: text.endswith("%"), texts, bool)
        bare = each(lambda text: text[:-1].strip() if text.endswith("%") else text, texts)
        return numbers(sheet, name, bare, choices.decimal) / np.where(signed, 100 / WHOLE[role], 1)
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
        f" --map {role}:OLD=NEW, leave its rows out with --map {role}:OLD=, or take"
        " another column with --column ROLE=NAME."
    )
