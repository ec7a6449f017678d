"""What a trial's times become in whole frames, and which of them a monitor cannot keep."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...stimuli.envelopes import on_a_frame
from .timeline import Phase, event_times_ms

FAR_OFF = 0.1
"""A duration may be this far, as a share of itself, from a whole number of frames."""
LEVEL_OFF = 0.01
"""The same for an asynchrony, and for a duration that is the level, which fits take at its word.
It may also be rounded to the millisecond."""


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
            names = ["onset_ms", *["duration_ms"] * (not timed.is_tone), "every_ms"]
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
