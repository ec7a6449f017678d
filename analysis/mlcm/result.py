"""A conjoint measurement result in words, tables and JSON."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..results import Chart, Result, Summary, Table, plain
from .charts import charts
from .scales import SIGNIFICANT, Fitted, Scales


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MlcmResult(Scales, Result):
    """What the default fit and the plain one have in common."""

    def to_dict(self) -> dict[str, Any]:
        def described(model: Fitted, key: str, arranged: Any) -> dict[str, Any]:
            return {
                key: arranged(model.values),
                f"{key}_se": arranged(model.se),
                f"{key}_ci": None if model.ci is None else arranged(model.ci),
                "lapse": model.lapse,
                "loglik": model.loglik,
                "n_parameters": model.n_parameters,
                "aic": 2 * (model.n_parameters - model.loglik),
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
                },
                "bootstrap": {"draws": self.bootstrap},
                "seed": self.options.seed,
                "warnings": self.warnings,
            }
        )

    def charts(self) -> list[Chart]:
        return charts(self)

    @property
    def finding(self) -> str:
        others = [n for n, test in self.effects.items() if n != self.main and test.p < SIGNIFICANT]
        text = f"The answers depend most on {self.main}, and "
        text += (
            f"also on {' and '.join(others)}." if others else "on no other dimension at p < 0.05."
        )
        if self.interaction and self.interaction.p < SIGNIFICANT:
            return f"{text} The dimensions interact, so the additive scales are only averages."
        return f"{text} There is no evidence that the dimensions interact." if self.full else text

    def summarised(
        self, verdict: str, trusted: bool, fitted: str, misfit_p: float | None = None
    ) -> Summary:
        """`fitted` ends the first sentence of the methods."""
        shape = " × ".join(map(str, self.pairs.grid.shape))
        methods = (
            f"Conjoint measurement models (Ho, Landy & Maloney, 2008) of {shape} levels were "
            f"fitted to {self.n_trials:,} paired comparisons with a {self.options.link} link, "
            f"{fitted}"
        )
        title = "Conjoint measurement (MLCM)"
        tables = [_scale_table(self), _model_table(self), _test_table(self)]
        return Summary(title, self.headline(), verdict, trusted, tables, methods, misfit_p)


def _scale_table(result: MlcmResult) -> Table:
    rows = [
        [name, f"{level:g}", estimate.figures]
        for name, scale in result.by_dimension(result.estimates(result.additive)).items()
        for level, estimate in zip(result.levels[name], scale, strict=True)
    ]
    return Table("Additive scales", ["Dimension", "Level", "ψ (noise 1)"], rows)


def _model_table(result: MlcmResult) -> Table:
    models = {f"Independent ({name} alone)": model for name, model in result.alone.items()}
    models |= {"Additive": result.additive} | ({"Full": result.full} if result.full else {})
    header = ["Model", "Free values", "Log-likelihood", "Lapse rate"]
    rows = [[n, str(m.free), f"{m.loglik:.2f}", m.lapse.figures] for n, m in models.items()]
    width = 3 if result.options.method == "ml" else 4
    return Table("Models", header[:width], [row[:width] for row in rows])


def _test_table(result: MlcmResult) -> Table:
    tests = {f"Does {name} matter?": test for name, test in result.effects.items()}
    tests |= {"Do the dimensions interact?": result.interaction} if result.interaction else {}
    rows = [[name, f"{t.statistic:.1f}", str(t.df), f"{t.p:.2g}"] for name, t in tests.items()]
    return Table("Tests", ["Question", "χ²", "df", "p"], rows)
