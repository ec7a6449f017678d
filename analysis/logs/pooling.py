"""What is fitted to a psybooth log: which rows pool, and which model each pool gets.

`fit` and `analyse` both take their fits from here, so they exclude and group alike.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from math import isclose
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..grouped import Job
from ..results import Result
from ..tables.layouts import Method
from ..tables.selection import counted, split
from ..tables.sheets import from_frame, listing
from .sessions import DEFINITION, SAME_AS_TEST, used

Options = Mapping[str, Any]
MAIN_METHOD: dict[str, Method] = {
    "triads": "mlds",
    "quadruples": "mlds",
    "2afc": "psychometric",
    "ternary": "indecision",
    "same-different": "indecision",
    "yes-no": "sdt",
    "rating": "sdt",
}
_ALSO = {("2afc", "indecision"), ("yes-no", "psychometric")}
_FUNCTIONS = {
    "discrimination": ("psychometric.discrimination", "fit_discrimination"),
    "joint": ("indecision.joint", "fit_joint"),
}


def fit_with(analysis: str, table: Any, options: Options) -> Result:
    """Call an analysis, which is imported only now."""
    module, name = _FUNCTIONS.get(analysis, (f"{analysis}.fit", "fit"))
    function: Callable[..., Result] = getattr(import_module(f"..{module}", __package__), name)
    known = list(inspect.signature(function).parameters)[1:]
    for option in options:
        if option not in known:
            hint = "".join(
                f"; did you mean {near}?" for near in get_close_matches(option, known, 1)
            )
            raise InputError(f"a {analysis} fit has no option {option}{hint}")
    return function(table, **options)


@dataclass(frozen=True)
class Pool:
    """The usable trials of one observer, in one mode and one condition."""

    group: dict[str, Any]
    rows: pd.DataFrame
    format: str
    stimulus_id: str
    presentation_id: str
    standard_id: str
    axis: str
    axis_scale: str

    @property
    def log_axis(self) -> bool:
        return self.axis_scale == "log10"

    @property
    def free_pse(self) -> bool:
        return self.standard_id != SAME_AS_TEST

    @property
    def detection(self) -> pd.DataFrame:
        return self.rows.loc[self.rows["standard"].isna()]

    @property
    def discrimination(self) -> pd.DataFrame:
        return self.rows.loc[self.rows["standard"].notna()]

    def takes(self, method: Method) -> bool:
        return MAIN_METHOD[self.format] == method or (self.format, method) in _ALSO

    def job(self, analysis: str, table: Any, options: Options, **labels: Any) -> Job:
        options = {"axis_label": self.axis, **options}
        compute = partial(fit_with, analysis, table, options)
        return Job(analysis, self.group | labels, compute, self.axis, self.log_axis)


def with_variants(trials: pd.DataFrame) -> pd.DataFrame:
    """Number the definitions that share a condition's name and format; 0 where there is one."""
    if "variant" in trials and trials["variant"].dtype.kind == "i":
        return trials
    ids = trials.groupby(["condition", *DEFINITION], sort=False, dropna=False).ngroup()
    alike = ids.groupby([trials["condition"], trials["format"]])
    several = alike.transform("nunique") > 1
    return trials.assign(variant=alike.rank(method="dense").astype(int) * several)


def pools(trials: pd.DataFrame, by: Sequence[str] = ()) -> list[Pool]:
    """Leave out practice and excluded rows, and pool what agrees in all but the session."""
    trials = with_variants(trials)
    # Checks of drift compare the first half of the trials with the second.
    trials = trials.loc[used(trials)].sort_values(["session", "sitting", "onset"], kind="stable")
    if trials.empty:
        return []
    keys = {name: trials[name] for name in ("subject", "mode", "condition", "format", "variant")}
    keys |= {name: from_frame(trials).column(name) for name in by if name not in keys}
    found = []
    for group, rows in split(trials, keys):
        if variant := int(group.pop("variant")):
            group["variant"] = variant
        if "standard" in rows:
            # A blank that can be seen is a standard, and a standard of no contrast is a blank.
            standard = rows["standard"].fillna(rows["blank_level"].replace(0, np.nan))
            rows = rows.assign(
                standard=standard.mask((standard == 0) & (rows["axis_scale"] == "log10"))
            )
        found.append(Pool(group, rows, *rows[DEFINITION].iloc[0]))
    return found


def exclusions(trials: pd.DataFrame) -> list[str]:
    """The rows that fits leave out, counted by reason."""
    practice = trials["practice"].to_numpy() == 1
    reasons = trials["excluded_reason"].loc[~practice].value_counts()
    left = [counted(int(practice.sum()), "practice trial")] * bool(practice.any())
    return left + [f"{counted(int(count), 'trial')} ({why})" for why, count in reasons.items()]


def per_standard(rows: pd.DataFrame, options: Options) -> list[tuple[float | None, pd.DataFrame]]:
    """The rows of each standard, or of the one that the options name. `None` is detection."""
    parts = [
        (None if np.isnan(key["standard"]) else float(key["standard"]), part)
        for key, part in split(rows, {"standard": rows["standard"]})
    ]
    parts.sort(key=lambda part: part[0] is not None)
    if (wanted := options.get("standard")) is None:
        return [part for part in parts if part[0] is None or not options.get("detection")]
    if options.get("detection"):
        raise InputError("give either detection or a standard, not both")
    # Levels are logged to six digits.
    return [
        part for part in parts if part[0] is not None and isclose(part[0], wanted, rel_tol=1e-5)
    ]


