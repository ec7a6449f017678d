"""BIDS's participants.tsv, whose columns are factors between observers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..tables.selection import note_lookalikes
from ..tables.sheets import listing, name_key
from ..tables.spreadsheets import NoHeaderError, read_bytes, text_sheet
from .format import MISSING

FILE, ID, GROUP = "participants.tsv", "participant_id", "group"
Participants = dict[str, dict[str, str]]
"""Each subject's cells by column. A cell with no value is empty."""


def read_participants(root: Path) -> Participants:
    if not (path := root / FILE).is_file() or not (content := read_bytes(path)).strip():
        return {}
    try:
        sheet = text_sheet(path, content, lambda header: name_key(ID) in map(name_key, header))
    except NoHeaderError as error:
        raise InputError(f"{path}: its first line must name the column {ID}") from error
    names = [name for name in sheet.header if name and name_key(name) != name_key(ID)]
    columns = {GROUP if name_key(n) == GROUP else n: sheet.column(n) for n in names}
    found: Participants = {}
    for row, label in enumerate(sheet.column(ID)):
        cells = {name: "" if own[row] == MISSING else own[row] for name, own in columns.items()}
        if label and found.setdefault(label.removeprefix("sub-"), cells) != cells:
            raise InputError(f"{sheet.place(row)}: {label} has an earlier row with other values")
    return found


def with_participants(
    trials: pd.DataFrame, root: Path, wanted: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    """Add the file's columns. A fault in it stops only an analysis that asks for one of them."""
    try:
        rows = read_participants(root)
    except InputError as error:
        if any(name.removeprefix("previous.") not in trials for name in wanted):
            raise
        notes.append(f"{FILE} was not used: {error}.")
        return trials
    names = {name for row in rows.values() for name in row} & {*wanted, GROUP} - {*trials}
    subjects = trials["subject"].tolist()
    return trials.assign(**{n: [rows.get(s, {}).get(n, "") for s in subjects] for n in names})


def usual_groups(trials: pd.DataFrame, notes: list[str]) -> list[str]:
    """Groups, such as patients and controls, are never averaged together unasked."""
    if GROUP not in trials or len(set(trials[GROUP]) - {""}) < 2:
        return []
    note_lookalikes(f"the {GROUP} of {FILE}", trials[GROUP].unique(), notes)
    if lacking := sorted(set(trials.loc[trials[GROUP] == "", "subject"])):
        notes.append(f"{FILE} gives no {GROUP} for {listing(lacking, 12)}; add it to include them.")
    return [GROUP]
