"""Difference scaling, as the commands and reports know it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..contract import BINARY, Method, Roles, layout
from ..jobs import FitKind, Given, Job, Pool
from ..logs.keys import PREVIOUS_RESPONSE
from .options import MldsOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import MldsResult


def _fit(table: DataFrame, **options: Any) -> MldsResult:
    from .fit import fit

    return fit(table, **options)


SCALE = FitKind("mlds", "Difference scale", "mlds", _fit)


def _plan_pool(pool: Pool, options: Given) -> Iterator[Job]:
    stimuli = ["s1", "s2", "s3", "s4"] if pool.format == "quadruples" else ["s1", "s2", "s3"]
    yield pool.job(SCALE, pool.rows.filter([*stimuli, "response", PREVIOUS_RESPONSE]), options)


MLDS = Method(
    name="mlds",
    about="A difference scale, from s1, s2, s3[, s4] and response (1: second pair differs more).",
    options=MldsOptions,
    result=_fit,
    roles=Roles(
        [layout("s1 s2 s3 response", response="resp")],
        optional=["s4"],
        codes={"response": (BINARY, "1 (the second pair differs more) or 0 (the first does)")},
    ),
    plan_pool=_plan_pool,
    plan_table=lambda table, options, group: [SCALE.job(table, options, group)],
    quick={"diagnostics": 0, "dprimes": [1]},
    for_planning={"no_power_scale": True},
)
