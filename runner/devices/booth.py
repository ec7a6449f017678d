"""Open the window and keyboard, and hold the window to the monitor's profile."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...analysis.errors import InputError
from ...experiments.monitor import WORST_ERROR, Monitor
from ...experiments.scene import Scene
from ...experiments.showing.tones import Tone
from .desktop import WAYLAND, Desktop
from .display import Display, Responder, Speaker
from .key_layout import KeyLayout
from .keyboard import Keyboard
from .sound import open_speaker
from .virtual_screen import has_display
from .window import Window

REFRESH_TOLERANCE = 0.02
JITTER_TOLERANCE = 0.15
"""The interquartile range of frame intervals, as a share of a frame."""
QUEUE_DRAINS_FRAMES = 3.5
"""Longer than any driver's queue of swaps, and ending midway between two refreshes."""


@dataclass(frozen=True)
class Booth:
    display: Display
    keyboard: Responder
    desktop: Desktop | None = None
    open_speaker: Callable[[Sequence[Tone]], AbstractContextManager[Speaker | None]] = open_speaker
    key_layout: KeyLayout | None = None


@dataclass(frozen=True)
class Refresh:
    hz: float
    jitter: float
    flips_wait: bool
    """Whether a flip returns only once its picture is on the screen."""

    def mismatch(self, monitor: Monitor) -> str | None:
        if abs(self.hz / monitor.refresh_hz - 1) > REFRESH_TOLERANCE:
            return f"the screen showed {self.hz:.1f} frames a second"
        if self.jitter > JITTER_TOLERANCE:
            return f"the durations of frames vary by {self.jitter:.0%}"
        return None


@contextmanager
def open_booth(screen: int) -> Iterator[Booth]:
    if not has_display():
        raise InputError(
            "there is no display (DISPLAY is not set); run this in the booth, or simulate with "
            "--simulate --no-window"
        )
    with closing(Window(screen)) as window, closing(Keyboard(window.presses)) as keyboard:
        yield Booth(window, keyboard, window.desktop, key_layout=keyboard.layout)


def check_calibrated(monitor: Monitor) -> None:
    calibration = monitor.calibration
    if calibration is None:
        raise InputError(
            f"{monitor.name} has no calibration; run `psybooth calibrate` on its profile, "
            "or add --pilot to try the experiment out"
        )
    if calibration.verification and calibration.verification.worst_error > WORST_ERROR:
        raise InputError(
            f"the last calibration of {monitor.name} failed its verification "
            f"({calibration.verification.worst_error:.1%} of the range off); calibrate again"
        )


def start_recording(booth: Booth, monitor: Monitor) -> dict[str, Any]:
    """Refuse a desktop or screen that cannot record, and give the facts of one that can."""
    desktop = booth.desktop
    if desktop and desktop.session_type == WAYLAND:
        raise InputError(
            "this is a Wayland session, in which the times of frames cannot be known. Log out. On "
            "the login screen, click your name, then the gear or the session menu, and choose "
            '"Xorg" or "X11". To try the experiment out here, add --pilot'
        )
    check_resolution(booth.display, monitor)
    booth.display.set_curve(monitor.curve_cd_m2)
    if desktop is None:
        return {}
    return {
        "session_type": desktop.session_type,
        "driver": desktop.driver,
        "priority": "raised" if desktop.raise_priority() else "normal",
    }


def measure_refresh(display: Display, scene: Scene, frames: int) -> Refresh:
    """Time flips ourselves: PsychoPy assumes 60 Hz when it cannot measure."""
    (loaded,) = display.load([scene])
    intervals = np.diff([display.flip(loaded) for _ in range(frames * 5 // 4)][-frames:])
    low, median, high = np.percentile(intervals, [25, 50, 75])
    # A full queue lets one swap in at each refresh, and looks steady. An empty one takes two at
    # once, whereas two flips that wait for their refreshes always last over a frame.
    pairs_s = []
    for _ in range(3):
        display.sleep(QUEUE_DRAINS_FRAMES * median)
        start = display.now()
        display.flip(loaded)
        display.flip(loaded)
        pairs_s.append(display.now() - start)
    return Refresh(
        float(1 / median), float((high - low) / median), bool(min(pairs_s) > 0.9 * median)
    )


def check_resolution(display: Display, monitor: Monitor) -> None:
    if display.size_px != (monitor.width_px, monitor.height_px):
        width, height = display.size_px
        raise InputError(
            f"screen {monitor.screen} has {width} × {height} pixels, but the profile of "
            f"{monitor.name} says {monitor.width_px} × {monitor.height_px}. Set the display to its "
            "native resolution (on a Mac, with no scaling), and check `screen` in the profile"
        )


def check_refresh(refresh: Refresh, monitor: Monitor, then: str) -> None:
    """`then` says what to do after the remedy."""
    if found := refresh.mismatch(monitor):
        raise InputError(
            f"This computer cannot record yet: {found}, but the profile of {monitor.name} says a "
            f"steady {monitor.refresh_hz:g} Hz. In the display settings, choose "
            f"{monitor.refresh_hz:g} Hz, turn vertical sync on, and turn variable refresh off. "
            + then
        )
    if not refresh.flips_wait:
        raise InputError(
            "This computer cannot record yet: the graphics driver reports each frame before the "
            "monitor shows it, so the logged times would be early. Turn off triple buffering and "
            f"the compositor, or update the driver. {then}"
        )
