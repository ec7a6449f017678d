"""From noisy readings to the luminance of every grey level."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.monitor import GREYS, Calibration
from ..storage.sidecar import timestamp

WIDEST_GAP = 37
"""Grey levels between readings: eight evenly spread readings just pass."""
LARGEST_DIP = 0.03
"""A reading may fall this share of the range below an earlier one, and count as noise."""
LARGEST_JUMP = 6
"""No stretch of a real curve is this many times steeper than the whole."""


def calibration_from(greys: Sequence[float], readings: Sequence[float], source: str) -> Calibration:
    return Calibration(
        date=timestamp(),
        source=source,
        grey_levels=list(map(float, greys)),
        readings_cd_m2=list(map(float, readings)),
        curve_cd_m2=fit_curve(np.array(greys, float), np.array(readings, float)).round(7).tolist(),
    )


def fit_curve(greys: NDArray, readings: NDArray) -> NDArray:
    """A rising curve through the readings, of whatever shape they have.

    A power law takes up most of the bend, so that the smoothing spline, whose stiffness is
    cross-validated, has only the monitor's departures from it to follow.
    """
    from scipy.interpolate import make_smoothing_spline
    from scipy.optimize import isotonic_regression

    levels, index, repeats = np.unique(greys, return_inverse=True, return_counts=True)
    means = np.bincount(index, readings) / repeats
    _check(levels, means)
    black, span = means[0], means[-1] - means[0]
    share = (means - black) / span
    gammas = np.linspace(0.5, 4, 351)
    gamma = gammas[(((levels / 255) ** gammas[:, None] - share) ** 2).sum(axis=1).argmin()]
    # A photometer's error grows with the luminance, above a floor.
    weights = repeats / (np.abs(share) + 0.1) ** 2
    departure = make_smoothing_spline(
        levels, share - (levels / 255) ** gamma, weights / weights.mean()
    )
    curve = black + span * isotonic_regression((GREYS / 255) ** gamma + departure(GREYS)).x
    # A flat stretch could not be inverted.
    return np.maximum(curve, 0) + 1e-6 * GREYS


def _check(levels: NDArray, means: NDArray) -> None:
    if not len(levels) or levels[0] != 0 or levels[-1] != 255:
        found = f"run from {levels[0]:g} to {levels[-1]:g}" if len(levels) else "are missing"
        raise InputError(f"grey levels must run from 0 to 255, both included; these {found}")
    gap = int(np.diff(levels).argmax())
    if levels[gap + 1] - levels[gap] > WIDEST_GAP:
        raise InputError(
            f"there is no reading between grey {levels[gap]:g} and {levels[gap + 1]:g}; "
            "measure at least every 32nd level, and better every 15th"
        )
    span = means[-1] - means[0]
    if means.min() < 0 or span <= means[0]:
        raise InputError(
            f"black reads {means[0]:g} cd/m² and white {means[-1]:g}; is the photometer uncapped, "
            "zeroed and aimed at the patch?"
        )
    steps = np.diff(means) / span
    wild = (np.maximum.accumulate(means) - means)[1:] > LARGEST_DIP * span
    wild |= steps > LARGEST_DIP + LARGEST_JUMP * np.diff(levels) / 255
    if wild.any():
        at = int(wild.argmax())
        raise InputError(
            f"grey {levels[at]:g} reads {means[at]:g} cd/m² and grey {levels[at + 1]:g} reads "
            f"{means[at + 1]:g}, which noise cannot explain; check both for a typing error"
        )
