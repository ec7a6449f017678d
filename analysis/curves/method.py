"""When reports fit a curve: where a block names one."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..jobs import FitKind, Job, Pool
from ..results import Estimate, Result

if TYPE_CHECKING:
    from pandas import DataFrame


def _fit(table: DataFrame, separate: Mapping[float, Estimate], **options: Any) -> Result:
    from .fit import NO_TRIALS, fit_beside
    from .options import CurveOptions

    return fit_beside(table, CurveOptions.checked(options), lambda x: separate.get(x, NO_TRIALS))


def plan_curves(
    pools: Sequence[Pool], separate: Mapping[Pool, Estimate] | None = None
) -> Iterator[Job]:
    """`separate` has each pool's own threshold, to be shown beside its curve."""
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
        for labels, series in _series([pool for pool, _ in members], latest["over"]):
            yield _job(
                series,
                latest,
                about | labels,
                separate or {},
            )


def _named(pool: Pool) -> dict[str, Any] | None:
    """The latest, so that a curve which was added to a config takes in earlier sessions too."""
    named = pool.rows["curve"].dropna().unique() if "curve" in pool.rows else ()
    return next((json.loads(text) for text in named[::-1] if text), None)


def _series(pools: list[Pool], over: str) -> Iterator[tuple[dict[str, Any], list[Pool]]]:
    """Settings that are crossed with `over` make curves of their own. Yoked ones do not."""
    settings = [pool.settings | {"variant": pool.group.get("variant")} for pool in pools]
    values = {own[over] for own in settings}
    crossed = [
        name
        for name in settings[0]
        if len({(own[over], str(own.get(name))) for own in settings}) > len(values)
    ]
    found: dict[str, tuple[dict[str, Any], list[Pool]]] = {}
    for pool, own in zip(pools, settings, strict=True):
        labels = {name: own.get(name) for name in crossed}
        found.setdefault(str(labels), (labels, []))[1].append(pool)
    yield from found.values()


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
    columns = ["level", "correct"] if choice else ["level", "correct", "test_position"]
    table = concat(pool.rows[columns].assign(**{over: pool.settings[over]}) for pool in series)
    name = " ".join(str(v) if k == "condition" else f"{k}={v}" for k, v in settings.items())
    group = {key: first.group[key] for key in ("subject", "mode", "condition", "format")}
    group |= {"experiment": settings["experiment"]} if "experiment" in settings else {}
    whole = replace(first, group=group | {"condition": name}, settings=settings, rows=table)
    afc = int(first.rows["alternatives"].iloc[0]) if choice else 2
    kind = FitKind("curve", CURVES[curve["kind"]].title, "curves", _fit)
    own = {pool.settings[over]: separate[pool] for pool in series if pool in separate}
    return replace(whole.job(kind, table, {**curve, "afc": afc, "separate": own}), sources=series)
