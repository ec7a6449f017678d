"""What is particular to the files that PsychoPy saves: its loops, and its summary of a loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

Row = tuple[int, list[str]]
"""A line's number and its cells."""
_RAW = "_raw"
_COUNTER = ".thisN"


def is_summary(header: Sequence[str]) -> bool:
    """A summary has a row for each condition, and its repeats side by side under "…_raw"."""
    return "n" in header and any(name.endswith(_RAW) for name in header)


def trial_columns(header: Sequence[str]) -> list[str]:
    """The columns of a summary that describe single trials."""
    conditions = header[: header.index("n")]
    return [*conditions, *(name for name in header if name.endswith(_RAW))]


def conditions_and_settings(rows: Iterable[Row]) -> tuple[list[Row], dict[str, str]]:
    """A summary's rows, and the session's settings below them, such as the participant."""
    rest = iter(rows)
    above = list(takewhile(lambda row: row[1] != ["extraInfo"], rest))
    return above, {cells[0]: cells[1] for _, cells in rest if len(cells) > 1}


def single_trials(header: Sequence[str], rows: Sequence[Row]) -> list[Row]:
    """A summary as a row for each trial, under `trial_columns`."""
    starts = [i for i, name in enumerate(header) if name.endswith(_RAW)]
    after = header[starts[0] + 1 :]
    repeats = 1 + len(list(takewhile(lambda name: not name, after)))
    width, trials = header.index("n"), []
    for repeat in range(repeats):
        for line, cells in rows:
            padded = cells + [""] * (len(header) + repeats)
            # Words are saved with Python's quotes, and `--` is a trial that was not run.
            answers = [padded[start + repeat].strip().strip("'") for start in starts]
            trials.append((line, padded[:width] + answers))
    return trials


def loop_of_rows(header: Sequence[str], filled: Callable[[str], NDArray]) -> NDArray | None:
    """The innermost loop that wrote each row. `filled` tells where a column has a value."""
    ran = {name: filled(name) for name in header if name.endswith(_COUNTER)}
    if not ran:
        return None
    loops = np.full(len(next(iter(ran.values()))), "", dtype=object)
    # An outer loop's counter is in all the rows of its inner loops.
    for name in sorted(ran, key=lambda name: -ran[name].sum()):
        loops[ran[name]] = name.removesuffix(_COUNTER)
    return loops
