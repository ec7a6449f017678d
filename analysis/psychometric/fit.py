"""Fit one psychometric function to a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, gammaln

from ..errors import InputError
from ..numerics.sampling import effective_draws
from ..options import takes
from ..results import Estimate
from .counts import Counts
from .curves import Curves, Reading, unscaled_at
from .density import log_likelihood
from .design import below_chance, build_model, check_levels, design_named, trend
from .estimation import ML_LAPSE_LIMIT, bootstrap_ml, fit_bayes
from .model import Model
from .options import PsychometricOptions
from .readings import Threshold, estimate_of, level_at, readings, unscaled_at_dprime, why_flat
from .result import PsychometricResult
from .sigmoids import sigmoid_named
from .table import MOST_ROWS, read_counts

if TYPE_CHECKING:
    from pandas import DataFrame

_DRAWS = 2**14
_ENOUGH_DRAWS = 1500


@takes(PsychometricOptions)
def fit(table: DataFrame, options: PsychometricOptions) -> PsychometricResult:
    """Fit `level,correct`, a row a trial, or `level,n_correct` with `n_trials` or `n_incorrect`."""
    afc, yes_no, equal_asymptotes = options.afc, options.yes_no, options.equal_asymptotes
    direction = options.direction
    level, k, n = read_counts(table)
    if len(level) > MOST_ROWS:
        raise InputError(f"{len(level):,} levels or blocks are more than the {MOST_ROWS:,} allowed")
    design = design_named(afc, yes_no, equal_asymptotes, k, n)
    falling = trend(k, n) < -1e-9 if direction == "auto" else direction == "falling"
    model = build_model(
        sigmoid_named(options.sigmoid), afc, equal_asymptotes, falling, options.fixed or {}
    )
    check_levels(model, level, options.level_range)
    counts = Counts.of(model.sigmoid, level, k, n, options.level_range)
    curves = _curves(model, counts, options.method, options.bootstrap, options.seed)
    problem = _problem(curves, afc, k, n)

    def threshold_at(unscaled: Reading) -> Estimate:
        return Estimate.missing(problem) if problem else level_at(curves, unscaled)

    threshold = threshold_at(lambda _: np.array(0.5))
    if model.threshold is not None:
        threshold = Estimate(float(model.sigmoid.to_level(model.threshold)))
    estimates = _shape(curves, problem)
    thresholds = [
        Threshold(
            f"{percent:g}%{' correct' if afc else ''}",
            threshold_at(unscaled_at(percent / 100)),
            percent_correct=percent,
        )
        for percent in _percents(options.percent_correct, afc)
    ]
    # d′ in yes/no is measured from the false-alarm rate, which only blank trials give.
    no_false_alarms = design == "yes/no" and not model.guess and not k[level == 0].any()
    for dprime in _dprimes(options.dprimes, afc, equal_asymptotes):
        estimate = threshold_at(unscaled_at_dprime(dprime, afc, equal_asymptotes))
        if no_false_alarms:
            estimate = Estimate.missing(
                "d′ needs a false-alarm rate above 0 from trials at level 0"
            )
        thresholds.append(Threshold(f"d′ {dprime:g}", estimate, dprime=dprime))
    warnings = [f"No threshold: {threshold.reason}."] if threshold.value is None else []
    if not problem:
        warnings += _warnings(curves, threshold, estimates["width"])
        if afc and below_chance(k, n, 1 / afc):
            warnings.append(f"Some levels are clearly below chance. Are these {design} data?")
        if falling and direction == "auto":
            warnings.append("The responses fall as the level rises, so the function is falling.")
    if not (afc or yes_no or equal_asymptotes):
        warnings.append("No design was given. The rates fall too low for forced choice: yes/no.")
    coefficients = (gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)).sum()
    jnd = estimates.pop("jnd")
    return PsychometricResult(
        design=design,
        method=options.method,
        threshold=threshold,
        **estimates,
        pse=None if afc else threshold_at(unscaled_at(0.5)),
        jnd=None if afc else jnd,
        thresholds=thresholds,
        loglik=float(log_likelihood(curves.model, counts, curves.estimate)[0, 0] + coefficients),
        warnings=warnings,
        curves=curves,
        problem=problem,
        diagnostics=options.diagnostics,
        seed=options.seed,
        axis_label=options.axis_label,
    )


def _curves(model: Model, counts: Counts, method: str, bootstrap: int, seed: int) -> Curves:
    if not set(model.free) - {"overdispersion"}:
        raise InputError("every parameter of the function is fixed, so there is nothing to fit")
    if method == "ml":
        if model.overdispersion:
            raise InputError("the maximum-likelihood fit is binomial; overdispersion needs bayes")
        binomial = replace(model, overdispersion=0.0)
        return bootstrap_ml(binomial, counts, bootstrap, np.random.default_rng(seed))
    curves = fit_bayes(model, counts, _DRAWS)
    for draws in (4 * _DRAWS, 16 * _DRAWS):
        rough = curves.sampling_error[0] > 0.02 or effective_draws(curves.weight)[0] < _ENOUGH_DRAWS
        if rough and not curves.flat[0]:
            curves = fit_bayes(model, counts, draws, sliced=True)
    return curves


def _problem(curves: Curves, afc: int | None, k: NDArray, n: NDArray) -> str | None:
    """Why these data describe no function at all."""
    model = curves.model
    if afc and bdtr(k.sum(), int(n.sum()), 1 / afc) < 0.001:
        return (
            f"performance is below chance, {k.sum() / n.sum():.0%} correct; "
            "the keys or the coding of correct may be swapped"
        )
    catch = np.isneginf(curves.counts.position[0])
    if "guess" in model.free and not model.falling and k[catch].sum() > n[catch].sum() / 2:
        return "over half of the catch trials got a yes, which is more than the model allows"
    if curves.flat[0]:
        if trend(k, n) * (1 if model.falling else -1) > 3:
            return (
                f"the responses {'rise' if model.falling else 'fall'}, against the direction given"
            )
        return why_flat(curves)
    risen = model.unscaled(np.unique(curves.counts.position), curves.estimate)
    on_the_rise = ((risen > 0.002) & (risen < 0.998)).sum()
    if not curves.bayesian and on_the_rise < len({"threshold", "width"} & set(model.free)):
        return (
            "the likelihood is greatest for a step, so there is no finite maximum-likelihood "
            "estimate; use the Bayesian fit"
        )
    return None


def _shape(curves: Curves, problem: str | None) -> dict[str, Estimate]:
    model, counts = curves.model, curves.counts
    read = readings(model)
    steep = curves.bayesian and curves.mean(lambda at: at.width < 2 * counts.gap)[0] > 0.5
    estimates = {}
    for name in ("width", "slope", "jnd", "lapse", "guess", "overdispersion"):
        given = getattr(
            model, "lapse" if name == "guess" and model.equal_asymptotes else name, None
        )
        if given is not None:
            estimates[name] = Estimate(given)
        elif problem:
            estimates[name] = Estimate.missing("no function could be fitted")
        else:
            estimates[name] = estimate_of(curves, read[name])
            if steep and model.width is None and name in ("width", "slope", "jnd"):
                reason = "the levels are too far apart to show how steep the rise is"
                estimates[name] = replace(estimates[name], reason=reason)
    return estimates


def _warnings(curves: Curves, threshold: Estimate, width: Estimate) -> list[str]:
    counts, at, found = curves.counts, curves.estimate, []
    low, spread = counts.low.item(), counts.spread.item()
    if threshold.value is not None and threshold.reason:
        found.append(f"The threshold is {threshold.reason}.")
    if width.reason:
        found.append(f"The width rests on its prior: {width.reason}.")
    if "lapse" in curves.model.free and at.lapse.item() > 0.999 * ML_LAPSE_LIMIT:
        limit = "" if curves.bayesian else ", the most that this fit allows"
        found.append(f"The lapse rate is high: {at.lapse.item():.2f}{limit}.")
    if "guess" in curves.model.free and at.guess.item() > 0.49:
        found.append("The guess rate is at its limit, 0.5. Are these forced-choice data?")
    if curves.bayesian:
        if (draws := effective_draws(curves.weight)[0]) < _ENOUGH_DRAWS / 5:
            found.append(f"The intervals are rough: they rest on {draws:.0f} effective draws.")
        ends = curves.model.sigmoid.to_axis([end for end in threshold.ci if end is not None])
        if (np.abs((ends - low) / spread - 0.5) > 0.75).any():
            found.append(
                "The threshold's interval runs far past the tested levels, where the prior ends it."
            )
        if (width.ci[1] or 0) > 2.4 * spread:
            found.append("The levels span little of the function: the prior limits the width.")
        if "overdispersion" in curves.model.free and at.overdispersion.item() > 0.05:
            found.append("The blocks scatter more than binomial ones. The intervals allow for it.")
    return found


def _percents(given: Sequence[float] | None, afc: int | None) -> list[float]:
    percents = np.atleast_1d([75.0] * bool(afc) if given is None else given).astype(float).tolist()
    least = 100 / afc if afc else 1
    for percent in percents:
        if not least < percent < 100:
            raise InputError(
                f"percent_correct must lie between {least:.3g} and 100, not at {percent:g}"
            )
    return percents


def _dprimes(given: Sequence[float] | None, afc: int | None, signed: bool) -> list[float]:
    dprimes = np.atleast_1d([1.0] * bool(afc) if given is None else given).astype(float).tolist()
    least = -10 if signed else 0
    for dprime in dprimes:
        if not least < dprime < 10:
            raise InputError(f"each d′ must lie between {least} and 10, not at {dprime:g}")
    return dprimes
