"""Tones, through sounddevice, one of PsychoPy's two audio libraries.

The other, PsychPortAudio, crashes Python on Linux unless the user may run real-time threads.
PsychoPy's own `Sound` takes the first device, whether or not it is the system's choice. So this
opens the stream itself, and keeps only PsychoPy's preference for a device.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.showing.tones import Tone
from .display import Played, Speaker

FAST_SYSTEM = "WASAPI"
RAMP_S = 0.005
"""A tone that starts or ends faster than this clicks."""
BLOCK_SAMPLES = 512
"""About 10 ms: Python's thread is rarely asked for its lock, and a tone starts within a frame."""


@contextmanager
def open_speaker(tones: Sequence[Tone]) -> Iterator[Speaker | None]:
    """With no tones, no device is needed and none is opened."""
    if not tones:
        yield None
        return
    try:
        card = _SoundCard(tones)
    except Exception as error:
        raise InputError(
            f"the experiment has tones, but no sound device opens ({error}). Connect a speaker or "
            "headphones (Linux also needs libportaudio2), or remove `tones` from the config"
        ) from error
    with closing(card):
        yield card


def choose_device(wanted: str | int | None, devices: Any, hosts: Any, default: int) -> Any:
    """Windows lists each device once for every sound system, and its default is the slowest."""
    fastest = [host["default_output_device"] for host in hosts if FAST_SYSTEM in host["name"]]
    outputs = [each for each in devices if each["max_output_channels"]]
    if isinstance(wanted, str):
        found = [each for each in outputs if wanted.lower() in each["name"].lower()]
        found = [each for each in found if each["name"].lower() == wanted.lower()] or found
        found = [each for each in found if FAST_SYSTEM in hosts[each["hostapi"]]["name"]] or found
        if len(names := {each["name"] for each in found}) > 1:
            raise OSError(f'"{wanted}" could be any of: {"; ".join(sorted(names))}')
    else:
        numbers = [*fastest, default] if wanted is None else [wanted]
        found = [each for number in numbers for each in outputs if each["index"] == number]
    if not found:
        raise OSError("none was found" if wanted is None else f'none is called "{wanted}"')
    return found[0]


class _SoundCard:
    """Every tone is made beforehand, so that starting one does not hold up a frame."""

    def __init__(self, tones: Sequence[Tone]) -> None:
        import sounddevice
        from psychopy import prefs

        preferences: Any = prefs.hardware
        (wanted, *_) = np.atleast_1d(preferences["audioDevice"]).tolist()
        device = choose_device(
            None if wanted in ("default", "None") else wanted,
            sounddevice.query_devices(),
            sounddevice.query_hostapis(),
            sounddevice.default.device[1],
        )
        self.name: str = device["name"]
        self._rate_hz = device["default_samplerate"]
        self._always = self._samples = {tone: _samples(tone, self._rate_hz) for tone in tones}
        self._playing: tuple[Iterator[NDArray], Played, float] = iter(()), Played(0), 0
        self._stream = sounddevice.OutputStream(
            samplerate=device["default_samplerate"],
            blocksize=BLOCK_SAMPLES,
            device=device["index"],
            channels=min(device["max_output_channels"], 2),
            latency="low",
            callback=self._fill,
        )
        self._stream.start()
        host: Any = sounddevice.query_hostapis(device["hostapi"])
        self.system: str = host["name"]
        latency_s: Any = self._stream.latency
        self.delay_ms = round(1000 * latency_s, 1)

    def prepare(self, tones: Sequence[Tone]) -> None:
        own = {tone: _samples(tone, self._rate_hz) for tone in {*tones} - {*self._always}}
        self._samples = self._always | own

    def play(self, tone: Tone) -> Played:
        """It takes the place of any tone that is still sounding."""
        self._playing = iter(self._samples[tone]), (played := Played()), time.perf_counter()
        return played

    def close(self) -> None:
        self._stream.close()

    def _fill(self, output: NDArray, _frames: int, clock: Any, _status: object) -> None:
        blocks, played, asked = self._playing
        output[:] = next(blocks, 0)
        if played.delay_ms is None:
            # Some sound systems give no times, but only their usual delay.
            ahead_ms = 1000 * max(clock.outputBufferDacTime - clock.currentTime, 0) or self.delay_ms
            played.delay_ms = 1000 * (time.perf_counter() - asked) + ahead_ms


def _samples(tone: Tone, rate_hz: float) -> NDArray:
    """By block and sample, with one column that serves every channel."""
    seconds = np.arange(round(rate_hz * tone.duration_ms / 1000)) / rate_hz
    ramp_s = min(RAMP_S, tone.duration_ms / 2000)
    ramps = np.sin(np.pi / 2 * np.minimum(np.minimum(seconds, seconds[::-1]) / ramp_s, 1)) ** 2
    wave = tone.volume * ramps * np.sin(2 * np.pi * tone.frequency_hz * seconds)
    return np.pad(wave, (0, -len(wave) % BLOCK_SAMPLES)).reshape(-1, BLOCK_SAMPLES, 1)
