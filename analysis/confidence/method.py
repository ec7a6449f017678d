"""Meta-d′, as the commands and reports know it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..contract import BINARY, Method, Roles, layout
from ..jobs import FitKind, Given, Job, Pool
from .options import ConfidenceOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import ConfidenceResult

LEAST_AT_A_LEVEL = 30
"""Trials, for a level to have a fit of its own."""


def _fit(table: DataFrame, **options: Any) -> ConfidenceResult:
    from .fit import fit

    return fit(table, **options)


META = FitKind("confidence", "Confidence", "confidence", _fit)


def _rated(pool: Pool) -> DataFrame | None:
    """The scored trials of a task with two answers. `level` is how strong the evidence was."""
    rows = pool.rows
    several = "alternatives" in rows and max(rows["alternatives"].fillna(2)) > 2
    if several or not {"confidence", "correct"} <= set(rows):
        return None
    rows = rows.loc[rows["confidence"].notna() & rows["correct"].notna()]
    if rows.empty or isinstance(rows["confidence"].iloc[0], str):
        return None
    names = [*rows["response"], *(rows["alternative"] if pool.format == "choice" else ())]
    higher = {"2afc": "second", "classify": "more", "yes-no": 1}.get(pool.format, max(names))
    response = (rows["response"] == higher).astype(int)
    signal, level = response.where(rows["correct"] == 1, 1 - response), rows["level"]
    if signal.nunique() < 2:
        return None
    if pool.format == "classify":
        # A table with no sidecar does not state it.
        boundary = (level[signal == 0].max() + level[signal == 1].min()) / 2
        boundary = boundary if pool.levels_in else pool.reporting.get("boundary", boundary)
        level = (level - boundary).abs().map(lambda distance: float(f"{distance:.4g}"))
    return rows.assign(signal=signal, response=response, level=level)


def _plan(pool: Pool, options: Given) -> Iterator[Job]:
    """Mixed levels inflate meta-d′, so each has its own fit."""
    if (rated := _rated(pool)) is None:
        return
    apart = [
        name
        for name in ("standard", "criterion_block")
        if name in rated and any(rated[name].notna())
    ]
    groups: Any = rated.groupby(apart, dropna=False) if apart else [((), rated)]
    for values, rows in groups:
        labels = {name: v if v == v else None for name, v in zip(apart, values, strict=True)}
        table = rows[["signal", "response", "confidence"]]
        noise = (rows["signal"] == 0) & (pool.format == "yes-no")
        levels = rows.loc[~noise, "level"]
        if levels.nunique() <= 1:
            yield pool.job(META, table, options, **labels)
            continue
        frequent = (x for x, n in sorted(levels.value_counts().items()) if n >= LEAST_AT_A_LEVEL)
        parts = {level: table.loc[noise | (rows["level"] == level)] for level in frequent}
        # A level on one side of a boundary may have no mirror image on the other.
        own = {level: part for level, part in parts.items() if part["signal"].nunique() == 2}
        for level, part in own.items():
            yield pool.job(META, part, options, **labels, level=level)
        if not own:
            yield pool.job(META, table.assign(level=rows["level"]), options, **labels)


def _plan_table(table: DataFrame, options: Given, group: dict[str, Any]) -> list[Job]:
    return [META.job(table, options, group)]


def _scale(tables: Sequence[DataFrame]) -> Given:
    """One observer may never use the highest rating."""
    used = {rating for table in tables for rating in table["confidence"].unique().tolist()}
    scale = {str(n): n for n in range(1, 10)} | {n: n for n in range(1, 10)}
    highest = max(map(scale.__getitem__, used), default=0) if used <= scale.keys() else 0
    return {"ratings": highest} if highest > 1 else {}


CONFIDENCE = Method(
    name="confidence",
    about="d′, meta-d′ and their ratio, from signal, response and confidence.",
    options=ConfidenceOptions,
    result=_fit,
    roles=Roles(
        [layout("signal response confidence", signal="stimulus", confidence="rating conf")],
        codes=dict.fromkeys(("signal", "response"), (BINARY, "1 or 0, for the two stimuli")),
    ),
    plan_pool=_plan,
    plan_table=_plan_table,
    from_all_groups=_scale,
    further=lambda pool: _rated(pool) is not None,
    quick={"diagnostics": 0},
)
