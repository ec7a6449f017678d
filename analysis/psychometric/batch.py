"""Thresholds of many forced-choice data sets at once, by psignifit's model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .reference.counts import Counts
from .reference.estimation import fit_bayes
from .reference.fitted import Band, Reading
from .reference.model import SigmoidFamily
from .reference.readings import unscaled_at_dprime
from .sigmoids import sigmoid_named

_POINTS_AT_ONCE = 2**17


def dprime_thresholds(
    levels: ArrayLike,
    n_correct: ArrayLike,
    n_trials: ArrayLike,
    *,
    dprimes: Sequence[float] = (0.5, 1, 2),
    afc: int = 2,
    sigmoid: str = "weibull",
    draws: int = 2048,
) -> Band:
    """Levels at each d′ from rising n-AFC data: arrays of (data set, d′), NaN if not obtainable.

    The first three arguments broadcast to (data set, row). Rows with no trials are padding. For
    discrimination, levels are distances from the standard.
    """
    model = SigmoidFamily(sigmoid_named(sigmoid), guess=1 / afc)
    counts = Counts.of(model.sigmoid, levels, n_correct, n_trials)
    return thresholds(model, counts, [unscaled_at_dprime(d, afc) for d in dprimes], draws)


def thresholds(
    model: SigmoidFamily, counts: Counts, performances: Sequence[Reading], draws: int = 2048
) -> Band:
    """The same for any model and any unscaled performances. `draws` is a power of 2."""
    bands = np.full((3, len(counts), len(performances)), np.nan)
    usable = np.flatnonzero(counts.gap < counts.spread)
    step = max(1, _POINTS_AT_ONCE // draws)
    for start in range(0, len(usable), step):
        part = usable[start : start + step]
        fitted = fit_bayes(model, counts[part], draws)
        bands[:, part] = np.stack([fitted.levels(p) for p in performances], axis=-1)
    return Band(*bands)
