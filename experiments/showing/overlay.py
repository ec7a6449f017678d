"""Companions with times of their own, laid over a trial's phases."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...stimuli.envelopes import on_a_frame
from ..stimulus_settings.sound import Sound
from .timeline import Event, Phase, Shown, Span, Timed, starts_ms
from .tones import Tone

_TINY_MS = 1e-6
_TOUCHING_MS = 1.5
"""Less than any frame. With no refresh rate, times such as 16.7 overlap by their rounding."""


def laid_over(phases: Sequence[Phase], lasting: Sequence[Shown], hz: float | None) -> list[Phase]:
    """Each phase also shows whatever is on during it.

    A blank after fixation makes room for what begins early, so that the first stimulus always
    follows fixation at once, whichever it is. Another lets what ends late finish before the answer.
    """
    if any(phase.timed for phase in phases):
        phases = _with_room([_as_long_as_its_own(phase, hz) for phase in phases], hz)
    elif not lasting:
        return list(phases)
    starts = starts_ms(phases, hz)
    shown: list[list[Shown]] = [[] for _ in phases]
    events, exact = [list(phase.events) for phase in phases], set()

    def during(start: float, end: float) -> range:
        """The phases that it meets. One with no end holds all that comes after its start."""
        open_ended = next(i for i, phase in enumerate(phases) if phase.duration_ms is None)
        first, last = (bisect_right(starts, ms) - 1 for ms in (start + _TINY_MS, end - _TINY_MS))
        return range(min(first, open_ended), min(last, open_ended) + 1)

    for anchor, phase in zip(starts, phases, strict=True):
        for timed in phase.timed:
            first, end = _extent(timed, anchor, hz)
            exact.update(during(min(first, anchor), max(end, anchor)))
    logged = set()
    for timed, each, span in _items(phases, starts, hz):
        there = during(span.onset_ms, span.end_ms)
        column = None if timed.column in logged else timed.column
        logged.add(timed.column)
        tone = None
        if isinstance(sound := each.stimulus, Sound):
            tone = Tone(sound.frequency_hz, timed.duration_ms, sound.volume)
        for index in () if tone else there:
            shown[index].append(each)
        if tone or column:
            after_ms = span.onset_ms - starts[there[0]]
            events[there[0]].append(Event(after_ms, tone, column, timed.presentation))
    return [
        replace(
            phase,
            shown=(*phase.shown, *shown[index], *lasting),
            events=tuple(events[index]),
            exact=phase.exact or (index in exact and phase.duration_ms is not None),
        )
        for index, phase in enumerate(phases)
    ]


def _spans(timed: Timed, anchor: float, hz: float | None) -> list[Span]:
    onset, every, lasts = (
        on_a_frame(ms, hz) for ms in (timed.onset_ms, timed.every_ms, timed.duration_ms)
    )
    # A tone may be shorter than a frame. `check` refuses a picture that is.
    lasts = max(lasts, 1000 / hz) if hz else lasts
    starts = (anchor + onset + item * every for item in range(len(timed.items)))
    return [Span(start, start + lasts, timed.envelope) for start in starts]


def _extent(timed: Timed, anchor: float, hz: float | None) -> tuple[float, float]:
    spans = _spans(timed, anchor, hz)
    return spans[0].onset_ms, spans[-1].end_ms


def _as_long_as_its_own(phase: Phase, hz: float | None) -> Phase:
    """A stream before or after a presentation fills its phase."""
    if phase.kind == "target" or not phase.timed:
        return phase
    return replace(phase, setting="", duration_ms=_extent(phase.timed[0], 0, hz)[1])


def _with_room(phases: Sequence[Phase], hz: float | None) -> list[Phase]:
    starts = starts_ms(phases, hz)
    extents = [
        _extent(timed, start, hz)
        for start, phase in zip(starts, phases, strict=True)
        for timed in phase.timed
    ]
    early = max(starts[1] - min(first for first, _ in extents), 0)
    fixation, *rest = phases
    answer = next(i for i, phase in enumerate(rest) if phase.duration_ms is None)
    if rest[answer].kind == "response":
        late = max(max(end for _, end in extents) - starts[answer + 1], 0)
        rest.insert(answer, Phase("blank", "", late, question=rest[answer - 1].question))
    return [fixation, Phase("blank", "", early, too_early=fixation.too_early), *rest]


def _items(
    phases: Sequence[Phase], starts: Sequence[float], hz: float | None
) -> Iterator[tuple[Timed, Shown, Span]]:
    """All but the items of streams whose place and time another stimulus takes."""
    every = [
        (timed, replace(each, span=span), span)
        for start, phase in zip(starts, phases, strict=True)
        for timed in phase.timed
        for item, span in zip(timed.items, _spans(timed, start, hz), strict=True)
        for each in item
    ]
    single = [(each, span) for timed, each, span in every if len(timed.items) == 1]
    for start, phase in zip(starts, phases, strict=True):
        end = math.inf if phase.duration_ms is None else start + on_a_frame(phase.duration_ms, hz)
        single += [(each, Span(start, end)) for each in phase.shown if phase.kind != "response"]
    for timed, item, span in every:
        takes_its_place = (
            math.dist(other.position_deg, item.position_deg) < 1e-9
            and not isinstance(other.stimulus, Sound)
            and not (
                other.stimulus.surrounds(item.stimulus) or item.stimulus.surrounds(other.stimulus)
            )
            and {other.stimulus.eye, item.stimulus.eye} != {"left", "right"}
            and min(span.end_ms, its.end_ms) - max(span.onset_ms, its.onset_ms) > _TOUCHING_MS
            for other, its in single
        )
        if len(timed.items) == 1 or isinstance(item.stimulus, Sound) or not any(takes_its_place):
            yield timed, item, span
