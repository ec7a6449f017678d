"""Psychometric functions, as the commands and reports know them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..contract import BINARY, Method, Presentations, Roles, layout
from ..curves.method import plan_curves
from ..errors import InputError
from ..jobs import (
    Fit,
    FitKind,
    Given,
    Job,
    Pool,
    distinguishing,
    fitted,
    group_name,
    per_standard,
)
from ..logs.format import PLACED_BY_CURVE
from ..plotting import COLOURS
from ..results import THRESHOLD, Chart, Estimate, Result
from .options import PsychometricOptions

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pandas import DataFrame

    from .result import PsychometricResult

# As z of the trend of the hits over the levels.
_CLEAR_FALL = -3


def _fit(table: DataFrame, **options: Any) -> PsychometricResult:
    from .fit import fit

    return fit(table, **options)


def _fit_choices(trials: DataFrame, **options: Any) -> Result:
    from .favoured import ChoiceResult

    return ChoiceResult.of(_fit(trials.loc[:, ["level", "correct"]], **options), trials)


def _fit_discrimination(table: DataFrame, **options: Any) -> Result:
    from .discrimination import fit_discrimination

    return fit_discrimination(table, **options)


def _confusions(table: DataFrame, **options: Any) -> Result:
    from .confusions import confusions

    return confusions(table, **options)


def _difference(first: Any, second: Any, names: Any) -> Result:
    from .difference import difference

    return difference(first, second, names=names)


def _together(results: Mapping[str, PsychometricResult]) -> list[Chart]:
    from .charts import draw_functions

    kinds = {(result.design, result.fitted.model.sigmoid.name) for result in results.values()}
    if len(kinds) > 1 or len(results) > len(COLOURS):
        return []
    caption = "Each fitted function, with its 95% band and the interval of its threshold."
    return [Chart("functions-together", caption, partial(draw_functions, results))]


FUNCTION = FitKind(
    "psychometric", "Psychometric function", "psychometric", _fit, together=_together
)
DISCRIMINATION = FitKind(
    "discrimination", "2-IFC discrimination", "psychometric", _fit_discrimination
)
CONFUSIONS = FitKind("confusions", "Confusions", "psychometric", _confusions)
DIFFERENCE = FitKind(
    "difference", "Difference between conditions", "psychometric", _difference, comparison=True
)


def _plan_table(table: DataFrame, options: Given, group: dict[str, Any]) -> Iterator[Job]:
    """Different standards never pool."""
    labels = {k: v for k, v in group.items() if k.casefold() != "standard"}
    if options.get("discrimination"):
        yield DISCRIMINATION.job(table, _for_discrimination(options), group)
    elif "standard" not in table:
        yield FUNCTION.job(table, options, group)
    else:
        for standard, rows in per_standard(table, {}):
            yield FUNCTION.job(rows, options, labels | {"standard": standard})


def _for_discrimination(options: Given) -> Given:
    own = {k: v for k, v in options.items() if (k, v) != ("afc", 2) and k != "discrimination"}
    return own | {"separate": options.get("discrimination") == "separate"}


def _plan_pool(pool: Pool, options: Given) -> Iterator[Job]:
    """Where a curve placed the trials, a condition has too few to be judged by itself."""
    sparse = "track" in pool.rows and bool((pool.rows["track"] == PLACED_BY_CURVE).all())
    return (replace(job, supporting=sparse) for job in _plan_task(pool, options))


def _plan_across(pools: Sequence[Pool], fits: Sequence[Fit]) -> Iterator[Job]:
    own = [fit for fit in fits if fit.job.kind in (FUNCTION, CONFUSIONS)]
    yield from plan_curves(pools, {fit.job.sources[0]: _threshold(fit) for fit in own})
    for pool in pools:
        if pool.format == "choice" and _has_function(pool):
            yield replace(pool.job(CONFUSIONS, pool.rows, {"by_level": False}), supporting=True)


def _threshold(fit: Fit) -> Estimate:
    found = (q.estimate for q in fit.quantities() if q.main and q.kind == THRESHOLD)
    return next(found, Estimate.missing(fit.error or "it has fewer than three levels"))


def _has_function(pool: Pool) -> bool:
    level = pool.rows["level"]
    return level.loc[(level != 0) | (not _strength(pool))].nunique() >= 3


def _plan_task(pool: Pool, options: Given) -> Iterator[Job]:
    """The user's options go before the log's defaults."""
    rows = pool.rows
    if pool.format == "yes-no":
        for block, own in rows.groupby("criterion_block", dropna=False):
            table = _with_catch_trials(own)
            design = {"yes_no": True, **_strength(pool), **options}
            yield pool.job(FUNCTION, table, design, criterion_block=block)
    elif pool.format == "classify":
        table = rows[["level"]].assign(correct=(rows["response"] == "more").astype(int))
        yield pool.job(FUNCTION, table, {**_appearance(pool), "direction": "rising", **options})
    elif pool.format == "choice":
        afc = int(rows["alternatives"].iloc[0])
        options, design = _forced(pool, afc, options), _strength(pool)
        if _has_function(pool):
            job = pool.job(
                replace(FUNCTION, compute=_fit_choices), rows, {"afc": afc, **design, **options}
            )
            yield replace(job, kind=FUNCTION)
        else:
            yield pool.job(CONFUSIONS, rows, {"by_level": True})
    else:
        yield from _plan_two_presentations(pool, _forced(pool, 2, options))


def _with_catch_trials(rows: Any) -> DataFrame:
    """Noise trials belong at the foot of a function. One that falls away from them has none."""
    from .design import trend

    table, signal = rows[["level"]].assign(correct=rows["response"]), rows["signal"] == 1
    hits = table.loc[signal].groupby("level")["correct"].agg(["sum", "size"])
    noise_is_lowest = table["level"].loc[~signal].max() < hits.index.min()
    falls = noise_is_lowest and trend(*hits.to_numpy(float).T) < _CLEAR_FALL
    return table.loc[signal] if falls else table


def _plan_two_presentations(pool: Pool, options: Given) -> Iterator[Job]:
    columns, compared = ["level", "correct", "test_position"], pool.discrimination
    if len(table := pool.detection[columns]):
        yield pool.job(FUNCTION, table, {"afc": 2, **_strength(pool), **options}, standard=None)
    # In a study of appearance no answer is scored, even in its control condition.
    if pool.free_pse or not len(compared["correct"].dropna()) or options.get("equal_asymptotes"):
        for standard, rows in per_standard(compared, {}):
            chose_test = (rows["response"] == "first") == (rows["test_position"] == 1)
            table = rows[columns].assign(correct=chose_test.astype(int))
            yield pool.job(FUNCTION, table, {**_appearance(pool), **options}, standard=standard)
    else:
        table = compared[["standard", *columns]]
        yield pool.job(DISCRIMINATION, table, _for_discrimination(options))


def _forced(pool: Pool, afc: int, options: Given) -> Given:
    """The options, without those that the log settles."""
    if options.get("afc", afc) != afc or options.get("yes_no"):
        number = "two" if afc == 2 else afc
        raise InputError(f"{pool.name} was logged as a {number}-alternative forced choice")
    return {name: value for name, value in options.items() if name not in ("afc", "yes_no")}


def _strength(pool: Pool) -> Given:
    """The usual function for a strength that starts from 0; otherwise the data decide."""
    if pool.rows["level"].to_numpy().min() < 0:
        return {}
    return {"sigmoid": "weibull", "direction": "auto" if pool.varies else "rising"}


def _appearance(pool: Pool) -> Given:
    return {"equal_asymptotes": True, "sigmoid": "log-normal" if pool.log_axis else "normal"}


def plan_differences(fits: Sequence[Fit], _: Presentations) -> Iterator[Job]:
    families: dict[tuple, list[tuple[Pool, Fit]]] = {}
    for pool, fit in fitted(fits, FUNCTION):
        key = pool.group["mode"], pool.axis, fit.job.group.get("standard")
        families.setdefault(key, []).append((pool, fit))
    for (*_same, standard), family in families.items():
        if len(family) == 2:
            (first, a), (second, b) = family
            names = tuple(map(group_name, distinguishing([a.job.factors, b.job.factors])))
            compute = partial(_difference, a.result, b.result, names)
            labels = {"standard": standard} if "standard" in a.job.group else {}
            job = first.comparison(DIFFERENCE, second, compute, **labels)
            yield replace(job, supporting=True)


def _from_array(array: NDArray) -> DataFrame:
    """psignifit's three columns."""
    from pandas import DataFrame

    if array.shape[1:] != (3,):
        raise InputError("an array needs three columns: level, n_correct and n_trials")
    return DataFrame(dict(zip(["level", "n_correct", "n_trials"], array.T, strict=True)))


_TRIALS = "n_total n total trials"
PSYCHOMETRIC = Method(
    name="psychometric",
    about="A psychometric function, from level with correct, or with n_correct and n_trials.",
    options=PsychometricOptions,
    result=_fit,
    roles=Roles(
        [
            layout("level n_correct n_trials", n_trials=_TRIALS),
            layout("level n_correct n_incorrect", n_correct="correct", n_incorrect="incorrect"),
            layout("level percent n_trials", percent="percent_correct pct", n_trials=_TRIALS),
            layout(
                "level proportion n_trials",
                proportion="proportion_correct prop prop_correct p_correct",
                n_trials=_TRIALS,
            ),
            layout("level correct"),
        ],
        optional=["standard", "test_position"],
        codes={"correct": (BINARY, "1 (correct, or yes) or 0")},
        from_array=_from_array,
    ),
    plan_pool=_plan_pool,
    plan_table=_plan_table,
    plan_across=_plan_across,
    quick={"diagnostics": 0, "dprimes": [1]},
)
