"""Psychometric functions, as the commands and reports know them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..contract import BINARY, Method, Presentations, Roles, layout
from ..errors import InputError
from ..jobs import Fit, FitKind, Given, Job, Pool, distinguishing, fitted, group_name, per_standard
from ..plotting import COLOURS
from ..results import Chart, Result
from .logged import logged_table
from .options import PsychometricOptions

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pandas import DataFrame

    from .result import PsychometricResult

# As z of the trend of the hits over the levels.
_CLEAR_FALL = -3
_LEAST_LEVELS = 3


def _fit(table: DataFrame, **options: Any) -> PsychometricResult:
    from .fit import fit

    return fit(table, **options)


def _fit_choices(trials: DataFrame, table: DataFrame, **options: Any) -> Result:
    from .choices import ChoiceResult
    from .result import FunctionResult

    found = _fit(table, **options)
    return ChoiceResult.with_confusions(found, trials) if type(found) is FunctionResult else found


def _fit_discrimination(table: DataFrame, **options: Any) -> Result:
    from .discrimination import fit_discrimination

    return fit_discrimination(table, **options)


def _confusions(result: Any, **_: Any) -> Result:
    return result.confusions


def _performance(table: DataFrame, **options: Any) -> Result:
    from .performance import fit_performance

    return fit_performance(table, **options)


def _difference(first: Any, second: Any, names: Any) -> Result:
    from .difference import difference

    return difference(first, second, names=names)


def _together(results: Mapping[str, PsychometricResult]) -> list[Chart]:
    from .result import draw_functions

    kinds = {(result.design, result.sigmoid.name) for result in results.values()}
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
PERFORMANCE = FitKind("performance", "Performance at each level", "psychometric", _performance)
DIFFERENCE = FitKind(
    "difference", "Difference between conditions", "psychometric", _difference, comparison=True
)


def _from_all_groups(tables: Sequence[DataFrame]) -> Given:
    """Fits that are compared need one axis, whatever levels each one's track happened to visit."""
    from ..numerics.spacing import in_equal_ratios

    parts = (per_standard(t, {}) if "standard" in t else [(None, t)] for t in tables)
    levels = [rows["level"].to_numpy() for own in parts for _, rows in own]
    numeric = all(each.dtype.kind in "if" for each in levels)
    if not numeric or 2 * sum(map(in_equal_ratios, levels)) < len(levels):
        return {}
    return {"lowest_in_ratios": min(each.min() for each in levels)}


def _with_its_axis(options: Given) -> Given:
    """Levels in equal ratios get a logarithmic sigmoid, unless an option presumes the usual one."""
    own = dict(options)
    lowest = own.pop("lowest_in_ratios", -1)
    stated = {"sigmoid", "level_range", "discrimination"} & set(own)
    free = not (stated or "width" in (own.get("fixed") or ())) and own.get("method") in (
        None,
        "bayes",
    )
    # In a comparison, 0 is a level like any other.
    suited = lowest > 0 if own.get("equal_asymptotes") else lowest >= 0
    return own | {"sigmoid": "log-normal"} if free and suited else own


def _plan_table(table: DataFrame, options: Given, group: dict[str, Any]) -> Iterator[Job]:
    """Different standards never pool."""
    options = _with_its_axis(options)
    labels = {k: v for k, v in group.items() if k.casefold() != "standard"}
    if options.get("discrimination"):
        yield DISCRIMINATION.job(table, _for_discrimination(options), group)
    elif "standard" not in table:
        yield FUNCTION.job(table, options, group)
    else:
        for standard, rows in per_standard(table, {}):
            yield FUNCTION.job(rows, options, labels | {"standard": standard})


def _for_discrimination(options: Given) -> Given:
    """psignifit has no joint model, so it stands for the separate fits."""
    implied = ("afc", 2), ("method", "bayes"), ("method", "psignifit")
    own = {k: v for k, v in options.items() if (k, v) not in implied and k != "discrimination"}
    separate = options.get("discrimination") == "separate" or options.get("method") == "psignifit"
    return own | {"separate": separate}


def _plan_pool(pool: Pool, options: Given) -> Iterator[Job]:
    """Where a curve placed the trials, a condition has too few to be judged by itself."""
    return (replace(job, supporting=pool.placed_by_curve) for job in _plan_task(pool, options))


