"""The PsychoPy window: opening it, flipping it, and the time of each flip."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.scene import Scene
from .drawing import Drawing


class Window:
    """A full-screen `Display`."""

    def __init__(self, screen: int = 0) -> None:
        try:
            import pyglet

            # pyglet's hidden first context cannot be shared with a second X screen.
            pyglet.options["shadow_window"] &= sys.platform != "linux"
            from psychopy import clock, logging

            logging.console.setLevel(logging.ERROR)
            from psychopy import visual
            from pyglet import gl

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
        self._win, self._gl = win, gl
        self._check_opened(screen)
        _leave_plainly_if_display_is_lost()
        self.now: Any = clock.getTime
        self._flip_origin = logging.defaultClock.getLastResetTime()
        win.mouseVisible = False
        self.drawing = Drawing(win)

    @property
    def size_px(self) -> tuple[int, int]:
        return self.drawing.size_px

    def set_curve(self, curve_cd_m2: NDArray) -> None:
        self.drawing.set_curve(curve_cd_m2)

    def load(self, scenes: Sequence[Scene]) -> list[Any]:
        return self.drawing.load(scenes)

    def flip(self, loaded: Any, frame: int = 0) -> float:
        self.drawing.draw(loaded, frame)
        return self._win.flip(clearBuffer=False) + self._flip_origin

    def close(self) -> None:
        self._win.close()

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
            self.close()
            raise InputError(problem)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
def _display_lost(_connection: int) -> int:
    # Xlib ends the process when this returns, so there is no way back to the session's loop.
    os.write(2, b"The display was lost. Answered trials are saved; the same command goes on.\n")
    os._exit(1)


def _leave_plainly_if_display_is_lost() -> None:
    if sys.platform == "linux":
        ctypes.CDLL("libX11.so.6").XSetIOErrorHandler(_display_lost)
