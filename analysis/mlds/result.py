"""What an MLDS fit returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numerics.binomial import log_likelihood
from ..numerics.lapses import NO_LAPSES
from ..numerics.links import LINKS
from ..results import (
    LAPSE,
    THRESHOLD,
    AsCurve,
    Chart,
    Estimate,
    Kind,
    Quantity,
    Result,
    Summary,
    plain,
)
from .diagnostics import Diagnostics
from .judgments import Judgments
from .options import MldsOptions
from .posterior import ScalePosterior, sample_scale
from .request import Threshold, ThresholdRequest
from .spline import Spline

SIGMA = Kind("sigma", "σ", scale="log")
SCALE = Kind("scale", "Scale ψ")
SCALE_NORMALISED = Kind("scale_normalised", "Normalised scale", curve=AsCurve())
SCALE_DPRIME = Kind("scale_dprime", "Scale (d′)", curve=AsCurve())
EXPONENT = Kind("power_exponent", "Power exponent", scale="log")
_NO_POWER_P = 0.01


@dataclass(frozen=True)
class PowerScale:
    """ψ ∝ level ^ exponent."""

    exponent: Estimate
    sigma: Estimate
    loglik: float
    p: float | None
    """Of the likelihood-ratio test against the free scale: small if a power does not fit."""


@dataclass(frozen=True)
class LapseRefit:
    """P = γ + (1 − γ − λ) F(η)."""

    guess: float
    lapse: float
    loglik: float
    p: float | None
    """Of the likelihood-ratio test of γ = λ = 0; `None` with too few trials for it to hold."""
    scale: NDArray | None
    """`None` if the errors explain so much that the scale has no finite estimate."""
    thresholds: list[Threshold] | None


@dataclass(frozen=True)
class Verdict:
    text: str
    trusted: bool
    failed: list[str]
    """The names of the checks that reject the model."""


UNCHECKED = Verdict("Goodness of fit was not checked.", True, [])


@dataclass(frozen=True, repr=False, eq=False)
class MldsResult(Result):
    judgments: Judgments
    options: MldsOptions
    scale: NDArray
    """ψ at each level: the first is 0, and the decision noise is 1."""
    covariance: NDArray
    escape: NDArray
    """A direction in which the plain likelihood rises for ever; zeros if it has a maximum."""
    spline: Spline
    unusable: str | None
    """Why nothing is derived from this scale, if it is flat, falls, or ignores the task."""
    sampled: ScalePosterior | None = None
    """The posterior, if the estimate comes from it."""
    unchecked: MldsResult | None = None
    """For group means: the posterior's scale, where the answers cannot be told from guessing."""
    lapse: Estimate = NO_LAPSES
    """The share of answers that are random."""
    scale_ci: NDArray | None = None
    """Low and high for each level, infinite where unbounded."""
    normalised_ci: NDArray | None = None
    thresholds: list[Threshold] | None = None
    """`None` unless the link is probit."""
    power: PowerScale | None = None
    lapse_refit: LapseRefit | None = None
    diagnostics: Diagnostics | None = None
    verdict: Verdict = UNCHECKED
    bootstrap: int = 0
    separated_draws: int = 0
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def posterior(self) -> ScalePosterior | None:
        """Weighted draws of the scale and the lapse rate, whichever method made the estimate."""
        if self.sampled or self.unusable:
            return None if self.unusable else self.sampled
        return sample_scale(self.judgments, LINKS[self.link], self.spline, self.scale)

    @property
    def link(self) -> str:
        return self.options.link

    @property
    def factor(self) -> float:
        return self.options.factor

    @property
    def axis_label(self) -> str:
        return self.options.axis_label

    @property
    def estimator(self) -> str:
        return "posterior" if self.sampled else "firth" if self.separated else "maximum likelihood"

    @property
    def loglik(self) -> float:
        data, link = self.judgments, LINKS[self.link].with_lapses(self.lapse.value or 0)
        return float(log_likelihood(data.design.eta(self.scale), data.chosen, data.trials, link))

    @property
    def misclassified(self) -> float:
        data = self.judgments
        wrong = np.where(data.design.eta(self.scale) > 0, data.trials - data.chosen, data.chosen)
        return float(wrong.sum() / self.n_trials)

    @property
    def levels(self) -> NDArray:
        return self.judgments.levels

    @property
    def n_trials(self) -> int:
        return len(self.judgments.row)

    @property
    def separated(self) -> bool:
        """True if there is no maximum-likelihood scale."""
        return bool(self.escape.any())

    @property
    def scale_se(self) -> NDArray:
        return np.sqrt(np.diag(self.covariance))

    @property
    def scale_dprime(self) -> NDArray | None:
        return self.factor * self.scale if self.link == "probit" else None

    @property
    def scale_normalised(self) -> NDArray | None:
        return None if self.unusable else self.scale / self.scale[-1]

    @property
    def sigma(self) -> float | None:
        """The decision noise on the normalised scale: twice a model observer's sensory SD."""
        return self.sigma_estimate.value

    @property
    def sigma_estimate(self) -> Estimate:
        if self.unusable:
            return Estimate.missing(self.unusable)
        if self.scale_ci is None:
            return Estimate.of(1 / self.scale[-1])
        with np.errstate(divide="ignore"):
            return Estimate.of(1 / self.scale[-1], *1 / self.scale_ci[-1, ::-1].clip(0))

    @property
    def deviance_explained(self) -> float:
        return 1 + self.loglik / (self.n_trials * np.log(2))

    def thresholds_at(
        self, standards: Sequence[float], dprimes: Sequence[float] = (0.5, 1, 2)
    ) -> list[Threshold]:
        """More thresholds from the same scale, with intervals by inversion."""
        if self.link != "probit":
            raise InputError(f"thresholds need the probit link, and this scale is {self.link}")
        return self.read(ThresholdRequest.of(self.spline, standards, dprimes, self.factor)) or []

    def read(
        self, request: ThresholdRequest, ends: NDArray | None = None
    ) -> list[Threshold] | None:
        """Thresholds with the intervals `ends`, or else with those by inversion."""
        if self.link != "probit":
            return None
        readout, draws = request.readout(), self.sampled
        if draws:
            ends = readout.posterior_intervals(self.scale, draws.typical, draws.corners)
        elif ends is None:
            ends = readout.wald_intervals(
                self.scale[None], self.covariance[None], self.escape[None]
            )[0]
        return request.read(self.scale, np.asarray(ends), self.unusable)

    def estimates(self, kind: str) -> list[Estimate]:
        """The scale at each level: "scale", "scale_dprime" or "scale_normalised"."""
        values, ends = getattr(self, kind), self.scale_ci
        if values is None:
            return []
        if kind == "scale_normalised":
            ends = self.normalised_ci
        elif kind == "scale_dprime" and ends is not None:
            ends = self.factor * ends
        ends = np.full((len(values), 2), np.nan) if ends is None else ends
        return [Estimate.of(value, *ci) for value, ci in zip(values, ends, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        has_dprime = self.scale_dprime is not None and self.scale_ci is not None
        return plain(
            {
                "method": "mlds",
                "design": self.judgments.kind,
                "n_trials": self.n_trials,
                "link": self.link,
                "estimator": self.estimator,
                "separated": self.separated,
                "levels": self.levels,
                "scale": self.scale,
                "scale_se": self.scale_se,
                "scale_ci": self.scale_ci,
                "scale_normalised": self.scale_normalised,
                "scale_normalised_ci": self.normalised_ci,
                "scale_dprime": self.scale_dprime,
                "scale_dprime_ci": [each.ci for each in self.estimates("scale_dprime")]
                if has_dprime
                else None,
                "factor": self.factor,
                "sigma": self.sigma,
                "sigma_ci": self.sigma_estimate.ci,
                "lapse": self.lapse,
                "loglik": self.loglik,
                "aic": 2 * (len(self.levels) - 1 + bool(self.sampled) - self.loglik),
                "thresholds": self.thresholds,
                "threshold_interval": "inversion"
                if self.sampled
                else self.options.threshold_interval,
                "spline_axis": "log" if self.spline.log else "linear",
                "spline_power": self.spline.power,
                "power": self.power,
                "bootstrap": {
                    "draws": self.bootstrap,
                    "separated_draws": self.separated_draws,
                    "interval": None if self.sampled else self.options.scale_interval,
                },
                "goodness_of_fit": self._goodness_of_fit(),
                "seed": self.options.seed,
                "warnings": self.warnings,
            }
        )

    def _goodness_of_fit(self) -> dict[str, Any]:
        found = self.diagnostics
        checks = found.checks if found else {}
        return {
            "verdict": self.verdict.text,
            "trusted": self.verdict.trusted,
            "failed": self.verdict.failed,
            "misclassified": self.misclassified,
            "deviance_explained": self.deviance_explained,
            "simulations": found.simulations if found else 0,
            **{
                name: checks.get(name)
                for name in ("runs", "envelope", "deviance", "six_point", "split_half", "one_end")
            },
            "six_point_conditions": found.six_point_conditions if found else None,
            "half_scales": found.half_scales if found else None,
            "lapse_refit": self.lapse_refit,
        }

    def summary(self) -> Summary:
        return import_module("..summary", __name__).summarise(self)

    def charts(self) -> list[Chart]:
        return import_module("..charts", __name__).charts(self)

    def quantities(self) -> list[Quantity]:
        found = self._own_quantities()
        if not self.unchecked:
            return found
        # Such answers show that the scale is small. Its shape would come from the prior alone.
        best = {
            q.key: q.median or q.estimate
            for q in self.unchecked.quantities()
            if q.kind != SCALE_NORMALISED
        }
        return [replace(q, median=best.get(q.key)) for q in found]

    def _own_quantities(self) -> list[Quantity]:
        levels = self.levels.tolist()
        whole, from_lowest = (levels[0], levels[-1]), (levels[0], None)
        found = [Quantity(SIGMA, self.sigma_estimate, main=True, span=whole)]
        spans = {SCALE: from_lowest, SCALE_NORMALISED: whole}
        spans |= {SCALE_DPRIME: from_lowest} if self.link == "probit" else {}
        for kind, span in spans.items():
            estimates = self.estimates(kind.name)
            # A scale from swapped keys must not enter a group's mean.
            if self.unusable:
                estimates = [Estimate.missing(self.unusable)] * len(levels)
            found += [Quantity(kind, *e, span=span) for e in zip(estimates, levels, strict=True)]
        sizes = [abs(each.dprime) for each in self.thresholds or ()]
        main = min(sizes, key=lambda size: abs(np.log(size)), default=None)
        found += [
            Quantity(
                THRESHOLD,
                each.estimate,
                each.standard,
                dprime_label(each.dprime),
                dprime=each.dprime,
                main=abs(each.dprime) == main,
                median=self._beyond_range(each),
                positive=levels[0] >= 0,
            )
            for each in self.thresholds or ()
        ]
        if self.power or (self.unusable and not self.options.no_power_scale):
            exponent = self.power.exponent if self.power else Estimate(None, reason=self.unusable)
            if self.power and self.power.p is not None and self.power.p < _NO_POWER_P:
                exponent = replace(exponent, reason="a power function does not describe this scale")
            # The power is of the distance from 0, or from the lowest level if that is negative.
            found.append(Quantity(EXPONENT, exponent, main=True, span=(min(levels[0], 0), None)))
        return [*found, Quantity(LAPSE, self.lapse)] if self.sampled else found

    def _beyond_range(self, threshold: Threshold) -> Estimate | None:
        """For group means: where a d′ is reached if the scale goes on at its mean slope."""
        end, levels = int(threshold.dprime > 0), self.levels
        inside = levels[0] <= threshold.standard <= levels[-1]
        if self.unusable or threshold.estimate.value is not None or not inside:
            return None
        rise = (
            self.scale[-end]
            - self.spline.basis(self.spline.position([threshold.standard]))[0] @ self.scale
        )
        further = (threshold.dprime / self.factor - rise) / self.scale[-1]
        level = replace(self.spline, power=1).level(end + further)
        return Estimate(float(level), threshold.estimate.ci)


def dprime_label(dprime: float) -> str:
    return f"d′ {dprime:+g}".replace("-", "−")
