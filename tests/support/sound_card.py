"""A sound device that only listens: ALSA's null device, with what it plays copied to a pipe."""

import os
import threading
import time

import numpy as np

RATE_HZ, CHANNELS = 48_000, 2
CONFIG = """
pcm.default {{
    type plug
    slave {{
        pcm {{ type file; file "{pipe}"; format raw; slave.pcm {{ type null }} }}
        format S16_LE; rate {rate}; channels {channels}
    }}
}}
"""


def unplug(person, folder):
    """Whatever `person` starts from now on finds no sound device."""
    (folder / "alsa.conf").write_text("pcm.default { type hw; card 31 }")
    person.env["ALSA_CONFIG_PATH"] = str(folder / "alsa.conf")


class Listener:
    """Hears whatever `person` starts from now on."""

    def __init__(self, person, folder):
        unplug(person, folder)
        pipe, self._heard = folder / "sound", bytearray()
        os.mkfifo(pipe)
        (folder / "alsa.conf").write_text(CONFIG.format(pipe=pipe, rate=RATE_HZ, channels=CHANNELS))
        threading.Thread(target=self._listen, args=[os.open(pipe, os.O_RDWR)], daemon=True).start()

    def _listen(self, pipe):
        # The null device takes samples as fast as they come, so the pipe sets the pace.
        while True:
            self._heard += (chunk := os.read(pipe, 4096))
            time.sleep(len(chunk) / (2 * CHANNELS * RATE_HZ))

    def tones(self):
        """The frequency, duration in ms and amplitude of each."""
        time.sleep(0.5)
        whole = bytes(self._heard[: len(self._heard) // 4 * 4])
        samples = np.frombuffer(whole, "<i2")[::CHANNELS] / 2**15
        loud = np.flatnonzero(np.abs(samples) > 0.002)
        found = []
        for run in np.split(loud, np.flatnonzero(np.diff(loud) > 200) + 1) if loud.size else []:
            tone = samples[run[0] : run[-1]]
            peak = np.abs(np.fft.rfft(tone, RATE_HZ)).argmax()
            found.append((int(peak), 1000 * len(tone) / RATE_HZ, np.abs(tone).max()))
        return found
