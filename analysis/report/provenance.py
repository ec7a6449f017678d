"""How the sessions were run, as tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from ..logs.sessions import Session
from ..results import Estimate, Table
from .quality import sittings


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("psybooth", "numpy", "scipy")}


def tasks_in_words(sessions: Iterable[Session]) -> str:
    conditions = [c for s in sessions for log in s.logs for c in log.record["conditions"].values()]
    tasks = (f"{c['axis']['name'].lower()} ({c['format']})" for c in conditions)
    return ", ".join(dict.fromkeys(tasks))


def session_table(sessions: Iterable[Session]) -> Table:
    rows = [
        [
            s["subject"],
            s["session"],
            s["mode"] or "",
            _minute(s["started"]),
            tasks_in_words([session]),
            f"{s['trials_done']} of {s['trials_planned']}" if s["tasks"] else "",
            s["status"],
        ]
        for session, s in ((session, session.to_dict()) for session in sessions)
    ]
    header = ["subject", "session", "mode", "started", "tasks", "trials", "status"]
    return Table("Sessions", header, rows)


def measured_values(sessions: Iterable[Session]) -> list[dict[str, Any]]:
    """Each estimate that a block followed, with the values that it gave."""
    return [
        {**each, "subject": session.subject, "session": session.label, "source": each["session"]}
        for session in sessions
        for log in session.logs
        for each in log.record.get("measured", ())
    ]


def measured_tables(sessions: Iterable[Session]) -> list[Table]:
    rows = [
        [
            each["subject"],
            each["session"],
            str(each["config_block"]),
            each["name"],
            f"not used: {each['unused']}"
            if each["unused"]
            else f"{Estimate.of(each['value'], *each['ci'])} in session {each['source']}",
            ", ".join(dict.fromkeys(f"{use['value']:.4g}" for use in each["values"])),
        ]
        for each in measured_values(sessions)
    ]
    header = ["subject", "session", "block", "measured", "estimate [95% interval]", "value used"]
    return [Table("Measured values", header, rows)] if rows else []


def sitting_table(sessions: Sequence[Session]) -> Table:
    rows = [
        [
            f"{session.label}.{sitting['number']}",
            str(session.logs[0].record["seed"]),
            _minute(sitting["started"]),
            _minute(sitting["ended"]),
            str(sitting["outcome"] or "killed, or still running"),
            str(sitting["monitor"].get("name")) if sitting["monitor"] else "no window",
            f"{hz:.2f}" if isinstance(hz := sitting["measured_refresh_hz"], int | float) else "",
            str(sitting["eye"] or ""),
            str(sitting["notes"] or ""),
        ]
        for session, sitting in sittings(sessions)
    ]
    header = ["sitting", "seed", "started", "ended", "outcome", "monitor", "measured Hz", "eye"]
    return Table("Sittings", [*header, "notes"], rows)


def _minute(moment: Any) -> str:
    return str(moment or "")[:16].replace("T", " ")
