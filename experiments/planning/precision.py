"""The precision that a design gives: many model observers, fitted as a session would be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...analysis.inference.posterior import among_many_fits
from ...analysis.jobs import Pool
from ...analysis.logs.factors import with_previous
from ...analysis.logs.pooling import NUMBERED, pools
from ...analysis.means.asked import asked_columns
from ...analysis.methods import METHODS
from ...analysis.results import LEVEL
from ..config import Experiment
from ..observer import ModelObserver
from ..simulation import (
    seconds_per_trial,
)
from ..tasks.block import Block
from .measures import measures, planned, true_measures
from .model_sessions import ModelSessions, varies
from .study import Workers, chunks
from .targets import PlannedQuantity, estimates
from .truth import Truth, truths_of

SHARES = np.array([0.25, 0.5, 1, 2])
"""Of the design's own number of trials."""
AS_WRITTEN = 2
MOST_FAILURES = 0.05
LONG_RUN = 20_000
"""Trials, for the true values of an observer who has no closed form."""
FEWEST_AT_OTHER_SIZES = 50
"""With no precision to aim for, the other sizes only show a trend. They get a quarter of the runs,
but at least so many."""


@dataclass(frozen=True, eq=False)
class Precision:
    """Of one condition. Properties have one value for each of `SHARES`."""

    target: PlannedQuantity
    found: NDArray
    """(runs, shares, 3): value, low and high. NaN value: failed. NaN end: unbounded."""
    at_every_size: int | None = None
    """Only so many of the first runs were also fitted at the other sizes. By default, all."""

    @property
    def failed(self) -> NDArray:
        return np.array([part.mean() for part in self._by_size(np.isnan(self.found[..., 0]))])

    @property
    def bias(self) -> NDArray:
        return self._over_runs(np.mean, self.found[..., 0] - self.target.truth)

    @property
    def sd(self) -> NDArray:
        return self._over_runs(np.std, self.found[..., 0])

    @property
    def reach(self) -> NDArray:
        """95% of the estimates lie within this of the truth."""
        return self._over_runs(
            partial(np.quantile, q=0.95), abs(self.found[..., 0] - self.target.truth)
        )

    @property
    def coverage(self) -> NDArray:
        missed = (self.found[..., 1] > self.target.truth) | (self.found[..., 2] < self.target.truth)
        return self._over_runs(np.mean, ~missed)

    def share_for(self, wanted: float) -> float:
        """The share of the design's trials from which `reach` stays within `wanted`, and at
        most 5% of fits fail.

        Beyond the simulated sizes, error is taken to fall as 1/√n.
        """
        reach = np.where(self.failed > MOST_FAILURES, np.inf, self.reach)
        reach = np.maximum.accumulate(reach[::-1])[::-1]
        usable = np.isfinite(reach) & (reach > 0)
        if not usable.any():
            return np.nan
        errors, shares = np.log(reach[usable][::-1]), np.log(SHARES[usable][::-1])
        # Fewer trials than were simulated may fail altogether, so those are not promised.
        beyond = 2 * max(errors[0] - np.log(wanted), 0)
        return float(np.exp(np.interp(np.log(wanted), errors, shares) + beyond))

    def _over_runs(self, statistic: Any, values: NDArray) -> NDArray:
        obtained = self._by_size(~np.isnan(self.found[..., 0]))
        parts = (part[kept] for part, kept in zip(self._by_size(values), obtained, strict=True))
        return np.array([statistic(part) if len(part) else np.nan for part in parts])

    def _by_size(self, values: NDArray) -> list[NDArray]:
        return [v if i == AS_WRITTEN else v[: self.at_every_size] for i, v in enumerate(values.T)]


@dataclass(frozen=True)
class BlockPrecision:
    name: str
    block: Block
    trials: NDArray
    """For each of `SHARES`, with all of the block's conditions."""
    minutes: NDArray
    precisions: list[Precision]

    def aims_at(self, precision: Precision) -> bool:
        """A wanted precision is in the units of the first quantity that `analyse:` asks for. Else
        it is in those of thresholds, or of d′ where there are none."""
        target, first = precision.target, self.precisions[0].target
        if first.result:
            return (target.result, target.kind) == (first.result, first.kind)
        return target.is_level_or_dprime


