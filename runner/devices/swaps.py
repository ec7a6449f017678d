"""Wait until a swapped picture is on the screen, and find out when that was.

Drivers put a swap in a queue and return at once. PsychoPy then waits only for its own frame
buffer, so its time stamp can be several refreshes early.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

CLOCK_SLACK_S = 0.05
"""A driver stamps the start of scan-out, which may be just ahead. Beyond this it is not on our
clock, or has no time to give, as when the monitor is off."""


class Swaps:
    """Takes the place of the buffer swap in the flip of a PsychoPy window."""

    def __init__(self, win: Any, now: Callable[[], float], ask_driver: bool) -> None:
        from pyglet import gl

        self.time = 0.0
        """When the last picture appeared."""
        self.refresh_count: int | None = None
        """The driver's count at that time. `None` if the time is our own."""
        self._gl, self._now = gl, now
        self._wait_for_driver = _glx_wait(win.winHandle) if ask_driver else None
        self._swap, win.backend.swapBuffers = win.backend.swapBuffers, self._swap_and_wait
        win.waitBlanking = False

    def _swap_and_wait(self, flip_this_frame: bool) -> None:
        asked = self._now()
        self._swap(flip_this_frame)
        if self._wait_for_driver:
            self.time, self.refresh_count = self._wait_for_driver()
            if asked - CLOCK_SLACK_S < self.time < self._now() + CLOCK_SLACK_S:
                return
        else:
            # Nothing can be drawn into the back buffer until it has left the screen.
            gl = self._gl
            gl.glLoadIdentity()
            gl.glBegin(gl.GL_POINTS)
            gl.glVertex2i(0, 0)
            gl.glEnd()
            gl.glFinish()
        self.time, self.refresh_count = self._now(), None


def _glx_wait(pyglet_window: Any) -> Callable[[], tuple[float, int]] | None:
    """Mesa's way to wait for the last swap, which gives its time and its refresh count."""
    from pyglet.gl import glx, glxext_arb

    if not pyglet_window.config.glx_info.have_extension("GLX_OML_sync_control"):
        return None
    display, drawable = pyglet_window._x_display, glx.glXGetCurrentDrawable()

    def wait() -> tuple[float, int]:
        microseconds, refreshes, swaps = ctypes.c_int64(), ctypes.c_int64(), ctypes.c_int64()
        glxext_arb.glXWaitForSbcOML(display, drawable, 0, microseconds, refreshes, swaps)
        return microseconds.value / 1e6, refreshes.value

    return wait
