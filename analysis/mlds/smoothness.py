"""How smooth a scale is expected to be, and the corners that it may have all the same."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..inference.shrinkage import LOG_SPREAD_SD
from ..numerics.sampling import normalised
from .spline import Spline

# A typical normalised scale is a parabola plus two random curves, whose third and second
# derivatives are white noise of these sizes. They were chosen on power and S-shaped scales.
_THIRD, _SECOND = 4.0, 0.2
_LOG_ROUGHNESS = LOG_SPREAD_SD * np.linspace(-3, 4, 15)
# Before the data, a scale has a corner with this chance, and its slope changes there by this much.
_CORNER_CHANCE, _CORNER_SD = 0.5, 1.5


def straightening_power(knots: NDArray, shape: NDArray) -> float:
    """The power of the axis that takes out a steep foot, such as that of √s or ln s."""
    powers = np.arange(100, 29, -2) / 100
    return float(powers[((knots ** powers[:, None] - shape) ** 2).sum(axis=1).argmin()])


def roughness(knots: NDArray) -> NDArray:
    """Contrasts that are 0 for a parabola, and standard normal for a typical normalised scale."""
    gaps = np.abs(knots - knots[:, None])
    covariance = _SECOND**2 * gaps**3 / 12 - _THIRD**2 * gaps**5 / 240
    # Levels that all but coincide would make it singular.
    covariance += 1e-8 * np.eye(len(knots))
    contrasts = np.linalg.svd(np.vander(knots, 3))[0][:, 3:].T
    return np.linalg.solve(np.linalg.cholesky(contrasts @ covariance @ contrasts.T), contrasts)


@dataclass(frozen=True)
class Corners:
    """Other curves for each of some scales: a smooth one plus a corner at one of many places.

    A spline rounds a corner off, and no data lie between the levels to show it. So the intervals of
    thresholds allow for these curves, as far as the data make them likely.
    """

    spline: Spline
    chance: NDArray
    """Of shape (scales, places). What is missing from 1 is the chance of no corner."""
    turn: NDArray
    """The change of slope."""
    smooth: NDArray
    """The rest of the curve at the levels, (scales, places, levels)."""

    @classmethod
    def of(cls, spline: Spline, scale: NDArray, covariance: NDArray) -> Corners:
        """From scales that were not smoothed, whose errors are taken to be normal."""
        size = np.ptp(scale, axis=1).clip(1e-9)[:, None, None]
        contrasts, shapes = roughness(spline.knots), _corner_shapes(spline.knots)
        # Turned so that their errors are independent. The axes are (scale, roughness, place).
        noise, turned = np.linalg.eigh(contrasts @ covariance @ contrasts.T)
        contrasts = turned.swapaxes(1, 2) @ contrasts
        seen, bends = scale[:, None] @ contrasts.swapaxes(1, 2), contrasts @ shapes.T
        precision = 1 / (noise.clip(0)[:, None] + size**2 * np.exp(2 * _LOG_ROUGHNESS)[:, None])
        plain = (np.log(precision) - precision * seen**2).sum(axis=2, keepdims=True) / 2
        plain -= (_LOG_ROUGHNESS[:, None] / LOG_SPREAD_SD) ** 2 / 2
        overlap, prior = precision * seen @ bends, (_CORNER_SD * size) ** -2
        certainty = precision @ bends**2 + prior
        turn = overlap / certainty
        odds = _CORNER_CHANCE / (1 - _CORNER_CHANCE) / len(shapes)
        cornered = plain + (overlap * turn + np.log(prior / certainty)) / 2 + np.log(odds)
        both = np.concatenate([plain, cornered], axis=2)
        chance = normalised(both.reshape(len(both), -1)).reshape(both.shape)[..., 1:]
        share = (chance / chance.sum(axis=1, keepdims=True)).swapaxes(1, 2)
        turns = share * turn.swapaxes(1, 2)
        surprise = share @ precision * seen - turns @ precision * bends.swapaxes(1, 2)
        smooth = scale[:, None] - surprise @ contrasts @ covariance
        turn = turns.sum(axis=2)
        return cls(spline, chance.sum(axis=1), turn, smooth - turn[..., None] * shapes)

    def squared_error(self, rise: NDArray, way: NDArray) -> NDArray:
        """Of estimated rises (scales, way) from the level `way[0]` to each of the others."""
        positions = self.spline.position(way).clip(0, 1)
        curves = self.smooth @ self.spline.basis(positions).T
        curves += self.turn[..., None] * _corner_shapes(positions)
        return (self.chance[:, None] @ (curves - curves[..., :1] - rise[:, None]) ** 2)[:, 0]


def _corner_shapes(positions: NDArray) -> NDArray:
    """A change of slope at each of many places, and a steep start or end such as that of √s."""
    places, powers = np.linspace(0, 1, 50)[1:-1, None], np.linspace(0.2, 0.7, 6)[:, None]
    return np.vstack(
        [np.maximum(positions - places, 0), positions**powers, (1 - positions) ** powers]
    )
