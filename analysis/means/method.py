"""Means, as the commands and reports know them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..contract import Method, Roles
from ..jobs import FitKind, Given, Job, Pool
from ..words import label_of, split_unit
from .options import MeansOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from .result import MeansResult

_TIMES = ["response_time", "rt", "reaction_time", "latency"]
_SCORES = ["correct", "acc", "accuracy", "corr", "is_correct"]


def _fit(table: DataFrame, **options: Any) -> MeansResult:
    from .fit import fit

    return fit(table, **options)


MEANS_KIND = FitKind("means", "Means", "measures", _fit)


def _settled(options: MeansOptions) -> MeansOptions:
    """Trials are chosen by their accuracy within the fit, which can then show it too."""
    from ..tables.cells import meaning
    from ..tables.choices import Choices
    from ..tables.sheets import name_key

    choices, given = Choices.of(MEANS, options), options.given()
    columns, where = dict(choices.columns), dict(choices.where)
    if measure := columns.pop("value", options.measure):
        given["measure"] = measure
    scores = {*map(name_key, [columns["correct"]] if "correct" in columns else _SCORES)}
    for name in (name for name in choices.where if name_key(name) in scores):
        wanted = set(map(meaning, where[name]))
        if wanted in ({0}, {1}) and name_key(name) != name_key(measure or ""):
            given["answers"] = "correct" if wanted == {1} else "wrong"
            columns |= {} if name == "correct" else {"correct": name}
            del where[name]
            break
    by = [name for name in choices.by if name_key(name) != name_key(options.slope or "")]
    return options.checked(given | {"column": columns, "where": where, "by": by})


def _roles(options: MeansOptions | None = None) -> Roles:
    measure, slope = (options.measure, options.slope) if options else (None, None)
    values = [{"value": [measure]}] if measure else [{"value": ["value"]}, {"time": _TIMES}]
    values = [each | ({"along": [slope]} if slope else {}) for each in values]
    scored = [each | {"correct": _SCORES} for each in values]
    layouts = [layout for pair in zip(scored, values, strict=True) for layout in pair]
    return Roles(layouts, lenient=["correct"])


def _from_all_groups(tables: Sequence[DataFrame]) -> Given:
    if "time" in tables[0]:
        return {"axis_label": "Response time"}
    return {"proportion": all(table["value"].isin((0, 1)).to_numpy().all() for table in tables)}


def _plan_table(table: DataFrame, options: Given, group: dict[str, Any]) -> Iterator[Job]:
    from ..tables.sheets import name_key

    words, unit = split_unit(label_of(options.get("measure") or "value"))
    options = {"axis_label": words, "unit": unit, **options}
    if slope := options.get("slope"):
        options = {"slope_label": label_of(slope), **options}
    title = f"{options.get('statistic', 'mean').capitalize()}s"
    # As in E-Prime's Target.RT.
    if name_key((options.get("measure") or "").rpartition(".")[2]) in map(name_key, _TIMES):
        table = table.rename(columns={"value": "time"})
    yield replace(MEANS_KIND, title=title).job(table, options, group)


def _plan_log(pools: Sequence[Pool], options: Given) -> Iterable[Job]:
    from .logged import column_jobs

    return column_jobs(MEANS_KIND, pools, options)


MEANS = Method(
    name="means",
    about="The mean or median of any column, such as a response time, and its slope.",
    options=MeansOptions,
    result=_fit,
    roles=_roles(),
    roles_for=_roles,
    settled=_settled,
    plan_pool=lambda pool, options: _plan_log([pool], options),
    plan_log=_plan_log,
    plan_table=_plan_table,
    from_all_groups=_from_all_groups,
    most_groups=10_000,
)
