"""Writes that survive a crash or a power cut."""

from __future__ import annotations

import os
from pathlib import Path


def append(path: Path, content: bytes) -> None:
    """Add all of `content` to a file or, on an error such as a full disk, none of it."""
    with path.open("ab", buffering=0) as file:
        size, rest = file.tell(), memoryview(content)
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise


def replace(path: Path, content: bytes, scratch: Path | None = None) -> None:
    """Give a file its new content in one step, by way of a scratch folder on the same disk."""
    draft = (scratch or path.parent) / f".{path.name}.{os.getpid()}.new"
    try:
        draft.unlink(missing_ok=True)
        append(draft, content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
