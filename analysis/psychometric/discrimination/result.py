"""What both fits of 2-IFC discrimination return."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...numerics.intervals import ends
from ...results import (
    LEVEL,
    THRESHOLD,
    AsCurve,
    Estimate,
    Kind,
    Notes,
    Quantity,
    Result,
    Table,
    plain,
)
from .pairs import Pairs

AREA_SPAN = 0.6, 0.8
_nodes, _weights = np.polynomial.legendre.leggauss(4)
AREA_NODES, AREA_WEIGHTS = 0.7 + 0.1 * _nodes, 0.1 * _weights
"""Gauss–Legendre quadrature over that span of proportions correct."""
ONE_SIDED = Estimate.missing("it needs a function on both sides")
OUT_OF_REACH = Estimate.missing("80% correct lies outside the distances tested")
_AREA = Kind("area", "Area between the functions", LEVEL, "log", curve=AsCurve(leads=False))
_NORMALISED_AREA = Kind("normalised area", "Normalised area", scale="log")


class _SignedThreshold(Quantity):
    """Its heading has a minus sign. `performance` keeps a hyphen, since scripts select by it."""

    def heading(self, axis_label: str) -> str:
        return super().heading(axis_label).replace("d′ -", "d′ −", 1)


@dataclass(frozen=True)
class DiscriminationThreshold:
    standard: float
    dprime: float
    """Negative below the standard."""
    estimate: Estimate
    """A stimulus level."""
    unchecked: Estimate | None = None
    """The posterior median, where the estimate is withheld because the data are weak."""

    def to_dict(self) -> dict[str, Any]:
        return {"standard": self.standard, "dprime": self.dprime, **self.estimate.to_dict()}


@dataclass(frozen=True)
class Area:
    """Between a standard's two functions, from 60% to 80% correct."""

    standard: float
    area: Estimate
    normalised: Estimate
    """As a share of this observer's largest area, which is taken as known."""


def with_shares(areas: dict[float, Estimate]) -> list[Area]:
    largest = max((area.value for area in areas.values() if area.value), default=1.0)
    return [
        Area(standard, area, replace(Estimate.of(*ends(area) / largest), reason=area.reason))
        for standard, area in areas.items()
    ]


@dataclass(frozen=True, repr=False, eq=False)
class DiscriminationResult(Result):
    pairs: Pairs
    thresholds: list[DiscriminationThreshold]
    areas: list[Area]
    warnings: list[str]
    axis_label: str

    @property
    def standards(self) -> list[float]:
        return np.unique(self.pairs.standard).tolist()

    @property
    def main_dprime(self) -> float:
        """Of those asked for, the nearest to 1."""
        return min((abs(t.dprime) for t in self.thresholds), key=lambda d: abs(d - 1), default=1)

    def to_dict(self) -> dict[str, Any]:
        names = "standards", "thresholds", "areas", "warnings"
        return {name: plain(getattr(self, name)) for name in names}

    def quantities(self) -> list[Quantity]:
        correct, main = "60–80% correct", self.main_dprime
        standards = self.standards
        positive = min(standards[0], float(self.pairs.level.min())) >= 0
        return [
            *(
                _SignedThreshold(
                    THRESHOLD,
                    t.estimate,
                    t.standard,
                    f"d′ {t.dprime:+g}",
                    dprime=t.dprime,
                    main=abs(t.dprime) == main,
                    unchecked=t.unchecked,
                    positive=positive,
                )
                for t in self.thresholds
            ),
            *(Quantity(_AREA, a.area, a.standard, correct) for a in self.areas),
            *(
                Quantity(
                    _NORMALISED_AREA,
                    a.normalised,
                    a.standard,
                    correct,
                    span=(standards[0], standards[-1]),
                )
                for a in self.areas
            ),
        ]

    def _tables(self) -> list[Table]:
        notes, area_notes = Notes(), Notes()
        rows = [
            [f"{t.standard:g}", f"{t.dprime:+g}", notes.cell(t.estimate)] for t in self.thresholds
        ]
        areas = [
            [f"{a.standard:g}", *map(area_notes.cell, (a.area, a.normalised))] for a in self.areas
        ]
        return [
            Table(
                f"Thresholds: {self.axis_label}",
                ["standard", "d′", "threshold [95% interval]"],
                rows,
                notes.lines(),
            ),
            Table(
                "Area between the two functions, 60–80% correct",
                ["standard", "area [95% interval]", "normalised"],
                areas,
                area_notes.lines(),
            ),
        ]
