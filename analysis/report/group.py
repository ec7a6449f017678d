"""The report on many observers: each one, their mean, and who needs a second look."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..jobs import FitKind, group_name
from ..logs.sessions import Session
from ..overview import overview
from ..results import Quantity, Table, plain
from ..tables.selection import counted
from ..tables.sheets import listing
from . import provenance
from .files import write_csv, write_json
from .observer import Report, mode_notices, results_of
from .page import Answer, Figures, Page, Section
from .quality import POOR_FIT, Check
from .tidy import Estimates, Mean, means, write_means, write_tidy

_MEANS = (
    "Each observer was fitted alone. Group values are unweighted means over observers, with"
    " Student's 95% intervals; thresholds on a logarithmic axis and ratios are geometric means."
)


@dataclass(frozen=True)
class _Family:
    """One analysis of one condition, over observers."""

    fits: Sequence[Estimates]
    means: Sequence[Mean]

    @property
    def group(self) -> dict:
        return {key: value for key, value in self.fits[0].group.items() if key != "subject"}

    @property
    def name(self) -> str:
        return group_name({key: value for key, value in self.group.items() if key != "mode"})

    @property
    def title(self) -> str:
        return f"{self.fits[0].kind.title}: {self.name}"

    @property
    def quantities(self) -> list[Quantity]:
        return [mean.quantity for mean in self.means]


def write_group_report(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    observers: Mapping[str, Report | str],
    folder: Path,
    *,
    figure_format: str | None,
    notices: Sequence[str],
) -> Report:
    """`observers` has each subject's report, or the reason why there is none."""
    reports = {subject: r for subject, r in observers.items() if isinstance(r, Report)}
    flags = {
        subject: list(dict.fromkeys(c.flag for c in each.checks if c.passed is False))
        if isinstance(each, Report)
        else ["not analysed"]
        for subject, each in observers.items()
    }
    estimates = [fit for report in reports.values() for fit in report.estimates]
    families = _families(estimates, flags)
    checks = _checks(observers, flags)
    main = [fit for fit in estimates if not fit.supporting]
    methods = provenance.methods(sessions, trials, main, [_MEANS])
    rows = [
        {"group": plain(f.group), "analysis": f.fits[0].kind.name, "axis": f.fits[0].axis_label}
        | mean.to_dict()
        for f in families
        for mean in f.means
    ]
    fits = [fit for report in reports.values() for fit in report.results["results"]]
    results = results_of(sessions, checks, methods, fits) | {"flags": flags, "means": rows}
    write_json(folder / "results.json", results)
    write_tidy(folder, estimates)
    write_means(folder / "means.csv", rows)
    who = provenance.session_table(sessions)
    write_csv(folder / "sessions.csv", who.header, who.rows)

    figures = Figures(folder / "figures", [figure_format] if figure_format else [])
    sections = [
        _section(f, flags, provenance.variant_description(sessions, trials, f.group), figures)
        for f in families
    ]
    sections = _together(families, figures) + sections
    links = [(f"sub-{s}", r.path.relative_to(folder).as_posix()) for s, r in reports.items()]
    # A mean of one has no interval, but the observer's own estimates have.
    alone = next(iter(reports.values())) if len(reports) == 1 else None
    page = Page(
        f"Group report: {counted(len(observers), 'observer')}",
        provenance.subtitle(sessions),
        [*mode_notices(sessions), *notices],
        alone.answers if alone else [_answer(family) for family in families],
        checks,
        [
            *sections,
            Section("Observers", tables=[_concerns(observers), who], links=links),
            Section("Methods", [methods]),
        ],
    )
    path = page.write(folder / "report.html")
    return Report(
        path,
        page.title,
        page.notices,
        page.answers,
        checks,
        alone.tables if alone else [],
        results,
        estimates,
    )


def _flags_of(fit: Estimates, flags: Mapping[str, list[str]]) -> list[str]:
    """A poor fit counts against that fit alone. Other flags count against all of an observer's."""
    poor = not fit.trusted and not fit.kind.comparison
    return [POOR_FIT] * poor + [flag for flag in flags[fit.group["subject"]] if flag != POOR_FIT]


def _families(estimates: Sequence[Estimates], flags: Mapping[str, list[str]]) -> list[_Family]:
    found: dict[tuple, list[Estimates]] = {}
    for fit in estimates:
        if not fit.supporting:
            labels = tuple(item for item in fit.group.items() if item[0] != "subject")
            found.setdefault((fit.kind, fit.axis_label, labels), []).append(fit)
    return [
        _Family(fits, means(fits, {f.group["subject"] for f in fits if _flags_of(f, flags)}))
        for fits in found.values()
    ]


