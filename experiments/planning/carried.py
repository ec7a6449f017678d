"""Measured values in a simulated study."""

from __future__ import annotations

import numpy as np

from ...analysis.errors import InputError
from ..config import Experiment
from ..design.measured import Measured
from ..design.sources import estimate_from, source_of
from ..tasks.block import Block
from .model_sessions import ModelSessions

SESSIONS = 15
"""Of the block that is measured. Their median errs a third as much as one of them."""


def carried(experiment: Experiment, seed: int) -> tuple[list[Block], list[str]]:
    """The blocks at the values that the model observer typically gives, and a note on each."""
    blocks: list[Block] = list(experiment.blocks)
    notes = []
    for number, block in enumerate(experiment.blocks, 1):
        estimates = {}
        for column, uses in block.measured.by_column.items():
            source, variant = source_of(uses[0], experiment.blocks, number)
            rng = np.random.default_rng([seed, number])
            estimates[column] = _typical(experiment, blocks[source - 1], variant, uses, rng)
            notes.append(
                f"Block {number} was simulated with {column} at {estimates[column]:.3g}, its "
                f"median in {SESSIONS} simulated sessions. Its scatter is left out."
            )
        blocks[number - 1] = block.given(estimates, everywhere=True)
    return blocks, notes


def _typical(
    experiment: Experiment,
    source: Block,
    variant: int,
    uses: list[Measured],
    rng: np.random.Generator,
) -> float:
    alone = Experiment.model_construct(blocks=[source])
    observers = [experiment.model_observer(source, each) for each in source.variants]
    name, sessions, found = alone.condition_name(1, variant), ModelSessions(alone, observers), []
    for _ in range(SESSIONS):
        trials = sessions.draw(rng)
        estimate = estimate_from(trials.loc[trials["condition"] == name], uses[0].quantity)
        found += [estimate.value] if estimate.grade == "measured" else []
    if 2 * len(found) < SESSIONS:
        raise InputError(
            f"only {len(found)} of {SESSIONS} simulated sessions measure {uses[0].column}, so most "
            f"would stop there; give {uses[0].block} more trials, or other levels"
        )
    typical = float(np.median(found))
    for use in uses:
        value, (low, high) = use.value({use.column: typical}), use.within
        if not low <= value <= high:
            raise InputError(
                f"the model observer's {use.column} gives {value:.3g}, which is not within {low:g} "
                f"to {high:g}"
            )
    return typical
