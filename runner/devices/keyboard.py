"""Presses of keys and mouse buttons, with the time at which each went down.

PsychoPy's own `getKeys` misses a key released before the poll, and lets a held key answer the
next trial. So this reads the system's events, and names them by the layout. The mouse's buttons
come from the window. So does Escape, for a keyboard that the system's events leave out.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Collection, Sequence

from ...analysis.errors import InputError
from ...experiments.design.dial import Dial
from ...experiments.design.trial import Trial
from ...experiments.keys import ESCAPE
from .display import Press
from .key_events import PsychtoolboxKeys, X11Keys
from .system_layout import system_layout
from .turning import mouse_steps, repeats

SAME_ESCAPE_S = 1.0
"""The system and the window both report an Escape, at most this far apart."""


class Keyboard:
    """A `Responder`. Times are on the clock of `Window.now`."""

    def __init__(self, window_presses: deque[Press], pointer: Callable[[], float] = float) -> None:
        """`pointer` gives the mouse's way right of the centre, as a share of the screen."""
        try:
            self.layout = system_layout()
            """As it is now. Switching it during a sitting moves no key, except on Windows."""
            self._events = X11Keys() if sys.platform == "linux" else PsychtoolboxKeys()
        except Exception as error:
            raise InputError(
                f"cannot read the keyboard ({error}); on macOS, allow Input Monitoring"
            ) from error
        self._down: dict[int, float] = {}
        """When each key that is held went down, by its code."""
        self._pointer, self._taps, self._turned = pointer, 0, 0.0
        self._waiting: deque[tuple[Sequence[str], Press]] = deque()
        """Each press, after all the names that it answers to."""
        self._window_presses = window_presses
        self._escapes: dict[str, list[float]] = {"system": [], "window": []}

    def press(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        self._collect(now)
        self._taps = 0
        while self._waiting:
            names, press = self._waiting.popleft()
            key = next((name for name in names if name in keys or name == ESCAPE), None)
            if key and (key == ESCAPE or press.time >= since):
                return Press(key, press.time, press.position_px)
            if trial and (dial := trial.question.dial) and press.time >= since:
                self._taps += _direction(dial, names)
        return None

    def turn(self, position: int, since: float, now: float, trial: Trial) -> int:
        dial = trial.question.dial
        assert dial is not None
        if dial.uses_mouse:
            start = dial.position(trial.starts[trial.question.name])
            return start + mouse_steps(dial, self._pointer())
        position, self._taps = position + self._taps, 0
        for code, down in self._down.items():
            if down >= since:
                steps = repeats(dial, now - down) - repeats(dial, self._turned - down)
                position += steps * _direction(dial, self.layout.names.get(code, ()))
        self._turned = now
        return position

    def close(self) -> None:
        self._events.close()

    def _collect(self, now: float) -> None:
        for time, code, is_down in sorted(self._events.read(), key=lambda event: event.time):
            if not is_down:
                self._down.pop(code, None)
            elif code not in self._down:  # Else it is the auto-repeat of a held key.
                self._down[code] = time
                names = self.layout.names.get(code, [""])
                self._add(names, Press(names[0], time), "system", now)
        while self._window_presses:
            press = self._window_presses.popleft()
            self._add([press.key], press, "window", now)

    def _add(self, names: Sequence[str], press: Press, source: str, now: float) -> None:
        if press.key == ESCAPE:
            # A second Escape stops the run, so one that is reported twice must count once.
            others = self._escapes["window" if source == "system" else "system"]
            if others and now - others.pop() < SAME_ESCAPE_S:
                return
            self._escapes[source].append(now)
        self._waiting.append((names, press))


def _direction(dial: Dial, names: Sequence[str]) -> int:
    return (dial.keys.get("more") in names) - (dial.keys.get("less") in names)
