"""Every fit and comparison that one observer's trials allow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ..grouped import Fit, Job, Track, distinguishing, group_name
from ..logs.pooling import MAIN_METHOD, Pool, indecision_job, jobs, joint_job, per_standard, pools
from ..results import Result
from ..tables.selection import natural

COMPARISONS = ("difference", "threshold-comparison", "area-comparison")
_ASSUMPTIONS = {"guesses when undecided": False, "never undecided (δ1 = δ2)": True}
Done = Sequence[tuple[Pool, Fit]]


def observer_fits(
    trials: pd.DataFrame, presentations: Mapping[str, Mapping[str, Any]], track: Track
) -> list[Fit]:
    """`presentations` holds the settings for which each `presentation_id` stands."""
    every = sorted(pools(trials), key=_first_run)
    planned = [(pool, job) for pool in every for job in _pool_jobs(pool)] + list(_joint_jobs(every))
    done = [(pool, job.attempt()) for pool, job in track(planned, len(planned), "Fitting")]
    comparisons = [*_differences(done), *_thresholds(done), *_areas(done, presentations)]
    compared = [job.attempt() for job in track(comparisons, len(comparisons), "Comparing")]
    return [fit for _, fit in done] + compared


def _first_run(pool: Pool) -> tuple:
    first = pool.rows.iloc[0]
    return natural(first["session"]), first["config_block"]


def _pool_jobs(pool: Pool) -> Iterator[Job]:
    yield from jobs(pool, MAIN_METHOD[pool.format], {})
    if pool.format == "2afc":
        for standard, rows in per_standard(pool.rows, {}):
            for assumption, never in _ASSUMPTIONS.items():
                job = indecision_job(
                    pool, standard, rows, {"never_undecided": never, "bootstrap": 0}
                )
                yield replace(job, group=job.group | {"assumption": assumption})


def _joint_jobs(every: Sequence[Pool]) -> Iterator[tuple[Pool, Job]]:
    """One μ for a stimulus. Conditions of different names join only if no standard is in both."""
    alike: dict[tuple[str, ...], list[Pool]] = {}
    for pool in every:
        if MAIN_METHOD[pool.format] == "indecision" and not pool.free_pse:
            key = pool.group["mode"], pool.format, pool.stimulus_id, pool.presentation_id
            alike.setdefault(key, []).append(pool)
    for family in alike.values():
        standards = [s for pool in family for s, _ in per_standard(pool.rows, {})]
        for part in [family] if len(set(standards)) == len(standards) else [[p] for p in family]:
            first, rows = part[0], pd.concat([pool.rows for pool in part])
            if len(per_standard(rows, {})) > 1:
                yield first, joint_job(first, rows, {}, condition=_joined(part, " + "))


def _joined(parts: Sequence[Pool], word: str) -> str:
    named = [{k: v for k, v in p.group.items() if k in ("condition", "variant")} for p in parts]
    return word.join(dict.fromkeys(map(group_name, named)))


def _comparison(analysis: str, first: Pool, second: Pool, compute: Any) -> Job:
    group = {key: first.group[key] for key in ("subject", "mode")}
    group["condition"] = _joined([first, second], " and ")
    return Job(analysis, group, compute, first.axis, first.log_axis)


def _of(done: Done, analysis: str) -> list[tuple[Pool, Fit]]:
    return [(pool, fit) for pool, fit in done if fit.job.analysis == analysis and fit.result]


def _pairs(firsts: Done, seconds: Done) -> Iterator[tuple[Pool, Fit, Pool, Fit]]:
    """Fits of two tasks on one stimulus. Where some share a name, only those are partners."""
    for pool, fit in firsts:
        partners = [
            (other, its)
            for other, its in seconds
            if (other.stimulus_id, other.group["mode"]) == (pool.stimulus_id, pool.group["mode"])
        ]
        namesakes = [
            pair for pair in partners if pair[0].group["condition"] == pool.group["condition"]
        ]
        yield from ((pool, fit, *pair) for pair in namesakes or partners)


def _differences(done: Done) -> Iterator[Job]:
    families: dict[tuple, list[tuple[Pool, Fit]]] = {}
    for pool, fit in _of(done, "psychometric"):
        key = pool.group["mode"], pool.axis, fit.job.group["standard"]
        families.setdefault(key, []).append((pool, fit))
    for family in families.values():
        if len(family) == 2:
            from ..psychometric.difference import difference

            (first, a), (second, b) = family
            names: Any = tuple(map(group_name, distinguishing([a.job.group, b.job.group])))
            results: Any = a.result, b.result
            job = _comparison(
                "difference", first, second, partial(difference, *results, names=names)
            )
            yield replace(job, group=job.group | {"standard": a.job.group["standard"]})


def _thresholds(done: Done) -> Iterator[Job]:
    def compare(scale: Any, discrimination: Any) -> Result:
        from ..comparison.thresholds import compare_thresholds

        return compare_thresholds(scale, discrimination)

    for pool, fit, other, its in _pairs(_of(done, "mlds"), _of(done, "discrimination")):
        yield _comparison(
            "threshold-comparison", pool, other, partial(compare, fit.result, its.result)
        )


def _areas(done: Done, presentations: Mapping[str, Mapping[str, Any]]) -> Iterator[Job]:
    def compare(roc: Any, pool: Pool, forced: Pool) -> Result:
        from ..sdt.forced_choice import compare_with_forced_choice

        result = compare_with_forced_choice(roc, forced.detection.loc[:, ["level", "correct"]])
        a, b = (presentations[each.presentation_id] for each in (pool, forced))
        if changed := [
            f"{key} ({a[key]} and {b[key]})" for key in a if b.get(key, a[key]) != a[key]
        ]:
            note = f"The tasks differ in {', '.join(changed)}, which may itself change performance."
            return replace(result, warnings=[note, *result.warnings])
        return result

    detection = [
        pair for pair in _of(done, "psychometric") if pair[1].job.group["standard"] is None
    ]
    for pool, fit, other, _ in _pairs(_of(done, "sdt"), detection):
        job = _comparison("area-comparison", pool, other, partial(compare, fit.result, pool, other))
        yield replace(job, group=job.group | {"format": pool.format})
