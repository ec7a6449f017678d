"""Trials as plain data. What is shown is derived from the very fields that are logged."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...analysis.errors import InputError
from ..showing.overlay import laid_over
from ..showing.phases import Presented, lasting, phases
from ..showing.timeline import Phase, Shown
from ..showing.timing import Timing
from ..showing.tones import Tone
from ..stimulus_settings.array import Array
from ..stimulus_settings.sound import Sound
from ..tasks.block import Block, Row, Target
from .conditions import Variant, cells
from .draws import REPLACED, SettingDraws
from .levels import whole_if_it_is
from .paths import Changes, Setup
from .questions import Places, Question
from .random_settings import as_text
from .trial_list import LIST_ROW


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
        return self.task.targets(self.variant, self.fields)

    @cached_property
    def setups(self) -> list[list[Setup]]:
        """For each target of each interval, with the level set and all random settings drawn."""
        return [[each.setup for each in interval] for interval in self._drawn[0]]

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

    @property
    def origin(self) -> str:
        """Begins a message about a trial that comes from a list."""
        listed, number = self.task.trial_list, self.fields.get(LIST_ROW)
        return f"{listed.place(int(number) - 1)}: " if listed and number else ""

    def timeline(self) -> list[Phase]:
        """From the end of the gap to the last answer."""
        return self._phases

    def elements(self, shown: Shown | None = None) -> list[dict[str, Any]]:
        """Each element's place and settings, in an array. By default, in the first target."""
        shown = shown or self.intervals[0][0]
        if not isinstance(shown.stimulus, Array):
            raise InputError("only an array has elements")
        return [element.row() for element in shown.stimulus.elements(self.picture_rng(shown))]

    def picture_rng(self, shown: Shown) -> np.random.Generator:
        if shown.lasts == "block":
            name = zlib.crc32(str(shown.companion).encode())
            return np.random.default_rng([self.seed, Stream.PICTURE, name])
        if isinstance(shown.stimulus, Array) and (name := shown.stimulus.shared):
            return self.rng(Stream.PICTURE, zlib.crc32(name.encode()), 1)
        return self.rng(Stream.PICTURE, shown.number)

    def samples(self) -> str | None:
        samples = {each.number: each.sample for phase in self._phases for each in phase.shown}
        return "|".join(str(s + 1) for _, s in sorted(samples.items()) if s is not None) or None

    def settings(self, streams: bool = True) -> dict[str, Any]:
        """The log's columns for the settings that are varied, drawn or set by a condition."""
        logged = self.task.logged_settings(self.variant, self.fields) | self._drawn[1].values
        # A blank presentation may have a listed setting at 0.
        seen = next(t for interval in self._drawn[0] for t in interval if t.role != "no target")
        logged |= {path: seen.setup.value(path) for path in self.task.listed_paths}
        columns = {
            self.task.column_for(name): cell
            for path, value in logged.items()
            for name, cell in cells(path, value).items()
        }
        for name, cell in self._stream_cells() if streams else ():
            columns[self.task.column_for(name)] = cell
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

    def _stream_cells(self) -> Iterator[tuple[str, str]]:
        """Each item's value, in order."""
        if not (streams := self._drawn[1].streams):
            return
        seen = {(each.companion, each.item) for phase in self._phases for each in phase.shown}
        for name, (owner, target, values) in streams.items():
            heard = isinstance(self.setups[0][0].stimuli[owner], Sound)
            there = (heard or (owner, (target, item)) in seen for item in range(len(values)))
            texts = (as_text(v) if on else REPLACED for v, on in zip(values, there, strict=True))
            yield name, "|".join(texts)

    @cached_property
    def _drawn(self) -> tuple[list[list[Presented]], SettingDraws]:
        rng = partial(self.rng, Stream.SETTINGS)
        draws = SettingDraws(self.task, self.fields, self.pinned, self.refresh_hz, rng)
        return draws.presented(self.targets, self._dial_settings), draws

    @cached_property
    def _phases(self) -> list[Phase]:
        spacing = self.task.spacing(self.variant) if len(self.targets[0]) > 1 else 0
        presented = [
            [replace(each, right_deg=each.right_deg * spacing) for each in interval]
            for interval in self._drawn[0]
        ]
        tone = self.task.tones.onset if self.task.tones else None
        found = phases(
            presented, self.task.questions, self._after_pause, tone, self.task.has_earlier_rules
        )
        found = laid_over(found, lasting(presented[0]), self.refresh_hz)
        everything = {id(each): each for phase in found for each in phase.shown}
        numbered = dict(self._numbered(list(everything.values())))
        return [replace(p, shown=tuple(numbered[id(each)] for each in p.shown)) for p in found]

    def _numbered(self, everything: list[Shown]) -> Iterator[tuple[int, Shown]]:
        """Each by its identity, with its number and a sample that no other has, if there is one."""
        rng, used = self.rng(Stream.SAMPLES), set()
        for number, shown in enumerate(sorted(everything, key=_rank)):
            versions, sample = shown.stimulus.versions(), None
            if versions and shown.lasts == "block":
                sample = 0
            elif versions:
                free = [i for i, v in enumerate(versions) if v not in used] or range(len(versions))
                sample = free[rng.integers(len(free))]
                used.add(versions[sample])
            yield id(shown), replace(shown, sample=sample, number=number)


def _rank(shown: Shown) -> tuple:
    """Targets come first. Timed companions are last, in an order that no refresh rate changes."""
    return shown.companion is not None, (shown.companion, shown.item) if shown.span else ()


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
    within: Trial | None = None
    """If given, the companions that last through this trial's block stay on."""
