"""Writes that survive a crash or a power cut."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

PATIENCE_S = 3
"""How long to wait on Windows for a virus scanner or a sync program to close a file."""


def append(path: Path, content: bytes) -> None:
    """Add all of `content` to a file or, on an error such as a full disk, none of it."""
    with path.open("ab", buffering=0) as file:
        size, rest = file.tell(), memoryview(content)
        try:
            while rest:
                rest = rest[file.write(rest) :]
            _flush(file.fileno())
        except OSError:
            file.truncate(size)
            raise


def replace(path: Path, content: bytes, *, insist: bool = True) -> None:
    """Give a file its new content in one step. Without `insist`, never wait for a file in use."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        draft.unlink(missing_ok=True)
        append(draft, content)
        try:
            rename(draft, path, PATIENCE_S if insist else 0)
        except PermissionError:
            if sys.platform != "win32" or not insist:
                raise
            # A reader still lets us write. Were the power to fail now, the draft would remain.
            path.write_bytes(content)
            append(path, b"")
    finally:
        draft.unlink(missing_ok=True)


def rename(old: Path, new: Path, patience_s: float = PATIENCE_S) -> None:
    """Windows refuses to replace or move what another program has open, so try for a while."""
    deadline = time.monotonic() + patience_s
    while True:
        try:
            old.replace(new)
            break
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() >= deadline:
                raise
            time.sleep(0.05)
    if os.name == "posix":
        descriptor = os.open(new.parent, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def _flush(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Network shares refuse this further step.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
