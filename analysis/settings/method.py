"""Settings, as the commands and reports know them."""

from __future__ import annotations

from collections.abc import Iterator
from math import log10
from typing import TYPE_CHECKING, Any

from ..contract import Method, Roles, layout
from ..jobs import FitKind, Given, Job, Pool
from ..words import label_of
from .options import SettingsOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import SettingsResult


def _fit(table: DataFrame, **options: Any) -> SettingsResult:
    from .fit import fit

    return fit(table, **options)


SCATTER = FitKind("settings", "Settings", "settings", _fit)


def _plan_pool(pool: Pool, options: Given) -> Iterator[Job]:
    """The log says what the dial was."""
    first = pool.rows.iloc[0]
    low, high, scale = float(first["dial_low"]), float(first["dial_high"]), first["dial_scale"]
    span = log10(high / low) if scale == "log10" else high - low
    dial: dict[str, Any] = {"range": [low, high], "step": span / int(first["dial_steps"])}
    dial |= {"period": span} if scale == "circular" else {"scale": scale}
    if has_level := isinstance(first["reference"], str):
        dial["level_kind"] = first["reference"]
    if first["reference"] == "other" and (stated := pool.reporting.get("adjust")):
        dial["setting_label"] = label_of(stated["path"])
    table = pool.rows[["response", "start", *["level"] * has_level]]
    yield pool.job(SCATTER, table, {**dial, **options})


SETTINGS = Method(
    name="settings",
    about="The bias, SD and lapses of adjustments, from response, and level if there is one.",
    options=SettingsOptions,
    result=_fit,
    roles=Roles([layout("response", response="setting resp")], optional=["level", "start"]),
    plan_pool=_plan_pool,
    plan_table=lambda table, options, group: [SCATTER.job(table, options, group)],
)
