"""The block and condition that a measured value names, and its estimate from their trials."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...analysis.logs.tasks import format_named
from ...analysis.results import Estimate
from ..config.mistakes import Mistake, did_you_mean, located
from ..tasks.block import Block
from .conditions import each_condition
from .measured import Measured

if TYPE_CHECKING:
    from pandas import DataFrame


def check_sources(blocks: Sequence[Block]) -> None:
    for index, block in enumerate(blocks):
        for where, use in block.measured.uses.items():
            with located(index, *where):
                source_of(use, blocks, index + 1)


def source_of(use: Measured, blocks: Sequence[Block], user: int) -> tuple[int, int]:
    """The number of the block, and the index of its condition. Of several blocks with the name, it
    is the last before the `user`, or else the last of all."""
    named = [number for number, block in enumerate(blocks, 1) if block.name == use.block]
    if not named:
        names = [block.name for block in blocks if block.name]
        hint = did_you_mean(use.block, names) or f"give the block to measure `name: {use.block}`"
        raise Mistake(f'no block is called "{use.block}"; {hint}', "measured")
    number = max([each for each in named if each < user] or named)
    block = blocks[number - 1]
    if use.quantity not in block.estimates:
        has = f"use {' or '.join(block.estimates)}" if block.estimates else "it has none to use"
        raise Mistake(f'{use.block} has no one estimate "{use.quantity}"; {has}', "measured")
    conditions = [words for words, _, _ in each_condition(block.conditions)]
    if use.condition is None and len(conditions) == 1:
        return number, 0
    if use.condition not in conditions:
        mend = f"name one of {', '.join(conditions)}" if block.conditions else "remove it"
        raise Mistake(
            f"which condition of {use.block} is meant? In `condition`, {mend}", "condition"
        )
    return number, conditions.index(use.condition)


def estimate_from(trials: DataFrame, quantity: str) -> Estimate:
    """From one condition's trials in one session, by the fit that their report leads with."""
    from ...analysis.logs.pooling import pools
    from ...analysis.methods import METHODS

    reason = "none of its trials counted"
    for pool in pools(trials):
        for method in (METHODS[name] for name in format_named(pool.format).methods):
            for fit in (job.attempt() for job in method.plan_pool(pool, {})):
                found = [q for q in fit.quantities() if q.main and q.kind.name == quantity]
                if len(found) == 1:
                    return found[0].estimate
                reason = fit.error or f"its fit gives no one {quantity}"
    return Estimate.missing(reason)


def objection(estimate: Estimate, uses: Sequence[Measured]) -> str | None:
    """Why an estimate must not be used, if it must not."""
    if estimate.value is None:
        return f"is missing: {estimate.reason}"
    if estimate.grade == "rough":
        return f"is only rough: {estimate}"
    for use in uses:
        value, (low, high) = use.value({use.column: estimate.value}), use.within
        if not low <= value <= high:
            return f"is {estimate}, which gives {value:g}; that is not within {low:g} to {high:g}"
    return None
