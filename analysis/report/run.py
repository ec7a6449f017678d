"""`analyse`: from sessions on disk to reports, results.json and tidy tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from ..effects.design import check_reference
from ..effects.families import families
from ..errors import InputError
from ..jobs import Track, reason, untracked
from ..logs.catalogue import as_filed, catalogue
from ..logs.factors import check_factors
from ..logs.format import DERIVATIVES, Mode
from ..logs.participants import usual_groups, with_participants
from ..logs.pooling import with_variants
from ..logs.sessions import Place, Session, all_trials, find_sessions, read_place
from ..options import Pairs
from ..processes import in_processes
from ..tables.choices import references
from .common import Report
from .files import write_json
from .fits import Depth
from .links import link_pages
from .observer import write_observer_report
from .provenance import versions
from .tidy import COLUMNS, rows_of

FIGURE_FORMATS = ("svg", "pdf", "png")
_WORTH_PROCESSES = 6
"""With fewer observers, starting the processes takes longer than they save."""
_LARGE_GROUP = 10
"""From so many observers, drawing would take most of the time, so their own reports are brief."""


@dataclass(frozen=True, repr=False)
class AnalysisRun:
    reports: Sequence[Report]
    """One for each data set and mode among the paths; nearly always one."""

    @property
    def path(self) -> Path:
        """The first report.html. Its results.json and CSV files are beside it."""
        return self.reports[0].path

    def to_dict(self) -> dict[str, Any]:
        """The first report's results.json."""
        return self.reports[0].results

    def tidy(self) -> pd.DataFrame:
        """Every estimate of every report, a row each."""
        rows = [row for report in self.reports for fit in report.estimates for row in rows_of(fit)]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=pd.Index(COLUMNS))

    def __repr__(self) -> str:
        return "\n\n".join(f"{report.text}\n\nReport: {report.path}" for report in self.reports)


@dataclass(frozen=True)
class _Asked:
    figure_format: str | None
    by: Sequence[str]
    reference: Mapping[str, str]


def analyse(
    paths: Iterable[Path | str] | Path | str,
    *,
    figure_format: str | None = None,
    output: Path | str | None = None,
    by: Iterable[str] | str = (),
    reference: Pairs = None,
    jobs: int = -1,
    track: Track = untracked,
) -> AnalysisRun:
    """Fit sessions, subjects or data sets, and write their reports. Logs are only ever read.

    Files go under the data set's derivatives/psybooth, or else under `output`. `figure_format`
    ("svg", "pdf" or "png") also saves each chart as a file. `by` names further factors: `session`,
    a logged column or one of participants.tsv. `reference` has the values with which the others are
    compared. Observers are spread over `jobs` processes, by default one for each core.
    """
    if figure_format not in (None, *FIGURE_FORMATS):
        raise InputError(f"figures can be {', '.join(FIGURE_FORMATS)}, not {figure_format!r}")
    given = [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]
    if not given:
        raise InputError("name a session, a subject or a data set")
    by = list(dict.fromkeys([by] if isinstance(by, str) else by))
    asked = _Asked(figure_format, by, references(reference))
    places = find_sessions(given)
    sessions = [read_place(place) for place in track(places, len(places), "Reading")]
    roots = list(dict.fromkeys(place.root for place in places))
    if output is not None and len(roots) > 1:
        raise InputError(f"{len(roots)} data sets cannot share one output folder; name one of them")
    reports, damage = [], []
    for root in roots:
        here = [pair for pair in zip(places, sessions, strict=True) if pair[0].root == root]
        if not any(session.logs for _, session in here):
            damage += [session.why_unused for _, session in here]
            continue
        top = root / DERIVATIVES if output is None else Path(output)
        scope = _scope([place for place, _ in here], [as_filed(path) for path in given])
        own = [session for _, session in here]
        reports += _data_set(own, top, scope, damage, asked, jobs, track)
    if not reports:
        raise InputError("\n".join(damage))
    return AnalysisRun(reports)


