"""The level at which d′ is 1, from the yes/no trials of one criterion block."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ..numerics.refit_test import Check
from ..numerics.sampling import Posterior
from ..psychometric.design import LOG_ODDS_RISING, trend, turning_point
from ..psychometric.forced_choice import too_few_trials
from ..results import THRESHOLD, Estimate, Kind, Quantity, plain
from .options import SdtOptions
from .transducer import Axis, Transducer
from .trials import Trials

LEAST_LEVELS = 3
_CRITERION = Kind("criterion_above_noise", "Criterion above the noise", "SD", pooled=True)
# More levels are rounded to a grid of this many steps, which keeps a long adaptive run quick.
_MOST_LEVELS = 200
# The test of fit and the chart pool neighbouring levels, to have no more than this.
_MOST_GROUPS = 12
# In log likelihood, over one rate for noise and all signals. Guessing seldom reaches it.
_LEAST_GAIN = 3.0
# As shares of the tested range: how far outside it a threshold is extrapolated, and withheld.
_EXTRAPOLATED, _WITHHELD = 0.1, 0.5


@dataclass(frozen=True, eq=False)
class Answers:
    """The counts have the noise first, and then an entry for each position, in rising order."""

    position: NDArray
    yes: NDArray
    trials: NDArray

    @property
    def groups(self) -> NDArray:
        """A number for each count, which neighbours share if there are many. The noise has 0."""
        signals = self.trials[1:]
        share = (signals.cumsum() - signals / 2) / signals.sum()
        own = np.arange(len(signals)) if len(signals) <= _MOST_GROUPS else share * _MOST_GROUPS // 1
        return np.append(0, 1 + np.unique(own, return_inverse=True)[1])


@dataclass(frozen=True, eq=False)
class DetectionThreshold:
    """Of one criterion block, on one side of the blank. Estimates are posterior medians."""

    criterion_block: str | None
    threshold: Estimate
    unchecked: Estimate | None
    """The posterior median, where the threshold is withheld because the data are weak."""
    criterion: Estimate
    """In SDs above the mean of the noise."""
    lapse: Estimate
    """The share of random answers."""
    check: Check | None
    problem: str | None
    """Why the model does not apply, if it does not."""
    answers: Answers
    model: Transducer
    posterior: Posterior

    @property
    def performance(self) -> str:
        return "d′ 1" if self.model.axis.side > 0 else "d′ 1, below the blank"

    def quantity(self) -> Quantity:
        axis, block = self.model.axis, self.criterion_block
        return Quantity(
            THRESHOLD,
            self.threshold,
            performance=self.performance,
            dprime=float(axis.side),
            part=block and f"block {block}",
            main=True,
            unchecked=self.unchecked,
            falling=self.model.falling != (axis.side < 0),
            positive=axis.blank is not None and axis.blank >= 0 and axis.side > 0,
        )

    def criterion_quantity(self) -> Quantity:
        part = self.criterion_block and f"block {self.criterion_block}"
        return Quantity(_CRITERION, self.criterion, performance=self.performance, part=part)

    def to_dict(self) -> dict[str, Any]:
        names = "criterion_block", "performance", "threshold", "criterion", "lapse", "check"
        return {name: plain(getattr(self, name)) for name in names} | {
            "blank_level": self.model.axis.blank,
            "direction": "falling" if self.model.falling else "rising",
        }


def blank_of(trials: Trials, options: SdtOptions) -> float | None:
    """The level of the noise trials, or `None` if the levels seem to be logarithms."""
    if options.blank_level is not None:
        return options.blank_level
    lowest, stated = np.array(trials.levels, float).min(), trials.noise_level or 0.0
    if not lowest > 0:
        return None
    # Any other value may be a code for "no signal", such as −1 or 999.
    return stated if 0 <= stated < lowest else 0.0


def detection_thresholds(trials: Trials, options: SdtOptions) -> list[DetectionThreshold]:
    """One for each block and each side of the blank that has noise trials and enough levels."""
    blank, levels, found = blank_of(trials, options), np.array(trials.levels, float), []
    side = np.ones(len(levels)) if blank is None else np.sign(levels - blank)
    for i, block in enumerate(trials.blocks):
        yes, n = trials.yes_by_level(i)
        for axis in Axis(blank, 1), Axis(blank, -1):
            own = np.flatnonzero((side == axis.side) & (n[1:] > 0))[:: axis.side]
            if n[0] and len(own) >= LEAST_LEVELS:
                rows = np.append(0, 1 + own)
                answers = _answers(axis.position(levels[own]), yes[rows], n[rows])
                found.append(_fit(block, axis, answers, options))
    return found


def _answers(position: NDArray, yes: NDArray, trials: NDArray) -> Answers:
    if len(position) <= _MOST_LEVELS:
        return Answers(position, yes, trials)
    step = np.ptp(position) / _MOST_LEVELS
    steps, index = np.unique(np.rint((position - position[0]) / step), return_inverse=True)
    row = np.append(0, 1 + index)
    return Answers(position[0] + step * steps, np.bincount(row, yes), np.bincount(row, trials))


def _fit(
    block: str | None, axis: Axis, answers: Answers, options: SdtOptions
) -> DetectionThreshold:
    position, yes, n = answers.position, answers.yes, answers.trials
    fits = []
    for falling in [False, True] if trend(yes[1:], n[1:]) < 0 else [False]:
        model = Transducer(axis, position[0], position[-1], falling)
        data = model.data(position, yes, n)
        peak = data.highest_mode(4)
        posterior = data.posterior(peak)
        evidence = posterior.log_evidence[0] - LOG_ODDS_RISING * falling
        fits.append((evidence, model, data, peak, posterior))
    _, model, data, peak, posterior = max(fits, key=lambda each: each[0])
    at, criterion, lapse = (
        posterior.quantiles(read(posterior.points)).ravel()
        for read in (model.threshold, model.criterion, model.lapse)
    )
    value, *ends = axis.level(at)
    median = Estimate.of(value, *sorted(ends))
    contradiction = _contradiction(axis, answers)
    problem = contradiction or _weakness(answers, peak.height[0] + (peak.at**2).sum() / 2)
    threshold = Estimate.missing(problem) if problem else _within_reach(model, at, median)
    simulations = 0 if problem else options.diagnostics
    return DetectionThreshold(
        criterion_block=block,
        threshold=threshold,
        unchecked=median if threshold.value is None and not contradiction else None,
        criterion=Estimate.missing(problem) if problem else Estimate.of(*criterion),
        lapse=Estimate.missing(problem) if problem else Estimate.of(*lapse),
        check=data.check(peak, answers.groups, 1.0, simulations, options.seed),
        problem=problem,
        answers=answers,
        model=model,
        posterior=posterior,
    )


def _contradiction(axis: Axis, answers: Answers) -> str | None:
    yes, n = answers.yes, answers.trials
    if trend(np.array([yes[0], yes[1:].sum()]), np.array([n[0], n[1:].sum()])) < -3:
        return "the observer said yes less often to these signals than to noise"
    if turn := turning_point(answers.position, yes[1:], n[1:]):
        return (
            f"the hits {'rise and then fall' if turn[1] else 'fall and then rise'}, turning near "
            f"{axis.level(np.array(turn[0])):g}; fit each side alone, or give blank_level"
        )
    return None


def _weakness(answers: Answers, log_likelihood: float) -> str | None:
    yes, n = answers.yes.sum(), answers.trials.sum()
    if few := too_few_trials(answers.trials[1:]):
        return few
    if log_likelihood - xlogy(yes, yes / n) - xlogy(n - yes, 1 - yes / n) < _LEAST_GAIN:
        return "the signals got no clearly higher share of yes than noise did; test easier levels"
    return None


def _within_reach(model: Transducer, at: NDArray, median: Estimate) -> Estimate:
    """`at` has the positions of the median and its interval."""
    value, low, high = (at - model.low) / (model.high - model.low)
    outside = abs(value - 0.5) - 0.5
    where = "below the lowest" if (value < 0.5) == (model.axis.side > 0) else "above the highest"
    if outside > _WITHHELD or low > 1 + _EXTRAPOLATED or high < -_EXTRAPOLATED:
        return Estimate.missing(f"it lies {where} level tested")
    if outside > _EXTRAPOLATED:
        return replace(median, reason=f"extrapolated {where} level tested")
    return median