def jobs(pool: Pool, method: Method, options: Options) -> Iterator[Job]:
    """The fits of one method to a pool. The user's options go before the log's defaults."""
    if method == "mlds":
        table = pool.rows[["s1", "s2", "s3", *["s4"] * (pool.format == "quadruples"), "response"]]
        yield pool.job("mlds", table, options)
    elif method == "sdt":
        yield pool.job(
            "sdt", pool.rows[["level", "signal", "criterion_block", "response"]], options
        )
    elif method == "indecision":
        options = dict(options)
        if options.pop("joint", False):
            yield joint_job(pool, pool.rows, options)
            return
        for standard, rows in per_standard(pool.rows, options):
            yield indecision_job(pool, standard, rows, options)
    elif pool.format == "yes-no":
        for block, rows in split(pool.rows, {"criterion_block": pool.rows["criterion_block"]}):
            table = rows.loc[:, ["level"]].assign(correct=rows["response"])
            yield pool.job(method, table, {"yes_no": True, **_rising(table), **options}, **block)
    else:
        yield from _forced_choice_jobs(pool, options)


def _rising(table: pd.DataFrame) -> Options:
    """The usual function for a strength that starts from 0; otherwise the data decide."""
    return (
        {"sigmoid": "weibull", "direction": "rising"}
        if table["level"].to_numpy().min() >= 0
        else {}
    )


def _forced_choice_jobs(pool: Pool, options: Options) -> Iterator[Job]:
    if options.get("afc", 2) != 2 or options.get("yes_no"):
        raise InputError(f"{pool.group['condition']} was logged as a two-alternative forced choice")
    options = {name: value for name, value in options.items() if name not in ("afc", "yes_no")}
    if len(table := pool.detection.loc[:, ["level", "correct"]]):
        yield pool.job(
            "psychometric", table, {"afc": 2, **_rising(table), **options}, standard=None
        )
    if pool.discrimination.empty:
        return
    if not pool.free_pse and not options.get("equal_asymptotes"):
        yield pool.job(
            "discrimination", pool.discrimination[["standard", "level", "correct"]], options
        )
        return
    shape = {"equal_asymptotes": True, "sigmoid": "log-normal" if pool.log_axis else "normal"}
    for standard, rows in per_standard(pool.discrimination, {}):
        chose_test = (rows["response"] == "first") == (rows["test_position"] == 1)
        table = rows[["level"]].assign(correct=chose_test.astype(int))
        yield pool.job("psychometric", table, {**shape, **options}, standard=standard)


def on_fitted_axis(pool: Pool, rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The indecision model's columns and axis label, in log10 where the axis says so."""
    table = rows.loc[:, ["standard", "level", "test_position", "response"]]
    if not pool.log_axis:
        return table, pool.axis
    with np.errstate(divide="ignore"):
        table = table.assign(standard=np.log10(table["standard"]), level=np.log10(table["level"]))
    return table, f"log10 {pool.axis[0].lower()}{pool.axis[1:]}"


def indecision_job(pool: Pool, standard: float | None, rows: pd.DataFrame, options: Options) -> Job:
    if options.get("format", pool.format) != pool.format:
        raise InputError(f"{pool.group['condition']} was logged in the {pool.format} format")
    table, label = on_fitted_axis(pool, rows)
    design = {"format": pool.format, "axis_label": label, "free_pse": pool.free_pse, **options}
    design["detection"] = standard is None
    design["standard"] = None if standard is None else float(table["standard"].iloc[0])
    job = pool.job("indecision", table.drop(columns="standard"), design, standard=standard)
    return replace(job, axis_label=label, log_axis=False, supporting=pool.format == "2afc")


def joint_job(pool: Pool, rows: pd.DataFrame, options: Options, **labels: Any) -> Job:
    if pool.free_pse:
        raise InputError(f"in {pool.group['condition']}, test and standard do not share one μ")
    table, label = on_fitted_axis(pool, rows)
    job = pool.job(
        "joint", table, {"format": pool.format, "axis_label": label, **options}, **labels
    )
    return replace(job, axis_label=label, log_axis=False)


def logged_jobs(
    trials: pd.DataFrame, method: Method, by: Sequence[str], options: Options, notes: list[str]
) -> list[Job]:
    """What `fit` does with our logs."""
    if not (every := pools(trials, by)):
        raise InputError("there are no trials to fit, apart from practice and excluded ones")
    suited = [pool for pool in every if pool.takes(method)]
    others = listing(
        dict.fromkeys(
            f"{p.format} (fit {MAIN_METHOD[p.format]})" for p in every if not p.takes(method)
        )
    )
    if not suited:
        raise InputError(f"{method} does not fit these trials, which are {others}")
    if others:
        notes.append(f"Left out the trials of other tasks: {others}.")
    if left := exclusions(trials.loc[trials["format"].isin([pool.format for pool in suited])]):
        notes.append(f"Left out {' and '.join(left)}.")
    if not (found := [job for pool in suited for job in jobs(pool, method, options)]):
        standards = {s for pool in suited for s, _ in per_standard(pool.rows, {})}
        names = listing("detection" if s is None else f"{s:g}" for s in standards)
        raise InputError(f"no trials have that standard; the log has {names}")
    return found
