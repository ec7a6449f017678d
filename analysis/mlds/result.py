"""What an MLDS fit returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..results import THRESHOLD, Estimate, Kind, Quantity, Result, plain
from .diagnostics import Diagnostics
from .judgments import Judgments
from .request import Threshold, ThresholdRequest
from .spline import Spline
from .thresholds import Rival

SIGMA = Kind("sigma", "σ")
SCALE = Kind("scale", "Scale ψ")
SCALE_NORMALISED = Kind("scale_normalised", "Normalised scale", curve=True)
SCALE_DPRIME = Kind("scale_dprime", "Scale (d′)", curve=True)
EXPONENT = Kind("power_exponent", "Power exponent")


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


@dataclass(frozen=True, repr=False, eq=False)
class MldsResult(Result):
    judgments: Judgments
    link: str
    scale: NDArray
    """ψ at each level: the first is 0, and the decision noise is 1."""
    covariance: NDArray
    escape: NDArray
    """A direction in which the likelihood rises for ever; zeros if it has a maximum."""
    scale_ci: NDArray | None
    """Low and high for each level, infinite where unbounded; `None` with no bootstrap."""
    normalised_ci: NDArray | None
    unusable: str | None
    """Why nothing is derived from this scale, if it is flat, falls, or ignores the task."""
    factor: float
    spline: Spline
    thresholds: list[Threshold] | None
    """`None` unless the link is probit."""
    power: PowerScale | None
    lapse_refit: LapseRefit | None
    rival: Rival | None
    """The scale with guesses and lapses, if the data show any. Threshold intervals allow for it."""
    loglik: float
    misclassified: float
    diagnostics: Diagnostics | None
    verdict: Verdict
    bootstrap: int
    separated_draws: int
    scale_interval: str
    threshold_interval: str
    seed: int
    axis_label: str
    warnings: list[str]

    @property
    def levels(self) -> NDArray:
        return self.judgments.levels

    @property
    def n_trials(self) -> int:
        return len(self.judgments.row)

    @property
    def separated(self) -> bool:
        """True if there is no maximum-likelihood scale, and `scale` is Firth's."""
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
        request = ThresholdRequest.of(self.spline, standards, dprimes, self.factor)
        return request.read(
            self.scale, self.covariance, self.escape, unusable=self.unusable, rival=self.rival
        )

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
                "estimator": "firth" if self.separated else "maximum likelihood",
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
                "loglik": self.loglik,
                "aic": 2 * (len(self.levels) - 1 - self.loglik),
                "thresholds": self.thresholds,
                "threshold_interval": self.threshold_interval,
                "spline_axis": "log" if self.spline.log else "linear",
                "power": self.power,
                "bootstrap": {
                    "draws": self.bootstrap,
                    "separated_draws": self.separated_draws,
                    "interval": self.scale_interval,
                },
                "goodness_of_fit": self._goodness_of_fit(),
                "seed": self.seed,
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
                for name in ("runs", "envelope", "deviance", "six_point", "split_half")
            },
            "six_point_conditions": found.six_point_conditions if found else None,
            "half_scales": found.half_scales if found else None,
            "lapse_refit": self.lapse_refit,
        }

    def quantities(self) -> list[Quantity]:
        found = [Quantity(SIGMA, self.sigma_estimate, main=True)]
        for kind in (SCALE, SCALE_NORMALISED, SCALE_DPRIME):
            estimates = self.estimates(kind.name)
            # A scale from swapped keys must not enter a group's mean.
            if self.unusable:
                estimates = [Estimate.missing(self.unusable)] * len(estimates)
            levels = self.levels.tolist()
            found += [Quantity(kind, *row) for row in zip(estimates, levels, strict=False)]
        found += [
            Quantity(
                THRESHOLD,
                each.estimate,
                each.standard,
                dprime_label(each.dprime),
                dprime=each.dprime,
            )
            for each in self.thresholds or ()
        ]
        return found + ([Quantity(EXPONENT, self.power.exponent, main=True)] if self.power else [])


def dprime_label(dprime: float) -> str:
    return f"d′ {dprime:+g}".replace("-", "−")
