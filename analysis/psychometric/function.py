"""The default model of a psychometric function: a sigmoid from a guess rate up to 1.

    P = γ + (1 − γ) F(Q(.5) + (Q(.95) − Q(.05))(x − m)/w)

Lapses and biases are the inference engine's. The parameters are m, ln w and, in yes/no, z(γ) and
z of the share of lapses that get a yes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ..inference.model import Bias, Model, Reading, either, long_tailed, two_answers
from ..numerics.dprime import proportion_correct_from_dprime
from ..results import LEVEL, PSE, THRESHOLD, Kind
from .sigmoids import Sigmoid

JND = Kind("jnd", "JND", LEVEL, "log")
WIDTH = Kind("width", "Width", scale="log")
SLOPE = Kind("slope", "Slope")
GUESS = Kind("guess", "Guess rate", scale="bounded")
NO_FALSE_ALARMS = "d′ needs a false-alarm rate above 0 from trials at level 0"

# The prior of ln w: the usual width as a share of the range of levels, and the SD.
_USUAL_WIDTH, _LOG_WIDTH_SD = 0.9, 0.8
# For a strength on a logarithmic axis, the width is known whatever the range. This one is that of
# a d′ which grows as the square of the level, and exponents from 0.8 to 6 are within two SDs.
_STRENGTH_WIDTH, _LOG_STRENGTH_WIDTH_SD = 1.6, 0.5
# The prior of m is centred on the levels. Its SD has this share of their range, and this of w:
# levels that lie close together are somewhere on the function, but need not be at its middle.
_OF_THE_RANGE, _OF_THE_WIDTH = 0.6, 0.35
# z of the false-alarm rate. Rates from 0.1% to 60% lie within two SDs.
_GUESS_MEAN, _GUESS_SD = -1.4, 0.85


def halfway_in_words(alternatives: int | None) -> str:
    """The performance at a threshold."""
    if alternatives:
        return f"{50 + 50 / alternatives:.3g}% correct before lapses"
    return "halfway between the asymptotes"


@dataclass(frozen=True, eq=False)
class SigmoidModel(Model):
    sigmoid: Sigmoid
    low: float
    high: float
    """The range of the levels, on the sigmoid's axis."""
    alternatives: int | None = None
    yes_no: bool = False
    """If so, γ is free. Otherwise it is chance or, in a comparison, 0."""
    falling: bool = False
    log_prior_odds: float = 0.0
    fixed: Mapping[str, float] = field(default_factory=dict)
    """`threshold`, in the user's units, `width` and `guess`."""
    percents: Sequence[float] = ()
    dprimes: Sequence[float] = ()
    """Where further thresholds are read."""
    knows_false_alarms: bool = True
    """In yes/no, d′ is measured from the false-alarm rate, which only blank trials give."""
    crowd: tuple[float, float] | None = None
    """The quartiles of the distinct levels, on the sigmoid's axis."""

    @property
    def size(self) -> int:
        return 2 + 2 * self.yes_no

    @property
    def needs_change(self) -> bool:
        return "width" not in self.fixed

    def guesses(self) -> NDArray | None:
        """Where a few far levels set the range, the function may rise among the crowd of others.
        No draw of the prior lies near so narrow a peak."""
        if not self.crowd or not 0 < (width := np.ptp(self.crowd)) < (self.high - self.low) / 20:
            return None
        z = np.zeros((self.size, 100))
        z[:2] = np.ones(100), np.linspace(-5, 0, 100)
        middle, widths, _ = self.parameters(z)
        centre, steep = (self.low + self.high) / 2, np.abs(np.log(widths / width)).argmin()
        z[0] = (np.mean(self.crowd) - centre) / (middle - centre + 1e-300)
        return np.column_stack([0 * z[:, 0], z[:, steep]]).clip(-5, 5)

    def parameters(self, z: NDArray) -> tuple[NDArray, NDArray, NDArray | float]:
        """m, w and γ."""
        span, fixed, ones = self.high - self.low, self.fixed, np.ones(z.shape[1])
        usual, sd = _USUAL_WIDTH * span, _LOG_WIDTH_SD
        strength = self.sigmoid.logarithmic and (self.alternatives or self.yes_no)
        if strength and span > _STRENGTH_WIDTH / 4:
            usual, sd = _STRENGTH_WIDTH, _LOG_STRENGTH_WIDTH_SD
        width = (
            fixed["width"] * ones if "width" in fixed else usual * np.exp(sd * long_tailed(z[1]))
        )
        middle = (self.low + self.high) / 2
        middle += np.hypot(_OF_THE_RANGE * span, _OF_THE_WIDTH * width) * z[0]
        if "threshold" in fixed:
            middle = self.sigmoid.to_axis(fixed["threshold"]) * ones
        if self.yes_no and "guess" not in fixed:
            return middle, width, ndtr(_GUESS_MEAN + _GUESS_SD * z[2])
        return middle, width, fixed.get("guess", 1 / (self.alternatives or np.inf))

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        (middle, width, guess), sigmoid = self.parameters(z), self.sigmoid
        # Rows that differ only in their bias share the costly part.
        place, row = (
            (stimuli[:, 0], ...) if bias is None else np.unique(stimuli[:, 0], return_inverse=True)
        )
        risen = sigmoid.cdf((place[:, None] - middle) * (sigmoid.span / width) + sigmoid.median)
        p = guess + (1 - guess) * (1 - risen if self.falling else risen)
        if bias is None:
            return either(p)
        return two_answers(ndtri(p.clip(1e-15, 1 - 1e-15))[row], bias)

    def lapsing(self, z: NDArray, answers: int) -> NDArray:
        """In yes/no any share of them may be yes: an observer who blinks mostly says no."""
        return either(ndtr(z[3:4]))[0] if self.yes_no else super().lapsing(z, answers)

    def level(self, stimuli: NDArray) -> NDArray:
        return self.sigmoid.to_level(stimuli[:, 0])

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        (middle, width, guess), sigmoid = self.parameters(z), self.sigmoid
        sign, forced = -1 if self.falling else 1, bool(self.alternatives)

        def place(risen: ArrayLike) -> NDArray:
            share = 1 - np.asarray(risen) if self.falling else np.asarray(risen)
            inside = sigmoid.quantile(share.clip(1e-15, 1 - 1e-15)) - sigmoid.median
            steps = np.where(share >= 1, np.inf, np.where(share <= 0, -np.inf, inside))
            return middle + width * steps / sigmoid.span

        def threshold(kind: Kind, attentive: NDArray | float, **about: Any) -> Reading:
            at = place((attentive - guess) / np.maximum(1 - guess, 1e-12))
            return Reading.of(kind, at, (self.low, self.high), sigmoid.to_level, **about)

        def before_lapses(proportion: float) -> NDArray:
            return (proportion - lapse * self.lapsing(z, 2)[1]) / (1 - lapse)

        halfway = {"performance": halfway_in_words(self.alternatives), "main": forced}
        found = [threshold(THRESHOLD, (1 + guess) / 2, **halfway)]
        if "threshold" in self.fixed:
            found = [Reading.of(THRESHOLD, self.fixed["threshold"], **halfway)]
        for percent in self.percents:
            label = f"{percent:g}%{' correct' * forced}"
            found.append(threshold(THRESHOLD, before_lapses(percent / 100), performance=label))
        for dprime in self.dprimes:
            p = proportion_correct_from_dprime(dprime, self.alternatives or 2)
            p = ndtr(ndtri(guess) + dprime) if self.yes_no else p
            found.append(threshold(THRESHOLD, p, performance=f"d′ {dprime:g}", dprime=dprime))
            if self.yes_no and not (self.knows_false_alarms and np.all(guess)):
                found[-1] = found[-1].withheld(NO_FALSE_ALARMS)
        if not forced:
            quartiles = sigmoid.to_level([place(0.25), place(0.75)]).clip(max=1e300)
            found.append(threshold(PSE, before_lapses(0.5), main=True))
            found.append(Reading.of(JND, sign * (quartiles[1] - quartiles[0]) / 2, main=True))
        density = np.diff(sigmoid.cdf(sigmoid.median + np.array([-1e-5, 1e-5])))[0] / 2e-5
        slope = sign * (1 - lapse) * (1 - guess) * density * sigmoid.span / width
        found.append(Reading.of(WIDTH, self.fixed.get("width", width)))
        found.append(Reading.of(SLOPE, slope * np.exp(-middle) if sigmoid.logarithmic else slope))
        return [*found, Reading.of(GUESS, guess)] if self.yes_no else found
