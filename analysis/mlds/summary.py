"""An MLDS result in words and tables."""

from __future__ import annotations

from ..inference.standards import threshold_table
from ..results import Estimate, Summary, Table
from .result import MldsResult


def summarise(
    result: MldsResult, checks: list[list[str]], fitted: str, intervals: str, misfit_p: float | None
) -> Summary:
    """`checks` are rows of the table of the fit. `fitted` and `intervals` end sentences."""
    tables = [_scale_table(result)]
    if result.thresholds and not result.unusable:
        tables.append(threshold_table(f"Thresholds: {result.axis_label}", result.thresholds))
    rows = [
        ["Log-likelihood", f"{result.loglik:.2f}", ""],
        ["Deviance explained", f"{result.deviance_explained:.1%}", ""],
        ["Trials misclassified", f"{result.misclassified:.1%}", ""],
        *checks,
    ]
    if power := result.power:
        p = "" if power.p is None else f"{power.p:.2g}"
        rows.append(["Power scale instead", f"exponent {power.exponent}", p])
    return Summary(
        f"Difference scale (MLDS, {result.judgments.kind})",
        result.headline(),
        result.verdict.text,
        result.verdict.trusted,
        [*tables, Table("Goodness of fit", ["Check", "Value", "p"], rows)],
        _methods(result, fitted, intervals),
        misfit_p,
    )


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


def _methods(result: MldsResult, fitted: str, intervals: str) -> str:
    text = (
        f"A difference scale (Maloney & Yang, 2003) over {len(result.levels)} levels was fitted to "
        f"{result.n_trials:,} {result.judgments.kind} with a {result.link} link, {fitted}"
    )
    if not result.thresholds or result.unusable:
        return text
    axis = " on the logarithm of the level" if result.spline.log else ""
    if result.spline.power < 1:
        axis += f" (the axis, from 0 to 1, was raised to the power {result.spline.power:.2g})"
    return (
        f"{text} The scale was multiplied by {result.factor:g} to give d′ (Aguilar, Wichmann & "
        "Maertens, 2017), and thresholds were read from an interpolating cubic spline"
        f"{axis}, with 95% intervals by {intervals}."
    )
