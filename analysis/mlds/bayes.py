"""The default fit of a difference scale, by the inference engine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inference import result as engine
from ..inference.checks import OVERALL
from ..inference.fit import Inference, infer
from ..inference.patterns import SWAPPED
from ..inference.scaling import best_loglik, most_lapses
from ..numerics.links import LINKS
from ..results import Chart, Estimate, Quantity, Summary, plain
from . import charts, summary
from .judgments import Judgments
from .model import PowerModel
from .options import MldsOptions
from .posterior import ScalePosterior
from .result import HOW_TO_SWAP, FittedPowerScale, MldsResult, Verdict
from .thresholds import Readout

_BAND_DRAWS, _SIMULATIONS = 1000, 500


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PosteriorResult(MldsResult):
    sampled: ScalePosterior

    @property
    def estimator(self) -> str:
        return "posterior"

    @property
    def inference(self) -> Inference:
        return self.sampled.inference

    @property
    def posterior(self) -> ScalePosterior | None:
        return None if self.unusable else self.sampled

    @property
    def lapse(self) -> Estimate:
        return self.inference.estimate("lapse") or Estimate(0.0)

    @property
    def loglik(self) -> float:
        return best_loglik(self.inference.draws)

    def threshold_ends(self, readout: Readout) -> NDArray:
        model = self.sampled.model
        draws = model.values(self.inference.draws.typical(_BAND_DRAWS)[: model.size]).T
        return readout.posterior_intervals(self.scale, draws, self.sampled.corners)

    @cached_property
    def half_scales(self) -> NDArray | None:
        """Of the first and second half of the trials, if their order is known."""
        draws, model = self.inference.draws, self.sampled.model
        if (late := (answers := draws.observer.answers).late) is None or self.unusable:
            return None
        halves = (replace(answers, counts=counts) for counts in (answers.counts - late, late))
        each = (
            replace(draws.likelihood, observer=replace(draws.observer, answers=h)) for h in halves
        )
        return model.values(
            np.vstack([one.peak(draws.peak.at).at for one in each]).T[: model.size]
        ).T

    def quantities(self) -> list[Quantity]:
        return super().quantities() + self.inference.habits

    def possible_lapses(self) -> list[Estimate]:
        return [] if self.unusable else [most_lapses(self.inference)]

    def to_dict(self) -> dict[str, Any]:
        found, fit = super().to_dict(), self.inference
        found["goodness_of_fit"] |= plain(
            {
                "simulations": fit.simulations if fit.checks else 0,
                "deviance": fit.checks.get("stimuli"),
                "split_half": fit.checks.get("time"),
                "one_end": fit.checks.get("balance"),
                "half_scales": self.half_scales,
            }
        )
        return found | fit.to_dict() | {"aic": 2 * (fit.observer.size - self.loglik)}

    def summary(self) -> Summary:
        fit = self.inference
        habits = [[q.title, str(q.estimate), ""] for q in fit.habits]
        checks = [[f"Check: {name}", "", f"{check.p:.2g}"] for name, check in fit.checks.items()]
        smoothed = " and a smoothness prior whose strength was estimated" * (
            not self.sampled.model.wavy
        )
        return summary.summarise(
            self,
            [] if fit.contradiction else habits + checks,
            f"under a weak prior on its size{smoothed}. {engine.methods(fit)}",
            "inverting a credible band on the spline's rise that allows for corners between levels",
            None if engine.why_unmeasured(fit) else fit.misfit_p,
        )

    def charts(self) -> list[Chart]:
        found = charts.charts(self, "Posterior median")
        if self.inference.checks:
            found.append(charts.predictions(self.inference))
        return found + charts.refits(self, self.half_scales)


def fit_posterior(judgments: Judgments, options: MldsOptions) -> PosteriorResult:
    simulations = _SIMULATIONS if options.diagnostics is None else options.diagnostics
    sampled = ScalePosterior.of(judgments, LINKS[options.link], simulations, options.seed)
    fit, top = sampled.inference, sampled.model.top
    if top != -1 and not fit.problem:
        fit = replace(fit, remarks=[*fit.remarks, _turn_in_words(sampled)])
        sampled = replace(sampled, inference=fit)
    failed = (
        [] if fit.fits else [min(set(fit.checks) - {OVERALL}, key=lambda n: (fit.checks[n].p, n))]
    )
    verdict = Verdict(engine.verdict(fit), fit.fits and not engine.why_unmeasured(fit), failed)
    warnings = [] if verdict.trusted else [verdict.text]
    if fit.contradiction and SWAPPED in fit.contradiction:
        warnings = [f"{verdict.text} {HOW_TO_SWAP}"]
    power = not (fit.problem or options.no_power_scale or top != -1)
    result = PosteriorResult(
        judgments=judgments,
        options=options,
        sampled=sampled,
        scale=sampled.estimate,
        top=top,
        covariance=np.cov(sampled.scale.T, aweights=sampled.weight, ddof=0),
        escape=sampled.escape,
        spline=sampled.spline,
        unusable=fit.problem,
        contradicted=bool(fit.contradiction),
        size_doubt=fit.quantities[0].estimate.reason,
        scale_ci=sampled.ends[1:].T,
        normalised_ci=None if fit.problem else fit.draws.quantiles(sampled.shape.T)[1:].T,
        power=_power_scale(judgments, sampled) if power else None,
        verdict=verdict,
        warnings=warnings,
    )
    return replace(result, thresholds=result.read(options.standards, options.dprimes))


def _turn_in_words(sampled: ScalePosterior) -> str:
    way = "rises and then falls" if sampled.model.sign > 0 else "falls and then rises"
    return (
        f"The scale {way}, turning near {sampled.spline.levels[sampled.model.top]:g}. That can be "
        "true perception. σ and the normalised scale refer to that level, and not to the last."
    )


def _power_scale(judgments: Judgments, free: ScalePosterior) -> FittedPowerScale:
    fit = infer(PowerModel(judgments.levels, free.model.link), judgments.answers)
    exponent, sigma = (q.estimate for q in fit.quantities[:2])
    rival = best_loglik(free.inference.draws), len(judgments.levels)
    return FittedPowerScale.against(*rival, exponent, sigma, best_loglik(fit.draws))
