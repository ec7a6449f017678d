"""Fit psignifit's model to a table, by its posterior or by maximum likelihood."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from ...errors import InputError
from ...inference.patterns import LOG_ODDS_RISING, swapped_keys, trend, turn_in_words, turning_point
from ...numerics.sampling import effective_draws
from ...results import Estimate
from ..design import below_chance, checked_design, directions_to_try
from ..function import NO_FALSE_ALARMS, halfway_in_words
from ..options import PsychometricOptions
from ..result import Threshold
from ..table import Rows, read_rows
from .counts import Counts
from .density import log_likelihood
from .estimation import ML_LAPSE_LIMIT, bootstrap_ml, fit_bayes
from .fitted import FittedFunctions, Reading, unscaled_at
from .model import Parameters, SigmoidFamily
from .readings import estimate_of, level_at, median_of, readings, unscaled_at_dprime, why_flat
from .result import ReferenceResult

if TYPE_CHECKING:
    from pandas import DataFrame

_DRAWS = 2**13
_ENOUGH_DRAWS = 1000
# Of an interval's width, were the draws independent. Evenly spread ones do much better.
_MOST_ERROR = 0.03
# Draws times rows. More would take seconds, for a long adaptive run whose levels all differ.
_MOST_CELLS = 4e6


def fit_reference(table: DataFrame, options: PsychometricOptions) -> ReferenceResult:
    if options.in_order or "previous_bias" in (options.fixed or {}):
        raise InputError(f"method {options.method} has no bias towards the previous answer")
    result = _fit(table, options)
    if options.direction != "auto" or not result.posterior.flat[0]:
        return result
    # Flat data do not say on which side their threshold lies. A group's other fits may.
    direction = "rising" if result.fitted.model.falling else "falling"
    opposite = _fit(table, options.model_copy(update={"direction": direction, "bootstrap": 0}))
    return replace(result, opposite=opposite)


def _fit(table: DataFrame, options: PsychometricOptions) -> ReferenceResult:
    afc, equal_asymptotes = options.afc, options.equal_asymptotes
    level, k, n, order = rows = read_rows(table, ordered=afc == 2 or equal_asymptotes)
    # With one order alone, a bias cannot be told from a shift of the function.
    ordered = bool(order.any())
    checked = checked_design(options, level, k, n, ordered)
    design, sigmoid = checked.name, checked.sigmoid
    held: dict[str, Any] = {"interval_bias": None if ordered else 0.0, **(options.fixed or {})}
    if "threshold" in held:
        held["threshold"] = float(sigmoid.to_axis(held["threshold"]))
    if afc:
        held["guess"] = 1 / afc
    model = SigmoidFamily(sigmoid, **held, equal_asymptotes=equal_asymptotes)
    counts = Counts.of(sigmoid, level, k, n, options.level_range, order)
    fitted = posterior = _posterior(model, counts, options)
    if options.method == "ml":
        fitted = bootstrap_ml(posterior, options.bootstrap, np.random.default_rng(options.seed))
    contradiction = _contradiction(posterior, afc, rows)
    problem = contradiction or _weakness(fitted)
    medians: dict[str, Estimate | None] = {}

    def median(estimate: Estimate, reading: Reading) -> Estimate | None:
        weak = estimate.value is None and not contradiction
        return median_of(posterior, reading) if weak else None

    def threshold_at(unscaled: Reading, label: str = "", **asked: float) -> Threshold:
        def reading(at: Parameters) -> NDArray:
            return sigmoid.to_level(fitted.model.position(unscaled(at), at))

        estimate = Estimate.missing(problem) if problem else level_at(fitted, unscaled)
        return Threshold(label, estimate, median=median(estimate, reading), **asked)

    estimates = _shape(fitted, problem, afc)
    estimates["threshold"] = threshold_at(lambda _: np.array(0.5)).estimate
    if model.threshold is not None:
        estimates["threshold"] = Estimate(float(sigmoid.to_level(model.threshold)))
    if not afc:
        estimates["pse"] = threshold_at(unscaled_at(0.5)).estimate
    for name, estimate in estimates.items():
        medians[name] = median(estimate, readings(fitted.model)[name])
    label = "{:g}% correct" if afc else "{:g}%"
    thresholds = [
        threshold_at(unscaled_at(percent / 100), label.format(percent), percent_correct=percent)
        for percent in checked.percents
    ]
    # d′ in yes/no is measured from the false-alarm rate, which only blank trials give.
    no_false_alarms = design == "yes/no" and not model.guess and not k[level == 0].any()
    for dprime in checked.dprimes:
        unscaled = unscaled_at_dprime(dprime, afc, equal_asymptotes)
        found = threshold_at(unscaled, f"d′ {dprime:g}", dprime=dprime)
        if no_false_alarms:
            found = replace(found, estimate=Estimate.missing(NO_FALSE_ALARMS), median=None)
        thresholds.append(found)
    threshold = estimates["threshold"]
    warnings = [f"No threshold: {threshold.reason}."] if threshold.value is None else []
    if not problem:
        warnings += _warnings(fitted, threshold, estimates["width"])
        if afc and not ordered and below_chance(k, n, 1 / afc):
            warnings.append(f"Some levels are clearly below chance. Are these {design} data?")
        if fitted.model.falling and options.direction == "auto":
            warnings.append("The responses fall as the level rises, so the function is falling.")
    warnings += checked.warnings
    coefficients = (gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)).sum()
    reported: dict[str, Any] = {"pse": None, "jnd": None, **estimates}
    if not ordered:
        reported["interval_bias"] = None
    return ReferenceResult(
        sigmoid=sigmoid,
        falling=fitted.model.falling,
        threshold_performance=halfway_in_words(afc),
        design=design,
        method=options.method,
        **reported,
        thresholds=thresholds,
        medians=medians,
        loglik=float(log_likelihood(fitted.model, counts, fitted.estimate)[0, 0] + coefficients),
        warnings=warnings,
        fitted=fitted,
        posterior=posterior,
        problem=problem,
        diagnostics=options.diagnostics,
        seed=options.seed,
        axis_label=options.axis_label,
    )


def _posterior(
    model: SigmoidFamily, counts: Counts, options: PsychometricOptions
) -> FittedFunctions:
    """A maximum-likelihood fit takes its direction, and whether the data are flat, from this."""
    if options.method == "ml" and model.overdispersion:
        raise InputError("the maximum-likelihood fit is binomial, with no overdispersion")
    directions = directions_to_try(options.direction, counts.n_correct[0], counts.n_trials[0])
    fits = [fit_bayes(replace(model, falling=falls), counts, _DRAWS) for falls in directions]
    fitted = max(fits, key=lambda f: f.log_bayes_factor[0] - LOG_ODDS_RISING * f.model.falling)
    for draws in (4 * _DRAWS, 32 * _DRAWS) if options.method == "psignifit" else ():
        rough = (
            fitted.sampling_error[0] > _MOST_ERROR
            or effective_draws(fitted.weight)[0] < _ENOUGH_DRAWS
        )
        if not rough or fitted.flat[0] or draws * counts.n_trials.size > _MOST_CELLS:
            break
        fitted = fit_bayes(fitted.model, counts, draws, sliced=True)
    return fitted


def _contradiction(fitted: FittedFunctions, afc: int | None, rows: Rows) -> str | None:
    """Why no function of this kind can describe the data."""
    model, (level, k, n, _) = fitted.model, rows
    if afc and (swapped := swapped_keys(k.sum(), n.sum(), 1 / afc)):
        return swapped
    catch = np.isneginf(fitted.counts.position[0])
    if "guess" in model.free and not model.falling and k[catch].sum() > n[catch].sum() / 2:
        return "over half of the catch trials got a yes, which is more than the model allows"
    levels, index = np.unique(level, return_inverse=True)
    if turn := turning_point(np.bincount(index, k), np.bincount(index, n)):
        dips = afc == 2 and not turn[1]
        return turn_in_words(levels[turn[0]], turn[1]) + ", as --discrimination joint does" * dips
    if trend(k, n) * (1 if model.falling else -1) > 3 and fitted.flat[0]:
        return f"the responses {'rise' if model.falling else 'fall'}, against the direction given"
    return None


def _weakness(fitted: FittedFunctions) -> str | None:
    """Why the data are too weak to determine a function."""
    model = fitted.model
    if fitted.flat[0]:
        return why_flat(fitted)
    risen = model.unscaled(np.unique(fitted.counts.position), fitted.estimate)
    on_the_rise = ((risen > 0.002) & (risen < 0.998)).sum()
    if not fitted.bayesian and on_the_rise < len({"threshold", "width"} & set(model.free)):
        return (
            "the likelihood is greatest for a step, so there is no finite maximum-likelihood "
            "estimate; use the Bayesian fit"
        )
    return None


def _shape(fitted: FittedFunctions, problem: str | None, afc: int | None) -> dict[str, Estimate]:
    model, counts = fitted.model, fitted.counts
    read = readings(model)
    steep = fitted.bayesian and fitted.mean(lambda at: at.width < 2 * counts.gap)[0] > 0.5
    estimates, names = {}, ["width", "slope", "lapse", "guess", "interval_bias", "overdispersion"]
    for name in names if afc else [*names, "jnd"]:
        given = getattr(
            model, "lapse" if name == "guess" and model.equal_asymptotes else name, None
        )
        if given is not None:
            estimates[name] = Estimate(given)
        elif problem and name != "interval_bias":
            estimates[name] = Estimate.missing("no function could be fitted")
        else:
            estimates[name] = estimate_of(fitted, read[name])
            if steep and model.width is None and name in ("width", "slope", "jnd"):
                reason = "the levels are too far apart to show how steep the rise is"
                estimates[name] = replace(estimates[name], reason=reason)
    return estimates


def _warnings(fitted: FittedFunctions, threshold: Estimate, width: Estimate) -> list[str]:
    counts, at, found = fitted.counts, fitted.mode, []
    low, spread = counts.low.item(), counts.spread.item()
    if threshold.value is not None and threshold.reason:
        found.append(f"The threshold is {threshold.reason}.")
    if width.reason:
        found.append(f"The width depends on its prior: {width.reason}.")
    if "lapse" in fitted.model.free and at.lapse.item() > 0.999 * ML_LAPSE_LIMIT:
        limit = "" if fitted.bayesian else ", the most that this fit allows"
        found.append(f"The lapse rate is high: {at.lapse.item():.2f}{limit}.")
    if "guess" in fitted.model.free and at.guess.item() > 0.49:
        found.append("The guess rate is at its limit, 0.5. Are these forced-choice data?")
    if fitted.bayesian:
        if (draws := effective_draws(fitted.weight)[0]) < _ENOUGH_DRAWS / 5:
            found.append(
                "The ends of the intervals are approximate, because the posterior was hard to "
                f"sample ({draws:.0f} effective draws)."
            )
        ends = fitted.model.sigmoid.to_axis([end for end in threshold.ci if end is not None])
        if (np.abs((ends - low) / spread - 0.5) > 0.75).any():
            found.append(
                "The threshold's interval runs far past the tested levels, so its end depends on "
                "the prior. Test a wider range."
            )
        if (width.ci[1] or 0) > 2.4 * spread:
            found.append(
                "The tested levels cover too little of the function, so the width's interval "
                "depends on the prior. Test a wider range."
            )
        if (
            fitted.model.overdispersion is None
            and fitted.mean(lambda at: at.overdispersion > 0.05) > 0.9
        ):
            found.append(
                "The proportions vary more than chance predicts (overdispersion). The intervals "
                "allow for that."
            )
    return found
