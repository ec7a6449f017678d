"""Weighted up-down staircases (García-Pérez, 1998)."""

from __future__ import annotations

from typing import Literal, get_args

from ...analysis.errors import InputError

Outcome = Literal["correct", "wrong", "undecided"]

RATIOS = {1: 0.2845, 2: 0.5488, 3: 0.7393, 4: 0.8415}
"""Step down over step up, for each number of correct answers in a row, at which a staircase
converges on one percent correct whatever the size of its steps."""
TARGET_PERCENT = {1: 77.85, 2: 80.35, 3: 83.15, 4: 85.84}


def check_outcome(outcome: str) -> None:
    if outcome not in get_args(Outcome):
        raise InputError(f"an outcome is correct, wrong or undecided, not {outcome!r}")


class Staircase:
    """Up after each wrong answer, and down after `down` correct ones in a row. Higher is easier.

    Undecided answers count as wrong and as correct in turn. That is what guessing gives on average,
    so the staircase settles near where it would in forced choice.
    """

    def __init__(
        self,
        *,
        start: float,
        step_up: float,
        low: float,
        high: float,
        down: int = 3,
        ratio: float | None = None,
    ) -> None:
        if not low <= start <= high:
            raise InputError(f"a staircase must start from {low:g} to {high:g}, not at {start:g}")
        if down < 1 or (ratio is None and down not in RATIOS):
            raise InputError(f"down must be 1 to 4, or more with a ratio given, not {down}")
        self._step_up, self._step_down = (
            step_up,
            step_up * (RATIOS[down] if ratio is None else ratio),
        )
        if not (self._step_up > 0 and self._step_down > 0):
            raise InputError("a staircase's step_up and ratio must be above 0")
        self.level = start
        """The level for the next trial."""
        self._low, self._high, self._down = low, high, down
        self._correct_in_a_row = self._undecided = 0

    def update(self, level: float, outcome: Outcome) -> None:
        """Step from `level`, the one that was answered."""
        check_outcome(outcome)
        if outcome == "undecided":
            self._undecided += 1
            outcome = "wrong" if self._undecided % 2 else "correct"
        if outcome == "wrong":
            level, self._correct_in_a_row = level + self._step_up, 0
        elif self._correct_in_a_row + 1 == self._down:
            level, self._correct_in_a_row = level - self._step_down, 0
        else:
            self._correct_in_a_row += 1
        self.level = min(max(level, self._low), self._high)
