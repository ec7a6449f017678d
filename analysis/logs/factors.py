"""Factors that divide a log's trials further: any column, or one of the trial before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables.selection import counted, split
from ..tables.sheets import from_frame, listing
from .format import PREVIOUS
from .participants import FILE
from .sessions import used

MOST_VALUES = 100
"""A column with more is a measurement, and no factor."""


def with_previous(trials: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Add the `previous.COLUMN`s among these names. Call it before any row is left out.

    The trial before is the one last shown, in any condition. The first after a pause has none.
    """
    wanted = [name for name in names if name.startswith(PREVIOUS) and name not in trials]
    if not wanted:
        return trials
    trials, run = trials.reset_index(drop=True), ["subject", "session", "mode", "sitting", "block"]
    shown = trials.sort_values(["sitting", "onset", "trial_id", "attempt"], kind="stable")
    runs = [shown[name] for name in run]
    columns = {name: column(shown, name.removeprefix(PREVIOUS)) for name in wanted}
    before = pd.DataFrame(columns, shown.index).groupby(runs, dropna=False).shift()
    return trials.join(before.fillna(""))


def column(trials: pd.DataFrame, name: str) -> np.ndarray:
    """As text, which is empty where there is no value."""
    texts = from_frame(trials, "the log").column(name)
    return np.where(texts == "n/a", "", texts)


def divided(trials: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each combination of the factors' values, with its rows. Rows that lack one are in none."""
    keys = {name: column(trials, name) for name in by}
    return (part for part in split(trials, keys) if "" not in part[0].values())


def check_factors(trials: pd.DataFrame, by: Sequence[str]) -> list[str]:
    """Refuse what is no factor, and say how many trials each factor leaves out."""
    for name in by:
        if name.removeprefix(PREVIOUS) not in trials:
            near = get_close_matches(name.removeprefix(PREVIOUS), list(trials), 1)
            logged = listing(takewhile("subject".__ne__, trials), 40)
            hint = f"did you mean {near[0]}?" if near else f"the logs have {logged}"
            raise InputError(f"--by {name}: no log, nor {FILE}, has such a column; {hint}")
    trials = with_previous(trials, by)
    for name in by:
        if (count := len(set(column(trials, name)))) > MOST_VALUES:
            raise InputError(f"--by {name}: it has {count:,} values; the limit is {MOST_VALUES}")
    return left_out(trials, by)


def left_out(trials: pd.DataFrame, by: Sequence[str]) -> list[str]:
    counts = {name: int((column(trials, name)[used(trials)] == "").sum()) for name in by}
    return [
        f"Left out {counted(n, 'trial')} with no value for {k}." for k, n in counts.items() if n
    ]
