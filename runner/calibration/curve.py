"""From noisy readings to the luminance of every grey level."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.monitor import GREYS, Calibration
from ..devices.gamma_ramp import uneven_steps
from ..storage.sidecar import timestamp
from .steps import uneven_in_table

WIDEST_GAP = 37
"""Grey levels between readings: eight evenly spread readings just pass."""
LOWEST_TOP = 254
"""Monitor Center's even steps can end one short of white."""
DARK_SHARE = 0.1
"""Of white. Greys below it may be too dark for a photometer: a PR-650 needs about 3 cd/m²."""
NOISE_OF_RANGE, NOISE_OF_READING = 0.005, 0.03
"""Together, the most that noise is taken to move a reading."""
LARGEST_JUMP = 6
"""No stretch of a real curve is this many times steeper than the whole."""
STRAY_RATIO = 3
"""A mistyped reading is this many times further from the curve than its neighbours are without it.
A bend in the monitor's curve, as where white is clipped, stays when one reading is left out."""


def calibration_from(greys: Sequence[float], readings: Sequence[float], source: str) -> Calibration:
    """A reading of 0 is a photometer's way to say "too dark", so it is left out of the fit."""
    curve = fit_curve(np.array(greys, float), np.array(readings, float))
    return Calibration(
        date=timestamp(),
        source=source,
        grey_levels=[float(grey) for grey, read in zip(greys, readings, strict=True) if read],
        readings_cd_m2=[float(read) for read in readings if read],
        curve_cd_m2=curve.round(7).tolist(),
    )


def fit_curve(greys: NDArray, readings: NDArray, white_cd_m2: float = 0) -> NDArray:
    """A rising curve through the readings, of whatever shape they have.

    A power law takes up most of the bend, so that the smoothing spline, whose stiffness is
    cross-validated, has only the monitor's departures from it to follow. Below the darkest
    reading, the power law goes on alone. For one gun, it is white that says how noisy a
    photometer may be.
    """
    from scipy.interpolate import make_smoothing_spline
    from scipy.optimize import isotonic_regression

    levels, index, repeats = np.unique(
        greys[readings != 0], return_inverse=True, return_counts=True
    )
    means = np.bincount(index, readings[readings != 0]) / repeats
    _check_coverage(levels, means)
    _check_repeats(levels[index], readings[readings != 0], means[index], white_cd_m2)
    _check_readings(levels, means, white_cd_m2)
    if uneven := uneven_in_table(levels, means):
        raise InputError(". ".join(uneven_steps(*uneven, ramp=None)))
    gamma, power_law = _power_law(levels, means)
    span = means[-1] - means[0]
    # A photometer's error grows with the luminance, above a floor.
    weights = repeats / (np.abs(means - means[0]) / span + 0.1) ** 2
    departures = means - np.interp(levels, GREYS, power_law)
    spline = make_smoothing_spline(levels, departures / span, weights / weights.mean())
    curve = power_law + span * spline(np.maximum(GREYS, levels[0]))
    if curve[0] < 0 < levels[0]:
        unread = levels[0] > GREYS
        curve[unread] = np.interp(levels[0], GREYS, curve) * (GREYS[unread] / levels[0]) ** gamma
    # A flat stretch could not be inverted.
    return np.maximum(isotonic_regression(curve).x, 0) + 1e-6 * GREYS


def _power_law(levels: NDArray, means: NDArray) -> tuple[float, NDArray]:
    """The best gamma through the first and last readings, and its luminance at every grey."""
    gammas = np.linspace(0.5, 4, 351)

    def luminances(greys: NDArray) -> NDArray:
        at, first, last = (each ** gammas[:, None] for each in (greys, levels[0], levels[-1]))
        return means[0] + (means[-1] - means[0]) * (at - first) / (last - first)

    best = ((luminances(levels) - means) ** 2).sum(axis=1).argmin()
    return float(gammas[best]), luminances(GREYS)[best]


