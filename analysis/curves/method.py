"""Curves, as the commands and reports know them. A report fits those that the blocks name."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..contract import Method, Roles
from ..errors import InputError
from ..jobs import Fit, FitKind, Given, Job, Pool, series_over
from ..psychometric.logged import logged_table
from ..psychometric.method import PSYCHOMETRIC
from ..results import Estimate
from ..words import label_of, split_unit
from .options import CurveOptions
from .shapes import CURVES

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import CurveResult

_TABLES = PSYCHOMETRIC.roles
_OF_A_CONDITION = ("condition", "variant")


def _fit(
    table: DataFrame, separate: Mapping[float, Estimate] | None = None, **options: Any
) -> CurveResult:
    from .fit import NO_TRIALS, fit_beside, fit_curve

    if separate is None:
        return fit_curve(table, **options)
    return fit_beside(table, CurveOptions.checked(options), lambda x: separate.get(x, NO_TRIALS))


def plan_curves(pools: Sequence[Pool], fits: Sequence[Fit] = ()) -> Iterator[Job]:
    """`fits` have each pool's own threshold, to be shown beside its curve."""
    own = (fit for fit in fits[::-1] if fit.job.pool and not fit.job.spans_conditions)
    separate = {fit.job.sources[0]: _threshold(fit) for fit in own}
    return _plan(pools, _named, separate)


def _plan(
    pools: Sequence[Pool],
    named: Callable[[Pool], dict[str, Any] | None],
    separate: Mapping[Pool, Estimate] | None,
) -> Iterator[Job]:
    blocks: dict[tuple, list[tuple[Pool, dict[str, Any]]]] = defaultdict(list)
    for pool in pools:
        if curve := named(pool):
            key = pool.group["mode"], pool.settings["condition"], pool.group.get("experiment")
            key += pool.format, pool.axis
            whose = repr([v for k, v in pool.group.items() if k not in _OF_A_CONDITION])
            blocks[*key, curve["kind"], curve["over"], whose].append((pool, curve))
    for (_, name, experiment, *_), members in blocks.items():
        about = {"condition": name} | ({"experiment": experiment} if experiment else {})
        curves = dict(members)
        for labels, series in series_over(list(curves), members[-1][1]["over"]):
            planned = sorted({value for pool in series for value in curves[pool]["at"]})
            yield _job(series, members[-1][1] | {"at": planned}, about | labels, separate)


def _threshold(fit: Fit) -> Estimate:
    found = (q.estimate for q in fit.quantities() if q.main and q.kind.name in ("threshold", "jnd"))
    return next(found, Estimate.missing(fit.error or "it has fewer than three levels"))


def _named(pool: Pool) -> dict[str, Any] | None:
    """The latest, so that a curve which was added to a config takes in earlier sessions too."""
    named = pool.rows["curve"].dropna().unique() if "curve" in pool.rows else ()
    return next((json.loads(text) for text in named[::-1] if text), None)


def _job(
    series: list[Pool],
    curve: dict[str, Any],
    settings: dict[str, Any],
    separate: Mapping[Pool, Estimate] | None,
) -> Job:
    from pandas import concat

    first, over = series[0], curve["over"]
    choice = first.format == "choice"
    shown = {each for pool in series for each in pool.rows["alternative"]} if choice else ()
    judged = first.format == "classify"
    tables = (logged_table(pool, scored=not judged, alternatives=shown) for pool in series)
    table = concat(
        t.assign(**{over: p.settings[over]}) for t, p in zip(tables, series, strict=True)
    )
    name = " ".join(str(v) if k == "condition" else f"{k}={v}" for k, v in settings.items())
    group = {key: value for key, value in first.group.items() if key != "variant"}
    whole = replace(first, group=group | {"condition": name}, settings=settings, rows=table)
    afc = int(first.rows["alternatives"].iloc[0]) if choice else 2
    curve = curve | ({"equal_asymptotes": True, "log_levels": first.log_axis} if judged else {})
    if separate is not None:
        curve["separate"] = {p.settings[over]: separate[p] for p in series if p in separate}
    return replace(whole.job(_kind(curve), table, {**curve, "afc": afc}), sources=series)


def _kind(options: Given) -> FitKind:
    return FitKind("curve", CURVES[options["kind"]].title, "curves", _fit)


def _plan_log(pools: Sequence[Pool], options: Given) -> Iterator[Job]:
    over = options["over"]
    suited = [
        pool
        for pool in pools
        if isinstance(pool.settings.get(over), int | float)
        and (
            pool.format in ("choice", "classify")
            or (pool.format == "2afc" and not len(pool.discrimination))
        )
    ]
    if not suited:
        raise InputError(
            f"no block of 2AFC detection, choice or classify has conditions that set {over}"
        )
    name, unit = split_unit(suited[0].reporting.get("titles", {}).get(over) or label_of(over))
    return _plan(
        suited, lambda _: {"at": (), "over_name": name, "over_unit": unit, **options}, None
    )


def _plan_table(table: DataFrame, options: Given, group: dict[str, Any]) -> Iterator[Job]:
    name, unit = split_unit(label_of(options["over"]))
    words = {"over_name": name, "over_unit": unit, **options}
    yield _kind(options).job(table.rename(columns={"over": options["over"]}), words, group)


def _roles(options: CurveOptions | None = None) -> Roles:
    layouts = [{**each, "over": [options.over if options else "over"]} for each in _TABLES.layouts]
    return Roles(layouts, ["test_position"], _TABLES.codes, advice="--over names the last")


CURVE = Method(
    name="curve",
    about="One curve through the thresholds of several conditions, from a psychometric table.",
    options=CurveOptions,
    result=_fit,
    roles=_roles(),
    roles_for=_roles,
    plan_pool=lambda pool, options: _plan_log([pool], options),
    plan_log=_plan_log,
    plan_table=_plan_table,
    quick={"diagnostics": 0},
)
