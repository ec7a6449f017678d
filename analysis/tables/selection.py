"""Keeping rows and splitting them into groups, with an account of what was left out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .cells import each, meaning, number
from .sheets import Sheet, listing

MAX_GROUPS = 1000
_NUMBER_IN_NAME = re.compile(r"((?:(?<=[= ])-)?[0-9]{1,18}(?:\.[0-9]+)?(?:e-[0-9]+)?)")


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def leave_out(sheet: Sheet, rows: NDArray, why: str, notes: list[str]) -> Sheet:
    if rows.any():
        count = counted(int(rows.sum()), "row")
        notes.append(f"{sheet.source}: left out {count} {why} ({sheet.places(rows)}).")
    return sheet.only(~rows)


def keep_where(
    sheets: Sequence[Sheet], where: Mapping[str, Sequence[str]], notes: list[str]
) -> list[Sheet]:
    """The rows that have one of the wanted values in each named column."""
    if not where:
        return list(sheets)
    keep = [np.ones(len(sheet), bool) for sheet in sheets]
    for name, wanted in where.items():
        columns = [sheet.column(name) for sheet in sheets]
        present = list(pd.unique(np.concatenate(columns)))
        note_lookalikes(name, present, notes)
        texts = set()
        for value in wanted:
            # Subjects "01" and "1" may both exist.
            same = [text for text in present if meaning(text) == meaning(value)]
            if not same:
                raise InputError(
                    f"{listing(dict.fromkeys(sheet.path for sheet in sheets))}: no row has"
                    f" {name} = {value!r}; it holds {listing(present)}"
                )
            texts.update([value] if value in same else same)
        for rows, column in zip(keep, columns, strict=True):
            rows &= each(texts.__contains__, column, bool)
    if dropped := sum(int((~rows).sum()) for rows in keep):
        if not any(rows.any() for rows in keep):
            raise InputError("no row meets all the --where conditions together")
        notes.append(f"Left out {counted(dropped, 'row')} that --where did not select.")
    return [sheet.only(rows) for sheet, rows in zip(sheets, keep, strict=True)]


def note_lookalikes(name: str, labels: Iterable[str], notes: list[str]) -> None:
    """Labels that differ only in case or spelling may be slips, or two observers' initials."""
    alike: dict[float | str, list[str]] = {}
    for label in labels:
        alike.setdefault(meaning(label.rstrip(".")), []).append(repr(label))
    for same in alike.values():
        if len(same) > 1:
            notes.append(f"In {name}, {listing(same)} look alike, but were taken as different.")


def natural(label: Any) -> tuple:
    """A sort key that puts 2 before 10, S2 before S10, and x=0.005 before x=0.01."""
    text = str(label)
    if not np.isnan(value := number(text)):
        return 0, value, text
    parts = _NUMBER_IN_NAME.split(text.casefold())
    return 1, [float(part) if i % 2 else part for i, part in enumerate(parts)], text


def split(
    table: pd.DataFrame, keys: Mapping[str, Any], most: int = MAX_GROUPS
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each combination of the keys' values, in natural order, with its rows."""
    if not keys:
        yield {}, table
        return
    columns = [np.asarray(key) for key in keys.values()]
    if len(table) and all((column == column[0]).all() for column in columns):
        # The usual case, and grouping would take longer than many fits do.
        yield dict(zip(keys, (column[:1].tolist()[0] for column in columns), strict=True)), table
        return
    groups: Any = table.groupby(columns, sort=False, dropna=False)
    if groups.ngroups > most:
        raise InputError(
            f"{listing(keys)} split the rows into {groups.ngroups:,} groups; the limit is {most:,}"
        )
    parts = [(dict(zip(keys, values, strict=True)), rows) for values, rows in groups]
    yield from sorted(parts, key=lambda part: [natural(value) for value in part[0].values()])
