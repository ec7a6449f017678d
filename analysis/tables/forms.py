"""Other ways to write the same answers: percentages, hits and misses, and counts of equal rows."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import each, meaning, missing, numbers
from .selection import leave_out
from .sheets import MAX_ROWS, Sheet, name_key
from .unused import names_an_answer

_OUTCOMES = {
    (1, 1): "hit hits h truepositive tp",
    (1, 0): "miss misses m falsenegative fn",
    (0, 1): "falsealarm falsealarms fa falsepositive fp",
    (0, 0): "correctrejection correctrejections correctreject cr truenegative tn",
}
OUTCOMES = {word: trial for trial, words in _OUTCOMES.items() for word in words.split()}
"""The signal and the response for each word."""
WHOLE = {"percent": 100, "proportion": 1}
_ANSWERS = "response", "correct", "confidence", "outcome", "value"
_MOST_ANSWERS = 9
_TALLIES = {"n", "count", "counts", "freq", "ntrials"}


def with_tallied_rows(
    sheet: Sheet, roles: Mapping[str, str], asked: Collection[str], notes: list[str]
) -> Sheet:
    """In a frequency table, as R's `count` and `table` write it, a row stands for many trials.

    No row comes twice, and most differ from another in nothing but the answer. Single trials are
    either repeated, or numbered. `roles` has the column of each role.
    """
    used = {name_key(name) for name in (*roles.values(), *asked)}
    names = [name for name in sheet.names if name_key(name) in _TALLIES - used]
    if len(names) != 1 or not len(sheet):
        return sheet
    answers = [name_key(roles[role]) for role in _ANSWERS if role in roles]
    columns = {name_key(n): n for n in sheet.names if n != names[0] and name_key(n)}
    if not answers or not set(answers) <= set(columns):
        return sheet
    own = sheet.only(~(unanswered := missing(sheet.column(columns[answers[0]]))))
    rest = pd.DataFrame({key: each(meaning, own.column(name)) for key, name in columns.items()})
    told = {key for key, name in columns.items() if key not in used and names_an_answer(name)}
    # A share or a mean time says nothing of what a row stands for.
    fractions = {n for n in rest if any(type(x) is float and x % 1 for x in set(rest[n]))} - used
    rest = rest.drop(columns=[*fractions, *(n for n in told if len(set(rest[n])) > _MOST_ANSWERS)])
    stimuli = rest.drop(columns=[*answers, *told], errors="ignore").assign(any=0)
    twins = stimuli.duplicated(keep=False).mean() > 0.5 and not any(rest.duplicated())
    if not twins or max(len(set(rest[name])) for name in answers) > _MOST_ANSWERS:
        return sheet
    counts = numbers(own, names[0], own.column(names[0]), None, True)
    if (counts % 1 != 0).any() or (len(own) > 4 and (np.diff(counts) == 1).all()):
        return sheet
    if counts.min() < 0 or counts.sum() > MAX_ROWS:
        raise InputError(f"{sheet.source}: {names[0]} must count from 0 to {MAX_ROWS:,} trials")
    leave_out(sheet, unanswered, "with no answer", notes)
    notes.append(f"Each row was counted as often as its {names[0]} says.")
    return own.only(np.repeat(np.arange(len(own)), counts.astype(int)))


def in_basic_roles(sheet: Sheet, table: pd.DataFrame) -> tuple[Sheet, pd.DataFrame]:
    """The table that a fit takes, and the sheet's row for each of its rows."""
    for role in WHOLE.keys() & set(table):
        table = table.assign(n_correct=_counts(sheet, table, role)).drop(columns=role)
    if "outcome" in table:
        trials = np.array([OUTCOMES[name_key(word)] for word in table["outcome"]]).reshape(-1, 2)
        table = table.drop(columns="outcome").assign(signal=trials[:, 0], response=trials[:, 1])
    if "n_hits" in table:
        yes = {"n_hits": "n_signal", "n_false_alarms": "n_noise"}
        no = {"n_misses": "n_signal", "n_correct_rejections": "n_noise"}
        parts = [
            table.drop(columns=list(other)).rename(columns=own).assign(rating=rating)
            for rating, (own, other) in enumerate([(no, yes), (yes, no)])
        ]
        return sheet.only(np.tile(np.arange(len(table)), 2)), pd.concat(parts, ignore_index=True)
    return sheet, table


def _counts(sheet: Sheet, table: pd.DataFrame, role: str) -> np.ndarray:
    """The counts behind shares that may have been rounded."""
    written, trials = table[role].to_numpy(float), table["n_trials"].to_numpy(float)
    share = written / WHOLE[role]
    counts = np.round(share * trials)
    # The table's last digit, which counts as no finer than a tenth of a percent.
    steps = (step for step in (0.1, 0.01) if np.allclose(share / step, np.round(share / step)))
    slack = next(steps, 0.001) * np.maximum(trials, 1)
    wrong = (share < 0) | (share > 1) | (np.abs(counts - share * trials) > 0.999 * slack)
    # 0.8 under "percent" is a proportion, even where 0.8% of the trials is a whole number.
    wrong |= role == "percent" and 0 < written.max(initial=0) <= 1
    if wrong.any():
        row, (other,) = int(wrong.argmax()), WHOLE.keys() - {role}
        raise InputError(
            f"{sheet.place(row)}: {written[row]:g} does not look like a {role} of {trials[row]:g}"
            f" trials. If the column holds a {other}, say --column {other}=NAME."
        )
    return counts
