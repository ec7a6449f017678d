"""The report on one observer: one session, or several pooled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..effects import findings
from ..effects.charts import own_charts
from ..effects.families import Estimates
from ..jobs import Fit, Job, Track, group_name, reason, untracked
from ..logs.sessions import Session, definition, listed_settings
from ..results import LEVEL, Chart, Summary, Table, quantity_tables
from . import provenance, quality
from .check import SessionCheck
from .common import Report, answers_of, methods_section, mode_notices, results_of, subtitle
from .consistency import DIFFER, consistency_checks
from .files import write_json
from .fits import Depth, observer_fits
from .methods_text.text import MethodsText, methods_text, variant_description
from .page import Figures, Page, Section
from .quality import HOW_RUN, NOT_MEASURED, POOR_FIT, RESPONSE_TIMES, TIMING
from .tidy import write_effects, write_tidy

_BRIEF = " · a short report; analyse this observer's own folder for every chart"
_COMPARED = "Conditions compared"
_VERDICTS_SHOWN = 3
"""Beyond so many fits, those that passed share one line of the checks."""


@dataclass(frozen=True)
class _Described:
    """A fit with all that is said of it."""

    fit: Fit
    title: str
    summary: Summary
    charts: Sequence[Chart]
    results: dict[str, Any]
    estimates: Estimates

    @property
    def warnings(self) -> list[str]:
        return [text for text in self.results["warnings"] if text != self.summary.verdict]


@dataclass(frozen=True)
class _Observer:
    sessions: Sequence[Session]
    trials: pd.DataFrame
    fits: Sequence[_Described]
    checks: Sequence[SessionCheck]
    found: Sequence[findings.Findings]
    methods: MethodsText
    depth: Depth


def write_observer_report(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    folder: Path,
    *,
    figure_format: str | None,
    notices: Sequence[str],
    track: Track,
    depth: Depth = "full",
    by: Sequence[str] = (),
    reference: Mapping[str, str] | None = None,
) -> Report:
    observer = _examine(sessions, trials, track, depth, by, reference)
    estimates = [each.estimates for each in observer.fits]
    fits = [each.results for each in observer.fits]
    results = results_of(sessions, observer.checks, observer.methods, fits, observer.found)
    # The numbers are safe on disk before anything is drawn.
    write_json(folder / "results.json", results)
    files = write_tidy(folder, estimates)
    files += write_effects(folder, results)

    figures = Figures(folder / "figures", [figure_format] if figure_format else [])
    page = _page(observer, figures, notices, [*files, "results.json"], track)
    return Report(page.write(folder / "report.html"), str(page), page.checks, results, estimates)


def observer_page(sessions: Sequence[Session], trials: pd.DataFrame) -> Page:
    """The page of a session that may still be running. No file is written."""
    finished = all(log.record["finished"] for session in sessions for log in session.logs)
    observer = _examine(sessions, trials, untracked, "full" if finished else "quick")
    return _page(observer, Figures(Path()), [], [], untracked)


def _examine(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    track: Track,
    depth: Depth,
    by: Sequence[str] = (),
    reference: Mapping[str, str] | None = None,
) -> _Observer:
    conditions = [c for s in sessions for log in s.logs for c in log.record["conditions"].values()]
    presentations = {definition(c)[2]: c["presentation"] for c in conditions}
    written = [name for s in sessions for log in s.logs for name in log.record["conditions"]]
    fits = observer_fits(trials, presentations, written, track, depth, by)
    described = _allowing_for_chance(list(map(_describe, fits, _titles(fits))))
    main = [each for each in described if not (each.fit.job.supporting or each.fit.job.asked)]
    # A running session is looked at again and again, which this test does not allow for.
    alike = [] if depth == "quick" else consistency_checks([each.fit for each in main])
    # Quick fits are not tested, so they can fail but cannot pass.
    of_fits = [check for check in _fit_checks(main) if depth != "quick" or not check.passed]
    of_fits += _measure_checks([each for each in described if each.fit.job.asked])
    of_fits += quality.lapse_checks([each.fit for each in main])
    checks = [*of_fits, *alike, *quality.session_checks(sessions, trials, depth == "quick")]
    described = _with_doubts(described, [check for check in checks if check.passed is False])
    estimates = [each.estimates for each in described if not each.fit.job.supporting]
    found = findings.findings(estimates, listed=listed_settings(sessions), reference=reference)
    methods = methods_text(sessions, trials, estimates, findings.methods(found))
    return _Observer(sessions, trials, described, checks, found, methods, depth)


def _titles(fits: Sequence[Fit]) -> list[str]:
    """Each fit's shortest title that no other fit shares."""

    def titles(fit: Fit) -> Iterator[str]:
        detection = ["standard"] if fit.job.group.get("standard") is None else []
        for without in ([*detection, "format"], ["format"], []):
            left_out = ["subject", "mode", *without]
            labels = {k: v for k, v in fit.job.labels.items() if k not in left_out}
            yield f"{fit.job.kind.title}: {group_name(labels)}"
        logged = {k: v for k, v in fit.job.group.items() if k not in ("subject", "mode")}
        yield f"{fit.job.kind.title}: {group_name(logged)}"

    choices = [list(dict.fromkeys(titles(fit))) for fit in fits]
    counts = Counter(title for own in choices for title in own)
    return [next((title for title in own if counts[title] == 1), own[-1]) for own in choices]


