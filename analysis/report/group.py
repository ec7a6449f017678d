"""The report on many observers: each one, their mean, and who needs a second look."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..effects import directions, findings
from ..effects.families import Estimates
from ..effects.tables import all_means, estimate_tables
from ..logs.sessions import Session, listed_settings
from ..results import Table
from ..tables.selection import counted
from ..tables.sheets import listing
from . import provenance
from .check import SessionCheck
from .common import Report, answers_of, methods_section, mode_notices, results_of, subtitle
from .files import write_csv, write_json
from .methods_text.text import methods_text, variant_description
from .page import Figures, Page, Section
from .quality import NOT_MEASURED, POOR_FIT
from .tidy import write_effects, write_means, write_tidy

_NOT_ANALYSED, _OPPOSITE = "not analysed", "opposite scales"
_PROBLEMS_SHOWN = 10


def write_group_report(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    observers: Mapping[str, Report | str],
    folder: Path,
    figure_format: str | None,
    notices: Sequence[str],
    reference: Mapping[str, str],
) -> Report:
    """`observers` has each subject's report, or the reason why there is none."""
    reports = {subject: r for subject, r in observers.items() if isinstance(r, Report)}
    flags = {
        subject: list(dict.fromkeys(c.flag for c in each.checks if _counts(c)))
        if isinstance(each, Report)
        else [_NOT_ANALYSED]
        for subject, each in observers.items()
    }
    estimates = directions.checked([fit for each in reports.values() for fit in each.estimates])
    opposed = {str(fit.observer): fit.left_out for fit in estimates if fit.left_out}
    for subject in opposed:
        flags[subject].append(_OPPOSITE)

    def flags_of(fit: Estimates) -> list[str]:
        """An observer's flags count against all their fits, but a fit's only against itself."""
        shared = [flag for flag in flags[str(fit.observer)] if flag not in (POOR_FIT, _OPPOSITE)]
        return [*shared, _OPPOSITE] if fit.left_out else shared

    found = findings.findings(
        estimates, lambda fit: flags_of(fit) or fit.failed, listed_settings(sessions), reference
    )
    checks = [*_checks(observers, flags), *_left_out(sessions)]
    main = [fit for fit in estimates if not fit.supporting]
    methods = methods_text(sessions, trials, main, findings.methods(found))
    fits = [fit for report in reports.values() for fit in report.results["results"]]
    means = [mean.to_dict() for each in found for mean in each.means]
    results = results_of(sessions, checks, methods, fits, found) | {"flags": flags, "means": means}
    write_json(folder / "results.json", results)
    files = write_tidy(folder, estimates)
    write_means(folder / "means.csv", means)
    who, measured = provenance.session_table(sessions), provenance.measured_tables(sessions)
    write_csv(folder / "sessions.csv", who.header, who.rows)
    files += [*["means.csv"] * bool(means), *write_effects(folder, results), "sessions.csv"]

    figures = Figures(folder / "figures", [figure_format] if figure_format else [])
    sections = [
        Section(
            each.family.title,
            _variants(each, sessions, trials),
            pictures=[figures.picture(chart) for chart in each.charts()],
            tables=[
                *each.effects(),
                *estimate_tables(each.family, "Each observer", flags_of),
                *([all_means(each.family, each.means)] if len(each.family.observers) > 1 else []),
            ],
        )
        for each in found
    ]
    links = [(f"sub-{s}", r.path.relative_to(folder).as_posix()) for s, r in reports.items()]
    page = Page(
        f"Group report: {counted(len(observers), 'observer')}",
        subtitle(sessions),
        [*mode_notices(sessions), *notices],
        answers_of(found, {}),
        checks,
        [
            *sections,
            Section(
                "Observers", tables=[_concerns(observers, opposed), who, *measured], links=links
            ),
            methods_section(methods, [*files, "results.json"]),
        ],
    )
    return Report(page.write(folder / "report.html"), str(page), checks, results, estimates)


def _counts(check: SessionCheck) -> bool:
    """An observer who is too good or too weak for the levels has not failed a check."""
    return check.passed is False and check.flag != NOT_MEASURED


def _variants(
    found: findings.Findings, sessions: Sequence[Session], trials: pd.DataFrame
) -> list[str]:
    return [
        f"{condition.name}. {text}" if condition.name else text
        for condition in found.family.conditions
        for text in variant_description(sessions, trials, condition.fits[0].group)
    ]


def _checks(
    observers: Mapping[str, Report | str], flags: Mapping[str, list[str]]
) -> list[SessionCheck]:
    topics = {_NOT_ANALYSED: "Analysis"} if [_NOT_ANALYSED] in flags.values() else {}
    if any(_OPPOSITE in own for own in flags.values()):
        topics[_OPPOSITE] = "Group"
    measured = set()
    for report in observers.values():
        for check in report.checks if isinstance(report, Report) else []:
            topics[check.flag] = check.topic
            measured |= {check.flag} if check.passed is not None else set()
    checks = []
    if topics.pop(NOT_MEASURED, None):
        reports = ((s, r) for s, r in observers.items() if isinstance(r, Report))
        weak = [f"sub-{s}" for s, r in reports if any(c.flag == NOT_MEASURED for c in r.checks)]
        text = f"Not measured precisely, but in the means: {listing(weak, 12)}."
        checks.append(SessionCheck("Range", None, text, NOT_MEASURED, section="Observers"))
    for flag, topic in topics.items():
        if failed := [f"sub-{subject}" for subject, own in flags.items() if flag in own]:
            text = f"{flag.capitalize()}: {listing(failed, 12)}."
            checks.append(SessionCheck(topic, False, text, flag, section="Observers"))
        elif flag in measured:
            checks.append(SessionCheck(topic, True, "No observer is flagged.", flag))
        else:
            checks.append(SessionCheck(topic, None, "Nothing was measured.", flag))
    return checks


def _left_out(sessions: Sequence[Session]) -> list[SessionCheck]:
    """What lies in the data set and is not in the results, in words that say what to do."""
    checks = []
    if discarded := [f"{s.name} ({s.discarded})" for s in sessions if s.discarded is not None]:
        text = f"{counted(len(discarded), 'session')}: {listing(discarded, 12)}."
        checks.append(SessionCheck("Discarded", None, text, "discarded"))
    problems = [text for session in sessions for text in session.place.problems()]
    if len(problems) > _PROBLEMS_SHOWN:
        more = len(problems) - _PROBLEMS_SHOWN
        problems[_PROBLEMS_SHOWN:] = [f"`psybooth sessions` lists {more} more."]
    return checks + [SessionCheck("Folders", False, text, "misfiled") for text in problems]


def _concerns(observers: Mapping[str, Report | str], opposed: Mapping[str, str]) -> Table:
    rows = []
    for subject, each in observers.items():
        if isinstance(each, Report):
            rows += [[subject, c.flag, c.text] for c in each.checks if c.passed is False]
        else:
            rows.append([subject, _NOT_ANALYSED, each])
        if subject in opposed:
            rows.append([subject, _OPPOSITE, f"{opposed[subject].capitalize()}."])
    return Table("Flags", ["subject", "flag", "why"], rows)
