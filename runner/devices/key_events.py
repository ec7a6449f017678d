"""Keys going down and up, whichever window has the focus, each with the system's own time."""

from __future__ import annotations

import ctypes
import sys
import time
from collections.abc import Iterator
from ctypes import c_int, c_uint, c_ulong, c_void_p
from typing import Any, NamedTuple

_RAW_KEY_PRESS, _RAW_KEY_RELEASE, _GENERIC_EVENT, _ALL_MASTER_DEVICES = 13, 14, 35, 1
_OLDEST_EVENT_MS = 3_600_000
"""An event that seems older was stamped by another computer's clock."""


class KeyEvent(NamedTuple):
    time: float
    code: int
    """As Psychtoolbox numbers the keys."""
    is_down: bool


class PsychtoolboxKeys:
    """For Windows and macOS. On macOS it knows only the keyboards that were there at the start."""

    def __init__(self) -> None:
        from psychtoolbox import hid

        # Windows offers all keyboards as one; elsewhere each has its own queue.
        devices = [None] if sys.platform == "win32" else hid.get_keyboard_indices()[0]
        self._queues: list[Any] = [hid.Keyboard(device) for device in devices]
        for queue in self._queues:
            queue.queue_start()

    def read(self) -> Iterator[KeyEvent]:
        for queue in self._queues:
            while queue.flush():
                event = queue.queue_get_event()[0]
                yield KeyEvent(event["Time"], int(event["Keycode"]), bool(event["Pressed"]))

    def close(self) -> None:
        for queue in self._queues:
            queue.queue_stop()


_HEADER = [("type", c_int), ("serial", c_ulong), ("sent", c_int), ("display", c_void_p)]
_HEADER += [("extension", c_int), ("kind", c_int)]


class _RawEvent(ctypes.Structure):
    _fields_ = [*_HEADER, ("time", c_ulong), ("device", c_int), ("source", c_int), ("key", c_int)]


class _Event(ctypes.Structure):
    """An XEvent, seen as an XGenericEventCookie."""

    _fields_ = [
        *_HEADER,
        ("cookie", c_uint),
        ("data", ctypes.POINTER(_RawEvent)),
        ("padding", c_ulong * 24),
    ]


class _EventMask(ctypes.Structure):
    _fields_ = [("device", c_int), ("length", c_int), ("bits", ctypes.c_char_p)]


class X11Keys:
    """For Linux: XInput 2's raw events, from every keyboard, however late it is plugged in.

    Psychtoolbox's keyboard thread crashes Python here, unless the user may run real-time threads.
    """

    def __init__(self) -> None:
        from psychopy.clock import getTime

        self._now: Any = getTime
        self._xlib, xinput = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXi.so.6")
        self._xlib.XOpenDisplay.restype, self._xlib.XDefaultRootWindow.restype = c_void_p, c_ulong
        self._display = display = c_void_p(self._xlib.XOpenDisplay(None))
        version = ctypes.byref(c_int(2)), ctypes.byref(c_int(2))
        if not display or xinput.XIQueryVersion(display, *version):
            raise OSError("the X server has no XInput 2")
        bits = (1 << _RAW_KEY_PRESS | 1 << _RAW_KEY_RELEASE).to_bytes(4, "little")
        mask = _EventMask(_ALL_MASTER_DEVICES, len(bits), bits)
        root = c_ulong(self._xlib.XDefaultRootWindow(display))
        xinput.XISelectEvents(display, root, ctypes.byref(mask), 1)
        self._xlib.XSync(display, False)

    def read(self) -> Iterator[KeyEvent]:
        xlib, display = self._xlib, self._display
        while xlib.XPending(display):
            event = _Event()
            xlib.XNextEvent(display, ctypes.byref(event))
            if event.type == _GENERIC_EVENT and xlib.XGetEventData(display, ctypes.byref(event)):
                raw = event.data.contents
                found = KeyEvent(self._time(raw.time), raw.key + 1, raw.kind == _RAW_KEY_PRESS)
                xlib.XFreeEventData(display, ctypes.byref(event))
                yield found

    def close(self) -> None:
        self._xlib.XCloseDisplay(self._display)

    def _time(self, server_ms: int) -> float:
        """The server keeps the monotonic clock's whole milliseconds, in 32 bits."""
        now, age_ms = self._now(), (1000 * time.monotonic() - server_ms) % 2**32
        return now - (age_ms / 1000 if age_ms < _OLDEST_EVENT_MS else 0)
