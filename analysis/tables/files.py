"""The tables in a file that fill a method's roles, or a message that says what the file holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import numpy as np
import pandas as pd

from ..contract import Method
from ..errors import InputError
from . import layouts
from .cells import number
from .choices import Choices
from .sheets import Sheet, from_frame, listing, shortened
from .spreadsheets import NoHeaderError, read_bytes, read_sheets
from .variables import LEFT_OUT, SUFFIXES, read_variables


def file_sheets(
    path: Path,
    method: Method,
    choices: Choices,
    notes: list[str],
    is_log: Callable[[Sequence[str]], bool],
) -> list[Sheet]:
    """A header fits one of the method's layouts, or `is_log` knows it as one of our own."""

    def is_header(names: Sequence[str]) -> bool:
        return is_log(names) or layouts.match(method.roles, names, choices) is not None

    if path.suffix.lower() in SUFFIXES:
        return _saved_tables(path, method, choices, notes)
    named = choices.named_columns
    numbered = bool(named) and all(map(str.isdigit, named))
    try:
        return read_sheets(path, is_header, numbered=numbered, notes=notes)
    except NoHeaderError as error:
        rows = error.rows
    if not rows:
        raise InputError(f"{path} is empty")
    width = max(map(len, rows))
    values = np.array([[number(cell) for cell in row] for row in rows if len(row) == width])
    # The indecision paper's table has seven rows and no header.
    paper = method.name == "indecision" and len(rows) == len(values) == 7
    if paper and method.roles.from_array and not np.isnan(values).any():
        return [from_frame(method.roles.from_array(values), str(path))]
    # A title above the header is narrow.
    header, *below = dropwhile(lambda row: 2 * len(row) <= width, rows)
    if not np.isnan([number(cell) for cell in header]).any():
        header, below = [str(i + 1) for i in range(width)], [header, *below]
    padded = [(row + [""] * width)[: len(header)] for row in below]
    top = from_frame(pd.DataFrame(padded, columns=pd.Index(header)), str(path))
    raise layouts.missing_columns(top, method, choices)


def _saved_tables(path: Path, method: Method, choices: Choices, notes: list[str]) -> list[Sheet]:
    """Tables that have the roles' names. Where there are several, nothing is taken by its shape."""
    tables = read_variables(path, read_bytes(path))
    sheets = {
        name: replace(
            from_frame(table, f"{path}, table {name}"),
            constants={"file": path.name, "table": name},
            path=str(path),
        )
        for name, table in tables.items()
    }
    wanted = choices.where.get("table", list(sheets))
    if "table" in choices.by or len(sheets) == 1 or "table" in choices.where:
        chosen = [_named(sheets[name], method, choices) for name in wanted if name in sheets]
    else:
        chosen = list(sheets.values())
    if found := [sheet for sheet in chosen if layouts.match(method.roles, sheet.names, choices)]:
        for sheet in found:
            if note := tables[sheet.constants["table"]].attrs.get(LEFT_OUT):
                notes.append(f"{sheet.source}: left out {note}.")
        return found
    if len(chosen) == 1:
        raise layouts.missing_columns(chosen[0], method, choices)
    listed = (
        f"\n  {shortened(name)}: {len(sheet):,} rows of {listing(sheet.header)}"
        for name, sheet in list(sheets.items())[:40]
    )
    raise InputError(f"{path}: pick one of its tables with --where table=NAME.{''.join(listed)}")


def _named(sheet: Sheet, method: Method, choices: Choices) -> Sheet:
    """A matrix in the order that another program fixes, such as psignifit, gets its names."""
    if method.roles.from_array and not choices.named_columns and sheet.header[0] == "1":
        with suppress(ValueError, TypeError):
            table = method.roles.from_array(np.array(sheet.cells, float).T)
            table = from_frame(table.set_axis(pd.RangeIndex(1, len(table) + 1)), sheet.source)
            return replace(table, constants=sheet.constants, path=sheet.path)
    return sheet
