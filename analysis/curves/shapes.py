"""The curves. Each gives d′ for a condition's value x and a level, from a few parameters.

Points are (parameter, draw), and every parameter's prior is a standard normal. x and the levels are
(row,), and results are (row, draw).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inference.model import long_tailed
from ..results import LEVEL, Kind

OVER = "condition"
"""As a unit: that of the condition."""
_STEEPNESS = Kind("dprime_exponent", "Exponent of d′ against the level", scale="log")


class Curve(ABC):
    title: ClassVar[str]
    formula: ClassVar[str]
    """For a paper's methods."""
    parameters: ClassVar[tuple[Kind, ...]]
    main: ClassVar[int]
    """How many of the parameters, from the first, head a report."""
    usual_path: ClassVar[str | None] = None
    least_values: ClassVar[int] = 4
    allows_zero: ClassVar[bool] = False

    def __init__(self, x: NDArray, level: NDArray, dprime: float) -> None:
        """The design centres the priors. `dprime` is the performance at threshold."""
        self.check(x)
        self.threshold_dprime = dprime
        self.log_x = np.log([x[x > 0].min(), x.max()])
        self.log_level = np.log([level[level > 0].min(), level.max()])

    @property
    def jnd_formula(self) -> str:
        shape = self.formula.rpartition(", and d′")[0]
        return f"{shape}. Thresholds were the JNDs of normal functions, each with its own PSE."

    @classmethod
    def check(cls, x: NDArray) -> None:
        if (found := len(np.unique(x))) < cls.least_values:
            raise InputError(f"this curve needs {cls.least_values} values or more, and has {found}")
        if x.min() < 0 or (x.min() == 0 and not cls.allows_zero):
            raise InputError(f"this curve is on a logarithmic axis, so it cannot take {x.min():g}")

    @abstractmethod
    def values(self, points: NDArray) -> list[NDArray]:
        """Those of `parameters`, each (1, draw)."""

    @abstractmethod
    def threshold(self, points: NDArray, x: NDArray) -> NDArray: ...

    def dprime(self, points: NDArray, x: NDArray, level: NDArray) -> NDArray:
        """A power of the level, which the last parameter gives."""
        values, which = np.unique(x, return_inverse=True)
        log_threshold = np.log(self.threshold(points, values))[which]
        log_ratio = np.log(np.maximum(level, 1e-300))[:, None] - log_threshold
        return self.threshold_dprime * np.exp((self.values(points)[-1] * log_ratio).clip(-40, 5))

    def _log_normal(self, points: NDArray, *priors: tuple[Any, float]) -> list[NDArray]:
        """Each prior is a median and the SD of the logarithm."""
        z = long_tailed(points)[:, None].clip(-9, 9)
        return [median * np.exp(sd * each) for (median, sd), each in zip(priors, z, strict=False)]


class ContrastSensitivity(Curve):
    title = "Contrast sensitivity function"
    formula = (
        "Log sensitivity was a parabola of log frequency, with a plateau below its peak (the "
        "truncated log-parabola), and d′ was a power of contrast."
    )
    parameters = (
        Kind("peak_sensitivity", "Peak sensitivity", scale="log"),
        Kind("peak_frequency", "Peak frequency", OVER, "log"),
        Kind("bandwidth", "Full width at half height", "octaves", "log"),
        Kind("truncation", "Plateau below the peak", "log10 units", "log"),
        _STEEPNESS,
    )
    main, usual_path = 3, "frequency_cpd"

    def values(self, points: NDArray) -> list[NDArray]:
        # The lowest threshold is usually low among the levels, and the peak low among frequencies.
        peak, at = np.exp(-self.log_level @ [0.75, 0.25]), np.exp(self.log_x @ [0.6, 0.4])
        return self._log_normal(points, (peak, 1.2), (at, 0.8), (3, 0.4), (0.4, 0.8), (2, 0.35))

    def threshold(self, points: NDArray, x: NDArray) -> NDArray:
        peak, frequency, bandwidth, truncation, _ = self.values(points)
        octaves = np.log2(x[:, None] / frequency)
        fall = np.log10(2) * (2 * octaves / bandwidth) ** 2
        return 10 ** np.minimum(fall, np.where(octaves < 0, truncation.clip(max=30), 30)) / peak


class PowerLaw(Curve):
    title = "Power law"
    formula = "The threshold was k xⁿ, and d′ was a power of the level."
    parameters = (
        Kind("power", "Exponent n"),
        Kind("coefficient", "Coefficient k", LEVEL, "log"),
        _STEEPNESS,
    )
    main, least_values = 1, 2

    def values(self, points: NDArray) -> list[NDArray]:
        level = np.exp(self.log_level.mean()), 1.5
        middle, steepness = self._log_normal(points[1:], level, (1.4, 0.5))
        power = 1.5 * long_tailed(points[:1]).clip(-9, 9)
        return [power, middle * np.exp(-power * self.log_x.mean()), steepness]

    def threshold(self, points: NDArray, x: NDArray) -> NDArray:
        power, coefficient, _ = self.values(points)
        return coefficient * x[:, None] ** power


