"""What a psychometric fit returns."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from ..drawing import log_axis, series_style
from ..inference.chart import draw_series, label_proportions, predicted
from ..inference.fit import Inference
from ..inference.observer import INTERVAL_BIAS
from ..inference.result import ModelResult
from ..numerics.intervals import TAILS, weighted_quantiles
from ..results import LAPSE, PSE, THRESHOLD, Chart, Estimate, Kind, Quantity, Result, plain
from .design import PsychometricDesign
from .function import GUESS, JND, SLOPE, WIDTH, SigmoidModel, halfway_in_words
from .sigmoids import Sigmoid

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OVERDISPERSION = Kind("overdispersion", "Overdispersion", scale="bounded")
KINDS = {
    kind.name: kind
    for kind in (THRESHOLD, PSE, JND, WIDTH, SLOPE, LAPSE, GUESS, INTERVAL_BIAS, OVERDISPERSION)
}


@dataclass(frozen=True)
class Threshold:
    """The level at a stated performance."""

    performance: str
    estimate: Estimate
    percent_correct: float | None = None
    dprime: float | None = None
    median: Estimate | None = None
    """The posterior median, where the estimate is withheld because the data are weak."""

    def to_dict(self) -> dict[str, Any]:
        asked = {"percent_correct": self.percent_correct, "dprime": self.dprime}
        return {"performance": self.performance, **asked, **self.estimate.to_dict()}


@dataclass(frozen=True)
class Deviance:
    value: float
    rows: int
    """Blocks compared with the function, after any pooling of neighbouring levels."""
    p: float | None
    """The share of simulations that depart from their own fit as much or more."""
    simulations: int


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PsychometricResult(Result):
    """What every `method` gives. Each also has `lapse`, `interval_bias`, `deviance`, `n_trials`,
    `loglik`, `estimator`, `posterior_mean` and `problem`."""

    design: str
    """"2AFC" and so on, "yes/no" or "equal asymptotes"."""
    method: str
    sigmoid: Sigmoid
    falling: bool
    threshold: Estimate
    """The level halfway between the asymptotes, in the user's units."""
    threshold_performance: str
    width: Estimate
    """From 5% to 95% of the way, on the sigmoid's axis: see `width_units`."""
    slope: Estimate
    """dψ/dx at the threshold, per unit of the user's level."""
    guess: Estimate
    overdispersion: Estimate
    pse: Estimate | None
    """The level at which ψ is 0.5. `None` in forced choice, as is `jnd`."""
    jnd: Estimate | None
    """Half the distance between the unscaled 25% and 75% points."""
    thresholds: list[Threshold]
    warnings: list[str]
    axis_label: str
    opposite: PsychometricResult | None = None
    """The fit in the other direction, where the data are flat and no direction was given."""

    @abstractmethod
    def draws(self, name: str, size: int, rng: np.random.Generator) -> NDArray:
        """Of one of `estimates`, with equal weights and in random order."""

    @abstractmethod
    def draw(self, axes: Axes, colour: str, marker: str, label: str) -> None:
        """The proportions, the function with its band, and the threshold."""

    @property
    def log_levels(self) -> bool:
        return self.sigmoid.logarithmic

    @property
    def width_units(self) -> str:
        return "ln level" if self.log_levels else "level"

    def estimates(self) -> dict[str, Estimate]:
        return {name: getattr(self, name) for name in KINDS if getattr(self, name) is not None}

    def to_dict(self) -> dict[str, Any]:
        names = (
            "design method estimator n_trials threshold threshold_performance width width_units "
            "slope lapse guess interval_bias overdispersion pse jnd thresholds posterior_mean "
            "loglik deviance warnings"
        )
        return {
            "sigmoid": self.sigmoid.name,
            "direction": "falling" if self.falling else "rising",
            **{name: plain(getattr(self, name)) for name in names.split()},
        }

    def charts(self) -> list[Chart]:
        caption = (
            "Proportions, with symbol area showing the number of trials; the fitted function with "
            f"its 95% band; and the {'threshold' if self.pse is None else 'PSE'} with its 95% "
            "interval, where the data give them. An open triangle is level 0."
        )
        return [Chart("psychometric", caption, partial(draw_functions, {"": self}))]

    def for_groups(self, found: list[Quantity], lowest: float) -> list[Quantity]:
        """With what a group mean needs to know. `lowest` is the lowest level tested."""
        others = {q.key: q for q in self.opposite.quantities()} if self.opposite else {}
        # The axis of a comparison need have no true zero, as with the steps of a morph.
        positive = lowest >= 0 and self.design != "equal asymptotes"
        return [
            replace(
                q,
                positive=positive and q.kind == THRESHOLD,
                falling=self.falling,
                if_reversed=(other := others.get(q.key)) and (other.median or other.estimate),
            )
            for q in found
        ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class FunctionResult(PsychometricResult, ModelResult):
    """The default fit."""

    estimator = "posterior median"

    @classmethod
    def of(cls, fit: Inference, design: PsychometricDesign, axis_label: str) -> FunctionResult:
        model = fit.model
        assert isinstance(model, SigmoidModel)
        halfway, *others = (q for q in fit.quantities if q.kind == THRESHOLD)
        percents = [*design.percents, *[None] * len(design.dprimes)]
        threshold, held = halfway.estimate, fit.observer.held
        scatter = Estimate.of(*fit.draws.overdispersion)
        remark = f"No threshold: {threshold.reason}." if threshold.value is None else None
        found: dict[str, Any] = {n: fit.estimate(n) for n in ("width", "slope", "pse", "jnd")}
        return cls(
            inference=fit,
            title=f"Psychometric function ({design.name}, {design.sigmoid.name})",
            description=f"A {'falling' if model.falling else 'rising'} {design.sigmoid.name} "
            f"psychometric function ({design.name}) was fitted."
            + f" Held fixed: {', '.join(f'{k} {v:.3g}' for k, v in held.items())}."
            * bool(held),
            design=design.name,
            method="bayes",
            sigmoid=design.sigmoid,
            falling=model.falling,
            threshold=threshold,
            threshold_performance=halfway_in_words(model.alternatives),
            **found,
            guess=fit.estimate("guess") or Estimate(1 / (model.alternatives or np.inf)),
            overdispersion=Estimate(held["overdispersion"])
            if "overdispersion" in held
            else scatter,
            thresholds=[
                Threshold(q.performance or "", q.estimate, percent, q.dprime, q.median)
                for q, percent in zip(others, percents, strict=True)
            ],
            warnings=[*filter(None, [remark]), *fit.remarks, *design.warnings],
            axis_label=axis_label,
        )

    @cached_property
    def _fitted(self) -> NDArray:
        """Each row's probabilities at the posterior's peak."""
        return self.inference.observer.probabilities(self.inference.draws.peak.at.T)[..., 0]

    @property
    def loglik(self) -> float:
        counts = self.inference.observer.answers.counts
        coefficients = gammaln(counts.sum(1) + 1).sum() - gammaln(counts + 1).sum()
        return float(xlogy(counts, self._fitted).sum() + coefficients)

    @property
    def deviance(self) -> Deviance:
        fit, check = self.inference, self.check
        expected = self._fitted * fit.observer.answers.trials[:, None]
        summed = np.column_stack([np.bincount(fit.cells.of_row, each) for each in expected.T])
        value = 2 * float(xlogy(fit.cells.counts, fit.cells.counts / summed).sum())
        return Deviance(value, len(summed), check and check.p, fit.simulations if check else 0)

    @property
    def posterior_mean(self) -> dict[str, float] | None:
        """The threshold's mean is taken on the sigmoid's axis, and given in the user's units."""
        if self.threshold.value is None:
            return None
        fit, names = self.inference, ["threshold", "width", "lapse", "guess", "interval_bias"]
        readings = {each.quantity.name: each for each in fit.readings[::-1]}
        return {name: fit.mean(readings[name]) for name in names if name in readings}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self.inference.to_dict()

    def quantities(self) -> list[Quantity]:
        fit = self.inference
        found = [q for q in fit.quantities if q.name not in fit.observer.held]
        found += [Quantity(OVERDISPERSION, self.overdispersion)]
        return self.for_groups(found, float(fit.model.level(fit.observer.answers.stimuli)[0]))

    def draws(self, name: str, size: int, rng: np.random.Generator) -> NDArray:
        fit = self.inference
        values = fit.values(next(each for each in fit.readings if each.quantity.name == name))
        shares = (np.arange(size) + 0.5) / size
        return rng.permutation(weighted_quantiles(values, fit.draws.weight[None], shares).ravel())

    def draw(self, axes: Axes, colour: str, marker: str, label: str) -> None:
        draw_series(axes, self.inference, colour, marker, label)

    def proportion_at(self, level: float) -> Estimate | None:
        """What the observer would get right at a level, if that lies among those tested."""
        place, tested = self.sigmoid.to_axis(level), self.inference.observer.answers.stimuli
        if self.problem or not tested[np.isfinite(tested)][0] <= place <= tested[-1, 0]:
            return None
        p = predicted(self.inference, np.reshape(place, (1, 1)))[0, 1]
        return Estimate.of(*np.quantile(p, (0.5, *TAILS)))


def draw_functions(results: Mapping[str, PsychometricResult], figure: Figure) -> None:
    """The axes are labelled as the first."""
    axes, first = figure.subplots(), next(iter(results.values()))
    for i, (label, result) in enumerate(results.items()):
        colour, marker = series_style(i).values()
        result.draw(axes, colour, marker, label)
    if first.log_levels:
        log_axis(axes)
    axes.set_xlabel(first.axis_label)
    alternatives = int(first.design.removesuffix("AFC")) if first.pse is None else None
    label_proportions(axes, alternatives, "“yes”" if first.design == "yes/no" else "judged more")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper right" if first.falling else "lower right")
