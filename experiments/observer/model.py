"""The model observer: Gaussian sensory effects around a scale, and a rule for each task.

Every method gives response probabilities and broadcasts over arrays, so one simulated trial and
a study of thousands of sessions use the same code.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, PositiveFloat, model_validator
from scipy.special import expit, ndtr, owens_t

from ...analysis.indecision.model import judgment_probabilities, psychophysical_function
from ...analysis.sdt.conversions import proportion_correct_from_dprime
from ..config.settings import Settings
from .cues import SlantCues


class PowerScale(Settings):
    """ψ = (level / top) ^ exponent."""

    kind: Literal["power"] = "power"
    exponent: PositiveFloat = 2.0
    """2 in Aguilar, Wichmann & Maertens (2017)."""
    top: PositiveFloat = 1.0
    """The level at which ψ is 1."""

    def __call__(self, level: ArrayLike) -> NDArray:
        return np.sign(level) * (np.abs(level) / self.top) ** self.exponent


class SigmoidScale(Settings):
    """An S-shaped (logistic) scale from ψ(0) = 0 to ψ(top) = 1."""

    kind: Literal["sigmoid"] = "sigmoid"
    steepness: PositiveFloat = 8.0
    """Logistic units between level 0 and `top`."""
    top: PositiveFloat = 1.0
    """The level at which ψ is 1."""

    def __call__(self, level: ArrayLike) -> NDArray:
        foot = expit(-self.steepness / 2)
        return (expit(self.steepness * (np.divide(level, self.top) - 0.5)) - foot) / (1 - 2 * foot)


class IndecisionScale(Settings):
    """ψ = ln(1 + 2 exp((log10 level − α)/β)), as in García-Pérez & Alcalá-Quintana (2017)."""

    kind: Literal["indecision"] = "indecision"
    alpha: float
    """α, in log10 units: a little under the detection threshold."""
    beta: PositiveFloat
    """β, in log10 units: well above threshold, ψ rises by 1 every β."""

    def __call__(self, level: ArrayLike) -> NDArray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return psychophysical_function(np.log10(level), self.alpha, self.beta)


class TableScale(Settings):
    """Straight lines between given points, and flat beyond them."""

    kind: Literal["table"] = "table"
    points: dict[float, float] = Field(min_length=2)
    """ψ at each level."""

    def __call__(self, level: ArrayLike) -> NDArray:
        levels, values = zip(*sorted(self.points.items()), strict=True)
        return np.interp(np.asarray(level, float), levels, values)


Scale = Annotated[
    PowerScale | SigmoidScale | IndecisionScale | TableScale, Field(discriminator="kind")
]


class Learning(Settings):
    """The sensory SD falls from one of a subject's simulated sessions to the next."""

    final: PositiveFloat
    """The SD after many sessions, as a share of that in the first."""
    sessions: PositiveFloat
    """The time constant of its exponential approach."""


