"""What a conjoint measurement fit returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..results import LAPSE, Chart, Estimate, Kind, Quantity, Result, Summary, plain
from .models import Model, Test
from .options import MlcmOptions
from .pairs import Pairs

SCALE = Kind("additive_scale", "Additive scale")
CONTRIBUTION = Kind("contribution", "Contribution")
_CLEAR_P = 0.01
_MOSTLY = 0.6
"""A scale that falls by less of its whole extent turns back, and so has no one direction."""


@dataclass(frozen=True, repr=False, eq=False)
class MlcmResult(Result):
    pairs: Pairs
    options: MlcmOptions
    alone: dict[str, Model]
    """The independent model of each dimension."""
    additive: Model
    full: Model | None
    guessing: Test
    """Of answers at random, against the additive model."""
    effects: dict[str, Test]
    """Of the additive model without each dimension."""
    others: Test
    """Of the main dimension alone, against the additive model."""
    interaction: Test | None
    """Of the additive model against the full one."""
    split_half: Test
    """Of the additive model against one for each half of the trials."""
    bootstrap: int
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

    @property
    def unusable(self) -> str | None:
        if self.pairs.one_key:
            return "the answer never varied"
        return "the answers cannot be told from guessing" if self.guessing.p > 0.05 else None

    @property
    def judged_falls(self) -> bool:
        """Whether the dimension that was judged clearly falls, which it cannot truly do."""
        name = self.options.judged
        if name is None or self.effects[name].p >= _CLEAR_P:
            return False
        return self._direction(name) < 0

    def _direction(self, name: str) -> int:
        scale = self.scales[name]
        return int(np.sign(scale[-1])) if abs(scale[-1]) > _MOSTLY * np.ptp(scale) else 0

    def by_dimension(self, values: NDArray) -> dict[str, NDArray]:
        parts = np.split(values, np.cumsum(self.pairs.grid.shape)[:-1])
        return dict(zip(self.levels, parts, strict=True))

    def estimates(self, model: Model) -> NDArray:
        """An array of estimates, one for each of the model's values."""
        ends = np.full((len(model.values), 2), np.nan) if model.ci is None else model.ci
        return np.array([Estimate.of(v, *ci) for v, ci in zip(model.values, ends, strict=True)])

    def to_dict(self) -> dict[str, Any]:
        def described(model: Model, key: str, arranged: Any) -> dict[str, Any]:
            size = len(model.peak) - (self.options.method == "ml")
            return {
                key: arranged(model.values),
                f"{key}_se": arranged(model.se),
                f"{key}_ci": None if model.ci is None else arranged(model.ci),
                "lapse": model.lapse,
                "loglik": model.loglik,
                "n_parameters": size,
                "aic": 2 * (size - model.loglik),
                "separated": model.separated,
                "separated_draws": model.separated_draws,
            }

        def on_grid(values: NDArray) -> NDArray:
            return values.reshape(self.pairs.grid.shape + values.shape[1:])

        alone = {name: described(model, "scale", np.asarray) for name, model in self.alone.items()}
        summary = self.summary()
        return plain(
            {
                "method": "mlcm",
                "estimator": "maximum likelihood" if self.options.method == "ml" else "posterior",
                "n_trials": self.n_trials,
                "link": self.options.link,
                "levels": self.levels,
                "lapse": self.additive.lapse,
                "models": {
                    "independent": {"dimension": self.main, **alone[self.main], "each": alone},
                    "additive": described(self.additive, "scales", self.by_dimension),
                    "full": self.full and described(self.full, "scale", on_grid),
                },
                "tests": {
                    "independent_vs_additive": self.others,
                    "additive_vs_full": self.interaction,
                    "without": self.effects,
                },
                "goodness_of_fit": {
                    "verdict": summary.verdict,
                    "trusted": summary.trusted,
                    "split_half": self.split_half,
                },
                "bootstrap": {"draws": self.bootstrap},
                "seed": self.options.seed,
                "warnings": self.warnings,
            }
        )

    def summary(self) -> Summary:
        return import_module("..summary", __name__).summarise(self)

    def charts(self) -> list[Chart]:
        return import_module("..charts", __name__).charts(self)

    def quantities(self) -> list[Quantity]:
        def read(kind: Kind, estimate: Estimate, **more: Any) -> Quantity:
            if self.judged_falls:
                return Quantity(kind, Estimate.missing("the keys seem to be swapped"), **more)
            if not self.unusable:
                return Quantity(kind, estimate, **more)
            # Guessing shows that the scales are nearly flat, but one key shows nothing.
            best = None if self.pairs.one_key else estimate
            return Quantity(kind, Estimate.missing(self.unusable), median=best, **more)

        found = []
        for name, scale in self.by_dimension(self.estimates(self.additive)).items():
            levels = self.levels[name].tolist()
            whole = read(
                CONTRIBUTION, scale[-1], part=name, main=True, span=(levels[0], levels[-1])
            )
            # People truly differ in the sign of a minor dimension.
            tells = self.options.judged is None and name == self.main and self._direction(name)
            found.append(replace(whole, reversible=bool(tells)))
            found += [
                read(SCALE, estimate, level=level, part=name, span=(levels[0], None))
                for estimate, level in zip(scale, levels, strict=True)
            ]
        return (
            found if self.options.method == "ml" else [*found, Quantity(LAPSE, self.additive.lapse)]
        )
