"""A model observer that behaves as someone did in a pilot session."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from ...analysis.errors import InputError
from ...analysis.indecision.model import psychophysical_function
from ...analysis.jobs import Pool
from ...analysis.logs.pooling import default_method
from ...analysis.methods import METHODS
from ..observer import ModelObserver, TableScale

_DPRIMES = [0.25, 0.5, 1, 1.5, 2, 3]


def observer_like(pool: Pool, levels: Sequence[float]) -> ModelObserver:
    """The pool's main fit as a scale in d′, carried on in a straight line to span `levels`."""
    method = METHODS[default_method(pool)]
    more = {"dprimes": _DPRIMES} if "dprimes" in method.quick else {}
    job = next(iter(method.plan_pool(pool, {**method.quick, **more})))
    result: Any = job.compute()
    grid = np.unique([*levels, *np.linspace(min(levels), max(levels), 101)])
    settings: dict[str, Any] = {}
    if job.kind.name == "mlds":
        points = (
            [] if result.unusable else list(zip(result.levels, result.scale_dprime, strict=True))
        )
    elif job.kind.name == "indecision":
        points, settings = _from_indecision(result, grid, pool.log_axis)
    elif job.kind.name == "discrimination":
        points = _from_thresholds(result.thresholds, grid)
    elif job.kind.name == "sdt":
        points = [(0, 0), *((roc.level, roc.dprime.value) for roc in result.rocs)]
    elif pool.format == "classify":
        pse, jnd = result.pse.value, result.jnd.value
        points = [] if None in (pse, jnd) else [(pse, 0), (pse + jnd, ndtri(0.75))]
        settings = {"pse": pse, "lapse": 2 * (result.lapse.value or 0)}
    else:
        found = [(each.estimate.value, each.dprime) for each in result.thresholds]
        points = found if pool.free_pse else [(0, 0), *found]
        # A random key is wrong half of the time.
        settings = {"lapse": 2 * (result.lapse.value or 0)}
    known = dict(sorted((x, y) for x, y in points if x is not None and y is not None))
    if len(known) < 2:
        raise InputError(
            f"no observer can be made from {pool.group['condition']}: {result.summary().headline}"
        )
    x = np.unique([*known, min(levels), max(levels)])
    scale = dict(
        zip(x.tolist(), _extended(x, list(known), list(known.values())).tolist(), strict=True)
    )
    time_ms = 1000 * float(np.nanmedian(pool.rows["response_time"].to_numpy(float)))
    return ModelObserver(scale=TableScale(points=scale), response_time_ms=time_ms, **settings)


def _from_indecision(result: Any, grid: NDArray, log_axis: bool) -> tuple[list, dict[str, Any]]:
    first, beta, alpha = result.by_standard[0], result.beta.value, result.alpha.value
    if beta is None or None in (first.delta1.value, first.delta2.value):
        return [], {}
    with np.errstate(divide="ignore"):
        x = np.log10(grid) if log_axis else grid
    if alpha is None:
        # Well above threshold only the slope is known: put the bend far below the levels.
        alpha = x[np.isfinite(x)].min() - 10 * beta
    points = list(zip(grid, psychophysical_function(x, alpha, beta), strict=True))
    return points, {"delta1": first.delta1.value, "delta2": first.delta2.value}


def _from_thresholds(thresholds: Sequence[Any], grid: NDArray) -> list:
    """Fechner's integral: each threshold at d′ = ±1 gives the scale's slope half way to it."""
    steps = sorted(
        ((each.standard + each.estimate.value) / 2, 1 / abs(each.estimate.value - each.standard))
        for each in thresholds
        if abs(each.dprime) == 1 and each.estimate.value is not None
    )
    if not steps:
        return []
    places, steepness = np.transpose(steps)
    slopes = np.interp((grid[1:] + grid[:-1]) / 2, places, steepness)
    return list(zip(grid, np.r_[0, np.cumsum(slopes * np.diff(grid))], strict=True))


def _extended(x: NDArray, known_x: ArrayLike, known_y: ArrayLike) -> NDArray:
    from scipy.interpolate import make_interp_spline

    return make_interp_spline(known_x, known_y, k=1)(x)
