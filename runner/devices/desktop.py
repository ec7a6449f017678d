"""What a window needs from the operating system, which differs from one to the next."""

from __future__ import annotations

import ctypes
import os
import platform
import re
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from ...analysis.errors import InputError
from .gamma_ramp import ramp_reader
from .page_flips import PageFlips

OLDEST_MACOS = 14
"""Before it, PsychoPy waits for ever at its first flip."""
OLDEST_MAC_PYGLET = (1, 5, 31)
"""The one that PsychoPy asks for crashes at a key press, and no wheel can overrule that."""
WAYLAND = "wayland"
_PER_MONITOR_DPI_AWARE = 2
_AWAKE_EVERY_S = 0.5


def prepare_process() -> None:
    """To be called before any window opens."""
    if sys.platform == "win32":
        # Otherwise Windows draws a smaller window, and stretches it by the display's scaling.
        ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI_AWARE)
    elif sys.platform == "darwin":
        check_mac(platform.mac_ver()[0], version("pyglet"))


def check_mac(macos: str, pyglet: str) -> None:
    if int(macos.split(".")[0]) < OLDEST_MACOS:
        raise InputError(
            f"showing stimuli needs macOS {OLDEST_MACOS} or later, and this is {macos}. "
            "Analysis and --simulate --no-window work on this computer"
        )
    if tuple(map(int, re.findall(r"\d+", pyglet))) < OLDEST_MAC_PYGLET:
        wanted = ".".join(map(str, OLDEST_MAC_PYGLET))
        raise InputError(
            f"pyglet {pyglet} crashes on a Mac when a key is pressed. Run "
            f"`uv pip install pyglet=={wanted}`, or the same with pip, and ignore any warning that "
            "PsychoPy asks for another"
        )


class Desktop:
    """The desktop that an open window is on."""

    def __init__(self, win: Any) -> None:
        from pyglet.gl import gl_info

        self.driver = f"{gl_info.get_renderer()}; OpenGL {gl_info.get_version()}"
        self.session_type = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "x11")
        self.gamma_ramp = ramp_reader(win)
        self.page_flips = PageFlips(win.winHandle) if sys.platform == "linux" else None
        self.between_trials: Callable[[], None] = lambda: None
        """Called whenever scenes are loaded, when no frame is due."""
        self._x_display, self._awake_until, self._raised = None, 0.0, False
        if sys.platform == "linux":
            self._x_display = ctypes.cast(win.winHandle._x_display, ctypes.c_void_p)
            self._xlib = ctypes.CDLL("libX11.so.6")
            self._xlib.XSetIOErrorHandler(_display_lost)
            if self._is_xwayland():
                self.session_type = WAYLAND

    def keep_awake(self, now: float) -> None:
        """Keep the screen saver off. On Windows and macOS, PsychoPy does so at each flip."""
        if self._x_display and now > self._awake_until:
            self._xlib.XResetScreenSaver(self._x_display)
            self._awake_until = now + _AWAKE_EVERY_S

    def raise_priority(self) -> bool:
        """Until `close`. False if the system does not allow it."""
        self._raised = _set_priority(raised=True)
        return self._raised

    def close(self) -> None:
        if self._raised:
            _set_priority(raised=False)

    def _is_xwayland(self) -> bool:
        # XWayland names itself from version 23.1. Before that, only the login session tells.
        unused = [ctypes.byref(ctypes.c_int()) for _ in range(3)]
        return bool(
            self._xlib.XQueryExtension(self._x_display, b"XWAYLAND", *unused)
            or os.environ.get("XDG_SESSION_TYPE") == WAYLAND
            or os.environ.get("WAYLAND_DISPLAY")
        )


def _set_priority(raised: bool) -> bool:
    if sys.platform != "linux":
        from psychopy.platform_specific import rush

        return bool(rush(raised))
    # Unlike PsychoPy's `rush`, this is not handed down to work that is started in the background.
    policy = (os.SCHED_RR if raised else os.SCHED_OTHER) | os.SCHED_RESET_ON_FORK
    try:
        os.sched_setscheduler(0, policy, os.sched_param(int(raised)))
    except PermissionError:
        return False
    return True


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
def _display_lost(_connection: int) -> int:
    # Xlib ends the process when this returns, so there is no way back to the session's loop.
    os.write(
        2,
        b"The display was lost. Answered trials are saved. Run the same command again to resume.\n",
    )
    os._exit(1)
