"""A trial's phases, written once for the presenter, `check` and `simulate`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...stimuli.envelopes import frame_count, on_a_frame
from ...stimuli.geometry import NotDisplayableError, Position
from ..config.mistakes import Mistake
from ..design.paths import Setup
from ..design.questions import Question
from ..stimulus_settings.base import Stimulus
from .companions import After, Before, With
from .timing import Timing
from .tones import Tone

FAR_OFF = 0.1
"""A duration may be this far, as a share of itself, from a whole number of frames."""
LEVEL_OFF = 0.01
"""The same for an asynchrony, and for a duration that is the level, which fits take at its word.
It may also be rounded to the millisecond."""
EXACT_UNDER_MS = 1000
"""A dropped frame matters in a cue or a mask that is shorter than this, but not in an adaptor."""
Role = Literal["target", "test", "standard", "no target"]
"""What a target is in its trial. All but the first are those of two presentations."""


@dataclass(frozen=True)
class Event:
    """What happens on a frame, besides its picture."""

    after_ms: float
    """From the start of its phase."""
    tone: Tone | None = None
    column: str | None = None
    """If given, its time is logged under this name, in which {} stands for what was measured."""
    presentation: int = 0
    """The one from whose onset that time counts."""


@dataclass(frozen=True)
class Span:
    """When a stimulus is on, in ms from the end of the gap."""

    onset_ms: float
    end_ms: float
    envelope: Timing | None = None

    @property
    def length_ms(self) -> float:
        return self.end_ms - self.onset_ms

    def gains(self, refresh_hz: float) -> NDArray:
        if self.envelope:
            return self.envelope.gains(refresh_hz)
        return np.ones(frame_count(self.length_ms, refresh_hz))


@dataclass(frozen=True)
class Shown:
    stimulus: Stimulus
    level: float
    position_deg: Position
    sample: int | None = None
    number: int = 0
    """Its place in the trial: targets by interval, then from the left, and companions last."""
    companion: str | None = None
    """Its name, unless it is a target."""
    role: Role = "target"
    target: int | None = None
    """The number of the target that it is, or follows."""
    span: Span | None = None
    """If it does not come and go with one phase."""
    item: tuple[int, int] | None = None
    """In a stream, the number of its presentation's first target, and its own number."""
    lasts: Literal["trial", "block"] | None = None


@dataclass(frozen=True)
class Timed:
    """A companion with its own timing, from the start of a phase."""

    name: str
    column: str
    presentation: int
    onset_ms: float
    duration_ms: float
    every_ms: float
    envelope: Timing | None
    items: Sequence[tuple[Shown, ...]]


@contextmanager
def blamed_on(shown: Shown) -> Iterator[None]:
    """If it is a companion that cannot be shown, say which."""
    try:
        yield
    except NotDisplayableError as error:
        name = f"{shown.companion}: " if shown.companion else ""
        raise NotDisplayableError(f"{name}{error}") from None


@dataclass(frozen=True)
class Phase:
    """It ends after its frames, on the answer to its question, or on whichever comes first."""

    kind: Literal["fixation", "before", "target", "after", "blank", "response"]
    setting: str
    """The setting that gives its duration, if one does."""
    duration_ms: float | None
    """`None` lasts until the answer."""
    shown: tuple[Shown, ...] = ()
    envelope: Timing | None = None
    """How contrast rises and falls, if it does."""
    exact: bool = False
    """Whether a dropped frame in it spoils the trial."""
    events: tuple[Event, ...] = ()
    question: int | None = None
    """The number of the question whose answer ends it. It is left out if that has come already."""
    too_early: bool = False
    """Whether an answer in it spoils the trial."""
    timed: tuple[Timed, ...] = ()
    """Those that are timed from its start. `overlay` lays them over the phases."""

    def frames(self, refresh_hz: float) -> int | None:
        return None if self.duration_ms is None else frame_count(self.duration_ms, refresh_hz)

    def events_by_frame(self, refresh_hz: float) -> dict[int, list[Event]]:
        found: dict[int, list[Event]] = {}
        for event in self.events:
            found.setdefault(frame_count(event.after_ms, refresh_hz), []).append(event)
        return found

    def gains(self, refresh_hz: float) -> NDArray:
        """The share of full contrast on each frame of a phase that has a duration."""
        if self.envelope:
            return self.envelope.gains(refresh_hz)
        return np.ones(self.frames(refresh_hz) or 0)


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
) -> list[Phase]:
    """From the end of the gap to the last answer."""
    timing = intervals[0][0].setup.timing
    found = [Phase("fixation", "fixation_ms", timing.fixation_ms)]
    found += _companion_phases(intervals[0], Before, after_pause)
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
        found += _companion_phases(targets, After, after_pause, which)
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
    return Timed(name, column, which or 0, 0, duration_ms, every_ms, None, items)