def _check_coverage(levels: NDArray, means: NDArray) -> None:
    if len(levels) < 5:
        raise InputError(
            f"only {len(levels)} grey levels have a reading above 0; is the photometer uncapped "
            "and aimed at the patch?"
        )
    starts_dark = levels[0] == 0 or (levels[0] > 0 and means[0] <= DARK_SHARE * means[-1])
    if not starts_dark or not LOWEST_TOP <= levels[-1] <= 255:
        raise InputError(
            "grey levels must run from 0 to 255, unless the darkest are too dark to read; the "
            f"readings run from grey {levels[0]:g} to {levels[-1]:g}"
        )
    gap = int(np.diff(levels).argmax())
    if levels[gap + 1] - levels[gap] > WIDEST_GAP:
        raise InputError(
            f"there is no reading between grey {levels[gap]:g} and {levels[gap + 1]:g}; "
            "measure at least every 32nd level, and better every 15th"
        )
    if means.min() < 0 or means[-1] <= 2 * means[0]:
        raise InputError(
            f"black reads {means[0]:g} cd/m² and white {means[-1]:g}; is the photometer uncapped, "
            "zeroed and aimed at the patch?"
        )


def _noise(means: NDArray, white_cd_m2: float) -> NDArray:
    return NOISE_OF_RANGE * max(np.ptp(means), white_cd_m2) + NOISE_OF_READING * means


def _check_repeats(greys: NDArray, readings: NDArray, means: NDArray, white_cd_m2: float) -> None:
    """Each has a value for every reading."""
    if (excess := np.abs(readings - means) - _noise(means, white_cd_m2)).max() > 0:
        own = readings[greys == (grey := greys[excess.argmax()])]
        raise InputError(
            f"grey {grey:g} reads both {own.min():g} and {own.max():g} cd/m², which noise cannot "
            "explain; keep only the readings of one setting of the monitor"
        )


def _check_readings(levels: NDArray, means: NDArray, white_cd_m2: float) -> None:
    span, offsets = means[-1] - means[0], _offsets(levels, means)
    noise = _noise(means, white_cd_m2)
    # White has a neighbour on one side only. A monitor may clip it, but none leaps up there.
    beyond = means - np.interp(levels, GREYS, _power_law(levels[:-1], means[:-1])[1])
    # A medical display's luminance grows in equal ratios, which is faster than any power.
    steps = (levels[-1] - levels[-2]) / (levels[-2] - levels[-3])
    in_ratios = means[-2] * (means[-2] / means[-3]) ** steps
    excess = min(beyond[-1], means[-1] - in_ratios)
    if excess > max(2 * noise[-1], STRAY_RATIO * np.abs(beyond[:-1]).max()):
        raise InputError(
            f"grey {levels[-1]:g} reads {means[-1]:g} cd/m², but the other readings put it near "
            f"{means[-1] - beyond[-1]:.3g}; check it for a typing error"
        )
    for at in np.argsort(-np.abs(offsets)):
        if abs(offsets[at]) <= noise[at] + NOISE_OF_RANGE * span:
            continue
        without = _offsets(np.delete(levels, at), np.delete(means, at))
        if abs(offsets[at]) > STRAY_RATIO * np.abs(without[at - 1 : at + 1]).max():
            raise InputError(
                f"grey {levels[at]:g} reads {means[at]:g} cd/m², but the other readings put it "
                f"near {means[at] - offsets[at]:.3g}; check it for a typing error"
            )
    wild = (np.maximum.accumulate(means) - means > noise)[1:]
    wild |= np.diff(means) / span > NOISE_OF_READING + LARGEST_JUMP * np.diff(levels) / 255
    if wild.any():
        at = int(wild.argmax())
        raise InputError(
            f"grey {levels[at]:g} reads {means[at]:g} cd/m² and grey {levels[at + 1]:g} reads "
            f"{means[at + 1]:g}, which noise cannot explain; check both for a typing error"
        )


def _offsets(levels: NDArray, means: NDArray) -> NDArray:
    """How far each reading is from where the two beside it, and the power law's bend, put it."""
    departures = means - np.interp(levels, GREYS, _power_law(levels, means)[1])
    along = (levels[1:-1] - levels[:-2]) / (levels[2:] - levels[:-2])
    between = (1 - along) * departures[:-2] + along * departures[2:]
    return np.pad(departures[1:-1] - between, 1)