def _describe(fit: Fit, title: str) -> _Described:
    if fit.result:
        try:
            summary = fit.result.summary()
            estimates = Estimates.of(fit, "subject", summary)
            charts = [] if fit.job.supporting or fit.job.asked else fit.result.charts()
            return _Described(fit, title, summary, charts, fit.to_dict(), estimates)
        except Exception as error:
            fit = Fit(fit.job, None, reason(error))
    summary = Summary(title, "", f"Not fitted: {fit.error}.", False, [], "")
    return _Described(fit, title, summary, [], fit.to_dict(), Estimates.of(fit, "subject"))


def _allowing_for_chance(fits: list[_Described]) -> list[_Described]:
    jobs = [each.fit.job for each in fits]
    judged = [at for at, job in enumerate(jobs) if not (job.supporting or job.kind.comparison)]
    summaries = quality.allowing_for_chance([fits[at].summary for at in judged])
    for at, summary in zip(judged, summaries, strict=True):
        estimates = replace(fits[at].estimates, trusted=summary.trusted)
        fits[at] = replace(fits[at], summary=summary, estimates=estimates)
    return fits


def _with_doubts(fits: Sequence[_Described], concerns: Sequence[SessionCheck]) -> list[_Described]:
    """A result is in doubt if its answers are, or if it compares a fit that is."""
    named = {name for c in concerns if c.flag != DIFFER for name in c.conditions}
    unsteady = {name for c in concerns if c.flag == DIFFER for name in c.conditions}
    everything = any(check.unusable and not check.conditions for check in concerns)
    poor = [f.fit.job.pool for f in fits if not (f.summary.trusted or f.fit.job.supporting)]

    def judged(job: Job, estimates: Estimates) -> Estimates:
        own = {pool.group["condition"] for pool in job.sources}
        if everything or own & named or (job.kind.comparison and set(job.sources) & set(poor)):
            return replace(estimates, trusted=False, fault="other")
        if own & unsteady and "session" not in job.group and estimates.trusted:
            return replace(estimates, trusted=False, fault="unsteady")
        return estimates

    return [replace(each, estimates=judged(each.fit.job, each.estimates)) for each in fits]


def _fit_checks(main: Sequence[_Described]) -> list[SessionCheck]:
    fits = [each for each in main if not each.fit.job.kind.comparison or each.fit.error]
    shown = [each for each in fits if len(fits) <= _VERDICTS_SHOWN or not each.summary.trusted]
    checks = []
    for each in shown:
        verdict = each.summary.verdict
        if not each.summary.trusted:
            new = (w for w in each.warnings[:1] if w.split(": ", 1)[-1] not in verdict)
            verdict = " ".join([verdict, *new])
        text = verdict if len(fits) == 1 else f"{each.title}. {verdict}"
        flag = NOT_MEASURED if each.estimates.fault == "weak" else POOR_FIT
        flag = POOR_FIT if each.summary.trusted else flag
        passed = None if flag == NOT_MEASURED and _beside_measures(each) else each.summary.trusted
        checks.append(SessionCheck("Fit", passed, text, flag, section=each.title))
    if rest := len(fits) - len(shown):
        which = f"the other {rest}" if shown else f"the {rest}"
        checks.append(SessionCheck("Fit", True, f"None of {which} fits is in doubt.", POOR_FIT))
    return checks


def _beside_measures(each: _Described) -> bool:
    """Whether it only gives the accuracy of a task that `analyse:` measures. A study of response
    times is meant to be near the ceiling."""
    pool, main = each.fit.job.pool, (q for q in each.estimates.quantities if q.main)
    return bool(pool and pool.measures_columns) and all(q.kind.unit != LEVEL for q in main)


def _measure_checks(asked: Sequence[_Described]) -> list[SessionCheck]:
    errors = {each.fit.job.kind.title: each.fit.error for each in asked if each.fit.error}
    return [
        SessionCheck("Fit", False, f"{title}: {why}.", POOR_FIT) for title, why in errors.items()
    ]


