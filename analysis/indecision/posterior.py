"""The indecision model for the inference engine, for ternary and same-different responses.

Its coordinates are what the data measure most directly, so that the posterior is nearly normal.
Levels span 0 to 1. A stimulus is the level, the standard's number and the order, 0 or 1.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr

from ..inference.answers import UNKNOWN, Answers
from ..inference.model import Bias, Model, Reading
from ..results import Kind
from .likelihood import ALPHA, BEND, FAR_BELOW, SHIFT, SLOPE
from .model import DECISION_SD
from .space import Space
from .table import BLANK, Data

# The means and SDs of the priors. A coordinate has the position of the parameter that it sets.
_RISE = 0.5, 1.0
"""In detection: near the level at which half of the trials get a decision, α + β (δ2 − δ1)/2."""
_HEIGHT = 6.0, 5.0
"""Otherwise: ln 2 + (standard − α)/β. Above 6 or so, μ is straight around the standard."""
_BEND = 0.0, 1.5
"""Where it is free. Weber's law over levels that span a ratio of 20 is two SDs out."""
_LOG_SLOPE = math.log(12), 1.5
"""Of μ: far above threshold in detection, and otherwise at the standard."""
_SHIFT = 0.0, 1.0
MIDDLE = 0.0, 2.0
"""(δ1 + δ2)/2"""
HALF_WIDTH = 2.0, 4.0
"""(δ2 − δ1)/2 is the softplus of this."""
_HALF_WIDTH_IN_DETECTION = 1.5, 1.7
"""Beyond 3 or so, decisions about blanks are as rare as lapses, and the data say little more. So
this prior matters: 93% of it is under 4, and the paper's simulated observers have 2 to 4."""
_LOGIT_ERROR = -3.0, 1.5
"""Of each separate error rate, as a share of its limit."""


def judged(
    difference: NDArray, boundaries: NDArray, order: NDArray, bias: Bias, ternary: bool
) -> NDArray:
    """(row, judgment, draw): for the standard, undecided, and for the test.

    `boundaries` is (δ1 or δ2, row, draw). A bias favours the test or, if the answers are not
    `ternary`, both decisions at once.
    """
    low, high = np.where(order[:, None] == 1, boundaries, -boundaries[::-1]) - difference
    low, high = low / DECISION_SD, high / DECISION_SD
    if bias is not None:
        middle, low, high = (low + high) / 2, low - bias * (1 if ternary else -1), high - bias
        low, high = (low, high) if ternary else (np.minimum(low, middle), np.maximum(high, middle))
    first, last = ndtr(low), ndtr(-high)
    return np.stack([first, np.maximum(1 - first - last, 0), last], axis=1)


def responses(judgments: NDArray, ternary: bool) -> NDArray:
    """Without misreports. The two answers of a same-different task are "same" and "different"."""
    return judgments if ternary else np.stack([judgments[:, 1], 1 - judgments[:, 1]], axis=1)


def answers_of(stimuli: NDArray, counts: NDArray, previous: NDArray | None) -> Answers:
    """`counts` has "first", "undecided" and "second", or "same" and "different", for each row.

    The last column of `stimuli` is the order. `previous` has the column of each trial's previous
    answer, or −1.
    """
    order, ternary = stimuli[:, -1].astype(int), counts.shape[1] == 3
    target = order if ternary else 1
    if ternary:
        counts = np.where(order[:, None] == 1, counts, counts[:, ::-1])
    if counts.sum(1).max() > 1:
        return Answers.of_counts(stimuli, counts, target=target)
    if previous is not None and ternary:
        previous = np.array([0, UNKNOWN, 1, UNKNOWN])[previous]
    answer, kinds = counts.argmax(1), counts.shape[1]
    return Answers.of_trials(stimuli, answer, kinds, target=target, previous=previous)


