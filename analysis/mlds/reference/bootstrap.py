"""Bootstrap intervals of what is derived from a scale."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ...numerics.binomial import batches
from ...numerics.bootstrap import Bootstrap
from ..thresholds import Readout


def normalised_intervals(bootstrap: Bootstrap, method: str) -> NDArray:
    scale, refits = bootstrap.values, bootstrap.refits.values
    unit, normalised = np.eye(len(scale)), scale / scale[-1]
    gradients = (unit - normalised[:, None] * unit[-1]) / scale[-1]
    # A draw that does not rise at all has no normalised scale, and counts as an extreme one.
    draws = refits / refits[:, -1:].clip(1e-12)
    draws[:, -1] = 1
    return bootstrap.intervals(normalised, draws, gradients, method)


def threshold_intervals(bootstrap: Bootstrap, readout: Readout, method: str) -> NDArray:
    """The slant paper's intervals, of shape (standards, d′s, 2).

    A draw with no threshold is censored: it counts as lying beyond the tested range.
    """
    found, refits = readout.thresholds(bootstrap.values[None])[0], bootstrap.refits.values
    parts = batches(len(refits), readout.steps)
    draws = np.concatenate([readout.thresholds(refits[part]) for part in parts])
    gradients = readout.gradients(found).reshape(found.size, -1)
    ends = bootstrap.intervals(found.ravel(), draws.reshape(len(draws), -1), gradients, method)
    return ends.reshape(*found.shape, 2)
