"""A curve as a model of forced choices. A stimulus is ln level and the condition's value."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..inference.model import Bias, Model, Reading, two_answers
from ..numerics.dprime import z_correct
from ..results import LEVEL, Kind
from .shapes import Curve

ON_CURVE = Kind("curve_threshold", "Threshold on the curve", LEVEL, "log")


@dataclass(frozen=True, eq=False)
class CurveModel(Model):
    curve: Curve
    values: NDArray
    """Of the condition, at which thresholds are read."""
    alternatives: int | None = 2

    @property
    def starts(self) -> int:
        return 16

    @property
    def size(self) -> int:
        return len(self.curve.parameters)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        dprime = self.curve.dprime(z, stimuli[:, 1], self.level(stimuli))
        return two_answers(z_correct(dprime, self.alternatives or 2), bias)

    def level(self, stimuli: NDArray) -> NDArray:
        return np.exp(stimuli[:, 0])

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        curve, (low, high) = self.curve, self.curve.log_level
        parameters = enumerate(zip(curve.parameters, curve.values(z), strict=True))
        thresholds = zip(self.values.tolist(), np.log(curve.threshold(z, self.values)), strict=True)
        # One level for all the conditions can still show a curve, by the proportions correct.
        tested = low - (more := max(0, 1 - (high - low)) / 2), high + more
        about = {"performance": f"{50 + 50 / (self.alternatives or 2):.3g}% correct before lapses"}
        return [
            *(Reading.of(kind, draws[0], main=i < curve.main) for i, (kind, draws) in parameters),
            *(
                Reading.of(ON_CURVE, t, tested, np.exp, None, level=x, **about)
                for x, t in thresholds
            ),
        ]
