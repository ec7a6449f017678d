"""What a psychometric fit returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..numerics.intervals import ends
from ..results import (
    LAPSE,
    LEVEL,
    PSE,
    THRESHOLD,
    Estimate,
    Kind,
    Notes,
    Quantity,
    Result,
    Summary,
    Table,
    plain,
)
from .fitted import FittedFunctions
from .forced_choice import INTERVAL_BIAS, POOR_FIT_P, bias_in_words, too_many_lapses
from .goodness import Deviance, goodness_of_fit
from .readings import Threshold, median_of, readings

_BIAS_METHOD = (
    " A bias towards one presentation was fitted as a shift of d′, and the estimates are those of "
    "the same observer without it."
)
KINDS = {
    "threshold": THRESHOLD,
    "pse": PSE,
    "jnd": Kind("jnd", "JND", LEVEL, "log"),
    "width": Kind("width", "Width", scale="log"),
    "slope": Kind("slope", "Slope"),
    "lapse": LAPSE,
    "guess": Kind("guess", "Guess rate", scale="bounded"),
    "interval_bias": INTERVAL_BIAS,
    "overdispersion": Kind("overdispersion", "Overdispersion", scale="bounded"),
}


@dataclass(frozen=True, repr=False, eq=False)
class PsychometricResult(Result):
    design: str
    """"2AFC" and so on, "yes/no" or "equal asymptotes"."""
    method: str
    threshold: Estimate
    """The level halfway between the asymptotes, in the user's units."""
    width: Estimate
    """From 5% to 95% of the way, on the sigmoid's axis: see `width_units`."""
    slope: Estimate
    """dψ/dx at the threshold, per unit of the user's level."""
    lapse: Estimate
    guess: Estimate
    interval_bias: Estimate | None
    """What the first presentation gains, in d′. `None` unless both orders are in the table."""
    overdispersion: Estimate
    pse: Estimate | None
    """The level at which ψ is 0.5. `None` in forced choice, as is `jnd`."""
    jnd: Estimate | None
    """Half the distance between the unscaled 25% and 75% points."""
    thresholds: list[Threshold]
    unchecked: dict[str, Estimate | None]
    """Posterior medians of the estimates that are withheld because the data are weak."""
    loglik: float
    warnings: list[str]
    fitted: FittedFunctions
    posterior: FittedFunctions
    """The same as `fitted`, unless that is by maximum likelihood."""
    problem: str | None
    """Why the data describe no function, if they do not."""
    diagnostics: int
    seed: int
    axis_label: str
    opposite: PsychometricResult | None = None
    """The fit in the other direction, where the data are flat and no direction was given."""

    @cached_property
    def deviance(self) -> Deviance:
        simulations = 0 if self.problem else self.diagnostics
        return goodness_of_fit(self.fitted, self.posterior, simulations, self.seed)

    @property
    def log_levels(self) -> bool:
        return self.fitted.model.sigmoid.logarithmic

    @property
    def width_units(self) -> str:
        return "ln level" if self.log_levels else "level"

    @property
    def estimator(self) -> str:
        if self.method == "ml":
            return "maximum likelihood"
        return "posterior median" if self.fitted.spike[0] else "posterior mode"

    @property
    def n_trials(self) -> int:
        return int(self.fitted.counts.n_trials.sum())

    @property
    def threshold_performance(self) -> str:
        """The performance at `threshold`, before lapses."""
        if self.design.endswith("AFC"):
            return f"{50 * (1 + (self.fitted.model.guess or 0)):.3g}% correct before lapses"
        return "halfway between the asymptotes"

    @property
    def posterior_mean(self) -> dict[str, float] | None:
        """The threshold's mean is taken on the sigmoid's axis, and given in the user's units."""
        if self.method != "bayes" or self.threshold.value is None:
            return None
        fitted = self.fitted
        means = fitted.estimate._make((fitted.weight * draws).sum() for draws in fitted.draws)
        names = [name for name in means._fields if getattr(self, name) is not None]
        return {name: float(readings(fitted.model)[name](means)) for name in names}

    def estimates(self) -> dict[str, Estimate]:
        return {name: getattr(self, name) for name in KINDS if getattr(self, name) is not None}

    def to_dict(self) -> dict[str, Any]:
        model = self.fitted.model
        names = (
            "design method estimator n_trials threshold threshold_performance width width_units "
            "slope lapse guess interval_bias overdispersion pse jnd thresholds posterior_mean "
            "loglik deviance warnings"
        )
        return {
            "sigmoid": model.sigmoid.name,
            "direction": "falling" if model.falling else "rising",
            **{name: plain(getattr(self, name)) for name in names.split()},
        }

    @property
    def _main(self) -> list[str]:
        return ["threshold"] if self.pse is None else ["pse", "jnd"]

    @cached_property
    def _for_comparing(self) -> dict[str, Estimate | None]:
        """psignifit's priors allow for many lapses and much scatter, in each condition anew."""
        if self.method != "bayes" or self.problem:
            return {}
        read = readings(self.fitted.model)
        return {name: median_of(self.fitted.if_usual, read[name]) for name in self._main}

    def quantities(self) -> list[Quantity]:
        free = self.fitted.model.free
        rows = [
            Quantity(
                KINDS[name],
                estimate,
                performance=self.threshold_performance if name == "threshold" else None,
                main=name in self._main,
                unchecked=self.unchecked[name],
                for_comparing=self._for_comparing.get(name),
            )
            for name, estimate in self.estimates().items()
            if name in free or name not in self.fitted.estimate._fields
        ]
        extra = [
            Quantity(
                THRESHOLD, t.estimate, None, t.performance, dprime=t.dprime, unchecked=t.unchecked
            )
            for t in self.thresholds
        ]
        others = {q.key: q for q in self.opposite.quantities()} if self.opposite else {}
        return [self._for_groups(q, others.get(q.key)) for q in rows[:1] + extra + rows[1:]]

    def _for_groups(self, q: Quantity, opposite: Quantity | None) -> Quantity:
        model = self.fitted.model
        lowest = float(model.sigmoid.to_level(self.fitted.counts.position.min()))
        return replace(
            q,
            # The axis of a comparison need have no true zero, as with the steps of a morph.
            positive=q.kind == THRESHOLD and lowest >= 0 and not model.equal_asymptotes,
            falling=model.falling,
            if_reversed=opposite and (opposite.unchecked or opposite.estimate),
        )

    def summary(self) -> Summary:
        notes, names = Notes(), {"width": f"Width ({self.width_units})"}
        rows = [
            [names.get(q.name, q.title), q.performance or "", notes.cell(q.estimate)]
            for q in self.quantities()
        ]
        header = ["quantity", "performance", "estimate [95% interval]"]
        table = Table(f"Estimates from {self.n_trials} trials", header, rows, notes.lines())
        verdict, fits = self._verdict()
        careless = too_many_lapses(self._random_answers())
        verdict += careless + bias_in_words(self.interval_bias)
        return Summary(
            f"Psychometric function ({self.design}, {self.fitted.model.sigmoid.name})",
            self.headline(),
            verdict,
            fits and not careless and self.threshold.reason is None,
            [] if self.problem else [table],
            self.methods(),
            None if self.problem or careless or self.threshold.reason else self.deviance.p,
        )

    def _random_answers(self) -> Estimate:
        """λ counts only the random answers that are wrong."""
        chance = self.fitted.model.guess if self.design.endswith("AFC") else 0.5
        return Estimate.of(*ends(self.lapse) / (1 - (chance or 0)))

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
            if self.method == "bayes"
            else "by binomial maximum likelihood. Intervals are 95% percentile intervals of "
            f"{self.fitted.weight.size} parametric bootstrap refits."
        )
        return (
            f"A {'falling' if model.falling else 'rising'} {model.sigmoid.name} psychometric "
            f"function ({self.design}) was fitted {how}"
            + (_BIAS_METHOD if "interval_bias" in model.free else "")
            + (f" Held fixed: {', '.join(held)}." if held else "")
        )
