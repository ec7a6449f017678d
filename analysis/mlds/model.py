"""A difference scale as a model of the inference engine. A stimulus is the four ranks of a trial.

ψ = A u, where A is the scale's size and u runs from 0 to 1.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..inference.model import Reading
from ..inference.scales import ScaleModel
from ..numerics.links import PROBIT, Link
from ..results import Kind
from .smoothness import roughness

SIGMA = Kind("sigma", "σ", scale="log", harmonic=True)
EXPONENT = Kind("power_exponent", "Power exponent", scale="log")
# The slant paper's observer has A = 7, and published scales run from 3 to 17.
_SIZE, _LOG_SIZE_SD = 5.0, 1.0
# The steps of u scatter about a straight line like those of a random walk with this variance over
# the whole range. A wider walk lets a step that is never confused grow far too large.
_WALK_VARIANCE, _TURNING_VARIANCE = 0.12, 2.0
_LOG_EXPONENT_SD = 1.5
# A scale that ends at less than this share of its extreme turns back, so its end is not its size.
_TURNS_BACK = 0.7
# One that falls by this share of its extent on the way is not taken to be smooth.
_DIP = 0.15
# Against a scale that rises. To say wrongly that keys were swapped is an accusation.
_LOG_ODDS_TURNING, _LOG_ODDS_FALLING = -3.0, -5.0


def _size(z: NDArray) -> NDArray:
    return _SIZE * np.exp(_LOG_SIZE_SD * z.clip(-30, 30))


@dataclass(frozen=True, eq=False)
class DifferenceModel(ScaleModel):
    knots: NDArray
    """The levels from 0 to 1, on the axis along which the scale is smooth."""
    link: Link = PROBIT
    top: int = -1
    """The level at which u is 1."""
    sign: int = 1
    log_prior_odds: float = 0.0
    wavy: bool = False
    """Whether it rises and falls. It then strays further from a line, and is not smoothed."""
    signs = 1, -1, -1, 1
    checks_balance = True
    # A larger scale with more lapses fits almost as well, which gives the size a long tail.
    least_draws = 2000

    def with_rival(self, rough: NDArray) -> list[DifferenceModel]:
        """This model, and one that falls or turns back if a `rough` estimate of ψ does."""
        turns = abs(rough[-1]) < _TURNS_BACK * np.abs(rough).max()
        top = int(np.abs(rough).argmax()) if turns else -1
        upright = np.sign(rough[top]) * rough
        wavy = turns or (np.maximum.accumulate(upright) - upright).max() > _DIP * np.ptp(rough)
        falls = not turns and rough[-1] < 0
        if not (wavy or falls):
            return [self]
        own = {"top": top, "sign": int(np.sign(rough[top])), "wavy": bool(wavy)}
        odds = _LOG_ODDS_FALLING if falls else _LOG_ODDS_TURNING
        return [self, replace(self, **own, log_prior_odds=odds)]

    @property
    def size(self) -> int:
        return len(self.knots) - 1

    @cached_property
    def _shape(self) -> tuple[NDArray, NDArray]:
        """u before the data: its mean, and the map from z to its departures."""
        t, n = self.knots, len(self.knots)
        steps = np.diff(np.delete(np.eye(n), [0, self.top], axis=1), axis=0)
        variance = _TURNING_VARIANCE if self.wavy else _WALK_VARIANCE
        precision = steps.T / (variance * (np.diff(t) + 1 / (n - 1)) / 2) @ steps
        root = steps.cumsum(0) @ np.linalg.cholesky(np.linalg.inv(precision))
        return np.minimum(t / t[self.top], 1)[:, None], np.pad(root, ((1, 0), (0, 0)))

    @property
    def shrinkage(self) -> NDArray | None:
        if len(self.knots) == 3 or self.wavy:
            return None
        return np.pad(roughness(self.knots) @ self._shape[1], ((0, 0), (1, 0)))

    def values(self, z: NDArray) -> NDArray:
        mean, root = self._shape
        return self.sign * _size(z[0]) * (mean + root @ z[1:])

    def swapped(self, z: NDArray) -> NDArray:
        return np.full(z.shape[1], self.sign < 0 and self.top == -1)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        return [Reading.of(SIGMA, 1 / _size(z[0]), main=True)]


def power_base(levels: NDArray) -> NDArray:
    """s / s_max, or the share of the range if there are negative levels."""
    origin = min(levels[0], 0)
    return (levels - origin) / (levels[-1] - origin)


def power_curve(base: NDArray, exponent: NDArray | float) -> NDArray:
    """The normalised power scale: 0 at the first value of `base`, 1 where it is 1."""
    return (base**exponent - base[0] ** exponent) / (1 - base[0] ** exponent)


@dataclass(frozen=True, eq=False)
class PowerModel(ScaleModel):
    levels: NDArray
    link: Link = PROBIT
    signs = DifferenceModel.signs

    @property
    def size(self) -> int:
        return 2

    def values(self, z: NDArray) -> NDArray:
        return _size(z[0]) * power_curve(power_base(self.levels)[:, None], self._exponent(z))

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        return [Reading.of(EXPONENT, self._exponent(z)), Reading.of(SIGMA, 1 / _size(z[0]))]

    def _exponent(self, z: NDArray) -> NDArray:
        return np.exp(_LOG_EXPONENT_SD * z[1].clip(-6, 6))
