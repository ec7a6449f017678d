"""What the reports on an observer and on a group have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..effects.families import Estimates
from ..effects.findings import Findings, rows
from ..logs.sessions import Session
from ..results import Table, plain
from ..tables.selection import counted
from . import provenance
from .check import SessionCheck
from .methods_text.text import MethodsText
from .page import Section
from .quality import MODE_NOTICES

RESULTS_VERSION = 1


@dataclass(frozen=True)
class Report:
    """A report that has been written."""

    path: Path
    text: str
    """Its main results and its verdict, for a terminal."""
    checks: Sequence[SessionCheck]
    results: dict[str, Any] = field(repr=False)
    """What results.json holds."""
    estimates: Sequence[Estimates] = field(repr=False)


def mode_notices(sessions: Sequence[Session]) -> list[str]:
    return [text for mode, text in MODE_NOTICES.items() if any(s.mode == mode for s in sessions)]


def subtitle(sessions: Sequence[Session]) -> str:
    read = [session for session in sessions if session.logs]
    tasks = provenance.tasks_in_words(read)
    days = sorted({started[:10] for s in read if (started := s.to_dict()["started"])})
    when = " to ".join(dict.fromkeys(days[:1] + days[-1:]))
    return " · ".join(filter(None, [tasks, counted(len(read), "session"), when]))


def answers_of(found: Sequence[Findings], notes: Mapping[str, Sequence[str]]) -> list[Table]:
    """The tables at the top. `notes` are sentences to set under those of a kind of fit."""
    tables = []
    for each in found:
        if own := each.headline():
            more = notes.get(each.family.kind.name, ())
            tables += [*own[:-1], replace(own[-1], notes=[*own[-1].notes, *more])]
        tables += each.brief_effects()
    return tables


def methods_section(methods: MethodsText, files: Sequence[str]) -> Section:
    links = [Section("Files", links=[(name, name) for name in files])] if files else []
    parts = [Section(heading, [text]) for heading, text in methods.paragraphs]
    parts += [Section("References", methods.references)] if methods.references else []
    return Section("Methods", parts=parts + links)


def results_of(
    sessions: Sequence[Session],
    checks: Sequence[SessionCheck],
    methods: MethodsText,
    fits: list[dict[str, Any]],
    found: Sequence[Findings],
) -> dict[str, Any]:
    return {
        "results_version": RESULTS_VERSION,
        "software": provenance.versions(),
        "mode": next((session.mode for session in sessions if session.mode), None),
        "results": fits,
        **rows(found),
        "checks": [{"topic": c.topic, "passed": c.passed, "text": c.text} for c in checks],
        "warnings": [*mode_notices(sessions), *(c.text for c in checks if c.passed is False)],
        "sessions": plain(list(sessions)),
        "measured": provenance.measured_values(sessions),
        "methods": str(methods),
    }
