"""The column that tells observers apart."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .cells import missing
from .sheets import Sheet, name_key

_PERSON = (
    "participant|part|ppt|ppn|ppnr|pp|subject|subj|sub|sbj|observer|obs|patient|person|rater|user"
    "|worker|prolific|animal|monkey|rat|proband|versuchsperson|vp|vpn|teilnehmer|sujet|sujeto"
)
_LABEL = "p?id|idx|index|n|nr|no|num|number|code|name|label|initials"
_KIND = "private|public|external|unique|anon|anonymous"
_OBSERVER_NAMES = [
    re.compile(rf"(?!part$)({_PERSON})s?(({_KIND})?({_LABEL}))?|({_LABEL})({_PERSON})"),
    re.compile("[ps]?id|s|ss|sn|name|initials|runid"),
]
"""Names that surely mean the observer, and names that do where a table has none of those."""
_SESSION_NAMES = re.compile(f"(session|sess|ses|day|visit|date)({_LABEL})?")
ANSWERS = ("value", "time", "response", "correct")
FEW_VALUES = 60
"""A column with more values than this is a measurement, and not a set of groups."""


def stimuli_of(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, [r for r in table if r not in ANSWERS and not r.startswith("n_")]]


def labels(sheets: Sequence[Sheet], name: str) -> NDArray:
    return np.concatenate([sheet.column(name) for sheet in sheets])


def observer_column(sheets: Sequence[Sheet], table: pd.DataFrame, used: set[str]) -> str | None:
    """The column that says who answered. `used` has the keys of those that fill roles."""
    for pattern in _OBSERVER_NAMES:
        names = [n for n in shared_columns(sheets, used) if pattern.fullmatch(name_key(n))]
        # An "ID" that goes with one stimulus numbers the stimuli or the rows.
        found = [n for n in names if not fixes(labels(sheets, n), numbered(stimuli_of(table)))]
        # Merged cells leave a name in one row of each observer.
        if not found and pattern is _OBSERVER_NAMES[0]:
            found = [n for n in names if 0 < missing(labels(sheets, n)).mean() < 1]
        if found := [n for n in found if not missing(labels(sheets, n)).any()] or found:
            return max(found, key=lambda name: len(pd.unique(labels(sheets, name))))
    return None


def session_column(sheets: Sequence[Sheet], used: set[str]) -> str | None:
    """The column that says on which occasion a trial was run."""
    names = (n for n in shared_columns(sheets, used) if _SESSION_NAMES.fullmatch(name_key(n)))
    return next((n for n in names if 1 < len(set(labels(sheets, n))) <= FEW_VALUES), None)


def require_observers(sheets: Sequence[Sheet], name: str) -> None:
    for sheet in sheets:
        if (unnamed := missing(sheet.column(name))).any():
            raise InputError(
                f"{sheet.place(int(unnamed.argmax()))}: {name} is empty, so it is not known who"
                " answered. Fill it in, or fit all observers as one with --pool-observers."
            )


def shared_columns(sheets: Sequence[Sheet], used: set[str]) -> list[str]:
    return [
        name
        for name in sheets[0].names
        if name_key(name) not in used and all(sheet.has_once(name) for sheet in sheets)
    ]


def numbered(table: pd.DataFrame, length: int = 0) -> NDArray:
    """One number for each different row."""
    if table.columns.empty:
        return np.zeros(length or len(table), int)
    return table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()


def fixes(groups: NDArray, values: NDArray, always: bool = False) -> bool:
    """Whether the values vary, but not within most groups, or `always`, within any."""
    single = pd.Series(values).groupby(groups).nunique().to_numpy() == 1
    return bool(np.ptp(values) > 0 and (single.all() if always else single.mean() > 0.5))
