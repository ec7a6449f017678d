"""The fit of one model to all standards and sides."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, xlogy

from ...numerics.refit_test import Check
from ...numerics.sampling import Posterior
from ...results import LAPSE, Estimate, Kind, Quantity, Summary, Table, plain
from ..forced_choice import (
    INTERVAL_BIAS,
    POOR_FIT_P,
    ROUGH_INTERVALS,
    below_chance_overall,
    bias_in_words,
    too_few_trials,
    too_many_lapses,
)
from ..options import DiscriminationOptions
from .model import KNOTS, JointModel
from .pairs import Pairs
from .result import (
    AREA_NODES,
    AREA_WEIGHTS,
    ONE_SIDED,
    OUT_OF_REACH,
    DiscriminationResult,
    DiscriminationThreshold,
    with_shares,
)

_EXPONENT = Kind("exponent", "Exponent of d′ against the distance", scale="log")
# As multiples of a side's largest distance: where a threshold is called extrapolated, where it is
# withheld, and where the end of its interval is the prior's and not the data's.
_EXTRAPOLATED, _WITHHELD, _UNBOUNDED = 1.1, 1.5, 3.0
# In log likelihood, over one rate at all distances. Flat data seldom reach it.
_LEAST_GAIN = 2.0
_CEILING_DPRIME = 2.5


@dataclass(frozen=True, repr=False, eq=False)
class JointResult(DiscriminationResult):
    lapse: Estimate
    """The share of random answers."""
    interval_bias: Estimate | None
    """What the first presentation gains, in d′. `None` unless both orders are in the table."""
    exponent: Estimate
    check: Check | None
    problem: str | None
    """Why the data give no thresholds at all."""
    model: JointModel
    posterior: Posterior

    def to_dict(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name) for name in ("lapse", "interval_bias", "exponent", "check")
        }
        axis = "log" if self.model.logarithmic else "linear"
        return {"model": "joint", "axis": axis, **plain(own), **super().to_dict()}

    @property
    def log_levels(self) -> bool:
        return self.model.logarithmic

    def quantities(self) -> list[Quantity]:
        return [*super().quantities(), *self._shared()]

    def _shared(self) -> list[Quantity]:
        found = {LAPSE: self.lapse, INTERVAL_BIAS: self.interval_bias, _EXPONENT: self.exponent}
        return [Quantity(kind, estimate) for kind, estimate in found.items() if estimate]

    def summary(self) -> Summary:
        fits = self.check is None or self.check.p >= POOR_FIT_P
        main = [t.estimate for t in self.thresholds if abs(t.dprime) == self.main_dprime]
        # A design seldom reaches every threshold, as below a standard that is near 0.
        enough = 2 * sum(each.value is not None for each in main) >= len(main)
        if self.problem:
            verdict = f"No thresholds: {self.problem}."
        elif not enough:
            reason = next(each.reason for each in main if each.value is None)
            verdict = f"Most thresholds were not obtained: {reason}."
        elif self.check is None:
            verdict = "The fit was not tested."
        elif fits:
            verdict = f"The model describes the data (simulated p = {self.check.p:.2g})."
        else:
            verdict = (
                f"The data depart from the model by more than chance (p = {self.check.p:.2g}). "
                "Compare the separate fits: psybooth fit psychometric --discrimination separate."
            )
        careless = too_many_lapses(self.lapse)
        shared = [[each.kind.title, str(each.estimate)] for each in self._shared()]
        observer = Table("The observer", ["quantity", "estimate [95% interval]"], shared)
        return Summary(
            "2-IFC discrimination",
            self.headline(),
            verdict + careless + bias_in_words(self.interval_bias),
            fits and enough and not careless and not self.problem,
            [] if self.problem else [*self._tables(), observer],
            self._methods(),
            self.check.p if self.check and enough and not (careless or self.problem) else None,
        )

    def _methods(self) -> str:
        axis = "logarithm of the level" if self.model.logarithmic else "level"
        bias = " and a bias towards one interval" if self.interval_bias else ""
        return (
            "All standards were fitted together. d′ was a power of the difference between test "
            f"and standard on one smooth scale of the {axis} ({KNOTS} knots), with a gain for each "
            f"standard, and the proportion correct was Φ(d′/√2), allowing for lapses{bias}. "
            "Estimates are posterior medians, with equal-tailed 95% credible intervals."
        )


def fit_jointly(pairs: Pairs, dprimes: list[float], options: DiscriminationOptions) -> JointResult:
    model = JointModel.of(pairs.standard, pairs.level)
    data = model.data(pairs)
    # At the prior's centre a blank's tests are all at ceiling, and a lower peak lies near there.
    peak = data.highest_mode() if model.blank else data.mode()
    posterior = data.posterior(peak)
    at = model.observer(posterior.points)
    lapse, bias, exponent = (
        Estimate.of(*posterior.quantiles(values).ravel())
        for values in (at.lapse, at.bias, at.exponent)
    )
    swapped = below_chance_overall(pairs.n_correct, pairs.n_trials, 2)
    problem = swapped or too_few_trials(pairs.n_trials)
    if not problem and _is_flat(pairs, peak.height[0] + (peak.at**2).sum() / 2):
        problem = (
            f"performance does not clearly change with the distance from the standard, at "
            f"{pairs.n_correct.sum() / pairs.n_trials.sum():.0%} correct overall"
        )
    thresholds, halves = [], {standard: [] for standard in model.standards.tolist()}
    for standard, sign, rows in pairs.sides():
        side = _Side(model, posterior, standard, sign, pairs.level[rows], problem)
        for dprime in dprimes[::sign]:
            estimate, median = side.threshold(dprime)
            unchecked = median if estimate.value is None and not swapped else None
            thresholds.append(DiscriminationThreshold(standard, sign * dprime, estimate, unchecked))
        halves[standard].append(side.half_area())
    areas = {standard: _area(posterior, parts) for standard, parts in halves.items()}
    warnings = []
    if (draws := posterior.effective_draws[0]) < 200:
        warnings.append(ROUGH_INTERVALS.format(draws))
    return JointResult(
        pairs=pairs,
        thresholds=thresholds,
        areas=with_shares(areas),
        warnings=warnings,
        axis_label=options.axis_label,
        lapse=lapse,
        interval_bias=bias if pairs.order.any() else None,
        exponent=exponent,
        check=data.check(peak, pairs.groups(), 1.0, options.diagnostics, options.seed),
        problem=problem,
        model=model,
        posterior=posterior,
    )


def _is_flat(pairs: Pairs, log_likelihood: float) -> bool:
    """With one distance on each side, one rate is what a good design gives, and means nothing."""
    if all(np.ptp(pairs.level[rows]) == 0 for *_, rows in pairs.sides()):
        return False
    order = np.unique(pairs.order, return_inverse=True)[1]
    k, n = np.bincount(order, pairs.n_correct), np.bincount(order, pairs.n_trials)
    return log_likelihood - (xlogy(k, k / n) + xlogy(n - k, 1 - k / n)).sum() < _LEAST_GAIN


@dataclass(frozen=True)
class _Side:
    """Reads the posterior on one side of one standard."""

    model: JointModel
    posterior: Posterior
    standard: float
    sign: int
    tested: NDArray
    problem: str | None

    def distances(self, dprimes: NDArray) -> NDArray:
        standards = np.full(len(dprimes), self.standard)
        return self.model.distances(self.posterior.points, standards, self.sign * dprimes)

    def level(self, distance: NDArray) -> NDArray:
        return self.model.to_level(self.model.to_axis(self.standard) + self.sign * distance)

    def threshold(self, dprime: float) -> tuple[Estimate, Estimate]:
        """The estimate, and the posterior median whatever the data are worth."""
        both = self.posterior.quantiles(self.distances(np.array([dprime, _CEILING_DPRIME])))[:, 0]
        (value, near, far), ceiling = both[:, 0], both[0, 1]
        tested = np.abs(self.model.to_axis(self.tested) - self.model.to_axis(self.standard))
        median = self._estimate(value, near, far)
        # Levels that were never negative, such as slants, may have no meaning there.
        zero, here = self.model.to_axis([0, self.standard])
        room = here - zero if self.sign < 0 and self.model.knots[0] >= zero else np.inf
        if self.problem:
            return Estimate.missing(self.problem), median
        if value > min(room, _WITHHELD * tested.max()) or near > tested.max():
            return Estimate.missing("it lies beyond the largest distance tested"), median
        if ceiling < tested.min() and value < tested.min():
            return Estimate.missing("performance is at ceiling at every distance tested"), median
        bounded = far <= min(room, _UNBOUNDED * tested.max())
        estimate = self._estimate(value, near, far if bounded else np.nan)
        if value > _EXTRAPOLATED * tested.max():
            estimate = replace(estimate, reason="extrapolated beyond the largest distance tested")
        return estimate, median

    def half_area(self) -> NDArray | None:
        """Its draws, if 80% correct was reached."""
        dprimes = np.sqrt(2) * ndtri(AREA_NODES)
        if self.threshold(dprimes[-1])[0].value is None:
            return None
        return AREA_WEIGHTS @ np.abs(self.level(self.distances(dprimes)) - self.standard)

    def _estimate(self, value: float, near: float, far: float) -> Estimate:
        return Estimate.of(*self.level(np.array([value, *(near, far)[:: self.sign]])))


def _area(posterior: Posterior, halves: list[NDArray | None]) -> Estimate:
    if len(halves) < 2:
        return ONE_SIDED
    if halves[0] is None or halves[1] is None:
        return OUT_OF_REACH
    return Estimate.of(*posterior.quantiles(halves[0] + halves[1])[:, 0])