def _plan_across(pools: Sequence[Pool], fits: Sequence[Fit]) -> Iterator[Job]:
    for pool, fit in fitted(fits, FUNCTION):
        if pool.format == "choice":
            yield replace(pool.job(CONFUSIONS, fit.result, {}), supporting=True)
    for pool, _ in fitted(fits, DISCRIMINATION):
        for standard, table in per_standard(logged_table(pool, pool.discrimination), {}):
            if len(set(table["level"]) - {standard}) < _LEAST_LEVELS:
                job = pool.job(PERFORMANCE, table, {"afc": 2}, standard=standard)
                yield replace(job, supporting=True)


def _function(pool: Pool, table: DataFrame, options: Given, **labels: Any) -> Job:
    """With too few levels for a function, or in a search, each gets its proportion and d′."""
    levels = set(table["level"]) - ({0} if options.get("sigmoid") == "weibull" else set())
    suited = len(levels) >= _LEAST_LEVELS and not pool.searches
    if suited or "fixed" in options or options.get("yes_no"):
        return pool.job(FUNCTION, table, options, **labels)
    own = {name: options[name] for name in ("afc", "diagnostics", "seed") if name in options}
    if pool.format != "choice":
        return pool.job(PERFORMANCE, table, own, **labels)
    job = pool.job(PERFORMANCE, table, own | {"choices": pool.rows})
    return replace(job, kind=CONFUSIONS)


def _plan_task(pool: Pool, options: Given) -> Iterator[Job]:
    """The user's options go before the log's defaults."""
    rows = pool.rows
    if pool.format == "yes-no":
        for block, own in rows.groupby("criterion_block", dropna=False):
            table = logged_table(pool, _with_catch_trials(own), scored=False)
            design = {"yes_no": True, **_strength(pool), **options}
            yield _function(pool, table, design, criterion_block=block)
    elif pool.format == "classify":
        table = logged_table(pool, scored=False).assign(scored=rows["correct"])
        yield _function(pool, table, {**_appearance(pool), "direction": "rising", **options})
    elif pool.format == "choice":
        afc = int(rows["alternatives"].iloc[0])
        table, design = logged_table(pool), {"afc": afc, **_strength(pool)}
        if "standard" in rows and bool(rows["standard"].notna().all()):
            # Oddity's levels start from the standard, and not from 0.
            above = rows["level"].iloc[0] > rows["standard"].iloc[0]
            design = {"afc": afc, "direction": "rising" if above else "falling"}
        job = _function(pool, table, design := {**design, **_forced(pool, afc, options)})
        own = partial(_fit_choices, rows, table, **{"axis_label": pool.axis, **design})
        yield replace(job, compute=own) if job.kind == FUNCTION else job
    else:
        yield from _plan_two_presentations(pool, _forced(pool, 2, options))


def _with_catch_trials(rows: Any) -> DataFrame:
    """Noise trials belong at the foot of a function. One that falls away from them has none."""
    from ..inference.patterns import trend

    signal = rows["signal"] == 1
    hits = rows.loc[signal].groupby("level")["response"].agg(["sum", "size"])
    noise_is_lowest = rows["level"].loc[~signal].max() < hits.index.min()
    falls = noise_is_lowest and trend(*hits.to_numpy(float).T) < _CLEAR_FALL
    return rows.loc[signal] if falls else rows


def _plan_two_presentations(pool: Pool, options: Given) -> Iterator[Job]:
    compared = pool.discrimination
    if len(rows := pool.detection):
        design = {"afc": 2, **_strength(pool), **options}
        yield _function(pool, logged_table(pool, rows), design, standard=None)
    # In a study of appearance no answer is scored, even in its control condition.
    if pool.free_pse or not len(compared["correct"].dropna()) or options.get("equal_asymptotes"):
        for standard, rows in per_standard(compared, {}):
            table = logged_table(pool, rows, scored=False)
            yield _function(pool, table, {**_appearance(pool), **options}, standard=standard)
    else:
        yield pool.job(DISCRIMINATION, logged_table(pool, compared), _for_discrimination(options))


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
    in_ratios = pool.reporting.get("in_ratios") and pool.rows["level"].to_numpy().min() > 0
    sigmoid = "log-normal" if pool.log_axis or in_ratios else "normal"
    return {"equal_asymptotes": True, "sigmoid": sigmoid}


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
            layout(
                "level n_correct n_trials",
                level="StimLevels",
                n_correct="NumPos",
                n_trials="OutOfNum",
            ),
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
    from_all_groups=_from_all_groups,
    plan_across=_plan_across,
    quick={"diagnostics": 0, "dprimes": [1]},
)
