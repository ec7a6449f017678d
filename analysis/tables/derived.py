"""New columns from --derive, worked out by pandas' `eval`."""

from __future__ import annotations

import keyword
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .cells import each, missing, number, numbers
from .sheets import Sheet, cell_text, listing

_PARTS = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")|`(?P<quoted>[^`]*)`"""
    r"|(?<![\w.])(?P<name>[^\W\d][\w.]*+)(?!\s*\()"
)


def _column(part: re.Match[str]) -> str | None:
    name = part["quoted"] or part["name"]
    return None if part["name"] and keyword.iskeyword(name) else name


def inputs(expression: str) -> list[str]:
    """The columns that an expression reads."""
    return list(dict.fromkeys(filter(None, map(_column, _PARTS.finditer(expression)))))


def with_derived(sheet: Sheet, derive: Mapping[str, str], decimal: str | None) -> Sheet:
    for name, expression in derive.items():
        sheet = sheet.with_column(name, _derived(sheet, name, expression, decimal))
    return sheet


def _derived(sheet: Sheet, name: str, expression: str, decimal: str | None) -> NDArray:
    """A row that lacks an input gets no value: a trial with no key is not a wrong answer."""
    texts = {column: sheet.column(column) for column in inputs(expression)}
    complete = np.ones(len(sheet), bool)
    for column in texts.values():
        complete &= ~missing(column)
    result, rows = np.full(len(sheet), "", dtype=object), sheet.only(complete)
    if not len(rows):
        return result
    # As everywhere in a table, "Left" and "left" are one value.
    quoted = (part["text"][1:-1] for part in _PARTS.finditer(expression) if part["text"])
    spellings = {text.casefold(): text for text in quoted}
    aliases = {column: f"column_{i}" for i, column in enumerate(texts)}
    values = {
        aliases[column]: _typed(rows, column, cells[complete], spellings, decimal)
        for column, cells in texts.items()
    }
    held = "; ".join(f"{c} holds {listing(pd.unique(t[complete]))}" for c, t in texts.items())
    source = _PARTS.sub(lambda part: aliases.get(_column(part) or "", part[0]), expression)
    try:
        with np.errstate(all="ignore"):
            found: Any = pd.eval(source, engine="python", local_dict=values, global_dict={})
        found = np.broadcast_to(np.asarray(found), len(rows))
    except MemoryError:
        raise
    except Exception as error:  # An expression can fail in any way.
        raise InputError(
            f"{sheet.source}: cannot work out {name} = {expression}"
            f" ({getattr(error, 'msg', error)}). {held}".strip()
        ) from error
    if texts and found.dtype == bool and not found.any():
        raise InputError(f"{sheet.source}: {expression} is false in every row; {held}")
    if found.dtype.kind == "f" and not (finite := np.isfinite(found)).all():
        raise InputError(f"{rows.place(int(finite.argmin()))}: {expression} is not a finite number")
    # Adding 0 turns the −0 of "0 × −1" into 0.
    result[complete] = each(cell_text, found + 0 if found.dtype.kind in "bf" else found)
    return result


def _typed(
    sheet: Sheet, name: str, texts: NDArray, spellings: dict[str, str], decimal: str | None
) -> pd.Series:
    """Numbers where the cells are numbers, and words in one spelling each."""
    words = np.isnan(each(number, texts, float))
    values = numbers(sheet, name, np.where(words, "", texts), decimal)
    if not words.any():
        return pd.Series(values)
    spelled = each(lambda text: spellings.setdefault(text.casefold(), text), texts)
    return pd.Series(np.where(words, spelled, values), dtype=object)
