"""A model observer that behaves as someone did in a pilot session."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ...analysis.errors import InputError
from ...analysis.indecision.model import psychophysical_function
from ...analysis.jobs import Fit, Pool
from ...analysis.logs.pooling import default_method
from ...analysis.methods import METHODS
from ...analysis.results import DPRIME, LAPSE, PSE, THRESHOLD
from ..observer import ModelObserver, TableScale
from ..tasks.mlcm import MlcmBlock

_DPRIMES = [0.25, 0.5, 1, 1.5, 2, 3]
Points = list[tuple[Any, Any]]
"""Levels with their d′. One that has a `None` was not obtainable."""


def observer_like(pool: Pool, levels: Sequence[float]) -> ModelObserver:
    """The pool's main fit as a scale in d′, carried on in a straight line to span `levels`."""
    fits, grid, settings = _fits(pool), _grid(levels), {}
    kind, result = fits[0].job.kind.name, _result(fits[0])
    if kind == "settings":
        return _from_settings(fits[0], levels)
    matches = list(_matches(fits))
    if kind == "mlds":
        if result.unusable:
            raise _refusal(fits[0], result.unusable)
        points = list(zip(result.levels, result.scale_dprime, strict=True))
    elif kind == "indecision":
        points, settings = _from_indecision(result, grid, pool.log_axis)
    elif kind == "discrimination":
        points = _from_thresholds(result.thresholds, grid)
    elif pool.format == "classify":
        points = _from_jnds(fits, ndtri(0.75), grid, pool.log_axis)
        settings = {"pse": result.pse.value}
    elif matches:
        points = _from_jnds(fits, np.sqrt(2) * ndtri(0.75), grid, pool.log_axis)
    else:
        points = _from_detection(fits[0], pool, levels)

    scale = _scale(points, [*levels, *itertools.chain(*matches)], fits[0])
    if matches:
        standards, pses = np.transpose(matches)
        settings["standard_shift"] = float(np.mean(scale(pses) - scale(standards)))
    return _observer(fits[0], scale, **settings)


def observer_on_curve(fit: Fit, at: float, levels: Sequence[float]) -> ModelObserver:
    """For the condition whose value is `at`, on the curve with the median of each parameter."""
    result, grid = _result(fit), _grid([0, *levels])
    if result.problem:
        raise _refusal(fit, result.problem)
    medians = result.inference.draws.quantiles(result.inference.draws.z)[0, :, None]
    dprimes = result.curve.dprime(medians, np.full(len(grid), at), grid).ravel()
    return _observer(fit, _scale(list(zip(grid, dprimes, strict=True)), levels, fit))


def conjoint_observer_like(pool: Pool, block: MlcmBlock) -> ModelObserver:
    """The additive model: the first dimension's scale, and what the range of each other adds."""
    (fit,) = _fits(pool)
    if (result := _result(fit)).unusable:
        raise _refusal(fit)
    scales, contributions = {}, {}
    for path, *ends in zip(block.dimensions, block.stimuli[0], block.stimuli[-1], strict=True):
        # The fit's unit is the noise of a difference between two sensory draws.
        points = zip(result.levels[path], np.sqrt(2) * result.scales[path], strict=True)
        scales[path] = _scale(list(points), ends, fit)
        contributions[path] = np.diff(scales[path](ends)).item()
    del contributions[first := block.varied_paths[0]]
    return _observer(fit, scales[first], contributions=contributions)


def _fits(pool: Pool) -> list[Fit]:
    method = METHODS[default_method(pool)]
    more = {"dprimes": _DPRIMES} if "dprimes" in method.quick else {}
    return [job.attempt() for job in method.plan_pool(pool, {**method.quick, **more})]


def _matches(fits: Sequence[Fit]) -> Iterator[tuple[float, float]]:
    """Each standard of a matching task, with its PSE."""
    for fit in fits:
        for q in fit.quantities():
            if q.kind == PSE and q.level is not None:
                if q.estimate.value is None:
                    raise _refusal(fit)
                yield q.level, q.estimate.value


def _result(fit: Fit) -> Any:
    if fit.result is None:
        raise _refusal(fit, fit.error)
    return fit.result


def _refusal(fit: Fit, why: str | None = None) -> InputError:
    reasons = (q.estimate.reason for q in fit.quantities() if q.main and q.estimate.reason)
    why = why or next(reasons, "its fit gives no d′ at any level")
    return InputError(
        f"no model observer can be fitted to the pilot's {fit.job.group['condition']}: {why}"
    )


def _observer(fit: Fit, scale: TableScale | None, **settings: Any) -> ModelObserver:
    rows = fit.job.sources[0].rows
    lapse = next((q.estimate.value for q in fit.quantities() if q.kind == LAPSE), None) or 0.0
    time_ms = 1000 * float(np.nanmedian(rows["response_time"].to_numpy(float)))
    settings |= {"scale": scale} if scale else {}
    return ModelObserver(lapse=lapse, response_time_ms=time_ms, **settings)


def _grid(levels: Sequence[float]) -> NDArray:
    """Fine enough for straight lines between its points, on a linear axis or a logarithmic one."""
    grid, positive = np.linspace(min(levels), max(levels), 101), [x for x in levels if x > 0] or [1]
    spread = np.geomspace(min(positive), max(positive), 101).clip(grid[0], grid[-1])
    # Points that differ by a rounding error would spoil the slope between them.
    return np.unique([float(f"{x:.9g}") for x in (*levels, *grid, *spread)])


