"""The precision that a design gives: many model observers, fitted as a session would be."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...analysis.contract import Method
from ...analysis.logs.format import FIRST_COLUMNS
from ...analysis.logs.pooling import pools
from ...analysis.methods import METHODS
from ...analysis.results import Kind
from ..config import Experiment
from ..observer import ModelObserver
from ..sequence import Sequence
from ..simulation import draw_key, seconds_per_trial
from ..stopping import as_session
from ..tasks.block import Block
from .study import Workers
from .truth import Truth

SHARES = np.array([0.25, 0.5, 1, 2])
"""Of the design's own number of trials."""
AS_WRITTEN = 2
MOST_FAILURES = 0.05


class Target(NamedTuple):
    """A quantity that a session estimates, and its true value."""

    kind: Kind
    part: str | None
    unit: str
    at: float | None
    performance: str | None
    truth: float


@dataclass(frozen=True, eq=False)
class Precision:
    """Of one condition. Properties have one value for each of `SHARES`."""

    target: Target
    found: NDArray
    """(runs, shares, 3): value, low and high. NaN value: failed. NaN end: unbounded."""

    @property
    def failed(self) -> NDArray:
        return np.isnan(self.found[..., 0]).mean(axis=0)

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
        obtained = ~np.isnan(self.found[..., 0])
        parts = (column[kept] for column, kept in zip(values.T, obtained.T, strict=True))
        return np.array([statistic(part) if len(part) else np.nan for part in parts])


@dataclass(frozen=True)
class BlockPrecision:
    name: str
    block: Block
    trials: NDArray
    """For each of `SHARES`, with all of the block's conditions."""
    minutes: NDArray
    precisions: list[Precision]


def simulate_block(
    block: Block,
    observer: ModelObserver,
    *,
    name: str,
    runs: int,
    seed: list[int],
    workers: Workers,
    standards: list[float] | None = None,
) -> BlockPrecision:
    method = METHODS[block.main_method]
    takes: Any = method.options
    options = {
        **method.quick,
        **({"standards": standards} if "standards" in takes.model_fields else {}),
    }
    doubled = Experiment.model_construct(blocks=[_doubled(block)])
    simulate = partial(_simulate, doubled, observer, method.name, options)
    chunks = workers.spread(simulate, runs=runs, chunk=4, seed=seed, label=f"Simulating {name}")
    sessions = [each for chunk in chunks for each in chunk]
    targets = dict.fromkeys(target for sizes in sessions for size in sizes for target in size)
    nothing = (np.nan,) * 3
    precisions = [
        Precision(
            target, np.array([[s.get(target, nothing) for s in sizes] for sizes in sessions], float)
        )
        for target in targets
    ]
    trials = np.rint(SHARES * block.trials_per_condition() * len(block.variants)).astype(int)
    minutes = trials * seconds_per_trial(block, observer) / 60
    return BlockPrecision(name, block, trials, minutes, precisions)


def listed_levels(block: Block) -> list[float]:
    """Every level that the block's constant stimuli show, blanks included, in order."""
    trials = block.constant_pass(0, np.random.default_rng(0))
    intervals = (each for fields in trials for each in block.intervals(block.variants[0], fields))
    return sorted({shown.level for interval in intervals for shown in interval})


def _doubled(block: Block) -> Block:
    """One condition of the block, twice as long. Shorter sessions are its beginnings."""
    settings = {name: getattr(block, name) for name in type(block).model_fields}
    if adaptive := settings.get("adaptive"):
        settings["adaptive"] = adaptive.model_copy(update={"trials": 2 * adaptive.trials})
    else:
        settings["repeats"] *= 2
    return type(block).model_construct(
        **settings | {"conditions": {}, "practice": None, "stop": None}
    )


def _simulate(
    experiment: Experiment,
    observer: ModelObserver,
    method: str,
    options: Mapping[str, Any],
    runs: int,
    rng: np.random.Generator,
) -> list[list[dict[Target, tuple]]]:
    (block,), sessions, known = experiment.blocks, [], {}
    truth = truth_of(block, observer)
    for _ in range(runs):
        trials = session(experiment, [observer], known, rng)
        parts = trials.groupby(trials.get("criterion_block", trials["condition"]))
        position = (parts.cumcount() + 1) / parts["trial_id"].transform("size")
        beginnings = (trials.loc[position <= share / SHARES[-1]] for share in SHARES)
        sessions.append(
            [dict(estimates(part, METHODS[method], options, truth)) for part in beginnings]
        )
    return sessions


def truth_of(block: Block, observer: ModelObserver) -> Truth:
    low, *_, high = listed_levels(block) * 2
    return Truth(
        observer,
        getattr(block, "blank_level", 0),
        low,
        high,
        block.format,
        len(block.responses),
        block.true_value,
    )


def session(
    experiment: Experiment,
    observers: list[ModelObserver],
    known: dict,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Of one block, with an observer for each condition. `known` keeps their probabilities."""
    (block,), rows = experiment.blocks, []
    sequence = Sequence(experiment, int(rng.integers(2**32)))
    while not sequence.finished:
        trial = sequence.next_trial()
        condition = block.variants.index(trial.variant)
        shown = (
            condition,
            *(cell for name, cell in trial.fields.items() if name not in FIRST_COLUMNS),
        )
        if shown not in known:
            known[shown] = block.probabilities(observers[condition], trial.fields)
        row = sequence.row(trial, draw_key(block, known[shown], rng))
        rows.append({**row, **sequence.precision_with(trial, row)})
        sequence.update(rows[-1])
    return as_session(block.kind, experiment.conditions(block.label), rows)


def estimates(
    trials: pd.DataFrame, method: Method, options: Mapping[str, Any], truth: Truth
) -> Iterator[tuple[Target, tuple]]:
    for pool in pools(trials):
        for job in method.plan_pool(pool, options):
            standard, log10 = job.group.get("standard"), pool.log_axis and not job.log_axis
            for q in job.attempt().quantities():
                if np.isfinite(true := truth.of(q, standard, log10)):
                    at = q.level if standard is None else standard
                    part = q.part or job.group.get("criterion_block")
                    target = Target(q.kind, part, "log10" if log10 else "", at, q.performance, true)
                    yield target, (q.estimate.value, *q.estimate.ci)