def _page(
    observer: _Observer,
    figures: Figures,
    notices: Sequence[str],
    files: Sequence[str],
    track: Track,
) -> Page:
    sessions = observer.sessions
    conditions = (condition for each in observer.found for condition in each.family.conditions)
    ordered = (fit for condition in conditions for fit in condition.fits)
    main = [
        each for fit in ordered for each in observer.fits if each.estimates.origin is fit.origin
    ]
    asked = [each for each in main if each.fit.job.asked]
    main = [each for each in main if not each.fit.job.asked]
    drawn = [
        (each, _section(each, observer, figures)) for each in track(main, len(main), "Drawing")
    ]
    sections = [
        *_measures(observer.found, asked, figures),
        *(section for each, section in drawn if each.fit.job.spans_conditions),
        *_together(observer.found, main, figures),
        *(section for each, section in drawn if not each.fit.job.spans_conditions),
        *_supporting([each for each in observer.fits if each.fit.job.supporting]),
        *_conduct(observer, figures),
        methods_section(observer.methods, files),
    ]
    verdicts = {each.fit.job.kind: each for each in main if each.fit.job.kind.comparison}
    findings_of_comparisons = {
        kind.name: [each.summary.verdict, *each.warnings[:1]]
        for kind, each in verdicts.items()
        if sum(other.fit.job.kind == kind for other in main) == 1
    }
    return Page(
        sessions[0].name if len(sessions) == 1 else f"sub-{sessions[0].subject}",
        subtitle(sessions) + (_BRIEF if observer.depth == "brief" else ""),
        [*mode_notices(sessions), *notices],
        answers_of(observer.found, findings_of_comparisons),
        observer.checks,
        sections,
    )


def _section(each: _Described, observer: _Observer, figures: Figures) -> Section:
    job, warnings = each.fit.job, each.warnings
    if each.summary.trusted and not each.estimates.trusted:
        warnings = ["These results are doubtful: see the concerns at the top.", *warnings]
    about = variant_description(observer.sessions, observer.trials, job.group)
    name = group_name(
        {k: v for k, v in job.group.items() if k not in ("subject", "mode", "format")}
    )
    every = observer.depth == "full" or figures.formats or not each.estimates.trusted
    charts = each.charts if every else each.charts[:1]
    pictures = [figures.picture(chart, job.kind.name, name) for chart in charts]
    paragraphs = [each.summary.verdict, *about]
    if not each.summary.trusted:
        paragraphs, warnings = about, [f"Doubtful. {each.summary.verdict}", *warnings]
    return Section(each.title, paragraphs, warnings, pictures, each.summary.tables)


def _together(
    found: Sequence[findings.Findings], main: Sequence[_Described], figures: Figures
) -> list[Section]:
    """A section for each experiment."""
    parts: dict[str, tuple[list[Chart], list[Table]]] = {}
    for each in found:
        if len(each.family.fits) > 1 and not each.family.asked:
            origins = {fit.origin for fit in each.family.fits}
            fits = [one.fit for one in main if one.estimates.origin in origins]
            title = ": ".join(filter(None, [_COMPARED, group_name(each.family.experiment)]))
            charts, tables = parts.setdefault(title, ([], []))
            charts += [*each.charts(), *own_charts(fits)]
            tables += each.effects()
    return [
        Section(title, [], [], [figures.picture(chart) for chart in charts], tables)
        for title, (charts, tables) in parts.items()
        if charts or tables
    ]


def _measures(
    found: Sequence[findings.Findings], asked: Sequence[_Described], figures: Figures
) -> list[Section]:
    """A section for each result of `analyse:`."""
    sections = []
    for each in (each for each in found if each.family.asked):
        verdicts = {one.estimates.origin: one.summary.verdict for one in asked}
        rows = [
            [each.family.in_words(c.naming, everything=False), verdicts[fit.origin]]
            for c in each.family.conditions
            for fit in c.fits
        ]
        tables = [*each.effects(), Table("Each condition", ["condition", "remarks"], rows)]
        pictures = [figures.picture(chart) for chart in each.charts()]
        sections.append(Section(each.family.title, pictures=pictures, tables=tables))
    return sections


def _supporting(fits: Sequence[_Described]) -> list[Section]:
    parts = []
    for each in fits:
        rows = [({}, q, "") for q in each.estimates.quantities if q.main]
        tables = quantity_tables("", rows, each.estimates.axis_label)
        parts.append(Section(each.title, [each.summary.verdict], tables=tables))
    about = "These fits apply other models to the same trials. Use them only as checks."
    return [Section("Supporting fits", [about], parts=parts, folded=True)] if parts else []


def _conduct(observer: _Observer, figures: Figures) -> list[Section]:
    sessions, trials = observer.sessions, observer.trials
    times, charts = quality.response_times(trials)
    concern = any(c.passed is False and c.section == RESPONSE_TIMES for c in observer.checks)
    charts = charts if observer.depth == "full" or figures.formats or concern else []
    timing = quality.frame_timing(trials)
    untimed = [] if timing.rows else ["No window was opened, so no frame was timed."]
    record = [provenance.session_table(sessions), provenance.sitting_table(sessions)]
    record += provenance.measured_tables(sessions)
    return [
        Section(RESPONSE_TIMES, pictures=[figures.picture(c) for c in charts], tables=[times]),
        Section(TIMING, untimed, tables=[timing, quality.trial_counts(trials)]),
        Section(HOW_RUN, tables=record),
    ]
