"""The fits that a block's `analyse:` asks for."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..jobs import FitKind, Given, Job, Pool, in_words
from ..logs.format import PREVIOUS, in_a_sentence
from ..logs.pooling import default_method
from ..methods import METHODS, QUANTITIES
from ..results import Estimate, Quantity
from ..tables.cells import each, meaning
from ..tables.sheets import cell_text, listing
from ..words import split_unit
from .fit import along_a_line, line_quantities, line_through
from .logged import SELECTED, column_jobs, numbers, parts, texts_of, title_of
from .method import MEANS_KIND
from .result import MeansResult


def asked_columns(trials: pd.DataFrame) -> list[str]:
    """The factors that the blocks' `analyse:` names."""
    texts = trials["reporting"].dropna().unique() if "reporting" in trials else ()
    asked = (one for text in texts if text for one in json.loads(text).get("analyse", ()))
    names = (name for one in asked for name in (*one["by"], *one["where"], one["slope"] or ""))
    return [name for name in names if name.removeprefix(PREVIOUS) in trials]


def asked_jobs(pools: Sequence[Pool]) -> Iterator[Job]:
    """What `analyse:` asks for."""
    members: dict[tuple[str, ...], list[Pool]] = {}
    for pool in pools:
        for asked in pool.reporting.get("analyse", ()):
            # In two blocks, one column may hold different things.
            names = filter(None, [asked["measure"], asked["slope"]])
            key = json.dumps(asked), *(title_of(pool, name) for name in names)
            members.setdefault(key, []).append(pool)
    headings = {key: _heading(own[0], json.loads(key[0])) for key, own in members.items()}
    for (text, *about), own in members.items():
        asked, title = json.loads(text), headings[text, *about]
        if sum(key[0] == text and other == title for key, other in headings.items()) > 1:
            title += f", {' over '.join(map(in_a_sentence, about))}"
        kind = replace(MEANS_KIND, title=title)
        try:
            jobs = list(_asked(own, asked))
        except InputError as error:
            jobs = [own[0].job(replace(kind, compute=partial(_refuse, error)), None, {})]
        for job in jobs:
            titled = replace(job.kind, title=kind.title, csv=kind.csv, together=None)
            yield replace(job, kind=titled, asked=True, supporting=False)


def _refuse(error: InputError, *_: Any, **__: Any) -> Any:
    raise error


def _asked(pools: Sequence[Pool], asked: Given) -> Iterator[Job]:
    measure, where, slope = asked["measure"], dict(asked["where"]), asked["slope"]
    of_fit = measure not in pools[0].rows
    options = {"measure": measure, "statistic": asked["statistic"], "slope": slope}
    options |= {"within": asked["within"]} if asked["within"] else {}
    options |= {"axis_label": split_unit(asked["label"])[0]} if asked["label"] else {}
    if measure == "response_time" and (answers := _answers(where)):
        # The fit then leaves them out itself, and so can show the accuracy too.
        options["answers"] = answers
    marked = (replace(p, rows=p.rows.assign(**{SELECTED: _selected(p, where)})) for p in pools)
    if not (pools := [pool for pool in marked if pool.rows[SELECTED].to_numpy().any()]):
        raise InputError(f"no trial has {_rule(where)}")
    if not of_fit:
        fails = (f"{k} is not {' or '.join(map(in_words, v))}" for k, v in where.items())
        yield from column_jobs(MEANS_KIND, pools, options, asked["by"], ", or ".join(fails))
        return
    pools = [replace(pool, rows=pool.rows.loc[pool.rows[SELECTED]]) for pool in pools]
    plan = partial(_quantity_jobs, measure, asked["label"])
    if not slope:
        yield from (job for part in parts(pools, None, asked["by"]) for job in plan(part))
        return
    for series in parts(pools, slope, asked["by"]):
        x = numbers(series, slope)
        jobs = {
            v: plan(replace(series, rows=series.rows.loc[x == v])) for v in np.unique(x[x == x])
        }
        kind = FitKind(MEANS_KIND.name, "", "", partial(_trend, along=title_of(series, slope)))
        yield series.job(kind, jobs, {})


