"""Between d′, the area under the ROC and the proportion correct in forced choice.

All assume equal-variance Gaussian evidence and no bias. The area equals the 2AFC proportion.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ..errors import InputError


def area_from_dprime(dprime: ArrayLike) -> NDArray:
    """Φ(d′/√2). Given d_a, this is A_z."""
    return ndtr(np.divide(dprime, np.sqrt(2)))


def dprime_from_area(area: ArrayLike) -> NDArray:
    """√2 z(area). Given A_z, this is d_a."""
    if np.any(np.less(area, 0) | np.greater(area, 1)):
        raise InputError(f"an area or a proportion correct lies between 0 and 1, not at {area}")
    return np.sqrt(2) * ndtri(np.asarray(area, float))


def proportion_correct_from_dprime(dprime: ArrayLike, afc: int = 2) -> NDArray:
    """∫ φ(z − d′) Φ(z)ⁿ⁻¹ dz: the signal's evidence is the largest of n."""
    if afc == 2:
        return area_from_dprime(dprime)
    z = np.linspace(-8, 8, 161)
    weight = np.exp(-(z**2) / 2)
    return ndtr(np.add.outer(dprime, z)) ** (afc - 1) @ weight / weight.sum()


def dprime_from_proportion_correct(proportion: ArrayLike, afc: int = 2) -> NDArray:
    """The inverse of `proportion_correct_from_dprime`."""
    as_2afc = dprime_from_area(proportion)
    if afc == 2:
        return as_2afc
    # On this axis the relation is nearly a straight line, so a table inverts it closely.
    dprimes = np.linspace(-4, 9, 1301)
    table = dprime_from_area(proportion_correct_from_dprime(dprimes, afc))
    return np.interp(as_2afc, table, dprimes, left=-np.inf, right=np.inf)


def halfway_dprime(afc: int) -> float:
    """The d′ of a threshold, which is halfway from chance to all correct."""
    return float(dprime_from_proportion_correct((1 + 1 / afc) / 2, afc))


def z_correct(dprime: NDArray, afc: int) -> NDArray:
    """z of `proportion_correct_from_dprime`, quickly."""
    return dprime * np.sqrt(0.5) if afc == 2 else np.interp(dprime, *_probits(afc))


@cache
def _probits(afc: int) -> tuple[NDArray, NDArray]:
    dprimes = np.linspace(-4, 9, 131)
    return dprimes, ndtri(proportion_correct_from_dprime(dprimes, afc))
