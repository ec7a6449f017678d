"""The steps of calibrating in the window. Each step is saved as soon as it is done."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import numpy as np

from ...analysis.errors import InputError
from ...experiments.monitor import Calibration, Monitor
from ...stimuli.colour import GUNS
from ..profiles import save_monitor
from .bench import Bench
from .curve import calibration_from
from .primaries import Primaries, with_colour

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
        kept = _for_readings(path)
        rows = [f"{grey},{read}\n" for grey, read in zip(greys, readings, strict=False) if read]
        kept.write_text("grey,luminance\n" + "".join(rows))
        raise InputError(
            f"{str(error) or 'stopped'}\nNo calibration was added. "
            f"The {len(rows)} readings are in {kept}. Correct or complete them, then use --csv."
        ) from None


def measure_colour(
    bench: Bench, monitor: Monitor, count: int, given: Primaries | None, path: Path
) -> Monitor:
    """Adds to the calibration of greys that has just been made."""
    *older, grey = monitor.calibrations
    levels, readings = np.linspace(0, 255, count).round().astype(int).tolist(), []
    try:
        primaries = given or bench.read_primaries()
        for gun in GUNS:
            for reading in bench.read_gun(gun, levels):
                readings.append(reading or 0.0)
        _, colour = with_colour(grey, levels, np.reshape(readings, (3, -1)), primaries)
    except (InputError, KeyboardInterrupt) as error:
        said = f"{str(error) or 'stopped'}\nThe greys' calibration was saved, without colour."
        if any(readings):
            kept, cells = _for_readings(path), readings + [""] * (3 * count - len(readings))
            rows = (",".join(map(str, [x, *cells[i::count]])) for i, x in enumerate(levels))
            kept.write_text("\n".join(["grey,red,green,blue", *rows, ""]))
            said += f" The guns' readings are in {kept}."
        raise InputError(said) from None
    coloured = grey.model_copy(update={"colour": colour})
    return add_calibration(monitor.changed(calibrations=older), coloured, path)


def _for_readings(path: Path) -> Path:
    return path.with_name(f"{path.stem}_readings_{datetime.now():%Y%m%d_%H%M%S}.csv")


def add_calibration(monitor: Monitor, calibration: Calibration, path: Path) -> Monitor:
    monitor = monitor.changed(calibrations=[*monitor.calibrations, calibration])
    save_monitor(monitor, path)
    return monitor


def verify(bench: Bench, monitor: Monitor, count: int, path: Path) -> Monitor:
    *older, latest = monitor.calibrations
    # A curve that passes under today's ramp holds for it, whatever ramp it was measured under.
    ramp, verification = bench.gamma_ramp(), bench.verify(monitor, count)
    verified = latest.model_copy(update={"verification": verification, "gamma_ramp": ramp})
    return add_calibration(monitor.changed(calibrations=older), verified, path)
