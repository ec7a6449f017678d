"""The steps of calibrating in the window. Each step is saved as soon as it is done."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import numpy as np

from ...analysis.errors import InputError
from ...experiments.monitor import Calibration, Monitor
from ..profiles import save_monitor
from .bench import Bench
from .curve import calibration_from

SIZE_TOLERANCE = 0.005
"""About what a ruler can tell: within it, the profile's size stands."""


def check_size(bench: Bench, monitor: Monitor, path: Path, say: Callable[[str], None]) -> Monitor:
    width_mm, height_mm = bench.measure_size()
    off = max(abs(width_mm / monitor.width_mm - 1), abs(height_mm / monitor.height_mm - 1))
    if off <= SIZE_TOLERANCE:
        say("The ruler agrees with the profile's size.")
        return monitor
    try:
        corrected = monitor.changed(width_mm=width_mm, height_mm=height_mm)
    except ValueError:
        raise InputError(
            f"the ruler makes the screen {width_mm:g} × {height_mm:g} mm, and its pixels far from "
            "square; check that the resolution is the panel's own, and measure again"
        ) from None
    save_monitor(corrected, path)
    say(
        f"The ruler makes the screen {width_mm:g} × {height_mm:g} mm, not {monitor.width_mm:g} × "
        f"{monitor.height_mm:g}. The profile now says so."
    )
    return corrected


def measure_curve(bench: Bench, count: int, source: str, path: Path) -> Calibration:
    greys, readings = np.linspace(0, 255, count).round().astype(int).tolist(), []
    try:
        for reading in bench.read_greys(greys):
            readings.append(reading or 0.0)
        calibration = calibration_from(greys, readings, source)
        return calibration.model_copy(update={"gamma_ramp": bench.gamma_ramp()})
    except (InputError, KeyboardInterrupt) as error:
        if not any(readings):
            raise
        kept = path.with_name(f"{path.stem}_readings_{datetime.now():%Y%m%d_%H%M%S}.csv")
        rows = [f"{grey},{read}\n" for grey, read in zip(greys, readings, strict=False) if read]
        kept.write_text("grey,luminance\n" + "".join(rows))
        raise InputError(
            f"{str(error) or 'stopped'}\nNo calibration was added. "
            f"The {len(rows)} readings are in {kept}. Correct or complete them, then use --csv."
        ) from None


def add_calibration(monitor: Monitor, calibration: Calibration, path: Path) -> Monitor:
    monitor = monitor.changed(calibrations=[*monitor.calibrations, calibration])
    save_monitor(monitor, path)
    return monitor


def verify(bench: Bench, monitor: Monitor, count: int, path: Path) -> Monitor:
    *older, latest = monitor.calibrations
    # A curve that passes under today's ramp holds for it, whatever ramp it was measured under.
    ramp, verification = bench.gamma_ramp(), bench.verify(monitor.curve_cd_m2, count)
    verified = latest.model_copy(update={"verification": verification, "gamma_ramp": ramp})
    return add_calibration(monitor.changed(calibrations=older), verified, path)
