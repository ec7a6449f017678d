"""The indecision model, as the commands and reports know it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..contract import Method, Roles, layout
from ..errors import InputError
from ..jobs import Fit, FitKind, Given, Job, Pool, per_standard
from ..logs.format import PLACED_JOINTLY
from ..logs.keys import PREVIOUS_RESPONSE
from ..logs.tasks import CLASSIFY_TERNARY
from ..psychometric.method import PERFORMANCE
from ..results import Result
from .options import IndecisionOptions

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pandas import DataFrame

    from .fit import IndecisionResult


_COLUMNS = ["level", "test_position", "response", PREVIOUS_RESPONSE]
_ASSUMPTIONS = {"guesses when undecided": False, "never undecided (δ1 = δ2)": True}


def _fit(table: DataFrame, **options: Any) -> IndecisionResult:
    from .fit import fit

    return fit(table, **options)


def _fit_joint(table: DataFrame, **options: Any) -> IndecisionResult:
    from .fit import fit_joint

    return fit_joint(table, **options)


def _fit_levels(table: DataFrame, **options: Any) -> Result:
    from .performance import fit_levels

    return fit_levels(table, **options)


def _fit_classification(table: DataFrame, **options: Any) -> Result:
    from .classification import fit_classification

    return fit_classification(table, **options)


CLASSIFICATION = FitKind("classification", "Indecision model", "indecision", _fit_classification)
SINGLE = FitKind("indecision", "Indecision model", "indecision", _fit)
JOINT = FitKind("joint", "Joint indecision model", "indecision", _fit_joint)


def _plan_table(table: DataFrame, given: Given, group: dict[str, Any]) -> Iterator[Job]:
    options = dict(given)
    table = _with_three_counts(table, options)
    if "test_position" not in table:
        yield CLASSIFICATION.job(table, options, group)
    elif options.pop("joint", False):
        if "standard" not in table:
            raise InputError("a joint fit needs a column standard, left empty for detection")
        yield JOINT.job(table, options, group)
    elif "standard" not in table:
        yield SINGLE.job(table, options, group)
    elif parts := per_standard(table, options):
        labels = {k: v for k, v in group.items() if k.casefold() != "standard"}
        for standard, rows in parts:
            design = options | {"standard": standard, "detection": standard is None}
            yield SINGLE.job(rows.drop(columns="standard"), design, labels | {"standard": standard})
    else:
        held = ", ".join(f"{standard:g}" for standard in table["standard"].unique()[:10])
        raise InputError(f"the column standard holds only {held}")


def _with_three_counts(table: DataFrame, options: dict[str, Any]) -> DataFrame:
    if "n_same" in table:
        options.setdefault("format", "same-different")
        return table.rename(columns={"n_same": "n_undecided", "n_different": "n_second"}).assign(
            n_first=0
        )
    if "n_first" in table and "n_undecided" not in table:
        if options.get("format") != "2afc":
            raise InputError(
                "there is no column n_undecided; name it with --column n_undecided=NAME, or say"
                " --format 2afc"
            )
        return table.assign(n_undecided=0)
    return table


def _plan_pool(pool: Pool, given: Given) -> Iterator[Job]:
    options = dict(given)
    if pool.format == CLASSIFY_TERNARY:
        yield pool.job(
            CLASSIFICATION, pool.rows.filter(_COLUMNS), {"log10": pool.log_axis} | options
        )
    elif options.pop("joint", False):
        yield _joint_job(pool, pool.rows, options)
    else:
        for standard, rows in per_standard(pool.rows, options):
            alone = pool.format != "2afc" and len(set(rows["level"])) == 1
            yield (_levels_job if alone else _job)(pool, standard, rows, options)


def _levels_job(pool: Pool, standard: float | None, rows: DataFrame, options: Given) -> Job:
    own = {"format": pool.format, "standard": standard, "bootstrap": options.get("bootstrap", 500)}
    own["scored"] = not pool.free_pse
    job = pool.job(replace(PERFORMANCE, compute=_fit_levels), rows, own, standard=standard)
    return replace(job, kind=PERFORMANCE)


def _plan_support(pool: Pool) -> Iterator[Job]:
    """Trials that the joint model placed avoid the standard, where indecision would show."""
    if "track" in pool.rows and bool((pool.rows["track"] == PLACED_JOINTLY).all()):
        return
    for standard, rows in per_standard(pool.rows, {}):
        for assumption, never in _ASSUMPTIONS.items():
            job = _job(pool, standard, rows, {"never_undecided": never, "bootstrap": 0})
            yield replace(job, group=job.group | {"assumption": assumption}, supporting=True)


def _plan_across(pools: Sequence[Pool], _: Sequence[Fit]) -> Iterator[Job]:
    """One μ for a stimulus. Conditions of different names join only if no standard is in both."""
    from pandas import concat

    alike: dict[tuple[str, ...], list[Pool]] = {}
    for pool in (pool for pool in pools if pool.format != CLASSIFY_TERNARY):
        for standard, rows in per_standard(pool.rows, {}):
            if len(set(rows["level"])) == 2:
                yield replace(_levels_job(pool, standard, rows, {}), supporting=True)
        if not pool.free_pse:
            key = pool.group["mode"], pool.format, pool.stimulus_id, pool.presentation_id
            alike.setdefault(key, []).append(pool)
    for family in alike.values():
        standards = [s for pool in family for s, _ in per_standard(pool.rows, {})]
        for part in [family] if len(set(standards)) == len(standards) else [[p] for p in family]:
            rows = concat([pool.rows for pool in part])
            if len(per_standard(rows, {})) > 1:
                name = " + ".join(dict.fromkeys(pool.name for pool in part))
                yield _joint_job(part[0], rows, {}, condition=name)


def _job(pool: Pool, standard: float | None, rows: DataFrame, options: Given) -> Job:
    if options.get("format", pool.format) != pool.format:
        raise InputError(f"{pool.group['condition']} was logged in the {pool.format} format")
    design = {"format": pool.format, "log10": pool.log_axis, "free_pse": pool.free_pse, **options}
    design.setdefault("direction", "either" if pool.varies else "auto")
    design |= {"detection": standard is None, "standard": standard}
    return pool.job(SINGLE, rows.filter(_COLUMNS), design, standard=standard)


def _joint_job(pool: Pool, rows: DataFrame, options: Given, **labels: Any) -> Job:
    if pool.free_pse:
        raise InputError(
            f"in {pool.group['condition']}, test and standard differ in more than level, so there "
            "is no joint fit; leave out --joint"
        )
    design = {"format": pool.format, "log10": pool.log_axis, **options}
    return pool.job(JOINT, rows.filter(["standard", *_COLUMNS]), design, **labels)


def _from_array(array: NDArray) -> DataFrame:
    from .table import from_paper_table

    return from_paper_table(array)


INDECISION = Method(
    name="indecision",
    about="The indecision model, from level, test_position, and response or its three counts.",
    options=IndecisionOptions,
    result=_fit,
    roles=Roles(
        [
            layout("level test_position n_first n_undecided n_second"),
            layout("level test_position n_first n_second"),
            layout("level test_position n_same n_different"),
            layout("level test_position response", response="resp"),
            layout("level response", response="resp"),
        ],
        optional=["standard"],
        codes={
            "test_position": (("1", "2"), "1 (the test came first) or 2"),
            "response": (
                ("first", "undecided", "second", "same", "different", "less", "more"),
                "first, undecided, second, same, different, less or more",
            ),
        },
        from_array=_from_array,
    ),
    plan_pool=_plan_pool,
    plan_table=_plan_table,
    quick={"bootstrap": 0},
    plan_support=_plan_support,
    plan_across=_plan_across,
)