def simulate_block(
    block: Block,
    observers: list[ModelObserver],
    *,
    name: str,
    runs: int,
    seed: list[int],
    workers: Workers,
    standards: list[float] | None = None,
    at_every_size: int | None = None,
) -> BlockPrecision:
    """`observers` has one for each condition, as in `ModelSessions`."""
    method = METHODS[block.main_method]
    takes: Any = method.options
    options = {
        **method.quick,
        **method.for_planning,
        **({"standards": standards} if "standards" in takes.model_fields else {}),
    }
    changes: dict[str, Any] = {"practice": None, "stop": None}
    alike = all(each == observers[0] for each in observers) and not varies(block)
    equal = not block.listed and max(block.weights) == 1
    if alike and equal and not (getattr(block, "curve", None) or planned(block)):
        # To this observer the conditions are alike, so one stands for all.
        changes |= {"conditions": {}, "blocked_by": None}
        observers = observers[:1]
    alone = changed(block, changes)
    long = long_run(alone, observers, seed, workers)
    truths, asked = true_values(alone, observers, options, long), true_measures(long)
    simulate = partial(_simulate, alone, observers, truths, asked, method.name, options)
    first = min(runs, at_every_size or runs)
    size = 4 if getattr(block, "adaptive", None) else 10
    work = chunks(partial(simulate, True), runs=first, chunk=size, seed=seed)
    work += chunks(partial(simulate, False), runs=runs - first, chunk=size, seed=[*seed, 1])
    sessions = [each for chunk in workers.do(work, f"Simulating {name}") for each in chunk]
    found = (target for sizes in sessions for size in sizes for target in size)
    targets = dict.fromkeys([*asked.values(), *found])
    nothing = (np.nan,) * 3
    precisions = [
        Precision(
            target,
            np.array([[s.get(target, nothing) for s in sizes] for sizes in sessions], float),
            at_every_size,
        )
        for target in targets
    ]
    if block.level_scale == "log10":
        precisions = list(map(_in_log10, precisions))
    trials = np.rint(SHARES * changed(block, {"practice": None}).trial_count()).astype(int)
    minutes = trials * seconds_per_trial(block, observers[0]) / 60
    return BlockPrecision(name, block, trials, minutes, precisions)


def answered_by(block: Block, observer: ModelObserver | None) -> Block:
    """With the observer whom its settings change, or with none where a pilot's observers answer."""
    return changed(block, {"observer": observer})


