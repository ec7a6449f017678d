"""Which blocks belong to one experiment, so that their results may be compared and drawn together.

A session does not store the name of its config, so this goes by what the blocks were.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .tasks import format_named

_BLOCK = ["subject", "session", "config_block"]
_CONDITION = ["condition", "format", "variant"]
_DESCRIBING = ["settings", "block_name", "design_id", "reporting", "dial_scale", "reference"]


@dataclass
class _Experiment:
    """The blocks that are known to belong together."""

    measure: tuple[str, str]
    """The axis and the method. Results that differ in these are apart in any case."""
    dial: tuple
    """What sets the unit of a setting, besides the axis."""
    conditions: set[tuple] = field(default_factory=set)
    sessions: set[tuple] = field(default_factory=set)
    factors: set[str] = field(default_factory=set)
    """The settings that the conditions change."""
    names: set[tuple[str, str]] = field(default_factory=set)
    """The format of each block that the user named, and that name."""
    designs: set[str] = field(default_factory=set)

    def belongs_with(self, other: _Experiment) -> bool:
        if (self.measure, self.dial) != (other.measure, other.dial):
            return False
        if self.conditions & other.conditions:
            return True
        if not (self.factors <= other.factors or other.factors <= self.factors):
            return False
        named_apart = any(a[0] == b[0] and a[1] != b[1] for a in self.names for b in other.names)
        # A name may only be there for a measured value, so the two must be alike in design too.
        named_apart &= self.factors == other.factors or bool(self.designs & other.designs)
        continued = self.factors and other.factors and self.designs & other.designs
        return bool(self.sessions & other.sessions or named_apart or continued)

    def take_in(self, other: _Experiment) -> None:
        self.conditions |= other.conditions
        self.sessions |= other.sessions
        self.factors |= other.factors
        self.names |= other.names
        self.designs |= other.designs


def experiment_numbers(trials: pd.DataFrame) -> NDArray:
    """Each row's experiment, from 1; or 0 where no other has the same axis and method."""
    conditions = list(zip(*(trials[name].tolist() for name in _CONDITION), strict=True))
    if len(set(conditions)) < 2:
        return np.zeros(len(trials), int)
    found: list[_Experiment] = []
    for block in _blocks(trials):
        home = None
        for each in list(found):
            if not each.belongs_with(block):
                continue
            # A baseline may go with two experiments, and must not make them one.
            if home is None:
                home = each
            elif each.conditions & block.conditions or each.belongs_with(home):
                found.remove(each)
                home.take_in(each)
        if home is None:
            found.append(block)
        else:
            home.take_in(block)
    rivals = [each for each in found if sum(each.measure == one.measure for one in found) > 1]
    numbers = {key: number for number, each in enumerate(rivals, 1) for key in each.conditions}
    return np.array([numbers.get(key, 0) for key in conditions], int)


def variants_of_blocks(trials: pd.DataFrame) -> NDArray:
    """Each row's variant. Where unlike blocks of an experiment have one name, all the conditions
    of each get its number, so that no curve or effect takes them for one block."""
    columns = ["experiment", *_CONDITION, "settings", "design_id"]
    if not set(columns) <= set(trials) or len(set(trials["design_id"])) < 2:
        return trials["variant"].to_numpy()
    # For each name: sets of designs, with their conditions. Designs whose trials pool are one set.
    designs: dict[tuple, list[set]] = {}
    for experiment, *condition, settings, design in trials[columns].drop_duplicates().to_numpy():
        name = json.loads(settings).get("condition") if type(settings) is str and settings else None
        key, own = (experiment, name, condition[1]), {design, tuple(condition)}
        sets = designs.get(key, [])
        first = next((at for at, each in enumerate(sets) if each & own), len(sets))
        whole = own.union(*(each for each in sets if each & own))
        designs[key] = [*sets[:first], whole, *(each for each in sets[first:] if not each & own)]
    conditions = list(zip(*(trials[name].tolist() for name in _CONDITION), strict=True))
    wanted = {
        key: number
        for sets in designs.values()
        for number, own in enumerate(sets if sets[1:] else (), 1)
        for key in own
    }
    # Conditions of one name keep different numbers.
    numbers: dict[tuple, int] = {}
    for key in sorted(dict.fromkeys(conditions), key=wanted.__contains__):
        taken = {number for other, number in numbers.items() if other[:2] == key[:2]}
        numbers[key] = next(n for n in count(wanted.get(key) or int(key[2])) if n not in taken)
    return np.array([numbers[key] for key in conditions], int)


def _blocks(trials: pd.DataFrame) -> list[_Experiment]:
    blocks: dict[tuple, _Experiment] = {}
    for row in trials.drop_duplicates([*_BLOCK, *_CONDITION]).to_dict("records"):
        # Tables with no sidecar lack the first four.
        settings, name, design, reporting, scale, reference = (
            text if isinstance(text := row.get(column), str) else "" for column in _DESCRIBING
        )
        path = json.loads(reporting or "{}").get("adjust", {}).get("path")
        measure = row["axis"], format_named(row["format"]).methods[0]
        new = _Experiment(measure, (scale, reference == "other" and path))
        block = blocks.setdefault((*(row[name] for name in _BLOCK), measure), new)
        block.conditions.add(tuple(row[name] for name in _CONDITION))
        block.sessions.add((row["subject"], row["session"]))
        block.factors |= set(json.loads(settings or "{}")) - {"condition", "name"}
        block.names |= {(row["format"], name)} if name else set()
        block.designs |= {design} if design else set()
    return list(blocks.values())
