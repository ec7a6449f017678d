"""An MLDS result in words and tables."""

from __future__ import annotations

from itertools import groupby

from ..results import Estimate, Notes, Summary, Table
from .request import Threshold
from .result import MldsResult
from .verdict import FALSE_ALARMS

_INTERVALS = {"bca": "BCa", "percentile": "percentile"}
_CHECKS = {
    "runs": ("Runs test", "{:.0f} sign changes"),
    "envelope": ("Residual envelope", "{:.1%} of residuals outside"),
    "deviance": ("Deviance over repeated stimuli", "{:.1f}"),
    "six_point": ("Six-point test", "log-likelihood {:.1f}"),
    "split_half": ("First against second half", "likelihood ratio {:.1f}"),
    "one_end": ("Preference for one end", "weighted residual {:.0f}"),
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
        result.headline(),
        result.verdict.text,
        result.verdict.trusted,
        tables,
        _methods(result),
        _misfit_p(result),
    )


def _misfit_p(result: MldsResult) -> float | None:
    """Over all the checks, by Bonferroni's bound, if only they reject the model."""
    checks, failed = result.diagnostics.checks if result.diagnostics else {}, result.verdict.failed
    if not failed or not set(failed) <= set(checks):
        return None
    return len(checks) * min(check.p for check in checks.values())


def _scale_table(result: MldsResult) -> Table:
    names = {"scale": "ψ (noise 1)", "scale_normalised": "Normalised", "scale_dprime": "d′"}
    columns = {result.axis_label: [f"{level:g}" for level in result.levels]}
    for kind, name in names.items():
        if estimates := result.estimates(kind):
            columns[name] = [_anchored(estimate) for estimate in estimates]
    title = "Scale, with 95% intervals" if result.scale_ci is not None else "Scale"
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)))


def _anchored(estimate: Estimate) -> str:
    """A value that is fixed by definition has no interval to show."""
    return f"{estimate.value:g}" if estimate.ci == (estimate.value,) * 2 else str(estimate)


def _threshold_table(title: str, thresholds: list[Threshold]) -> Table:
    """A row for each side of each standard."""
    sizes, rows, notes = sorted({abs(each.dprime) for each in thresholds}), [], Notes()
    for (standard, above), side in groupby(thresholds, lambda t: (t.standard, t.dprime > 0)):
        cells = {abs(each.dprime): notes.cell(each.estimate) for each in side}
        where = "above" if above else "below"
        rows.append([f"{standard:g}", where, *(cells.get(size, "") for size in sizes)])
    header = ["Standard", "Side", *(f"d′ {size:g}" for size in sizes)]
    return Table(f"{title}, with 95% intervals", header, rows, notes.lines())


def _fit_table(result: MldsResult) -> Table:
    rows = [
        ["Log-likelihood", f"{result.loglik:.2f}", ""],
        ["Deviance explained", f"{result.deviance_explained:.1%}", ""],
        ["Trials misclassified", f"{result.misclassified:.1%}", ""],
    ]

    def p_value(name: str, p: float | None) -> str:
        return "" if p is None else f"{p:.2g}{' (fails)' * (name in result.verdict.failed)}"

    if result.sampled:
        failed = "(fails)" if "random" in result.verdict.failed else ""
        rows.append(["Lapse rate (random answers)", str(result.lapse), failed])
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
    options, sentences = result.options, []
    fitted = (
        f"A difference scale (Maloney & Yang, 2003) over {len(result.levels)} levels was fitted to "
        f"{result.n_trials:,} {result.judgments.kind} with a {result.link} link"
    )
    if result.sampled:
        sentences.append(
            f"{fitted} and a free lapse rate. Estimates and 95% credible intervals come from the "
            "posterior, by importance sampling, under weak priors on the scale's size and the "
            "lapse rate and a smoothness prior whose strength was estimated."
        )
    elif result.separated:
        sentences.append(f"{fitted}, by Firth's penalised likelihood, as the data were separated.")
    else:
        sentences.append(f"{fitted}, by maximum likelihood.")
    if result.bootstrap:
        separated = (
            f", {result.separated_draws:,} of them separated" if result.separated_draws else ""
        )
        sentences.append(
            f"Its 95% intervals are {_INTERVALS[options.scale_interval]} intervals from "
            f"{result.bootstrap:,} parametric bootstrap samples{separated}."
        )
    if result.thresholds and not result.unusable:
        band = "credible" if result.sampled else "Wald"
        how = f"inverting a {band} band on the spline's rise that allows for corners between levels"
        if result.bootstrap and (name := _INTERVALS.get(options.threshold_interval)):
            how = f"the {name} method, with samples that had no threshold censored"
        axis = " on the logarithm of the level" if result.spline.log else ""
        if result.spline.power < 1:
            axis += f" (the axis, from 0 to 1, was raised to the power {result.spline.power:.2g})"
        sentences.append(
            f"The scale was multiplied by {result.factor:g} to give d′ (Aguilar, Wichmann & "
            "Maertens, 2017), and thresholds were read from an interpolating cubic spline"
            f"{axis}, with 95% intervals by {how}."
        )
    if result.diagnostics:
        sentences.append(
            f"Goodness of fit was judged against {result.diagnostics.simulations:,} refitted "
            f"simulations, at {FALSE_ALARMS:.0%} over all checks (Bonferroni)."
        )
    return " ".join(sentences)
