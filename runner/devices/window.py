"""The PsychoPy window: opening it, flipping it, and the time of each flip."""

from __future__ import annotations

import gc
import sys
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.keys import ESCAPE
from ...stimuli.frames import Scene
from .desktop import Desktop, prepare_process
from .display import Press
from .drawing import Drawing
from .swaps import Swaps

# As pyglet numbers them.
_ESCAPE_SYMBOL = 0xFF1B
_BUTTONS = {1: "mouse_left", 2: "mouse_middle", 4: "mouse_right"}


class Window:
    """A full-screen `Display`."""

    def __init__(self, screen: int = 0) -> None:
        prepare_process()
        # Collecting garbage while PsychoPy loads finds none, and takes a tenth of the time.
        gc.disable()
        try:
            import pyglet

            # pyglet's hidden first context cannot be shared with a second X screen.
            pyglet.options["shadow_window"] &= sys.platform != "linux"
            from psychopy import clock, logging

            logging.console.setLevel(logging.ERROR)
            from psychopy import visual

            win: Any = visual.Window(
                fullscr=True,
                screen=screen,
                color=(-1, -1, -1),
                useFBO=True,
                checkTiming=False,
                allowGUI=False,
                autoLog=False,
            )
        except Exception as error:
            raise InputError(f"cannot open a window: {type(error).__name__}: {error}") from error
        finally:
            gc.enable()
        self._win = win
        self._check_opened(screen)
        self.now: Any = clock.getTime
        self.desktop, self.drawing = Desktop(win), Drawing(win)
        # Under XWayland, asking the driver can hang.
        self._swaps = Swaps(win, self.now, ask_driver=self.desktop.session_type == "x11")
        self.presses: deque[Press] = deque()
        """Escape and the mouse's buttons, timed at the flip that found them."""
        win.winHandle.on_key_press, win.winHandle.on_mouse_press = self._on_key, self._on_click
        win.winHandle.on_mouse_motion, self._pointer = self._on_motion, 0.0
        win.mouseVisible = False

    @property
    def size_px(self) -> tuple[int, int]:
        return self.drawing.size_px

    @property
    def refresh_count(self) -> int | None:
        return self._swaps.refresh_count

    def set_curve(self, curve_cd_m2: NDArray) -> None:
        self.drawing.set_curve(curve_cd_m2)

    def load(self, scenes: Sequence[Scene]) -> list[Any]:
        self.desktop.between_trials()
        return self.drawing.load(scenes)

    def revise(self, loaded: Any, scene: Scene) -> Any:
        return self.drawing.revise(loaded, scene)

    def flip(self, loaded: Any, frame: int = 0) -> float:
        self.drawing.draw(loaded, frame)
        self._win.flip(clearBuffer=False)
        self.desktop.keep_awake(self._swaps.time)
        return self._swaps.time

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def reset_pointer(self, visible: bool) -> None:
        handle = self._win.winHandle
        handle.set_mouse_position(handle.width // 2, handle.height // 2)
        self._win.mouseVisible, self._pointer = visible, 0.0

    def pointer(self) -> float:
        """Its way to the right of the centre, as a share of the screen's width."""
        return self._pointer

    def close(self) -> None:
        self.desktop.close()
        self._win.close()

    def _on_key(self, symbol: int, _modifiers: int) -> None:
        if symbol == _ESCAPE_SYMBOL:
            self.presses.append(Press(ESCAPE, self.now()))

    def _on_motion(self, x: int, _y: int, _dx: int, _dy: int) -> None:
        width = self._win.winHandle.width
        self._pointer = (x - width // 2) / width

    def _on_click(self, x: int, y: int, button: int, _modifiers: int) -> None:
        # pyglet counts logical pixels, from the bottom.
        handle, (width, height) = self._win.winHandle, self.size_px
        position = (x + 0.5) * width / handle.width, height - (y + 0.5) * height / handle.height
        self.presses.append(Press(_BUTTONS.get(button, ""), self.now(), position))

    def _check_opened(self, screen: int) -> None:
        """PsychoPy only warns when it falls back to the first monitor, or to 8-bit drawing."""
        display = self._win.winHandle.display
        count = len(display.get_screens())
        problem = None
        if screen >= count and getattr(display, "x_screen", 0) != screen:
            problem = f"the profile asks for screen {screen}, but only {count} can be seen, from 0"
        elif not self._win.useFBO:
            problem = "the graphics driver has no floating-point frame buffer; update it"
        if problem:
            self._win.close()
            raise InputError(problem)
