"""How long a block with `stop` will last, and how often its intervals then hold the truth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...analysis.logs.format import PRECISE
from ...analysis.logs.pooling import pools
from ...analysis.methods import METHODS
from ...analysis.results import LEVEL, Table
from ..config import Experiment
from ..observer import ModelObserver
from ..simulation import seconds_per_trial
from ..tasks.block import Block
from .model_sessions import ModelSessions
from .precision import long_run, true_values
from .study import Workers
from .targets import estimates
from .truth import Truth


@dataclass(frozen=True)
class Stopped:
    """One simulated run of a block."""

    trials: int
    precise: bool
    """Whether it ended by reaching its precision, in every condition."""
    covered: list[bool]
    """For each threshold, PSE and JND that was obtained."""


def stopped_runs(
    block: Block, observers: list[ModelObserver], *, runs: int, seed: list[int], workers: Workers
) -> list[Stopped]:
    """`observers` has one for each condition."""
    settings = {name: getattr(block, name) for name in type(block).model_fields}
    alone = type(block).model_construct(**settings | {"practice": None})
    truths = true_values(
        alone,
        observers,
        METHODS[block.main_method].quick,
        long_run(alone, observers, seed, workers),
    )
    simulate = partial(_simulate, Experiment.model_construct(blocks=[alone]), observers, truths)
    label = "Simulating when to stop"
    chunks = workers.spread(simulate, runs=runs, chunk=4, seed=seed, label=label)
    return [each for chunk in chunks for each in chunk]


def length_table(name: str, block: Block, observer: ModelObserver, runs: list[Stopped]) -> Table:
    low, median, high = np.quantile([each.trials for each in runs], [0.05, 0.5, 0.95])
    covered = [held for each in runs for held in each.covered]
    minutes = median * seconds_per_trial(block, observer) / 60
    cells = {
        "median trials": f"{median:.0f} ({minutes:.0f} min)",
        "90% of sessions": f"{low:.0f} to {high:.0f}",
        "reach it within the limit": f"{np.mean([each.precise for each in runs]):.0%}",
        "coverage": f"{np.mean(covered):.0%}" if covered else "",
    }
    title = f"{name}, stopping at ±{block.stop.precision if block.stop else 0:g}"
    return Table(title, list(cells), [list(cells.values())])


def _simulate(
    experiment: Experiment,
    observers: list[ModelObserver],
    truths: dict[str, Truth],
    runs: int,
    rng: np.random.Generator,
) -> list[Stopped]:
    (block,), sessions, found = experiment.blocks, ModelSessions(experiment, observers), []
    method = METHODS[block.main_method]
    series = len(block.part_instructions()) * len(block.together)
    for _ in range(runs):
        trials, covered = sessions.draw(rng), []
        for target, (value, low, high) in estimates(pools(trials), method, method.quick, truths):
            if target.kind.unit == LEVEL and value is not None:
                below = low is not None and target.truth < low
                covered.append(not below and (high is None or target.truth <= high))
        ends = trials[PRECISE].tolist().count(1) if PRECISE in trials else 0
        found.append(Stopped(len(trials), ends == series, covered))
    return found
