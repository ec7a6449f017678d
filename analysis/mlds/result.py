"""What an MLDS fit returns."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..errors import InputError
from ..inference.scaling import NO_LAPSES
from ..inference.standards import StandardThreshold, dprime_label, main_dprime
from ..results import THRESHOLD, AsCurve, Estimate, Kind, Quantity, Result, plain
from .judgments import Judgments
from .model import EXPONENT, SIGMA
from .options import MldsOptions
from .posterior import ScalePosterior
from .request import ThresholdRequest
from .spline import Spline
from .thresholds import Readout

SCALE = Kind("scale", "Scale ψ")
SCALE_NORMALISED = Kind("scale_normalised", "Normalised scale", curve=AsCurve())
SCALE_DPRIME = Kind("scale_dprime", "Scale (d′)", curve=AsCurve())
HOW_TO_SWAP = (
    "1 must mean that the second pair differs more. To exchange the two answers, refit with --map "
    "response:0=1 --map response:1=0."
)
_NO_POWER_P = 0.01


@dataclass(frozen=True)
class FittedPowerScale:
    """ψ ∝ level ^ exponent."""

    exponent: Estimate
    sigma: Estimate
    loglik: float
    p: float | None
    """Of the likelihood-ratio test against the free scale: small if a power does not fit."""

    @classmethod
    def against(
        cls, free_loglik: float, levels: int, exponent: Estimate, sigma: Estimate, loglik: float
    ) -> FittedPowerScale:
        p = float(chdtrc(levels - 3, max(0, 2 * (free_loglik - loglik)))) if levels > 3 else None
        return cls(exponent, sigma, loglik, p)


@dataclass(frozen=True)
class Verdict:
    text: str
    trusted: bool
    failed: list[str]
    """The names of the checks that reject the model."""


UNCHECKED = Verdict("Goodness of fit was not checked.", True, [])


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MldsResult(Result):
    """What the default fit and the plain one have in common."""

    judgments: Judgments
    options: MldsOptions
    scale: NDArray
    """ψ at each level: the first is 0, and the decision noise is 1."""
    covariance: NDArray
    escape: NDArray
    """A direction in which the plain likelihood rises for ever; zeros if it has a maximum."""
    spline: Spline
    unusable: str | None
    """Why nothing counts as measured, if the scale is flat, falls, or ignores the task."""
    contradicted: bool
    """Whether it is then kept out of group means too."""
    size_doubt: str | None = None
    """Why the scale's size is rough."""
    top: int = -1
    """The level whose value is that size: the last, unless the scale turns back."""
    scale_ci: NDArray | None = None
    """Low and high for each level, infinite where unbounded."""
    normalised_ci: NDArray | None = None
    thresholds: list[StandardThreshold] | None = None
    """`None` unless the link is probit."""
    power: FittedPowerScale | None = None
    verdict: Verdict = UNCHECKED
    warnings: list[str] = field(default_factory=list)

    @property
    @abstractmethod
    def estimator(self) -> str: ...

    @property
    @abstractmethod
    def posterior(self) -> ScalePosterior | None:
        """Weighted draws of the scale and the lapse rate, whichever method made the estimate."""

    @property
    @abstractmethod
    def loglik(self) -> float: ...

    @abstractmethod
    def threshold_ends(self, readout: Readout) -> NDArray:
        """The intervals by inversion, (standards, d′s, 2)."""

    @property
    def lapse(self) -> Estimate:
        """The share of answers that are random."""
        return NO_LAPSES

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
        return None if self.unusable else self.scale / abs(self.scale[self.top])

    @property
    def sigma(self) -> float | None:
        """The decision noise on the normalised scale: twice a model observer's sensory SD."""
        return None if self.unusable else self.sigma_estimate.value

    @property
    def sigma_estimate(self) -> Estimate:
        if self.unusable and self.contradicted:
            return Estimate.missing(self.unusable)
        size = self.scale[self.top]
        ends = [] if self.scale_ci is None else np.sort(np.sign(size) * self.scale_ci[self.top])
        with np.errstate(divide="ignore"):
            found = Estimate.of(1 / abs(size), *1 / np.clip(ends[::-1], 0, None))
        return replace(found, reason=self.size_doubt)

    @property
    def deviance_explained(self) -> float:
        return 1 + self.loglik / (self.n_trials * np.log(2))

    def thresholds_at(
        self, standards: Sequence[float], dprimes: Sequence[float] = (0.5, 1, 2)
    ) -> list[StandardThreshold]:
        """More thresholds from the same scale, with intervals by inversion."""
        if self.link != "probit":
            raise InputError(f"thresholds need the probit link, and this scale is {self.link}")
        return self.read(standards, dprimes) or []

    def read(
        self,
        standards: Sequence[float] | None,
        dprimes: Sequence[float],
        ends: NDArray | None = None,
    ) -> list[StandardThreshold] | None:
        """Thresholds with the intervals `ends`, or else with those by inversion."""
        request = ThresholdRequest.of(self.spline, standards, dprimes, self.factor)
        if self.link != "probit":
            return None
        ends = self.threshold_ends(request.readout()) if ends is None else ends
        withheld = self.unusable if self.contradicted else None
        return request.read(self.scale, ends, withheld, self.unusable)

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
        names = (
            "n_trials link estimator separated levels scale scale_se scale_ci scale_normalised "
            "scale_dprime factor sigma lapse loglik thresholds power warnings"
        )
        has_dprime = self.scale_dprime is not None and self.scale_ci is not None
        derived = {
            "scale_normalised_ci": self.normalised_ci,
            "scale_dprime_ci": self.factor * np.asarray(self.scale_ci) if has_dprime else None,
            "sigma_ci": (None, None) if self.unusable else self.sigma_estimate.ci,
            "aic": 2 * (len(self.levels) - 1 - self.loglik),
            "threshold_interval": "inversion",
            "spline_axis": "log" if self.spline.log else "linear",
            "spline_power": self.spline.power,
            "bootstrap": {"draws": 0, "separated_draws": 0, "interval": None},
            "goodness_of_fit": self._goodness_of_fit(),
            "seed": self.options.seed,
        }
        own = {name: getattr(self, name) for name in names.split()}
        return plain({"method": "mlds", "design": self.judgments.kind} | own | derived)

    def _goodness_of_fit(self) -> dict[str, Any]:
        checks = "runs envelope deviance six_point split_half one_end"
        return {
            "verdict": self.verdict.text,
            "trusted": self.verdict.trusted,
            "failed": self.verdict.failed,
            "misclassified": self.misclassified,
            "deviance_explained": self.deviance_explained,
            "simulations": 0,
            **dict.fromkeys(f"{checks} six_point_conditions half_scales lapse_refit".split()),
        }

    def quantities(self) -> list[Quantity]:
        levels = self.levels.tolist()
        whole, from_lowest = (levels[0], levels[-1]), (levels[0], None)
        found = [Quantity(SIGMA, self.sigma_estimate, main=True, span=whole)]
        spans = {SCALE: from_lowest, SCALE_NORMALISED: whole}
        spans |= {SCALE_DPRIME: from_lowest} if self.link == "probit" else {}
        for kind, span in spans.items():
            doubt = None if kind == SCALE_NORMALISED else self.size_doubt
            estimates = [replace(each, reason=doubt) for each in self.estimates(kind.name)]
            # A group's mean takes the small scale of a guesser, but not its shape.
            if self.unusable and (self.contradicted or kind == SCALE_NORMALISED):
                estimates = [Estimate.missing(self.unusable)] * len(levels)
            found += [Quantity(kind, *e, span=span) for e in zip(estimates, levels, strict=True)]
        main = main_dprime(each.dprime for each in self.thresholds or ())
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
        return found

    def _beyond_range(self, threshold: StandardThreshold) -> Estimate | None:
        """For group means: where a d′ is reached if the scale goes on at its mean slope."""
        end, levels = int(threshold.dprime > 0), self.levels
        inside = levels[0] <= threshold.standard <= levels[-1]
        reached = threshold.estimate.value is not None
        if self.contradicted or self.top != -1 or reached or not inside:
            return None
        start = self.spline.basis(self.spline.position([threshold.standard]))[0] @ self.scale
        rise = self.scale[-end] - start
        further = (threshold.dprime / self.factor - rise) / self.scale[-1]
        level = replace(self.spline, power=1).level(end + further)
        return Estimate(float(level), threshold.estimate.ci)
