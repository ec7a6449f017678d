"""Weighted up-down staircases (García-Pérez, 1998)."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np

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


class SpreadStaircases:
    """For the indecision model, which needs answers from the whole range of performance.

    A third of the trials are at the lowest level, where the rare decisions tell where the
    boundaries lie. The others are on two weighted up-down staircases (Kaernbach, 1991), which count
    "undecided" as wrong. A single staircase sits where no wrong answer ever occurs.
    """

    TARGETS = 0.3, 0.9
    """The shares of correct answers on which the two settle."""

    def __init__(self, *, step: float, low: float, high: float) -> None:
        self._staircases = [
            Staircase(
                start=(low + high) / 2,
                step_up=step * min(1, target / (1 - target)),
                ratio=(1 - target) / target,
                down=1,
                low=low,
                high=high,
            )
            for target in self.TARGETS
        ]
        self._low, self._correct, self._rounds = low, 0, 0
        # The first trial is the easiest of its three.
        self._due: list[Staircase | None] = [*self._staircases[::-1], None]

    @property
    def level(self) -> float:
        return self._due[0].level if self._due[0] else self._low

    def update(self, level: float, outcome: Outcome) -> None:
        check_outcome(outcome)
        if staircase := self._due.pop(0):
            staircase.update(level, "correct" if outcome == "correct" else "wrong")
        self._correct += outcome == "correct"
        if not self._due:
            # An order that the observer cannot learn, and that the log alone determines.
            self._rounds += 1
            order = np.random.default_rng([self._rounds, self._correct]).permutation(3)
            self._due = [[*self._staircases, None][i] for i in order]
