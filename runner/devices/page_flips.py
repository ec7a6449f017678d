"""Whether X puts each frame on the screen whole (a page flip), or copies it there.

Xorg flips only for a window that covers its whole X screen and is not composited. Otherwise it
copies the picture while the monitor is already drawing, so it may tear, and still reports a time.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_int, c_ulong, c_void_p
from typing import Any

_SWAP_EVENTS, _SWAP_COMPLETE, _COPIED = 0x04000000, 1, 0x8181
_FRAMES, _JUDGED_FRAMES = 10, 3
"""The first frames of a new window are often copied, so only the last few count."""
_TRIES = 6
"""A compositor may take a second to let go of a full-screen window."""


class _SwapEvent(ctypes.Structure):
    _fields_ = [("header", c_ulong * 5), ("kind", c_int), ("rest", c_ulong * 24)]


class PageFlips:
    def __init__(self, pyglet_window: Any) -> None:
        self._window, self._xlib = pyglet_window, ctypes.CDLL("libX11.so.6")
        self._display = ctypes.cast(pyglet_window._x_display, c_void_p)

    @property
    def x_screen_px(self) -> tuple[int, int]:
        where = self._display, self._window._x_screen_id
        return self._xlib.XDisplayWidth(*where), self._xlib.XDisplayHeight(*where)

    @property
    def covers_x_screen(self) -> bool:
        return (self._window.width, self._window.height) == self.x_screen_px

    @property
    def has_compositor(self) -> bool:
        name = f"_NET_WM_CM_S{self._window._x_screen_id}".encode()
        atom = c_ulong(self._xlib.XInternAtom(self._display, name, False))
        return bool(self._xlib.XGetSelectionOwner(self._display, atom))

    def used(self, flip: Callable[[], object]) -> bool | None:
        """`None` if they could be, but the driver does not tell."""
        if not self.covers_x_screen:
            return False
        if not self._window.config.glx_info.have_extension("GLX_INTEL_swap_event"):
            return None
        from pyglet.gl import glx

        display, drawable = self._window._x_display, glx.glXGetCurrentDrawable()
        first_event, event, kinds = c_int(), _SwapEvent(), []
        glx.glXQueryExtension(display, c_int(), first_event)
        wanted = first_event.value + _SWAP_COMPLETE
        glx.glXSelectEvent(display, drawable, _SWAP_EVENTS)
        for _ in range(_TRIES):
            for _ in range(_FRAMES):
                flip()
            while self._xlib.XCheckTypedEvent(self._display, wanted, byref(event)):
                kinds.append(event.kind)
            if _COPIED not in kinds[-_JUDGED_FRAMES:]:
                break
        glx.glXSelectEvent(display, drawable, 0)
        return _COPIED not in kinds[-_JUDGED_FRAMES:] if kinds else None
