"""2-IFC discrimination: a fit on each side of a standard (Aguilar, Wichmann & Maertens, 2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..options import takes
from ..results import (
    LEVEL,
    THRESHOLD,
    Estimate,
    Kind,
    Quantity,
    Result,
    Summary,
    Table,
    plain,
)
from ..tables.columns import numbers, zeros_and_ones
from .curves import Reading, unscaled_at
from .design import TooFewLevels
from .difference import DRAWS, from_draws
from .fit import fit
from .options import DiscriminationOptions
from .readings import level_at
from .result import POOR_FIT_P, PsychometricResult

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_STANDARDS = 100
_AREA_FROM, _AREA_TO = 0.6, 0.8
_AREA = Kind("area", "Area between the functions", LEVEL, curve=True)
_NORMALISED_AREA = Kind("normalised area", "Normalised area")


@dataclass(frozen=True)
class Side:
    """The function of the distance from one standard, in one direction."""

    standard: float
    side: str
    """"above" or "below"."""
    fit: PsychometricResult | None
    problem: str | None

    @property
    def sign(self) -> int:
        return 1 if self.side == "above" else -1

    @property
    def name(self) -> str:
        return f"{self.side} {self.standard:g}"


@dataclass(frozen=True)
class DiscriminationThreshold:
    standard: float
    dprime: float
    """Negative below the standard."""
    estimate: Estimate
    """A stimulus level."""

    def to_dict(self) -> dict[str, Any]:
        return {"standard": self.standard, "dprime": self.dprime, **self.estimate.to_dict()}


@dataclass(frozen=True)
class Area:
    """Between a standard's two functions, from 60% to 80% correct."""

    standard: float
    area: Estimate
    normalised: Estimate
    """As a share of this observer's largest area, which is taken as known."""


@dataclass(frozen=True, repr=False, eq=False)
class DiscriminationResult(Result):
    standards: list[float]
    sides: list[Side]
    thresholds: list[DiscriminationThreshold]
    areas: list[Area]
    warnings: list[str]
    axis_label: str

    def to_dict(self) -> dict[str, Any]:
        names = "standards", "thresholds", "areas", "sides", "warnings"
        return {name: plain(getattr(self, name)) for name in names}

    def quantities(self) -> list[Quantity]:
        span = "60–80% correct"
        return [
            *(
                Quantity(
                    THRESHOLD,
                    t.estimate,
                    t.standard,
                    f"d′ {t.dprime:+g}",
                    dprime=t.dprime,
                    main=abs(t.dprime) == 1,
                )
                for t in self.thresholds
            ),
            *(Quantity(_AREA, a.area, a.standard, span) for a in self.areas),
            *(Quantity(_NORMALISED_AREA, a.normalised, a.standard, span) for a in self.areas),
        ]

    def summary(self) -> Summary:
        fits = {side.name: side.fit for side in self.sides if side.fit and not side.problem}
        # With a test for each function, one p under 0.05 is no surprise.
        tested = {name: f.deviance.p for name, f in fits.items() if f.deviance.p is not None}
        poor = [name for name, p in tested.items() if p < POOR_FIT_P / len(tested)]
        verdict = f"{len(fits)} of {len(self.sides)} functions could be fitted."
        if poor:
            verdict += f" The data depart from the function {', '.join(poor)} by more than chance."
        elif tested:
            verdict += " They describe the data."
        found = sum(t.estimate.value is not None for t in self.thresholds)
        interval = "[95% interval]"
        tables = [
            Table(
                "Thresholds",
                ["standard", "d′", f"level {interval}"],
                [[f"{t.standard:g}", f"{t.dprime:+g}", str(t.estimate)] for t in self.thresholds],
            ),
            Table(
                "Area between the two functions, 60–80% correct",
                ["standard", f"area {interval}", "normalised"],
                [[f"{a.standard:g}", str(a.area), str(a.normalised)] for a in self.areas],
            ),
            Table(
                "Functions",
                ["side", "trials", "width", "lapse", "deviance", "p"],
                [
                    [
                        *map(str, (name, f.n_trials, f.width, f.lapse)),
                        f"{f.deviance.value:.3g}",
                        f"{tested[name]:.2g}" if name in tested else "",
                    ]
                    for name, f in fits.items()
                ],
            ),
        ]
        methods = (
            "Tests above and below each standard were fitted separately, on their distance from "
            "it (Aguilar, Wichmann & Maertens, 2017). Thresholds are where the function, before "
            "lapses, reaches Φ(d′/√2) correct. "
        ) + next((f.methods() for f in fits.values()), "")
        return Summary(
            "2-IFC discrimination",
            f"{self._headline()}; {found} of {len(self.thresholds)} thresholds were obtained.",
            verdict,
            not poor and len(fits) == len(self.sides),
            [table for table in tables if table.rows],
            methods.strip(),
        )

    def _headline(self) -> str:
        """The distances from each standard at the d′ nearest to 1."""
        size = min((abs(t.dprime) for t in self.thresholds), key=lambda d: abs(d - 1), default=1)
        distances: dict[float, list[str]] = {standard: [] for standard in self.standards}
        for t in (t for t in self.thresholds if abs(t.dprime) == size):
            value = t.estimate.value
            distances[t.standard].append("none" if value is None else f"{value - t.standard:+.3g}")
        listed = (f"{' and '.join(found)} from {at:g}" for at, found in distances.items())
        return f"Thresholds at d′ = {size:g} lie {', '.join(listed)}"


