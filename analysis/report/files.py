"""Writing reports' files: whole or not at all, and with users' text kept as text."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError

# A spreadsheet runs a cell that starts like a formula, but a signed number cannot harm.
_FORMULA = re.compile(r"\s*([=@]|[+-](?![0-9.]+(e[+-]?[0-9]+)?$))")


def make_folder(folder: Path) -> Path:
    """Make a folder, and prove that it takes files."""
    write(folder / ".psybooth", b"").unlink()
    return folder


def write(path: Path, content: str | bytes) -> Path:
    """Replace a file in one step, so that a full disk leaves the earlier version."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. Close it if it is open in another program, or"
            " choose another folder with -o."
        ) from error
    return path


def write_json(path: Path, content: Any) -> Path:
    return write(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Path:
    return write(path, csv_text(header, rows))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in [header, *rows])
    return text.getvalue()


def _cell(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def file_stem(*parts: str) -> str:
    """A file name that is safe on every system, from any text."""
    return (
        re.sub(r"[\W_]+", "-", " ".join(parts).lower())
        .encode()[:120]
        .decode(errors="ignore")
        .strip("-")
        or "figure"
    )
