"""The steps that the fit of one standard and the joint fit of several have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from ..errors import InputError
from . import options
from .choice import Choice, RatioTest, choose, test_decisional_bias, test_equal_functions
from .estimates import assumption, bounds_reached, by_standard, error_rates, estimates, obstacle
from .goodness import assess
from .model import RESPONSES
from .result import IndecisionResult
from .space import Space
from .table import Data, read

if TYPE_CHECKING:
    from pandas import DataFrame

BOOTSTRAP = 500


def analyse(
    table: DataFrame,
    standards: NDArray,
    *,
    format: str | None,
    free_pse: bool,
    never_undecided: bool,
    errors: str | Sequence[int],
    shape: str,
    bounds: options.Bounds | None,
    starts: options.Starts | None,
    bootstrap: int,
    seed: int,
    axis_label: str,
) -> IndecisionResult:
    rule, limits = options.error_rule(errors), options.checked_bounds(bounds)
    options.check_draws(bootstrap, seed)
    data = read(table, standards, format, error_cap=limits.pop("epsilon", (0, 0.5))[1])
    if never_undecided and data.design.format != "2afc":
        raise InputError(f"never-undecided (δ1 = δ2) is for 2AFC data, not {data.design.format}")
    if not free_pse and "pse" in {*limits, *(starts or ())}:
        raise InputError("bounds or starts for the PSE need a free PSE")
    space = Space(
        data.design,
        free_pse,
        never_undecided or (data.design.format == "2afc" and limits.get("width") == (0, 0)),
        options.rescaled_bounds(limits, data),
        options.rescaled_starts(starts, data),
    )
    choice = choose(space, data.counts, rule, options.shapes(shape, data, set(limits)))
    best = choice.best
    blocked = obstacle(data, best)
    goodness = assess(data.design, data.counts, best.theta, best.box, bootstrap, seed)
    equal_functions, decisional_bias = _tests(space, data, choice, blocked)
    caveat = "the model fits poorly" if goodness.poor else None
    found = estimates(space, data, choice, blocked, caveat)
    return IndecisionResult(
        alpha=found["alpha", 0],
        beta=found["beta", 0],
        threshold=found["threshold", 0],
        by_standard=by_standard(data, best, found),
        error_rates=error_rates(data, best),
        bounds_reached=bounds_reached(space, best),
        goodness=goodness,
        equal_functions=equal_functions,
        decisional_bias=decisional_bias,
        warnings=data.notes + _warnings(space, data, choice, equal_functions),
        obstacle=blocked,
        error_rule=rule,
        choice=choice,
        space=space,
        data=data,
        axis_label=axis_label,
    )


def _tests(
    space: Space, data: Data, choice: Choice, blocked: str | None
) -> tuple[RatioTest, RatioTest]:
    """Of μt = μs, and of decisional bias."""
    if assumption(space, data):
        blocked = blocked or "without undecided responses, guessing biases can mimic either answer"
    if not data.counts[0].any((1, 2)).all():
        blocked = blocked or "it needs both presentation orders"
    if blocked:
        return RatioTest(reason=blocked), RatioTest(reason=blocked)
    bias = test_decisional_bias(space, data.counts, choice.best)
    if data.standards[0] is None or len(data.standards) > 1:
        return RatioTest(reason="it needs a single standard that is not blank"), bias
    return test_equal_functions(space, data.counts, choice), bias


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
            f"The data reject μt = μs (p = {equal_functions.p:.2g}), which this fit assumes. "
            "If test and standard differ in more than level, free the PSE."
        )
    if design.error_cap == 0.5 and "epsilon upper" in bounds_reached(space, choice.best):
        warnings.append("An error rate reached 0.5, beyond which it would relabel the responses.")
    return warnings
