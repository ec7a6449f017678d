"""The results of a block's `analyse:`, in a simulated study."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...analysis.jobs import Pool, condition_title
from ...analysis.means.asked import asked_jobs
from ...analysis.results import Quantity
from ..tasks.block import Block
from .targets import PlannedQuantity

_OVER_SESSIONS = {"session", "group"}
_OF_THE_LOG = ("subject", "mode", "condition", "format")


def planned(block: Block) -> list[dict[str, Any]]:
    """Those that one session gives, as its sidecar would hold them."""
    return [
        each.model_dump(mode="json")
        for each in block.analyse
        if not _OVER_SESSIONS & {*each.by, *each.where, each.slope}
    ]


def true_measures(long_run: Sequence[Pool]) -> dict[tuple, PlannedQuantity]:
    """They have no closed form, so their true values are those of a very long session."""
    targets = {}
    for key, result, condition, q in _main_quantities(long_run):
        if q.estimate.value is not None and q.estimate.grade == "measured":
            about = q.kind, q.part, "", q.level, q.performance, q.estimate.value
            targets[key] = PlannedQuantity(*about, condition, main=True, result=result)
    return targets


def measures(
    every: Sequence[Pool], targets: Mapping[tuple, PlannedQuantity]
) -> Iterator[tuple[PlannedQuantity, tuple]]:
    for key, _, _, q in _main_quantities(every) if targets else ():
        if key in targets:
            yield targets[key], targets[key].figures_of(q)


def _main_quantities(every: Sequence[Pool]) -> Iterator[tuple[tuple, str, str, Quantity]]:
    """Each with what identifies it, its result's title and its condition."""
    for job in asked_jobs(every):
        condition = condition_title({k: v for k, v in job.factors.items() if k not in _OF_THE_LOG})
        further = {k: v for k, v in job.group.items() if k not in _OF_THE_LOG}
        if "name" in job.factors and further:
            condition += f", {condition_title(further)}"
        for q in (q for q in job.attempt().quantities() if q.main):
            yield (job.kind.title, repr(job.group), q.key), job.kind.title, condition, q
