"""Every fit and comparison that one observer's trials allow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from ..contract import Presentations
from ..effects.families import experiments_of
from ..jobs import Fit, Job, Pool, Track
from ..logs.factors import with_previous
from ..logs.pooling import default_method, pools
from ..logs.tasks import format_named
from ..means.asked import asked_columns, asked_jobs
from ..methods import ACROSS, COMPARISONS, METHODS
from ..replicates import in_session, replicated, session_labels
from ..tables.selection import natural

Depth = Literal["full", "brief", "quick"]
"""How much goes into a report. "brief", for one of many observers, has no second method on the same
trials, and only the main charts. "quick", for a running session, also has only the default fits."""
_SECOND_LOOKS_UP_TO = 2
"""With more conditions, fits by a second method would take most of the time, and go unread."""


def observer_fits(
    trials: pd.DataFrame,
    presentations: Presentations,
    written: list[str],
    track: Track,
    depth: Depth,
    by: Sequence[str] = (),
) -> list[Fit]:
    """`written` names the conditions in the order of their configs. `by` names further factors."""
    trials = with_previous(trials, [*by, *asked_columns(trials)])
    parts: dict[tuple, list[Pool]] = {}
    for pool in sorted(
        pools(trials, by, in_multiples=True), key=lambda pool: _order(pool, written)
    ):
        parts.setdefault(tuple((name, pool.group[name]) for name in by), []).append(pool)
    depth = "brief" if len(parts) > 1 and depth == "full" else depth
    fits = [
        replace(fit, job=_labelled(fit.job, labels))
        for labels, own in parts.items()
        for fit in _task_fits(own, presentations, track, depth)
    ]
    every = [pool for own in parts.values() for pool in own]
    asked = list(asked_jobs(every))
    fits += [job.attempt() for job in track(asked, len(asked), "Measuring")]

    def plan(session: str) -> Iterator[Job]:
        yield from asked_jobs(list(in_session(every, session)))
        for labels, part in parts.items():
            own = list(in_session(part, session))
            jobs = [job for p in own for job in METHODS[default_method(p)].plan_pool(p, {})]
            jobs += [
                j for p in own for m in METHODS.values() if m.further(p) for j in m.plan_pool(p, {})
            ]
            jobs += [job for across in ACROSS for job in across(own, [])]
            yield from (_labelled(job, labels) for job in jobs)

    return fits if depth == "quick" else replicated(fits, session_labels(every), plan)


def _labelled(job: Job, labels: Iterable[tuple[str, Any]]) -> Job:
    return replace(job, group=job.group | {k: v for k, v in labels if k not in job.group})


def _task_fits(
    every: Sequence[Pool], presentations: Presentations, track: Track, depth: Depth
) -> list[Fit]:
    planned = []
    methods = [[METHODS[name] for name in format_named(pool.format).methods] for pool in every]
    second_looks = [
        [job for other in others for job in other.plan_support(pool) if depth == "full"]
        for pool, (_, *others) in zip(every, methods, strict=True)
    ]
    few = sum(map(bool, second_looks)) <= _SECOND_LOOKS_UP_TO
    for pool, (default, *_), more in zip(every, methods, second_looks, strict=True):
        planned += default.plan_pool(pool, default.quick if depth == "quick" else {})
        for method in (each for each in METHODS.values() if each.further(pool)):
            planned += method.plan_pool(pool, method.quick if depth == "quick" else {})
        planned += more if few else []
    if depth == "quick":
        return [job.attempt() for job in planned]
    fits = [job.attempt() for job in track(planned, len(planned), "Fitting")]
    joint = [job for plan in ACROSS for job in plan(every, fits)]
    for name, method in METHODS.items():
        own = [pool for pool in every if default_method(pool) == name]
        joint += method.plan_across(own, fits)
    fits += [job.attempt() for job in track(joint, len(joint), "Fitting together")]
    comparisons = [job for plan in COMPARISONS for job in plan(fits, presentations)]
    # A supporting comparison contrasts two conditions. The others set two tasks side by side.
    comparisons = [j for j in comparisons if not j.supporting or len(experiments_of(j)) < 2]
    return fits + [job.attempt() for job in track(comparisons, len(comparisons), "Comparing")]


def _order(pool: Pool, written: list[str]) -> tuple:
    """By session and block. Within a block, conditions keep their written order, unless they
    differ only in numbers."""
    own = [value for name, value in pool.settings.items() if name != "condition"]
    numeric = all(isinstance(value, int | float) for value in own)
    first, place = pool.rows.iloc[0], 0 if numeric else written.index(pool.group["condition"])
    return natural(first["session"]), first["config_block"], place
