"""`stop: {precision: X}`: when to fit a block's answers so far, and whether they are enough."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..analysis.logs.format import PLACED_BY_CURVE, PRECISE, REACHED, Condition, Record
from ..analysis.logs.tasks import columns
from ..analysis.results import LEVEL, PSE, Quantity
from .tasks.block import Row

if TYPE_CHECKING:
    from pandas import DataFrame

LEAST_TRIALS = 32
"""For each condition, before the first fit. With fewer, an interval is mostly its prior's."""
GROWTH = 1.04, 1.3
"""The least and the most by which the trials grow from one fit to the next."""
_DISTANCES = ("jnd", "dl")
"""On a log axis, their precision is that of the level which lies so far above the PSE."""


def is_time_to_fit(answers: Sequence[Row], conditions: int, precision: float) -> bool:
    """With the next answer. Intervals shrink as 1/√n, so this waits half the way to the goal."""
    fitted = [count for count, row in enumerate(answers, 1) if row.get(PRECISE) is not None]
    if not fitted:
        return len(answers) + 1 >= LEAST_TRIALS * conditions
    excess = (answers[fitted[-1] - 1].get(REACHED) or math.inf) / precision
    return len(answers) + 1 >= fitted[-1] * min(max(excess, GROWTH[0]), GROWTH[1])


@dataclass(frozen=True)
class PrecisionTest:
    """All that the test needs, as plain data, so that another process can make it."""

    task: str
    method: str
    conditions: Mapping[str, Condition]
    precision: float
    block: Mapping[str, Any]
    """Its `for_the_fits`."""
    rows: Sequence[Row]
    """The answers so far."""

    @property
    def log10(self) -> bool:
        """Whether the levels, and so the precision, are written as logarithms."""
        return self.block["level_scale"] == "log10"

    def __call__(self, row: Row) -> dict[str, Any]:
        """The log's columns for a fit that has this one more answer."""
        reach = max(self._reaches([*self.rows, row]))
        reached = float(f"{reach:.3g}") if math.isfinite(reach) else None
        return {PRECISE: int(reach <= self.precision), REACHED: reached}

    def _reaches(self, rows: Sequence[Row]) -> Iterator[float]:
        from ..analysis.curves.method import plan_curves
        from ..analysis.curves.model import ON_CURVE
        from ..analysis.logs.pooling import pools
        from ..analysis.methods import METHODS

        method = METHODS[self.method]
        every = pools(as_session(self.task, self.conditions, rows, **self.block))
        if rows[-1].get("track") == PLACED_BY_CURVE:
            found = [q for job in plan_curves(every) for q in job.attempt().quantities()]
            yield max((self._reach(q, ()) for q in found if q.kind == ON_CURVE), default=math.inf)
            return
        for pool in every:
            reaches = []
            for fit in (job.attempt() for job in method.plan_pool(pool, method.quick)):
                main = [q for q in fit.quantities() if q.main and q.kind.unit == LEVEL]
                # A difference scale has no threshold beyond its own ends, however many trials.
                if self.method == "mlds":
                    main = [q for q in main if q.estimate.value is not None]
                reaches += [self._reach(q, main) for q in main] if fit.result else [math.inf]
            yield max(reaches, default=math.inf)

    def _reach(self, quantity: Quantity, main: Sequence[Quantity]) -> float:
        """From an estimate to the farther end of its interval. Infinite if it is no finding."""
        estimate, origin = quantity.estimate, 0.0
        if quantity.kind.name in _DISTANCES:
            pses = (q.estimate.value for q in main if q.kind == PSE and q.level == quantity.level)
            origin = next(pses, quantity.level) or 0.0
        numbers = [origin + x for x in (estimate.value, *estimate.ci) if x is not None]
        if len(numbers) < 3 or estimate.reason or (self.log10 and min(numbers) <= 0):
            return math.inf
        value, low, high = map(math.log10, numbers) if self.log10 else numbers
        return max(value - low, high - value)


def as_session(
    task: str, conditions: Mapping[str, Any], rows: Sequence[Row], **block: Any
) -> DataFrame:
    """Rows in memory, as `read_session` would give them once they were logged.

    `block` has the settings of their block that the fits need.
    """
    import pandas as pd

    from ..analysis.logs.reading import Log
    from ..analysis.logs.sessions import described_trials

    table = pd.DataFrame(rows)
    table = table.reindex(columns=list(dict.fromkeys([*columns(task), *table])))
    table = table.astype({name: float for name in ("standard", "correct") if name in table})
    config = {"blocks": [block] * int(table["config_block"].to_numpy().max()) if block else []}
    record = cast(Record, {"mode": "simulated", "conditions": conditions, "config": config})
    return described_trials(Log(Path(), record, table, []), "model", "01")
