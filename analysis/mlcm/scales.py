"""The fitted models of conjoint measurement, and the tests between them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..inference.scaling import NO_LAPSES
from ..results import Estimate, Kind, Quantity
from .model import CONTRIBUTION, direction
from .options import MlcmOptions
from .pairs import ConjointPairs

SCALE = Kind("additive_scale", "Additive scale")
SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Fitted:
    values: NDArray
    """The dimensions' scales end to end, or each stimulus's value, with decision noise 1."""
    se: NDArray
    loglik: float
    """At the maximum, or at the posterior's mode."""
    free: int
    n_parameters: int
    """The free values, and any habits of the observer."""
    ci: NDArray | None = None
    lapse: Estimate = NO_LAPSES
    separated: bool = False
    """Whether the likelihood without lapses has no maximum."""
    separated_draws: int = 0


@dataclass(frozen=True)
class ModelComparison:
    statistic: float
    """χ² under the smaller model."""
    df: int
    p: float

    @classmethod
    def of(cls, statistic: float, df: int, spread: float = 1) -> ModelComparison:
        """`spread` is the statistic's variance over that of χ², for Satterthwaite's correction."""
        statistic = max(float(statistic), 0)
        return cls(
            statistic, int(df), float(chdtrc(df / spread, statistic / spread)) if df else 1.0
        )


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Scales:
    pairs: ConjointPairs
    options: MlcmOptions
    alone: dict[str, Fitted]
    """The independent model of each dimension."""
    additive: Fitted
    full: Fitted | None
    effects: dict[str, ModelComparison]
    """Of the additive model without each dimension."""
    others: ModelComparison
    """Of the main dimension alone, against the additive model."""
    interaction: ModelComparison | None
    """Of the additive model against the full one."""
    unusable: str | None
    """Why nothing counts as measured."""
    contradicted: bool
    """Whether it is then kept out of group means too."""
    bootstrap: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def levels(self) -> dict[str, NDArray]:
        return self.pairs.levels

    @property
    def n_trials(self) -> int:
        return len(self.pairs.response)

    @property
    def main(self) -> str:
        """The dimension that alone explains the answers best."""
        return max(self.alone, key=lambda name: self.alone[name].loglik)

    @property
    def scales(self) -> dict[str, NDArray]:
        """The additive model's: 0 at each dimension's lowest level, with decision noise 1."""
        return self.by_dimension(self.additive.values)

    def doubt(self, name: str) -> str | None:
        """Why this dimension's scale is rough."""
        return self.unusable

    def falling(self) -> list[str]:
        """A warning, unless the judged dimension has settled whether the keys were swapped."""
        settled = (self.options.judged or self.unusable) and not self.contradicted
        if settled or self.pairs.one_key or direction(self.scales[self.main]) >= 0:
            return []
        return [
            f"The scale of {self.main}, which matters most, falls as its level rises. If it "
            "should rise, the keys were swapped: 1 must mean that the first stimulus has more. "
            "Exchange the answers with --map response:0=1 --map response:1=0."
        ]

    def by_dimension(self, values: NDArray) -> dict[str, NDArray]:
        parts = np.split(values, np.cumsum(self.pairs.grid.shape)[:-1])
        return dict(zip(self.levels, parts, strict=True))

    def estimates(self, model: Fitted) -> NDArray:
        """An array of estimates, one for each of the model's values."""
        ends = np.full((len(model.values), 2), np.nan) if model.ci is None else model.ci
        return np.array([Estimate.of(v, *ci) for v, ci in zip(model.values, ends, strict=True)])

    def quantities(self) -> list[Quantity]:
        def read(kind: Kind, estimate: Estimate, part: str, **more: Any) -> Quantity:
            if self.unusable and self.contradicted:
                return Quantity(kind, Estimate.missing(self.unusable), part=part, **more)
            return Quantity(kind, replace(estimate, reason=self.doubt(part)), part=part, **more)

        found = []
        for name, scale in self.by_dimension(self.estimates(self.additive)).items():
            levels = self.levels[name].tolist()
            whole = read(
                CONTRIBUTION, scale[-1], part=name, main=True, span=(levels[0], levels[-1])
            )
            # People truly differ in the sign of a minor dimension.
            tells = self.options.judged is None and name == self.main and not self.unusable
            found.append(replace(whole, reversible=bool(tells and direction(self.scales[name]))))
            found += [
                read(SCALE, estimate, level=level, part=name, span=(levels[0], None))
                for estimate, level in zip(scale, levels, strict=True)
            ]
        return found
