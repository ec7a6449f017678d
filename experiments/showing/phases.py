"""From a trial's settings to its phases."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...stimuli.geometry import Position
from ..config.mistakes import Mistake
from ..design.paths import Setup
from ..design.questions import Question
from ..stimulus_settings.base import Stimulus
from .companions import After, Before, With
from .timeline import Event, Phase, Role, Shown, Timed
from .tones import Tone

EXACT_UNDER_MS = 1000
"""A dropped frame matters in a cue or a mask that is shorter than this, but not in an adaptor."""


@dataclass(frozen=True)
class Presented:
    """A target whose settings are all decided."""

    setup: Setup
    level: float
    right_deg: float
    """How far it lies to the right of its own position, in a row of stimuli."""
    role: Role
    items: Mapping[str, Mapping[int, Stimulus]]
    """By companion, the items of each stream that has random settings."""
    number: int

    @property
    def position_deg(self) -> Position:
        right, up = self.setup.stimulus.position_deg
        return right + self.right_deg, up


def phases(
    intervals: Sequence[Sequence[Presented]],
    questions: Sequence[Question],
    after_pause: bool,
    tone: Tone | None,
    lone_blanks: bool,
) -> list[Phase]:
    """From the end of the gap to the last answer."""
    timing = intervals[0][0].setup.timing
    found = [Phase("fixation", "fixation_ms", timing.fixation_ms)]
    found += _companion_phases(intervals[0], Before, after_pause, lone_blanks)
    last_target, events = 0, (Event(0, tone),) if tone else ()
    for index, targets in enumerate(intervals):
        if index:
            found.append(Phase("blank", "between_ms", timing.between_ms))
        own, last_target = targets[0].setup.timing, len(found)
        shown = [
            Shown(t.setup.stimulus, t.level, t.position_deg, role=t.role, target=t.number)
            for t in targets
        ]
        shown += _with(targets, "target")
        which = index if len(intervals) > 1 else None
        target = Phase("target", "stimulus_ms", own.stimulus_ms, (*shown,), own, True, events)
        found.append(replace(target, timed=(*_timed_with(targets, which),)))
        found += _companion_phases(targets, After, after_pause, lone_blanks, which)
    if timing.answer_ends_stimulus:
        found[:last_target] = [replace(phase, too_early=True) for phase in found[:last_target]]
        found[last_target:] = [replace(phase, question=0) for phase in found[last_target:]]
    own_question, *further = _answer_phases(intervals[-1], questions)
    if (last := found[-1]).duration_ms is None:
        # The observer goes on looking for as long as they adjust, so one late frame is no loss.
        exact, shown = not questions[0].dial, (*last.shown, *own_question.shown)
        return [*found[:-1], replace(last, shown=shown, exact=exact, question=0), *further]
    return [*found, own_question, *further]


def _answer_phases(targets: Sequence[Presented], questions: Sequence[Question]) -> Iterator[Phase]:
    """A probe that is adjusted belongs to its own question. The others stay through them all."""
    probes, setup = _with(targets, "answer"), targets[0].setup
    owners = [each.dial and setup.split(each.dial.path)[0] for each in questions]
    for number, owner in enumerate(owners):
        shown = (each for each in probes if each.companion == owner or each.companion not in owners)
        yield Phase("response", "deadline_ms", None, (*shown,), question=number)


def _with(targets: Sequence[Presented], during: str) -> list[Shown]:
    return [
        shown
        for name, companion in targets[0].setup.companions.items()
        if isinstance(companion, With) and companion.during == during and not companion.is_timed
        for shown in _companion(name, targets)
    ]


def lasting(targets: Sequence[Presented]) -> list[Shown]:
    """What stays through the whole trial, or the block."""
    kinds: tuple[Literal["block", "trial"], ...] = "block", "trial"
    return [replace(shown, lasts=kind) for kind in kinds for shown in _with(targets, kind)]


def _timed_with(targets: Sequence[Presented], which: int | None) -> Iterator[Timed]:
    timing = targets[0].setup.timing
    for name, companion in targets[0].setup.companions.items():
        if not (isinstance(companion, With) and companion.is_timed) or companion.duration_ms == 0:
            continue
        if not (duration_ms := companion.duration_ms or timing.stimulus_ms):
            raise Mistake("missing, since the target has no duration", f"{name}.duration_ms")
        timed = _timed(name, targets, duration_ms, which)
        envelope = None if companion.duration_ms else timing
        yield replace(timed, onset_ms=companion.onset_ms or 0, envelope=envelope)


def _timed(name: str, targets: Sequence[Presented], duration_ms: float, which: int | None) -> Timed:
    companion = targets[0].setup.companions[name]
    every_ms = companion.every_ms or 0
    if companion.repeat > 1 and duration_ms > every_ms:
        mend = f"each item lasts {duration_ms:g} ms, so make this at least as long"
        raise Mistake(mend, f"{name}.every_ms")
    items = [_companion(name, targets, item) for item in range(companion.repeat)]
    column = f"{name}.{{}}" + ("" if which is None else f"_{which + 1}")
    return Timed(name, column, which or 0, 0, duration_ms, every_ms, None, items, companion.is_tone)


def _companion_phases(
    targets: Sequence[Presented],
    kind: type[Before | After],
    after_pause: bool,
    lone_blanks: bool,
    which: int | None = None,
) -> Iterator[Phase]:
    for name, companion in targets[0].setup.companions.items():
        if not isinstance(companion, kind):
            continue
        setting = "duration_ms"
        if after_pause and getattr(companion, "first_duration_ms", None) is not None:
            setting = "first_duration_ms"
        duration_ms = getattr(companion, setting)
        if not (duration_ms or lone_blanks):
            continue
        exact = duration_ms < EXACT_UNDER_MS
        section, shown = ("before" if kind is Before else "after"), _companion(name, targets)
        own = Phase(section, f"{name}.{setting}", duration_ms, shown, exact=exact)
        if companion.is_timed:
            own = replace(own, shown=(), timed=(_timed(name, targets, duration_ms, which),))
        pair = [
            own,
            Phase("blank", f"{name}.blank_ms", companion.blank_ms, exact=exact or kind is After),
        ]
        yield from (
            phase for phase in (pair if kind is Before else pair[::-1]) if phase.duration_ms
        )


def _companion(name: str, targets: Sequence[Presented], item: int = 0) -> tuple[Shown, ...]:
    follows, found = targets[0].setup.companions[name].follow_target, []
    for target in targets if follows else targets[:1]:
        items = target.items.get(name)
        stimulus = items[item] if items else target.setup.companions[name].stimulus
        right, up = np.add(stimulus.position_deg, target.position_deg if follows else 0).tolist()
        shown = Shown(stimulus, target.level, (right, up), companion=name, role=target.role)
        own = target.number if follows else None
        found.append(replace(shown, target=own, item=(target.number, item)))
    return tuple(found)
