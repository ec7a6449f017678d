"""New columns from --derive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .cells import each, missing, number, numbers
from .expressions import Expression, Matches
from .sheets import Sheet, cell_text, listing

_ALSO_WORDS = {"na", "Na", "none", "Nan", "Null"}
"""No program writes a missing value like this, and among words they are syllables or conditions."""


def inputs(expression: str) -> list[str]:
    """The columns that an expression reads."""
    return list(Expression.of(expression).columns.values())


def with_derived(
    sheets: Sequence[Sheet], derive: Mapping[str, str], decimal: str | None
) -> list[Sheet]:
    sheets = list(sheets)
    for name, text in derive.items():
        expression, matches = Expression.of(text), {}
        derived = [_derived(sheet, name, expression, decimal, matches) for sheet in sheets]
        # The two sides of such a comparison probably use different words.
        if never := [comparison for comparison, matched in matches.items() if not matched]:
            sources = listing(dict.fromkeys(sheet.source for sheet in sheets))
            raise InputError(
                f"{sources}: {never[0]} is false in every row; {_held(sheets, expression)}"
            )
        sheets = [sheet.with_column(name, own) for sheet, own in zip(sheets, derived, strict=True)]
    return sheets


def _derived(
    sheet: Sheet, name: str, expression: Expression, decimal: str | None, matches: Matches
) -> NDArray:
    """A row that lacks an input gets no value: a trial with no key is not a wrong answer."""
    texts = {column: sheet.column(column) for column in expression.columns.values()}
    complete = np.ones(len(sheet), bool)
    for column, cells in texts.items():
        complete &= ~_lacking(cells, list(expression.words_for(column)))
    result, rows = np.full(len(sheet), "", dtype=object), sheet.only(complete)
    if not len(rows):
        return result
    values = {column: _typed(rows, column, own[complete], decimal) for column, own in texts.items()}
    try:
        found = np.broadcast_to(expression.value(values, matches), len(rows))
    except InputError as error:
        raise InputError(
            f"{sheet.source}: cannot work out {name} = {expression.text} ({error})."
            f" {_held([rows], expression)}".strip()
        ) from None
    if found.dtype != object:
        if not (finite := np.isfinite(found)).all():
            place = rows.place(int(finite.argmin()))
            raise InputError(f"{place}: {expression.text} is not a finite number")
        # Adding 0 turns the −0 of "0 × −1" into 0.
        found = found + 0
    result[complete] = each(cell_text, found)
    return result


def _lacking(texts: NDArray, named: Sequence[str]) -> NDArray:
    """A word that the expression names is a value, whatever it looks like."""
    lacking, folded = missing(texts), {word.casefold() for word in named}
    if np.isnan(each(number, texts[~lacking], float)).any():
        lacking &= ~each(_ALSO_WORDS.__contains__, texts, bool)
    return lacking & ~each(lambda text: text.casefold() in folded, texts, bool)


def _typed(sheet: Sheet, name: str, texts: NDArray, decimal: str | None) -> NDArray:
    """Numbers where the cells are numbers, and otherwise their words."""
    words = np.isnan(each(number, texts, float))
    values = numbers(sheet, name, np.where(words, "", texts), decimal)
    return np.where(words, texts, values) if words.any() else values


def _held(sheets: Sequence[Sheet], expression: Expression) -> str:
    columns = {
        name: pd.unique(np.concatenate([sheet.column(name) for sheet in sheets]))
        for name in expression.columns.values()
    }
    return "; ".join(f"{name} holds {listing(filter(None, own))}" for name, own in columns.items())
