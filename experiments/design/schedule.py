"""A session's trials in their planned order, from config, seed and the trials already logged."""

from __future__ import annotations

import itertools
import math
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...analysis.errors import InputError
from ...analysis.logs.format import PRECISE
from ..config import Experiment
from ..tasks.block import Block
from .trial import Row, Stream
from .trial_list import LIST_ROW

LEAST_SHUFFLED = 12
"""The observer could tell what is left of a smaller group of trials, from feedback or from having
seen them."""


@dataclass(frozen=True)
class Slot:
    """A planned trial. An adaptive rule may have yet to fill in its levels."""

    variant: int | None
    """`None` where an adaptive rule chooses the condition."""
    part: int
    fields: Row
    series: int = 0
    """Counts the sets of trials that are shuffled together. `stop` ends one at a time."""


def plan_runs(
    experiment: Experiment, seed: int, counterbalance: int, logged: Collection[Row] = ()
) -> list[list[Slot]]:
    """The runs of trials between pauses. Trials that are `logged` keep their places."""
    runs: list[list[Slot]] = []
    shown = {row["trial_id"]: row for row in logged}
    precise = {row["trial_id"] for row in logged if row.get(PRECISE)}
    trial_ids, counter = itertools.count(1), itertools.count()
    for config_block, block in enumerate(experiment.blocks, 1):
        rng = np.random.default_rng([seed, Stream.DESIGN, config_block])
        names = [experiment.condition_name(config_block, v) for v in range(len(block.variants))]
        for practice, slots in _parts(block, counterbalance, rng):
            lacking, series = deque(slots), next(counter)
            for index in range(len(slots)):
                if index % (block.break_every or len(slots)) == 0:
                    runs.append([])
                trial_id = next(trial_ids)
                row = shown.get(trial_id)
                slot = _as_logged(block, row, lacking, names) if row else lacking.popleft()
                place: dict[str, int | str] = {"config_block": config_block, "block": len(runs)}
                place["practice"] = practice
                place["trial_id"] = trial_id
                if slot.variant is not None:
                    place["condition"] = names[slot.variant]
                runs[-1].append(Slot(slot.variant, slot.part, {**slot.fields, **place}, series))
                if trial_id in precise:
                    break
    return runs


def _as_logged(block: Block, row: Row, lacking: deque[Slot], names: list[str]) -> Slot:
    """Take a logged trial out of those that the design lacks, in whatever order they were drawn."""

    def logged(slot: Slot) -> Row:
        return {name: row.get(name) for name in slot.fields}

    def matches(slot: Slot) -> bool:
        own = slot.variant is None or names[slot.variant] == row["condition"]
        return own and (slot.fields == logged(slot) or block.mirrored(slot.fields) == logged(slot))

    index = next((index for index, slot in enumerate(lacking) if matches(slot)), None)
    # Practice, and the odd trials of an adaptive block, are drawn at random and not balanced.
    by_chance = row["practice"] or getattr(block, "adaptive", None)
    if row["condition"] not in names or (index is None and not by_chance):
        raise InputError(f"trial {row['trial_id']} is not among those that the design still lacked")
    slot = lacking[index or 0]
    del lacking[index or 0]
    variant = None if slot.variant is None else names.index(row["condition"])
    return Slot(variant, slot.part, logged(slot))


def balanced_order(count: int, row: int) -> list[int]:
    """A row of a Williams square: over all rows, each item follows each other equally often."""
    first = [(i + 1) // 2 if i % 2 else -(i // 2) for i in range(count)]
    order = [(item + row) % count for item in first]
    return order[::-1] if count % 2 and row // count % 2 else order


def _parts(
    block: Block, counterbalance: int, rng: np.random.Generator
) -> Iterator[tuple[int, list[Slot]]]:
    if block.practice:
        slots: list[Slot] = []
        while len(slots) < block.practice.trials:
            slots += _shuffled(_practice(block, rng), rng)
        yield 1, slots[: block.practice.trials]
    order: Iterable[int] = range(len(block.together))
    if block.condition_order != "listed":
        order = balanced_order(len(block.together), counterbalance)
    for number, part in itertools.product(order, range(len(block.part_instructions()))):
        passes = (_listed if block.listed else _designed)(block, block.together[number], part, rng)
        yield 0, _in_turn(block, passes, rng)


def _practice(block: Block, rng: np.random.Generator) -> list[Slot]:
    slots = []
    for variant, weight in enumerate(block.weights):
        rows = block.constant_pass(0, rng)
        if block.listed:
            rows = block.listed.dealt(block.listed.rows_of(variant), rows, rng)
        slots += [Slot(variant, 0, fields) for fields in rows] * weight
    return slots


def _designed(
    block: Block, variants: list[int], part: int, rng: np.random.Generator
) -> Iterator[list[Slot]]:
    weighted = [variant for variant in variants for _ in range(block.weights[variant])]
    group = [None] if block.chooses_conditions else weighted
    for passes in zip(*(block.passes(part, rng) for _ in group), strict=True):
        yield [Slot(v, part, f) for v, rows in zip(group, passes, strict=True) for f in rows]


def _listed(
    block: Block, variants: list[int], part: int, rng: np.random.Generator
) -> Iterator[list[Slot]]:
    assert block.listed is not None
    repeats = getattr(block, "repeats", None) or 1
    passes: list[list[Slot]] = [[] for _ in range(repeats)]
    for variant in variants:
        designed, rows = _fewest(next(block.passes(part, rng))), block.listed.rows_of(variant)
        if block.order == "listed":
            # Dealt in turn, one row's interval would give away that of the next.
            rows = rng.permutation(rows).tolist()
        # A row's repeats are dealt together, so that they are in balance among themselves.
        dealt = iter(block.listed.dealt(np.repeat(rows, repeats).tolist(), designed, rng))
        for _ in rows:
            for number in rng.permutation(repeats):
                passes[number].append(Slot(variant, part, next(dealt)))
    return iter(passes)


def _in_turn(block: Block, passes: Iterable[list[Slot]], rng: np.random.Generator) -> list[Slot]:
    """Each pass is shuffled within itself, or together with the next ones if it is short."""
    least = 1 if block.has_earlier_rules and not block.gives_feedback(False) else LEAST_SHUFFLED
    slots, pending = [], []
    for each in passes:
        pending += each
        at_a_pause = block.break_every and (len(slots) + len(pending)) % block.break_every == 0
        if block.order == "listed":
            slots += sorted(_shuffled(pending, rng), key=lambda slot: slot.fields[LIST_ROW])
        elif at_a_pause or len(pending) >= least:
            slots += _shuffled(pending, rng)
        else:
            continue
        pending = []
    return slots + _shuffled(pending, rng)


def _fewest(rows: list[Row]) -> list[Row]:
    """In the same proportions."""
    counts = Counter(tuple(row.items()) for row in rows)
    common = math.gcd(*counts.values())
    return [dict(row) for row, count in counts.items() for _ in range(count // common)]


def _shuffled(slots: list[Slot], rng: np.random.Generator) -> list[Slot]:
    return [slots[index] for index in rng.permutation(len(slots))]
