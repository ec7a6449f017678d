"""`simulate` on every preset, as a whole process."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

from psybooth.experiments.config import presets

from .commands import beside_import
from .measure import Row


def rows() -> Iterator[Row]:
    for preset in presets():
        if preset != "monitor":
            with tempfile.TemporaryDirectory() as folder:
                words = ["simulate", preset, "--runs", 200, "-o", folder]
                yield beside_import("simulate", f"{preset}, 200 runs", words, 1 / 25, repeats=1)
