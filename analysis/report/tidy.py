"""Estimates as tidy rows: one CSV for each method, and means over observers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..jobs import Fit, FitKind
from ..results import LEVEL, Estimate, Kind, Quantity
from .files import write_csv

_LABELS = ["subject", "mode", "condition", "format", "variant", "standard", "assumption"]
_NUMBERS = ["quantity", "level", "performance", "value", "ci_low", "ci_high"]
COLUMNS = [*_LABELS, "analysis", "axis", *_NUMBERS, "trusted", "note"]


@dataclass(frozen=True)
class Estimates:
    """What tables and group reports need of one fit."""

    kind: FitKind
    group: dict[str, Any]
    axis_label: str
    log_axis: bool
    supporting: bool
    quantities: Sequence[Quantity]
    trusted: bool
    error: str | None
    methods: str

    @classmethod
    def of(cls, fit: Fit, trusted: bool, methods: str) -> Estimates:
        job = fit.job
        about = job.kind, job.group, job.axis_label, job.log_axis, job.supporting
        return cls(*about, fit.quantities(), trusted, fit.error, methods)

    def rows(self) -> Iterator[list[Any]]:
        """A fit that failed leaves one row, with the reason."""
        labels = [*map(self.group.get, _LABELS), self.kind.name, self.axis_label]
        for q in self.quantities or [Quantity(Kind("", ""), Estimate(None, reason=self.error))]:
            yield [*labels, *_numbers(q), int(self.trusted), q.estimate.reason]


def _numbers(q: Quantity) -> list[Any]:
    return [q.name, q.level, q.performance, q.estimate.value, *q.estimate.ci]


def write_tidy(folder: Path, fits: Sequence[Estimates]) -> None:
    files: dict[str, list] = {}
    for fit in fits:
        files.setdefault(f"{fit.kind.csv}.csv", []).extend(fit.rows())
    for name, rows in files.items():
        write_csv(folder / name, COLUMNS, rows)
    for path in folder.glob("*.csv"):
        if path.name not in files and path.read_bytes().startswith(",".join(COLUMNS).encode()):
            # An earlier analysis wrote it, from sessions that are no longer among these.
            path.unlink()


@dataclass(frozen=True)
class Mean:
    quantity: Quantity
    """Its estimate is the mean over observers, with Student's 95% interval."""
    geometric: bool
    observers: int
    not_obtainable: int
    """Observers who have this quantity, but no value that may be taken as a finding."""
    unflagged: Estimate
    """The mean without the flagged observers."""
    unflagged_observers: int

    def to_dict(self) -> dict[str, Any]:
        kind = "geometric" if self.geometric else "arithmetic"
        counts = {"observers": self.observers, "not_obtainable": self.not_obtainable}
        rest = {
            "unflagged_value": self.unflagged.value,
            "unflagged_observers": self.unflagged_observers,
            "note": self.quantity.estimate.reason,
        }
        return (
            dict(zip(_NUMBERS, _numbers(self.quantity), strict=True))
            | {"mean": kind}
            | counts
            | rest
        )


def means(fits: Sequence[Estimates], flagged: set[str]) -> list[Mean]:
    """Over the fits of one analysis and condition, each observer counting once."""
    cells: dict[tuple, dict[str, Quantity]] = {}
    for fit in fits:
        for q in fit.quantities:
            cells.setdefault((q.name, q.level, q.performance), {})[fit.group["subject"]] = q
    found = []
    for cell in cells.values():
        first = next(iter(cell.values()))
        values = {
            subject: q.estimate.value
            for subject, q in cell.items()
            if q.estimate.value is not None and q.estimate.reason is None
        }
        scale = first.kind.scale
        logs = scale == "log" or (scale == LEVEL and fits[0].log_axis)
        logs = logs and min(values.values(), default=0) > 0
        kept = [value for subject, value in values.items() if subject not in flagged]
        estimate = _mean(list(values.values()), logs)
        if scale == "bounded" and None not in estimate.ci:
            estimate = Estimate.of(estimate.value, *np.clip(np.array(estimate.ci, float), 0, 1))
        if 0 < len(values) < len(cell):
            # Those left out are often the extreme ones.
            why = f"of only {len(values)} of {len(cell)} observers, so it may be biased"
            estimate = replace(estimate, reason=why)
        mean = replace(first, estimate=estimate)
        found.append(
            Mean(mean, logs, len(values), len(cell) - len(values), _mean(kept, logs), len(kept))
        )
    return found


def _mean(values: Sequence[float], geometric: bool) -> Estimate:
    if not values:
        return Estimate.missing("no observer has a value")
    if len(values) == 1:
        return Estimate.of(values[0])
    x = np.log(values) if geometric else np.array(values)
    half = stdtrit(len(x) - 1, 0.975) * x.std(ddof=1) / np.sqrt(len(x))
    ends = x.mean() + np.array([0, -half, half])
    with np.errstate(over="ignore"):
        return Estimate.of(*(np.exp(ends) if geometric else ends))


def write_means(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """`rows` are as in results.json, with their labels under "group"."""
    header = [*_LABELS[1:], *(key for key in rows[0] if key != "group")] if rows else _LABELS[1:]
    write_csv(path, header, ([(row["group"] | row).get(key) for key in header] for row in rows))
