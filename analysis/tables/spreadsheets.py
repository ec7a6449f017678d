"""From a text file or a workbook to a sheet."""

from __future__ import annotations

import csv
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from . import psychopy_files
from .psychopy_files import Row
from .sheets import Sheet, cell_text, check_length, listing, name_key

MAX_BYTES = 200_000_000
HEADER_WITHIN = 100
WORKBOOKS = (".xlsx", ".xlsm")
CELLS_AT_ONCE = 200_000
"""Cells are held as Python's strings, at 60 bytes each, only this many at a time."""

Rows = list[Row]
HeaderTest = Callable[[Sequence[str]], bool]


class NoHeaderError(InputError):
    """No row holds the wanted names. `rows` is the top of the file, split at its best."""

    def __init__(self, path: Path, rows: Rows) -> None:
        super().__init__(f"{path}: no header row with the expected columns")
        self.rows = [cells for _, cells in rows]


def read_sheets(
    path: Path, is_header: HeaderTest, *, numbered: bool = False, notes: list[str] | None = None
) -> list[Sheet]:
    """The table below the first row that `is_header` accepts; from a workbook, one per sheet.

    The separator is the one that makes that row a header. With `numbered`, the file has no header,
    and its columns are called 1, 2 and so on.
    """
    content = read_bytes(path)
    if path.suffix.lower() in WORKBOOKS:
        return _workbook_sheets(path, content, is_header, numbered, [] if notes is None else notes)
    content = content and _as_utf8(path, content)
    if b"*** Header Start ***" in content[:100]:
        raise InputError(
            f"{path} is an E-Prime log, and not a table. Open the .edat file of the same name in"
            " E-DataAid (E-Recovery makes one from this log), and export it as tab-delimited text."
        )
    return [text_sheet(path, content, is_header, numbered=numbered)]


def _as_utf8(path: Path, content: bytes) -> bytes:
    from bs4 import UnicodeDammit

    # A byte-order mark decides, or else the first of these that fits. A guess by statistics
    # garbles short tables. Latin-1 at least keeps the bytes of any other encoding distinct.
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(
            f"{path} is a binary file of a kind that psybooth cannot read. It reads text tables"
            " such as CSV, and .xlsx, .json, .mat, .rda and .rds files. Export the table as one"
            " of those."
        )
    return text.encode()


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    check_size(path, len(content))
    return content


def text_sheet(
    path: Path, content: bytes, is_header: HeaderTest, *, numbered: bool = False
) -> Sheet:
    """A table in UTF-8. It is read line by line, so that a large one is never held twice."""

    def lines() -> Iterator[str]:
        # Bytes that are not UTF-8 stay distinct as escapes, so that two names never merge.
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "backslashreplace")

    check_length(path, max(map(content.count, b"\r\n")) - HEADER_WITHIN)
    first, tops = [line[:100_000] for line in islice(lines(), HEADER_WITHIN)], []
    for separator in "\t;, ":
        # A quote opens a field under one separator and not under another, so lines are split alone.
        top = [row for at, line in enumerate(first) for row in _split(path, [line], separator, at)]
        tops.append(top)
        if not (found := _header_in(top, is_header, numbered)):
            continue
        line, header = found

        def rows(line: int = line, separator: str = separator) -> Iterator[Row]:
            return _split(path, islice(lines(), line, None), separator, line, strict=True)

        below = rows()
        if separator in "\t " and _has_row_names(header, rows()):
            below = ((number, cells[1:]) for number, cells in below)
        kind = _Source(path, str(path), "line", may_be_short=separator != " ")
        return _sheet(kind, header, below, is_header)
    raise NoHeaderError(path, max(tops, key=_width))


def _split(
    path: Path, lines: Iterable[str], separator: str, before: int, strict: bool = False
) -> Iterator[Row]:
    """The rows that are not blank, without empty cells at their ends."""
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            if _trim(cells):
                yield before + reader.line_num, cells
    except csv.Error as error:
        line = before + reader.line_num
        raise InputError(f"{path}, line {line}: {error}; look for a stray quote") from error


