"""Means over observers, each counting once, with Student's intervals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit, stdtrit

from ..results import Estimate, Quantity, plain
from .families import Cell, Condition, Estimates, Family
from .scaling import Scaling, values_by_observer

METHODS = (
    "Each observer was fitted alone. Group values are unweighted means of the observers' estimates,"
    " with Student's 95% intervals. Positive quantities, and the distances of thresholds from their"
    " standards, were averaged as logarithms. An observer whose data were too weak for an estimate"
    " of their own entered with the model's best value."
)


@dataclass(frozen=True)
class Mean:
    condition: Condition
    quantity: Quantity
    """Its estimate is the mean."""
    geometric: bool
    observers: int
    not_obtainable: int
    """Observers who did this condition, but have no value at all."""
    doubtful: int
    """Observers among the mean whose fit is in doubt."""
    unflagged: Estimate
    """The mean without the flagged observers."""
    unflagged_observers: int

    def to_dict(self) -> dict[str, Any]:
        fit, q = self.condition.fits[0], self.quantity
        group = {k: v for k, v in fit.group.items() if k in fit.factors or k == "mode"}
        if any("standard" in each.group for each in self.condition.fits):
            standards = {each.group.get("standard") for each in self.condition.fits}
            group["standard"] = q.level if q.level in standards else None
        return plain(
            {"group": group, "settings": fit.settings, "analysis": fit.kind.name}
            | {"axis": fit.axis_label, **q.to_row()}
            | {
                "mean": "geometric" if self.geometric else "arithmetic",
                "observers": self.observers,
                "not_obtainable": self.not_obtainable,
                "unflagged_value": self.unflagged.value,
                "unflagged_observers": self.unflagged_observers,
                "note": q.estimate.reason,
                "doubtful": self.doubtful,
            }
        )


def means(family: Family, flagged: Callable[[Estimates], Any]) -> Iterator[Mean]:
    for condition in family.conditions:
        for cell in condition.cells.values():
            yield _of_cell(condition, cell, family.log_axis, flagged)


def _of_cell(
    condition: Condition, cell: Cell, log_axis: bool, flagged: Callable[[Estimates], Any]
) -> Mean:
    q, values = cell[0][1], values_by_observer(cell)
    scaling = Scaling.of(q, log_axis, list(values.values()))
    failed = (f for f in condition.fits if f.error and f.group.get("standard") in (None, q.level))
    everyone = len({fit.observer for fit in [*failed, *(fit for fit, _ in cell)]})
    counted = [fit for fit, _ in cell if fit.observer in values]
    kept = [values[fit.observer] for fit in counted if not flagged(fit)]
    estimate = _mean(list(values.values()), q, scaling)
    if 0 < len(values) < everyone:
        why = f"only {len(values)} of {everyone} observers have a value, so the mean may be biased"
        estimate = replace(estimate, reason=why)
    return Mean(
        condition,
        replace(q, estimate=estimate, unchecked=None, for_comparing=None),
        scaling.log,
        len(values),
        everyone - len(values),
        sum(not fit.trusted for fit in counted),
        _mean(kept, q, scaling),
        len(kept),
    )


def _mean(values: Sequence[float], q: Quantity, scaling: Scaling) -> Estimate:
    if not values:
        return Estimate.missing("no observer has a value")
    if len(values) == 1:
        return Estimate.of(values[0])
    x = scaling.onto(values)
    mean, half = x.mean(), stdtrit(len(x) - 1, 0.975) * x.std(ddof=1) / np.sqrt(len(x))
    if q.kind.scale == "bounded" and 0 < mean < 1:
        # On the logit of the mean, by the delta method, so that the interval stays within 0 and 1.
        return Estimate.of(mean, *expit(logit(mean) + np.array([-half, half]) / (mean - mean**2)))
    if scaling.side < 0 and min(values) > 0:
        # Likewise for a distance as a share of its standard, so that the level stays positive.
        share = np.exp(mean) / scaling.origin
        shares = expit(logit(share) + np.array([0, half, -half]) / (1 - share))
        return Estimate.of(*scaling.origin * (1 - shares))
    return scaling.back(mean, mean - half, mean + half)
