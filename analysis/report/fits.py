"""Every fit and comparison that one observer's trials allow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from ..contract import Presentations
from ..effects.families import experiments_of
from ..jobs import Fit, Pool, Track
from ..logs.factors import with_previous
from ..logs.pooling import default_method, pools
from ..logs.tasks import format_named
from ..means.asked import asked_columns, asked_jobs
from ..methods import ACROSS, COMPARISONS, METHODS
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
    for pool in sorted(pools(trials, by), key=lambda pool: _order(pool, written)):
        parts.setdefault(tuple((name, pool.group[name]) for name in by), []).append(pool)
    fits = [
        replace(fit, job=replace(fit.job, group=dict(fit.job.group, **_new(labels, fit))))
        for labels, own in parts.items()
        for fit in _task_fits(own, presentations, track, depth if not by else _at_most_brief(depth))
    ]
    asked = list(asked_jobs([pool for own in parts.values() for pool in own]))
    return fits + [job.attempt() for job in track(asked, len(asked), "Measuring")]


def _new(labels: Iterable[tuple[str, Any]], fit: Fit) -> dict[str, Any]:
    return {name: value for name, value in labels if name not in fit.job.group}


def _at_most_brief(depth: Depth) -> Depth:
    return "brief" if depth == "full" else depth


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
