"""Other ways to write the same answers: percentages, and hits and misses."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..errors import InputError
from .sheets import Sheet, name_key

_OUTCOMES = {
    (1, 1): "hit hits h truepositive tp",
    (1, 0): "miss misses m falsenegative fn",
    (0, 1): "falsealarm falsealarms fa falsepositive fp",
    (0, 0): "correctrejection correctrejections correctreject cr truenegative tn",
}
OUTCOMES = {word: trial for trial, words in _OUTCOMES.items() for word in words.split()}
"""The signal and the response for each word."""
WHOLE = {"percent": 100, "proportion": 1}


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
