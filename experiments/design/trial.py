"""Trials as plain data. What is shown is derived from the very fields that are logged."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from ...stimuli.envelopes import frame_count
from ..showing.timeline import Phase, Presented, Shown, phases
from ..showing.timing import Timing
from ..showing.tones import Tone
from ..tasks.block import Block, Row, Target
from .conditions import Variant, cells
from .levels import as_logged, whole_if_it_is
from .measured import Measured
from .paths import Changes, Setup
from .questions import Places, Question
from .random_settings import Undecided

_COUNTED_IN_FRAMES = (
    "gap_ms",
    "fixation_ms",
    "stimulus_ms",
    "between_ms",
    "duration_ms",
    "blank_ms",
)


class Stream(IntEnum):
    """Separate random streams, so that drawing or simulating never changes the sequence."""

    DESIGN = 1
    PLACEMENT = 2
    SAMPLES = 3
    PICTURE = 4
    OBSERVER = 5
    SETTINGS = 6
    START = 7


@dataclass(frozen=True)
class Trial:
    task: Block
    variant: Variant
    seed: int
    fields: Row
    """The log columns that are known before the trial is shown, or a whole logged row."""
    after_pause: bool = False
    """Whether the observer may have looked away since the last trial."""
    refresh_hz: float | None = None
    """If known, durations that are drawn at random are whole frames."""
    pinned: Changes = field(default_factory=dict)
    """Values in place of random draws, for trying their extremes."""
    asking: int = 0
    """The number of the question that is being asked."""
    dialled: Changes = field(default_factory=dict)
    """By path, where the observer has turned a dial to."""

    def rng(self, stream: Stream, *numbers: int) -> np.random.Generator:
        trial_id, attempt = self.fields["trial_id"], self.fields["attempt"]
        return np.random.default_rng([self.seed, stream, trial_id, attempt, *(numbers or [0])])

    @cached_property
    def targets(self) -> list[tuple[Target, ...]]:
        return self.task.intervals(self.variant, self.fields)

    @property
    def setups(self) -> list[list[Setup]]:
        """For each target of each interval, with the level set and all random settings drawn."""
        return self._drawn[0]

    @property
    def timing(self) -> Timing:
        """For what the whole trial shares, such as the gap and the deadline."""
        return self.setups[0][0].timing

    @property
    def intervals(self) -> list[tuple[Shown, ...]]:
        """The targets of each interval, each with its own sample."""
        timed = (phase.shown for phase in self._phases if phase.kind == "target")
        return [tuple(each for each in shown if each.companion is None) for shown in timed]

    @property
    def question(self) -> Question:
        return self.task.questions[self.asking]

    @property
    def places(self) -> Places:
        return {} if self.asking else self.task.places(self.variant)

    @cached_property
    def starts(self) -> dict[str, float]:
        """The first setting of each dial, by the name of its question."""
        found = {}
        for number, question in enumerate(self.task.questions):
            if dial := question.dial:
                known = self.fields.get(question.column("start")), self.pinned.get(dial.path)
                start = next((each for each in (*known, dial.start) if each is not None), None)
                drawn = int(self.rng(Stream.START, number).integers(dial.positions))
                found[question.name] = dial.value(drawn if start is None else dial.position(start))
        return found

    def timeline(self) -> list[Phase]:
        """From the end of the gap to the last answer."""
        return self._phases

    def samples(self) -> str | None:
        samples = {each.number: each.sample for phase in self._phases for each in phase.shown}
        return "|".join(str(s + 1) for _, s in sorted(samples.items()) if s is not None) or None

    def settings(self) -> dict[str, Any]:
        """The log's columns for the settings that are varied, drawn or set by a condition."""
        logged = self.task.logged_settings(self.variant, self.fields) | self._drawn[1]
        columns = {
            self.task.column_for(name): cell
            for path, value in logged.items()
            for name, cell in cells(path, value).items()
        }
        first = (
            getattr(c, "first_duration_ms", None) for c in self.setups[0][0].companions.values()
        )
        if any(duration is not None for duration in first):
            columns["after_pause"] = int(self._after_pause)
        dials = (question for question in self.task.questions if question.dial)
        return columns | {each.column("start"): self.starts[each.name] for each in dials}

    @cached_property
    def _dial_settings(self) -> Changes:
        """A logged trial has its final settings, and one that is yet to be shown its starts."""
        found = {}
        for question in self.task.questions:
            if question.dial:
                final = self.fields.get(question.name)
                value = self.starts[question.name] if final is None else whole_if_it_is(final)
                found[question.dial.path] = value
        return {**found, **self.dialled}

    @property
    def _after_pause(self) -> bool:
        return self.after_pause or self.fields.get("after_pause") == 1

    @cached_property
    def _drawn(self) -> tuple[list[list[Setup]], dict[str, Any]]:
        """The setups, and each draw by the name of its column."""
        setups: list[list[Setup]] = [[] for _ in self.targets]
        targets = [(i, target) for i, interval in enumerate(self.targets) for target in interval]
        logged = {}
        for number, (interval, target) in enumerate(targets):
            setup, values = target.setup.changed({**target.changes, **self._dial_settings}), {}
            for path, random in setup.random.items():
                which, count = {
                    "target": (number, len(targets)),
                    "presentation": (interval, len(setups)),
                    "trial": (0, 1),
                }["trial" if random.per == "trial" else setup.scope(path)]
                name = f"{path}_{which + 1}" if count > 1 else path
                values[path] = logged[name] = self._draw(path, random, name, which)
            setups[interval].append(setup.changed(values))
        return setups, logged

    def _draw(self, path: str, random: Undecided, name: str, which: int) -> Any:
        in_row = self.fields.get(self.task.column_for(name))
        if isinstance(in_row, float) and math.isfinite(in_row):
            return whole_if_it_is(in_row)
        if (value := self.pinned.get(path, ...)) in random.extremes:
            pass
        elif isinstance(random, Measured):
            value = random.value(self.fields)
        else:
            source = f"shared {random.shared}" if random.shared else path
            value = random.draw(self.rng(Stream.SETTINGS, zlib.crc32(source.encode()), which))
        # `check` holds listed durations to whole frames, as it does fixed ones.
        counted = path.endswith(_COUNTED_IN_FRAMES) and not (random.one_of and path in self.pinned)
        if self.refresh_hz and value and counted:
            return as_logged(frame_count(value, self.refresh_hz) * 1000 / self.refresh_hz)
        return value

    @cached_property
    def _phases(self) -> list[Phase]:
        spacing = self.task.spacing(self.variant) if len(self.targets[0]) > 1 else 0
        presented = [
            [
                Presented(setup, target.level, target.place * spacing, target.role)
                for target, setup in zip(targets, setups, strict=True)
            ]
            for targets, setups in zip(self.targets, self.setups, strict=True)
        ]
        tone = self.task.tones.onset if self.task.tones else None
        found = phases(presented, self.task.questions, self._after_pause, tone)
        everything = {id(each): each for phase in found for each in phase.shown}
        numbered = dict(self._numbered(list(everything.values())))
        return [replace(p, shown=tuple(numbered[id(each)] for each in p.shown)) for p in found]

    def _numbered(self, everything: list[Shown]) -> Iterator[tuple[int, Shown]]:
        """Each by its identity, with its number and a sample that no other has, if there is one."""
        rng, used = self.rng(Stream.SAMPLES), set()
        for number, shown in enumerate(sorted(everything, key=lambda s: s.companion is not None)):
            versions, sample = shown.stimulus.versions(), None
            if versions:
                free = [i for i, v in enumerate(versions) if v not in used] or range(len(versions))
                sample = free[rng.integers(len(free))]
                used.add(versions[sample])
            yield id(shown), replace(shown, sample=sample, number=number)


@dataclass(frozen=True)
class Notice:
    """A screen of text between trials."""

    text: str
    background_cd_m2: float
    example: Trial | None = None
    key: str | None = None
    """Goes on, as space does."""
    duration_ms: float | None = None
    """If given, the notice ends by itself and no key ends it."""
    fixation: bool = False
    """Whether the fixation cross is on."""
    out_of_the_way: bool = False
    """Whether the text is far below fixation, where it adapts no part of the eye that matters."""
    blank_ms: float = 0
    """How long the screen is empty after it."""
    is_last: bool = False
    """If so, any key ends it."""
    tone: Tone | None = None
