"""What the plain fit of a difference scale returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...inference.standards import threshold_table
from ...numerics.binomial import log_likelihood
from ...numerics.links import LINKS
from ...plotting import BLACK, SKY
from ...results import Chart, Quantity, Summary, plain
from .. import charts, summary
from ..bayes import PosteriorResult, fit_posterior
from ..posterior import ScalePosterior
from ..result import MldsResult
from ..thresholds import Readout
from .diagnostics import Diagnostics
from .refits import LapseRefit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FALSE_ALARMS = 0.03
"""Over all the simulated checks. A report has other checks too, and all share 10%."""
_INTERVALS = {"bca": "BCa", "percentile": "percentile"}
_CHECKS = {
    "runs": ("Runs test", "{:.0f} sign changes"),
    "envelope": ("Residual envelope", "{:.1%} of residuals outside"),
    "deviance": ("Deviance over repeated stimuli", "{:.1f}"),
    "six_point": ("Six-point test", "log-likelihood {:.1f}"),
    "split_half": ("First against second half", "likelihood ratio {:.1f}"),
    "one_end": ("Preference for one end", "weighted residual {:.0f}"),
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PlainResult(MldsResult):
    weak: bool = False
    """Whether it is unusable only because the answers say too little."""
    lapse_refit: LapseRefit | None = None
    diagnostics: Diagnostics | None = None
    bootstrap: int = 0
    separated_draws: int = 0

    @property
    def estimator(self) -> str:
        return "firth" if self.separated else "maximum likelihood"

    @cached_property
    def _default(self) -> PosteriorResult:
        options = self.options.model_copy(update={"diagnostics": 0, "no_power_scale": True})
        return fit_posterior(self.judgments, options)

    @property
    def posterior(self) -> ScalePosterior | None:
        return None if self.unusable else self._default.posterior

    @property
    def loglik(self) -> float:
        data, link = self.judgments, LINKS[self.link]
        return float(log_likelihood(data.design.eta(self.scale), data.chosen, data.trials, link))

    def threshold_ends(self, readout: Readout) -> NDArray:
        return readout.wald_intervals(self.scale[None], self.covariance[None], self.escape[None])[0]

    def quantities(self) -> list[Quantity]:
        """A group mean needs a guesser's small scale, which only the posterior gives."""
        others = self._default.quantities() if self.weak else []
        best = {q.key: q.median or q.estimate for q in others}
        return [replace(q, median=best.get(q.key, q.median)) for q in super().quantities()]

    def to_dict(self) -> dict[str, Any]:
        found, more = super().to_dict(), {"lapse_refit": self.lapse_refit}
        if checked := self.diagnostics:
            names = "simulations", "six_point_conditions", "half_scales"
            more |= checked.checks | {name: getattr(checked, name) for name in names}
        found["goodness_of_fit"] |= plain(more)
        found["bootstrap"] = {
            "draws": self.bootstrap,
            "separated_draws": self.separated_draws,
            "interval": self.options.scale_interval,
        }
        return found | {"threshold_interval": self.options.threshold_interval}

    def summary(self) -> Summary:
        failed, lapses, rows = self.verdict.failed, self.lapse_refit, []
        checks = self.diagnostics.checks if self.diagnostics else {}

        def p_value(name: str, p: float | None) -> str:
            return "" if p is None else f"{p:.2g}{' (fails)' * (name in failed)}"

        for name, (label, pattern) in _CHECKS.items():
            if check := checks.get(name):
                rows.append([label, pattern.format(check.statistic), p_value(name, check.p)])
        if lapses:
            rates = f"γ = {lapses.guess:.3f}, λ = {lapses.lapse:.3f}"
            rows.append(["Guesses and lapses", rates, p_value("lapses", lapses.p)])
        how = "inverting a Wald band on the spline's rise that allows for corners between levels"
        if self.bootstrap and (name := _INTERVALS.get(self.options.threshold_interval)):
            how = f"the {name} method, with samples that had no threshold censored"
        # Over all the checks, by Bonferroni's bound, if only they reject the model.
        rejected = failed and set(failed) <= set(checks)
        p = len(checks) * min(check.p for check in checks.values()) if rejected else None
        found = summary.summarise(self, rows, self._methods(), how, p)
        if not (lapses and lapses.thresholds and "lapses" in failed):
            return found
        title = "Thresholds after the refit with guesses and lapses"
        return replace(found, tables=[*found.tables, threshold_table(title, lapses.thresholds)])

    def _methods(self) -> str:
        text = "by maximum likelihood."
        if self.separated:
            text = "by Firth's penalised likelihood, as the data were separated."
        if self.bootstrap:
            apart = f", {self.separated_draws:,} of them separated" * bool(self.separated_draws)
            text += (
                f" Its 95% intervals are {_INTERVALS[self.options.scale_interval]} intervals from "
                f"{self.bootstrap:,} parametric bootstrap samples{apart}."
            )
        if self.diagnostics:
            text += (
                f" Goodness of fit was judged against {self.diagnostics.simulations:,} refitted "
                f"simulations, at {FALSE_ALARMS:.0%} over all checks (Bonferroni)."
            )
        return text

    def charts(self) -> list[Chart]:
        found = charts.charts(self, "Firth's estimate" if self.separated else "Maximum likelihood")
        if not self.diagnostics:
            return found
        caption = (
            "Left: sorted deviance residuals within the pointwise 95% envelope of refitted "
            "simulations. Right: their sign changes; too few would mean a systematic misfit."
        )
        found.append(Chart("diagnostics", caption, partial(_residuals, self.diagnostics), (7, 3)))
        other = None
        if (lapses := self.lapse_refit) and lapses.scale is not None:
            other = f"With γ = {lapses.guess:.3f}, λ = {lapses.lapse:.3f}", lapses.scale
        return found + charts.refits(self, self.diagnostics.half_scales, other)


def _residuals(diagnostics: Diagnostics, figure: Figure) -> None:
    envelope, runs = diagnostics.envelope, diagnostics.checks["runs"]
    left = figure.add_subplot(121, xlabel="Deviance residual", ylabel="Cumulative share of trials")
    left.fill_betweenx(
        envelope.quantile, envelope.low, envelope.high, color=SKY, linewidth=0, label="Simulated"
    )
    left.plot(envelope.observed, envelope.quantile, color=BLACK, linewidth=1, label="Observed")
    left.legend(loc="upper left")
    right = figure.add_subplot(122, xlabel="Sign changes", ylabel="Simulations")
    # The sequence mostly starts with one answer and ends with the other, so most counts are odd.
    low, high = diagnostics.simulated_runs.min(), diagnostics.simulated_runs.max()
    width = 2 * max(1, (high - low) // 40)
    edges = np.arange(low - 0.5, high + width, width)
    right.stairs(np.histogram(diagnostics.simulated_runs, edges)[0], edges, fill=True, color=SKY)
    right.axvline(runs.statistic, color=BLACK, linewidth=1)
    right.set_title(f"Observed {runs.statistic:.0f}, p = {runs.p:.2g}")
