"""What a fit of the indecision model returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..inference.fit import Inference
from ..numerics.intervals import ends
from ..results import LAPSE, LEVEL, PSE, THRESHOLD, Estimate, Kind, Quantity, Result, plain
from .choice import Choice, ErrorRule, RatioTest, test_decisional_bias
from .estimates import AtStandard, Key
from .goodness import Goodness
from .likelihood import ALPHA, BEND, FAR_BELOW, SHIFT, SLOPE
from .model import THRESHOLD_EFFECT
from .space import LIMITS, ErrorModel, Space
from .table import Data

_ALPHA, _BETA = Kind("alpha", "α", LEVEL, LEVEL), Kind("beta", "β", LEVEL, "log")
_BETA_IN_LOG10 = replace(_BETA, unit="log10 units")
DELTA1, DELTA2 = Kind("delta1", "δ1", pooled=True), Kind("delta2", "δ2", pooled=True)
DL = Kind("dl", "DL", LEVEL, "log")


@dataclass(frozen=True, repr=False, eq=False)
class IndecisionEstimates(Result):
    """Estimates are on the fitted axis. `quantities` has them in the units that were given."""

    alpha: Estimate
    beta: Estimate
    threshold: Estimate
    by_standard: list[AtStandard]
    lapse: Estimate
    """The share of trials that got a random key."""
    medians: dict[Key, Estimate]
    """The posterior's summary of what is withheld because the data are weak."""
    inference: Inference | None
    """`None` for a fit by maximum likelihood."""
    theta: NDArray
    """The parameters of the curves that are drawn."""
    error_rates: dict[str, float | None]
    bounds_reached: list[str]
    goodness: Goodness
    equal_functions: RatioTest
    untestable: str | None
    """Why the data allow no test of bias or of μt = μs, if so."""
    warnings: list[str]
    obstacle: str | None
    """Why nothing could be estimated, if so."""
    error_rule: ErrorRule
    choice: Choice
    space: Space
    data: Data
    axis_label: str

    @property
    def estimator(self) -> str:
        return "bayes" if self.inference else "ml"

    @cached_property
    def decisional_bias(self) -> RatioTest:
        if self.untestable:
            return RatioTest(reason=self.untestable)
        return test_decisional_bias(self.space, self.data.counts, self.choice.best)

    @property
    def log_levels(self) -> bool:
        return self.data.log10

    @property
    def joint(self) -> bool:
        return len(self.by_standard) > 1

    def _single(self, name: str) -> Estimate:
        if self.joint:
            return Estimate.missing("each standard has its own, under by_standard")
        return getattr(self.by_standard[0], name)

    @property
    def pse(self) -> Estimate:
        return self._single("pse")

    @property
    def dl(self) -> Estimate:
        return self._single("dl")

    @property
    def delta1(self) -> Estimate:
        return self._single("delta1")

    @property
    def delta2(self) -> Estimate:
        return self._single("delta2")

    @property
    def minus2_loglik(self) -> float:
        return self.choice.best.value

    @property
    def error_model(self) -> ErrorModel:
        return self.choice.best.errors

    @property
    def shape(self) -> str:
        """Of μ in the maximum-likelihood fit."""
        best = self.choice.best
        if best.curved and self.data.design.free_bend:
            return "compressive" if best.theta[BEND] > 0 else "expansive"
        return "curved" if best.curved else "linear"

    @property
    def trials(self) -> int:
        return int(self.data.counts.sum())

    @property
    def bic(self) -> float:
        """With n the number of trials."""
        return self.choice.best.bic(self.trials)

    @property
    def bic_nonzero_cells(self) -> float:
        """With n the number of cells that hold a response, as the paper's routine has it."""
        return self.choice.best.bic(int(np.count_nonzero(self.data.counts)))

    def probabilities(self, levels: ArrayLike, at: int = 0, latent: bool = False) -> NDArray:
        """Fitted probabilities by (test position, response, level), for `by_standard[at]`.

        With `latent`, those of the judgments F, U and S, before any are misreported.
        """
        fitted = self.data.design
        rescaled = np.tile((np.ravel(levels) - self.data.origin) / self.data.span, (2, 1))
        rows = np.full(rescaled.shape, at)
        design = replace(fitted, levels=rescaled, standard_of_row=rows)
        return (design.latent if latent else design.probabilities)(self.theta[None])[0]

    def optimum(self) -> dict[str, Any]:
        """The raw parameters, identifiable or not: for redrawing the fit, not for reporting."""
        data, theta = self.data, self.theta
        delta1, delta2 = data.design.boundaries(theta)
        free_bend = data.design.free_bend
        has_alpha = theta[ALPHA] > FAR_BELOW and not free_bend
        curvature = data.design.curvature(theta[BEND])[0] / data.span if free_bend else None
        return {
            "alpha": float(data.level(theta[ALPHA])) if has_alpha else None,
            "curvature": None if curvature is None else float(curvature),
            "beta": abs(data.span) / float(theta[SLOPE]),
            "pse_shift": data.span * float(theta[SHIFT]),
            "delta1": delta1.tolist(),
            "delta2": delta2.tolist(),
            "confusion": data.design.confusion(theta[None])[0].tolist(),
        }

    def _bounds(self) -> dict[str, Any]:
        bounds = {name: np.array(ends) for name, ends in (LIMITS | dict(self.space.bounds)).items()}
        levels = {name: self.data.level(bounds[name]) for name in ("alpha", "pse")}
        scaled = {"beta": bounds["beta"] * abs(self.data.span)}
        return bounds | levels | scaled | {"epsilon": [0.0, self.data.design.error_cap]}

    def to_dict(self) -> dict[str, Any]:
        best = self.choice.best
        singles = ("pse", "dl", "delta1", "delta2", "anchor", "test_at_standard")
        compared = [
            {"error_model": each.errors, "parameters": each.parameters}
            | {"minus2_loglik": each.value, "bic": each.bic(self.trials)}
            for each in self.choice.compared
        ]
        names = (
            "estimator joint shape error_model trials minus2_loglik bic bic_nonzero_cells alpha "
            "beta threshold by_standard lapse error_rates bounds_reached warnings"
        )
        design = {
            "method": "indecision",
            "direction": "falling" if self.data.span < 0 else "rising",
            "log10": self.log_levels,
            "format": self.data.design.format,
            "detection": self.data.standards == [None],
            "standard": None if self.joint else self.data.standards[0],
            "free_pse": self.space.free_pse,
            "never_undecided": self.space.never_undecided,
            "errors": self.error_rule,
            "parameters": best.parameters,
        }
        details = {
            "previous_bias": self.inference and self.inference.estimate("previous_bias"),
            "checks": self.inference.checks if self.inference else {},
            "goodness_of_fit": self.goodness,
            "tests": {name: getattr(self, name) for name in ("equal_functions", "decisional_bias")},
            "bounds": self._bounds(),
            "error_models_compared": compared,
            "optimum": self.optimum(),
        }
        own = {name: self._single(name) for name in singles}
        return plain(design | own | {name: getattr(self, name) for name in names.split()} | details)

    def as_given(self, estimate: Estimate, above: Estimate | None = None) -> Estimate:
        """A level, or a distance `above` one, in the units in which the levels were given."""
        if not self.log_levels:
            return estimate
        if above and above.value is None:
            return replace(above, ci=(None, None))
        linear = 10 ** ends(estimate).clip(max=300)
        linear = (linear - 1) * 10**above.value if above and above.value is not None else linear
        return replace(Estimate.of(*linear), reason=estimate.reason)

    def level_as_given(self, level: float | None) -> float | None:
        return float(f"{10**level:.12g}") if self.log_levels and level is not None else level

    def quantities(self) -> list[Quantity]:
        def read(kind: Kind, at: int, performance: str | None = None, **more: Any) -> Quantity:
            each = self.by_standard[at]
            found = getattr(each if hasattr(each, kind.name) else self, kind.name)
            both = found, self.medians.get((kind.name, at))
            if kind.unit == LEVEL and kind.name != "beta":
                # Without a PSE, the standard is the nearest thing to one.
                start = each.pse if each.pse.value is not None else Estimate(each.standard)
                both = [e and self.as_given(e, start if kind == DL else None) for e in both]
            own = kind.name in ("pse", "dl", "delta1", "delta2") or not self.joint
            level = self.level_as_given(each.standard) if own else None
            more["positive"] = kind == THRESHOLD and self.data.level([0, 1]).min() >= 0
            more["falling"] = self.data.span < 0
            return Quantity(kind, both[0] or found, level, performance, median=both[1], **more)

        listed = [read(_BETA_IN_LOG10 if self.log_levels else _BETA, 0)]
        if (detection := self.data.standards[0] is None) or self.joint:
            threshold = read(
                THRESHOLD, 0, "84% test over blank", dprime=THRESHOLD_EFFECT, main=detection
            )
            listed = [threshold, read(_ALPHA, 0), *listed]
        for at, each in enumerate(self.by_standard):
            if each.standard is not None:
                listed.append(read(DL, at, "75% test over standard", main=True))
            if self.space.free_pse:
                listed.append(read(PSE, at, main=True))
            listed += [read(DELTA1, at), read(DELTA2, at)]
        return listed + [Quantity(LAPSE, self.lapse)] * (self.lapse.value is not None)