def long_run(
    block: Block, observers: list[ModelObserver], seed: list[int], workers: Workers
) -> list[Pool]:
    """A very long session, if any true value needs one."""
    if not (varies(block) or planned(block)):
        return []
    experiment = Experiment.model_construct(blocks=[changed(block, {"stop": None})])
    count = -(-LONG_RUN // block.trial_count())
    work = partial(_sessions, experiment, observers)
    parts = workers.spread(
        work, runs=count, chunk=-(-count // 8), seed=[*seed, 2], label="Finding the true values"
    )
    sittings = (each.assign(sitting=i) for i, each in enumerate(chain.from_iterable(parts)))
    return as_pools(pd.concat(sittings, ignore_index=True))


def _sessions(
    experiment: Experiment, observers: list[ModelObserver], runs: int, rng: np.random.Generator
) -> list[pd.DataFrame]:
    sessions = ModelSessions(experiment, observers)
    return [sessions.draw(rng) for _ in range(runs)]


def as_pools(trials: pd.DataFrame) -> list[Pool]:
    if "criterion_block" not in trials:
        # One block's conditions are one experiment, and finding that out takes long.
        trials = trials.assign(**dict.fromkeys(NUMBERED, 0))
    return pools(with_previous(trials, asked_columns(trials)))


def true_values(
    block: Block, observers: list[ModelObserver], options: Mapping[str, Any], long: list[Pool]
) -> dict[str, Truth]:
    """An observer who changes from trial to trial has no closed form. The true values are then
    those of the `long_run`."""
    truths = truths_of(Experiment.model_construct(blocks=[block]), observers)
    for pool in long if varies(block) else ():
        jobs = METHODS[block.main_method].plan_pool(pool, options)
        found = {
            (job.group.get("standard"), q.key): q.estimate.value
            for job in jobs
            for q in job.attempt().quantities()
            if q.estimate.grade == "measured"
        }
        name = pool.group["condition"]
        truths[name] = replace(truths[name], long_run=found)
    return truths


def _in_log10(precision: Precision) -> Precision:
    """Errors are in the units that the levels are written in, as the precision of `stop` is.

    What can be negative, such as a bias or an intercept, stays linear.
    """
    target = precision.target
    if target.kind.unit != LEVEL or target.kind.scale == "linear" or target.truth <= 0:
        return precision
    with np.errstate(divide="ignore", invalid="ignore"):
        found = np.where(precision.found > 0, np.log10(precision.found), np.nan)
    return replace(
        precision, target=replace(target, unit="log10", truth=np.log10(target.truth)), found=found
    )


def changed(block: Block, changes: Mapping[str, Any]) -> Block:
    settings = {name: getattr(block, name) for name in type(block).model_fields}
    return type(block).model_construct(**{**settings, **changes})


def _doubled(block: Any) -> Block:
    """Twice as long. Shorter sessions are its beginnings."""
    if block.listed:
        return changed(block, {"repeats": 2 * (block.repeats or 1)})
    if adaptive := getattr(block, "adaptive", None):
        longer = adaptive.model_copy(update={"trials": 2 * adaptive.trials})
        return changed(block, {"adaptive": longer})
    return changed(block, {"repeats": 2 * block.repeats})


@among_many_fits()
def _simulate(
    block: Block,
    observers: list[ModelObserver],
    truths: Mapping[str, Truth],
    asked: Mapping[tuple, PlannedQuantity],
    method: str,
    options: Mapping[str, Any],
    every_size: bool,
    runs: int,
    rng: np.random.Generator,
) -> list[list[dict[PlannedQuantity, tuple]]]:
    experiment = Experiment.model_construct(blocks=[_doubled(block) if every_size else block])
    sessions, model = [], ModelSessions(experiment, observers, one_order=True)
    fixed = block.responses and not (getattr(block, "adaptive", None) or asked)
    whole: list[Pool] = []
    for _ in range(runs):
        if whole and fixed:
            # The trials do not depend on the answers, and drawing only those is much quicker.
            whole = [_answered_again(pool, block, rng) for pool in whole]
        else:
            trials = model.draw(rng)
            apart = [name for name in ("condition", "criterion_block") if name in trials]
            parts = trials.groupby("mode" if block.chooses_conditions else apart, dropna=False)
            share = (parts.cumcount() + 1) / parts["trial_id"].transform("size")
            whole = as_pools(trials.assign(share=share * SHARES[-1 if every_size else AS_WRITTEN]))
        sizes: list[dict[PlannedQuantity, tuple]] = [{} for _ in SHARES]
        for i in range(len(SHARES)) if every_size else [AS_WRITTEN]:
            begun = (replace(p, rows=p.rows.loc[p.rows["share"] <= SHARES[i]]) for p in whole)
            used = [pool for pool in begun if len(pool.rows)]
            sizes[i] = dict(estimates(used, METHODS[method], options, truths))
            sizes[i] |= measures(used, asked)
        sessions.append(sizes)
    return sessions


def _answered_again(pool: Pool, block: Block, rng: np.random.Generator) -> Pool:
    chances, correct = np.array(pool.rows["outcomes"].tolist(), float).transpose(1, 0, 2)
    answer = (rng.random((len(chances), 1)) > chances.cumsum(1)[:, :-1]).sum(1)
    response, correct = np.array(block.responses)[answer], correct[np.arange(len(answer)), answer]
    return replace(pool, rows=pool.rows.assign(response=response, correct=correct))
