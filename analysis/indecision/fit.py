"""Fit the indecision model to one standard, or to several that share a psychophysical function."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inference.fit import Inference, infer
from ..options import takes
from ..results import Chart, Estimate, Summary
from ..tables.columns import numbers
from .bounds import checked_bounds, rescaled_bounds, rescaled_starts
from .charts import charts
from .choice import (
    Choice,
    ErrorRule,
    RatioTest,
    choose,
    test_equal_functions,
    with_suitable_function,
)
from .estimates import (
    Key,
    assumed,
    assumption,
    bounds_reached,
    by_standard,
    error_rates,
    estimates,
    graded,
    obstacle,
)
from .goodness import assess
from .model import RESPONSES
from .options import IndecisionOptions, JointOptions
from .posterior import IndecisionModel, answers_of
from .result import IndecisionEstimates
from .space import Space
from .summary import summarise
from .table import Data, from_paper_table, read

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["fit", "fit_joint", "from_paper_table"]

_NAMED: dict[str, ErrorRule] = {
    "auto": "auto",
    "none": (0, 0),
    "common": "common",
    "common-decided": "common-decided",
    "full": (1, 1),
    "best-bic": "best-bic",
    "best-likelihood": "best-likelihood",
}
# With boundaries this far out, about one blank in 700 gets a decision.
_FAR_OUT = 4.5
_SHAPES = {"auto": [False, True], "linear": [False], "curved": [True]}


class IndecisionResult(IndecisionEstimates):
    def summary(self) -> Summary:
        return summarise(self)

    def charts(self) -> list[Chart]:
        return charts(self)


@takes(IndecisionOptions)
def fit(table: DataFrame, options: IndecisionOptions) -> IndecisionResult:
    """Fit detection, or discrimination from one standard.

    `table` has `level` and `test_position` (1 or 2), and either `n_first`, `n_undecided` and
    `n_second` (same counts as undecided, different as second) or a `response` for each trial.
    Levels are fitted as they are: give the logarithm of contrast, or ask for `log10`.
    """
    level = _standard(table, options.detection, options.standard)
    if options.free_pse and math.isnan(level):
        raise InputError("detection has no PSE to free; give a standard instead")
    return _fit(table, np.full(len(table), level), options, options.free_pse, options.shape)


@takes(JointOptions)
def fit_joint(table: DataFrame, options: JointOptions) -> IndecisionResult:
    """Like `fit`, for a table that also has `standard`, missing (or −∞) in detection.

    Test and standard share μ, so they must differ in level alone. α, β and the error rates are
    common to all standards. Each has its own boundaries, since observers move them between tasks.
    """
    standards = numbers(table, "standard", finite=False)
    return _fit(table, np.where(np.isneginf(standards), np.nan, standards), options, False, "auto")


def _fit(
    table: DataFrame, standards: NDArray, options: JointOptions, free_pse: bool, shape: str
) -> IndecisionResult:
    rule, limits = _error_rule(options.errors), checked_bounds(options.bounds)
    never_undecided, starts = options.never_undecided, options.starts
    error_cap = limits.pop("epsilon", (0, 0.5))[1]
    data = read(table, standards, options, error_cap)
    if never_undecided and data.design.format != "2afc":
        raise InputError(f"never-undecided (δ1 = δ2) is for 2AFC data, not {data.design.format}")
    if not free_pse and "pse" in {*limits, *(starts or ())}:
        raise InputError("bounds or starts for the PSE need a free PSE")
    space = Space(
        data.design,
        free_pse,
        never_undecided or (data.design.format == "2afc" and limits.get("width") == (0, 0)),
        rescaled_bounds(limits, data),
        rescaled_starts(starts, data),
    )
    shapes, bayesian = _shapes(shape, data, set(limits)), _bayesian(options, data)
    if shape == "auto" and data.standards[0] is not None and _may_extend(options, data):
        space = with_suitable_function(space, data.counts)
        data = replace(data, design=space.design)
        shapes = _SHAPES["auto"] if space.design.free_bend else shapes
    choice = choose(space, data.counts, rule, shapes)
    best = choice.best
    refits = 0 if bayesian else options.bootstrap
    goodness = assess(data.design, data.counts, best.theta, best.box, refits, options.seed)
    fit, theta, medians = None, best.theta, {}
    if bayesian:
        fit, theta = _infer(space, data, choice, shapes[-1], options)
        goodness = replace(goodness, bootstrap_p=fit.misfit_p, bootstrap=options.bootstrap)
        blocked, (found, medians) = fit.problem, graded(space, data, best, fit)
    else:
        blocked = obstacle(space, data, best)
        caveat = "the model fits poorly" if goodness.poor else None
        found = estimates(space, data, best, blocked, caveat)
    untestable = blocked or _why_untestable(space, data)
    equal_functions = _equal_functions(space, data, choice, untestable)
    lapse = Estimate.missing(blocked or "this fit has error rates instead")
    if fit and "lapse" not in fit.observer.held:
        lapse = fit.estimate("lapse") or lapse
    return IndecisionResult(
        alpha=found["alpha", 0],
        beta=found["beta", 0],
        threshold=found["threshold", 0],
        by_standard=by_standard(data, theta, found),
        lapse=lapse,
        medians=medians,
        inference=fit,
        theta=theta,
        error_rates=error_rates(data, best, theta),
        bounds_reached=bounds_reached(space, best),
        goodness=goodness,
        equal_functions=equal_functions,
        untestable=untestable,
        warnings=data.notes
        + _warnings(space, data, choice, equal_functions)
        + _remarks(found, data, fit),
        obstacle=blocked,
        error_rule=rule,
        choice=choice,
        space=space,
        data=data,
        axis_label=options.axis_label,
    )


def _infer(
    space: Space, data: Data, choice: Choice, may_curve: bool, options: JointOptions
) -> tuple[Inference, NDArray]:
    """The posterior, and the parameters at its medians.

    μ may bend wherever it may, so that the intervals allow for that.
    """
    design, separate = data.design, choice.richest.errors == (1, 1)
    wanted = [key for key in design.measure_names if not assumed(space, data, choice.best, key)]
    monotonic = design.format == "ternary" or data.standards == [None]
    model = IndecisionModel(
        space, data, separate, may_curve, choice.richest.optima, wanted, monotonic
    )
    # The boundaries are the model's own bias towards an interval.
    held = {"interval_bias": 0.0} | ({"lapse": 0.0} if separate else {})
    answers = answers_of(*data.rows)
    fit = infer(model, answers, held=held, simulations=options.bootstrap, seed=options.seed)
    z = fit.draws.quantiles(fit.draws.z)[0, :, None]
    theta = model.theta(z[: model.size])[0]
    # A random key is the right one now and then.
    theta[design.common] = fit.observer.lapse(z)[0] * (1 - 1 / len(RESPONSES[design.format]))
    return fit, theta


def _remarks(found: dict[Key, Estimate], data: Data, fit: Inference | None) -> list[str]:
    if fit and fit.contradiction and data.design.format != "ternary" and data.standards == [None]:
        return ["If the lower levels were the easier ones, add --direction falling."]
    first, second = found["delta1", 0].ci[0], found["delta2", 0].ci[1]
    if not fit or data.standards[0] is not None or (second or 0) - (first or 0) < 2 * _FAR_OUT:
        return []
    return [
        "The observer was nearly always undecided at the hardest levels, so one end of the "
        "threshold's interval depends on the prior."
    ]


def _may_extend(options: JointOptions, data: Data) -> bool:
    """Whether the fit may go beyond the paper's, with priors or a free bend in μ.

    In 2AFC the likelihood has many peaks and ridges, and such additions would decide the result.
    """
    searching = options.errors != "auto" or options.bounds or options.starts
    return data.design.format != "2afc" and not searching


def _bayesian(options: JointOptions, data: Data) -> bool:
    possible = _may_extend(options, data)
    if options.method == "bayes" and not possible:
        raise InputError("2AFC data, and the options errors, bounds and starts, need method ml")
    return possible and options.method != "ml"


def _why_untestable(space: Space, data: Data) -> str | None:
    if assumption(space, data):
        return "without undecided responses, guessing biases can mimic either answer"
    return None if data.counts[0].any((1, 2)).all() else "it needs both presentation orders"


def _equal_functions(space: Space, data: Data, choice: Choice, why_not: str | None) -> RatioTest:
    if data.standards[0] is None or len(data.standards) > 1:
        why_not = why_not or "it needs a single standard that is not blank"
    return (
        RatioTest(reason=why_not) if why_not else test_equal_functions(space, data.counts, choice)
    )


def _warnings(space: Space, data: Data, choice: Choice, equal_functions: RatioTest) -> list[str]:
    design, totals = data.design, data.counts[0].sum(2)
    warnings = [
        f"The observer never answered “{response}”."
        for response, total in zip(RESPONSES[design.format], totals.sum(0), strict=True)
        if not total
    ]
    if not totals.sum(1).all():
        warnings.append(
            "The test had only one position, so a bias cannot be told from a PSE shift."
        )
    if design.format == "2afc":
        warnings.append(
            "2AFC data cannot show whether the observer was ever undecided, and the estimates "
            "depend on it. Compare the fits with and without δ1 = δ2, or collect ternary responses."
        )
    if equal_functions.rejects() and not space.free_pse:
        warnings.append(
            f"The PSE differs from the standard (p = {equal_functions.p:.2g}), but this fit "
            "assumes that they are equal (μt = μs). If test and standard differ in more than "
            "level, add --free-pse."
        )
    if design.error_cap == 0.5 and "epsilon upper" in bounds_reached(space, choice.best):
        warnings.append("An error rate reached its limit of 0.5. Check for swapped keys.")
    return warnings


def _standard(table: DataFrame, detection: bool, standard: float | None) -> float:
    """The standard's level, or NaN in detection, which the paper writes as a standard of −∞."""
    if standard is not None and math.isnan(standard):
        raise InputError(f"the standard must be a number, not {standard!r}")
    if detection and standard not in (None, -math.inf):
        raise InputError("give either detection or a standard, not both")
    listed = np.unique(numbers(table, "standard", finite=False)) if "standard" in table else []
    if len(listed) > 1:
        raise InputError(
            f"the table has {len(listed)} standards; fit them one by one, or use the joint fit"
        )
    if not detection and standard is None and not len(listed):
        raise InputError("add --detection, or give the level of the standard with --standard")
    level = math.nan if detection else float(listed[0] if standard is None else standard)
    return math.nan if level == -math.inf else level


def _error_rule(errors: str | Sequence[int]) -> ErrorRule:
    if pair := re.fullmatch(r"[(\[]?\s*([0-7])\s*,\s*([0-7])\s*[)\]]?", str(errors)):
        return int(pair[1]), int(pair[2])
    if str(errors) not in _NAMED:
        raise InputError(
            f"errors must be {', '.join(_NAMED)} or two of the paper's models 0 to 7, "
            f"such as 1,0; not {errors!r}"
        )
    return _NAMED[str(errors)]


def _shapes(shape: str, data: Data, names: set[str]) -> list[bool]:
    """Whether μ is curved, for each shape that may be fitted. `names` are the user's bounds."""
    needs_alpha = data.standards[0] is None or len(data.standards) > 1 or "alpha" in names
    if needs_alpha and shape == "linear":
        raise InputError("a linear μ has no α, which detection and bounds on alpha need")
    return [True] if needs_alpha else _SHAPES[shape]
