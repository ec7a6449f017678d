"""An MLDS result in words and tables."""

from __future__ import annotations

from itertools import groupby

from ..results import Estimate, Summary, Table
from .bootstrap import MOST_SEPARATED
from .request import Threshold
from .result import MldsResult, dprime_label

_INTERVALS = {"bca": "BCa", "percentile": "percentile"}
_CHECKS = {
    "runs": ("Runs test", "{:.0f} sign changes"),
    "envelope": ("Residual envelope", "{:.1%} of residuals outside"),
    "deviance": ("Deviance over repeated stimuli", "{:.1f}"),
    "six_point": ("Six-point test", "log-likelihood {:.1f}"),
    "split_half": ("First against second half", "likelihood ratio {:.1f}"),
}


def summarise(result: MldsResult) -> Summary:
    tables = [_scale_table(result)]
    if result.thresholds and not result.unusable:
        tables.append(_threshold_table(f"Thresholds: {result.axis_label}", result.thresholds))
    lapses = result.lapse_refit
    if lapses and lapses.thresholds and "lapses" in result.verdict.failed:
        title = "Thresholds after the refit with guesses and lapses"
        tables.append(_threshold_table(title, lapses.thresholds))
    tables.append(_fit_table(result))
    return Summary(
        f"Difference scale (MLDS, {result.judgments.kind})",
        _headline(result),
        result.verdict.text,
        result.verdict.trusted,
        tables,
        _methods(result),
    )


def _headline(result: MldsResult) -> str:
    trials = f"{result.n_trials:,} {result.judgments.kind}"
    if result.unusable:
        return f"{trials} give no usable scale."
    dprime = result.estimates("scale_dprime")
    span = f"d′ = {dprime[-1]}" if dprime else f"{result.estimates('scale')[-1]} noise units"
    return (
        f"From {result.levels[0]:g} to {result.levels[-1]:g} the scale spans {span}; "
        f"σ = {result.sigma_estimate}; {trials}{', penalised estimate' * result.separated}."
    )


def _scale_table(result: MldsResult) -> Table:
    names = {"scale": "ψ (noise 1)", "scale_normalised": "Normalised", "scale_dprime": "d′"}
    columns = {result.axis_label: [f"{level:g}" for level in result.levels]}
    for kind, name in names.items():
        if estimates := result.estimates(kind):
            columns[name] = [_anchored(estimate) for estimate in estimates]
    title = "Scale, with 95% intervals" if result.bootstrap else "Scale"
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)))


def _anchored(estimate: Estimate) -> str:
    """A value that is fixed by definition has no interval to show."""
    return f"{estimate.value:g}" if estimate.ci == (estimate.value,) * 2 else str(estimate)


def _threshold_table(title: str, thresholds: list[Threshold]) -> Table:
    """A row for each side of each standard. Each reason is given once a row."""
    sizes = sorted({abs(each.dprime) for each in thresholds})
    rows = []
    for (standard, above), side in groupby(thresholds, lambda t: (t.standard, t.dprime > 0)):
        found = {abs(each.dprime): each.estimate for each in side}
        cells = {size: str(Estimate(each.value, each.ci)) for size, each in found.items()}
        reason = next((each.reason for each in found.values() if each.reason), "")
        where = "above" if above else "below"
        rows.append([f"{standard:g}", where, *(cells.get(size, "") for size in sizes), reason])
    header = ["Standard", "Side", *(dprime_label(size).replace("+", "") for size in sizes), "Note"]
    width = len(header) - (not any(row[-1] for row in rows))
    return Table(f"{title}, with 95% intervals", header[:width], [row[:width] for row in rows])


def _fit_table(result: MldsResult) -> Table:
    rows = [
        ["Log-likelihood", f"{result.loglik:.2f}", ""],
        ["Deviance explained", f"{result.deviance_explained:.1%}", ""],
        ["Trials misclassified", f"{result.misclassified:.1%}", ""],
    ]

    def p_value(name: str, p: float | None) -> str:
        return "" if p is None else f"{p:.2g}{' (fails)' * (name in result.verdict.failed)}"

    checks = result.diagnostics.checks if result.diagnostics else {}
    for name, (label, pattern) in _CHECKS.items():
        if check := checks.get(name):
            rows.append([label, pattern.format(check.statistic), p_value(name, check.p)])
    if lapses := result.lapse_refit:
        rates = f"γ = {lapses.guess:.3f}, λ = {lapses.lapse:.3f}"
        rows.append(["Guesses and lapses", rates, p_value("lapses", lapses.p)])
    if power := result.power:
        rows.append(["Power scale instead", f"exponent {power.exponent}", p_value("", power.p)])
    return Table("Goodness of fit", ["Check", "Value", "p"], rows)


def _methods(result: MldsResult) -> str:
    estimator = "Firth's penalised likelihood, as the data were separated"
    sentences = [
        f"A difference scale (Maloney & Yang, 2003) over {len(result.levels)} levels was fitted to "
        f"{result.n_trials:,} {result.judgments.kind} with a {result.link} link, by "
        f"{estimator if result.separated else 'maximum likelihood'}."
    ]
    if result.bootstrap:
        penalised = f", {result.separated_draws:,} of them separated and fitted by Firth's method"
        sentences.append(
            f"Its 95% intervals are {_INTERVALS[result.scale_interval]} intervals from "
            f"{result.bootstrap:,} parametric bootstrap samples"
            f"{penalised * bool(result.separated_draws)}."
        )
        if result.separated_draws > MOST_SEPARATED * result.bootstrap:
            sentences.append("They were therefore widened to take in the Wald intervals.")
    if result.thresholds and not result.unusable:
        how = "inverting a Wald test of the spline's rise, widened by its interpolation error"
        if result.rival:
            how += " and to take in those of a refit with guesses and lapses"
        if name := _INTERVALS.get(result.threshold_interval):
            how = f"the {name} method, with samples that had no threshold censored"
        sentences.append(
            f"The scale was multiplied by {result.factor:g} to give d′ (Aguilar, Wichmann & "
            "Maertens, 2017), and thresholds were read from an interpolating cubic spline"
            f"{' on the logarithm of the level' * result.spline.log}, with 95% intervals by {how}."
        )
    if result.diagnostics:
        sentences.append(
            f"Goodness of fit was judged against {result.diagnostics.simulations:,} refitted "
            "simulations, at 5% over all checks (Bonferroni)."
        )
    return " ".join(sentences)
