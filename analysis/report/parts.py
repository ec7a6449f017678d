"""The parts of a run of trials that a fault may have spoiled. A fault begins or ends at a pause."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Parts:
    """The whole run comes first. Then come its blocked conditions, its ends and its beginnings."""

    blocks: NDArray
    """The log's numbers for the trials between two pauses, in order."""
    holds: NDArray
    """(part, block): whether the part has that block."""
    prior: NDArray
    """The share of the allowed false alarms that goes to each part."""

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Parts:
        first = rows.drop_duplicates("block").sort_values("block")
        order, condition = np.arange(len(first)), first["condition"].to_numpy()
        pause = order[1:, None]
        # These shares sum to under 1, however many pauses are still to come.
        by_pause = 1 / (order[1:] * (order[1:] + 1))
        alone = condition == pd.unique(condition)[:, None]
        alone = alone if _is_blocked(rows) else alone[:0]
        kinds = [
            (order[None] >= 0, [0.5]),
            (alone, np.full(len(alone), 0.1) / max(len(alone), 1)),
            (order >= pause, 0.3 * by_pause),
            ((order < pause)[::-1], 0.1 * by_pause[::-1]),
        ]
        holds, prior = map(np.concatenate, zip(*kinds, strict=True))
        return cls(first["block"].to_numpy(), holds, prior)

    @property
    def lasting(self) -> NDArray:
        """Which parts go on to the last trial."""
        return self.holds[:, -1]


def blocked_parts(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The trials of one block of a config, by criterion block and by blocked condition."""
    apart = ["criterion_block"] if "criterion_block" in rows else []
    apart += ["condition"] if _is_blocked(rows) else ["config_block"]
    return [part for _, part in rows.groupby(apart, dropna=False, sort=False)]


def _is_blocked(rows: pd.DataFrame) -> bool:
    """Whether there are several conditions, and a pause comes between any two of them."""
    blocks = rows.drop_duplicates(["block", "condition"])
    return bool(blocks["block"].is_unique) and len(set(blocks["condition"])) > 1
