"""From a text file, a workbook or a DataFrame to named columns of text."""

from __future__ import annotations

import csv
import io
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_CELLS = 30_000_000
HEADER_WITHIN = 100
WORKBOOKS = (".xlsx", ".xlsm")

Rows = list[tuple[int, list[str]]]
"""Each row's line number and cells."""
HeaderTest = Callable[[Sequence[str]], bool]


def name_key(name: str) -> str:
    """What is left of a column's name without case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def cell_text(cell: Any) -> str:
    if not isinstance(cell, str):
        if pd.api.types.is_scalar(cell) and pd.isna(cell):
            return ""
        return str(cell).removesuffix(".0")
    return unicodedata.normalize("NFC", cell).strip()


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are not yet interpreted."""

    source: str
    header: Sequence[str]
    cells: pd.DataFrame
    """Columns by position. The index is each row's place in the source."""
    row_word: str = "line"
    constants: dict[str, str] = field(default_factory=dict)
    """Extra columns with one value, which tell where the table came from."""

    def __len__(self) -> int:
        return len(self.cells)

    def has(self, name: str) -> bool:
        return bool(self._positions(name)) or name_key(name) in self.constants

    def column(self, name: str) -> NDArray:
        """The named column, as trimmed text."""
        positions = self._positions(name)
        if len(positions) > 1:
            raise InputError(f"{self.source}: two columns are named {name!r}; rename one")
        if positions:
            codes, cells = pd.factorize(self.cells.iloc[:, positions[0]], use_na_sentinel=False)
            return np.array([cell_text(cell) for cell in cells], dtype=object)[codes]
        if name_key(name) in self.constants:
            return np.full(len(self), self.constants[name_key(name)], dtype=object)
        raise InputError(f"{self.source}: no column {name!r}; it has {listing(self.header, 40)}")

    def only(self, keep: NDArray) -> Sheet:
        return replace(self, cells=self.cells.loc[keep])

    def place(self, row: int) -> str:
        return f"{self.source}, {self.row_word} {self.cells.index[row]}"

    def places(self, rows: NDArray) -> str:
        numbers = self.cells.index[rows]
        return f"{self.row_word}{'s' * (len(numbers) > 1)} {listing(numbers, 5)}"

    def _positions(self, name: str) -> list[int]:
        exact = [i for i, other in enumerate(self.header) if other == name]
        key = name_key(name)
        return exact or [i for i, other in enumerate(self.header) if key and name_key(other) == key]


