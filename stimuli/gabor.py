"""Gabor patches."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

CUT_SD = 4.3
"""Where a patch ends: the envelope is under 1e-4 there, invisible even at full contrast."""


def gabor_modulation(
    x_deg: NDArray,
    y_deg: NDArray,
    *,
    frequency_cpd: float,
    orientation_deg: float,
    phase_deg: float,
    sd_deg: float,
) -> NDArray:
    """exp(−r²/2s²)·cos(2πf·u + φ). Orientation 0 is vertical bars, and grows clockwise."""
    angle = math.radians(orientation_deg)
    across_bars = x_deg * math.cos(angle) - y_deg * math.sin(angle)
    carrier = np.cos(2 * np.pi * frequency_cpd * across_bars + math.radians(phase_deg))
    return np.exp(-(x_deg**2 + y_deg**2) / (2 * sd_deg**2)) * carrier
