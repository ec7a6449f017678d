"""The difference between two conditions, from their independent posteriors or bootstraps."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numerics.intervals import interval_holding
from ..results import Chart, Estimate, Kind, Quantity, Result, Summary, Table, plain
from .result import KINDS, PsychometricResult, draw_functions

DRAWS = 40_000


@dataclass(frozen=True, repr=False, eq=False)
class DifferenceResult(Result):
    names: tuple[str, str]
    fits: tuple[PsychometricResult, PsychometricResult]
    differences: dict[str, Estimate]
    """First minus second: threshold, width, slope, lapse and, where they apply, PSE and JND."""
    threshold_ratio: Estimate | None
    """First over second, for a sigmoid on a logarithmic axis."""
    p_first_greater: float | None
    """The share of draws in which the first threshold is the greater."""
    warnings: list[str]

    @property
    def threshold(self) -> Estimate:
        return self.differences["threshold"]

    def to_dict(self) -> dict[str, Any]:
        rest = "threshold_ratio", "p_first_greater", "warnings"
        return plain({"names": self.names} | self.differences | {k: getattr(self, k) for k in rest})

    def quantities(self) -> list[Quantity]:
        rows = [
            Quantity(
                Kind(f"{name} difference", f"{KINDS[name].title} difference", KINDS[name].unit),
                estimate,
                main=name == self._main,
            )
            for name, estimate in self.differences.items()
        ]
        if self.threshold_ratio is None:
            return rows
        ratio = Kind("threshold ratio", "Threshold ratio", scale="log")
        return [*rows, Quantity(ratio, self.threshold_ratio, main=True)]

    @property
    def _main(self) -> str:
        return "pse" if self.fits[0].design == "equal asymptotes" else "threshold"

    def summary(self) -> Summary:
        title, main = KINDS[self._main].title, self.differences[self._main]
        low, high = main.ci
        verdict = "The two cannot be compared."
        if low is not None and high is not None:
            verdict = (
                f"These differences are {self.names[0]} minus {self.names[1]}. The interval of the "
                f"{title if title.isupper() else title.lower()} difference "
                f"{'includes' if low <= 0 <= high else 'excludes'} 0."
            )
        rows = [[q.title, str(q.estimate)] for q in self.quantities()]
        label = " − ".join(self.names)
        return Summary(
            "Difference between two psychometric functions",
            f"{title}, {label}: {main}.",
            verdict,
            all(fit.summary().trusted for fit in self.fits),
            [Table(label, ["quantity", "estimate [95% interval]"], rows)],
            f"{self.fits[0].summary().methods} Each condition was fitted alone, and the "
            "intervals of the differences come from pairs of independent draws.",
        )

    def charts(self) -> list[Chart]:
        draw = partial(draw_functions, dict(zip(self.names, self.fits, strict=True)))
        return [Chart("difference", "Both functions, with 95% bands and thresholds.", draw)]


def difference(
    first: PsychometricResult,
    second: PsychometricResult,
    *,
    names: tuple[str, str] = ("first", "second"),
    seed: int = 0,
) -> DifferenceResult:
    """First minus second, for fits of separate trials with one design, sigmoid and method."""
    fits, rng = (first, second), np.random.default_rng(seed)
    kinds = [f"{f.design}, {f.sigmoid.name}, {f.method}" for f in fits]
    if kinds[0] != kinds[1]:
        raise InputError(f"the two fits must be of one kind, not ({kinds[0]}) and ({kinds[1]})")
    if len(set(names)) != 2:
        raise InputError(f"the conditions need two different names, not {names}")
    differences, ratio, p = {}, None, None
    for name in [
        n for n in first.estimates() if n not in ("guess", "interval_bias", "overdispersion")
    ]:
        a, b = (fit.estimates()[name] for fit in fits)
        reason = next(
            (f"{n}: {e.reason}" for n, e in zip(names, (a, b), strict=True) if e.reason), None
        )
        if a.value is None or b.value is None:
            differences[name] = Estimate(None, reason=reason)
            continue
        x, y = (fit.draws(name, DRAWS, rng) for fit in fits)
        differences[name] = replace(from_draws(a.value - b.value, x - y), reason=reason)
        if name == "threshold":
            p = float((x > y).mean())
            if first.log_levels:
                with np.errstate(divide="ignore", invalid="ignore"):
                    ratio = replace(from_draws(a.value / b.value, x / y), reason=reason)
    warnings = [f"{n}: {text}" for n, f in zip(names, fits, strict=True) for text in f.warnings]
    return DifferenceResult(names, fits, differences, ratio, p, warnings)


def from_draws(value: float, draws: NDArray) -> Estimate:
    ends = interval_holding(np.array([value]), draws[None], np.ones((1, len(draws))))
    return Estimate.of(value, *ends[:, 0])
