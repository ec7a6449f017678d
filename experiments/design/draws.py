"""The values that a trial's random and measured settings take."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...analysis.logs.format import COUNTED_IN_FRAMES
from ...stimuli.envelopes import on_a_frame
from ..config.mistakes import Mistake
from ..showing.phases import Presented
from ..stimulus_settings.array import Array
from ..stimulus_settings.base import Stimulus
from ..stimulus_settings.sound import Sound
from ..tasks.block import Block, Row, Target
from .levels import as_logged, whole_if_it_is
from .measured import Measured
from .paths import Changes, Setup
from .random_settings import Random, Undecided, as_text

REPLACED = "_"
"""In the log, for a stream's item whose place another stimulus took."""


@dataclass
class SettingDraws:
    """Each setting has its own random stream, so adding one changes no other."""

    block: Block
    fields: Row
    pinned: Changes
    refresh_hz: float | None
    rng: Callable[..., np.random.Generator]
    values: dict[str, Any] = field(default_factory=dict)
    """By the name of its column."""
    streams: dict[str, tuple[str, int, list[Any]]] = field(default_factory=dict)
    """By the name of its column: the companion, its first target's number, and each item's."""
    _distinct: dict[str, tuple[set[str], int]] = field(default_factory=dict)
    """What each distinct setting so far could take, and how many it took."""
    _taken: set[str] = field(default_factory=set)

    def presented(
        self, intervals: Sequence[Sequence[Target]], changes: Changes
    ) -> list[list[Presented]]:
        targets = [(i, target) for i, interval in enumerate(intervals) for target in interval]
        found: list[list[Presented]] = [[] for _ in intervals]
        for number, (interval, target) in enumerate(targets):
            setup = target.setup.changed({**target.changes, **changes})
            shares = {
                "target": (number, len(targets)),
                "presentation": (interval, len(intervals)),
                "trial": (0, 1),
            }
            values, of_items = {}, {}
            # Distinct settings with few values come first, so that others leave them some.
            for path, random in sorted(setup.undecided.items(), key=_choices):
                which, count = shares["trial" if random.per == "trial" else setup.scope(path)]
                name = f"{path}_{which + 1}" if count > 1 else path
                if isinstance(random, Random) and setup.is_of_each_item(path, random):
                    of_items[path] = random, name, which
                    continue
                if name not in self.values:
                    self.values[name] = self._one(setup, path, random, name, which)
                values[path] = self.values[name]
            decided = setup.changed(values)
            items: dict[str, dict[str, list[Any]]] = {}
            for path, (random, name, which) in of_items.items():
                owner = setup.split(path)[0]
                if name not in self.streams:
                    count = decided.companions[owner].repeat
                    self.streams[name] = (
                        owner,
                        number,
                        self._many(setup, path, random, which, count),
                    )
                items.setdefault(owner, {})[path] = self.streams[name][2]
            streams = {owner: _Items(decided, owner, drawn) for owner, drawn in items.items()}
            first = {path: each[0] for drawn in items.values() for path, each in drawn.items()}
            shown = decided.changed(first), target.level, target.place, target.role
            found[interval].append(Presented(*shown, streams, number))
        return [[self._without_taken(each) for each in interval] for interval in found]

    def _without_taken(self, presented: Presented) -> Presented:
        """An array draws its elements' distinct settings from what the trial has left."""
        setup, left = presented.setup, {}
        for path, random in setup.random.items():
            if isinstance(random, Random) and random.distinct:
                owner, setting = setup.split(path)
                array = setup.stimuli[owner]
                assert isinstance(array, Array)
                self._check_room(setup, path, random, array.values_needed(setting))
                free = [each for each in random.one_of or () if as_text(each) not in self._taken]
                left[path] = random.written() | {"one_of": free}
        return replace(presented, setup=setup.changed(left)) if left and self._taken else presented

    def _one(self, setup: Setup, path: str, random: Undecided, name: str, which: int) -> Any:
        in_row = self.fields.get(self.block.column_for(name))
        if isinstance(in_row, float) and math.isfinite(in_row):
            self._taken.update([as_text(in_row)] * bool(getattr(random, "distinct", False)))
            return whole_if_it_is(in_row)
        if isinstance(random, Measured):
            pinned = self.pinned.get(path, ...)
            value = pinned if pinned in random.extremes else random.value(self.fields)
        else:
            (value,) = self._many(setup, path, random, which, 1)
        # `check` holds listed durations to whole frames, as it does fixed ones.
        counted = path.endswith(COUNTED_IN_FRAMES) and not (random.one_of and path in self.pinned)
        owner, setting = setup.split(path)
        of_a_tone = setting == "duration_ms" and isinstance(setup.stimuli.get(owner), Sound)
        if self.refresh_hz and value and counted and not of_a_tone:
            return as_logged(on_a_frame(value, self.refresh_hz))
        return value

    def _many(self, setup: Setup, path: str, random: Random, which: int, count: int) -> list[Any]:
        if random.distinct:
            self._check_room(setup, path, random, count)
            self._distinct[f"{path} {which}"] = set(map(as_text, random.one_of or ())), count
        if (pinned := self.pinned.get(path, ...)) in random.extremes:
            return [pinned] * count
        drawn = random.draws(count, self.rng(random.source(path), which), self._taken)
        self._taken.update(map(as_text, drawn if random.distinct else ()))
        return drawn

    def _check_room(self, setup: Setup, path: str, random: Random, count: int) -> None:
        """Refuse a distinct setting that could ever run out of values."""
        for other in (*self.block.alternative_paths, *self.block.listed_paths):
            if other.split(".")[-1] == path.split(".")[-1]:
                self._taken.add(value := as_text(setup.value(other)))
                self._distinct[f"{other}={value}"] = {value}, 1
        own = set(map(as_text, random.one_of or ()))
        needed = count + sum(min(len(own & its), many) for its, many in self._distinct.values())
        if needed > len(own):
            mend = f"a trial can need {needed} different values of these {len(own)}; list more"
            raise Mistake(mend, path)


def _choices(entry: tuple[str, Undecided]) -> int:
    return len(entry[1].one_of or ()) if getattr(entry[1], "distinct", False) else 0


class _Items(Mapping[int, Stimulus]):
    """Those of a stream. They are made when they are wanted, which in a simulation is never."""

    def __init__(self, setup: Setup, owner: str, drawn: Mapping[str, list[Any]]) -> None:
        self._setup, self._owner, self._drawn, self._made = setup, owner, drawn, {}

    def __getitem__(self, item: int) -> Stimulus:
        changes = {path: values[item] for path, values in self._drawn.items()}
        if (key := repr(changes)) not in self._made:
            self._made[key] = self._setup.changed(changes).stimuli[self._owner]
        return self._made[key]

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(next(iter(self._drawn.values())))