def _scope(places: Sequence[Place], given: Sequence[Path]) -> Path | None:
    """The folder of a report on one subject or one session; `None` for a whole data set."""
    first = places[0]
    copied_out = first.tables[0].parent == first.root
    if len({place.subject for place in places}) > 1:
        return None
    if not copied_out and any(first.root.is_relative_to(path) for path in given):
        return None
    folder = Path(f"sub-{first.subject}")
    if len(places) > 1 or first.root / folder in given:
        return folder
    return folder / f"ses-{first.label}"


def _data_set(
    sessions: Sequence[Session],
    top: Path,
    scope: Path | None,
    notices: Sequence[str],
    asked: _Asked,
    jobs: int,
    track: Track,
) -> Iterator[Report]:
    """A report for each mode. The most serious one has the usual place, the others a folder."""
    if not (top / "dataset_description.json").exists():
        made_by = [{"Name": "psybooth", "Version": versions()["psybooth"]}]
        description = {"Name": "psybooth results", "BIDSVersion": "1.10.0"}
        write_json(
            top / "dataset_description.json",
            description | {"DatasetType": "derivative", "GeneratedBy": made_by},
        )
    modes = [mode for mode in get_args(Mode) if any(s.mode == mode for s in sessions)]
    known, root = [session.place for session in sessions], sessions[0].place.root
    # The folder of a table that was copied out may hold anything.
    known += catalogue(root.glob("sub-*/")) if (root / "dataset_description.json").exists() else []
    counted = {place.id: place for place in known if place.counts}.values()
    for mode in modes:
        folder, notes = top / (scope or ""), list(notices)
        if mode == modes[0]:
            notes += [f"The {m} sessions are left out; see {m}/report.html." for m in modes[1:]]
        else:
            folder /= mode
        own = [session for session in sessions if (session.mode or modes[0]) == mode]
        trials = with_variants(all_trials(own))
        trials = with_participants(trials, root, asked.by, notes)
        by = list(dict.fromkeys([*asked.by, *usual_groups(trials, notes)]))
        notes += check_factors(trials, by)
        if scope:
            report = write_observer_report(
                own, trials, folder, notices=notes, track=track, **vars(asked)
            )
        else:
            from .group import write_group_report

            observers = _observers(own, trials, folder, replace(asked, by=by), jobs, track)
            wanted = asked.figure_format, notes, asked.reference
            report = write_group_report(own, trials, observers, folder, *wanted)
        check_reference(families(report.estimates), asked.reference)
        yield report
        places = [place for place in counted if place.record and place.record["mode"] == mode]
        link_pages(top, places, "" if mode == modes[0] else mode)


def _observers(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    top: Path,
    asked: _Asked,
    jobs: int,
    track: Track,
) -> dict[str, Report | str]:
    by_subject = {subject: list(own) for subject, own in groupby(sessions, lambda s: s.subject)}
    # Someone whose sessions were all discarded is no longer an observer.
    by_subject = {k: own for k, own in by_subject.items() if any(s.discarded is None for s in own)}
    depth = "full" if len(by_subject) < _LARGE_GROUP else "brief"
    rows = trials.groupby("subject").indices
    work = [
        partial(_observer, own, trials.iloc[rows.get(subject, [])], top, asked, depth)
        for subject, own in by_subject.items()
    ]
    done = in_processes(work, jobs) if len(work) >= _WORTH_PROCESSES else (task() for task in work)
    return dict(zip(by_subject, track(done, len(work), "Observers"), strict=True))


def _observer(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    top: Path,
    asked: _Asked,
    depth: Depth,
) -> Report | str:
    """One observer's report, or why there is none: nothing here may stop the others'."""
    if not any(session.logs for session in sessions):
        return " ".join(session.why_unused for session in sessions)
    try:
        folder = top / f"sub-{sessions[0].subject}"
        return write_observer_report(
            sessions,
            trials,
            folder,
            notices=[],
            track=untracked,
            depth=depth,
            **vars(asked),
        )
    except Exception as error:
        return reason(error)
