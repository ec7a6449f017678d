"""Fit a difference scale to one observer's triads or quadruples."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from ..errors import InputError
from ..numerics.binomial import covariance, fit_finite
from ..numerics.bootstrap import Bootstrap
from ..numerics.intervals import TAILS, Z95
from ..numerics.links import LINKS
from ..options import takes
from ..results import Estimate
from ..tables.columns import list_numbers
from .bootstrap import normalised_intervals, threshold_intervals
from .diagnostics import diagnose
from .judgments import Judgments, read_judgments
from .options import MldsOptions
from .posterior import sample_scale
from .refits import fit_lapses, fit_power
from .request import ThresholdRequest
from .result import LapseRefit, MldsResult, PowerScale
from .spline import Spline
from .verdict import ERROR_FREE, NO_RISE, SEPARATED, find_fault, judge

if TYPE_CHECKING:
    from pandas import DataFrame

_MANY_ROWS, _MANY_LEVELS = 1000, 15
_SHALLOW = 0.5
"""About the size of a scale that a session can only just tell from guessing."""


@takes(MldsOptions)
def fit(table: DataFrame, options: MldsOptions) -> MldsResult:
    """Fit the columns s1, s2, s3[, s4] and response (1: the second pair as listed differs more)."""
    judgments, link = read_judgments(table, options.levels), LINKS[options.link]
    design, trials, spline = judgments.design, judgments.trials, Spline.suited_to(judgments.levels)
    request = ThresholdRequest.of(spline, options.standards, options.dprimes, options.factor)
    # The prior assumes a rising scale, so the plain fit looks for swapped keys and guessing first.
    found = fit_finite(design, judgments.chosen[None], trials, link)
    fault = find_fault(judgments, found.values[0], float(found.loglik[0]))
    result = MldsResult(
        judgments=judgments,
        options=options,
        scale=found.values[0],
        covariance=covariance(design, found.values, trials, link)[0],
        escape=found.escape[0],
        spline=spline,
        unusable=fault.reason if fault else None,
    )
    # Streams of their own, so that the number of draws does not change the diagnostics.
    bootstrap_rng, diagnostics_rng = np.random.default_rng(options.seed).spawn(2)
    if options.method == "ml":
        result = _with_bootstrap(result, request, bootstrap_rng)
    elif fault:
        result = replace(result, thresholds=result.read(request))
    else:
        result = _with_posterior(result, request)
    if fault and fault.weak:
        # Such a plain scale may fall by chance, so the search starts from a shallow line.
        start = replace(result, unusable=None, scale=_SHALLOW * spline.knots)
        result = replace(result, unchecked=_with_posterior(start, request))

    if not (result.unusable or options.no_power_scale):
        best = result.sampled.best_loglik if result.sampled else float(found.loglik[0])
        result = replace(result, power=_power_scale(result, best))
    if options.diagnostics and not result.unusable and (result.sampled or not result.separated):
        lapse, count = result.lapse.value, options.diagnostics
        result = replace(
            result,
            diagnostics=diagnose(judgments, link, result.scale, lapse, count, diagnostics_rng),
            lapse_refit=None if result.sampled else _lapse_refit(result, request),
        )
    verdict = judge(result)
    warnings = [fault.explanation] if fault else []
    if result.separated:
        warnings.append(ERROR_FREE if result.sampled else SEPARATED)
    elif result.separated_draws > TAILS[0] * result.bootstrap:
        warnings.append(
            f"{result.separated_draws / result.bootstrap:.0%} of the bootstrap samples have no "
            "finite estimate (they are separated), so the intervals are unreliable. For a short "
            "session, leave out --method ml."
        )
    if verdict.failed:
        warnings.append(verdict.text)
    return replace(result, verdict=verdict, warnings=warnings + _other_warnings(judgments, options))


def _with_posterior(plain: MldsResult, request: ThresholdRequest) -> MldsResult:
    posterior = sample_scale(plain.judgments, LINKS[plain.link], plain.spline, plain.scale)
    result = replace(
        plain,
        sampled=posterior,
        unusable=None if posterior.estimate[-1] > 0 else NO_RISE.reason,
        scale=posterior.estimate,
        covariance=posterior.covariance,
        spline=posterior.spline,
        scale_ci=posterior.quantiles(posterior.scale),
        normalised_ci=posterior.quantiles(posterior.shape),
        lapse=Estimate.of(*posterior.quantiles(posterior.lapse, (0.5, 0.025, 0.975))),
    )
    return replace(result, thresholds=result.read(replace(request, spline=posterior.spline)))


def _with_bootstrap(
    plain: MldsResult, request: ThresholdRequest, rng: np.random.Generator
) -> MldsResult:
    options, design, ends = plain.options, plain.judgments.design, None
    large = len(design) > _MANY_ROWS or design.n_levels > _MANY_LEVELS
    count = (2000 if large else 10_000) if options.bootstrap is None else options.bootstrap
    how = options.threshold_interval
    if not count:
        if how != "inversion":
            raise InputError(f"{how} intervals of thresholds need a bootstrap, not 0")
        return replace(plain, thresholds=plain.read(request))
    trials, link = plain.judgments.trials, LINKS[plain.link]
    draws = Bootstrap.draw(design, trials, link, plain.scale, count, rng)
    if how != "inversion" and len(request.inside):
        ends = threshold_intervals(draws, request.readout(), how)
    return replace(
        plain,
        scale_ci=draws.value_intervals(options.scale_interval, plain.escape),
        normalised_ci=None
        if plain.unusable
        else normalised_intervals(draws, options.scale_interval),
        thresholds=plain.read(request, ends),
        bootstrap=count,
        separated_draws=int(draws.refits.separated.sum()),
    )


def _power_scale(result: MldsResult, free_loglik: float) -> PowerScale:
    found = fit_power(result.judgments, LINKS[result.link], result.scale, result.lapse.value)
    errors = np.sqrt(np.diag(found.covariance))[:2]
    if not errors.all():
        missing = Estimate.missing("the data do not determine the exponent")
        return PowerScale(missing, missing, found.loglik, None)
    ends = found.parameters[:2, None] + Z95 * errors[:, None] * [0, -1, 1]
    exponent, sigma = (Estimate.of(*row) for row in np.exp(ends))
    df = len(result.scale) - 3
    p = float(chdtrc(df, max(0, 2 * (free_loglik - found.loglik)))) if df else None
    return PowerScale(exponent, sigma, found.loglik, p)


def _lapse_refit(plain: MldsResult, request: ThresholdRequest) -> LapseRefit:
    data, thresholds = plain.judgments, None
    found = fit_lapses(data.design, data.chosen, data.trials, LINKS[plain.link], plain.scale)
    if found.scale is not None:
        thresholds = replace(plain, scale=found.scale, covariance=found.covariance).read(request)
    # In a short session the refit can explain away every error, and its test rejects too often.
    p = None if data.few else found.p
    return LapseRefit(found.guess, found.lapse, found.loglik, p, found.scale, thresholds)


def _other_warnings(judgments: Judgments, options: MldsOptions) -> list[str]:
    warnings = []
    if n := judgments.out_of_order:
        warnings.append(
            f"In {n} of {len(judgments.row)} triads s2 does not lie between s1 and s3. They were "
            "fitted as (s1, s2) against (s2, s3); check that the columns are in the order shown."
        )
    if options.levels is not None and len(unseen := np.setdiff1d(options.levels, judgments.levels)):
        warnings.append(f"No trial shows these levels, which are left out: {list_numbers(unseen)}.")
    if options.standards is not None and options.link != "probit":
        warnings.append(
            f"Thresholds need the probit link; the {options.link} scale has no units of d′."
        )
    intervals = options.scale_interval, options.threshold_interval
    if options.method == "bayes" and (options.bootstrap or intervals != ("bca", "inversion")):
        warnings.append(
            "The intervals come from the posterior. For bootstrap intervals, add --method ml."
        )
    return warnings
