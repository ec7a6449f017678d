"""The columns of our own logs, as tables for a mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..jobs import FitKind, Given, Job, Pool, group_name, series_over
from ..logs.factors import column, divided
from ..logs.format import PREVIOUS
from ..logs.participants import GROUP
from ..results import Result
from ..tables.cells import each, number
from ..tables.sheets import listing
from ..words import label_of, split_unit, with_unit

SELECTED = "selected by where"
_TIME = re.compile(r"(\w+_)?(time|onset|duration)|late_start")
_TITLES = {"correct": "Proportion correct", "pse": "PSE", "jnd": "JND", "dprime": "d′"}
_TITLES |= {"sd": "SD", "dl": "DL", "auc": "ROC area", "az": "Az", "meta_dprime": "Meta-d′"}


def column_jobs(
    kind: FitKind, pools: Sequence[Pool], options: Given, by: Sequence[str] = (), rule: str = ""
) -> Iterator[Job]:
    """A mean for each pool and each value of `by`. A slope joins the pools along it.

    With a `rule`, only the rows that are `SELECTED` are used. It says why the others are not.
    """
    name, slope = options.get("measure") or "response_time", options.get("slope")
    pools = [p for p in pools if name in p.rows and p.rows[name].notna().to_numpy().any()] or pools
    timed = name.endswith("time") and _in_seconds(pools[0], name)
    words, unit = split_unit(title_of(pools[0], name))
    # A further question's time goes with its own accuracy.
    scored = "correct" if name == "response_time" else name.removesuffix("time") + "correct"
    scored = scored if timed else "correct" if options.get("answers", "all") != "all" else ""
    binary = unit != "ms" and all(set(column(p.rows, name)) <= {"0", "1", ""} for p in pools)
    given = {"axis_label": words, "unit": unit, "proportion": binary}
    given |= {"slope_label": title_of(pools[0], slope)} if slope else {}
    given |= options
    kind = replace(kind, title=given["axis_label"])
    for whole in parts(pools, slope, by):
        pool = replace(whole, rows=whole.rows.loc[whole.rows[SELECTED]]) if rule else whole
        if not len(pool.rows):
            continue
        table = {"value": numbers(pool, name)}
        table |= {"along": numbers(pool, slope)} if slope else {}
        table |= {"correct": numbers(pool, scored)} if scored in pool.rows else {}
        own = {"period": _period(pool, name), **given}
        job = replace(pool.job(kind, pd.DataFrame(table), own), log_axis=False)
        if others := len(whole.rows) - len(pool.rows):
            job = replace(job, compute=partial(_counting, job.compute, f"where {rule}", others))
        yield job


def _counting(compute: Callable[[], Any], why: str, count: int) -> Result:
    result = compute()
    return replace(result, left_out={why: count, **result.left_out})


def parts(pools: Sequence[Pool], slope: str | None, by: Sequence[str]) -> Iterator[Pool]:
    for pool in _joined(pools, slope) if slope else pools:
        own = [name for name in by if name not in pool.settings | pool.group and name != slope]
        # An observer's own report is made at once, and the group may be filled in later.
        own = [n for n in own if n != GROUP or (n in pool.rows and any(pool.rows[n]))]
        named = pool.rows.assign(**{n: pool.rows[c] for n in own if (c := _column(pool, n)) != n})
        for labels, rows in divided(named, own):
            yield replace(pool, group=pool.group | labels, rows=rows)


def _joined(pools: Sequence[Pool], slope: str) -> Iterator[Pool]:
    """Where the slope is over a setting of the conditions, the conditions along it become one."""
    blocks: dict[str, list[Pool]] = {}
    for pool in pools:
        if slope not in pool.settings:
            yield pool
            continue
        labels = {k: v for k, v in pool.group.items() if k not in ("condition", "variant")}
        blocks.setdefault(repr([labels, pool.settings["condition"], pool.axis]), []).append(pool)
    for members in blocks.values():
        for labels, series in series_over(members, slope):
            first = series[0]
            settings = {"condition": first.settings["condition"], **labels}
            rows = pd.concat(p.rows.assign(**{slope: p.settings[slope]}) for p in series)
            group = {k: v for k, v in first.group.items() if k != "variant"}
            group["condition"] = group_name(settings)
            yield replace(first, group=group, settings=settings, rows=rows)


def _column(pool: Pool, name: str) -> str:
    """The path that the levels set stands for the level."""
    own = name in pool.reporting.get("level_paths", ()) and name not in pool.rows
    return "level" if own else name


def texts_of(pool: Pool, name: str) -> np.ndarray:
    return column(pool.rows, _column(pool, name))


def _in_seconds(pool: Pool, name: str) -> bool:
    """Whether it is one of the log's times. An answer, whatever its name, has a time of its own."""
    name = name.removeprefix(PREVIOUS)
    return bool(_TIME.fullmatch(name)) and f"{name}_time" not in pool.rows


def _dial(pool: Pool, name: str) -> dict[str, Any]:
    """The one whose setting, start or error the column holds, if there is one."""
    if name in ("response", "start"):
        return pool.reporting.get("adjust", {})
    return pool.reporting.get("dials", {}).get(re.sub("_(start|error)$", "", name), {})


def _period(pool: Pool, name: str) -> float | None:
    dial = _dial(pool, name.removeprefix(PREVIOUS))
    return dial["range"][1] - dial["range"][0] if dial.get("scale") == "circular" else None


def numbers(pool: Pool, name: str) -> np.ndarray:
    """Times are given in ms."""
    texts = texts_of(pool, name)
    values = each(number, texts, float)
    if (words := np.isnan(values) & (texts != "")).any():
        raise InputError(f"{name} must hold numbers, but it has {listing(pd.unique(texts[words]))}")
    return values * (1000 if _in_seconds(pool, name) else 1)


def title_of(pool: Pool, name: str) -> str:
    words = _words(pool, name)
    return with_unit(split_unit(words)[0], "ms") if _in_seconds(pool, name) else words


def _words(pool: Pool, name: str) -> str:
    if isinstance(own := pool.reporting.get("labels", {}).get(name), str):
        return own
    if _column(pool, name) == "level" or [name] == pool.reporting.get("level_paths"):
        return pool.axis
    if dial := _dial(pool, name):
        return with_unit(label_of(name), split_unit(label_of(dial["path"]))[1])
    return pool.reporting.get("titles", {}).get(name) or _TITLES.get(name) or label_of(name)
