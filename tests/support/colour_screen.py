"""A hidden monitor whose three curves differ, and the eye that looks at it.

It shares no code with psybooth. The primaries are a real LCD's, and black is bluish.
"""

import warnings
from functools import cache

import numpy as np
import rig

from psybooth.experiments.monitor import Spectra
from psybooth.runner.calibration.curve import calibration_from
from psybooth.runner.calibration.primaries import with_colour

with np.printoptions(), warnings.catch_warnings(action="ignore"):
    import colour

_LCD = colour.MSDS_DISPLAY_PRIMARIES["Apple Studio Display"]
NM = np.arange(390.0, 781, 5)
_X = np.arange(256) / 255
SHARES = np.array([_X**1.9, 0.1 * _X + 0.9 * _X**2.6, 0.6 * _X**2.4 + 0.4 * (3 - 2 * _X) * _X**2])
GUNS = "red", "green", "blue"


def _observer(name):
    return 683 * 5 * colour.MSDS_CMFS[name][NM]


XYZ = _observer("CIE 1931 2 Degree Standard Observer")
CONES = {n: _observer(f"Stockman & Sharpe {n} Degree Cone Fundamentals") for n in (2, 10)}
LUMINOSITY = {n: _observer(f"CIE 2015 {n} Degree Standard Observer")[:, 1] for n in (2, 10)}
ADDED = _LCD[NM].T
ADDED = ADDED * np.linalg.solve((ADDED @ XYZ).T, 110 * np.array([0.95, 1, 1.09]))[:, None]
BLACK = [0.002, 0.002, 0.003] @ ADDED


def spectrum(pixels):
    """The mean of pixels whose last axis has the three levels."""
    return BLACK + shares(pixels).reshape(-1, 3).mean(0) @ ADDED


def shares(pixels):
    return SHARES[np.arange(3), pixels]


def seen(pixels, observer):
    """Each pixel's values."""
    return BLACK @ observer + shares(pixels) @ (ADDED @ observer)


def gamut_edge(direction):
    """Of a step from the grey of 50 cd/m², from the spectra."""
    black, added = BLACK @ XYZ[:, 1], ADDED @ CONES[2]
    grey = (50 - black) / (ADDED @ XYZ[:, 1]).sum()
    step = np.linalg.solve(added.T, direction * (BLACK @ CONES[2] + grey * added.sum(0)))
    return (np.where(step > 0, 1 - grey, -grey) / step).min()


def write_tables(folder, white=False):
    """The readings and spectra, as a lab would have them."""
    levels = np.arange(0, 256, 5)
    mixes = dict(zip(GUNS, np.eye(3, dtype=int), strict=True)) | (
        {"white": [1] * 3} if white else {}
    )
    read = [seen(np.outer(levels, mix), XYZ)[:, 1] for mix in mixes.values()]
    for name, header, columns in (
        ("guns", ["grey", *mixes], [levels, *read]),
        ("spectra", ["wavelength_nm", *GUNS], [NM, *(ADDED + BLACK)]),
    ):
        table, header = np.transpose(columns), ",".join(header)
        np.savetxt(folder / f"{name}.csv", table, "%.6g", ",", header=header, comments="")
    return folder / "guns.csv", folder / "spectra.csv"


@cache
def _calibration():
    levels = np.arange(0, 256, 5)
    *guns, greys = (
        seen(np.outer(levels, mix), XYZ)[:, 1] for mix in [*np.eye(3, dtype=int), [1] * 3]
    )
    full = dict(zip(GUNS, (ADDED + BLACK).tolist(), strict=True))
    grey = calibration_from(levels.tolist(), greys.tolist(), "simulated readings")
    _, made = with_colour(grey, levels, np.array(guns), Spectra(wavelength_nm=NM.tolist(), **full))
    return grey.model_copy(update={"colour": made})


def monitor(*size, **changes):
    """Its profile, calibrated from readings and spectra."""
    return rig.monitor(*size, calibrations=[_calibration()], **changes)