def _quantity_jobs(name: str, label: str | None, pool: Pool) -> list[Job]:
    """The task's own fit, of which one quantity is kept."""

    def kept(found: Sequence[Quantity]) -> list[Quantity]:
        named = [q for q in found if q.kind.name == name]
        named = [q for q in named if q.main] or named
        if not named:
            names = dict.fromkeys(q.kind.name for q in found)
            raise InputError(f"the fit has no {name}, only {listing(names)}")
        return [
            replace(q, main=True, kind=replace(q.kind, title=label or q.kind.title)) for q in named
        ]

    # A further question, such as `confidence`, has the method of its name.
    methods = [METHODS[each] for each in (default_method(pool), *pool.rows) if each in METHODS]
    having = (each for each in methods if name in QUANTITIES.get(each.name, "").split())
    method = next(having, methods[0])
    return [replace(job, kept=kept) for job in method.plan_pool(pool, {})]


def _trend(jobs: Mapping[float, Sequence[Job]], along: str, axis_label: str) -> MeansResult:
    """The line through one quantity of several fits."""
    found = {x: [q for job in own for q in job.attempt().quantities()] for x, own in jobs.items()}
    if max(map(len, found.values()), default=0) != 1:
        raise InputError("a slope needs one estimate at each value, and this fit has not just one")
    points = {float(x): own[0].estimate if own else Estimate(None) for x, own in found.items()}
    q = next(own[0] for own in found.values() if own)
    points = along_a_line(points, q.kind.period)
    quantities = line_quantities(q.kind, along, line_through(points), points, axis_label)
    methods = f"A line over {in_a_sentence(along)} was fitted to the estimates by least squares."
    trials = sum(len(job.pool.rows) for own in jobs.values() for job in own if job.pool)
    return MeansResult(quantities, q.heading(axis_label), along, "fit", trials, {}, methods, [])


def _selected(pool: Pool, where: Mapping[str, Sequence[Any]]) -> np.ndarray:
    keep = np.ones(len(pool.rows), bool)
    for name, values in where.items():
        wanted = {meaning(cell_text(value)) for value in values}
        if name in pool.settings and name not in pool.rows:
            keep &= meaning(cell_text(pool.settings[name])) in wanted
        else:
            keep &= each(wanted.__contains__, each(meaning, texts_of(pool, name)), bool)
    return keep


def _answers(where: dict[str, Any]) -> str | None:
    """Take a rule about correct or wrong answers out of `where`."""
    if where.get("correct") not in ([0], [1]):
        return None
    return "correct" if where.pop("correct") == [1] else "wrong"


def _rule(where: Mapping[str, Sequence[Any]]) -> str:
    return " and ".join(f"{k} {' or '.join(map(in_words, v))}" for k, v in where.items())


def _heading(pool: Pool, asked: Given) -> str:
    if asked["label"]:
        return asked["label"]

    def words(name: str) -> str:
        return in_a_sentence(split_unit(title_of(pool, name))[0])

    title = split_unit(title_of(pool, asked["measure"]))[0]
    parts = [f"Median {words(asked['measure'])}" if asked["statistic"] == "median" else title]
    parts += [f"over {words(asked['slope'])}"] if asked["slope"] else []
    factors = ["correctness" if name == "correct" else words(name) for name in asked["by"]]
    parts += [f"by {' and '.join(factors)}"] if factors else []
    where = dict(asked["where"])
    answers = _answers(where)
    rules = [f"{answers} answers"] if answers else []
    rules += [f"with {_rule(where)}"] if where else []
    rules += ["from {:g} to {:g}".format(*asked["within"])] if asked["within"] else []
    return " ".join(parts) + (f", {', '.join(rules)}" if rules else "")
