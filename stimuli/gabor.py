"""Gratings, which a Gaussian window turns into Gabor patches."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .outlines import turned

CUT_SD = 4.3
"""Where a Gaussian window ends: it is under 1e-4 there, invisible even at full contrast."""


def grating(
    x_deg: NDArray,
    y_deg: NDArray,
    *,
    frequency_cpd: float,
    orientation_deg: float,
    phase_deg: float,
    lag_deg: float = 0.0,
) -> NDArray:
    """cos(2πf·u + φ − lag). Orientation 0 is vertical bars, and grows clockwise."""
    across_bars, _ = turned(x_deg, y_deg, orientation_deg)
    return np.cos(2 * np.pi * frequency_cpd * across_bars + math.radians(phase_deg - lag_deg))
