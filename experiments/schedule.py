"""A session's trials in their planned order, from config and seed alone."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .config import Experiment
from .tasks.block import Block
from .trial import Row, Stream


@dataclass(frozen=True)
class Slot:
    """A planned trial. An adaptive rule may have yet to fill in its levels."""

    variant: int
    part: int
    fields: Row


def plan_runs(experiment: Experiment, seed: int, counterbalance: int) -> list[list[Slot]]:
    """The runs of trials between pauses."""
    runs: list[list[Slot]] = []
    trial_ids = itertools.count(1)
    for config_block, block in enumerate(experiment.blocks, 1):
        rng = np.random.default_rng([seed, Stream.DESIGN, config_block])
        for practice, slots in _parts(block, counterbalance, rng):
            length = block.break_every or len(slots)
            for start in range(0, len(slots), length):
                shared = {
                    "config_block": config_block,
                    "block": len(runs) + 1,
                    "practice": practice,
                }
                runs.append([])
                for slot in slots[start : start + length]:
                    name = experiment.condition_name(config_block, slot.variant)
                    own = {"trial_id": next(trial_ids), "condition": name}
                    runs[-1].append(Slot(slot.variant, slot.part, {**slot.fields, **shared, **own}))
    return runs


def balanced_order(count: int, row: int) -> list[int]:
    """A row of a Williams square: over all rows, each item follows each other equally often."""
    first = [(i + 1) // 2 if i % 2 else -(i // 2) for i in range(count)]
    order = [(item + row) % count for item in first]
    return order[::-1] if count % 2 and row // count % 2 else order


def _parts(
    block: Block, counterbalance: int, rng: np.random.Generator
) -> Iterator[tuple[int, list[Slot]]]:
    variants = range(len(block.variants))
    if block.practice:
        slots: list[Slot] = []
        while len(slots) < block.practice.trials:
            slots += _shuffled(
                [Slot(v, 0, f) for v in variants for f in block.constant_pass(0, rng)], rng
            )
        yield 1, slots[: block.practice.trials]
    if block.condition_order == "blocked":
        groups = [[variant] for variant in balanced_order(len(variants), counterbalance)]
    else:
        groups = [list(variants)]
    for group, part in itertools.product(groups, range(len(block.part_instructions()))):
        slots = []
        for passes in zip(*(block.passes(part, rng) for _ in group), strict=True):
            together = zip(group, passes, strict=True)
            slots += _shuffled([Slot(v, part, f) for v, rows in together for f in rows], rng)
        yield 0, slots


def _shuffled(slots: list[Slot], rng: np.random.Generator) -> list[Slot]:
    return [slots[index] for index in rng.permutation(len(slots))]
