"""Fit meta-d′: by the inference engine, or by maximum likelihood."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..errors import InputError
from ..inference.answers import Answers
from ..inference.fit import infer
from ..inference.patterns import SWAPPED
from ..inference.result import at_maximum, methods, verdict
from ..numerics.wald import WaldMaximum
from ..options import takes
from ..results import LAPSE, Estimate, Quantity
from ..tables.columns import numbers, require
from .model import M_RATIO, META_DPRIME, MetaDprime
from .options import ConfidenceOptions
from .result import ConfidenceResult

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_RATINGS = 9
BINS = 6
"""A finer scale, such as a slider, is cut into so many parts with equal numbers of trials."""
LEAST_ERRORS = 5
"""Meta-d′ compares the confidence in errors with that in right answers."""
_SIGNALS = np.array([[0.0], [1.0]])
# As the field defines them, d′ and meta-d′ describe all the answers, lapses among them.
_HELD = {"lapse": 0.0, "overdispersion": 0.0}


@takes(ConfidenceOptions)
def fit(table: DataFrame, options: ConfidenceOptions) -> ConfidenceResult:
    counts, warnings = _counts(table, options)
    model, misfit_p, fits = MetaDprime(counts.shape[1] // 2), None, True
    if options.method == "ml":
        found, how = _maximum(model, counts)
        estimates = at_maximum(model.readings(found.points, np.zeros(1)))
        typical, said = found.points[:, :1], "The fit was not tested."
    else:
        # With two ratings or fewer, the model has nearly as many parameters as the data.
        simulations = options.diagnostics * (model.ratings > 1)
        answers = Answers.of_counts(_SIGNALS, counts)
        inference = infer(model, answers, held=_HELD, simulations=simulations, seed=options.seed)
        estimates = [q for q in inference.quantities if q.kind != LAPSE]
        typical, how = inference.draws.peak.at.T[: model.size], methods(inference)
        said, misfit_p, fits = verdict(inference), inference.misfit_p, inference.fits
    estimates = _with_doubts(estimates, counts, "level" in table and len(set(table["level"])) > 1)
    expected = model.attentive(typical, _SIGNALS, None)[..., 0]
    return ConfidenceResult(counts, expected, estimates, said, fits, misfit_p, how, warnings)


def _counts(table: DataFrame, options: ConfidenceOptions) -> tuple[NDArray, list[str]]:
    """(signal, answer), and any warning."""
    signal, response, given = (numbers(table, n) for n in ("signal", "response", "confidence"))
    for name, values in (("signal", signal), ("response", response)):
        require(table, name, np.isin(values, (0, 1)), "0 or 1")
    if len(np.unique(signal)) < 2:
        raise InputError(
            "meta-d′ needs trials of both stimuli: signal must be 0 in some, 1 in some"
        )
    used, rating = np.unique(given, return_inverse=True)
    ratings, warnings = len(used), []
    if options.ratings:
        scale = np.arange(1, options.ratings + 1)
        require(table, "confidence", np.isin(given, scale), f"from 1 to {options.ratings}")
    if options.method == "ml" and ratings > 1 and np.isin(used, range(1, MOST_RATINGS + 1)).all():
        ratings, rating = options.ratings or int(used[-1]), given.astype(int) - 1
    elif ratings > MOST_RATINGS:
        cuts = np.quantile(given, np.arange(1, BINS) / BINS)
        parts, rating = np.unique(np.searchsorted(cuts, given), return_inverse=True)
        warnings.append(f"The {ratings} values of confidence were cut into {len(parts)} ratings.")
        ratings = len(parts)
    answer = np.where(response == 1, ratings + rating, ratings - 1 - rating)
    cells = np.bincount((2 * ratings * signal + answer).astype(int), minlength=4 * ratings)
    return cells.reshape(2, -1).astype(float), warnings


def _maximum(model: MetaDprime, counts: NDArray) -> tuple[WaldMaximum, str]:
    """d′ and c are held at those of the hits and false alarms, as Maniscalco & Lau hold them."""
    padding = 0 if counts.all() else 1 / counts.shape[1]
    counts = counts + padding
    false_alarms, hits = ndtri(counts[:, model.ratings :].sum(1) / counts.sum(1))
    starts = [model.start(hits - false_alarms, -(hits + false_alarms) / 2, m) for m in (0.3, 1)]

    def loglik(z: NDArray) -> NDArray:
        return np.tensordot(counts, np.log(model.attentive(z, _SIGNALS, None)))

    def given_the_answers(rest: NDArray) -> NDArray:
        return loglik(np.vstack([starts[0][:2, None].repeat(rest.shape[1], 1), rest]))

    # The intervals allow for the doubt in d′ and c too.
    found = WaldMaximum.of(given_the_answers, np.array(starts)[:, 2:])
    peak = np.concatenate([starts[0][:2], found.points[:, 0]])
    free = WaldMaximum.of(loglik, peak[None]).points
    padded = f" As some counts were 0, {padding:.3g} was added to each." * bool(padding)
    how = (
        f"Estimates are those of maximum likelihood, with 95% intervals from its curvature.{padded}"
    )
    return WaldMaximum(found.loglik, free - free[:, :1] + peak[:, None]), how


def _with_doubts(estimates: list[Quantity], counts: NDArray, mixed: bool) -> list[Quantity]:
    low, high = (end or 0 for end in estimates[0].estimate.ci)
    if high < 0:
        withheld = Estimate.missing(f"performance is below chance; {SWAPPED}")
        return [replace(q, estimate=withheld) for q in estimates]
    half = counts.shape[1] // 2
    errors, doubt = round(counts[0, half:].sum() + counts[1, :half].sum()), None
    if low <= 0:
        doubt = "the answers are not clearly better than chance, so confidence has little to follow"
    elif errors < LEAST_ERRORS:
        doubt = f"it needs at least {LEAST_ERRORS} wrong answers, and there are {errors}"
    elif mixed:
        doubt = "the trials are of several levels, which inflates it; use one level, or --by level"
    return [
        replace(q, estimate=replace(q.estimate, reason=q.estimate.reason or doubt))
        if q.kind in (META_DPRIME, M_RATIO)
        else q
        for q in estimates
    ]
