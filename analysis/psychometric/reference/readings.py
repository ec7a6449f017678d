"""The reported quantities of one fitted function, and why some cannot be had."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from ...inference.fit import LEAST_TRIALS
from ...inference.patterns import trend
from ...numerics.dprime import proportion_correct_from_dprime
from ...numerics.intervals import TAILS, weighted_quantiles
from ...results import Estimate
from .fitted import FittedFunctions, Reading, unscaled_at
from .model import Parameters, SigmoidFamily


def unscaled_at_dprime(dprime: float, afc: int | None, equal_asymptotes: bool = False) -> Reading:
    """The unscaled performance at a d′. Lapses are no part of sensitivity, so they are left out."""
    if afc:
        proportion = proportion_correct_from_dprime(dprime, afc)
        return lambda _: (proportion - 1 / afc) / (1 - 1 / afc)
    if equal_asymptotes:
        return lambda _: proportion_correct_from_dprime(dprime)
    # In yes/no, γ is the false-alarm rate.
    return lambda at: (ndtr(ndtri(at.guess) + dprime) - at.guess) / (1 - at.guess)


def readings(model: SigmoidFamily) -> dict[str, Reading]:
    """Quantities in the user's units, but for the width, which is on the sigmoid's axis."""
    sigmoid = model.sigmoid

    def level(unscaled: Any, at: Parameters) -> NDArray:
        return sigmoid.to_level(model.position(unscaled, at))

    def slope(at: Parameters) -> NDArray:
        density = (sigmoid.cdf(sigmoid.median + 1e-5) - sigmoid.cdf(sigmoid.median - 1e-5)) / 2e-5
        on_axis = (1 - at.guess - at.lapse) * density * sigmoid.span / at.width
        per_level = on_axis / np.exp(at.threshold) if sigmoid.logarithmic else on_axis
        return -per_level if model.falling else per_level

    return {
        "threshold": lambda at: sigmoid.to_level(at.threshold),
        "width": lambda at: at.width,
        "slope": slope,
        "pse": lambda at: level(unscaled_at(0.5)(at), at),
        "jnd": lambda at: np.abs(level(0.75, at) - level(0.25, at)) / 2,
        "lapse": lambda at: at.lapse,
        "guess": lambda at: at.guess,
        "interval_bias": lambda at: at.interval_bias,
        "overdispersion": lambda at: at.overdispersion,
    }


def estimate_of(fitted: FittedFunctions, reading: Reading) -> Estimate:
    return Estimate.of(*(end[0] for end in fitted.band(reading)))


def median_of(posterior: FittedFunctions, reading: Reading) -> Estimate | None:
    """With its interval."""
    draws = np.broadcast_to(reading(posterior.draws), posterior.weight.shape)
    found = Estimate.of(*weighted_quantiles(draws, posterior.weight, (0.5, *TAILS))[:, 0])
    return None if found.value is None else found


def level_at(fitted: FittedFunctions, unscaled: Reading) -> Estimate:
    """A threshold of a function that is not flat. One well outside the tested levels says so."""
    estimate = Estimate.of(*(end[0] for end in fitted.levels(unscaled)))
    position = fitted.model.position(unscaled(fitted.estimate), fitted.estimate).item()
    low, high = (end[0] for end in fitted.counts.tested_range())
    side = "below the lowest" if position < low else "above the highest"
    if not np.isfinite(position):
        return Estimate.missing("the fitted function never reaches this performance")
    if estimate.value is None:
        return Estimate.missing(f"it lies {side} level tested")
    # A design often puts a level at a threshold, which then falls just outside half the time.
    if abs(position - (low + high) / 2) <= 0.6 * (high - low):
        return estimate
    return replace(estimate, reason=f"extrapolated {side} level tested")


def why_flat(fitted: FittedFunctions) -> str:
    counts, chance = fitted.counts, fitted.model.guess
    tested = np.isfinite(counts.position)
    trials = counts.n_trials[tested].sum()
    rate = counts.n_correct[tested].sum() / trials
    seen = f"{rate:.0%} of {trials:.0f} trials"
    if trials < 2 * LEAST_TRIALS:
        return f"{trials:.0f} trials are too few to show a change over the levels"
    if abs(trend(counts.n_correct[tested], counts.n_trials[tested])) > 1.64:
        return (
            f"performance seems to change with the level, but {trials:.0f} trials cannot tell that "
            "from chance; run more trials or test a wider range"
        )
    if fitted.model.equal_asymptotes and not 0.1 < rate < 0.9:
        return f"one answer was given nearly throughout, {seen}; move the levels towards the PSE"
    if rate >= 0.9:
        return f"performance is at ceiling throughout, {seen}; test harder levels"
    if rate <= (chance or 0) + 0.1:
        floor = "chance" if chance else "floor"
        return f"performance is at {floor} throughout, {seen}; test easier levels"
    return (
        f"the data are flat, with no clear change over the levels, {seen}; "
        "test a wider range or more trials"
    )