@takes(DiscriminationOptions)
def fit_discrimination(table: DataFrame, options: DiscriminationOptions) -> DiscriminationResult:
    """Fit `standard,level,correct`, a row a trial. Trials at the standard itself are left out."""
    standard, level = numbers(table, "standard"), numbers(table, "level")
    distance = np.abs(level - standard)
    differs = distance > 1e-12 * np.abs(standard)
    if not differs.any():
        raise InputError("every test equals its standard, so no answer is correct")
    zeros_and_ones(table.loc[differs], "correct")
    standards = np.unique(standard[differs]).tolist()
    if len(standards) > MOST_STANDARDS:
        raise InputError(f"{len(standards)} standards are more than the {MOST_STANDARDS} allowed")
    sizes = sorted({abs(dprime) for dprime in options.dprimes})
    each = dict(options) | {"afc": 2, "direction": "rising", "dprimes": sizes}
    each |= {"percent_correct": (), "axis_label": "Distance from standard"}
    trials = table[["correct"]].assign(level=distance)
    sides = []
    for value in standards:
        for side, here in (("below", level < standard), ("above", level > standard)):
            if (rows := here & differs & (standard == value)).any():
                try:
                    result = fit(trials.loc[rows], **each)
                    sides.append(Side(value, side, result, result.problem))
                except TooFewLevels as error:
                    sides.append(Side(value, side, None, str(error)))
    thresholds = [t for side in sides for t in _thresholds(side, sizes)]
    thresholds.sort(key=lambda t: (t.standard, t.dprime))
    warnings = [f"No function {s.name}: {s.problem}." for s in sides if s.problem]
    warnings += [
        f"{side.name.capitalize()}: {text}"
        for side in sides
        if side.fit and not side.problem
        for text in side.fit.warnings
    ]
    areas = _areas(standards, sides, np.random.default_rng(options.seed))
    return DiscriminationResult(standards, sides, thresholds, areas, warnings, options.axis_label)


def _thresholds(side: Side, sizes: list[float]) -> list[DiscriminationThreshold]:
    found = []
    for i, size in enumerate(sizes):
        estimate = (
            side.fit.thresholds[i].estimate if side.fit else Estimate(None, reason=side.problem)
        )
        distances = np.array([estimate.value, *estimate.ci[:: side.sign]], float)
        reason = estimate.reason
        if reason and not side.problem:
            reason = reason.replace("below the lowest level", "inside the smallest distance")
            reason = reason.replace("above the highest level", "beyond the largest distance")
        estimate = replace(Estimate.of(*side.standard + side.sign * distances), reason=reason)
        found.append(DiscriminationThreshold(side.standard, side.sign * size, estimate))
    return found


def _areas(standards: list[float], sides: list[Side], rng: np.random.Generator) -> list[Area]:
    areas = []
    for standard in standards:
        fits = [s.fit for s in sides if s.standard == standard and s.fit and not s.problem]
        # Only the top is checked: 60% may lie inside the smallest distance, but 0 bounds it.
        tops = [level_at(f.curves, unscaled_at(_AREA_TO)) for f in fits]
        if len(fits) < 2:
            areas.append(Estimate.missing("it needs a function on both sides"))
        elif any(top.value is None for top in tops):
            areas.append(Estimate.missing("80% correct lies outside the distances tested"))
        else:
            value = sum(_half_area(f)(f.curves.estimate).item() for f in fits)
            draws = np.sum([f.curves.resampled(_half_area(f), DRAWS, rng) for f in fits], axis=0)
            areas.append(from_draws(value, draws))
    largest = max((area.value for area in areas if area.value), default=1.0)
    shares = [
        replace(Estimate.of(*np.array([a.value, *a.ci], float) / largest), reason=a.reason)
        for a in areas
    ]
    return list(map(Area, standards, areas, shares))


def _half_area(result: PsychometricResult) -> Reading:
    """∫ distance(p) dp over the span, by Gauss–Legendre quadrature."""
    model, half = result.curves.model, (_AREA_TO - _AREA_FROM) / 2
    nodes, weights = np.polynomial.legendre.leggauss(4)

    def reading(at: Any) -> NDArray:
        p = (_AREA_FROM + half * (1 + nodes))[:, None, None]
        distance = model.sigmoid.to_level(model.position(unscaled_at(p)(at), at))
        return half * (weights[:, None, None] * distance).sum(0)

    return reading
