"""Thresholds on each side of a standard, whether from a scale or from discrimination."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ..results import Estimate, Notes, Table


@dataclass(frozen=True)
class StandardThreshold:
    standard: float
    dprime: float
    """Negative below the standard."""
    estimate: Estimate
    """A stimulus level, not a distance from the standard."""
    median: Estimate | None = None
    """As in `Quantity`."""

    @property
    def distance(self) -> Estimate:
        """The threshold minus the standard."""
        value, low, high = (
            None if level is None else level - self.standard
            for level in (self.estimate.value, *self.estimate.ci)
        )
        return Estimate(value, (low, high), self.estimate.reason)

    def to_dict(self) -> dict[str, Any]:
        return {"standard": self.standard, "dprime": self.dprime, **self.estimate.to_dict()}


def main_dprime(dprimes: Iterable[float]) -> float:
    """Of the sizes that were asked for, the nearest to 1."""
    return min(map(abs, dprimes), key=lambda size: abs(size - 1), default=1)


def dprime_label(dprime: float) -> str:
    return f"d′ {dprime:+g}".replace("-", "−")


def threshold_table(title: str, thresholds: list[StandardThreshold]) -> Table:
    """A row for each side of each standard."""
    sizes, rows, notes = sorted({abs(each.dprime) for each in thresholds}), [], Notes()
    for (standard, above), side in groupby(thresholds, lambda t: (t.standard, t.dprime > 0)):
        cells = {abs(each.dprime): notes.cell(each.estimate) for each in side}
        where = "above" if above else "below"
        rows.append([f"{standard:g}", where, *(cells.get(size, "") for size in sizes)])
    header = ["Standard", "Side", *(f"d′ {size:g}" for size in sizes)]
    return Table(f"{title}, with 95% intervals", header, rows, notes.lines())
