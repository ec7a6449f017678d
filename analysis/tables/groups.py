"""Rows that should not pool: different observers, and other groups that clearly differ."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..errors import InputError
from .cells import missing
from .sheets import Sheet, name_key

_PERSON = (
    "participant|part|ppt|ppn|ppnr|pp|subject|subj|sub|sbj|observer|obs|patient|person|rater|user"
    "|worker|prolific|animal|monkey|rat|proband|versuchsperson|vp|vpn|teilnehmer|sujet|sujeto"
)
_LABEL = "p?id|idx|index|n|nr|no|num|number|code|name|label|initials"
_OBSERVER_NAMES = [
    re.compile(rf"(?!part$)({_PERSON})s?({_LABEL})?|({_LABEL})({_PERSON})"),
    re.compile("[ps]?id|s|ss|sn|name|initials|runid"),
]
"""Names that surely mean the observer, and names that do where a table has none of those."""
_CONDITION_NAMES = {"condition", "cond", "task", "case"}
_ANSWERS = ("response", "correct")
FEW_VALUES = 60
"""A column with more values than this is a measurement, and not a set of groups."""
CLEAR_P, CLEAR_EFFECT = 1e-4, 0.01
"""Groups clearly differ where chance is no explanation, even among a hundred columns, and where
the difference is not trivial: χ² per trial of 0.01 is 45% against 55%."""


def stimuli_of(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, [r for r in table if r not in _ANSWERS and not r.startswith("n_")]]


def labels(sheets: Sequence[Sheet], name: str) -> NDArray:
    return np.concatenate([sheet.column(name) for sheet in sheets])


def observer_column(sheets: Sequence[Sheet], table: pd.DataFrame, used: set[str]) -> str | None:
    """The column that says who answered. `used` has the keys of those that fill roles."""
    for pattern in _OBSERVER_NAMES:
        names = [n for n in _shared(sheets, used) if pattern.fullmatch(name_key(n))]
        # An "ID" that goes with one stimulus numbers the stimuli or the rows.
        found = [n for n in names if not _fixes(labels(sheets, n), _numbered(stimuli_of(table)))]
        if found:
            return max(found, key=lambda name: len(pd.unique(labels(sheets, name))))
    return None


def require_observers(sheets: Sequence[Sheet], name: str) -> None:
    for sheet in sheets:
        if (unnamed := missing(sheet.column(name))).any():
            raise InputError(
                f"{sheet.place(int(unnamed.argmax()))}: {name} is empty, so it is not known who"
                " answered. Fill it in, or fit all observers as one with --pool-observers."
            )


def pooling_notes(
    sheets: Sequence[Sheet], table: pd.DataFrame, keys: Sequence[NDArray], used: set[str]
) -> Iterator[str]:
    """A warning for each column that is not used, and whose groups should perhaps be apart."""
    unused = {
        name: _factorized(labels(sheets, name))
        for name in _shared(sheets, used)
        if all(len(sheet.values(name, FEW_VALUES)) <= FEW_VALUES for sheet in sheets)
    }
    if not (unused := {k: v for k, v in unused.items() if 1 < len(v[1]) <= FEW_VALUES}):
        return
    answers, stimuli = _answer_counts(table), stimuli_of(table)
    exact = _numbered(stimuli)
    alike = _numbered(pd.DataFrame(dict(enumerate([*keys, *_comparable(stimuli)]))), len(table))
    apart = _numbered(pd.DataFrame(dict(enumerate(keys))), len(table))
    for name, (groups, values) in unused.items():
        if _fixes(apart, groups, always=True):
            continue
        if not _fixes(groups, exact) and _differ(answers, alike, groups):
            yield (
                f"The answers clearly differ between the {len(values)} values of {name}, which"
                f" were pooled. To fit them apart, add --by {_quoted(name)}."
            )
        elif name_key(name) in _CONDITION_NAMES and not _fixes(groups, exact):
            yield (
                f"Rows with {len(values)} different values of {name} were pooled;"
                f" --by {name} fits them apart."
            )


def _factorized(texts: NDArray) -> tuple[NDArray, NDArray]:
    """Small numbers, since a large table's columns are all held at once."""
    groups, values = pd.factorize(texts)
    return groups.astype(np.int8), np.asarray(values)


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[\w.-]+", name) else repr(name)


def _shared(sheets: Sequence[Sheet], used: set[str]) -> list[str]:
    return [
        name
        for name in sheets[0].names
        if name_key(name) not in used and all(sheet.has_once(name) for sheet in sheets)
    ]


def _numbered(table: pd.DataFrame, length: int = 0) -> NDArray:
    """One number for each different row."""
    if table.columns.empty:
        return np.zeros(length or len(table), int)
    return table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()


def _fixes(groups: NDArray, values: NDArray, always: bool = False) -> bool:
    """Whether the values vary, but not within most groups, or `always`, within any."""
    single = pd.Series(values).groupby(groups).nunique().to_numpy() == 1
    return bool(np.ptp(values) > 0 and (single.all() if always else single.mean() > 0.5))


def _comparable(stimuli: pd.DataFrame) -> Iterator[NDArray]:
    """Stimuli by which trials can be compared. Many different levels are put in ten bins."""
    for name in stimuli:
        values = stimuli[name].to_numpy()
        if values.dtype.kind == "f" and len(np.unique(values)) > 15:
            values = np.searchsorted(np.nanquantile(values, np.arange(1, 10) / 10), values)
        yield values


def _answer_counts(table: pd.DataFrame) -> NDArray:
    """(row, answer)."""
    if "n_trials" in table:
        return np.column_stack([table["n_correct"], table["n_trials"] - table["n_correct"]]).clip(0)
    if counts := [role for role in table if role.startswith("n_")]:
        return table[counts].to_numpy(float)
    answers = table.filter(_ANSWERS)
    index = _numbered(answers)
    if index.max() >= 8:
        ratings = answers.to_numpy(float)[:, 0]
        index = np.searchsorted(np.quantile(ratings, [0.25, 0.5, 0.75]), ratings)
    return np.eye(index.max() + 1, dtype=np.int8)[index]


def _differ(answers: NDArray, alike: NDArray, groups: NDArray) -> bool:
    """Pearson's χ² of answers against groups, summed over sets of trials that are alike."""
    cells: Any = pd.DataFrame(answers).groupby([alike, groups]).sum()
    cells = cells.loc[cells.sum(axis=1) > 0].astype(float)
    seen, by_set = cells.to_numpy(), cells.groupby(level=0)
    # A column that tells the answer, such as the key, is the answer in other words.
    if ((seen > 0).sum(1) == 1).all():
        return False
    of_set = by_set.transform("sum").to_numpy()
    trials = of_set.sum(1, keepdims=True)
    expected = seen.sum(1, keepdims=True) * of_set / trials
    # With (n − 1)/n the mean of χ² is its degrees of freedom, however few the trials.
    chi2 = ((seen - expected) ** 2 / np.maximum(expected, 1e-12) * (trials - 1) / trials).sum()
    df = float(np.dot(by_set.size() - 1, (by_set.sum() > 0).sum(axis=1) - 1))
    return df > 0 and chdtrc(df, chi2) < CLEAR_P and chi2 - df > CLEAR_EFFECT * seen.sum()
