"""Difference scaling, as the commands and reports know it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from ..contract import BINARY, Method, Roles, layout
from ..jobs import (
    FitKind,
    Given,
    Job,
    Pool,
)
from ..options import Count, Numbers, TableOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import MldsResult


class MldsOptions(TableOptions):
    standards: Numbers | None = None
    """Give thresholds at these levels. Default: up to six of the inner tested levels."""
    dprimes: Numbers = (0.5, 1, 2)
    """Give thresholds at these d′, on both sides. If one is negative, all count as signed."""
    link: Literal["probit", "logit", "cauchit"] = "probit"
    """Only probit gives a d′ scale and thresholds."""
    factor: Annotated[float, Field(gt=0)] = 2.0
    """d′ per unit of scale. It is 2 for four independent sensory draws a trial."""
    scale_interval: Literal["bca", "percentile"] = "bca"
    """How the scale's intervals come from the bootstrap."""
    threshold_interval: Literal["inversion", "bca", "percentile"] = "inversion"
    """How the thresholds' intervals are found."""
    bootstrap: int | None = None
    """Bootstrap draws; 0 for none. Default: 10,000, or 2,000 for a large design."""
    diagnostics: Count = 1000
    """Simulations for the goodness-of-fit checks; 0 for none."""


def _fit(table: DataFrame, **options: Any) -> MldsResult:
    from .fit import fit

    return fit(table, **options)


SCALE = FitKind("mlds", "Difference scale", "mlds", _fit)


def _plan_pool(pool: Pool, options: Given) -> Iterator[Job]:
    stimuli = ["s1", "s2", "s3", "s4"] if pool.format == "quadruples" else ["s1", "s2", "s3"]
    yield pool.job(SCALE, pool.rows[[*stimuli, "response"]], options)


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
    quick={"bootstrap": 1000, "diagnostics": 0, "dprimes": [1]},
)
