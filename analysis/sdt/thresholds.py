"""The level at which d′ is 1, from the yes/no trials of one criterion block."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..inference.answers import Answers
from ..inference.fit import Inference, infer
from ..inference.patterns import LOG_ODDS_RISING, trend
from ..numerics.intervals import ends
from ..psychometric.design import LEAST_LEVELS
from ..psychometric.function import WIDTH
from ..psychometric.result import Threshold
from ..results import Estimate, Quantity, plain
from .options import SdtOptions
from .transducer import CRITERION, LogDistance, Transducer
from .trials import Trials
from .yes_no import SPREAD

# More levels are rounded to a grid of this many steps, which keeps a long adaptive run quick.
_MOST_LEVELS = 200


@dataclass(frozen=True)
class YesFunction:
    """P(yes) against the level. It moves with the criterion."""

    threshold: Estimate
    """Halfway from the false-alarm rate to 1."""
    width: Estimate | None
    width_units: str
    guess: Estimate
    """The false-alarm rate, before lapses."""
    thresholds: list[Threshold]


@dataclass(frozen=True, eq=False)
class DetectionThreshold:
    """Of one criterion block, on one side of the blank."""

    criterion_block: str | None
    inference: Inference
    model: Transducer

    @property
    def performance(self) -> str:
        return self.model.performance

    @property
    def threshold(self) -> Estimate:
        return self.inference.quantities[0].estimate

    @property
    def criterion(self) -> Estimate | None:
        """In SDs above the mean of the noise."""
        return self.inference.estimate(CRITERION.name)

    @property
    def lapse(self) -> Estimate | None:
        """The share of random answers."""
        return self.inference.estimate("lapse")

    @property
    def function(self) -> YesFunction:
        fit, units = self.inference, "level" if self.model.axis.blank is None else "ln level"
        guess = Estimate.of(*ndtr(-ends(self.criterion or Estimate(None)))[[0, 2, 1]])
        own = [Threshold(self.performance, self.threshold, dprime=1.0)]
        return YesFunction(fit.quantities[1].estimate, fit.estimate(WIDTH.name), units, guess, own)

    def quantities(self) -> list[Quantity]:
        part = self.criterion_block and f"block {self.criterion_block}"
        first, *others = self.inference.quantities
        return [
            replace(q, part=part, performance=q.performance or self.performance)
            for q in (replace(first, otherwise=self._with_spread), *others)
            if q.kind != WIDTH
        ]

    def _with_spread(self) -> Estimate:
        return self._spread_fit.median or self._spread_fit.estimate

    @cached_property
    def _spread_fit(self) -> Quantity:
        """With no lapses. A fit takes some of a strict criterion's few false alarms for lapses,
        which lowers its threshold just as equal variances do."""
        model = replace(self.model, spread=SPREAD)
        return infer(model, self.inference.observer.answers, held={"lapse": 0}).quantities[0]

    def to_dict(self) -> dict[str, Any]:
        names = "criterion_block", "performance", "threshold", "criterion", "lapse"
        fit = self.inference
        return plain(
            {name: getattr(self, name) for name in names}
            | {"previous_bias": fit.estimate("previous_bias"), "check": fit.checks.get("stimuli")}
            | {"checks": fit.checks, "blank_level": self.model.axis.blank}
            | {"direction": "falling" if self.model.falling else "rising"}
        )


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
    noise = trials.level < 0
    for i, block in enumerate(trials.blocks):
        for axis in LogDistance(blank, 1), LogDistance(blank, -1):
            signals = (trials.block == i) & ~noise & (side[trials.level] == axis.side)
            rows = signals | (trials.block == i) & noise
            if len(np.unique(trials.level[signals])) >= LEAST_LEVELS and noise[rows].any():
                place = np.full(len(rows), -np.inf)
                place[signals] = _on_grid(axis.position(levels[trials.level[signals]]))
                found.append(_fit(block, axis, trials.answers(place, rows), options))
    return found


def _on_grid(position: NDArray) -> NDArray:
    if len(np.unique(position)) <= _MOST_LEVELS:
        return position
    step = np.ptp(position) / _MOST_LEVELS
    return position.min() + step * np.rint((position - position.min()) / step)


def _fit(
    block: str | None, axis: LogDistance, answers: Answers, options: SdtOptions
) -> DetectionThreshold:
    signal = np.isfinite(answers.stimuli[:, 0])
    models = [rising := Transducer(axis, *answers.stimuli[signal][[0, -1], 0].tolist())]
    if trend(answers.counts[signal, 1], answers.trials[signal]) < 0:
        models.append(replace(rising, falling=True, log_prior_odds=-LOG_ODDS_RISING))
    fit = infer(models, answers, simulations=options.diagnostics, seed=options.seed)
    assert isinstance(fit.model, Transducer)
    return DetectionThreshold(block, fit, fit.model)
