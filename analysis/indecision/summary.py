"""A fit of the indecision model in words and tables."""

from __future__ import annotations

from ..results import Estimate, Summary, Table
from .choice import RatioTest
from .estimates import assumption
from .fitted import Fitted
from .space import ErrorModel

_FORMATS = {"ternary": "ternary", "2afc": "2AFC", "same-different": "same-different"}
_MODELS_SHOWN = 8


def standard_name(standard: float | None) -> str:
    return "detection" if standard is None else f"standard {standard:.4g}"


def summarise(result: Fitted) -> Summary:
    task = "joint fit" if result.joint else standard_name(result.data.standards[0])
    parts = ["Indecision model", _FORMATS[result.data.design.format], task]
    if result.data.design.format == "2afc":
        parts.append("δ1 = δ2" if result.space.never_undecided else "δ1 ≠ δ2")
    main = _main(result)
    headline = "; ".join(f"{name} {estimate}" for name, estimate in main.items())
    if result.obstacle:
        headline = f"Nothing is obtainable: {result.obstacle}"
    tables = [_estimates(result), _tests(result), _goodness(result), _errors(result)]
    if result.choice.compared:
        tables.append(_compared(result))
    known = all(each.value is not None and None not in each.ci for each in main.values())
    return Summary(
        title=", ".join(parts),
        headline=f"{headline[0].upper()}{headline[1:]}.",
        verdict=_verdict(result),
        trusted=known and not any([result.goodness.poor, _wrongly_equal(result), _forced(result)]),
        tables=tables,
        methods=_methods(result),
    )


def _wrongly_equal(result: Fitted) -> bool:
    return result.equal_functions.rejects() and not result.space.free_pse


def _forced(result: Fitted) -> bool:
    """Whether an observer who was offered "undecided" answered as in 2AFC."""
    return result.data.design.format == "ternary" and bool(assumption(result.space, result.data))


def _main(result: Fitted) -> dict[str, Estimate]:
    main = {"threshold": result.threshold} if result.data.standards[0] is None else {}
    if result.space.free_pse:
        main["PSE"] = result.pse
    for each in result.by_standard:
        if each.standard is not None:
            main[f"DL at {each.standard:.4g}" if result.joint else "DL"] = each.dl
    return main


def _p(p: float | None) -> str:
    return "not obtainable" if p is None else f"{p:.2g}"


def _verdict(result: Fitted) -> str:
    goodness = result.goodness
    if result.obstacle:
        return "The model cannot be used on these data."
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
    if _wrongly_equal(result):
        return f"The data reject μt = μs, which this fit assumes (overall {evidence})."
    if _forced(result):
        return (
            f"The data agree with the model ({evidence}), but without undecided responses any "
            "guesses pass for judgments. Fit them as 2AFC to see how much that matters."
        )
    if (goodness.bootstrap_p or goodness.pooled_p or 0) < 0.05:
        return f"The fit is doubtful ({evidence}); look at the plot."
    return f"The data agree with the model ({evidence})."


def _estimates(result: Fitted) -> Table:
    rows = [["α", result.alpha], ["β", result.beta], ["Threshold (84%)", result.threshold]]
    for each in result.by_standard:
        named = {"δ1": each.delta1, "δ2": each.delta2}
        if each.standard is not None:
            named = {"DL (75%)": each.dl, **named}
            if not result.joint:
                named = {"PSE": each.pse, **named}
            if result.choice.best.curved:
                named["μs(xs)"] = each.anchor
            if result.choice.best.curved and result.space.free_pse:
                named["μt(xs)"] = each.test_at_standard
        suffix = f", {standard_name(each.standard)}" if result.joint else ""
        rows += [[name + suffix, estimate] for name, estimate in named.items()]
    header = ["Measure", "Estimate [95% interval]"]
    return Table("Estimates", header, [list(map(str, row)) for row in rows])


def _tests(result: Fitted) -> Table:
    def outcome(test: RatioTest) -> str:
        if test.p is None:
            return f"not obtainable ({test.reason})"
        return f"χ²({test.df}) = {test.statistic:.2f}, p = {_p(test.p)}"

    rows = [["No decisional bias, δ1 = −δ2", outcome(result.decisional_bias)]]
    if not result.joint and result.data.standards[0] is not None:
        rows.append(["One function, μt = μs", outcome(result.equal_functions)])
    return Table("Likelihood-ratio tests", ["Hypothesis", "Outcome"], rows)


def _goodness(result: Fitted) -> Table:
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


def _errors(result: Fitted) -> Table:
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


def _compared(result: Fitted) -> Table:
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


def _methods(result: Fitted) -> str:
    design, best = result.data.design, result.choice.best
    sentences = [
        "The indecision model (García-Pérez & Alcalá-Quintana, 2017) was fitted by maximum "
        f"likelihood to {result.trials} {_FORMATS[design.format]} responses, split by order.",
        "The psychophysical function was μ(x) = ln(1 + 2 exp((x − α)/β))."
        if best.curved
        else "The psychophysical function was linear over the tested levels, with slope 1/β.",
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
        "auto": ", chosen by BIC after a common rate was rejected" * bool(result.choice.compared),
        "best-bic": ", which had the lowest BIC",
        "best-likelihood": ", the simplest with the highest likelihood",
    }.get(str(result.error_rule), "")
    sentences.append(f"Response errors followed {_model_name(best.errors)}{chosen}.")
    alternatives, width = result.choice.alternatives, design.width.start
    allowed = {
        "curvature in μ": any(other.curved != best.curved for other in alternatives),
        "other kinds of response error": any(other.errors != best.errors for other in alternatives),
        "δ1 = δ2": any(other.box[1, width] != best.box[1, width] for other in alternatives),
    }
    freedoms = [freedom for freedom, is_allowed in allowed.items() if is_allowed]
    allowing = f", widened to allow for {' and '.join(freedoms)}" if freedoms else ""
    sentences.append(f"Intervals are 95% profile-likelihood intervals{allowing}.")
    if result.goodness.bootstrap:
        sentences.append(
            "Goodness of fit was judged by G², with sparse neighbouring levels pooled, against "
            f"{result.goodness.bootstrap} refitted parametric bootstrap samples."
        )
    return " ".join(sentences)
