"""Time envelopes, as the share of full contrast on each frame."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Shape = Literal["linear", "cosine", "gaussian"]


def frame_count(duration_ms: float, refresh_hz: float) -> int:
    return int(duration_ms * refresh_hz / 1000 + 0.5)


def on_a_frame(time_ms: float, refresh_hz: float | None) -> float:
    """The nearest whole number of frames, in ms, if the refresh rate is known."""
    if not refresh_hz:
        return time_ms
    return math.copysign(frame_count(abs(time_ms), refresh_hz) * 1000 / refresh_hz, time_ms)


def frame_gains(frames: int, refresh_hz: float, shape: Shape, width_ms: float) -> NDArray:
    """Sample an envelope at mid-frame. `width_ms` is each ramp's length, or the Gaussian's SD."""
    if width_ms == 0:
        return np.ones(frames)
    half_ms = frames * 500 / refresh_hz
    from_middle_ms = np.abs((np.arange(frames) + 0.5) * 1000 / refresh_hz - half_ms)
    if shape == "gaussian":
        return np.exp(-((from_middle_ms / width_ms) ** 2) / 2)
    ramp = np.minimum((half_ms - from_middle_ms) / width_ms, 1)
    return ramp if shape == "linear" else np.sin(ramp * np.pi / 2) ** 2