def _scale(points: Points, levels: Sequence[float], fit: Fit) -> TableScale:
    known = {x: y for x, y in points if x is not None and y is not None}
    if len(known) < 2:
        raise _refusal(fit)
    x = np.unique([*known, min(levels), max(levels)])
    return TableScale(points=dict(zip(x.tolist(), _extended(x, known).tolist(), strict=True)))


def _from_settings(fit: Fit, levels: Sequence[float]) -> ModelObserver:
    """With the pilot's mean or bias, or else its mean at each level, and with its SD."""
    result = _result(fit)
    if not result.summary().trusted:
        raise _refusal(fit, result.problem)
    sd, has_levels = result.sd.value, result.model.data.level is not None
    if result.log_levels and has_levels:
        raise _refusal(fit, "a model observer's error is not the same ratio at every level")
    if result.bias is None:
        means = [(q.level, q.estimate.value) for q in fit.quantities() if q.level is not None]
        return _observer(fit, _scale(means, levels, fit), sensory_sd=sd)
    pse = result.bias.value
    sd *= pse * np.log(10) if result.log_levels else 1
    return _observer(fit, None, pse=pse, sensory_sd=float(sd))


def _from_detection(fit: Fit, pool: Pool, levels: Sequence[float]) -> Points:
    """From d′ at each level where the fit has it, or else from thresholds."""
    found = [q for q in fit.quantities() if q.estimate.grade == "measured"]
    at_levels: dict[Any, list[Any]] = {}
    for q in found:
        if q.kind == DPRIME:
            at_levels.setdefault(q.level, []).append(q.estimate.value)
    known = {level: float(np.mean(each)) for level, each in at_levels.items()}
    known = known or {q.estimate.value: q.dprime for q in found if q.kind == THRESHOLD and q.dprime}
    first = pool.rows.iloc[0]
    oddity = pool.format == "choice" and np.isfinite(first.get("standard", np.nan))
    blank = float(first["standard" if oddity else "blank_level"])
    if oddity or (blank and max(known, default=blank) < blank):
        # d′ grows away from it, and the scale rises with the level.
        return [(blank, 0), *((x, np.sign(x - blank) * dprime) for x, dprime in known.items())]
    if not pool.varies or len(known) < 2 or known[min(known)] < known[max(known)]:
        return [(blank, 0), *known.items()]
    # Higher levels are harder, as those of a mask are. Performance falls to chance and no further.
    grid = _grid([x for x in levels if x != blank or pool.format == "choice"])
    points: Points = list(zip(grid, _extended(grid, known).clip(0), strict=True))
    return points if pool.format == "choice" else [*points, (blank, 0)]


def _from_jnds(fits: Sequence[Fit], dprime: float, grid: NDArray, log_axis: bool) -> Points:
    """Each JND gives the scale's slope at its PSE, on the axis of the fit."""
    steps, axis = [], np.log if log_axis else np.asarray
    for result in map(_result, fits):
        if None not in (pse := result.pse.value, jnd := result.jnd.value):
            # On a logarithmic axis the quartiles are PSE × exp(±x), so the JND is PSE × sinh(x).
            steps.append((axis(pse), dprime / (np.arcsinh(jnd / pse) if log_axis else jnd)))
    grid = grid[grid > 0] if log_axis else grid
    return list(zip(grid, _integral(steps, axis(grid)), strict=False))


def _from_indecision(result: Any, grid: NDArray, log_axis: bool) -> tuple[Points, dict[str, Any]]:
    first, beta, alpha = result.by_standard[0], result.beta.value, result.alpha.value
    if beta is None or None in (first.delta1.value, first.delta2.value):
        return [], {}
    with np.errstate(divide="ignore"):
        x = np.log10(grid) if log_axis else grid
    data, lowest = result.data, x[np.isfinite(x)].min()
    if data.design.free_bend:
        effect = data.design.effect(result.theta, (np.maximum(x, lowest) - data.origin) / data.span)
    else:
        # Well above threshold only the slope is known: put the bend far below the levels.
        effect = psychophysical_function(x, lowest - 10 * beta if alpha is None else alpha, beta)
    points = list(zip(grid, effect, strict=True))
    return points, {"delta1": first.delta1.value, "delta2": first.delta2.value}


def _from_thresholds(thresholds: Sequence[Any], grid: NDArray) -> Points:
    """Each threshold at d′ = ±1 gives the scale's slope half way to it."""
    steps = [
        ((each.standard + each.estimate.value) / 2, 1 / abs(each.estimate.value - each.standard))
        for each in thresholds
        if abs(each.dprime) == 1 and each.estimate.value is not None
    ]
    return list(zip(grid, _integral(steps, grid), strict=False))


def _integral(steps: Sequence[tuple[Any, Any]], grid: NDArray) -> NDArray:
    """Fechner's, of slopes that are known at some places. Empty if none is."""
    if not steps:
        return np.array([])
    places, steepness = np.transpose(sorted(steps))
    slopes = np.interp((grid[1:] + grid[:-1]) / 2, places, steepness)
    return np.r_[0, np.cumsum(slopes * np.diff(grid))]


def _extended(x: NDArray, known: Mapping[Any, Any]) -> NDArray:
    from scipy.interpolate import make_interp_spline

    return make_interp_spline(*np.transpose(sorted(known.items())), k=1)(x)
