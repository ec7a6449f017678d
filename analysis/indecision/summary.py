"""A fit of the indecision model in words and tables."""

from __future__ import annotations

from ..inference.result import estimates_table, methods, verdict, why_unmeasured
from ..results import Summary, Table
from .choice import RatioTest
from .estimates import assumption
from .result import IndecisionEstimates
from .space import ErrorModel

_FORMATS = {"ternary": "ternary", "2afc": "2AFC", "same-different": "same-different"}
_MODELS_SHOWN = 8


def standard_name(result: IndecisionEstimates, at: int) -> str:
    standard = result.level_as_given(result.data.standards[at])
    return "detection" if standard is None else f"standard {standard:.4g}"


def summarise(result: IndecisionEstimates) -> Summary:
    task = "joint fit" if result.joint else standard_name(result, 0)
    parts = ["Indecision model", _FORMATS[result.data.design.format], task]
    if result.data.design.format == "2afc":
        parts.append("δ1 = δ2" if result.space.never_undecided else "δ1 ≠ δ2")
    headline = f"Nothing was measured: {result.obstacle}." if result.obstacle else result.headline()
    tables = [estimates_table(result.quantities(), result.trials)]
    tables += [_tests(result), _goodness(result), _errors(result)]
    if result.choice.compared:
        tables.append(_compared(result))
    if fit := result.inference:
        known = not why_unmeasured(fit)
    else:
        main = [quantity.estimate for quantity in result.quantities() if quantity.main]
        known = all(each.value is not None and None not in each.ci for each in main)
    doubts = [result.goodness.poor, _wrongly_equal(result), _forced(result)]
    return Summary(
        title=", ".join(parts),
        headline=headline,
        verdict=_verdict(result),
        trusted=known and not any(doubts),
        tables=tables,
        methods=_methods(result),
        misfit_p=None if not known or _forced(result) else _misfit_p(result),
    )


def _misfit_p(result: IndecisionEstimates) -> float | None:
    tests = [result.goodness.bootstrap_p] + [result.equal_functions.p] * _wrongly_equal(result)
    return min((p for p in tests if p is not None), default=None)


def _wrongly_equal(result: IndecisionEstimates) -> bool:
    return result.equal_functions.rejects() and not result.space.free_pse


def _forced(result: IndecisionEstimates) -> bool:
    """Whether an observer who was offered "undecided" answered as in 2AFC."""
    return result.data.design.format == "ternary" and bool(assumption(result.space, result.data))


def _p(p: float | None) -> str:
    return "not obtainable" if p is None else f"{p:.2g}"


def _verdict(result: IndecisionEstimates) -> str:
    fit = result.inference
    # Without its checks, the posterior is judged by χ², as maximum likelihood is.
    said = verdict(fit) if fit and (fit.checks or why_unmeasured(fit)) else _plain_verdict(result)
    if _wrongly_equal(result):
        return f"The PSE differs from the standard, but this fit assumes μt = μs. {said}"
    if _forced(result) and not result.obstacle:
        return (
            f"{said} But without undecided responses any guesses pass for judgments. Fit them as "
            "2AFC to see how much that matters."
        )
    return said


def _plain_verdict(result: IndecisionEstimates) -> str:
    goodness = result.goodness
    if result.obstacle:
        return f"The model cannot be used on these data: {result.obstacle}."
    if goodness.pooled_df <= 0:
        return "There are too few trials or levels to test whether the model describes the data."
    if goodness.bootstrap:
        evidence = f"bootstrap p = {_p(goodness.bootstrap_p)}"
    else:
        evidence = f"rough χ² p = {_p(goodness.pooled_p)}; no bootstrap was run"
    if goodness.poor:
        return (
            f"The model does not describe the data ({evidence}), so do not rely on its estimates."
        )
    if (goodness.bootstrap_p or goodness.pooled_p or 0) < 0.05:
        return f"The fit is doubtful ({evidence}); look at the plot."
    return f"The data agree with the model ({evidence})."


def _tests(result: IndecisionEstimates) -> Table:
    def outcome(test: RatioTest) -> str:
        if test.p is None:
            return f"not obtainable ({test.reason})"
        return f"χ²({test.df}) = {test.statistic:.2f}, p = {_p(test.p)}"

    rows = [["No decisional bias, δ1 = −δ2", outcome(result.decisional_bias)]]
    if not result.joint and result.data.standards[0] is not None:
        rows.append(["One function, μt = μs", outcome(result.equal_functions)])
    return Table("Likelihood-ratio tests", ["Hypothesis", "Outcome"], rows)


