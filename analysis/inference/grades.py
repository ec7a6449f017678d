"""Whether a reading was measured, is rough, or lies outside the levels that were tested."""

from __future__ import annotations

from dataclasses import replace
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from ..results import Estimate, Quantity
from .model import Reading

NEAR = 0.1
"""As a share of the tested range. A design often puts its last level at a threshold, which then
falls just outside half the time."""
WIDEST = 1.5
"""The widest interval of a measured reading, as a share of the tested range."""
MOST_OF_THE_PRIOR = 0.85
"""An interval that holds this share of the prior was hardly narrowed by the data."""
FROM_THE_PRIOR = "the data say little about it, so the value comes mostly from the prior"


def graded(reading: Reading, ends: NDArray, prior: NDArray, doubt: str | None = None) -> Quantity:
    """`ends` has the median and interval of the reading, and `prior` has its draws before the data.

    With a `doubt` about the whole fit, no reading is better than rough.
    """
    value, low, high = ends.tolist()
    shown, *interval = reading.to_level(ends).tolist()
    estimate, quantity = Estimate.of(shown, *sorted(interval)), reading.quantity
    if reading.tested is None:
        held = np.count_nonzero((prior >= low) & (prior <= high)) / len(prior)
        reason = FROM_THE_PRIOR if held > MOST_OF_THE_PRIOR and low < high else None
    else:
        first, last = reading.tested
        span, rising = last - first, np.diff(reading.to_level(np.array([first, last])))[0] > 0
        side = "below the lowest" if (2 * value < first + last) == rising else "above the highest"
        near, reason = first - NEAR * span <= value <= last + NEAR * span, None
        if not isfinite(value):
            why = doubt or "the fitted function never reaches this performance"
            return replace(quantity, estimate=Estimate.missing(why))
        if quantity.positive:
            # Levels that were never negative, such as slants, may have no meaning there.
            estimate = Estimate.of(shown, *(x if x >= 0 else None for x in sorted(interval)))
        if (not near and (low > last or high < first)) or (quantity.positive and shown < 0):
            why = f"it lies {side} level tested" + (f": {doubt}" if doubt else "")
            return replace(quantity, estimate=Estimate.missing(why), median=estimate)
        if not near:
            reason = f"extrapolated {side} level tested"
        elif high - low > WIDEST * span:
            reason = "its interval is far wider than the range of levels tested"
    return replace(quantity, estimate=replace(estimate, reason=doubt or reason))
