"""Tones, through PsychoPy's Psychtoolbox audio."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from ...analysis.errors import InputError
from ...experiments.tones import Tone
from .display import Speaker

_ADVICE = "Connect a speaker or headphones, or remove `tones` from the config"


@contextmanager
def open_speaker(tones: Sequence[Tone]) -> Iterator[Speaker | None]:
    """With no tones, no device is needed and none is opened."""
    if not tones:
        yield None
        return
    with closing(_SoundCard(tones)) as card:
        yield card


class _SoundCard:
    """Every tone is made beforehand, so that starting one does not hold up a frame."""

    def __init__(self, tones: Sequence[Tone]) -> None:
        from psychopy.hardware.exceptions import DeviceNotConnectedError

        try:
            from psychopy.hardware.speaker import SpeakerDevice
            from psychopy.sound import Sound

            Sound.backend = SpeakerDevice.backend = "ptb"
            self._device: Any = SpeakerDevice(index=_default_device())
            self._sounds: dict[Tone, Any] = {
                tone: Sound(
                    tone.frequency_hz,
                    secs=tone.duration_ms / 1000,
                    volume=tone.volume,
                    speaker=self._device,
                    autoLog=False,
                )
                for tone in set(tones)
            }
        except (Exception, DeviceNotConnectedError) as error:
            raise InputError(
                f"the experiment has tones, but no sound device opens ({error}). {_ADVICE}"
            ) from error

    def play(self, tone: Tone) -> None:
        sound = self._sounds[tone]
        if sound.isPlaying:
            sound.stop()
        sound.play()

    def close(self) -> None:
        self._sounds.clear()
        self._device.close()


def _default_device() -> float:
    """The output that the system has chosen. PsychoPy would take the first, heard or not."""
    from psychtoolbox import audio

    if not any(device["NrOutputChannels"] for device in audio.get_devices() or ()):
        raise OSError("none was found")
    stream = audio.Stream(mode=1, latency_class=1)
    index = stream.status["OutDeviceIndex"]
    stream.close()
    return index
