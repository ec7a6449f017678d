"""A pool of logged trials, as the table that the fits take."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from ..jobs import Pool
from ..logs.keys import PREVIOUS_RESPONSE, key_numbers

if TYPE_CHECKING:
    from pandas import DataFrame

_ANSWERS = {"classify": ("less", "more"), "yes-no": (0, 1), "2afc": ("first", "second")}


def logged_table(
    pool: Pool,
    rows: DataFrame | None = None,
    scored: bool = True,
    alternatives: Collection[str] = (),
) -> DataFrame:
    """Unless it is `scored`, `correct` stands for "more", "yes" or choosing the test.

    With the `alternatives` of several pools of choices, their keys get the same numbers.
    """
    from pandas import DataFrame

    rows = pool.rows if rows is None else rows
    columns: dict[str, Any] = {"level": rows["level"].to_numpy()}
    keys = _ANSWERS.get(pool.format) or sorted(
        {*alternatives, *rows["alternative"], *rows["response"]}
    )
    if pool.format == "choice":
        columns["target_key"] = key_numbers(rows, "alternative", keys)
        columns["pressed_key"] = key_numbers(rows, "response", keys)
    if pool.format == "2afc":
        columns |= {name: rows[name].to_numpy() for name in ("standard", "test_position")}
    if scored:
        columns["correct"] = rows["correct"].to_numpy()
    else:
        chosen = key_numbers(rows, "response", keys) == columns.get("test_position", 2) - 1
        columns["correct"] = chosen.astype(np.int64)
    if PREVIOUS_RESPONSE in rows:
        columns["previous_key"] = key_numbers(rows, PREVIOUS_RESPONSE, keys)
    return DataFrame(columns, index=rows.index)
