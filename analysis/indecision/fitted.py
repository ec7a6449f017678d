"""The numbers of one fit, from which its tables and charts are made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..results import Estimate
from .choice import Choice, ErrorRule, RatioTest
from .estimates import AtStandard
from .goodness import Goodness
from .likelihood import ALPHA, SHIFT, SLOPE, Design
from .space import ErrorModel, Space
from .table import Data


@dataclass(frozen=True, repr=False, eq=False)
class Fitted:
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
