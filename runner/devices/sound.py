"""Tones, through PsychPortAudio, the engine of PsychoPy's sound. It needs no Python to play.

PsychoPy's own `Sound` takes the first device, whether or not it is the system's choice, and opens
all its channels. So this uses the engine directly, and keeps only PsychoPy's choice of a device.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.tones import Tone
from .display import Speaker

RAMP_S = 0.005
"""A tone that starts or ends faster than this clicks."""
_CHANNELS, _PLAYBACK, _MIXER, _SHARED_LOW_LATENCY = 2, 1, 8, 1
_SKIP_FORMAT_QUERY = 2
"""ALSA denies formats that it can open. Opening still fails if the format is wrong."""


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
            "headphones, or remove `tones` from the config"
        ) from error
    with closing(card):
        yield card


class _SoundCard:
    """Every tone is made beforehand, so that starting one does not hold up a frame."""

    def __init__(self, tones: Sequence[Tone]) -> None:
        import psychtoolbox
        from psychopy import prefs

        audio: Any = psychtoolbox.PsychPortAudio
        audio("Verbosity", 0)
        audio("EngineTunables", None, None, None, None, _SKIP_FORMAT_QUERY)
        outputs = {
            device["DeviceIndex"]: device["DeviceName"]
            for device in audio("GetDevices") or ()
            if device["NrOutputChannels"]
        }
        preferences: Any = prefs.hardware
        (wanted, *_) = np.atleast_1d(preferences["audioDevice"])
        chosen = next((index for index, name in outputs.items() if name == wanted), None)
        if not outputs or (chosen is None and wanted not in ("default", "None")):
            found = ", ".join(outputs.values()) or "none"
            raise OSError(f'PsychoPy\'s preferences ask for "{wanted}"; devices found: {found}')
        mixer = audio("Open", chosen, _PLAYBACK + _MIXER, _SHARED_LOW_LATENCY, None, _CHANNELS)
        status = audio("GetStatus", mixer)
        self.name: str = outputs[status["OutDeviceIndex"]]
        self._audio, self._mixer = audio, mixer
        self._voices = {tone: audio("OpenSlave", mixer, _PLAYBACK) for tone in set(tones)}
        for tone, voice in self._voices.items():
            audio("FillBuffer", voice, _samples(tone, status["SampleRate"]))
        audio("Start", mixer, 0)

    def play(self, tone: Tone) -> None:
        voice = self._voices[tone]
        if self._audio("GetStatus", voice)["State"]:
            self._audio("Stop", voice)
        self._audio("Start", voice)

    def close(self) -> None:
        self._audio("Close", self._mixer)


def _samples(tone: Tone, rate_hz: float) -> NDArray:
    seconds = np.arange(round(rate_hz * tone.duration_ms / 1000)) / rate_hz
    ramps = np.sin(np.pi / 2 * np.minimum(np.minimum(seconds, seconds[::-1]) / RAMP_S, 1)) ** 2
    wave = tone.volume * ramps * np.sin(2 * np.pi * tone.frequency_hz * seconds)
    return np.repeat(wave[:, None], _CHANNELS, axis=1).astype(np.float32)
