"""Open the window and keyboard, and time the window's refresh."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass

import numpy as np

from ...analysis.errors import InputError
from ...experiments.scene import Scene
from ...experiments.showing.tones import Tone
from .desktop import Desktop
from .display import Display, Responder, Speaker
from .key_layout import KeyLayout
from .keyboard import Keyboard
from .sound import open_speaker
from .virtual_screen import has_display
from .window import Window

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


@contextmanager
def open_booth(screen: int) -> Iterator[Booth]:
    if not has_display():
        raise InputError(
            "there is no display (DISPLAY is not set); run this in the booth, or simulate with "
            "--simulate --no-window"
        )
    with (
        closing(Window(screen)) as window,
        closing(Keyboard(window.presses, window.pointer)) as keyboard,
    ):
        yield Booth(window, keyboard, window.desktop, key_layout=keyboard.layout)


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
