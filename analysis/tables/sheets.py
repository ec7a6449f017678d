"""A table as named columns of text, which knows where each of its rows came from."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError

MAX_ROWS = 1_000_000
MAX_CELLS = 30_000_000
_LONGEST_SHOWN = 200


def name_key(name: str) -> str:
    """What is left of a column's name without case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


class Numeral(str):
    """The text of a cell that was stored as a number. No decimal mark of the user's applies."""

    __slots__ = ()


def cell_text(cell: Any) -> str:
    if isinstance(cell, Numeral):
        return cell
    if not isinstance(cell, str):
        if pd.api.types.is_scalar(cell) and pd.isna(cell):
            return ""
        text = str(cell).removesuffix(".0")
        return Numeral(text) if isinstance(cell, Real) and not isinstance(cell, bool) else text
    return unicodedata.normalize("NFC", cell).strip()


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are not yet interpreted."""

    source: str
    header: Sequence[str]
    cells: Sequence[Any]
    """An array of pandas for each column."""
    index: pd.Index
    """Each row's place in the source."""
    kept: NDArray
    """The positions of the rows that are still in. Leaving rows out copies no cells."""
    row_word: str = "line"
    path: str = ""
    constants: dict[str, str] = field(default_factory=dict)
    """Extra columns with one value, which tell where the table came from."""
    added: dict[str, NDArray] = field(default_factory=dict)
    """Columns that were worked out for the kept rows. They go before those of the source."""

    def __len__(self) -> int:
        return len(self.kept)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.header, *self.constants, *self.added])))

    @property
    def numbers(self) -> pd.Index:
        """Each row's place in the source."""
        return self.index[self.kept]

    def has(self, name: str) -> bool:
        key = name_key(name)
        return bool(self._positions(name)) or key in self.constants or key in self.added

    def has_once(self, name: str) -> bool:
        return self.has(name) and len(self._positions(name)) < 2

    def has_words(self, name: str) -> bool:
        """False only for a column that is stored as numbers."""
        positions = [] if name_key(name) in self.added else self._positions(name)
        return not (positions and self.cells[positions[0]].dtype.kind in "biuf")

    def column(self, name: str) -> NDArray:
        """The named column, as trimmed text."""
        if name_key(name) in self.added:
            return self.added[name_key(name)]
        positions = self._positions(name)
        if len(positions) > 1:
            raise InputError(f"{self.source}: two columns are named {name!r}; rename one")
        if positions:
            codes, cells = self._distinct(positions[0])
            return np.array([cell_text(cell) for cell in cells.tolist()], dtype=object)[codes]
        if name_key(name) in self.constants:
            return np.array([self.constants[name_key(name)]], dtype=object).repeat(len(self))
        raise InputError(f"{self.source}: no column {name!r}; it has {listing(self.header, 40)}")

    def values(self, name: str, most: int) -> list[str]:
        """A column's different values, up to one more than `most`. Quick where there are many."""
        if name_key(name) not in self.added and (positions := self._positions(name)):
            return self.values_at(positions[0], most)
        return list(pd.unique(self.column(name))[: most + 1])

    def values_at(self, position: int, most: int) -> list[str]:
        return [cell_text(cell) for cell in self._distinct(position)[1][: most + 1].tolist()]

    def with_column(self, name: str, texts: NDArray) -> Sheet:
        return replace(self, added=self.added | {name_key(name): texts})

    def only(self, keep: NDArray) -> Sheet:
        added = {name: texts[keep] for name, texts in self.added.items()}
        return replace(self, kept=self.kept[keep], added=added)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.row_word} {self.index[self.kept[row]]}"

    def places(self, rows: NDArray) -> str:
        numbers = self.numbers[rows].unique()
        return f"{self.row_word}{'s' * (len(numbers) > 1)} {listing(numbers, 5)}"

    def _distinct(self, position: int) -> tuple[NDArray, Any]:
        cells = self.cells[position].take(self.kept)
        try:
            return cells.factorize(use_na_sentinel=False)
        except TypeError:
            # Lists in cells, as jsPsych and PsychoPy leave in a DataFrame.
            return pd.factorize(np.array(list(map(str, cells)), dtype=object))

    def _positions(self, name: str) -> list[int]:
        exact = [i for i, other in enumerate(self.header) if other == name]
        key = name_key(name)
        return exact or [i for i, other in enumerate(self.header) if key and name_key(other) == key]


def listing(items: Iterable[Any], most: int = 8) -> str:
    """A list short enough for a message."""
    shown = [shortened(str(item)) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + ", …" * (len(shown) > most)


def shortened(text: str) -> str:
    """A name or a path stays whole. A longer text, as a stray cell may hold, ends after a word."""
    if len(text) <= _LONGEST_SHOWN:
        return text
    return f"{text[: _LONGEST_SHOWN + 1].rpartition(' ')[0] or text[:_LONGEST_SHOWN]} …"


def from_frame(frame: pd.DataFrame, source: str = "the table") -> Sheet:
    check_length(source, len(frame))
    header = [cell_text(name) for name in frame.columns]
    cells = [column.array for _, column in frame.items()]
    return Sheet(source, header, cells, frame.index, np.arange(len(frame)), "row", source)


def check_length(source: object, rows: int, columns: int = 1) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(f"{source}: past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")
