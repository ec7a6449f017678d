"""A table of trials, checked and put in ascending form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inference.answers import Answers
from ..inference.scaling import ONE_KEY, previous_keys
from ..numerics.binomial import maximise
from ..numerics.design_matrix import DesignMatrix
from ..tables.columns import (
    distinct,
    given,
    list_numbers,
    numbers,
    require,
    values_of_ranks,
    zeros_and_ones,
)
from .design import ScalingDesign

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_LEVELS = 100
MAX_TRIALS = 200_000
# The paper's observer chooses the higher pair on 77% of triads, and one who lapses on 30% of trials
# but otherwise always chooses it on 85%.
_ONE_SIDED = 0.8


@dataclass(frozen=True, eq=False)
class Judgments:
    levels: NDArray
    design: ScalingDesign
    size: int
    """3 for triads, 4 for quadruples."""
    row: NDArray
    """Each trial's row of the design, in session order."""
    response: NDArray
    """True where the higher pair was chosen."""
    higher_key: NDArray
    """The response that chooses the higher pair: 1 if that is listed second."""
    previous: NDArray | None
    """The response before each trial, if their order is known."""

    @cached_property
    def answers(self) -> Answers:
        keys = {"target": self.higher_key, "previous": self.previous}
        return Answers.of_trials(self.design.pairs[self.row], self.response, 2, **keys)

    @cached_property
    def trials(self) -> NDArray:
        return np.bincount(self.row, minlength=len(self.design))

    @cached_property
    def chosen(self) -> NDArray:
        return np.bincount(self.row[self.response], minlength=len(self.design))

    @property
    def few(self) -> bool:
        """Whether there are too few trials for each free value to rely on large-sample tests."""
        return len(self.row) < 20 * (len(self.levels) - 1)

    @property
    def out_of_order(self) -> int:
        """The number of triads whose s2 does not lie between s1 and s3."""
        pairs = self.design.pairs
        return int(self.trials[pairs[:, 1] != pairs[:, 2]].sum()) if self.size == 3 else 0

    @property
    def kind(self) -> str:
        return "triads" if self.size == 3 else "quadruples"

    def task_ignored(self, best_loglik: float) -> str | None:
        """What the observer did instead, if a simple rule fits as well as the best scale does."""
        share = self.response.mean()
        if len(self.row) >= 10 and not np.ptp((self.response == self.higher_key) * 1):
            return ONE_KEY
        if len(self.row) < 10 or max(share, 1 - share) < _ONE_SIDED:
            return None
        # A steep scale favours one end too, but then the levels between the two ends matter. The
        # rule errs less often the further the ends lie apart.
        span = self.design.pairs[:, 3] - self.design.pairs[:, 0]
        rule = DesignMatrix(np.column_stack([np.ones(len(span)), span]), anchors=[])
        loglik = maximise(rule, self.chosen[None], self.trials).loglik[0]
        # Akaike's criterion.
        if loglik - 2 < best_loglik - len(self.design.free):
            return None
        end = "highest" if share > 0.5 else "lowest"
        return f"the observer chose the pair with the {end} level, whatever the differences"


def read_judgments(
    table: DataFrame, levels: Sequence[float] | None = None, in_order: bool = False
) -> Judgments:
    """Check the columns s1, s2, s3[, s4] and response. `levels` gives the values of ranks."""
    if len(table) > MAX_TRIALS:
        raise InputError(f"MLDS takes at most {MAX_TRIALS:,} trials; there are {len(table):,}")
    names = ["s1", "s2", "s3"]
    if given(table, "s4"):
        names.append("s4")
        shown = table["s4"].notna().to_numpy()
        require(table, "s4", shown, "in every trial or none (fit triads and quadruples apart)")
    shown = np.column_stack([numbers(table, name) for name in names])
    response = zeros_and_ones(table, "response", "1 (the second pair differs more) or 0")
    if levels is not None:
        shown = values_of_ranks(shown, levels)
        if abs(np.sign(np.diff(levels)).sum()) < len(levels) - 1:
            raise InputError(f"levels must be in order, each once: {list_numbers(levels)}")
    values, ranks = _ranks(shown)
    # Sort within each pair, then put the lower pair first and flip the answer to match.
    pairs = np.sort(ranks[:, [[0, 1], [-2, -1]]], axis=-1)
    codes = pairs @ [len(values), 1]
    flipped = codes[:, 0] > codes[:, 1]
    pairs[flipped] = pairs[flipped, ::-1]
    key = np.sort(codes, axis=1) @ [len(values) ** 2, 1]
    _, first, row = np.unique(key, return_index=True, return_inverse=True)
    design = ScalingDesign(len(values), pairs[first].reshape(-1, 4))
    keys = 1 - flipped, previous_keys(table, response, in_order)
    judgments = Judgments(values, design, len(names), row, (response == 1) ^ flipped, *keys)
    _require_fixed_scale(judgments)
    return judgments


def _ranks(shown: NDArray) -> tuple[NDArray, NDArray]:
    values, ranks = distinct(shown)
    if len(values) > MAX_LEVELS:
        raise InputError(
            f"there are {len(values):,} distinct stimulus levels, and MLDS takes at most "
            f"{MAX_LEVELS}; it needs a fixed set of levels, each shown many times"
        )
    if len(values) < 3:
        raise InputError(f"a scale needs 3 or more levels; there are only {list_numbers(values)}")
    return values, ranks


def _require_fixed_scale(judgments: Judgments) -> None:
    design, levels, kind = judgments.design, judgments.levels, judgments.kind
    loose = design.unfixed(judgments.trials)
    if not len(loose):
        return
    if len(design) < len(levels) - 1:
        cause = (
            f"{len(levels)} levels need at least {len(levels) - 1} different {kind}, and there "
            f"are only {len(design)}"
        )
    elif judgments.out_of_order > len(judgments.row) / 2:
        cause = "s2 mostly does not lie between s1 and s3. Are the columns in the order shown?"
    elif not design.eta(np.arange(len(levels))).any():
        cause = (
            "both pairs always span the same number of levels, so any straight line can be added "
            f"to the scale. Add {kind} with unequal intervals"
        )
    else:
        cause = (
            f"no trial compares the levels {list_numbers(levels[loose])} with the other levels. "
            f"Add {kind} that combine them"
        )
    raise InputError(f"this design cannot determine the scale: {cause}")
