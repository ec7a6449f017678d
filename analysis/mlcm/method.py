"""Conjoint measurement, as the commands and reports know it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..contract import BINARY, Method, Roles, layout
from ..errors import InputError
from ..jobs import FitKind, Given, Job, Pool
from ..logs.keys import PREVIOUS_RESPONSE
from .options import MlcmOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import MlcmResult


def _fit(table: DataFrame, **options: Any) -> MlcmResult:
    from .fit import fit

    return fit(table, **options)


SCALES = FitKind("mlcm", "Conjoint measurement", "mlcm", _fit)


def _roles(options: Any = None) -> Roles:
    names = options and options.dimensions
    levels = {f"{name}{side}": [f"{name}{side}"] for name in names or "AB" for side in "12"}
    return Roles(
        [{**levels, **layout("response", response="resp")}],
        codes={"response": (BINARY, "1 (the first stimulus has more) or 0 (the second has)")},
        advice="" if names else "--dimensions gives other names than A and B",
    )


def _plan_pool(pool: Pool, options: Given) -> Iterator[Job]:
    rows = pool.rows.dropna(axis=1, how="all")
    logged = [c[:-2] for c in rows if c.endswith("_1") and f"{c[:-2]}_2" in rows]
    # Settings that are drawn at random have two columns as well, so the sidecar has the last word.
    stated = rows["varied"].iloc[0].split() if "varied" in rows else []
    names = options.get("dimensions") or stated or logged
    if not set(names) <= set(logged) or not (
        options.get("dimensions") or stated or len(names) == 2
    ):
        raise InputError(f"give --dimensions, with two or three of these: {','.join(logged)}")
    columns = {f"{name}_{side}": f"{name}{side}" for name in names for side in "12"}
    table = rows.filter([*columns, "response", PREVIOUS_RESPONSE]).rename(columns=columns)
    known = {"axis_label": "Level", "judged": _judged(pool, stated, names)}
    yield pool.job(SCALES, table, {**known, **options, "dimensions": names})


def _judged(pool: Pool, stated: Sequence[str], names: Sequence[str]) -> str | None:
    """The dimension that the block's attribute names, as "slant" does slant_deg."""
    attribute = str(pool.rows["attribute"].iloc[0]).casefold()
    # The log has the name of the first dimension only, and the paths of the others.
    if stated and stated[0] in names and pool.axis.casefold().split(" (")[0] == attribute:
        return stated[0]
    named = [name for name in names if attribute in (name, name.split("_")[0])]
    return named[0] if len(named) == 1 else None


MLCM = Method(
    name="mlcm",
    about="Conjoint measurement, from each dimension's two levels and response (1: the first).",
    options=MlcmOptions,
    result=_fit,
    roles=_roles(),
    roles_for=_roles,
    plan_pool=_plan_pool,
    plan_table=lambda table, options, group: [SCALES.job(table, options, group)],
    quick={"additive_only": True, "diagnostics": 0},
)
