"""From spectra or chromaticities to what each gun gives the CIE's observer and the cones."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.monitor import GREYS, WORST_ERROR, Calibration, ColourCalibration, Spectra
from ...stimuli.colour import CONES, GUNS, XYZ, chromaticity, tristimulus
from .curve import fit_curve

LUMENS_PER_WATT = 683
SPECTRUM_NM, WIDEST_STEP_NM = (400, 700), 10
"""The least that a spectrum must cover, and how coarsely."""
MOST_MISMATCH = 1.3
"""Between a gun's luminance and its spectrum's. A photometer's filter can be 20% off for blue."""
_OBSERVERS = {
    XYZ: "CIE 1931 2 Degree Standard Observer",
    CONES[2]: "Stockman & Sharpe 2 Degree Cone Fundamentals",
    CONES[10]: "Stockman & Sharpe 10 Degree Cone Fundamentals",
}


@dataclass(frozen=True)
class Chromaticities:
    guns: Sequence[Sequence[float]]
    """The x and y of red, green and blue, at full output."""
    black: Sequence[float] | None = None

    def __post_init__(self) -> None:
        x, y = np.transpose(self.guns)
        possible = (x >= 0).all() and (y > 0).all() and (x + y <= 1.01).all()
        if not (possible and x[0] > x[1:].max() and y[1] > y[0] > y[2]):
            found = ", ".join(f"({a:.3g}, {b:.3g})" for a, b in self.guns)
            raise InputError(
                f"the chromaticities {found} are not those of red, green and blue, in that order"
            )


Primaries = Spectra | Chromaticities


def with_colour(
    grey: Calibration | None, levels: Sequence[float], readings: NDArray, primaries: Primaries
) -> tuple[NDArray, ColourCalibration]:
    """Gives the curve of the greys too, which is the guns' sum if `grey` is `None`.

    `readings` has a row for each gun alone, with the black level in it.
    """
    white = readings.max(1, initial=0).sum()
    curves = np.array([_curve(*each, levels, white) for each in zip(GUNS, readings, strict=True)])
    added = curves - curves[:, :1]
    red, green, blue = added[:, -1]
    if green < max(red, blue) or blue > MOST_MISMATCH * red:
        raise InputError(
            f"red, green and blue add {red:.3g}, {green:.3g} and {blue:.3g} cd/m², but green is "
            "the brightest on any screen and blue the dimmest; check the order of the columns"
        )
    curve = summed = curves[:, 0].mean() + added.sum(0)
    additivity = None
    if grey:
        curve = np.array(grey.curve_cd_m2)
        additivity = _check_they_add(curve, summed)
    values = excitations(primaries, curves[:, -1], *curve[[0, -1]])
    return curve, ColourCalibration(
        primaries_from="spectra" if isinstance(primaries, Spectra) else "chromaticities",
        **{space: part.round(7).tolist() for space, part in values.items()},
        additivity_error=additivity,
        levels=[float(level) for level in levels],
        readings_cd_m2=readings.tolist(),
        shares=(added / added[:, -1:]).round(10).tolist(),
        spectra=primaries if isinstance(primaries, Spectra) else None,
    )


def _curve(gun: str, readings: NDArray, levels: Sequence[float], white_cd_m2: float) -> NDArray:
    try:
        return fit_curve(np.array(levels, float), readings, white_cd_m2)
    except InputError as error:
        raise InputError(f"{gun} alone: {error}") from None


def _check_they_add(grey: NDArray, summed: NDArray) -> float:
    errors = np.abs(grey - summed) / np.ptp(grey)
    if errors.max() > WORST_ERROR:
        at = GREYS[errors.argmax()]
        raise InputError(
            f"the guns do not add: grey {at} gives {grey[at]:.4g} cd/m², but red, green and blue "
            f"alone sum to {summed[at]:.4g}. That is {errors.max():.1%} of the range, and the "
            f"limit is {WORST_ERROR:.0%}. Turn off the monitor's colour modes and dynamic "
            "contrast. A screen with a white subpixel cannot show calibrated colour"
        )
    return round(float(errors.max()), 5)


