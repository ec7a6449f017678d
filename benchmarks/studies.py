"""The published simulation studies at full size, as whole processes."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

from .commands import beside_import
from .measure import Row


def rows() -> Iterator[Row]:
    for study in ("roc", "indecision", "mlds-vs-2ifc"):
        with tempfile.TemporaryDirectory() as folder:
            yield beside_import("reproduce", study, ["reproduce", study, "-o", folder], repeats=1)
