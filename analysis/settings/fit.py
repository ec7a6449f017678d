"""Fit settings: by the inference engine, or by maximum likelihood."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from ..inference.answers import Answers
from ..inference.fit import infer
from ..inference.model import Reading
from ..inference.result import at_maximum, methods
from ..numerics.wald import WaldMaximum
from ..options import takes
from ..results import LAPSE
from .data import SettingsData
from .model import SettingsModel
from .options import SettingsOptions
from .result import SettingsResult

if TYPE_CHECKING:
    from pandas import DataFrame

_ML = "Estimates are those of maximum likelihood, with 95% intervals from its curvature."
# A remark is one of several that could be made, so it needs this much.
_CLEAR_P = 0.001
# Needless SDs only widen the intervals a little, and missed ones make some too narrow.
_UNEVEN_P = 0.01


@takes(SettingsOptions)
def fit(table: DataFrame, options: SettingsOptions) -> SettingsResult:
    data = SettingsData.of(table, options)
    model, doubt, loglik = SettingsModel(data), data.doubt(), None
    bends = _bias_changes(model)
    if options.method == "ml":
        found = _maximum(model)
        z, lapse, loglik = found.points[:-1], np.sin(found.points[-1]) ** 2, found.loglik
        estimates = at_maximum([*model.readings(z, lapse), Reading.of(LAPSE, lapse)], doubt)
        typical, how = z[:, :1], _ML
    else:
        free = replace(model, bent=_can_bend(model))
        # With unequal SDs, a line would follow the precise levels and miss the mean of all.
        uneven = _sd_changes(free if bends else model)
        model = replace(free, uneven=uneven) if bends or uneven else model
        inference = infer(model, Answers.of_trials(model.stimuli(), 0 * data.end, answers=1))
        inference = replace(inference, doubt=doubt or inference.doubt)
        estimates, how, doubt = inference.quantities, methods(inference), inference.doubt
        typical = inference.draws.peak.at.T[: model.size]
    remarks = _remarks(model, typical, bends)
    label = options.axis_label
    return SettingsResult(model, typical, estimates, doubt, remarks, how, loglik, label, [])


def _maximum(model: SettingsModel) -> WaldMaximum:
    """The lapse rate is the squared sine of the last parameter, so that 0 is no edge."""
    stimuli, counts = np.unique(model.stimuli(exact=True), axis=0, return_counts=True)

    def loglik(points: NDArray) -> NDArray:
        lapse, density = np.sin(points[-1]) ** 2, model.attentive(points[:-1], stimuli, None)[:, 0]
        return counts @ np.log((1 - lapse) * density + lapse * model.random(1))

    starts = np.zeros((3, model.size + 1))
    starts[:, -2:] = [[0, 0.15], [-0.4, 0.5], [-0.8, 0.9]]
    return WaldMaximum.of(loglik, starts)


def _ranks(values: NDArray) -> NDArray:
    """Tests on these are not decided by lapses. Equal values share one."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2


def _can_bend(model: SettingsModel) -> bool:
    """Whether a match has more knots than its line has parameters, with a few settings at each."""
    knots = replace(model, bent=True).size - 1
    return model.data.matches and model.size <= knots <= len(model.level_of_each) / 3


def _bias_changes(model: SettingsModel) -> bool:
    """Whether the errors of a match at some levels clearly lie off the line of the others."""
    if not _can_bend(model):
        return False
    ranks, part = _ranks(model.off), model.neighbours()
    return _is_clear(ranks, (np.bincount(part, ranks) / np.bincount(part))[part], part.max())


def _sd_changes(model: SettingsModel) -> bool:
    """Whether the sizes of the errors depend on the level, steadily or in any other way."""
    if not np.ptp(level := model.level_of_each):
        return False
    size = _ranks(np.abs(model.off))
    designs = np.vander(model.rank(level), 2), replace(model, uneven=True).sd_design(level)
    fits = ((x @ np.linalg.lstsq(x, size)[0], x.shape[1] - 1) for x in designs)
    return any(_is_clear(size, *each, _UNEVEN_P) for each in fits)


def _remarks(model: SettingsModel, z: NDArray, bends: bool) -> list[str]:
    """What else the errors follow."""
    data, said = model.data, []
    residual = model.residuals(z)
    if model.uneven:
        said.append("The SD differs between levels, and is given as their geometric mean.")
    if bends:
        so = "and is given as their mean" if model.bent else "which adds to the SD"
        said.append(f"The bias differs between levels, {so}. Fit it by level.")
    kept = (np.abs(residual) < 5 * np.median(np.abs(residual))) & (data.end == 0)
    if data.start is not None and kept.any():
        away = data.wrapped(data.start - (data.setting - residual))[kept]
        away, own = away - away.mean(), residual[kept] - residual[kept].mean()
        if np.ptp(away) and _is_clear(own, (pull := away @ own / (away @ away)) * away, 1):
            way = "towards" if pull > 0 else "away from"
            said.append(
                f"Settings were drawn {way} their start, by {abs(pull):.0%} of its distance."
            )
    return said


def _is_clear(residual: NDArray, explained: NDArray, parameters: int, p: float = _CLEAR_P) -> bool:
    """By an F test."""
    left, free = ((residual - explained) ** 2).sum(), len(residual) - parameters - 1
    gained = ((residual - residual.mean()) ** 2).sum() - left
    return bool(
        left and free > 0 and fdtrc(parameters, free, gained / parameters / left * free) < p
    )