@dataclass(frozen=True, eq=False)
class IndecisionModel(Model):
    space: Space
    data: Data
    separate_errors: bool
    """If so, each misreport has a rate of its own, and there is no other lapse."""
    curved: bool
    optima: NDArray
    """Of the likelihood, near which the search begins."""
    wanted: list[tuple[str, int]]
    """The measures to be read, of `Design.measure_names`."""
    monotonic: bool = True

    @cached_property
    def blank(self) -> NDArray:
        return np.isnan(self.space.design.standards)

    @property
    def ternary(self) -> bool:
        return self.space.design.format == "ternary"

    @property
    def needs_change(self) -> bool:
        return True

    @property
    def size(self) -> int:
        return len(self.free)

    @cached_property
    def prior(self) -> NDArray:
        """Means and SDs, by position. A parameter that is not free has an SD of 0."""
        design = self.space.design
        prior = np.zeros((design.size, 2))
        if design.free_bend:
            prior[BEND] = _BEND
        elif self.curved:
            prior[ALPHA] = _RISE if self.blank[0] else _HEIGHT
        if self.space.free_pse:
            prior[SHIFT] = _SHIFT
        prior[SLOPE], prior[design.delta1] = _LOG_SLOPE, MIDDLE
        prior[design.width] = np.where(self.blank[:, None], _HALF_WIDTH_IN_DETECTION, HALF_WIDTH)
        if self.separate_errors:
            prior[design.separate :] = _LOGIT_ERROR
        return prior.T

    @cached_property
    def free(self) -> NDArray:
        return np.flatnonzero(self.prior[1])

    def theta(self, z: NDArray) -> NDArray:
        """The parameters of `Design`, as (draw, parameter)."""
        design, (mean, sd) = self.space.design, self.prior
        u = np.tile(mean, (z.shape[1], 1))
        u[:, self.free] += sd[self.free] * z.T.clip(-8, 8)
        theta, half = u.copy(), np.logaddexp(0, u[:, design.width])
        theta[:, design.delta1], theta[:, design.width] = u[:, design.delta1] - half, 2 * half
        theta[:, SLOPE] = np.exp(u[:, SLOPE])
        if not self.curved:
            theta[:, ALPHA] = FAR_BELOW
        elif self.blank[0]:
            theta[:, ALPHA] -= half[:, 0] / theta[:, SLOPE]
        elif not design.free_bend:
            theta[:, SLOPE] /= expit(u[:, ALPHA])
            above = (u[:, ALPHA] - math.log(2)) / theta[:, SLOPE]
            theta[:, ALPHA] = design.standards[0] + u[:, SHIFT] - above
        if self.separate_errors:
            limits = self.space.box((1, 1), True)[1, design.separate :]
            theta[:, design.separate :] = limits * expit(u[:, design.separate :])
        return theta

    def guesses(self) -> NDArray:
        """The optima, drawn in to where the prior has mass."""
        design, (mean, sd), theta = self.space.design, self.prior, self.optima
        u, half = np.tile(mean, (len(theta), 1)), theta[:, design.width].clip(0.1) / 2
        u[:, SLOPE], u[:, SHIFT] = np.log(theta[:, SLOPE]), theta[:, SHIFT]
        u[:, design.delta1] = theta[:, design.delta1] + half
        u[:, design.width] = np.log(np.expm1(half))
        if design.free_bend:
            u[:, BEND] = theta[:, BEND]
        elif self.blank[0]:
            u[:, ALPHA] = theta[:, ALPHA] + half[:, 0] / theta[:, SLOPE]
        else:
            above = design.standards[0] + theta[:, SHIFT] - theta[:, ALPHA]
            u[:, ALPHA] = (math.log(2) + above * theta[:, SLOPE]).clip(-4, 12)
            u[:, SLOPE] += np.log(expit(u[:, ALPHA]))
        if self.separate_errors:
            u[:, design.separate :] = logit(theta[:, design.separate :].clip(0.01, 0.9))
        return ((u - mean)[:, self.free] / sd[self.free]).clip(-3, 3).T

    def _effect(self, theta: NDArray, level: NDArray) -> NDArray:
        """μ, as (row, draw)."""
        straight = not (self.curved or self.space.design.free_bend)
        return theta[:, SLOPE] * level if straight else self.space.design.effect(theta, level)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        design, theta = self.space.design, self.theta(z)
        standard, order = stimuli[:, 1:].T.astype(int)
        levels, level = np.unique(stimuli[:, 0].clip(BLANK), return_inverse=True)
        anchors = self._effect(theta, np.nan_to_num(design.standards)[:, None] + theta[:, SHIFT])
        anchors *= ~self.blank[:, None]
        difference = self._effect(theta, levels[:, None])[level] - anchors[standard]
        boundaries = np.swapaxes(design.boundaries(theta), 1, 2)[:, standard]
        found = judged(difference, boundaries, order, bias, self.ternary)
        if not self.separate_errors:
            return responses(found, self.ternary)
        # The confusions are of "first" and "second", which swap places when the test is first.
        confusion = design.confusion(theta).copy()
        confusion[:, 0] = confusion[:, 0, ::-1, :: -1 if self.ternary else 1]
        p = np.empty((len(order), confusion.shape[-1], len(theta)))
        for each in 0, 1:
            p[order == each] = np.einsum("rjd,dja->rad", found[order == each], confusion[:, each])
        return p

    def level(self, stimuli: NDArray) -> NDArray:
        return self.data.level(stimuli[:, 0])

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        data, design, found = self.data, self.space.design, []
        measures = dict(zip(design.measure_names, design.measures(self.theta(z)).T, strict=True))
        for name, at in self.wanted:
            main = name in ("pse", "dl") or (name == "threshold" and bool(self.blank[0]))
            kind = Kind(name, name.upper() if name in ("pse", "dl") else name)
            reading = Reading.of(kind, measures[name, at], level=at, main=main)
            if name in ("alpha", "threshold", "pse"):
                tested = None if name == "alpha" else (0.0, 1.0)
                reading = replace(reading, tested=tested, to_level=data.level)
            elif name in ("beta", "dl"):
                reading = replace(reading, to_level=lambda x: abs(data.span) * np.exp(x))
            if name == "dl":
                # Levels on either side of the standard show how fast μ rises.
                levels = np.unique(np.append(data.tested(at), design.standards[at]))
                reach = np.abs(levels - design.standards[at]).max()
                tested = np.log(np.diff(levels).min(initial=reach) / 8), np.log(reach)
                reading = replace(reading, tested=tested if reach else None)
            found.append(reading)
        return found
