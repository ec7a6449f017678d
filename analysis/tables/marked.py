"""Rows that are not the experiment's trials: totals, practice, and those marked as excluded."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import each, missing, number
from .groups import FEW_VALUES
from .selection import leave_out
from .sheets import Sheet, listing, name_key

_SUMMARIES = {"total", "totals", "sum", "grandtotal", "mean", "average"}
_PRACTICE = re.compile(
    r"(is|trials?)?(prac|pract|practi[cs]e|warmup|übung)(trials?|blocks?|loop|phase|run)?[0-9]*"
)


def without_totals(sheet: Sheet, notes: list[str]) -> Sheet:
    """Drop the last row if it is labelled as a total, a word that its column has nowhere else."""
    for column in sheet.cells if len(sheet) > 1 else []:
        if isinstance(cell := column[sheet.kept[-1]], str) and name_key(cell) in _SUMMARIES:
            same = column.take(sheet.kept) == cell
            if (labelled := pd.Series(same).to_numpy(bool, na_value=False)).sum() == 1:
                above = leave_out(sheet, labelled, f"labelled {cell.strip()!r}", notes)
                return without_totals(above, notes)
    return sheet


def without_marked_rows(sheet: Sheet, asked: set[str], notes: list[str]) -> Sheet:
    """Columns that the user named, whose keys are in `asked`, are theirs to decide on."""
    for name in filter(sheet.has_once, sheet.names):
        if (key := name_key(name)) in asked or key == "file":
            continue
        if key == "excludedreason":
            sheet = leave_out(sheet, ~missing(sheet.column(name)), "with an excluded_reason", notes)
        elif _PRACTICE.fullmatch(key):
            marks = each(_as_mark, sheet.column(name), float)
            if np.isin(marks[~np.isnan(marks)], (0, 1)).all():
                sheet = leave_out(sheet, marks == 1, "marked as practice", notes)
        elif sheet.has_words(name) and any(map(_is_practice, sheet.values(name, FEW_VALUES))):
            practice = each(_is_practice, sheet.column(name), bool)
            sheet = leave_out(sheet, practice, f"that {name} calls practice", notes)
    return sheet


def _is_practice(text: str) -> bool:
    return bool(_PRACTICE.fullmatch(name_key(text)))


def _as_mark(text: str) -> float:
    return {"yes": 1, "no": 0}.get(text.casefold(), number(text))


def refuse_unasked_pooling(sheets: Sequence[Sheet], asked: set[str]) -> None:
    """One file's sheets, tables or loops are pooled only when the user says so."""
    for part in ("sheet", "table", "loop"):
        by_file: dict[str, dict[str, None]] = {}
        for sheet in sheets:
            if part not in asked and (part in sheet.constants or part in sheet.added):
                found = dict.fromkeys(pd.unique(sheet.column(part)))
                by_file.setdefault(sheet.path, {}).update(found)
        for path, names in by_file.items():
            if len(names) > 1:
                raise InputError(
                    f"{path}: several {part}s hold data ({listing(names, 40)}). Pick one or more"
                    f" with --where {part}=NAME, or fit them apart with --by {part}."
                )