class ModelObserver(Settings):
    """Answers in `demo`, `run --simulate` and `simulate`."""

    scale: Scale = PowerScale(exponent=1)
    """The mean sensory effect ψ of each level. By default, the level itself."""
    sensory_sd: PositiveFloat = 1.0
    """SD of one sensory draw, in units of ψ."""
    sensory_sd_at_top: PositiveFloat | None = None
    """If given, the SD runs in a straight line from `sensory_sd` at ψ = 0 to this at ψ = 1."""
    correlation: float = Field(default=0.0, ge=0, lt=1)
    """ρ between the draws of one triad or quadruple. Other tasks' draws are independent."""
    middle_draws: Literal[1, 2] = 2
    """How often a triad's middle stimulus is drawn. The d′ factor is 2 for two, √6 for one."""
    rule: Literal["signed", "absolute"] = "signed"
    """Whether the two intervals are compared with their signs or without."""
    delta1: float = 0.0
    """δ1, in sensory SDs: below it the difference, second minus first, is judged "first"."""
    delta2: float = 0.0
    """δ2: above it the difference is judged "second". Between the two lies indecision."""
    guess_first: float = Field(default=0.5, ge=0, le=1)
    """How often an undecided observer who has to choose says "first"."""
    when_forced: Literal["guess", "evidence"] = "guess"
    """What an undecided observer does in 2AFC: guess, or go by the weak evidence, with one boundary
    midway between δ1 and δ2, as in signal detection theory."""
    standard_shift: float = 0.0
    """Added to the standard's ψ, which moves the PSE."""
    pse: float = 0.0
    """The linear level that it calls less and more equally often, in `classify`."""
    contributions: dict[str, float] = Field(default={})
    """In `mlcm`, `scale` is the effect of the first dimension. This gives, by path, what the whole
    range of another adds to ψ."""
    interaction: float = 0.0
    """In `mlcm`, what all dimensions at their highest levels add to ψ beyond their sum."""
    criterion_shift: float = 0.0
    """Added, in sensory SDs, to the criteria of yes/no and rating tasks."""
    lapse: float = Field(default=0.0, ge=0, le=1)
    """Share of trials answered with a random key."""
    learning: Learning | None = None
    slant_cues: SlantCues | None = None
    response_time_ms: PositiveFloat = 600.0
    """Median time to answer, before the next two are added."""
    response_time_slope_ms: float = 0.0
    """Added for each unit of the linear level, as for each item in a search."""
    decision_time_ms: float = Field(default=0.0, ge=0)
    """Added in full where two answers are equally likely, and less as one becomes certain."""
    confidence_sd: float = Field(default=0.0, ge=0)
    """Noise, in sensory SDs, that is added to the evidence before a `scale` question is answered.
    With none, meta-d′ equals d′."""
    further_accuracy: float = Field(default=0.8, ge=0, le=1)
    """How often it is right in a further question that has keys and a `correct` answer."""

    @model_validator(mode="after")
    def _boundaries_in_order(self) -> Self:
        if self.delta1 > self.delta2:
            raise ValueError("delta1 is the lower boundary; make it at most delta2")
        return self

    def above(self, base_level: float) -> ModelObserver:
        """The same observer, for levels that are increments on a pedestal."""
        if not base_level:
            return self
        return self.model_copy(update={"scale": partial(_raised, self.scale, base_level)})

    def after(self, sessions: int) -> ModelObserver:
        """The same observer, with the practice of so many earlier sessions."""
        if not self.learning:
            return self
        final = self.learning.final
        share = final + (1 - final) * math.exp(-sessions / self.learning.sessions)
        at_top = self.sensory_sd_at_top and share * self.sensory_sd_at_top
        sds = {"sensory_sd": share * self.sensory_sd, "sensory_sd_at_top": at_top}
        return self.model_copy(update=sds)

    def around(self, standard: float) -> Self:
        """With a level's distance from the standard's as its effect."""
        return self.model_copy(update={"scale": partial(_distance, self.scale, standard)})

    def sd(self, level: ArrayLike) -> NDArray:
        at_top = self.sensory_sd_at_top or self.sensory_sd
        return self.sensory_sd + (at_top - self.sensory_sd) * np.clip(self.scale(level), 0, 1)

    def dprime(self, standard: ArrayLike, level: ArrayLike, shift: float = 0.0) -> NDArray:
        """The distance between two levels' sensory effects, in their root-mean-square SD."""
        sd = np.sqrt((self.sd(standard) ** 2 + self.sd(level) ** 2) / 2)
        return (self.scale(level) - self.scale(standard) - shift) / sd

    def p_second_pair(self, shown: ArrayLike) -> NDArray:
        """P(the second pair differs more), for triads or quadruples on the last axis."""
        levels = np.asarray(shown, float)
        triad = levels.shape[-1] == 3
        if triad:
            levels = levels[..., [0, 1, 1, 2]]
        correlation = np.full((4, 4), self.correlation)
        np.fill_diagonal(correlation, 1)
        if triad and self.middle_draws == 1:
            correlation[1:3, 1:3] = 1
        # Each interval runs from its lower level to its higher one.
        first = np.sign(levels[..., [1]] - levels[..., [0]]) * [-1, 1, 0, 0]
        second = np.sign(levels[..., [3]] - levels[..., [2]]) * [0, 0, -1, 1]
        mean, sd = self.scale(levels), self.sd(levels)

        def covariance(a: NDArray, b: NDArray) -> NDArray:
            return ((a * sd) @ correlation * (b * sd)).sum(-1)

        difference, total = second - first, second + first
        difference_sd = np.sqrt(covariance(difference, difference))
        z = (difference * mean).sum(-1) / difference_sd
        if self.rule == "signed":
            return self._lapsing(ndtr(z), 2)
        # |second| > |first| exactly when their difference and their sum have one sign.
        total_sd = np.sqrt(covariance(total, total))
        rho = covariance(difference, total) / (difference_sd * total_sd)
        return self._lapsing(_p_same_sign(z, (total * mean).sum(-1) / total_sd, rho), 2)

    def p_two_presentations(
        self, standard: ArrayLike, level: ArrayLike, test_position: ArrayLike, answers: str
    ) -> NDArray:
        """Response probabilities on the last axis.

        They are (first, second) for "2afc", (first, undecided, second) for "ternary" and
        (same, different) for "same-different". In detection the standard is the blank's level.
        """
        dprime = self.dprime(standard, level, self.standard_shift)
        mean = np.where(np.equal(test_position, 1), -dprime, dprime)
        reports = {
            "ternary": np.eye(3),
            "2afc": [[1, 0], [self.guess_first, 1 - self.guess_first], [0, 1]],
            "same-different": [[0, 1], [1, 0], [0, 1]],
        }[answers]
        boundaries = self.delta1, self.delta2
        if answers == "2afc" and self.when_forced == "evidence":
            boundaries = (sum(boundaries) / 2,) * 2
        p = judgment_probabilities(mean, *boundaries) @ reports
        return self._lapsing(p, p.shape[-1])

    def p_one_presentation(self, blank: float, level: ArrayLike, criteria: ArrayLike) -> NDArray:
        """Probabilities of each rating (or of no, yes) on the last axis.

        `criteria` rise along their last axis, in SDs above the blank's mean sensory effect.
        """
        cuts = self.scale(blank) + np.add(criteria, self.criterion_shift) * self.sd(blank)
        below = ndtr((cuts - self.scale(level)[..., None]) / self.sd(level)[..., None])
        p = np.diff(below, prepend=0, append=1)
        return self._lapsing(p, p.shape[-1])

    def p_more(self, level: ArrayLike) -> NDArray:
        """The chance that one sensory draw exceeds the mean effect of `pse`."""
        return self._lapsing(ndtr((self.scale(level) - self.scale(self.pse)) / self.sd(level)), 2)

    def p_less_undecided_more(self, level: float) -> NDArray:
        """The draw is undecided from δ1 to δ2 SDs above the mean effect of `pse`."""
        evidence = (self.scale(level) - self.scale(self.pse)) / self.sd(level)
        below = ndtr(np.array([self.delta1, self.delta2]) - evidence)
        return self._lapsing(np.diff(below, prepend=0, append=1), 3)

    def p_first_has_more(self, effects: NDArray, levels: NDArray) -> float:
        """Of two stimuli with these mean sensory effects, and the noise of these levels."""
        return float(self._lapsing(ndtr((effects[0] - effects[1]) / np.hypot(*self.sd(levels))), 2))

    def p_correct_choice(self, level: ArrayLike, alternatives: int) -> NDArray:
        """The chance that the draw for the one shown is the greatest. The others' mean is 0."""
        dprime = self.scale(level) / self.sd(level)
        return self._lapsing(proportion_correct_from_dprime(dprime, alternatives), alternatives)

    def _lapsing(self, p: NDArray, responses: int) -> NDArray:
        return (1 - self.lapse) * p + self.lapse / responses


def _raised(scale: Scale, base_level: float, level: ArrayLike) -> NDArray:
    return scale(np.add(level, base_level))


def _p_same_sign(h: NDArray, k: NDArray, rho: NDArray) -> NDArray:
    """P(XY > 0) for unit normals with means h and k and correlation rho (Owen, 1956)."""
    h, k = (np.where(mean == 0, 1e-12, mean) for mean in (h, k))
    root = np.sqrt(1 - rho**2)
    tails = owens_t(h, (k - rho * h) / (h * root)) + owens_t(k, (h - rho * k) / (k * root))
    return np.clip((h * k > 0) - 2 * tails, 0, 1)


def _distance(scale: Callable[[ArrayLike], NDArray], standard: float, level: ArrayLike) -> NDArray:
    return np.abs(scale(level) - scale(standard))
