"""Every fit and comparison that one observer's trials allow."""

from __future__ import annotations

import pandas as pd

from ..contract import Presentations
from ..jobs import Fit, Pool, Track
from ..logs.pooling import default_method, pools
from ..logs.tasks import format_named
from ..methods import COMPARISONS, METHODS
from ..tables.selection import natural


def observer_fits(
    trials: pd.DataFrame, presentations: Presentations, track: Track, quick: bool
) -> list[Fit]:
    """With `quick`, only the default fit of each pool, with its method's quick options."""
    every, planned = sorted(pools(trials), key=_first_run), []
    for pool in every:
        default, *others = (METHODS[name] for name in format_named(pool.format).methods)
        planned += default.plan_pool(pool, default.quick if quick else {})
        planned += [job for other in others if not quick for job in other.plan_support(pool)]
    for name, method in METHODS.items():
        if not quick:
            planned += method.plan_across([pool for pool in every if default_method(pool) == name])
    fits = [job.attempt() for job in track(planned, len(planned), "Fitting")]
    comparisons = [job for plan in COMPARISONS if not quick for job in plan(fits, presentations)]
    return fits + [job.attempt() for job in track(comparisons, len(comparisons), "Comparing")]


def _first_run(pool: Pool) -> tuple:
    first = pool.rows.iloc[0]
    return natural(first["session"]), first["config_block"]
