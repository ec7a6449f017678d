"""The report on one observer: one session, or several pooled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from ..jobs import Fit, Track, distinguishing, group_name, reason
from ..logs.sessions import Session, definition
from ..overview import charts_together
from ..results import Chart, Summary, Table, plain
from . import provenance, quality
from .files import write_json
from .fits import observer_fits
from .page import Answer, Figures, Page, Section
from .quality import MODE_NOTICES, POOR_FIT, Check
from .tidy import Estimates, write_tidy

RESULTS_VERSION = 1
_VERDICTS_SHOWN = 3


@dataclass(frozen=True)
class Report:
    """A report that has been written, and its gist."""

    path: Path
    title: str
    notices: Sequence[str]
    answers: Sequence[Answer]
    checks: Sequence[Check]
    tables: Sequence[Table]
    """Those worth printing on a terminal."""
    results: dict[str, Any] = field(repr=False)
    """What results.json holds."""
    estimates: Sequence[Estimates] = field(repr=False)


@dataclass(frozen=True)
class _Told:
    """A fit with all that is said of it."""

    fit: Fit
    name: str
    summary: Summary
    charts: Sequence[Chart]
    results: dict[str, Any]
    estimates: Estimates

    @property
    def title(self) -> str:
        # The indecision model's own title names its standard, on the axis of its estimates.
        titled = self.fit.job.kind.name == "indecision" and self.fit.result
        group = {k: v for k, v in self.fit.job.group.items() if not (titled and k == "standard")}
        return f"{self.summary.title}: {label(group)}"

    @property
    def headline(self) -> str:
        plain_numbers = self.fit.job.kind.name == "sdt" or self.fit.error
        return self.summary.headline + f" Axis: {self.fit.job.axis_label}." * (not plain_numbers)

    @property
    def warnings(self) -> list[str]:
        return [text for text in self.results["warnings"] if text != self.summary.verdict]


def _tell(fit: Fit) -> _Told:
    name = label(fit.job.group)
    if fit.result:
        try:
            summary = fit.result.summary()
            estimates = Estimates.of(fit, summary.trusted, summary.methods)
            return _Told(fit, name, summary, fit.result.charts(), fit.to_dict(), estimates)
        except Exception as error:
            fit = Fit(fit.job, None, reason(error))
    failure = f"Not fitted: {fit.error}."
    summary = Summary(f"The {fit.job.kind.name} fit", failure, "", False, [], "")
    return _Told(fit, name, summary, [], fit.to_dict(), Estimates.of(fit, False, ""))


def label(group: dict[str, Any]) -> str:
    """A fit's name within a report, which is about one mode and names the format elsewhere."""
    return group_name({k: v for k, v in group.items() if k not in ("subject", "mode", "format")})


def write_observer_report(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    folder: Path,
    *,
    figure_format: str | None,
    notices: Sequence[str],
    track: Track,
) -> Report:
    conditions = [c for s in sessions for log in s.logs for c in log.record["conditions"].values()]
    presentations = {definition(c)[2]: c["presentation"] for c in conditions}
    told = [_tell(fit) for fit in observer_fits(trials, presentations, track)]
    main = [each for each in told if not each.fit.job.supporting]
    checks = [*_fit_checks(main), *quality.session_checks(sessions, trials)]
    methods = provenance.methods(sessions, trials, [each.estimates for each in main])
    results = results_of(sessions, checks, methods, [each.results for each in told])
    # The numbers are safe on disk before anything is drawn.
    write_json(folder / "results.json", results)
    estimates = [each.estimates for each in told]
    write_tidy(folder, estimates)

    figures = Figures(folder / "figures", [figure_format] if figure_format else [])
    runs = [list(run) for _, run in groupby(told, _section_key)]
    sections = [
        _section(run, sessions, trials, figures) for run in track(runs, len(runs), "Drawing")
    ]
    sections = [*_together(main, figures), *sections, *_conduct(sessions, trials, figures)]
    page = Page(
        sessions[0].name if len(sessions) == 1 else f"sub-{sessions[0].subject}",
        provenance.subtitle(sessions),
        [*mode_notices(sessions), *notices],
        [_answer(each) for each in main],
        checks,
        [*sections, Section("Methods", [methods])],
    )
    tables = [
        replace(table, title=f"{table.title}: {each.name}") if len(main) > 1 else table
        for each in main
        for table in each.summary.tables[:1]
    ]
    path = page.write(folder / "report.html")
    return Report(path, page.title, page.notices, page.answers, checks, tables, results, estimates)


def mode_notices(sessions: Sequence[Session]) -> list[str]:
    return [text for mode, text in MODE_NOTICES.items() if any(s.mode == mode for s in sessions)]


