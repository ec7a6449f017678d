"""What a fit of the indecision model returns."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any

import numpy as np

from ..results import LEVEL, PSE, THRESHOLD, Kind, Quantity, Result, Summary, plain
from .fitted import Fitted
from .space import LIMITS
from .summary import summarise

_ALPHA, _BETA = Kind("alpha", "α", LEVEL), Kind("beta", "β", LEVEL)
DELTA1, DELTA2 = Kind("delta1", "δ1"), Kind("delta2", "δ2")
DL = Kind("dl", "DL", LEVEL)
_DPRIME_AT_84 = 2**0.5 * NormalDist().inv_cdf(0.84)


class IndecisionResult(Fitted, Result):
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
        return summarise(self)
