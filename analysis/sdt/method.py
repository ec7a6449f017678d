"""Signal detection, as the commands and reports know it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..contract import BINARY, Method, Presentations, Roles, layout
from ..jobs import Fit, FitKind, Given, Job, Pool, fitted, on_one_stimulus
from ..logs.keys import PREVIOUS_RESPONSE
from ..psychometric.method import FUNCTION, PERFORMANCE
from ..results import Result
from .options import SdtOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import SdtResult


def _fit(table: DataFrame, **options: Any) -> SdtResult:
    from .fit import fit

    return fit(table, **options)


def _compare(roc: Any, pool: Pool, forced: Pool, presentations: Presentations) -> Result:
    from .forced_choice import compare_with_forced_choice

    result = compare_with_forced_choice(roc, forced.detection.loc[:, ["level", "correct"]])
    a, b = (presentations[each.presentation_id] for each in (pool, forced))
    if changed := [f"{key} ({a[key]} and {b[key]})" for key in a if b.get(key, a[key]) != a[key]]:
        note = f"The tasks differ in {', '.join(changed)}, which may itself change performance."
        return replace(result, warnings=[note, *result.warnings])
    return result


DETECTION = FitKind("sdt", "Signal detection", "sdt", _fit)
AREAS = FitKind(
    "area-comparison", "ROC area against 2-IFC", "comparison", _compare, comparison=True
)


def _plan_pool(pool: Pool, options: Given) -> Iterator[Job]:
    table = pool.rows.filter(["level", "signal", "criterion_block", "response", PREVIOUS_RESPONSE])
    noise = pool.rows.loc[pool.rows["signal"] == 0, "level"].unique()
    blank = {"blank_level": float(noise[0])} if len(noise) == 1 else {}
    yield pool.job(DETECTION, table, {**blank, **options})


def plan_area_comparisons(fits: Sequence[Fit], presentations: Presentations) -> Iterator[Job]:
    forced = [
        (pool, fit)
        for pool, fit in fitted(fits, FUNCTION) + fitted(fits, PERFORMANCE)
        if pool.format == "2afc" and fit.job.group["standard"] is None
    ]
    for pool, fit, other, _ in on_one_stimulus(fitted(fits, DETECTION), forced):
        compute = partial(_compare, fit.result, pool, other, presentations)
        yield pool.comparison(AREAS, other, compute, format=pool.format)


SDT = Method(
    name="sdt",
    about="d′, criteria and the ROC, from signal and response, or rating, n_noise and n_signal.",
    options=SdtOptions,
    result=_fit,
    roles=Roles(
        [
            layout("rating n_noise n_signal"),
            layout("signal response", response="resp rating"),
            layout("outcome", outcome="result sdt category response_type"),
            layout(
                "n_hits n_misses n_false_alarms n_correct_rejections",
                n_hits="hits hit",
                n_misses="misses miss",
                n_false_alarms="false_alarms false_alarm fa",
                n_correct_rejections="correct_rejections correct_rejection cr",
            ),
        ],
        optional=["level", "criterion_block"],
        codes={"signal": (BINARY, "1 (signal) or 0 (noise)")},
    ),
    plan_pool=_plan_pool,
    plan_table=lambda table, options, group: [DETECTION.job(table, options, group)],
    quick={"diagnostics": 0},
)