class EquivalentNoise(Curve):
    title = "Equivalent noise"
    formula = (
        "The threshold was t √(1 + (x/e)²), where x is the external noise and e the equivalent "
        "noise, and d′ was a power of the level."
    )
    parameters = (
        Kind("equivalent_noise", "Equivalent noise e", OVER, "log"),
        Kind("noiseless_threshold", "Threshold without noise t", LEVEL, "log"),
        _STEEPNESS,
    )
    main, least_values, allows_zero = 2, 3, True

    def values(self, points: NDArray) -> list[NDArray]:
        noise, low = np.exp(self.log_x.mean()), np.exp(self.log_level @ [0.7, 0.3])
        return self._log_normal(points, (noise, 1.5), (low, 1.5), (1.4, 0.5))

    def threshold(self, points: NDArray, x: NDArray) -> NDArray:
        noise, noiseless, _ = self.values(points)
        return noiseless * np.hypot(1, x[:, None] / noise)


class Dipper(Curve):
    title = "Dipper function"
    formula = (
        "The response to a contrast c was a c^(p+q) / (c^q + z^q), and d′ was the difference that "
        "the increment made to the response to the pedestal."
    )
    parameters = (
        Kind("semisaturation", "Semisaturation contrast z", OVER, "log"),
        Kind("high_exponent", "Exponent p, at high contrast", scale="log"),
        Kind("added_exponent", "Exponent q, added at low contrast", scale="log"),
        Kind("gain", "Gain a", scale="log"),
    )
    main, usual_path, allows_zero = 3, "pedestal", True

    def values(self, points: NDArray) -> list[NDArray]:
        # The data fix the response near z far better than they fix a.
        middle = np.exp(self.log_level.mean())
        z, p, q, at_z = self._log_normal(points, (middle, 1.2), (0.4, 0.5), (2, 0.4), (2.5, 1.0))
        # Far beyond any real exponent, z^p would underflow.
        p = p.clip(max=8)
        return [z, p, q, 2 * at_z / z**p]

    def dprime(self, points: NDArray, x: NDArray, level: NDArray) -> NDArray:
        return self._rise(self.values(points), x[:, None], level[:, None])

    def threshold(self, points: NDArray, x: NDArray) -> NDArray:
        """By bisection of its logarithm."""
        values, log_threshold = self.values(points), self.log_level.mean()
        for step in 8 * 0.5 ** np.arange(16):
            rise = self._rise(values, x[:, None], np.exp(log_threshold))
            log_threshold = log_threshold + step * np.sign(self.threshold_dprime - rise)
        return np.exp(log_threshold)

    @staticmethod
    def _rise(values: list[NDArray], pedestal: NDArray, increment: NDArray) -> NDArray:
        z, p, q, gain = values

        def response(contrast: NDArray) -> NDArray:
            log_c = np.log(np.maximum(contrast, 1e-30))
            return np.exp(p * log_c) / (1 + np.exp(np.minimum(q * (np.log(z) - log_c), 80)))

        return gain * (response(pedestal + increment) - response(pedestal))


class Ellipse(Curve):
    title = "Threshold ellipse"
    formula = (
        "The thresholds in all directions lay on an ellipse around the background, and d′ was a "
        "power of contrast."
    )
    parameters = (
        Kind("long_radius", "Long radius", LEVEL, "log"),
        Kind("short_radius", "Short radius", LEVEL, "log"),
        Kind("long_direction", "Direction of the long radius", "deg", period=180),
        _STEEPNESS,
    )
    main, usual_path = 2, "colour.azimuth_deg"
    FIRST_DEG = -22.5
    """Directions are given in the half turn from here, so that it cuts at no axis or diagonal."""

    def __init__(self, x: NDArray, level: NDArray, dprime: float) -> None:
        super().__init__(x % 360, level, dprime)

    @classmethod
    def check(cls, x: NDArray) -> None:
        if (found := len(np.unique(np.round(x, 6) % 180))) < 3:
            raise InputError(
                "an ellipse needs 3 directions or more, in degrees, of which no two are "
                f"opposite; it has {found}"
            )

    def _shape(self, points: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The two radii, and the longer one's direction in radians.

        The elongation is a vector at twice that angle, so the prior favours no direction.
        """
        (size,) = self._log_normal(points, (np.exp(self.log_level.mean()), 1.2))
        cosine, sine = points[1:3, None].clip(-9, 9)
        stretch = np.exp(0.7 * np.hypot(cosine, sine))
        return size * stretch, size / stretch, np.arctan2(sine, cosine) / 2

    def values(self, points: NDArray) -> list[NDArray]:
        long, short, angle = self._shape(points)
        # All draws are put within a quarter turn of their middle, so that they have an interval.
        middle = np.degrees(np.arctan2(*np.median(points[2:0:-1], axis=1))) / 2
        middle = (middle - self.FIRST_DEG) % 180 + self.FIRST_DEG
        direction = middle + (np.degrees(angle) - middle + 90) % 180 - 90
        return [long, short, direction, *self._log_normal(points[3:], (2, 0.35))]

    def threshold(self, points: NDArray, x: NDArray) -> NDArray:
        long, short, angle = self._shape(points)
        turn = np.radians(x)[:, None] - angle
        return 1 / np.hypot(np.cos(turn) / long, np.sin(turn) / short)


CURVES: dict[str, type[Curve]] = {
    "contrast-sensitivity": ContrastSensitivity,
    "dipper": Dipper,
    "ellipse": Ellipse,
    "equivalent-noise": EquivalentNoise,
    "power-law": PowerLaw,
}
