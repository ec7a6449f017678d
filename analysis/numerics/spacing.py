"""How an experimenter spaced some levels."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

# Fewer levels, or a narrower range, suit either axis.
_LEAST_LEVELS, _LEAST_RATIO = 4, 3


def in_equal_ratios(levels: ArrayLike) -> bool:
    """Whether they are far more evenly spaced on a logarithmic axis. A blank of 0 is left aside."""
    level = np.unique(levels)
    level = level[level != 0]
    if len(level) < _LEAST_LEVELS or not 0 < _LEAST_RATIO * level[0] <= level[-1]:
        return False
    steps, ratios = np.diff(level), np.diff(np.log(level))
    return bool(2 * ratios.std() / ratios.mean() < steps.std() / steps.mean())
