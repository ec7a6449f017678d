"""Do an observer's sessions give the same results? If not, pooling them describes none of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pandas import DataFrame
from scipy.special import chdtrc

from ..effects.circles import nearest
from ..jobs import Fit, Pool
from ..logs.pooling import default_method
from ..methods import METHODS
from ..numerics.intervals import Z95, ends
from ..results import LEVEL, Estimate, Quantity
from .check import SessionCheck

DIFFER = "sessions differ"
ALPHA = 0.01
"""Over all of an observer's estimates."""

Estimates = dict[str, Quantity]
"""One quantity, by session."""


def consistency_checks(fits: Sequence[Fit]) -> list[SessionCheck]:
    """None, unless a condition was run in several sessions."""
    pools = dict.fromkeys(pool for fit in fits for pool in fit.job.sources)
    tests = [
        (_p_alike(estimates, pool.log_axis), pool, estimates)
        for pool in pools
        # A curve's pool joins several conditions, and no longer knows their sessions.
        if "session" in pool.rows and len(set(pool.rows["session"])) > 1
        for estimates in _by_session(pool)
        if len(estimates) > 1
    ]
    if not tests:
        return []
    if not (failed := [test for test in tests if test[0] < ALPHA / len(tests)]):
        return [SessionCheck("Sessions", True, "The sessions' own results agree.", DIFFER)]
    _, pool, estimates = min(failed, key=lambda test: test[0])
    first = next(iter(estimates.values()))
    at = "" if first.level is None else f" at {first.level:.4g}"
    values = "; ".join(f"{q.estimate.figures} in session {label}" for label, q in estimates.items())
    text = (
        "The sessions differ by more than chance, as after learning or a change in the booth, so "
        f"the pooled result describes none of them. In {pool.name}, {first.heading(pool.axis)}{at} "
        f"is {values}. `analyse --by session` shows each."
    )
    conditions = tuple(dict.fromkeys(pool.group["condition"] for _, pool, _ in failed))
    return [SessionCheck("Sessions", False, text, DIFFER, conditions=conditions)]


def _by_session(pool: Pool) -> Iterator[Estimates]:
    method = METHODS[default_method(pool)]
    found: dict[tuple, Estimates] = {}
    sessions = {str(label): rows for label, rows in pool.rows.groupby("session", sort=False)}
    for label, rows in sessions.items():
        # Other payoffs or shares of signals are meant to move the criterion.
        criteria = frozenset(rows["criterion_block"]) if "criterion_block" in rows else None
        for job in method.plan_pool(replace(pool, rows=rows), method.quick):
            for q in [] if job.supporting else job.attempt().quantities():
                block = (
                    criteria
                    if q.kind.name.startswith("criterion")
                    else job.group.get("criterion_block")
                )
                if q.main or q.kind.pooled:
                    found.setdefault((q.key, block), {})[label] = q
    for own in found.values():
        measured = [q.estimate.value or 0 for q in own.values() if q.estimate.grade == "measured"]
        best = {label: _best(q, sessions[label], measured) for label, q in own.items()}
        best = {label: nearest(q, next(iter(measured), 0)) for label, q in best.items()}
        yield {label: q for label, q in best.items() if np.isfinite(ends(q.estimate)).all()}


def _best(q: Quantity, rows: DataFrame, measured: Sequence[float]) -> Quantity:
    """A session too weak for a threshold of its own may be the very one that differs.

    It shows that only if it tested where the others' thresholds lie. Elsewhere its prior speaks.
    """
    if q.kind.scale == LEVEL and "level" in rows:
        level = rows["level"].loc[rows["level"] != rows["blank_level"]].to_numpy(float)
        if not all(level.min() <= value <= level.max() for value in measured):
            return q if q.estimate.grade == "measured" else replace(q, estimate=Estimate(None))
    return replace(q, estimate=q.median or q.estimate)


def _p_alike(estimates: Estimates, log_axis: bool) -> float:
    """Cochran's Q. An estimate's error is from the side of its interval that faces the others."""
    bands = np.array([ends(q.estimate) for q in estimates.values()])
    scale = next(iter(estimates.values())).kind.scale
    if (scale == "log" or (scale == LEVEL and log_axis)) and (bands > 0).all():
        bands = np.log(bands)
    value, low, high = bands.T
    middle = np.average(value, weights=np.maximum(high - low, 1e-12) ** -2.0)
    weight = (np.maximum(np.where(value > middle, value - low, high - value), 1e-12) / Z95) ** -2.0
    spread = weight @ (value - np.average(value, weights=weight)) ** 2
    return float(chdtrc(len(value) - 1, spread))
