"""The estimates of one simulated session, each with the true value that it aims at."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...analysis.contract import Method
from ...analysis.curves.method import plan_curves
from ...analysis.curves.model import ON_CURVE
from ...analysis.effects.circles import nearest
from ...analysis.jobs import Pool, condition_title
from ...analysis.results import DPRIME, LEVEL, Kind, Quantity
from .true_curve import true_parameters
from .truth import Truth


@dataclass(frozen=True)
class PlannedQuantity:
    """A quantity that a session estimates, and its true value."""

    kind: Kind
    part: str | None
    unit: str
    at: float | None
    performance: str | None
    truth: float
    condition: str = ""
    """Where the block's conditions differ."""
    main: bool = field(default=False, compare=False)
    """Whether it is among the results that head a report."""
    result: str = ""
    """The title of the result of `analyse:` that it belongs to, if any."""

    @property
    def is_level_or_dprime(self) -> bool:
        return self.kind.unit == LEVEL or self.kind == DPRIME

    def figures_of(self, found: Quantity) -> tuple:
        """A session's value, low and high."""
        estimate = nearest(found, self.truth).estimate
        return estimate.value, *estimate.ci


def estimates(
    every: list[Pool], method: Method, options: Mapping[str, Any], truths: Mapping[str, Truth]
) -> Iterator[tuple[PlannedQuantity, tuple]]:
    """The estimates whose truth is known, from the fits that a report would lead with."""
    found = [*_of_curves(every, truths), *_of_conditions(every, method, options, truths)]
    for target, quantity in found:
        if np.isfinite(target.truth):
            yield target, target.figures_of(quantity)


def _of_conditions(
    every: list[Pool], method: Method, options: Mapping[str, Any], truths: Mapping[str, Truth]
) -> Iterator[tuple[PlannedQuantity, Quantity]]:
    for pool in every:
        truth = truths[pool.group["condition"]]
        name = (_title(pool.settings) or pool.name) if len(truths) > 1 else ""
        for job in method.plan_pool(pool, options):
            standard = job.group.get("standard")
            for q in [] if job.supporting else job.attempt().quantities():
                at = q.level if standard is None else standard
                part, true = q.part or job.group.get("criterion_block"), truth.of(q, standard)
                yield PlannedQuantity(q.kind, part, "", at, q.performance, true, name, q.main), q


def _of_curves(
    every: list[Pool], truths: Mapping[str, Truth]
) -> Iterator[tuple[PlannedQuantity, Quantity]]:
    """The main parameters, and the threshold of each condition, which may have had no trial."""
    for job in plan_curves([pool for pool in every if pool.format != "classify"]):
        curve = json.loads(every[0].rows["curve"].iloc[0])
        series = (
            {k: v for k, v in job.pool.settings.items() if k != "condition"} if job.pool else {}
        )
        on_it = [truth for truth in truths.values() if truth.settings.items() >= series.items()]
        thresholds = tuple((truth.settings[curve["over"]], truth.threshold) for truth in on_it)
        parameters = true_parameters(curve["kind"], thresholds, on_it[0].alternatives)
        for q in job.attempt().quantities():
            if q.kind == ON_CURVE:
                aims = [
                    (truth.threshold, _title(truth.settings))
                    for truth in on_it
                    if truth.settings[curve["over"]] == q.level
                ]
            else:
                aims = [(parameters.get(q.kind.name, np.nan), _title(series))]
            for true, name in aims:
                yield (
                    PlannedQuantity(q.kind, None, "", None, q.performance, true, name, main=True),
                    q,
                )


def _title(settings: Mapping[str, Any]) -> str:
    return condition_title({k: v for k, v in settings.items() if k != "condition"})
