"""Photometers, through PsychoPy's plugins."""

from __future__ import annotations

import importlib
import math
import time
from typing import Any

from ...analysis.errors import InputError

PLUGINS = {
    # Name: our extra, the plugin's module, its class.
    "colorcal": ("crs", "psychopy_crs.colorcal", "ColorCAL"),
    "cs100a": ("minolta", "psychopy_minolta.minolta", "CS100A"),
    "ls100": ("minolta", "psychopy_minolta.minolta", "LS100"),
    "pr650": ("photoresearch", "psychopy_photoresearch.pr", "PR650"),
    "pr655": ("photoresearch", "psychopy_photoresearch.pr", "PR655"),
    "s470": ("gammasci", "psychopy_gammasci.gammasci", "S470"),
}


class Photometer:
    def __init__(self, name: str, port: str | None) -> None:
        if name not in PLUGINS:
            raise InputError(f"{name}: no such photometer; use one of {', '.join(PLUGINS)}")
        extra, module, self.name = PLUGINS[name]
        try:
            driver = getattr(importlib.import_module(module), self.name)
        except ImportError as error:
            raise InputError(
                f"the {self.name} needs its plugin ({error}); install psychopy-{extra}"
            ) from error
        # The PR650's driver still calls time.clock, which Python no longer has.
        setattr(time, "clock", time.perf_counter)  # noqa: B010
        self._where = f"the {self.name} on {port or 'its default port'}"
        try:
            self._device: Any = driver(port)
            if not getattr(self._device, "OK", True):
                raise OSError("it did not answer")
        except Exception as error:
            raise InputError(
                f"cannot open {self._where} ({error}); check cable and --port"
            ) from error

    def read(self) -> float:
        """One luminance, in cd/m². The drivers report failure as −1, or by a stale value."""
        self._device.lastLum = None
        try:
            luminance = float(self._device.getLum())
            if not math.isfinite(luminance) or luminance < -0.5:
                raise OSError(f"it read {luminance:g}")
        except Exception as error:
            raise InputError(
                f"{self._where} gave no reading ({error}); is it plugged in?"
            ) from error
        return max(luminance, 0.0)
