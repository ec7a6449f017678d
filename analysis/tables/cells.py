"""What the text in a cell stands for: nothing, a number, or a value that the user named."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .sheets import Numeral, Sheet

_NOTHING = {"", "n/a", "na", "nan", "none", "null", "[]", "--"}
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}(%s[0-9]{3})+"
# "1 250,5" and "1,250.5" can be read in only one way.
_CLEARLY_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(((?P<space> )[0-9]{3})+([.,][0-9]+)?"
    r"|(?P<mark>[.,])[0-9]{3}((?P=mark)[0-9]{3})*(?!(?P=mark))[.,][0-9]+)"
)


def each(function: Callable[[str], Any], texts: NDArray, kind: type = object) -> NDArray:
    """Apply a function once to each distinct text."""
    codes, distinct = pd.factorize(texts)
    return np.array([function(text) for text in distinct.tolist()], dtype=kind)[codes]


def missing(texts: NDArray) -> NDArray:
    return each(lambda text: text.casefold() in _NOTHING, texts, bool)


def _plain(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    if grouped := _CLEARLY_GROUPED.fullmatch(plain):
        return plain.replace(grouped["space"] or grouped["mark"], "")
    return _TRUTH.get(plain, plain)


def number(text: str) -> float:
    """The value of a text with a decimal point or comma; NaN if it is no number."""
    plain = _plain(text)
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else np.nan


def meaning(text: str) -> float | str:
    """Equal for texts that say the same, such as "2" and "2.0", or "Left" and "left"."""
    value = number(text)
    return _plain(text) if np.isnan(value) else value


def numbers(
    sheet: Sheet, name: str, texts: NDArray, decimal: str | None = None, counts: bool = False
) -> NDArray:
    """A column as floats, NaN where it is empty. "1,250" is read only if its sense is clear."""
    stored = np.zeros(len(texts), bool)
    if Numeral in set(map(type, texts)):
        stored = np.array([type(text) is Numeral for text in texts], bool)
    values = np.empty(len(texts))
    if not stored.all():
        values = _written_numbers(sheet, name, np.where(stored, "", texts), decimal, counts)
    values[stored] = each(float, texts[stored], float)
    if (endless := np.isinf(values)).any():
        raise InputError(f"{sheet.place(int(endless.argmax()))}: {name} is infinite")
    return values


def _written_numbers(
    sheet: Sheet, name: str, texts: NDArray, decimal: str | None, counts: bool
) -> NDArray:
    written = texts
    grouping = {".": ",", ",": "."}[decimal or _decimal_mark(sheet, name, texts, counts)]
    grouped = re.compile(_THOUSANDS % re.escape(grouping) + r"([.,][0-9]*)?")
    if decimal:
        texts = each(lambda t: t.replace(grouping, "") if grouped.fullmatch(t) else t, texts)
    values = each(number, texts, float)
    wrong = np.isnan(values) & ~missing(texts)
    if decimal:
        wrong |= each(lambda text: grouping in text, texts, bool)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{sheet.place(row)}: {name} is {written[row][:60]!r}, not a number")
    return values


def _decimal_mark(sheet: Sheet, name: str, texts: NDArray, counts: bool) -> str:
    """The column's own decimal mark. A mark before exactly three digits proves nothing."""
    found = [text for text in map(_plain, pd.unique(texts)) if _NUMBER.fullmatch(text)]

    def split(mark: str) -> tuple[list[str], bool]:
        marked = [text for text in found if mark in text]
        unclear = [text for text in marked if re.fullmatch(_THOUSANDS % re.escape(mark), text)]
        return unclear, len(unclear) < len(marked)

    (unclear_commas, commas), (unclear_points, points) = split(","), split(".")
    # Among counts written as 500, "1.000" is hardly one trial.
    bare_counts = counts and any(text.isdigit() for text in found)
    unclear = unclear_commas * (points or not commas) + unclear_points * (commas or bare_counts)
    if unclear:
        row = int(np.argmax(each(_plain, texts) == unclear[0]))
        raise InputError(
            f"{sheet.place(row)}: in {name}, {unclear[0]!r} may have a decimal mark or a thousands"
            " separator; say which mark is the decimal one with --decimal , or --decimal ."
        )
    return "," if commas else "."
