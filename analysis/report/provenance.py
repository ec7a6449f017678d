"""How the sessions were run: as tables, and as a methods paragraph for a paper."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import pandas as pd

from ..effects.families import Estimates
from ..logs.pooling import exclusions
from ..logs.sessions import DEFINITION, Session, definition, used
from ..results import Table
from ..tables.selection import counted, natural
from .quality import calibration, sittings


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


def _apparatus(sessions: Sequence[Session]) -> list[str]:
    """Sentences on who answered, on which display, with which software."""
    every = [sitting for _, sitting in sittings(sessions)]
    sentences = []
    modes = {session.mode for session in sessions}
    if "simulated" in modes:
        sentences.append("The responses were simulated with a model observer.")
    if "pilot" in modes:
        sentences.append("These are pilot data.")
    sentences += [_display(sitting["monitor"]) for sitting in every if sitting["monitor"]]
    sentences += [f"Viewing eye: {sitting['eye']}." for sitting in every if sitting["eye"]]
    sentences += [f"The experiment ran on {_software(s['software'])}." for s in every]
    return sentences


def _display(monitor: dict[str, Any]) -> str:
    width_px, height_px, width_mm, height_mm, hz, distance = (
        f"{value:.5g}" if isinstance(value := monitor.get(key), int | float) else "?"
        for key in ("width_px", "height_px", "width_mm", "height_mm", "refresh_hz", "distance_mm")
    )
    return (
        f"Stimuli were shown on a {width_mm} × {height_mm} mm display ({width_px} × {height_px}"
        f" pixels, {hz} Hz) viewed from {distance} mm, whose luminance was {calibration(monitor)}."
    )


def _software(software: dict[str, str]) -> str:
    main = {k: v for k, v in software.items() if k.lower() in ("psybooth", "psychopy")}
    names = {"psychopy": "PsychoPy"}
    return " with ".join(f"{names.get(name, name)} {number}" for name, number in main.items())


def _descriptions(sessions: Sequence[Session], trials: pd.DataFrame) -> list[str]:
    """Of each condition that has a trial among these."""
    shown = set(trials[["subject", "session", "condition", *DEFINITION]].itertuples(False, None))
    return [
        condition["description"]
        for session in sessions
        for log in session.logs
        for name, condition in log.record["conditions"].items()
        if (session.subject, session.label, name, *definition(condition)) in shown
    ]


def variant_description(
    sessions: Sequence[Session], trials: pd.DataFrame, group: dict[str, Any]
) -> list[str]:
    """What a condition was, where others of its name were run with other settings."""
    if "variant" not in group:
        return []
    rows = trials.loc[
        (
            trials[["condition", "format", "variant"]]
            == [group[k] for k in ("condition", "format", "variant")]
        ).all(axis=1)
    ]
    lead = "Conditions of this name were run with different settings, and are not pooled. Here: "
    return [lead + text for text in _descriptions(sessions, rows)[:1]]


def _merged(texts: Sequence[str], most: int) -> list[str]:
    """Make one of texts that differ in at most so many numbers, or in numbers that are fully
    crossed, as in "2 or 4 cycles/deg"."""
    alike: dict[tuple[str, ...], list[list[str]]] = {}
    for text in dict.fromkeys(texts):
        parts = re.split(r"((?<![\w.])-?[0-9]+(?:[.,][0-9]+)*)", text)
        alike.setdefault(tuple(parts[::2]), []).append(parts)
    merged = []
    for family in alike.values():
        slots = [
            sorted(set(slot), key=lambda text: natural(text.replace(",", "")))
            for slot in zip(*family, strict=True)
        ]
        crossed = math.prod(map(len, slots)) == len(family)
        if sum(len(slot) > 1 for slot in slots) > most and not crossed:
            merged += map("".join, family)
        else:
            merged.append("".join(map(_either, slots)))
    return merged


def _either(values: Sequence[str]) -> str:
    if len(values) > 8:
        return f"{values[0]} to {values[-1]}"
    return " or ".join(filter(None, [", ".join(values[:-1]), values[-1]]))


def _sentences(texts: Iterable[str]) -> list[str]:
    return [sentence for text in texts for sentence in re.split(r"(?<=\.) (?=[A-Z])", text)]


def _measured_durations(sessions: Sequence[Session], trials: pd.DataFrame) -> list[str]:
    """What became of each nominal duration on the screen."""
    nominal = {
        definition(condition)[2]: condition["presentation"].get("stimulus_ms")
        for session in sessions
        for log in session.logs
        for condition in log.record["conditions"].values()
    }
    timed = trials.loc[used(trials) & trials["dropped_frames"].notna()]
    measured = (timed["stimulus_duration"] * 1000).groupby(timed["presentation_id"].map(nominal))
    return [
        f"Measured between flips, presentations of nominally {asked:g} ms lasted a median of "
        f"{ms.median():.1f} ms ({ms.min():.1f} to {ms.max():.1f})."
        for asked, ms in measured
    ]


def methods(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    fits: Sequence[Estimates],
    more: Sequence[str] = (),
) -> str:
    """A paragraph on what was run and how it was fitted, with nothing said twice."""
    read = [session for session in sessions if session.logs]
    left, observers = exclusions(trials), len({session.subject for session in read})
    size = (
        f"The analysis used {counted(int(used(trials).sum()), 'trial')} from"
        f" {counted(len(read), 'session')} of {counted(observers, 'observer')}"
        + (f", after leaving out {' and '.join(left)}." if left else "; none were left out.")
    )
    software = ", ".join(f"{name} {number}" for name, number in versions().items())
    shown = _sentences(_merged(_descriptions(read, trials), 1))
    texts = [*_apparatus(read), *shown, *_measured_durations(read, trials), size]
    how = _sentences(fit.methods for fit in fits)
    texts += [*_merged(how, 3), *more, f"Fits were made with {software}."]
    return " ".join(dict.fromkeys(filter(None, texts)))
