"""Figures 3 to 5 of Aguilar, Wichmann & Maertens (2017): thresholds from MLDS and from 2-IFC."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...analysis.comparison.agreement import agree
from ...analysis.comparison.thresholds import compare_thresholds
from ...analysis.mlds.fit import fit
from ...analysis.plotting import BLACK, BLUE, GREEN, GREY, SKY, VERMILION
from ...analysis.psychometric.discrimination import fit_discrimination
from ...analysis.results import Chart, Table
from ..observer import ModelObserver, PowerScale
from ..planning.study import ReproducedValue, StudyResult, Workers
from .slant_observer import STANDARDS, Experiments, bca_bands, coverage, inversion_bands, widths

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RUNS = 1000
_NOISES = (0.035, 0.07, 0.14)
_PAPER = ModelObserver.model_validate({"scale": PowerScale(), "sensory_sd": 0.07})
_RISING = {"sensory_sd": 0.035, "sensory_sd_at_top": 0.14}
_EQUAL = tuple(f"SD {sd}" for sd in _NOISES)
_VIOLATED = ("SD rising", "SD 0.07, ρ 0.8", "SD rising, ρ 0.8")
_CHANGES = (
    *({"sensory_sd": sd} for sd in _NOISES),
    *(_RISING, {"correlation": 0.8}, _RISING | {"correlation": 0.8}),
)
_DESCRIPTION = (
    "A simulated observer with the scale s² judges 840 triads, and makes 320 2-IFC judgments on "
    "each side of each standard; {runs:,} runs a condition. Rising noise runs from 0.035 to 0.14 "
    "along the scale, and ρ holds within a triad only. Assumed, as the paper does not state them: "
    "eight even levels on 0 to 1, standards 0.1 to 0.8, and 2-IFC comparisons at the true d′ of "
    "0.5, 1, 2 and 3, or spaced out to the end of the range where those do not exist. BCa "
    "intervals use 1,000 samples, and agreement is judged with them. They are read from an "
    "interpolating spline, where the authors' software smooths the scale, and samples with no "
    "threshold count as censored."
)


@dataclass(frozen=True)
class StudyCondition:
    """Bands of (runs, standards, d′s, value and ends)."""

    truth: NDArray
    bca: NDArray
    inversion: NDArray
    two_ifc: NDArray

    @cached_property
    def outcomes(self) -> dict[str, NDArray]:
        """The share of thresholds at each standard with each outcome, as in Figure 4."""
        mlds, forced = np.isfinite(self.bca[..., 0]), np.isfinite(self.two_ifc[..., 0])
        agreed, neither = agree(self.bca, self.two_ifc), ~mlds & ~forced
        cases = {
            "Obtained by both": mlds & forced,
            "… and agree": agreed,
            "Failed in either": ~(mlds & forced),
            "Failed in both": neither,
            "Agree or both fail": agreed | neither,
        }
        return {name: case.mean(axis=(0, 2)) for name, case in cases.items()}

    @property
    def mlds_to_two_ifc(self) -> float:
        """The median ratio of the thresholds' distances, at the lower half of the standards."""
        mlds, forced = (bands[..., 0] - STANDARDS[:, None] for bands in (self.bca, self.two_ifc))
        return float(np.nanmedian((mlds / forced)[:, : len(STANDARDS) // 2]))

    def agreement(self, bands: NDArray) -> float:
        """Among the thresholds that both methods obtained."""
        both = np.isfinite(bands[..., 0] + self.two_ifc[..., 0])
        return float(agree(bands, self.two_ifc)[both].mean())

    def narrower(self, bands: NDArray, standards: slice = slice(None)) -> float:
        ours, forced = widths(bands[:, standards]), widths(self.two_ifc[:, standards])
        return float((ours < forced)[~np.isnan(ours + forced)].mean())


def run(*, runs: int | None = None, seed: int = 0, workers: Workers = Workers()) -> StudyResult:  # noqa: B008
    runs = runs or RUNS

    def spread(simulate: Callable, stream: int, label: str) -> NDArray:
        parts = workers.spread(simulate, runs=runs, chunk=25, seed=(seed, stream), label=label)
        return np.concatenate(parts)

    conditions, forced = {}, {}
    for i, (name, change) in enumerate(zip((*_EQUAL, *_VIOLATED), _CHANGES, strict=True)):
        experiments = Experiments(_PAPER.model_copy(update=change))
        scaled = spread(partial(_mlds_bands, experiments), 2 * i, f"MLDS, {name}")
        # ρ does not touch 2-IFC, so conditions that differ in nothing else share those runs.
        noise = experiments.observer.sensory_sd, experiments.observer.sensory_sd_at_top
        if noise not in forced:
            forced[noise] = spread(experiments.two_ifc_bands, 2 * i + 1, f"2-IFC, {name}")
        conditions[name] = StudyCondition(
            experiments.truth, scaled[:, 0], scaled[:, 1], forced[noise]
        )

    rules_rng, example_rng = np.random.default_rng((seed, 2 * len(_CHANGES))).spawn(2)
    rules = _decision_rules(10 * runs, rules_rng)
    charts = [
        *_example(example_rng),
        Chart(
            "figure-4",
            "Figure 4. Outcomes at each standard, as shares of all thresholds.",
            partial(_draw_outcomes, conditions),
            (7.2, 5.8),
        ),
        Chart(
            "figure-5",
            "Figure 5. Left: interval widths at the standard 0.4 (SD 0.07, first 200 runs). "
            "Right: how often the MLDS intervals hold the true threshold.",
            partial(_draw_intervals, conditions),
            (7.6, 3.6),
        ),
    ]
    return StudyResult(
        "Thresholds from MLDS and from 2-IFC (Aguilar, Wichmann & Maertens, 2017)",
        _DESCRIPTION.format(runs=runs),
        [*_agreement_findings(conditions), *_interval_findings(conditions), _rule_finding(rules)],
        charts,
        _tables(conditions, rules),
    )


def _mlds_bands(experiments: Experiments, runs: int, rng: np.random.Generator) -> NDArray:
    chosen = experiments.counts(runs, rng)
    return np.stack([bca_bands(chosen, rng), inversion_bands(chosen)], axis=1)


def _decision_rules(runs: int, rng: np.random.Generator) -> dict[float, list[float]]:
    """The median estimate of the sensory SD under the signed rule and the absolute one."""

    def estimate(sd: float, rule: str) -> float:
        observer = _PAPER.model_copy(update={"sensory_sd": sd, "rule": rule})
        return float(0.5 / np.median(Experiments(observer).scales(runs, rng).values[:, -1]))

    return {sd: [estimate(sd, "signed"), estimate(sd, "absolute")] for sd in (*_NOISES, 0.28)}


def _example(rng: np.random.Generator) -> list[Chart]:
    """Figure 3: one run at the standard 0.6, through the same fits as a real observer's data."""
    experiments, label = Experiments(_PAPER), "Stimulus level"
    scale = fit(
        experiments.triad_table(rng),
        standards=[0.6],
        method="ml",
        threshold_interval="bca",
        diagnostics=0,
        axis_label=label,
    )
    trials = experiments.two_ifc_table(rng).query("standard == 0.6")
    forced = fit_discrimination(trials, separate=True, diagnostics=0, axis_label=label)
    named = {c.name: c for c in (*compare_thresholds(scale, forced).charts(), *forced.charts())}
    return [
        replace(chart, name=f"figure-3{panel}", caption=f"Figure 3{panel.upper()}. {chart.caption}")
        for panel, name in zip("abc", ("readout", "discrimination", "thresholds"), strict=True)
        if (chart := named.get(name))
    ]


def _finding(
    quantity: str, ours: str, published: str, agrees: object, reason: str = ""
) -> ReproducedValue:
    """`reason` must be empty unless these runs bear it out."""
    return ReproducedValue(quantity, ours, published, bool(agrees), "" if agrees else reason)


def _span(shares: NDArray) -> str:
    return f"{100 * np.nanmin(shares):.1f}–{np.nanmax(shares):.1%}"


def _agreement_findings(conditions: dict[str, StudyCondition]) -> list[ReproducedValue]:
    share = {name: each.agreement(each.bca) for name, each in conditions.items()}
    findings = [
        _finding(f"Agreement, {name}", f"{share[name]:.1%}", "over 90%", share[name] > 0.9)
        for name in _EQUAL
    ]
    paper = _EQUAL[1]
    for name in _VIOLATED[:2]:
        lower = share[name] < share[paper]
        ours = f"{share[name]:.1%}"
        findings.append(_finding(f"Agreement, {name}", ours, "reduced", lower))
    name, reason = _VIOLATED[2], ""
    rising, correlated, together = (conditions[each].mlds_to_two_ifc for each in _VIOLATED)
    if correlated < together < rising and correlated < 1 < rising:
        reason = (
            "The two violations partly cancel. At the lower four standards, MLDS thresholds lie "
            f"{rising:.2f} times as far from the standard as 2-IFC's with rising noise, "
            f"{correlated:.2f} times with ρ, and {together:.2f} times with both."
        )
    least = share[name] == min(share.values())
    findings.append(_finding(f"Agreement, {name}", f"{share[name]:.1%}", "lowest", least, reason))
    outcomes = conditions[paper].outcomes
    either, both = outcomes["Failed in either"], outcomes["Failed in both"]
    findings.append(
        _finding(
            f"Thresholds not obtained, {paper}",
            f"{either[0]:.0%} at 0.1 ({both[0]:.0%} by both), {either[-1]:.0%} at 0.8",
            "at low standards, mostly by both methods",
            either[0] > either[-1] and both[0] > either[0] / 2,
        )
    )
    return findings


def _interval_findings(conditions: dict[str, StudyCondition]) -> list[ReproducedValue]:
    equal = [conditions[name] for name in _EQUAL]
    narrower = np.mean([each.narrower(each.bca) for each in equal])
    upper = np.mean([each.narrower(each.bca, slice(len(STANDARDS) // 2, None)) for each in equal])
    bca = np.array([coverage(each.bca, each.truth) for each in equal])
    default = np.array([coverage(each.inversion, each.truth) for each in equal])
    return [
        _finding(
            "MLDS (BCa) interval narrower than 2-IFC's",
            f"{narrower:.1%}",
            "99%",
            abs(narrower - 0.99) <= 0.015,
            f"The exceptions lie at low standards: at the upper four the share is {upper:.1%}."
            if abs(upper - 0.99) <= 0.015
            else "",
        ),
        _finding(
            "Coverage of BCa intervals, over standards and SDs",
            _span(bca),
            "50–90%",
            np.nanmax(bca) <= 0.92 and np.nanmin(bca) <= 0.65,
        ),
        ReproducedValue("Coverage of the intervals by inversion", _span(default), "none", None),
    ]


def _rule_finding(rules: dict[float, list[float]]) -> ReproducedValue:
    ratios = np.array([absolute / signed for signed, absolute in rules.values()])
    return _finding(
        "Noise estimated under the absolute rule ÷ the signed one",
        ", ".join(f"{ratio:.2f} at SD {sd}" for sd, ratio in zip(rules, ratios, strict=True)),
        "above 1, growing with the noise",
        ratios[-1] > 1.01 and (np.diff(ratios, prepend=1) > -0.01).all(),
    )


def _tables(conditions: dict[str, StudyCondition], rules: dict[float, list[float]]) -> list[Table]:
    def percent(shares: NDArray | list[float]) -> list[str]:
        return [f"{100 * share:.1f}" for share in shares]

    def totals(c: StudyCondition) -> list[float]:
        failed = [c.outcomes[key].mean() for key in ("Failed in either", "Failed in both")]
        return [c.agreement(c.bca), c.agreement(c.inversion), c.narrower(c.inversion), *failed]

    overall = [[name, *percent(totals(each))] for name, each in conditions.items()]
    header = ["Agree (BCa)", "Agree (inversion)", "Inversion narrower", "Either fails", "Both fail"]
    covered = [
        [name, method, *percent(coverage(bands, conditions[name].truth))]
        for name in _EQUAL
        for method, bands in (
            ("BCa", conditions[name].bca),
            ("inversion", conditions[name].inversion),
        )
    ]
    return [
        Table("Thresholds, in percent", ["StudyCondition", *header], overall),
        Table(
            "Coverage at each standard, in percent",
            ["StudyCondition", "Interval", *(f"{standard:g}" for standard in STANDARDS)],
            covered,
        ),
        Table(
            "Median estimate of the sensory SD",
            ["True", "Signed rule", "Absolute rule"],
            [[f"{sd:g}", *(f"{value:.4f}" for value in row)] for sd, row in rules.items()],
        ),
    ]


def _draw_outcomes(conditions: dict[str, StudyCondition], figure: Figure) -> None:
    panels = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
    styles = ((GREEN, "o:"), (GREEN, "o-"), (GREY, "s:"), (GREY, "s-"), (BLUE, "^-"))
    for axes, letter, name in zip(panels, "ABCD", (_EQUAL[1], *_VIOLATED), strict=True):
        outcomes = conditions[name].outcomes.items()
        for (label, share), (colour, style) in zip(outcomes, styles, strict=True):
            face = "white" if ":" in style else colour
            axes.plot(STANDARDS, 100 * share, style, color=colour, mfc=face, label=label)
        axes.set(title=f"{letter}. {name}", xlabel="Standard", ylabel="Thresholds (%)")
        axes.label_outer()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def _draw_intervals(conditions: dict[str, StudyCondition], figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    paper, at = conditions[_EQUAL[1]], STANDARDS.tolist().index(0.4)
    x, y = (widths(bands)[:200, at].ravel() for bands in (paper.bca, paper.two_ifc))
    left.plot(x, y, ".", color=BLUE, alpha=0.4, markersize=3)
    left.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    left.set(xlim=(0, 0.4), xlabel="Width of the MLDS (BCa) interval")
    left.set(ylim=(0, 0.4), ylabel="Width of the 2-IFC interval")
    for name, colour in zip(_EQUAL, (SKY, BLUE, VERMILION), strict=True):
        each = conditions[name]
        for method, bands, style in (("inversion", each.inversion, "o-"), ("BCa", each.bca, "x:")):
            shares = 100 * coverage(bands, each.truth)
            right.plot(STANDARDS, shares, style, color=colour, label=f"{name}, {method}")
    right.axhline(95, color=BLACK, linestyle="--", linewidth=0.8)
    right.set(xlabel="Standard", ylabel="Coverage (%)", ylim=(min(80, right.get_ylim()[0]), 100))
    right.legend(loc="lower center", ncols=2, fontsize="small")