def excitations(
    primaries: Primaries, full_cd_m2: NDArray, black_cd_m2: float, white_cd_m2: float
) -> dict[str, NDArray]:
    """As `Gamut.primaries`. Spectra decide the guns' balance, and the readings only their scale.

    A black that was not measured is taken to have the chromaticity of white.
    """
    if isinstance(primaries, Spectra):
        full = _seen(primaries.wavelength_nm, [getattr(primaries, gun) for gun in GUNS])
        _check_match(full[:, 1], full_cd_m2)
        Chromaticities(chromaticity(full[:, :3]).tolist())
        black = _seen(primaries.wavelength_nm, primaries.black) if primaries.black else None
        full *= full_cd_m2.sum() / full[:, 1].sum()
    else:
        lights = zip(primaries.guns, full_cd_m2, strict=True)
        full = np.array([tristimulus(x, y, cd_m2) for (x, y), cd_m2 in lights]) @ _from_xyz()
        xy = primaries.black
        black = tristimulus(xy[0], xy[1], 1) @ _from_xyz() if xy else None
    if black is None or black.min() <= 0:
        black = full.sum(0)
    black = black * black_cd_m2 / black[1]
    added = full - black
    rows = np.vstack([added * (white_cd_m2 - black_cd_m2) / added[:, 1].sum(), black])
    return dict(zip(_OBSERVERS, np.split(rows, 3, axis=1), strict=True))


def _check_match(of_spectra: NDArray, read: NDArray) -> None:
    for gun, computed, measured in zip(GUNS, of_spectra, read, strict=True):
        if not 1 / MOST_MISMATCH < computed / measured < MOST_MISMATCH:
            raise InputError(
                f"the spectrum of {gun} gives {computed:.3g} cd/m², but {gun} reads "
                f"{measured:.3g}. Give this screen's spectra at full output, in W/(sr·m²·nm)"
            )


def check_wavelengths(nm: Sequence[float]) -> None:
    steps, (first, last) = np.diff(nm), SPECTRUM_NM
    if len(nm) < 2 or min(nm) > first or max(nm) < last:
        raise InputError(f"the wavelengths must run from {first} nm or less to {last} nm or more")
    if steps.min() <= 0 or steps.max() > WIDEST_STEP_NM:
        at = int(steps.argmin() if steps.min() <= 0 else steps.argmax())
        raise InputError(
            f"{nm[at + 1]:g} nm follows {nm[at]:g} nm; the wavelengths must rise, in steps of at "
            f"most {WIDEST_STEP_NM} nm"
        )


def spectrum_cd_m2(nm: Sequence[float], spectrum: Sequence[float]) -> float:
    return float(_seen(nm, spectrum)[1])


def _seen(nm: Any, spectra: Any) -> NDArray:
    """Nine values for each spectrum: three in each space."""
    tables = (colour_science().MSDS_CMFS[name] for name in _OBSERVERS.values())
    curves = [np.interp(nm, t.wavelengths, each, 0, 0) for t in tables for each in t.values.T]
    return LUMENS_PER_WATT * np.trapezoid(np.array(spectra)[..., None, :] * curves, nm)


@cache
def _from_xyz() -> NDArray:
    """No matrix takes XYZ to cones for every light. This one is best for a CRT's and an LCD's
    primaries, which makes it five times more exact for screens than one that is fitted to all
    wavelengths."""
    screens = colour_science().MSDS_DISPLAY_PRIMARIES.values()
    seen = np.vstack([_seen(each.wavelengths, each.values.T) for each in screens])
    seen /= seen[:, :3].sum(1, keepdims=True)
    return np.linalg.lstsq(seen[:, :3], seen)[0]


@cache
def colour_science() -> Any:
    # Importing it changes how NumPy prints, and which warnings are shown.
    with np.printoptions(), warnings.catch_warnings(action="ignore"):
        import colour

    return colour
