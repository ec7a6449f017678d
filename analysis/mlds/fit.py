"""Fit a difference scale to one observer's triads or quadruples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..errors import InputError
from ..numerics.binomial import covariance, fit_finite, log_likelihood, maximise
from ..numerics.intervals import Z95
from ..numerics.links import LINKS, Link
from ..options import takes
from ..results import Estimate
from ..tables.columns import list_numbers
from .bootstrap import Bootstrap
from .diagnostics import diagnose
from .judgments import Judgments, read_judgments
from .options import MldsOptions
from .refits import LapseModel, fit_lapses, fit_power
from .request import ThresholdRequest
from .result import LapseRefit, MldsResult, PowerScale
from .spline import Spline
from .verdict import SEPARATED, find_fault, judge

if TYPE_CHECKING:
    from pandas import DataFrame

_MANY_ROWS, _MANY_LEVELS = 1000, 15


@takes(MldsOptions)
def fit(table: DataFrame, options: MldsOptions) -> MldsResult:
    """Fit the columns s1, s2, s3[, s4] and response (1: the second pair as listed differs more)."""
    link, levels, standards = options.link, options.levels, options.standards
    bootstrap, diagnostics, factor = options.bootstrap, options.diagnostics, options.factor
    scale_interval, threshold_interval = options.scale_interval, options.threshold_interval
    judgments, noise = read_judgments(table, levels), LINKS[link]
    design, chosen, trials = judgments.design, judgments.chosen, judgments.trials
    if bootstrap is None:
        bootstrap = 2000 if len(design) > _MANY_ROWS or design.n_levels > _MANY_LEVELS else 10_000
    if threshold_interval != "inversion" and not bootstrap:
        raise InputError(f"{threshold_interval} intervals of thresholds need a bootstrap, not 0")
    spline = Spline.suited_to(judgments.levels)
    request = ThresholdRequest.of(spline, standards, options.dprimes, factor)

    found = fit_finite(design, chosen[None], trials, noise)
    scale, escape, separated = found.values[0], found.escape[0], bool(found.separated[0])
    spread = covariance(design, found.values, trials, noise)[0]
    eta = design.eta(scale)
    loglik = best_loglik = float(log_likelihood(eta, chosen, trials, noise))
    if separated:
        limit = design.eta(maximise(design, chosen[None], trials, noise).values[0])
        best_loglik = float(log_likelihood(limit, chosen, trials, noise))
    fault = find_fault(judgments, scale, best_loglik)
    unusable = fault.reason if fault else None

    # Streams of their own, so that the number of draws does not change the diagnostics.
    bootstrap_rng, diagnostics_rng = np.random.default_rng(options.seed).spawn(2)
    draws = scale_ci = normalised_ci = None
    if bootstrap:
        draws = Bootstrap.draw(design, trials, noise, scale, bootstrap, bootstrap_rng)
        scale_ci = draws.scale_intervals(scale_interval)
        scale_ci[escape < 0, 0], scale_ci[escape > 0, 1] = -np.inf, np.inf
        normalised_ci = None if fault else draws.normalised_intervals(scale_interval)

    lapsing = None if fault or separated else fit_lapses(design, chosen, trials, noise, scale)
    # In a short session the refit can explain away every error, and its test rejects too often.
    rival = lapsing.rival if lapsing and not judgments.few else None
    thresholds = None
    if link == "probit":
        ends = None
        if draws and threshold_interval != "inversion" and len(request.inside):
            ends = draws.threshold_intervals(request.readout(), threshold_interval)
        thresholds = request.read(scale, spread, escape, ends=ends, unusable=unusable, rival=rival)

    checked = lapses = None
    if diagnostics and lapsing:
        checked = diagnose(judgments, noise, scale, diagnostics, diagnostics_rng)
        lapses = _lapse_refit(judgments, noise, lapsing, request)
    verdict = judge(judgments, fault, separated, checked, lapses)

    warnings = [fault.explanation] if fault else []
    warnings += [SEPARATED] * separated + [verdict.text] * bool(verdict.failed)
    warnings += _design_warnings(judgments, levels)
    if standards is not None and link != "probit":
        warnings.append(f"Thresholds need the probit link; the {link} scale has no units of d′.")
    return MldsResult(
        judgments=judgments,
        link=link,
        scale=scale,
        covariance=spread,
        escape=escape,
        scale_ci=scale_ci,
        normalised_ci=normalised_ci,
        unusable=unusable,
        factor=float(factor),
        spline=spline,
        thresholds=thresholds,
        power=None if fault else _power_scale(judgments, noise, scale, best_loglik),
        lapse_refit=lapses,
        rival=rival,
        loglik=loglik,
        misclassified=float(np.where(eta > 0, trials - chosen, chosen).sum() / trials.sum()),
        diagnostics=checked,
        verdict=verdict,
        bootstrap=bootstrap,
        separated_draws=draws.separated if draws else 0,
        scale_interval=scale_interval,
        threshold_interval=threshold_interval,
        seed=options.seed,
        axis_label=options.axis_label,
        warnings=warnings,
    )


def _power_scale(
    judgments: Judgments, link: Link, scale: NDArray, free_loglik: float
) -> PowerScale:
    found = fit_power(judgments, link, scale)
    errors = np.sqrt(np.diag(found.covariance))
    if not errors.all():
        missing = Estimate.missing("no power of the level has the highest likelihood")
        return PowerScale(missing, missing, found.loglik, None)
    ends = found.parameters[:, None] + Z95 * errors[:, None] * [0, -1, 1]
    exponent, sigma = (Estimate.of(*row) for row in np.exp(ends))
    df = len(scale) - 3
    p = float(chdtrc(df, max(0, 2 * (free_loglik - found.loglik)))) if df else None
    return PowerScale(exponent, sigma, found.loglik, p)


def _lapse_refit(
    judgments: Judgments, link: Link, found: LapseModel, request: ThresholdRequest
) -> LapseRefit:
    thresholds = None
    if found.scale is not None and link.name == "probit":
        thresholds = request.read(found.scale, found.covariance, np.zeros_like(found.scale))
    p = None if judgments.few else found.p
    return LapseRefit(found.guess, found.lapse, found.loglik, p, found.scale, thresholds)


def _design_warnings(judgments: Judgments, given: Sequence[float] | None) -> list[str]:
    warnings = []
    if n := judgments.out_of_order:
        warnings.append(
            f"In {n} of {len(judgments.row)} triads s2 does not lie between s1 and s3. They were "
            "fitted as (s1, s2) against (s2, s3); check that the columns are in the order shown."
        )
    if given is not None and len(unseen := np.setdiff1d(given, judgments.levels)):
        warnings.append(f"No trial shows these levels, which are left out: {list_numbers(unseen)}.")
    return warnings
