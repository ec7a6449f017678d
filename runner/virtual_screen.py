"""A screen for machines that have none."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..analysis.errors import InputError


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


@contextmanager
def virtual_screen(width_px: int, height_px: int, *options: str) -> Iterator[tuple[str, int]]:
    """Run Xvfb, and give the name of its display and its process id."""
    if not shutil.which("Xvfb"):
        raise InputError("there is no display, and no Xvfb to stand in for one; install xvfb")
    screen = ["-screen", "0", f"{width_px}x{height_px}x24"]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        try:
            number = server.stdout.readline().decode().strip()
            if not number:
                raise InputError("there is no display, and Xvfb did not start")
            yield f":{number}", server.pid
        finally:
            server.terminate()
