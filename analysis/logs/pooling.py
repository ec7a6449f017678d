"""What is fitted to a psybooth log: which rows are left out, and which pool.

`fit`, `analyse` and `simulate` all take their trials from here, so they exclude and group alike.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..contract import Method
from ..errors import InputError
from ..jobs import Given, Job, Pool, per_standard
from ..tables.selection import counted, split
from ..tables.sheets import listing
from .experiments import experiment_numbers, variants_of_blocks
from .factors import column, left_out
from .format import LEVELS_IN
from .keys import PREVIOUS_RESPONSE, previous_responses
from .sessions import DEFINITION, SAME_AS_TEST, used
from .tasks import format_named

NUMBERED = "variant", "experiment"
"""Labels that a fit has only where it needs them."""


def default_method(pool: Pool) -> str:
    return format_named(pool.format).methods[0]


def with_variants(trials: pd.DataFrame) -> pd.DataFrame:
    """Number the definitions that share a condition's name and format; 0 where there is one.

    Unlike blocks of one name, and the experiments, are numbered likewise.
    """
    if all(name in trials and trials[name].dtype.kind == "i" for name in NUMBERED):
        return trials
    rows = list(zip(*(trials[name].tolist() for name in ["condition", *DEFINITION]), strict=True))
    namesakes: dict[tuple, list[tuple]] = {}
    for row in dict.fromkeys(rows):
        namesakes.setdefault((row[0], row[1 + DEFINITION.index("format")]), []).append(row)
    numbers = {
        row: number if len(alike) > 1 else 0
        for alike in namesakes.values()
        for number, row in enumerate(alike, 1)
    }
    variants = np.array([numbers[row] for row in rows], int)
    trials = _with_users_names(trials).assign(variant=variants)
    trials = trials.assign(experiment=experiment_numbers(trials))
    return trials.assign(variant=variants_of_blocks(trials))


def _with_users_names(trials: pd.DataFrame) -> pd.DataFrame:
    """A criterion block is logged with a digest of its settings, so that unlike ones never pool."""
    if not {"criterion_block", "criterion_name"} <= set(trials):
        return trials
    pairs = trials[["criterion_block", "criterion_name"]].dropna().drop_duplicates()
    names = {}
    for name, part in pairs.groupby("criterion_name"):
        for number, logged in enumerate(part["criterion_block"], 1):
            names[logged] = f"{name}, variant {number}" if len(part) > 1 else name
    return trials.assign(criterion_block=trials["criterion_block"].replace(names))


def pools(
    trials: pd.DataFrame, by: Sequence[str] = (), *, in_multiples: bool = False
) -> list[Pool]:
    """Leave out practice and excluded rows, and pool what agrees in all but the session.

    Results for people are `in_multiples`. Whatever sets or plans a stimulus needs the real levels.
    """
    trials = with_variants(trials)
    # Checks of drift compare the first half of the trials with the second.
    trials = trials.sort_values(["session", "sitting", "onset"], kind="stable")
    if PREVIOUS_RESPONSE not in trials:
        trials = trials.assign(**{PREVIOUS_RESPONSE: previous_responses(trials)})
    trials = trials.loc[used(trials)]
    if trials.empty:
        return []
    keys = {name: trials[name] for name in ("subject", "mode", "condition", "format", *NUMBERED)}
    keys |= {name: column(trials, name) for name in by if name not in keys}
    found = []
    for group, rows in split(trials, keys):
        if any(group[name] == "" for name in by):
            continue
        group |= {name: number for name in NUMBERED if (number := int(group.pop(name)))}
        if "standard" in rows:
            # A blank that can be seen is a standard, and a standard of no contrast is a blank.
            standard = rows["standard"].fillna(rows["blank_level"].replace(0, np.nan))
            rows = rows.assign(
                standard=standard.mask((standard == 0) & (rows["axis_scale"] == "log10"))
            )
        first = rows.iloc[0]
        identity = first["format"], first["stimulus_id"], first["presentation_id"]
        free_pse, log_axis = first["standard_id"] != SAME_AS_TEST, first["axis_scale"] == "log10"
        pool = Pool(group, rows, *identity, free_pse, first["axis"], log_axis, settings_of(rows))
        pool = replace(pool, axis=pool.reporting.get("labels", {}).get("level", pool.axis))
        found.append(replace(pool, varies=first.get("varied") not in ("", None, np.nan)))
    return list(map(_in_multiples, found)) if in_multiples else found


def _in_multiples(pool: Pool) -> Pool:
    """Levels that were measured afresh for each session are alike as multiples of the estimate."""
    rows = pool.rows
    if not isinstance(unit := rows.iloc[0].get(LEVELS_IN), str) or unit not in rows:
        return pool
    estimates = rows[unit].to_numpy(float)
    multiples = {
        name: [float(f"{each:.4g}") for each in rows[name].to_numpy(float) / estimates]
        for name in ("level", "standard")
        if name in rows
    }
    axis = f"{pool.axis}, in multiples of {unit}"
    return replace(pool, rows=rows.assign(**multiples), axis=axis, levels_in=unit)


def settings_of(rows: pd.DataFrame) -> dict[str, Any]:
    """Logs of format 1, and tables with no sidecar, have only the condition's name."""
    stated = (
        [text for text in rows["settings"].dropna().unique() if text] if "settings" in rows else []
    )
    return json.loads(stated[0]) if stated else {"condition": rows["condition"].iloc[0]}


def exclusions(trials: pd.DataFrame) -> list[str]:
    """The rows that fits leave out, counted by reason."""
    practice = trials["practice"].to_numpy() == 1
    reasons = trials["excluded_reason"].loc[~practice].value_counts()
    left = [counted(int(practice.sum()), "practice trial")] * bool(practice.any())
    return left + [f"{counted(int(count), 'trial')} ({why})" for why, count in reasons.items()]


def logged_jobs(
    trials: pd.DataFrame, method: Method, by: Sequence[str], options: Given, notes: list[str]
) -> list[Job]:
    """What `fit` does with our logs."""
    if not (every := pools(trials, by, in_multiples=True)):
        raise InputError("there are no trials to fit, apart from practice and excluded ones")
    notes += left_out(trials, by)
    if method.plan_log:
        if left := exclusions(trials):
            notes.append(f"Left out {' and '.join(left)}.")
        return list(method.plan_log(every, options))
    suited, unsuited = [], {}
    for pool in every:
        if method.name in format_named(pool.format).methods or method.further(pool):
            suited.append(pool)
        else:
            unsuited[pool.format] = f"{pool.format} (fit {default_method(pool)})"
    others = listing(unsuited.values())
    if not suited:
        raise InputError(f"{method.name} does not fit these trials, which are {others}")
    if others:
        notes.append(f"Left out the trials of other tasks: {others}.")
    if left := exclusions(trials.loc[trials["format"].isin([pool.format for pool in suited])]):
        notes.append(f"Left out {' and '.join(left)}.")
    if not (found := [job for pool in suited for job in method.plan_pool(pool, options)]):
        standards = {s for pool in suited for s, _ in per_standard(pool.rows, {})}
        names = listing("detection" if s is None else f"{s:g}" for s in standards)
        raise InputError(f"no trials have that standard; the log has {names}")
    return found