def _checks(observers: Mapping[str, Report | str], flags: Mapping[str, list[str]]) -> list[Check]:
    topics = {"not analysed": "Analysis"} if ["not analysed"] in flags.values() else {}
    measured = set()
    for report in observers.values():
        for check in report.checks if isinstance(report, Report) else []:
            topics[check.flag] = check.topic
            measured |= {check.flag} if check.passed is not None else set()
    checks = []
    for flag, topic in topics.items():
        if failed := [f"sub-{subject}" for subject, own in flags.items() if flag in own]:
            text = f"{flag.capitalize()}: {listing(failed, 50)}. The reasons are under Observers."
            checks.append(Check(topic, False, text, flag))
        elif flag in measured:
            checks.append(Check(topic, True, "No observer is flagged.", flag))
        else:
            checks.append(Check(topic, None, "Nothing was measured.", flag))
    return checks


def _concerns(observers: Mapping[str, Report | str]) -> Table:
    rows = []
    for subject, each in observers.items():
        if isinstance(each, Report):
            rows += [[subject, c.flag, c.text] for c in each.checks if c.passed is False]
        else:
            rows.append([subject, "not analysed", each])
    return Table("Flags", ["subject", "flag", "why"], rows)


def _name(q: Quantity) -> str:
    at = "" if q.level is None else f" at {q.level:.4g}"
    return f"{q.title}{at}" + (f" ({q.performance})" if q.performance else "")


def _answer(family: _Family) -> Answer:
    parts = [
        f"{_name(m.quantity)} {m.quantity.estimate}, n = {m.observers}"
        for m in family.means
        if m.quantity.main
    ]
    text = f"Mean over observers: {'; '.join(parts)}." if parts else "No observer could be fitted."
    return Answer(
        family.title,
        text,
        all(fit.trusted for fit in family.fits) or family.fits[0].kind.comparison,
    )


def _section(
    family: _Family, flags: Mapping[str, list[str]], about: list[str], figures: Figures
) -> Section:
    first = family.fits[0]
    series = {f"sub-{fit.group['subject']}": fit.quantities for fit in family.fits}
    charts = overview(first.kind, series, first.axis_label, first.log_axis, family.quantities)
    key = [_name(q) for q in family.quantities if q.main]
    each = []
    for fit in family.fits:
        cells = {_name(q): str(q.estimate) for q in fit.quantities}
        subject = fit.group["subject"]
        each.append(
            [subject, *(cells.get(name, "") for name in key), ", ".join(_flags_of(fit, flags))]
        )
    flagged = any(row[-1] for row in each)
    rows = [
        [
            _name(m.quantity),
            str(m.quantity.estimate) + " (geometric)" * m.geometric,
            str(m.observers),
            *[f"{m.unflagged}, n = {m.unflagged_observers}" * bool(m.unflagged_observers)]
            * flagged,
        ]
        for m in family.means
        # A scale's ends are fixed, not estimated.
        if m.quantity.estimate.ci != (m.quantity.estimate.value,) * 2 or not m.observers
    ]
    header = ["quantity", "mean [95% interval]", "n"]
    return Section(
        family.title,
        [f"{counted(len(family.fits), 'observer')}. The axis is {first.axis_label}.", *about],
        [],
        [figures.picture(chart, family.name) for chart in charts],
        [
            Table("Each observer", ["subject", *key, "flags"], each),
            Table("Means", header + ["without flagged observers"] * flagged, rows),
        ],
    )


def _together(families: Sequence[_Family], figures: Figures) -> list[Section]:
    kinds: dict[tuple[FitKind, str, bool], dict[str, list[Quantity]]] = {}
    for family in families:
        first = family.fits[0]
        name = group_name({k: v for k, v in family.group.items() if k not in ("mode", "standard")})
        series = kinds.setdefault((first.kind, first.axis_label, first.log_axis), {})
        series.setdefault(name, []).extend(family.quantities)
    pictures = [
        figures.picture(replace(chart, caption="Means over observers, with 95% intervals."))
        for (kind, axis_label, log_axis), series in kinds.items()
        if len(series) > 1
        for chart in overview(kind, series, axis_label, log_axis)
    ]
    return [Section("Conditions together", pictures=pictures)] * bool(pictures)
