"""A screen for Linux machines that have none."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable

from ...analysis.errors import InputError

_PR_SET_PDEATHSIG = 1


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


def end_with_parent() -> Callable[[], object] | None:
    """A `preexec_fn` by which Linux ends a child process when this one ends, in whatever way."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def start_virtual_screen(
    width_px: int, height_px: int, *options: str
) -> tuple[str, subprocess.Popen]:
    """Start Xvfb, and give the name of its display.

    It ends when this process does, and no sooner: pyglet uses its connection until the very end.
    """
    if not shutil.which("Xvfb"):
        raise InputError("there is no display, and no Xvfb to stand in for one; install xvfb")
    screen = ["-screen", "0", f"{width_px}x{height_px}x24"]
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen, *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for psybooth, which then closes its window.
        preexec_fn=end_with_parent(),
    )
    assert server.stdout
    number = server.stdout.readline().decode().strip()
    if not number:
        raise InputError("there is no display, and Xvfb did not start")
    return f":{number}", server
