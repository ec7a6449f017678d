"""The public fits: any table, file or log in, a result out."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import sources
from .contract import Method, R
from .errors import InputError
from .grouped import Grouped
from .jobs import Job, Track, untracked
from .logs.pooling import logged_jobs, with_variants
from .options import Options, TableOptions
from .replicates import replicated
from .tables.choices import Choices, references
from .tables.columns import require, values_of_ranks
from .tables.tables import role_tables

_FOR_READING = set(TableOptions.model_fields) - set(Options.model_fields) - {"levels"}


def fit(
    method: Method[..., R], data: Any, options: TableOptions, track: Track = untracked
) -> R | Grouped:
    """Read, select and group `data`, and fit each group."""
    options = method.settled(options)
    if method.roles_for:
        method = replace(method, roles=method.roles_for(options))
    choices, notes = Choices.of(method, options), []
    given = {k: v for k, v in options.given().items() if k not in _FOR_READING}
    # Where the table has one column of levels, the ranks are turned into values here.
    levels = given.pop("levels", None) if "level" in method.roles.names else None
    with _enough_memory():
        read = sources.read_sources(data, method, choices, notes)
        tables = role_tables(read.sheets, method, choices, notes) if read.sheets else None
    if tables:
        given = {**method.from_all_groups([table for _, table in tables.groups]), **given}

    def plan_groups(groups: Sequence[tuple[dict[str, str], pd.DataFrame]]) -> list[Job]:
        tabled = ((_with_levels(table, levels), group) for group, table in groups)
        return [job for table, group in tabled for job in method.plan_table(table, given, group)]

    if tables:
        jobs = plan_groups(tables.groups)
    elif levels is not None:
        raise InputError("a psybooth log holds the levels themselves, so it takes no --levels")
    else:
        assert read.trials is not None
        jobs = logged_jobs(read.trials, method, choices.by, given, notes)
    if not jobs:
        raise InputError("no trials have that standard")
    if len(jobs) == 1 and not (choices.by or options.reference):
        result: Any = jobs[0].compute()
        return replace(result, warnings=[*notes, *result.warnings])
    fits = [job.attempt() for job in track(jobs, len(jobs), "Fitting")]
    if not any(done.result for done in fits):
        raise InputError(str(fits[0].error))
    observer, listed = (tables.observer, tables.listed) if tables else ("subject", read.listed)
    if tables:
        fits = replicated(fits, tables.sessions, lambda s: plan_groups(tables.sessions[s]))
    elif (trials := read.trials) is not None and len(set(trials["subject"])) == 1:
        trials, label = with_variants(trials), trials["session"].to_numpy()
        fits = replicated(
            fits,
            pd.unique(label),
            lambda s: logged_jobs(trials.loc[label == s], method, choices.by, given, []),
        )
    grouped = Grouped(fits, notes, observer, listed, references(options.reference))
    grouped.check_reference()
    failed = zip(grouped.names, fits, strict=True)
    notes += [f"{name} was not fitted: {done.error}" for name, done in failed if done.error]
    return grouped


@contextmanager
def _enough_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(
            "there is not enough memory to read this table. Close other programs, or save the"
            " table with only the columns that the fit needs."
        ) from None


def _with_levels(table: pd.DataFrame, levels: Sequence[float] | None) -> pd.DataFrame:
    if levels is None:
        return table
    if "level" not in table:
        raise InputError("--levels gives the values of ranks, but there is no column level")
    # A noise trial has no rank.
    ranked = table["signal"].to_numpy() == 1 if "signal" in table else np.ones(len(table), bool)
    ranks = table["level"].to_numpy()[ranked]
    require(table.loc[ranked], "level", ranks > 0, "a rank from 1, since --levels is given")
    values = np.zeros(len(table))
    values[ranked] = values_of_ranks(ranks, levels)
    return table.assign(level=values)


def read_session(path: Path | str) -> pd.DataFrame:
    """Every logged trial of a session, a subject or a data set, practice and excluded ones too.

    Added columns hold the subject, session, mode and each condition's definition, so that the fits
    treat any selection of these rows as `analyse` would. Damage is reported by a Python warning.
    """
    notes: list[str] = []
    trials = sources.read_session(path, notes)
    for text in notes:
        warnings.warn(text, stacklevel=2)
    return trials