def _trim(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _width(rows: Rows) -> float:
    return float(np.median([len(cells) for _, cells in rows])) if rows else 0


def _header_in(top: Rows, is_header: HeaderTest, numbered: bool) -> tuple[int, list[str]] | None:
    for line, cells in top:
        names = [str(i + 1) for i in range(len(cells))] if numbered else list(map(cell_text, cells))
        if is_header(names):
            return line - numbered, names
    return None


def _has_row_names(header: list[str], rows: Iterable[Row]) -> bool:
    """R's write.table numbers the rows in a first column that the header leaves out."""
    names = set()
    for _, cells in rows:
        if len(cells) != len(header) + 1 or cells[0] in names:
            return False
        names.add(cells[0])
    return True


@dataclass(frozen=True)
class _Source:
    path: Path
    name: str
    row_word: str
    may_be_short: bool = True
    typed: bool = False
    """Whether its cells know if they are numbers, as those of a workbook do."""


def _sheet(source: _Source, header: list[str], rows: Iterable[Row], is_header: HeaderTest) -> Sheet:
    constants = {}
    if psychopy_files.is_summary(header):
        rows, settings = psychopy_files.conditions_and_settings(rows)
        constants = {name_key(name): cell_text(value) for name, value in settings.items()}
        if is_header(names := psychopy_files.trial_columns(header)):
            header, rows = names, psychopy_files.single_trials(header, rows)
        else:
            rows = [(line, cells[: len(header)]) for line, cells in rows]
    numbers, chunks, fitted = [], [[] for _ in header], _under_header(source, header, rows)
    while batch := list(islice(fitted, CELLS_AT_ONCE // len(header) + 1)):
        numbers += [line for line, _ in batch]
        check_length(source.name, len(numbers), len(header))
        for chunk, cells in zip(chunks, zip(*(row for _, row in batch), strict=True), strict=True):
            chunk.append(cells if source.typed else pa.array(cells, pa.string()))
    cells = [
        pd.array(list(chain(*parts)), object)
        if source.typed
        else pd.arrays.ArrowExtensionArray(pa.chunked_array(parts, pa.string()))
        for parts in chunks
    ]
    constants["file"], kept, path = source.path.name, np.arange(len(numbers)), str(source.path)
    index = pd.Index(numbers)
    return Sheet(source.name, header, cells, index, kept, source.row_word, path, constants)


def _under_header(source: _Source, header: list[str], rows: Iterable[Row]) -> Iterator[Row]:
    """Rows with one cell for each name."""
    for line, cells in rows:
        # Files joined end to end repeat their header.
        if header[-1] in cells[-1] and [cell.strip("\ufeff ") for cell in cells] == header:
            continue
        if len(cells) != len(header):
            # In a workbook a cell cannot slip into its neighbour's column.
            too_long = len(cells) > len(header) and source.row_word == "line"
            if too_long or (len(cells) < len(header) and not source.may_be_short):
                raise InputError(
                    f"{source.name}, line {line}: {len(cells)} values under {len(header)} column"
                    f" names ({listing(cells)}). Name every column, and with decimal commas"
                    " separate the columns by semicolons or tabs."
                )
            cells = (cells + [""] * len(header))[: len(header)]
        yield line, cells


def _workbook_sheets(
    path: Path, content: bytes, is_header: HeaderTest, numbered: bool, notes: list[str]
) -> list[Sheet]:
    try:
        book = dict(_worksheets(path, content))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no one type of error for a damaged file.
        raise InputError(f"{path}: not a readable Excel workbook ({error})") from error
    sheets, tops, others = [], [], []
    for name, rows in book.items():
        tops.append(rows[:HEADER_WITHIN])
        if found := _header_in(tops[-1], is_header, numbered):
            body = [row for row in rows if row[0] > found[0]]
            source = _Source(path, f"{path}, sheet {name}", "row", typed=True)
            sheet = _sheet(source, found[1], body, is_header)
            sheets.append(replace(sheet, constants=sheet.constants | {"sheet": str(name)}))
        elif rows:
            others.append(name)
    if not sheets:
        raise NoHeaderError(path, max(tops, key=_width))
    if others:
        notes.append(f"{path}: left out the sheets that lack these columns ({listing(others)}).")
    return sheets


def _worksheets(path: Path, content: bytes) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(path, sum(part.file_size for part in archive.infolist()))
    book: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for worksheet in book.worksheets:
        # The size that a sheet declares may be wrong, or that of its formatting.
        worksheet.reset_dimensions()
        rows, width = [], 0
        for number, values in enumerate(worksheet.values, 1):
            if cells := _trim(["" if value is None else cell_text(value) for value in values]):
                rows.append((number, cells))
                width = max(width, len(values))
                check_length(path, len(rows), width)
        yield worksheet.title, rows


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
