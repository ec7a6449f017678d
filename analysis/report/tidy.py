"""Estimates as tidy rows, with one CSV file for each method."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..effects.families import Estimates
from ..jobs import in_words
from ..results import Estimate, Kind, Quantity
from .files import write_csv

_LABELS = ["subject", "mode", "condition", "format", "variant", "standard", "assumption"]
COLUMNS = [*_LABELS, "analysis", "axis", "quantity", "level", "performance"]
COLUMNS += ["value", "ci_low", "ci_high", "trusted", "note"]
"""Those of every method's file. A column follows for each setting that `conditions` varied."""


def rows_of(fit: Estimates) -> Iterator[dict[str, Any]]:
    """A fit that failed leaves one row, with the reason."""
    labels = {name: fit.group.get(name) for name in _LABELS}
    labels |= {"analysis": fit.kind.name, "axis": fit.axis_label}
    for q in fit.quantities or [Quantity(Kind("", ""), Estimate(None, reason=fit.error))]:
        row = labels | q.to_row() | {"trusted": int(fit.trusted), "note": q.estimate.reason}
        yield _with_settings(row | fit.result, _further(fit.group) | fit.settings)


def _further(group: dict[str, Any]) -> dict[str, Any]:
    """Labels that only some fits have, such as the factors of `by`."""
    return {name: value for name, value in group.items() if name not in _LABELS}


def _with_settings(row: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    return row | {
        f"{name} (setting)" if name in row else name: (
            value if isinstance(value, int | float) else in_words(value)
        )
        for name, value in settings.items()
    }


def write_tidy(folder: Path, fits: Sequence[Estimates]) -> list[str]:
    """Returns the files' names."""
    files: dict[str, list] = {}
    for fit in fits:
        files.setdefault(f"{fit.kind.csv}.csv", []).extend(rows_of(fit))
    for name, rows in files.items():
        write_rows(folder / name, rows)
    for path in folder.glob("*.csv"):
        if path.name not in files and path.read_bytes().startswith(",".join(COLUMNS).encode()):
            # An earlier analysis wrote it, from sessions that are no longer among these.
            path.unlink()
    return list(files)


def write_means(path: Path, means: Sequence[dict[str, Any]]) -> None:
    """`means` are as in results.json."""
    rows = [
        _with_settings(
            {name: mean["group"].get(name) for name in _LABELS[1:]}
            | {name: value for name, value in mean.items() if name not in ("group", "settings")},
            _further(mean["group"]) | mean["settings"],
        )
        for mean in means
    ]
    write_rows(path, rows)


def write_effects(folder: Path, results: dict[str, Any]) -> list[str]:
    """Returns the files' names."""
    crossed = [row | {"factors": " × ".join(row["factors"])} for row in results["interactions"]]
    files = {"contrasts.csv": results["contrasts"], "interactions.csv": crossed}
    for name, rows in files.items():
        write_rows(folder / name, rows)
    return [name for name, rows in files.items() if rows]


def write_rows(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """With no rows there is no file, not even that of an earlier analysis."""
    if header := list(dict.fromkeys(name for row in rows for name in row)):
        write_csv(path, header, ([row.get(name) for name in header] for row in rows))
    else:
        path.unlink(missing_ok=True)
