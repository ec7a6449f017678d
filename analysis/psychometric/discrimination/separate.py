"""A function on each side of each standard, as in Aguilar, Wichmann & Maertens (2017)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...inference.checks import POOR_FIT_P
from ...inference.standards import StandardThreshold
from ...results import Estimate, Summary, Table, plain
from ..design import TooFewLevels
from ..difference import DRAWS, from_draws
from ..options import DiscriminationOptions, PsychometricOptions
from ..reference.fit import fit_reference
from ..reference.fitted import Reading, unscaled_at
from ..reference.readings import level_at
from ..reference.result import ReferenceResult
from .charts import STYLES
from .pairs import Pairs
from .result import (
    AREA_NODES,
    AREA_SPAN,
    AREA_WEIGHTS,
    ONE_SIDED,
    OUT_OF_REACH,
    DiscriminationResult,
    with_shares,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Side:
    """The function of the distance from one standard, in one direction."""

    standard: float
    side: str
    """"above" or "below"."""
    fit: ReferenceResult | None
    problem: str | None

    @property
    def sign(self) -> int:
        return 1 if self.side == "above" else -1

    @property
    def name(self) -> str:
        return f"{self.side} {self.standard:g}"

    def level(self, distance: Estimate) -> Estimate:
        distances = np.array([distance.value, *distance.ci[:: self.sign]], float)
        return Estimate.of(*self.standard + self.sign * distances)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SeparateResult(DiscriminationResult):
    sides: list[Side]

    def to_dict(self) -> dict[str, Any]:
        return {"model": "separate", **super().to_dict(), "sides": plain(self.sides)}

    def draw(self, axes: Axes) -> None:
        for side in self.sides:
            if side.fit:
                place = partial(np.polyval, [side.sign, side.standard])
                side.fit.draw(axes, *STYLES[side.sign], place)

    def summary(self) -> Summary:
        fits = {side.name: side.fit for side in self.sides if side.fit and not side.problem}
        tested = {name: f.deviance.p for name, f in fits.items() if f.deviance.p is not None}
        # With a test for each function, one small p is no surprise.
        poor = [name for name, p in tested.items() if p < 5 * POOR_FIT_P / max(5, len(tested))]
        verdict = f"{len(fits)} of {len(self.sides)} functions could be fitted."
        if poor:
            verdict += f" The data depart from the function {', '.join(poor)} by more than chance."
        elif tested:
            verdict += " They describe the data."
        rows = [
            [
                *map(str, (name, f.n_trials, f.width, f.lapse)),
                f"{f.deviance.value:.3g}",
                f"{tested[name]:.2g}" if name in tested else "",
            ]
            for name, f in fits.items()
        ]
        functions = Table("Functions", ["side", "trials", "width", "lapse", "deviance", "p"], rows)
        methods = (
            "Tests above and below each standard were fitted separately, on their distance from "
            "it (Aguilar, Wichmann & Maertens, 2017). Thresholds are where the function, before "
            "lapses, reaches Φ(d′/√2) correct. "
        ) + next((f.methods() for f in fits.values()), "")
        return Summary(
            "2-IFC discrimination",
            self.headline(),
            verdict,
            not poor and len(fits) == len(self.sides),
            [table for table in (*self._tables(), functions) if table.rows],
            methods.strip(),
        )


def fit_separately(
    pairs: Pairs, dprimes: list[float], options: DiscriminationOptions
) -> SeparateResult:
    from pandas import DataFrame

    each: dict[str, Any] = {
        "afc": 2,
        "method": "psignifit",
        "direction": "rising",
        "sigmoid": options.sigmoid or "weibull",
    }
    each |= {"dprimes": dprimes, "percent_correct": (), "axis_label": "Distance from standard"}
    each |= {"diagnostics": options.diagnostics, "seed": options.seed}
    sides = []
    for standard, sign, rows in pairs.sides():
        own, side = pairs[rows], "above" if sign > 0 else "below"
        distance, index = np.unique(np.abs(own.level - standard), return_inverse=True)
        k, n = np.bincount(index, own.n_correct), np.bincount(index, own.n_trials)
        table = DataFrame({"level": distance, "n_correct": k, "n_trials": n})
        try:
            result = fit_reference(table, PsychometricOptions.checked(each))
            sides.append(Side(standard, side, result, result.problem))
        except TooFewLevels as error:
            sides.append(Side(standard, side, None, str(error)))
    thresholds = [t for side in sides for t in _thresholds(side, dprimes)]
    thresholds.sort(key=lambda t: (t.standard, t.dprime))
    warnings = [f"No function {s.name}: {s.problem}." for s in sides if s.problem]
    warnings += [
        f"{side.name.capitalize()}: {text}"
        for side in sides
        if side.fit and not side.problem
        for text in side.fit.warnings
    ]
    if pairs.order.any():
        warnings.append("Separate fits do not allow for a bias towards one interval.")
    rng, areas = np.random.default_rng(options.seed), {}
    for standard in np.unique(pairs.standard).tolist():
        fits = [s.fit for s in sides if s.standard == standard and s.fit and not s.problem]
        areas[standard] = _area(fits, rng)
    return SeparateResult(
        pairs=pairs,
        thresholds=thresholds,
        areas=with_shares(areas),
        warnings=warnings,
        axis_label=options.axis_label,
        sides=sides,
    )


def _thresholds(side: Side, dprimes: list[float]) -> list[StandardThreshold]:
    found = []
    for i, dprime in enumerate(dprimes):
        estimate, median = Estimate(None, reason=side.problem), None
        if side.fit:
            own = side.fit.thresholds[i]
            reason = (own.estimate.reason or "").replace(
                "below the lowest level", "inside the smallest distance"
            )
            reason = reason.replace("above the highest level", "beyond the largest distance")
            estimate = replace(side.level(own.estimate), reason=reason or None)
            median = own.median and side.level(own.median)
        found.append(StandardThreshold(side.standard, side.sign * dprime, estimate, median))
    return found


def _area(fits: list[ReferenceResult], rng: np.random.Generator) -> Estimate:
    if len(fits) < 2:
        return ONE_SIDED
    # Only the top is checked: 60% may lie inside the smallest distance, but 0 bounds it.
    if any(level_at(f.fitted, unscaled_at(AREA_SPAN[1])).value is None for f in fits):
        return OUT_OF_REACH
    value = sum(_half_area(f)(f.fitted.estimate).item() for f in fits)
    draws = np.sum([f.fitted.resampled(_half_area(f), DRAWS, rng) for f in fits], axis=0)
    return from_draws(value, draws)


def _half_area(result: ReferenceResult) -> Reading:
    model, unscaled = result.fitted.model, unscaled_at(AREA_NODES[:, None, None])

    def reading(at: Any) -> NDArray:
        distance = model.sigmoid.to_level(model.position(unscaled(at), at))
        return (AREA_WEIGHTS[:, None, None] * distance).sum(0)

    return reading