def _companion_phases(
    targets: Sequence[Presented],
    kind: type[Before | After],
    after_pause: bool,
    which: int | None = None,
) -> Iterator[Phase]:
    for name, companion in targets[0].setup.companions.items():
        if not isinstance(companion, kind):
            continue
        setting = "duration_ms"
        if after_pause and getattr(companion, "first_duration_ms", None) is not None:
            setting = "first_duration_ms"
        duration_ms = getattr(companion, setting)
        if not duration_ms:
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


def starts_ms(timeline: Sequence[Phase], refresh_hz: float | None = None) -> list[float]:
    """Of each phase, from the end of the gap."""
    lengths = (on_a_frame(phase.duration_ms or 0, refresh_hz) for phase in timeline[:-1])
    return [0.0, *itertools.accumulate(lengths)]


def event_times_ms(
    timeline: Sequence[Phase], refresh_hz: float | None = None
) -> list[tuple[float, Event]]:
    starts = zip(starts_ms(timeline, refresh_hz), timeline, strict=True)
    return [(start + event.after_ms, event) for start, phase in starts for event in phase.events]


def target_onsets_ms(timeline: Sequence[Phase]) -> list[float]:
    """Response times and deadlines run from the last."""
    starts = zip(starts_ms(timeline), timeline, strict=True)
    return [start for start, phase in starts if phase.kind == "target"]


def first_answer_ends_ms(timeline: Sequence[Phase], response_time_ms: float) -> float:
    """Until the task's own answer has come, and all that it cannot cut short has been shown."""
    timed_ms = sum(phase.duration_ms or 0 for phase in timeline if phase.question is None)
    return max(timed_ms, target_onsets_ms(timeline)[-1] + response_time_ms)


def length_ms(timeline: Sequence[Phase], response_time_ms: float) -> float:
    """If every answer takes so long."""
    further = timeline[-1].question or 0
    return first_answer_ends_ms(timeline, response_time_ms) + further * response_time_ms


@dataclass(frozen=True)
class Duration:
    """What a setting becomes in whole frames."""

    name: str
    asked_ms: float
    frames: int
    shown_ms: float


def durations(timeline: Sequence[Phase], refresh_hz: float) -> Iterator[Duration]:
    for phase in timeline:
        asked = [(phase.setting, phase.duration_ms)] * bool(phase.setting)
        for timed in phase.timed:
            names = ["onset_ms", "duration_ms", "every_ms"]
            asked += [(f"{timed.name}.{name}", getattr(timed, name)) for name in names]
        for setting, ms in asked:
            if ms:
                shown_ms = on_a_frame(ms, refresh_hz)
                yield Duration(setting, ms, round(shown_ms * refresh_hz / 1000), shown_ms)


def timing_problems(
    timeline: Sequence[Phase], refresh_hz: float, varied: Sequence[str] = ()
) -> Iterator[str]:
    frame_ms = 1000 / refresh_hz
    for duration in durations(timeline, refresh_hz):
        allowed_ms = FAR_OFF * abs(duration.asked_ms)
        is_level = duration.name in (path.removeprefix("timing.") for path in varied)
        if is_level or duration.name.endswith(("onset_ms", "every_ms")):
            allowed_ms = max(LEVEL_OFF * abs(duration.asked_ms), 0.5)
        if abs(duration.shown_ms - duration.asked_ms) > allowed_ms:
            yield (
                f"{duration.name} of {duration.asked_ms:g} would last {duration.shown_ms:.1f} ms "
                f"at {refresh_hz:g} Hz; use a multiple of {frame_ms:.1f}"
            )
    events = event_times_ms(timeline, refresh_hz)
    sounding = [(ms, event.tone.duration_ms) for ms, event in events if event.tone]
    overlap = (a + lasts > b + 0.5 for (a, lasts), (b, _) in itertools.pairwise(sorted(sounding)))
    if any(phase.timed for phase in timeline) and any(overlap):
        yield "two tones would sound at once; change their onsets or durations"
    for envelope in (phase.envelope for phase in timeline if phase.envelope):
        if 0 < (envelope.sd_ms or envelope.ramp_ms) < (1 - FAR_OFF) * frame_ms:
            yield f"the envelope changes within one frame; give it at least {frame_ms:.1f} ms"
