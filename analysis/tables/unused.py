"""Warnings of what a fit pools: files, and columns that it does not use but the answers follow."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from .cells import each, missing, number
from .groups import ANSWERS, FEW_VALUES, fixes, labels, numbered, shared_columns, stimuli_of
from .sheets import Sheet, listing, name_key

CLEAR_P, CLEAR_EFFECT = 1e-4, 0.01
"""Groups clearly differ where chance is no explanation, even among a hundred columns, and where
the difference is not trivial: χ² per trial of 0.01 is 45% against 55%."""
_CONDITION_NAMES = {"condition", "cond", "task", "case"}
_PEOPLE = re.compile("(participant|subject|observer|worker)s?(.*(id|code|number|name))?")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_OF_AN_ANSWER = re.compile(
    r"(.* )?(conf|confiden\w+|certain\w*|sure\w*|ratings?|pas|wager|(in|is)?corr(ect\w*)?|acc"
    r"|accuracy|rts?|latency|(reaction|response|resp) ?time)( .*)?"
    r"|(.* )?(resp|responses?|answers?|ans|keys?|keypress|press(ed)?|button|choice|chosen|decision"
    r"|judge?ment|report(ed)?|outcome|errors?|hits?|miss|right|wrong|score|points|reward|seen"
    r"|visibility|aware\w*)( raw| code| num| name)?"
)
"""Names, as words in lower case, of what the observer did, or of what follows from that."""
_ROWS_TESTED = 20_000
"""Enough for any effect that is not trivial, and quick however large the table is."""


def pooled_files(sheets: Sequence[Sheet], keys: Sequence[NDArray]) -> Iterator[str]:
    paths = np.repeat(np.array([sheet.path for sheet in sheets], object), list(map(len, sheets)))
    if len({sheet.path for sheet in sheets}) < 2:
        return
    apart = numbered(pd.DataFrame(dict(enumerate(keys))), len(paths))
    together = pd.Series(paths).groupby(apart).transform("nunique").to_numpy() > 1
    if len(pooled := pd.unique(paths[together])):
        yield (
            f"The trials of different files were pooled ({listing(pooled)}). If each file is an"
            " observer, add --observer file; if each is a condition, add --by file."
        )


def pooling_notes(
    sheets: Sequence[Sheet], table: pd.DataFrame, keys: Sequence[NDArray], used: set[str]
) -> Iterator[str]:
    """A warning for each column that is not used, and whose groups should perhaps be apart.

    A split by an answer would select the trials by their outcome, so it is never advised.
    """
    names = [name for name in shared_columns(sheets, used | {"file"}) if not names_an_answer(name)]
    sizes = {name: max(len(sheet.values(name, FEW_VALUES)) for sheet in sheets) for name in names}
    if not (names := [name for name in names if sizes[name] > 1 or len(sheets) > 1]):
        return
    answers, stimuli = _answer_counts(table), stimuli_of(table)
    exact, apart = numbered(stimuli), numbered(pd.DataFrame(dict(enumerate(keys))), len(table))
    alike = numbered(pd.DataFrame(dict(enumerate([*keys, *_comparable(stimuli)]))), len(table))
    for name in names:
        people, option = _PEOPLE.fullmatch(name_key(name)), shlex.quote(name)
        few = people or sizes[name] <= FEW_VALUES
        groups, values = pd.factorize(labels(sheets, name)) if few else (apart, ())
        if not few or (len(values) > FEW_VALUES and not people):
            yield from _measurement_notes(sheets, name, stimuli, answers, alike)
        elif len(values) < 2 or fixes(apart, groups, always=True):
            continue
        elif people:
            yield (
                f"Rows with {len(values)} different values of {name} were pooled. If it says who"
                f" answered, add --observer {option}."
            )
        elif fixes(groups, exact) or _follows_from_answers(table, groups):
            continue
        elif _differ(answers, alike, groups):
            found = f"The answers clearly differ between the {len(values)} values of {name}"
            if _may_be_an_answer(groups, alike):
                yield (
                    f"{found}, which were pooled. That is as it should be if {name} is part of the"
                    " answer. If it is a condition, fit its values apart."
                )
            else:
                yield f"{found}, which were pooled. To fit them apart, add --by {option}."
        elif name_key(name) in _CONDITION_NAMES:
            yield (
                f"Rows with {len(values)} different values of {name} were pooled;"
                f" --by {option} fits them apart."
            )


def names_an_answer(name: str) -> bool:
    return bool(_OF_AN_ANSWER.fullmatch(" ".join(_WORDS.findall(name)).casefold()))


def _follows_from_answers(table: pd.DataFrame, groups: NDArray) -> bool:
    """As "correct" follows from the signal and the rating."""
    told = table.filter([*ANSWERS, "signal"])
    return bool(set(told) & set(ANSWERS)) and fixes(numbered(told), groups, always=True)


def _may_be_an_answer(groups: NDArray, alike: NDArray) -> bool:
    """A confidence changes from trial to trial, and with the stimulus. A condition is either
    blocked, or crossed with the stimuli, unless a track placed them."""
    if np.mean(np.diff(groups) != 0) < 0.1:
        return False
    seen = pd.crosstab(alike, groups).to_numpy(float)
    expected = np.outer(seen.sum(1), seen.sum(0)) / seen.sum()
    df = (seen.shape[0] - 1) * (seen.shape[1] - 1)
    return df > 0 and chdtrc(df, ((seen - expected) ** 2 / expected).sum()) < 0.01


def _measurement_notes(
    sheets: Sequence[Sheet], name: str, stimuli: pd.DataFrame, answers: NDArray, alike: NDArray
) -> Iterator[str]:
    """A column of many numbers is tested by its quarters."""
    rng, share = np.random.default_rng(0), _ROWS_TESTED / len(stimuli)
    chosen = [rng.random(len(sheet)) < share for sheet in sheets]
    texts = labels([sheet.only(own) for sheet, own in zip(sheets, chosen, strict=True)], name)
    values = each(number, texts, float)
    known = np.isfinite(values)
    if not known.any() or not (known | missing(texts)).all():
        return
    rows, values = np.flatnonzero(np.concatenate(chosen))[known], values[known]
    # The level in other units predicts the answers, and says nothing new.
    ranks = (
        stimuli.iloc[rows].select_dtypes("number").rank().assign(own=pd.Series(values).rank().array)
    )
    if (ranks.corr()["own"].drop("own").abs() > 0.95).any():
        return
    quarters = np.quantile(values, [0.25, 0.5, 0.75])
    if _differ(answers[rows], alike[rows], np.searchsorted(quarters, values)):
        column = name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`"
        yield (
            f"The answers clearly change with {name}, which the fit does not use. Unless it is"
            " part of the answer, make it the level, or divide the trials by it, as with --derive"
            f" {shlex.quote(f'high={column}>{quarters[1]:.6g}')} --by high."
        )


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
    answers = table.filter(ANSWERS)
    index = numbered(answers)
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
