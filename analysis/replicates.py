"""Fits of single sessions, for an observer whose conditions were not all run in the same ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from .errors import InputError
from .jobs import Fit, Job, Pool

Plan = Callable[[str], Iterable[Job]]
"""Plans the same fits for one session's trials."""


def replicated(fits: Sequence[Fit], sessions: Iterable[str], plan: Plan) -> list[Fit]:
    """One observer's fits, with those of each session where an effect will need them."""
    apart = [fit for fit in fits if not (fit.job.supporting or fit.job.kind.comparison)]
    if len(labels := list(sessions)) < 2 or len({repr(fit.job.group) for fit in apart}) < 2:
        return list(fits)
    planned: dict[tuple, dict[str, Job]] = {}
    for label in labels:
        with suppress(InputError):
            for job in plan(label):
                planned.setdefault(_identity(job), {})[label] = job
    # If the session is itself a factor, the difference between sessions is what was asked for.
    own = {id(f): planned.get(_identity(f.job), {}) for f in apart if "session" not in f.job.group}
    runs: dict[tuple, set[frozenset]] = {}
    for fit in (fit for fit in apart if own.get(id(fit))):
        runs.setdefault(_rivals(fit.job), set()).add(frozenset(own[id(fit)]))
    return [
        replace(fit, sessions={label: job.attempt() for label, job in own[id(fit)].items()})
        if id(fit) in own and len(runs.get(_rivals(fit.job), ())) > 1
        else fit
        for fit in fits
    ]


def session_labels(pools: Sequence[Pool]) -> list[str]:
    return list(dict.fromkeys(label for pool in pools for label in pool.rows["session"].unique()))


def in_session(pools: Sequence[Pool], label: str) -> Iterator[Pool]:
    for pool in pools:
        if len(rows := pool.rows.loc[pool.rows["session"] == label]):
            yield replace(pool, rows=rows)


def _identity(job: Job) -> tuple:
    return job.kind.name, job.kind.title, repr(sorted(job.group.items()))


def _rivals(job: Job) -> tuple:
    """Equal for fits that may be compared."""
    about = (job.group.get(name) for name in ("mode", "experiment", "standard"))
    return job.kind.name, job.kind.title, job.axis_label, *about
