"""The plain fit of a difference scale, with no lapses and no prior."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...numerics.binomial import covariance, fit_finite
from ...numerics.bootstrap import Bootstrap
from ...numerics.intervals import TAILS
from ...numerics.links import LINKS
from ..judgments import Judgments
from ..options import MldsOptions
from ..request import ThresholdRequest
from ..spline import Spline
from .bootstrap import normalised_intervals, threshold_intervals
from .diagnostics import diagnose
from .refits import fit_lapses, fit_power
from .result import PlainResult
from .verdict import SEPARATED, find_fault, judge

_MANY_ROWS, _MANY_LEVELS = 1000, 15
_SIMULATIONS = 1000


def fit_plain(judgments: Judgments, options: MldsOptions) -> PlainResult:
    design, trials, link = judgments.design, judgments.trials, LINKS[options.link]
    found = fit_finite(design, judgments.chosen[None], trials, link)
    fault = find_fault(judgments, found.values[0], float(found.loglik[0]))
    result = PlainResult(
        judgments=judgments,
        options=options,
        scale=found.values[0],
        covariance=covariance(design, found.values, trials, link)[0],
        escape=found.escape[0],
        spline=Spline.suited_to(judgments.levels),
        unusable=fault.reason if fault else None,
        contradicted=bool(fault),
        weak=bool(fault and fault.weak),
    )
    # Streams of their own, so that the number of draws does not change the diagnostics.
    bootstrap_rng, diagnostics_rng = np.random.default_rng(options.seed).spawn(2)
    result = _with_bootstrap(result, bootstrap_rng)
    if not (result.unusable or options.no_power_scale):
        result = replace(result, power=fit_power(result, float(found.loglik[0])))
    simulations = _SIMULATIONS if options.diagnostics is None else options.diagnostics
    if simulations and not (result.unusable or result.separated):
        checked = diagnose(judgments, link, result.scale, simulations, diagnostics_rng)
        result = replace(result, diagnostics=checked, lapse_refit=fit_lapses(result))
    verdict = judge(result)
    warnings = [fault.explanation] if fault else []
    if result.separated:
        warnings.append(SEPARATED)
    elif result.separated_draws > TAILS[0] * result.bootstrap:
        warnings.append(
            f"{result.separated_draws / result.bootstrap:.0%} of the bootstrap samples have no "
            "finite estimate (they are separated), so the intervals are unreliable. For a short "
            "session, leave out --method ml."
        )
    if verdict.failed:
        warnings.append(verdict.text)
    return replace(result, verdict=verdict, warnings=warnings)


def _with_bootstrap(plain: PlainResult, rng: np.random.Generator) -> PlainResult:
    options, design, ends = plain.options, plain.judgments.design, None
    large = len(design) > _MANY_ROWS or design.n_levels > _MANY_LEVELS
    count = (2000 if large else 10_000) if options.bootstrap is None else options.bootstrap
    how, asked = options.threshold_interval, (options.standards, options.dprimes)
    request = ThresholdRequest.of(plain.spline, *asked, options.factor)
    if not count:
        if how != "inversion":
            raise InputError(f"{how} intervals of thresholds need a bootstrap, not 0")
        return replace(plain, thresholds=plain.read(*asked))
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
        thresholds=plain.read(*asked, ends),
        bootstrap=count,
        separated_draws=int(draws.refits.separated.sum()),
    )
