"""The public fits: any table, file or log in, a result out."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError
from .grouped import Grouped, Job, Track, untracked
from .logs.pooling import Options, fit_with, logged_jobs, per_standard
from .results import Result
from .tables import sources
from .tables.choices import Choices, Pairs
from .tables.layouts import Method
from .tables.sheets import listing
from .tables.tables import role_tables


def fit(
    method: Method,
    data: Any,
    /,
    *,
    column: Pairs = None,
    map: Pairs = None,
    where: Pairs = None,
    by: Iterable[str] | str | None = None,
    decimal: str | None = None,
    track: Track = untracked,
    **options: Any,
) -> Result:
    """Read, select and group `data`, and fit each group with the method's own `options`."""
    choices, notes = Choices.of(method, column, map, where, by, decimal), []
    read = sources.read_sources(data, method, choices, notes)
    if read.trials is not None:
        jobs = logged_jobs(read.trials, method, choices.by, options, notes)
    else:
        tables = role_tables(read.sheets, method, choices, notes)
        jobs = [job for group, table in tables for job in _jobs(method, group, table, options)]
    if len(jobs) == 1 and not choices.by:
        result: Any = jobs[0].compute()
        return replace(result, warnings=[*notes, *result.warnings])
    fits = [job.attempt() for job in track(jobs, len(jobs), "Fitting")]
    if not any(done.result for done in fits):
        raise InputError(str(fits[0].error))
    grouped = Grouped(fits, notes)
    failed = zip(grouped.names, fits, strict=True)
    notes += [f"{name} was not fitted: {done.error}" for name, done in failed if done.error]
    return grouped


def _jobs(
    method: Method, group: dict[str, Any], table: pd.DataFrame, options: Options
) -> Iterator[Job]:
    """The fits of another program's table. Different standards never pool."""
    options = dict(options)
    if method != "mlds" and (levels := options.pop("levels", None)) is not None:
        table = _with_levels(table, levels)
    if method == "indecision":
        table = _with_three_counts(table, options)
    label = options.get("axis_label", "Level")
    if method == "indecision" and options.pop("joint", False):
        if "standard" not in table:
            raise InputError("a joint fit needs a column standard, left empty for detection")
        yield Job("joint", group, partial(fit_with, "joint", table, options), label)
        return
    if "standard" not in table:
        yield Job(method, group, partial(fit_with, method, table, options), label)
        return
    if not (parts := per_standard(table, options)):
        raise InputError(f"the column standard holds only {listing(table['standard'].unique())}")
    for standard, rows in parts:
        design = {"standard": standard, "detection": standard is None}
        own = options | design if method == "indecision" else options
        compute = partial(fit_with, method, rows.drop(columns="standard"), own)
        labels = {k: v for k, v in group.items() if k.casefold() != "standard"}
        yield Job(method, labels | {"standard": standard}, compute, label)


def _with_levels(table: pd.DataFrame, levels: Sequence[float]) -> pd.DataFrame:
    if "level" not in table:
        raise InputError("--levels gives the values of ranks, but there is no column level")
    # A noise trial has no rank.
    ranked = table["signal"].to_numpy() == 1 if "signal" in table else np.ones(len(table), bool)
    ranks = table["level"].to_numpy()[ranked]
    if not np.isin(ranks, np.arange(len(levels)) + 1).all():
        raise InputError(
            f"with --levels, level must hold ranks from 1 to {len(levels)}, but it holds"
            f" {listing(f'{rank:g}' for rank in np.unique(ranks))}"
        )
    values = np.zeros(len(table))
    values[ranked] = np.asarray(levels, float)[ranks.astype(int) - 1]
    return table.assign(level=values)


def _with_three_counts(table: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    if "n_same" in table:
        options.setdefault("format", "same-different")
        return table.rename(columns={"n_same": "n_undecided", "n_different": "n_second"}).assign(
            n_first=0
        )
    if "n_first" in table and "n_undecided" not in table:
        if options.get("format") != "2afc":
            raise InputError(
                "there is no column n_undecided; name it with --column n_undecided=NAME, or say"
                " --format 2afc"
            )
        return table.assign(n_undecided=0)
    return table


def fit_mlds(data: Any, **options: Any) -> Result:
    """Fit a difference scale to the columns s1, s2, s3[, s4] and response.

    `data` is a DataFrame, a file, a session's folder, or a list of these. The keywords are the
    options of `psybooth fit mlds`, such as `standards=[26, 37]`, `link="logit"`,
    `column={"response": "resp.keys"}`, `map={"response": {"left": 1, "right": 0}}`,
    `where={"Obs": "O1"}` and `by="Obs"`. Several groups give a `Grouped` result.
    """
    return fit("mlds", data, **options)


def fit_psychometric(data: Any, **options: Any) -> Result:
    """Fit a psychometric function to level, n_correct and n_trials, or to level and correct.

    The keywords are the options of `psybooth fit psychometric`, such as `afc=2`, `yes_no=True` and
    `sigmoid="weibull"`. See `fit_mlds` for `data` and for selecting and grouping rows.
    """
    return fit("psychometric", data, **options)


def fit_indecision(data: Any, **options: Any) -> Result:
    """Fit the indecision model to level, test_position, and response or its three counts.

    The keywords are the options of `psybooth fit indecision`, such as `format="ternary"`,
    `detection=True` and `standard=-1`. See `fit_mlds` for `data` and for selecting and grouping.
    """
    return fit("indecision", data, **options)


def fit_sdt(data: Any, **options: Any) -> Result:
    """Find d′, criteria and the ROC from signal and response, or rating, n_noise and n_signal.

    The keywords are the options of `psybooth fit sdt`. See `fit_mlds` for `data` and for selecting
    and grouping rows.
    """
    return fit("sdt", data, **options)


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
