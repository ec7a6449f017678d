"""Figure 5 of García-Pérez & Alcalá-Quintana (2017): ternary against binary response formats."""

from __future__ import annotations

import copy
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...analysis.indecision.scenarios import SCENARIOS, Scenario
from ...analysis.indecision.search import search
from ...analysis.numerics.intervals import Z95
from ...analysis.plotting import BLUE, GREY, VERMILION
from ...analysis.results import Chart, Table
from ..planning.study import ReproducedValue, StudyResult, Workers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RUNS, _CHUNK, _PLOTTED = 2000, 50, 200
MEASURES = {
    "alpha": ("α", -3.6, -1.4),
    "beta": ("β", 0.0, 0.16),
    "threshold": ("Threshold", -3.6, -1.4),
    "pse": ("PSE", -1.2, -0.8),
    "dl": ("DL", 0.0, 0.16),
    "delta1": ("δ1", -7.0, 1.0),
    "delta2": ("δ2", -1.0, 7.0),
}
"""The label and plotted range of each."""
_CONDITIONS = ("without response errors", "with response errors")
_TERNARY_DETECTION, _FORCED_DETECTION, _TERNARY, _FORCED, _TERNARY_PSE, _FORCED_PSE, _SAME = range(
    7
)


def run(*, runs: int | None = None, seed: int = 0, workers: Workers = Workers()) -> StudyResult:  # noqa: B008
    runs = RUNS if runs is None else runs
    chunks = workers.spread(_simulate, runs=runs, chunk=_CHUNK, seed=seed, label="Replicates")
    values = np.concatenate(chunks, axis=-1)
    error = values[:, :, :, 1] - values[:, :, :, 0]
    at_limit = values[:, :, :, 2] == 1
    rmse = np.sqrt(np.mean(error**2, axis=-1))
    tables = [
        _table(f"{statistic}, {condition}", by_condition[at])
        for statistic, by_condition in (
            ("Root mean square error", rmse),
            ("Median absolute error", np.median(np.abs(error), axis=-1)),
        )
        for at, condition in enumerate(_CONDITIONS)
    ]
    charts = [
        Chart(
            name,
            f"Estimates against true values, {condition}, for the first {min(runs, _PLOTTED)} "
            "replicates. Grey panels are ternary. Estimates off the scale are crosses at its edge.",
            partial(_draw, values[at]),
            (10.5, 10.5),
        )
        for at, (name, condition) in enumerate(
            zip(("figure-5", "figure-5-errors"), _CONDITIONS, strict=True)
        )
    ]
    description = (
        f"{runs} simulated observers each answered 40 trials at 11 levels in both orders, in seven "
        "scenarios. Data without response errors were fitted with error model (0,0), and data with "
        "error rates of up to 2% with model (1,1). The paper gives plots and no numbers, so "
        "its findings are compared as orderings of the root mean square error (RMSE). α is not "
        "identifiable in discrimination, where μ was fitted as a line. Every maximum-likelihood "
        "estimate counts here, even one that an ordinary fit would report as not obtainable."
    )
    title = "Ternary against binary responses (García-Pérez & Alcalá-Quintana, 2017, Figure 5)"
    return StudyResult(title, description, _findings(error, at_limit), charts, tables)


def _estimated(scenario: Scenario) -> list[str]:
    sensory = ["alpha", "threshold"] if scenario.detection else ["dl"] + ["pse"] * scenario.free_pse
    return [*sensory, "beta", "delta1", "delta2"]


def _simulate(runs: int, rng: np.random.Generator) -> NDArray:
    """(condition, scenario, measure, 3, run), NaN where there is no estimate.

    The three are the true value, the estimate, and whether the search ended on one of its limits.
    """
    values = np.full((2, len(SCENARIOS), len(MEASURES), 3, runs), np.nan)
    (observers,) = rng.spawn(1)
    for errors, at in np.ndindex(values.shape[:2]):
        scenario = SCENARIOS[at]
        truth, origin = scenario.observers(runs, bool(errors), copy.deepcopy(observers))
        model = (errors, errors), scenario.detection
        found = search(scenario.space(), scenario.counts(truth, rng), [model])
        fitted, box = found.theta[:, 0, 0], found.boxes[0]
        limits = scenario.space().arbitrary() & (box[0] < box[1])
        at_limit = (limits & (fitted[:, None] == box)).any((1, 2))
        for name in _estimated(scenario):
            offset = origin * (name in ("alpha", "threshold", "pse"))
            both = scenario.measure(np.stack([truth, fitted]), name)
            values[errors, at, list(MEASURES).index(name)] = [*(both + offset), at_limit]
    return values


