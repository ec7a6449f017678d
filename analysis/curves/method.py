"""When reports fit a curve: where a block names one."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..jobs import Fit, FitKind, Job, Pool, series_over
from ..psychometric.logged import logged_table
from ..results import THRESHOLD, Estimate, Result

if TYPE_CHECKING:
    from pandas import DataFrame


def _fit(table: DataFrame, separate: Mapping[float, Estimate], **options: Any) -> Result:
    from .fit import NO_TRIALS, fit_beside
    from .options import CurveOptions

    return fit_beside(table, CurveOptions.checked(options), lambda x: separate.get(x, NO_TRIALS))


def plan_curves(pools: Sequence[Pool], fits: Sequence[Fit] = ()) -> Iterator[Job]:
    """`fits` have each pool's own threshold, to be shown beside its curve."""
    own = (fit for fit in fits[::-1] if fit.job.pool and not fit.job.spans_conditions)
    separate = {fit.job.sources[0]: _threshold(fit) for fit in own}
    blocks: dict[tuple, list[tuple[Pool, dict[str, Any]]]] = defaultdict(list)
    for pool in pools:
        if curve := _named(pool):
            key = pool.group["mode"], pool.settings["condition"], pool.group.get("experiment")
            key += pool.format, pool.axis
            # Two blocks of one name may differ in what they show, as before and after adaptation.
            key += (pool.rows["config_block"].iloc[0],)
            blocks[*key, curve["kind"], curve["over"]].append((pool, curve))
    for (mode, name, experiment, _, _, number, *_), members in blocks.items():
        shared = sum(key[:3] == (mode, name, experiment) for key in blocks) > 1
        about = {"condition": name} | ({"experiment": experiment} if experiment else {})
        about |= {"block": int(number)} if shared else {}
        planned = sorted({value for _, curve in members for value in curve["at"]})
        latest: dict[str, Any] = members[-1][1] | {"at": planned}
        for labels, series in series_over([pool for pool, _ in members], latest["over"]):
            yield _job(series, latest, about | labels, separate)


def _threshold(fit: Fit) -> Estimate:
    found = (q.estimate for q in fit.quantities() if q.main and q.kind == THRESHOLD)
    return next(found, Estimate.missing(fit.error or "it has fewer than three levels"))


def _named(pool: Pool) -> dict[str, Any] | None:
    """The latest, so that a curve which was added to a config takes in earlier sessions too."""
    named = pool.rows["curve"].dropna().unique() if "curve" in pool.rows else ()
    return next((json.loads(text) for text in named[::-1] if text), None)


def _job(
    series: list[Pool],
    curve: dict[str, Any],
    settings: dict[str, Any],
    separate: Mapping[Pool, Estimate],
) -> Job:
    from pandas import concat

    from .shapes import CURVES

    first, over = series[0], curve["over"]
    choice = first.format == "choice"
    shown = {each for pool in series for each in pool.rows["alternative"]} if choice else ()
    tables = (logged_table(pool, alternatives=shown) for pool in series)
    table = concat(
        t.assign(**{over: p.settings[over]}) for t, p in zip(tables, series, strict=True)
    )
    name = " ".join(str(v) if k == "condition" else f"{k}={v}" for k, v in settings.items())
    group = {key: first.group[key] for key in ("subject", "mode", "condition", "format")}
    group |= {"experiment": settings["experiment"]} if "experiment" in settings else {}
    whole = replace(first, group=group | {"condition": name}, settings=settings, rows=table)
    afc = int(first.rows["alternatives"].iloc[0]) if choice else 2
    kind = FitKind("curve", CURVES[curve["kind"]].title, "curves", _fit)
    own = {pool.settings[over]: separate[pool] for pool in series if pool in separate}
    return replace(whole.job(kind, table, {**curve, "afc": afc, "separate": own}), sources=series)
