"""One model of 2-IFC discrimination for all standards and both sides.

    ψ′(x)  straight lines through exp(c) at even knots over the tested levels
    d′ = (exp(v) |ψ(x) − ψ(s)|)^q,  with a v for each standard s

A standard of 0 is a blank, against which d′ rises more steeply. It has a q of its own.

A stimulus is the test's distance from the standard on the model's axis, the standard, and the side.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from ...inference.model import Bias, Model, Reading, long_tailed, numbered, two_answers
from ...inference.standards import main_dprime
from ...results import THRESHOLD, Kind
from .result import AREA, AREA_NODES, AREA_WEIGHTS

EXPONENT = Kind("exponent", "Exponent of d′ against the distance", scale="log")
AREA_TOP = Kind("area_top", "Level at the top of the area")
KNOTS = 9
# The priors' SDs: of the mean of c, of its first and second differences, of v, and of ln q.
_LEVEL_SD, _STEP_SD, _BEND_SD, _GAIN_SD, _EXPONENT_SD = 1.5, 1.0, 0.4, 0.15, 0.2
# The most that the SD of v can become, where standards differ as no smooth scale explains.
_WIDEST_GAIN_SD = 0.6
# For a blank: the SD of v, the usual ratio of its q to the others', and the SD of that ratio's
# logarithm. In detection d′ grows as a power of 1 to 3, and ψ can supply only part of that.
_BLANK_GAIN_SD, _BLANK_RATIO, _BLANK_RATIO_SD = 0.6, 1.5, 0.5
# Experimenters put a typical comparison near this d′.
_TYPICAL_DPRIME = 1.5
# Standards that span this ratio, as contrasts do, are modelled on a logarithmic axis.
_WIDE_RATIO = 4


class Scale(NamedTuple):
    """Each is (knot or standard or 1, draw)."""

    slope: NDArray
    log_gain: NDArray
    exponent: NDArray
    blank_exponent: NDArray | None

    def exponent_at(self, which: NDArray) -> NDArray:
        """q, for standards given by their numbers."""
        if self.blank_exponent is None:
            return self.exponent
        return np.where(which[:, None] == 0, self.blank_exponent, self.exponent)


@dataclass(frozen=True, eq=False)
class JointModel(Model):
    standards: NDArray
    offset: float | None
    """The model's axis is ln(level + offset), or the level itself if this is `None`."""
    knots: NDArray
    mean: NDArray
    root: NDArray
    """c is `mean` + `root` z."""
    blank: bool
    """Whether the first standard of several is 0, with no level below it."""
    sides: NDArray
    """A row for each side that was tested: its standard, its sign, and the least and the greatest
    distance."""
    dprimes: Sequence[float] = (0.5, 1, 2)
    """Where thresholds are read."""
    learns_gains: bool = False
    """Whether the data set the SD of v. Placing trials needs only the peak, and leaves it fixed."""
    alternatives = 2

    @classmethod
    def of(cls, standard: NDArray, level: NDArray) -> JointModel:
        """For these pairs of stimuli, which set the axis and the knots, and centre the prior."""
        # A standard of 0 has no ratio to the others, so its typical test stands in for it.
        at_zero = level[standard == 0]
        places = np.where(standard == 0, np.median(at_zero) if len(at_zero) else 0, standard)
        wide = 0 < _WIDE_RATIO * places.min() <= standard.max() and level.min() >= 0
        # The offset gives a level of 0 a place, and wastes no knots on levels near it.
        offset = places.min() / 2 if wide else None
        s, x = np.log(np.add([standard, level], offset)) if offset else (standard, level)
        knots = np.linspace(min(s.min(), x.min()), max(s.max(), x.max()), KNOTS)
        eye = np.eye(KNOTS)
        terms = eye.mean(0) / _LEVEL_SD, *np.diff(eye).T / _STEP_SD, *np.diff(eye, 2).T / _BEND_SD
        root = np.linalg.cholesky(np.linalg.inv(np.transpose(terms) @ terms))
        mean = np.full(KNOTS, np.log(_TYPICAL_DPRIME / np.median(np.abs(x - s))))
        blank = bool(standard.min() == 0 < standard.max() and level.min() >= 0)
        pairs = np.column_stack([standard, np.sign(level - standard)])
        first, side = numbered(pairs)
        distances = (np.abs(x - s)[side == i] for i in range(len(first)))
        sides = np.column_stack([pairs[first], [(each.min(), each.max()) for each in distances]])
        return cls(np.unique(standard), offset, knots, mean, root, blank, sides)

    def centred_on(self, levels: NDArray, dprimes: NDArray, doubt: float) -> JointModel:
        """With the prior centred on a known scale, and its SDs multiplied by `doubt`."""
        x = self.to_axis(levels.clip(0) if self.offset else levels)
        half = np.diff(self.knots)[0] / 2
        ends = (self.knots + np.array([[-half], [half]])).clip(x[0], x[-1])
        rise, run = np.diff([np.interp(ends, x, dprimes), ends], axis=1)[:, 0]
        # Where the scale is unknown, flat or falling, it says only that thresholds are large.
        slope = np.divide(rise, run, out=np.exp(self.mean), where=run > 0)
        mean = np.log(np.maximum(slope, np.exp(self.mean) / 10))
        return replace(self, mean=mean, root=self.root * doubt)

    @property
    def size(self) -> int:
        return len(self.knots) + len(self.standards) + self.blank + 1

    @property
    def starts(self) -> int:
        """At the prior's centre a blank's tests are all at ceiling, and a lower peak lies near."""
        return 16 if self.blank else 1

    @property
    def shrinkage(self) -> NDArray | None:
        own = np.eye(self.size)[KNOTS + self.blank : KNOTS + len(self.standards)]
        return own * _WIDEST_GAIN_SD / _GAIN_SD if self.learns_gains else None

    @property
    def needs_change(self) -> bool:
        """With one distance on each side, one rate is what a good design gives."""
        return bool((self.sides[:, 2] < self.sides[:, 3]).any())

    @property
    def logarithmic(self) -> bool:
        return self.offset is not None

    def to_axis(self, level: ArrayLike) -> NDArray:
        return np.log(np.add(level, self.offset)) if self.offset else np.asarray(level, float)

    def to_level(self, position: NDArray) -> NDArray:
        return np.exp(position.clip(-700, 700)) - self.offset if self.offset else position

    def stimuli(self, standard: NDArray, level: NDArray) -> NDArray:
        distance = np.abs(self.to_axis(level) - self.to_axis(standard))
        return np.column_stack([distance, standard, np.sign(level - standard)])

    def level(self, stimuli: NDArray) -> NDArray:
        distance, standard, sign = stimuli.T
        return self.to_level(self.to_axis(standard) + sign * distance)

    def drawn_range(self, first: float, last: float) -> tuple[float, float]:
        return 0, last

    def scale(self, z: NDArray) -> Scale:
        c, v, q = np.split(z, [len(self.knots), -1])
        slope = np.exp((self.mean[:, None] + self.root @ c).clip(-200, 200))
        sd = _WIDEST_GAIN_SD if self.learns_gains else _GAIN_SD
        log_gain, exponent = sd * v[: len(self.standards)], np.exp(_EXPONENT_SD * long_tailed(q))
        own = None
        if self.blank:
            log_gain[0] = _BLANK_GAIN_SD * v[0]
            own = exponent * _BLANK_RATIO * np.exp(_BLANK_RATIO_SD * v[-1:])
        return Scale(slope, log_gain, exponent, own)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        (distance, standard, sign), at = stimuli.T, self.scale(z)
        s, which = self.to_axis(standard), self.standards.searchsorted(standard)
        area = np.abs(self._areas(s + sign * distance) - self._areas(s))
        log_rise = np.log(area @ at.slope + 1e-300) + at.log_gain[which]
        return two_answers(
            np.exp(np.minimum(at.exponent_at(which) * log_rise, 5)) / np.sqrt(2), bias
        )

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        main = main_dprime(self.dprimes)
        asked = np.array([*self.dprimes, *np.sqrt(2) * ndtri(AREA_NODES)])
        positive, found, halves = bool(self.to_level(self.knots[:1])[0] >= -1e-12), [], {}
        for series, (standard, sign, least, most) in enumerate(self.sides.tolist()):
            to_level = partial(self._level_at, standard, sign)
            distances = np.log(self.distances(z, np.full(len(asked), standard), sign * asked))
            # d′ is 0 at the standard, so a threshold may lie well inside the nearest test.
            place = (np.log(least / 2), np.log(most)), to_level, series
            about = {"level": standard, "positive": positive}
            for dprime, draws in list(zip(self.dprimes, distances, strict=False))[:: int(sign)]:
                own = {"dprime": sign * dprime, "main": dprime == main}
                found.append(Reading.of(THRESHOLD, draws, *place, **about, **own))
            found.append(Reading.of(AREA_TOP, distances[-1], *place, **about))
            half = AREA_WEIGHTS @ np.abs(to_level(distances[len(self.dprimes) :]) - standard)
            halves.setdefault(standard, []).append(half)
        found += [Reading.of(AREA, sum(each), level=at) for at, each in halves.items() if each[1:]]
        return [*found, Reading.of(EXPONENT, self.scale(z).exponent[0])]

    def _level_at(self, standard: float, sign: float, log_distance: NDArray) -> NDArray:
        return self.to_level(self.to_axis(standard) + sign * np.exp(log_distance))

    def distances(self, z: NDArray, standard: NDArray, dprime: NDArray) -> NDArray:
        """How far each signed d′ lies from its standard, on the model's axis.

        The result is (pair, draw). Beyond the knots, ψ goes on in a straight line.
        """
        at, step = self.scale(z), np.diff(self.knots)[0]
        s, sign = self.to_axis(standard), np.sign(dprime)[:, None]
        which = self.standards.searchsorted(standard)
        gain, exponent = at.log_gain[which], at.exponent_at(which)
        rise = np.exp(np.minimum(np.log(np.abs(dprime))[:, None] / exponent - gain, 200))
        wanted, heights = self._areas(s) @ at.slope + sign * rise, self._knot_areas @ at.slope
        inside = wanted.clip(0, heights[-1:])
        piece = (inside[:, None] > heights[1:-1]).sum(1)
        left, right = (np.take_along_axis(at.slope, piece + i, 0) for i in (0, 1))
        climb = inside - np.take_along_axis(heights, piece, 0)
        reached = np.sqrt(np.maximum(left**2 + 2 * (right - left) * climb / step, 0))
        x = self.knots[piece] + 2 * climb / (left + reached)
        x += (wanted - inside) / np.where(wanted < 0, left, right)
        return np.maximum(sign * (x - s[:, None]), 1e-300)

    @cached_property
    def _knot_areas(self) -> NDArray:
        return self._areas(self.knots)

    def _areas(self, x: NDArray) -> NDArray:
        """The map from the slopes at the knots to ψ(x) − ψ(first knot)."""
        step = np.diff(self.knots)[0]
        t = (np.append(self.knots[0], x)[:, None] - self.knots) / step
        under_hat = np.where(t < 0, (1 + t).clip(0) ** 2 / 2, 1 - (1 - t).clip(0) ** 2 / 2)
        return step * (under_hat[1:] - under_hat[0])