def _goodness(result: IndecisionEstimates) -> Table:
    fit = result.goodness
    bootstrap = f"{_p(fit.bootstrap_p)} ({fit.bootstrap} draws)" if fit.bootstrap else "not run"
    rows = [
        ["Bootstrap p", bootstrap],
        ["G²", f"{fit.g2:.4g}, df {fit.df}, χ² p {_p(fit.g2_p)}"],
        ["X²", f"{fit.x2:.4g}, df {fit.df}, χ² p {_p(fit.x2_p)}"],
        ["Cells", str(fit.cells)],
        [
            "… expecting under 5",
            f"{fit.expected_under_5} ({fit.expected_under_5_observed} not empty)",
        ],
        [
            "… expecting under 1",
            f"{fit.expected_under_1} ({fit.expected_under_1_observed} not empty)",
        ],
        ["−2logL", f"{result.minus2_loglik:.3f}, {result.choice.best.parameters} parameters"],
        [f"BIC (n = {result.trials} trials)", f"{result.bic:.2f}"],
        ["BIC (n = non-empty cells)", f"{result.bic_nonzero_cells:.2f}"],
        ["Bounds reached", ", ".join(result.bounds_reached) or "none"],
    ]
    return Table("Goodness of fit", ["Statistic", "Value"], rows)


def _model_name(errors: ErrorModel) -> str:
    if isinstance(errors, tuple):
        return f"model ({errors[0]},{errors[1]})"
    return "one common rate" + " for F and S judgments" * (errors == "common-decided")


def _errors(result: IndecisionEstimates) -> Table:
    rates = result.error_rates
    rows = [
        [
            name[:-1].replace("eps_", "ε ").replace("kappa_", "κ "),
            *("–" if rate is None else f"{rate:.3f}" for rate in pair),
        ]
        for name in rates
        if name.endswith("1")
        if (pair := [rates[name], rates[f"{name[:-1]}2"]]) != [None, None]
    ]
    title = f"Response errors, {_model_name(result.error_model)} (nuisance parameters)"
    return Table(title, ["Parameter", "Test first", "Test second"], rows)


def _compared(result: IndecisionEstimates) -> Table:
    rows = [
        [
            _model_name(each.errors),
            str(each.parameters),
            f"{each.value:.3f}",
            f"{each.bic(result.trials):.2f}",
        ]
        for each in result.choice.compared[:_MODELS_SHOWN]
    ]
    title = f"Best of {len(result.choice.compared)} error models"
    return Table(title, ["Errors", "Parameters", "−2logL", "BIC"], rows)


def _function(result: IndecisionEstimates) -> str:
    axis = "the logarithm of the level" if result.log_levels else "the level"
    standard = "lowest standard" if result.joint else "standard"
    if result.data.design.free_bend and (result.estimator == "bayes" or result.shape != "linear"):
        return (
            f"allowed to bend either way in {axis}, in place of the authors' function: with t the "
            f"distance from the {standard}, β μ = ln(1 + c t)/c for c > 0, and t − c t²/2 for c < 0"
        )
    if result.optimum()["alpha"] is None:
        return f"linear in {axis}, with slope 1/β"
    return f"μ(x) = ln(1 + 2 exp((x − α)/β)), x being {axis}"


def _methods(result: IndecisionEstimates) -> str:
    design, best, bayesian = result.data.design, result.choice.best, result.estimator == "bayes"
    sentences = [
        "The indecision model (García-Pérez & Alcalá-Quintana, 2017) was fitted to the "
        f"{_FORMATS[design.format]} responses, split by presentation order.",
        f"The psychophysical function was {_function(result)}.",
    ]
    if result.joint:
        sentences.append("All standards shared that function, and each had its own boundaries.")
    elif result.data.standards[0] is not None:
        pse = "free" if result.space.free_pse else "fixed at the standard"
        sentences.append(f"The PSE was {pse}.")
    if design.format == "2afc":
        sentences.append(
            "The observer was assumed never to be undecided."
            if result.space.never_undecided
            else "The observer was assumed to guess when undecided, with a bias for each order."
        )
    chosen = {
        "best-bic": ", which had the lowest BIC",
        "best-likelihood": ", the simplest with the highest likelihood",
    }.get(str(result.error_rule), "")
    if not bayesian or best.errors != "common":
        sentences.append(f"Response errors followed {_model_name(best.errors)}{chosen}.")
    if result.inference:
        return " ".join([*sentences, methods(result.inference)])
    sentences.append("Estimates are by maximum likelihood, with 95% profile-likelihood intervals.")
    if result.goodness.bootstrap:
        sentences.append(
            "Goodness of fit was judged by G², with sparse neighbouring levels pooled, against "
            f"{result.goodness.bootstrap} refitted parametric bootstrap samples."
        )
    return " ".join(sentences)
