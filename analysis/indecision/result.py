"""What a fit of the indecision model returns."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..results import LEVEL, PSE, THRESHOLD, Chart, Estimate, Kind, Quantity, Result, Summary, plain
from .choice import Choice, ErrorRule, RatioTest
from .estimates import AtStandard
from .goodness import Goodness
from .likelihood import ALPHA, SHIFT, SLOPE, Design
from .space import LIMITS, ErrorModel, Space
from .table import Data

_ALPHA, _BETA = Kind("alpha", "α", LEVEL), Kind("beta", "β", LEVEL)
DELTA1, DELTA2 = Kind("delta1", "δ1"), Kind("delta2", "δ2")
DL = Kind("dl", "DL", LEVEL)
_DPRIME_AT_84 = 2**0.5 * NormalDist().inv_cdf(0.84)


@dataclass(frozen=True, repr=False, eq=False)
class IndecisionResult(Result):
    alpha: Estimate
    beta: Estimate
    threshold: Estimate
    by_standard: list[AtStandard]
    error_rates: dict[str, float | None]
    bounds_reached: list[str]
    goodness: Goodness
    equal_functions: RatioTest
    decisional_bias: RatioTest
    warnings: list[str]
    obstacle: str | None
    """Why nothing could be estimated, if so."""
    error_rule: ErrorRule
    choice: Choice
    space: Space
    data: Data
    axis_label: str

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
        design = Design(fitted.format, rescaled, fitted.standards, rows, fitted.error_cap)
        return (design.latent if latent else design.probabilities)(self.choice.best.theta[None])[0]

    def optimum(self) -> dict[str, Any]:
        """Where the search ended, identifiable or not: for redrawing the fit, not for reporting."""
        data, best = self.data, self.choice.best
        delta1, delta2 = data.design.boundaries(best.theta)
        return {
            "alpha": float(data.level(best.theta[ALPHA])) if best.curved else None,
            "beta": data.span / float(best.theta[SLOPE]),
            "pse_shift": data.span * float(best.theta[SHIFT]),
            "delta1": delta1.tolist(),
            "delta2": delta2.tolist(),
            "confusion": data.design.confusion(best.theta[None])[0].tolist(),
        }

    def _bounds(self) -> dict[str, Any]:
        bounds = {name: np.array(ends) for name, ends in (LIMITS | dict(self.space.bounds)).items()}
        levels = {name: self.data.level(bounds[name]) for name in ("alpha", "pse")}
        scaled = {"beta": bounds["beta"] * self.data.span}
        return bounds | levels | scaled | {"epsilon": [0.0, self.data.design.error_cap]}

    def to_dict(self) -> dict[str, Any]:
        best = self.choice.best
        singles = ("pse", "dl", "delta1", "delta2", "anchor", "test_at_standard")
        compared = [
            {
                "error_model": each.errors,
                "parameters": each.parameters,
                "minus2_loglik": each.value,
                "bic": each.bic(self.trials),
            }
            for each in self.choice.compared
        ]
        return plain(
            {
                "method": "indecision",
                "format": self.data.design.format,
                "joint": self.joint,
                "detection": self.data.standards == [None],
                "standard": None if self.joint else self.data.standards[0],
                "free_pse": self.space.free_pse,
                "never_undecided": self.space.never_undecided,
                "shape": "curved" if best.curved else "linear",
                "errors": self.error_rule,
                "error_model": self.error_model,
                "trials": self.trials,
                "parameters": best.parameters,
                "minus2_loglik": self.minus2_loglik,
                "bic": self.bic,
                "bic_nonzero_cells": self.bic_nonzero_cells,
                "alpha": self.alpha,
                "beta": self.beta,
                "threshold": self.threshold,
                **{name: self._single(name) for name in singles},
                "by_standard": self.by_standard,
                "error_rates": self.error_rates,
                "goodness_of_fit": self.goodness,
                "tests": {
                    "equal_functions": self.equal_functions,
                    "decisional_bias": self.decisional_bias,
                },
                "bounds": self._bounds(),
                "bounds_reached": self.bounds_reached,
                "error_models_compared": compared,
                "optimum": self.optimum(),
                "warnings": self.warnings,
            }
        )

    def quantities(self) -> list[Quantity]:
        listed = [Quantity(_BETA, self.beta, None if self.joint else self.data.standards[0])]
        if self.joint or self.data.standards[0] is None:
            threshold = Quantity(
                THRESHOLD,
                self.threshold,
                None,
                "84% test over blank",
                dprime=_DPRIME_AT_84,
                main=True,
            )
            listed = [threshold, Quantity(_ALPHA, self.alpha), *listed]
        for each in self.by_standard:
            if each.standard is not None:
                listed.append(
                    Quantity(DL, each.dl, each.standard, "75% test over standard", main=True)
                )
            if self.space.free_pse:
                listed.append(Quantity(PSE, each.pse, each.standard, main=True))
            listed.append(Quantity(DELTA1, each.delta1, each.standard))
            listed.append(Quantity(DELTA2, each.delta2, each.standard))
        return listed

    def summary(self) -> Summary:
        from .summary import summarise

        return summarise(self)

    def charts(self) -> list[Chart]:
        from .charts import charts

        return charts(self)