def listing(items: Iterable[Any], most: int = 8) -> str:
    """A list short enough for a message."""
    shown = [str(item)[:60] for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + ", …" * (len(shown) > most)


def from_frame(frame: pd.DataFrame, source: str = "the table") -> Sheet:
    _check_length(source, len(frame))
    return Sheet(source, [cell_text(name) for name in frame.columns], frame, "row")


class NoHeaderError(InputError):
    """No row holds the wanted names. `rows` is the top of the file, split at its best."""

    def __init__(self, path: Path, rows: Rows) -> None:
        super().__init__(f"{path}: no header row with the expected columns")
        self.rows = [cells for _, cells in rows]


def read_sheets(path: Path, is_header: HeaderTest, *, numbered: bool = False) -> list[Sheet]:
    """The table below the first row that `is_header` accepts; from a workbook, one per sheet.

    The separator is the one that makes that row a header. With `numbered`, the file has no header,
    and its columns are called 1, 2 and so on.
    """
    content = read_bytes(path)
    if path.suffix.lower() in WORKBOOKS:
        return _workbook_sheets(path, content, is_header, numbered)
    return [text_sheet(path, content, is_header, numbered=numbered)]


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    _check_size(path, len(content))
    return content


def text_sheet(
    path: Path, content: bytes, is_header: HeaderTest, *, numbered: bool = False
) -> Sheet:
    # Bytes that are not UTF-8 stay distinct as escapes, so that two names never merge.
    text = content.decode("utf-8-sig", "backslashreplace")
    _check_length(path, max(map(text.count, "\r\n")) - HEADER_WITHIN)
    tops = []
    for separator in "\t;, ":
        # A quote opens a field under one separator and not under another, so lines are split alone.
        lines = enumerate(islice(io.StringIO(text, newline=None), HEADER_WITHIN))
        top = [row for at, line in lines for row in _split(path, line[:100_000], separator, at)]
        tops.append(top)
        if found := _header_in(top, is_header, numbered):
            line, header = found
            below = "".join(islice(io.StringIO(text, newline=None), line, None))
            rows = list(islice(_split(path, below, separator, line, strict=True), MAX_ROWS + 1))
            if separator in "\t ":
                rows = _without_row_names(header, rows)
            return _sheet(path, str(path), header, rows, "line", may_be_short=separator != " ")
    raise NoHeaderError(path, max(tops, key=_width))


def _split(
    path: Path, text: str, separator: str, before: int, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, without empty cells at their ends."""
    if separator == " ":
        text = text.replace("\t", " ")
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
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


def _without_row_names(header: list[str], rows: Rows) -> Rows:
    """R's write.table numbers the rows in a first column that the header leaves out."""
    if not rows or max(len(cells) for _, cells in rows) != len(header) + 1:
        return rows
    names = {cells[0] for _, cells in rows}
    if all(len(cells) == len(header) + 1 for _, cells in rows) and len(names) == len(rows):
        return [(line, cells[1:]) for line, cells in rows]
    return rows


def _sheet(
    path: Path, source: str, header: list[str], rows: Rows, row_word: str, may_be_short: bool = True
) -> Sheet:
    _check_length(source, len(rows), len(header))
    # Files joined end to end repeat their header.
    rows = [
        (line, cells)
        for line, cells in rows
        if header[-1] not in cells[-1] or [cell.strip("\ufeff ") for cell in cells] != header
    ]
    for line, cells in rows:
        # In a workbook a cell cannot slip into its neighbour's column.
        too_long = len(cells) > len(header) and row_word == "line"
        if too_long or (len(cells) < len(header) and not may_be_short):
            raise InputError(
                f"{source}, line {line}: {len(cells)} values under {len(header)} column names"
                f" ({listing(cells)}). Name every column, and with decimal commas separate the"
                " columns by semicolons or tabs."
            )
        cells[:] = (cells + [""] * len(header))[: len(header)]
    frame = pd.DataFrame(
        [cells for _, cells in rows],
        index=pd.Index([line for line, _ in rows]),
        columns=pd.RangeIndex(len(header)),
        dtype=object,
    )
    return Sheet(source, header, frame, row_word, {"file": path.name})


def _workbook_sheets(
    path: Path, content: bytes, is_header: HeaderTest, numbered: bool
) -> list[Sheet]:
    try:
        book = dict(_worksheets(path, content))
    except InputError:
        raise
    except Exception as error:  # openpyxl has no one type of error for a damaged file.
        raise InputError(f"{path}: not a readable Excel workbook ({error})") from error
    sheets, tops = [], []
    for name, rows in book.items():
        tops.append(rows[:HEADER_WITHIN])
        if found := _header_in(tops[-1], is_header, numbered):
            body = [row for row in rows if row[0] > found[0]]
            sheet = _sheet(path, f"{path}, sheet {name}", found[1], body, "row")
            sheets.append(replace(sheet, constants=sheet.constants | {"sheet": str(name)}))
    if not sheets:
        raise NoHeaderError(path, max(tops, key=_width))
    return sheets


def _worksheets(path: Path, content: bytes) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(path, sum(part.file_size for part in archive.infolist()))
    book: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for worksheet in book.worksheets:
        # The size that a sheet declares may be wrong, or that of its formatting.
        worksheet.reset_dimensions()
        rows, width = [], 0
        for number, values in enumerate(worksheet.values, 1):
            if cells := _trim(["" if value is None else cell_text(value) for value in values]):
                rows.append((number, cells))
                width = max(width, len(values))
                _check_length(path, len(rows), width)
        yield worksheet.title, rows


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")


def _check_length(source: object, rows: int, columns: int = 1) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(f"{source}: past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")
