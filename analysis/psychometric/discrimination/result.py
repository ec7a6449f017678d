"""What both fits of 2-IFC discrimination return."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...inference.standards import StandardThreshold, main_dprime, threshold_table
from ...numerics.intervals import ends
from ...results import (
    LEVEL,
    THRESHOLD,
    AsCurve,
    Chart,
    Estimate,
    Kind,
    Notes,
    Quantity,
    Result,
    Table,
    plain,
)
from .charts import draw_areas, draw_sides
from .pairs import Pairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AREA_SPAN = 0.6, 0.8
_nodes, _weights = np.polynomial.legendre.leggauss(4)
AREA_NODES, AREA_WEIGHTS = 0.7 + 0.1 * _nodes, 0.1 * _weights
"""Gauss–Legendre quadrature over that span of proportions correct."""
ONE_SIDED = Estimate.missing("it needs a function on both sides")
OUT_OF_REACH = Estimate.missing("80% correct lies outside the distances tested")
AREA = Kind("area", "Area between the functions", LEVEL, "log", curve=AsCurve(leads=False))
_NORMALISED_AREA = Kind("normalised area", "Normalised area", scale="log")


class _SignedThreshold(Quantity):
    """Its heading has a minus sign. `performance` keeps a hyphen, since scripts select by it."""

    def heading(self, axis_label: str) -> str:
        return super().heading(axis_label).replace("d′ -", "d′ −", 1)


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


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class DiscriminationResult(Result):
    pairs: Pairs
    thresholds: list[StandardThreshold]
    areas: list[Area]
    warnings: list[str]
    axis_label: str

    @property
    def standards(self) -> list[float]:
        return np.unique(self.pairs.standard).tolist()

    def to_dict(self) -> dict[str, Any]:
        names = "standards", "thresholds", "areas", "warnings"
        return {name: plain(getattr(self, name)) for name in names}

    def quantities(self) -> list[Quantity]:
        correct, main = "60–80% correct", main_dprime(t.dprime for t in self.thresholds)
        span = self.standards[0], self.standards[-1]
        positive = min(span[0], float(self.pairs.level.min())) >= 0
        found: list[Quantity] = []
        for t in self.thresholds:
            where = THRESHOLD, t.estimate, t.standard, f"d′ {t.dprime:+g}"
            own = _SignedThreshold(*where, dprime=t.dprime, median=t.median, positive=positive)
            found.append(replace(own, main=abs(t.dprime) == main))
        found += [Quantity(AREA, a.area, a.standard, correct) for a in self.areas]
        shares = ((a.normalised, a.standard, correct) for a in self.areas)
        return found + [Quantity(_NORMALISED_AREA, *each, span=span) for each in shares]

    @abstractmethod
    def draw(self, axes: Axes) -> None:
        """The proportions and the function on each side of each standard."""

    def charts(self) -> list[Chart]:
        caption = (
            "Functions on each side of each standard (grey lines), with 95% bands. Bars are the "
            "95% intervals of thresholds."
        )
        about, areas = (self.standards, self.axis_label), [each.area for each in self.areas]
        found = [Chart("discrimination", caption, partial(draw_sides, self.draw, *about), (7, 3.6))]
        if sum(area.value is not None for area in areas) > 1:
            caption = (
                "Area between each standard's two functions from 60% to 80% correct, with 95% "
                "intervals. A smaller area means finer discrimination."
            )
            found.append(Chart("area", caption, partial(draw_areas, areas, *about), (4.2, 3.2)))
        return found

    def _tables(self) -> list[Table]:
        notes = Notes()
        areas = [[f"{a.standard:g}", *map(notes.cell, (a.area, a.normalised))] for a in self.areas]
        header = ["standard", "area [95% interval]", "normalised"]
        return [
            threshold_table(f"Thresholds: {self.axis_label}", self.thresholds),
            Table("Area between the two functions, 60–80% correct", header, areas, notes.lines()),
        ]
