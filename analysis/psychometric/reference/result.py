"""What a fit of psignifit's model returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...inference.checks import POOR_FIT_P
from ...inference.result import estimates_table, interval_bias_in_words, many_lapses
from ...numerics.intervals import ends
from ...results import LAPSE, THRESHOLD, Estimate, Quantity, Summary
from ..result import KINDS, Deviance, PsychometricResult
from .charts import draw_function
from .fitted import FittedFunctions
from .goodness import goodness_of_fit
from .readings import readings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = KINDS | {"lapse": replace(LAPSE, title="λ, the errors at the top")}
_BIAS_METHOD = (
    " A bias towards one presentation was fitted as a shift of d′, and the estimates are those of "
    "the same observer without it."
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ReferenceResult(PsychometricResult):
    lapse: Estimate
    """λ, which counts only the random answers that are wrong."""
    interval_bias: Estimate | None
    medians: dict[str, Estimate | None]
    """Of the estimates that are withheld because the data are weak."""
    loglik: float
    fitted: FittedFunctions
    posterior: FittedFunctions
    """The same as `fitted`, unless that is by maximum likelihood."""
    problem: str | None
    """Why the data describe no function, if they do not."""
    diagnostics: int
    seed: int

    @cached_property
    def deviance(self) -> Deviance:
        simulations = 0 if self.problem else self.diagnostics
        return goodness_of_fit(self.fitted, self.posterior, simulations, self.seed)

    @property
    def estimator(self) -> str:
        if self.method == "ml":
            return "maximum likelihood"
        return "posterior median" if self.fitted.spike[0] else "posterior mode"

    @property
    def n_trials(self) -> int:
        return int(self.fitted.counts.n_trials.sum())

    @property
    def posterior_mean(self) -> dict[str, float] | None:
        """The threshold's mean is taken on the sigmoid's axis, and given in the user's units."""
        if self.method == "ml" or self.threshold.value is None:
            return None
        fitted = self.fitted
        means = fitted.estimate._make((fitted.weight * draws).sum() for draws in fitted.draws)
        names = [name for name in means._fields if getattr(self, name) is not None]
        return {name: float(readings(fitted.model)[name](means)) for name in names}

    def quantities(self) -> list[Quantity]:
        model, main = self.fitted.model, ["threshold"] if self.pse is None else ["pse", "jnd"]
        rows = [
            Quantity(
                _KINDS[name],
                estimate,
                performance=self.threshold_performance if name == "threshold" else None,
                main=name in main,
                median=self.medians[name],
            )
            for name, estimate in self.estimates().items()
            if name in model.free or name not in self.fitted.estimate._fields
        ]
        rows[1:1] = (
            Quantity(THRESHOLD, t.estimate, None, t.performance, dprime=t.dprime, median=t.median)
            for t in self.thresholds
        )
        return self.for_groups(
            rows, self.sigmoid.to_level(self.fitted.counts.position.min()).item()
        )

    def draws(self, name: str, size: int, rng: np.random.Generator) -> NDArray:
        if not self.fitted.weight.size:
            raise InputError("a difference needs the fits' bootstrap draws, and bootstrap was 0")
        return self.fitted.resampled(readings(self.fitted.model)[name], size, rng)

    def draw(
        self,
        axes: Axes,
        colour: str,
        marker: str,
        label: str,
        place: Callable[[NDArray], NDArray] = np.asarray,
    ) -> None:
        threshold = None if self.problem else self.threshold
        draw_function(axes, self.fitted, threshold, colour, marker, label, place)

    def summary(self) -> Summary:
        verdict, fits = self._verdict()
        chance = self.fitted.model.guess if self.pse is None else 0.5
        random = Estimate.of(*ends(self.lapse) / (1 - (chance or 0)))
        if careless := many_lapses(random):
            verdict += f" About {random.value:.0%} of the answers seem to be random."
        sound = not (self.problem or careless or self.threshold.reason)
        return Summary(
            f"Psychometric function ({self.design}, {self.sigmoid.name})",
            self.headline(),
            " ".join([verdict, *interval_bias_in_words(self.interval_bias)]),
            fits and sound,
            [] if self.problem else [estimates_table(self.quantities(), self.n_trials)],
            self.methods(),
            self.deviance.p if sound else None,
        )

    def _verdict(self) -> tuple[str, bool]:
        if self.problem:
            return "These data do not determine a psychometric function.", False
        test = self.deviance
        figures = f"deviance {test.value:.3g} over {test.rows} data points"
        if test.p is None:
            return f"The fit was not tested ({figures}).", True
        figures += f", simulated p = {test.p:.2g}"
        if test.p >= POOR_FIT_P:
            return f"The function describes the data ({figures}).", True
        return (
            f"The data depart from the function by more than chance ({figures}). The observer "
            "may have drifted, or another sigmoid may suit them better."
        ), False

    def methods(self) -> str:
        model = self.fitted.model
        held = [
            f"{name} {estimate.value:.3g}"
            for name, estimate in self.estimates().items()
            if getattr(model, name, None) is not None
        ]
        how = (
            "by Bayesian inference with the beta-binomial model and default priors of psignifit 4 "
            f"(Schütt, Harmeling, Macke & Wichmann, 2016). Estimates are {self.estimator}s, with "
            "equal-tailed 95% credible intervals from the joint posterior."
            if self.method == "psignifit"
            else "by binomial maximum likelihood. Intervals are 95% percentile intervals of "
            f"{self.fitted.weight.size} parametric bootstrap refits."
        )
        return (
            f"A {'falling' if model.falling else 'rising'} {model.sigmoid.name} psychometric "
            f"function ({self.design}) was fitted {how}"
            + (_BIAS_METHOD if "interval_bias" in model.free else "")
            + (f" Held fixed: {', '.join(held)}." if held else "")
        )
