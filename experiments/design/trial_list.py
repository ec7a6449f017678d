"""A lab's own list of trials: a table with a row for each."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import ImageFont

from ...analysis.errors import InputError
from ...stimuli.text import default_font
from ..config.mistakes import Mistake
from .levels import whole_if_it_is

if TYPE_CHECKING:
    from ...analysis.tables.sheets import Sheet

LIST_ROW = "list_row"
"""The log's column for a trial's row in its list, from 1."""
MOST_TRIED = 300
"""`check` draws so many different rows, and those with a column's least or greatest number."""
_EMPTY = ("", "n/a")
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True, eq=False)
class TrialList:
    name: str
    sheet: Sheet
    _read: dict[tuple[str, bool], list[Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, name: str, context: dict[str, Any], most: int) -> TrialList:
        """Once for each config."""
        from ...analysis.tables.spreadsheets import NoHeaderError, read_sheets

        if name not in (known := context.setdefault("lists", {})):
            try:
                sheet, *others = read_sheets(context.get("folder", Path()) / name, _is_header)
            except NoHeaderError:
                mend = "its first row must name the columns, such as level or position_deg.x"
                raise Mistake(f"{name} has no header; {mend}", "trials") from None
            except (InputError, OSError) as error:
                raise Mistake(str(error), "trials") from None
            if others:
                raise Mistake(f"{name} has several sheets with a table; keep one", "trials")
            if not 0 < len(sheet) <= most:
                raise Mistake(f"{name} has {len(sheet):,} rows; it needs 1 to {most:,}", "trials")
            known[name] = cls(name, sheet)
        return known[name]

    def __len__(self) -> int:
        return len(self.sheet)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.sheet.header)))

    def column_called(self, name: str) -> str | None:
        return next((each for each in self.columns if each.casefold() == name), None)

    def cells(self, column: str, numeric: bool) -> list[Any]:
        """`None` where one is empty."""
        from ...analysis.tables.cells import numbers

        if (column, numeric) not in self._read:
            try:
                texts = self.sheet.column(column)
                values = numbers(self.sheet, column, texts).tolist() if numeric else []
            except InputError as error:
                raise Mistake(str(error), "trials") from None
            cells = [None if value != value else whole_if_it_is(value) for value in values]
            words = (None if t.casefold() in _EMPTY else str(t) for t in texts.tolist())
            self._read[column, numeric] = cells if numeric else list(words)
        return self._read[column, numeric]

    def truths(self, column: str) -> list[Any]:
        """Of a setting that is on or off."""
        return [cell and _TRUTH.get(cell.casefold(), cell) for cell in self.cells(column, False)]

    def place(self, row: int) -> str:
        return f"{self.name}, {self.sheet.row_word} {self.sheet.numbers[row]}"

    def mistake(self, row: int, text: object) -> Mistake:
        return Mistake(f"{self.place(row)}: {text}", "trials")

    @cached_property
    def lines(self) -> list[str]:
        """The header and the rows with tabs between cells, as a session stores them."""
        columns = [self.sheet.column(name).tolist() for name in self.columns]
        return ["\t".join(row) for row in [self.columns, *zip(*columns, strict=True)]]

    @property
    def sha256(self) -> str:
        """Of its cells, so that saving it again changes nothing."""
        return hashlib.sha256("\n".join(self.lines).encode()).hexdigest()


def _is_header(names: Sequence[str]) -> bool:
    return any(names) and all(re.fullmatch(r"([^\W\d][\w.-]*)?", name.strip()) for name in names)


def spread(values: Sequence[Any], most: int) -> list[Any]:
    """Evenly, with the first and the last."""
    return [values[int(i)] for i in np.unique(np.linspace(0, len(values) - 1, most).round())]


def standing_for(rows: Sequence[int], columns: Sequence[Sequence[Any]]) -> list[int]:
    """Few rows that between them have every name, and each column's extremes."""
    different = list(_first_of_each(rows, lambda row: tuple(each[row] for each in columns)))
    found = set(spread(different, MOST_TRIED))
    for cells in columns if len(different) > MOST_TRIED else ():
        numeric = [row for row in different if type(cells[row]) in (int, float)]
        found |= {end(numeric, key=cells.__getitem__) for end in (min, max) if numeric}
        found |= set(_first_of_each(sorted({*different} - {*numeric}), cells.__getitem__))
    return sorted(found)


def widths(words: Sequence[str | None]) -> list[float | None]:
    """In the usual font. Words that are shown differ only in this, and in their letters."""
    font = ImageFont.truetype(default_font(), layout_engine=ImageFont.Layout.BASIC, size=100)
    known = {word: font.getlength(word) for word in set(words) if word}
    return [known[word] if word else None for word in words]


def with_every_letter(rows: Sequence[int], words: Sequence[str | None]) -> set[int]:
    return set({letter: row for row in rows for letter in words[row] or ""}.values())


def _first_of_each(rows: Sequence[int], key: Callable[[int], Any]) -> Iterator[int]:
    first: dict[Any, int] = {}
    for row in rows:
        first.setdefault(key(row), row)
    return iter(first.values())
