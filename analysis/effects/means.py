"""Means over observers, each counting once, with Student's intervals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit, stdtrit

from ..numerics.circular import resultant
from ..results import Estimate, Quantity, plain
from .families import ConditionFit, Estimates, Family
from .samples import Sample, caveat, why_incomparable
from .scaling import Scaling

METHODS = (
    "Each observer was fitted alone. Group values are unweighted means of the observers' estimates,"
    " with Student's 95% intervals. Positive quantities, and the distances of thresholds from their"
    " standards, were averaged as logarithms. Where an arithmetic mean could not be negative, its"
    " interval was found on its logarithm or logit by the delta method. An observer whose data"
    " were too weak for an estimate of their own entered with the model's best value. No mean was"
    " taken where most observers had no estimate of their own."
)
HARMONIC_METHODS = "σ was averaged as 1/σ, which stays bounded where an observer guesses."
# The resultant of values whose SD is a sixth of a turn. With less, any mean would be arbitrary.
_CLUSTERED = 0.58
_USUAL: tuple[Literal["arithmetic"], Literal["geometric"]] = "arithmetic", "geometric"


@dataclass(frozen=True)
class Mean:
    condition: ConditionFit
    quantity: Quantity
    """Its estimate is the mean."""
    kind: Literal["arithmetic", "geometric", "harmonic"]
    observers: int
    """How many are in the mean: none, if it is withheld."""
    not_obtainable: int
    """Observers who did this condition, but have no value at all."""
    doubtful: Sequence[str | None]
    """Observers among the mean whose fit failed a check."""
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
            | {"axis": fit.axis_label, **fit.result, **q.to_row()}
            | {
                "mean": self.kind,
                "observers": self.observers,
                "not_obtainable": self.not_obtainable,
                "unflagged_value": self.unflagged.value,
                "unflagged_observers": self.unflagged_observers,
                "note": q.estimate.reason,
                "doubtful": len(self.doubtful),
            }
        )


def means(family: Family, flagged: Callable[[Estimates], Any]) -> Iterator[Mean]:
    for condition in family.conditions:
        # By name and not by level, or the parts of one curve could come from different ranges.
        named: dict[str, list[Quantity]] = {}
        for q in (q for fit in condition.fits for q in fit.quantities if q.span):
            named.setdefault(q.name, []).append(q)
        incomparable = {name: why_incomparable(own) for name, own in named.items()}
        for key, cell in condition.cells.items():
            q, sample = cell[0][1], Sample.of(condition, key)
            kept = {fit.observer for fit, _ in cell if not flagged(fit)}
            withheld = incomparable.get(q.name) or sample.why_unmeasured()
            yield _of_sample(condition, q, sample, family.log_axis, kept, withheld)


def _of_sample(
    condition: ConditionFit,
    q: Quantity,
    sample: Sample,
    log_axis: bool,
    kept: set[str | None],
    withheld: str | None,
) -> Mean:
    """`kept` are the observers who are not flagged."""
    q = replace(q, positive=all(each.positive for each in sample.quantities))
    scaling = Scaling.of(q, log_axis, list(sample.values.values()))
    values = {} if withheld else sample.values
    unflagged = [value for observer, value in values.items() if observer in kept]
    estimate = replace(_mean(list(values.values()), q, scaling), reason=withheld or caveat(sample))
    if q.kind.period and values and abs(resultant([*values.values()], q.kind.period)) < _CLUSTERED:
        estimate = Estimate.missing("the observers' values lie all round the circle")
    return Mean(
        condition,
        replace(q, estimate=estimate, median=None),
        "harmonic" if scaling.log and q.kind.harmonic else _USUAL[scaling.log],
        len(values),
        len(sample.absent),
        [] if withheld else sample.doubtful,
        _mean(unflagged, q, scaling),
        len(unflagged),
    )


def _mean(values: Sequence[float], q: Quantity, scaling: Scaling) -> Estimate:
    if not values:
        return Estimate(None)
    if len(values) == 1:
        return Estimate.of(values[0])
    harmonic = scaling.log and q.kind.harmonic
    x = 1 / np.asarray(values) if harmonic else scaling.onto(values)
    mean, half = x.mean(), stdtrit(len(x) - 1, 0.975) * x.std(ddof=1) / np.sqrt(len(x))
    if harmonic:
        return Estimate.of(*np.exp(np.array([0, -half, half]) / mean) / mean)
    if q.kind.scale == "bounded" and 0 < mean < 1:
        # On the logit of the mean, by the delta method, so that the interval stays within 0 and 1.
        return Estimate.of(mean, *expit(logit(mean) + np.array([-half, half]) / (mean - mean**2)))
    if q.positive and scaling.side < 0 and np.exp(mean) < scaling.origin:
        # Likewise for a distance as a share of its standard, so that the level stays positive.
        share = np.exp(mean) / scaling.origin
        shares = expit(logit(share) + np.array([0, half, -half]) / (1 - share))
        return Estimate.of(*scaling.origin * (1 - shares))
    if q.positive and not scaling.log and mean > 0:
        # Likewise on the logarithm of an arithmetic mean.
        return Estimate.of(mean, *mean * np.exp(np.array([-half, half]) / mean))
    return scaling.back(mean, mean - half, mean + half)