def _table(title: str, errors: NDArray) -> Table:
    rows = [
        [scenario.name, *("" if np.isnan(value) else f"{value:.2g}" for value in row)]
        for scenario, row in zip(SCENARIOS, errors, strict=True)
    ]
    return Table(title, ["Scenario", *(label for label, *_ in MEASURES.values())], rows)


def _findings(error: NDArray, at_limit: NDArray) -> list[ReproducedValue]:
    orderings = [
        ("threshold", _TERNARY_DETECTION, _FORCED_DETECTION),
        ("dl", _TERNARY, _FORCED),
        ("dl", _TERNARY_PSE, _FORCED_PSE),
        ("pse", _TERNARY_PSE, _FORCED_PSE),
        ("dl", _TERNARY, _SAME),
        ("dl", _SAME, _FORCED),
        ("delta2", _TERNARY, _FORCED),
        ("delta2", _SAME, _FORCED),
        ("beta", _TERNARY, _TERNARY_DETECTION),
    ]
    findings = []
    for at, condition in enumerate(_CONDITIONS):
        for name, better, worse in orderings:
            pair = at, [better, worse], list(MEASURES).index(name)
            names = f"{SCENARIOS[better].name} against {SCENARIOS[worse].name}"
            quantity = f"{MEASURES[name][0]} RMSE, {names}, {condition}"
            findings.append(ordering(quantity, error[pair], at_limit[pair]))
    for at, scenario in enumerate(SCENARIOS):
        name = "threshold" if scenario.detection else "dl"
        quantity = f"{MEASURES[name][0]} RMSE, {scenario.name}, without against with errors"
        pair = [0, 1], at, list(MEASURES).index(name)
        findings.append(ordering(quantity, error[pair], at_limit[pair]))
    return findings


def ordering(quantity: str, errors: NDArray, at_limit: NDArray) -> ReproducedValue:
    """Whether the first of two rows of errors, paired by observer, has the smaller RMSE.

    A reversal gets a reason only if these runs bear it out.
    """
    squares = errors**2
    first, second = np.sqrt(squares.mean(axis=1))
    # The difference of the RMSEs is that of the mean squares, divided by the RMSEs' sum.
    margin = (
        Z95 * np.diff(squares, axis=0).std(ddof=1) / np.sqrt(errors.shape[1]) / (first + second)
    )
    inside, note = ~at_limit.any(axis=0), ""
    if first >= second and first - second <= margin:
        note = f"The difference is within its Monte Carlo error, ±{margin:.2g} at 95%."
    elif first >= second and inside.any():
        kept = np.sqrt(squares[:, inside].mean(axis=1))
        if kept[0] < kept[1]:
            note = (
                f"In {1 - inside.mean():.0%} of replicates a fit ended on a limit of the search. "
                f"The others give {kept[0]:.3g} against {kept[1]:.3g}."
            )
    ours = f"{first:.3g} against {second:.3g}"
    return ReproducedValue(quantity, ours, "the first is smaller", bool(first < second), note)


def _draw(values: NDArray, figure: Figure) -> None:
    grid = figure.add_gridspec(len(SCENARIOS), 6)
    for row, scenario in enumerate(SCENARIOS):
        columns = ["alpha", "beta", "threshold" if scenario.detection else "pse", "dl"]
        for column, name in enumerate([*columns, "delta1", "delta2"]):
            label, low, high = MEASURES[name]
            true, estimate = values[row, list(MEASURES).index(name), :2, :_PLOTTED]
            if column and name not in _estimated(scenario):
                continue
            axes = figure.add_subplot(grid[row, column])
            if column == 0:
                axes.set_ylabel(f"({'ABCDEFG'[row]}) " + scenario.name.replace(" ", "\n", 1))
            if name not in _estimated(scenario):
                axes.text(0.5, 0.5, "α is not\nidentifiable", ha="center", va="center", color=GREY)
                axes.set(xticks=[], yticks=[], frame_on=False)
                continue
            margin = 0.03 * (high - low)
            shown = np.clip(estimate, low + margin, high - margin)
            inside = shown == estimate
            axes.plot([low, high], [low, high], "--", color=GREY, linewidth=0.7)
            axes.plot(true[inside], shown[inside], ".", color=BLUE, markersize=2)
            axes.plot(true[~inside], shown[~inside], "x", color=VERMILION, markersize=3)
            axes.set(xlim=(low, high), ylim=(low, high))
            axes.set_facecolor("0.93" if scenario.format == "ternary" else "white")
            axes.text(0.05, 0.92, label, transform=axes.transAxes, va="top")
            axes.tick_params(labelsize=7)
            axes.locator_params(nbins=3)
    figure.supxlabel("True value (log contrast; δ in sensory SDs)")
    figure.supylabel("Estimate")