def results_of(
    sessions: Sequence[Session], checks: Sequence[Check], methods: str, fits: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "results_version": RESULTS_VERSION,
        "software": provenance.versions(),
        "mode": next((session.mode for session in sessions if session.mode), None),
        "results": fits,
        "checks": [{"topic": c.topic, "passed": c.passed, "text": c.text} for c in checks],
        "warnings": [*mode_notices(sessions), *(c.text for c in checks if c.passed is False)],
        "sessions": plain(list(sessions)),
        "methods": methods,
    }


def _answer(told: _Told) -> Answer:
    if told.fit.job.kind.comparison:
        text = " ".join([told.summary.headline, told.summary.verdict, *told.warnings[:1]])
        return Answer(told.title, text, True)
    return Answer(told.title, told.headline, told.summary.trusted)


def _fit_checks(main: Sequence[_Told]) -> list[Check]:
    fits = [each for each in main if not each.fit.job.kind.comparison or each.fit.error]
    shown = [each for each in fits if len(fits) <= _VERDICTS_SHOWN or not each.summary.trusted]
    checks = []
    for each in shown:
        verdict = each.summary.verdict or each.summary.headline
        if not each.summary.trusted:
            verdict = " ".join([verdict, *(w for w in each.warnings[:2] if w not in verdict)])
        text = verdict if len(fits) == 1 else f"{each.title}. {verdict}"
        checks.append(Check("Fit", each.summary.trusted, text, POOR_FIT))
    if rest := len(fits) - len(shown):
        which = f"the other {rest}" if shown else f"the {rest}"
        checks.append(Check("Fit", True, f"None of {which} fits is in doubt.", POOR_FIT))
    return checks


def _section_key(told: _Told) -> object:
    """The supporting fits of one condition share a section."""
    group = told.fit.job.group
    return (group["condition"], group.get("variant")) if told.fit.job.supporting else id(told)


def _section(
    run: Sequence[_Told], sessions: Sequence[Session], trials: pd.DataFrame, figures: Figures
) -> Section:
    first = run[0]
    if first.fit.job.supporting:
        return _assumptions(run, figures)
    paragraphs = [first.headline, first.summary.verdict]
    paragraphs += provenance.variant_description(sessions, trials, first.fit.job.group)
    pictures = [figures.picture(c, first.fit.job.kind.name, first.name) for c in first.charts]
    return Section(first.title, paragraphs, first.warnings, pictures, first.summary.tables)


def _assumptions(run: Sequence[_Told], figures: Figures) -> Section:
    labels = distinguishing([each.fit.job.group for each in run])
    rows = [
        [group_name(group), each.summary.headline, _deviance(each), each.summary.verdict]
        for group, each in zip(labels, run, strict=True)
    ]
    charts = [
        (replace(chart, caption=f"{each.name}. {chart.caption}"), each.name)
        for each in run
        for chart in each.charts[:1]
    ]
    return Section(
        "The indecision model, under both assumptions about δ",
        [
            "Two-alternative data cannot show whether the observer was ever undecided, and these "
            "estimates depend on that. They are a check on the result above, and not a "
            f"measurement. The axis is {run[0].fit.job.axis_label}."
        ],
        pictures=[figures.picture(chart, "indecision", name) for chart, name in charts],
        tables=[Table("Each fit", ["assumption", "estimates", "−2logL", "fit"], rows)],
        supporting=True,
        tables_first=True,
    )


def _deviance(told: _Told) -> str:
    return "" if told.fit.error else f"{told.results['minus2_loglik']:.1f}"


def _together(main: Sequence[_Told], figures: Figures) -> list[Section]:
    """Conditions side by side. Several standards of one condition have their joint fit."""
    names: dict[str, set] = {}
    for each in main:
        group = each.fit.job.group
        names.setdefault(each.fit.job.kind.name, set()).add(
            (group["condition"], group.get("variant"))
        )
    charts = charts_together([each.fit for each in main if len(names[each.fit.job.kind.name]) > 1])
    pictures = [figures.picture(chart) for chart in charts]
    return [Section("Conditions together", pictures=pictures)] * bool(pictures)


def _conduct(sessions: Sequence[Session], trials: pd.DataFrame, figures: Figures) -> list[Section]:
    times, charts = quality.response_times(trials)
    timing = quality.frame_timing(trials)
    untimed = ["No window was opened, so no frame was timed."] * (not timing.rows)
    record = [provenance.session_table(sessions), provenance.sitting_table(sessions)]
    return [
        Section("Response times", pictures=[figures.picture(c) for c in charts], tables=[times]),
        Section("Timing and exclusions", untimed, tables=[timing, quality.trial_counts(trials)]),
        Section("How it was run", tables=record),
    ]
