"""Key presses with the time at which each key went down.

PsychoPy's own `getKeys` misses a key released before the poll, and lets a held key answer the
next trial. So this reads the Psychtoolbox event queue beneath it, and keeps only PsychoPy's names.
That queue knows only the keyboards that were there at the start. The window hears them all, so
Escape is taken from it too, as are the mouse's buttons.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Collection
from typing import Any

from ...analysis.errors import InputError
from ...experiments.keys import ESCAPE
from ...experiments.trial import Trial
from .display import Press

SAME_ESCAPE_S = 1.0
"""The queue and the window both report an Escape, at most this far apart."""
_WINDOWS_KEYPAD_POINT = 110


class Keyboard:
    """A `Responder`. Times are on the clock of `Window.now`."""

    def __init__(self, window_presses: deque[Press]) -> None:
        try:
            from psychopy.hardware import keyboard
            from psychtoolbox import hid

            self._names: dict[int, str] = dict(keyboard.keyNames)
            if sys.platform == "win32":
                self._names[_WINDOWS_KEYPAD_POINT] = "num_decimal"
            # Windows offers all keyboards as one; elsewhere each has its own queue.
            devices = [None] if sys.platform == "win32" else hid.get_keyboard_indices()[0]
            self._queues: list[Any] = [hid.Keyboard(device) for device in devices]
            for queue in self._queues:
                queue.queue_start()
        except Exception as error:
            raise InputError(
                f"cannot read the keyboard ({error}); on macOS, allow Input Monitoring"
            ) from error
        self._down: set[int] = set()
        self._waiting: deque[Press] = deque()
        self._window_presses = window_presses
        self._escapes: dict[str, list[float]] = {"queue": [], "window": []}

    def press(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        self._collect(now)
        while self._waiting:
            press = self._waiting.popleft()
            # The keypad's digits count as digits, unless they have answers of their own.
            key = press.key if press.key in keys else _ALIASES.get(press.key, press.key)
            if key == ESCAPE or (key in keys and press.time >= since):
                return Press(key, press.time, press.position_px)
        return None

    def close(self) -> None:
        for queue in self._queues:
            queue.queue_stop()

    def _collect(self, now: float) -> None:
        events = []
        for queue in self._queues:
            while queue.flush():
                events.append(queue.queue_get_event()[0])
        for event in sorted(events, key=lambda event: event["Time"]):
            code = int(event["Keycode"])
            if not event["Pressed"]:
                self._down.discard(code)
            elif code not in self._down:  # Else it is the auto-repeat of a held key.
                self._down.add(code)
                self._add(Press(self._names.get(code, ""), event["Time"]), "queue", now)
        while self._window_presses:
            self._add(self._window_presses.popleft(), "window", now)

    def _add(self, press: Press, source: str, now: float) -> None:
        if press.key == ESCAPE:
            # A second Escape stops the run, so one that is reported twice must count once.
            others = self._escapes["window" if source == "queue" else "queue"]
            if others and now - others.pop() < SAME_ESCAPE_S:
                return
            self._escapes[source].append(now)
        self._waiting.append(press)


_ALIASES = {f"num_{digit}": str(digit) for digit in range(10)} | {
    "num_enter": "return",
    "num_decimal": "period",
}
