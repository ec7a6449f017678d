"""Can this session be trusted? Completeness, display, timing and response times."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..inference.result import many_lapses
from ..jobs import Fit, condition_title, group_name
from ..logs.format import DROPPED_FRAME, PRECISE, TOO_EARLY, TOO_SLOW, Sitting
from ..logs.pooling import NUMBERED, settings_of
from ..logs.sessions import Session, used
from ..logs.setup import setup_changes
from ..plotting import COLOURS
from ..results import Chart, Summary, Table
from ..tables.selection import counted, split
from ..tables.sheets import listing
from .answers import answer_checks
from .check import SessionCheck
from .parts import blocked_parts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LATE_S = 0.1
ANTICIPATION_S = 0.1
TOLERATED_SHARE = 0.05
"""Of trials that are spoiled, late, unanswered or answered too soon."""
HOW_RUN, TIMING, RESPONSE_TIMES = "How it was run", "Timing and exclusions", "Response times"
"""The titles of the sections to which checks link."""
FALSE_ALARMS = 0.02
"""How often a report may doubt any of its fits of a right model."""
POOR_FIT, NOT_MEASURED = "poor fit", "not measured"
FLIP_TIMERS = {
    "driver": "the graphics driver",
    "clock": "the computer's clock, after each swap",
    "copy": "their copying to the screen, which is inexact, and pictures may have torn",
}
MODE_NOTICES = {
    "pilot": "Pilot data: calibration and timing were not enforced. Not for publication.",
    "simulated": "Simulated data: a model observer gave these answers, not a person.",
}


def sittings(sessions: Sequence[Session]) -> list[tuple[Session, Sitting]]:
    """Each sitting once, although every log of a session lists it."""
    return [(session, sitting) for session in sessions for sitting in session.sittings]


def allowing_for_chance(summaries: Sequence[Summary]) -> list[Summary]:
    """Among many fits of a right model, some fail a test. Those that may be such are trusted."""
    # A simulated p cannot be smaller than this, so it must always count.
    least = max(FALSE_ALARMS / max(len(summaries), 1), 0.002)
    verdict = (
        "The test of this fit gives p = {:.2g}. Among this report's {} fits, such a p is expected "
        "by chance."
    )
    return [
        replace(each, trusted=True, verdict=verdict.format(each.misfit_p, len(summaries)))
        if not each.trusted and each.misfit_p is not None and each.misfit_p > least
        else each
        for each in summaries
    ]


def lapse_checks(fits: Sequence[Fit]) -> list[SessionCheck]:
    """A fit cannot tell a hard task from an inattentive observer, but whoever ran it may."""
    lapses = ((fit, each) for fit in fits if fit.result for each in fit.result.possible_lapses())
    if not (many := [(fit, lapse) for fit, lapse in lapses if many_lapses(lapse)]):
        return []
    text = (
        "Even the easiest trials are often answered wrongly. That may be the task's own limit, or "
        f"up to {max(lapse.value or 0 for _, lapse in many):.0%} of the answers may be random. The "
        "estimates allow for it."
    )
    return [SessionCheck("Easy trials", False, text, "errors on easy trials")]


def session_checks(
    sessions: Sequence[Session], trials: pd.DataFrame, running: bool
) -> list[SessionCheck]:
    of_people = [_display(sessions), _timing(sessions, trials), _responding(trials)]
    if any(session.mode == "simulated" for session in sessions):
        # A model observer neither sees the screen nor tires.
        of_people = [replace(check, passed=None) for check in of_people]
    checks = [
        *answer_checks(trials, sessions, running),
        _completeness(sessions, trials),
        _files(sessions),
        *_repeated_simulations(sessions),
        *of_people,
    ]
    changes = setup_changes([sitting for _, sitting in sittings(sessions)])
    return checks + [
        SessionCheck(topic, False, text, f"{topic.lower()} changed", section=HOW_RUN)
        for topic, text in changes.items()
    ]


def _completeness(sessions: Sequence[Session], trials: pd.DataFrame) -> SessionCheck:
    done, planned = sum(s.done for s in sessions), sum(s.planned for s in sessions)
    read = sum(bool(session.logs) for session in sessions)
    text = f"{done:,} of {counted(planned, 'trial')} in {counted(read, 'session')}."
    if outcome := precision_outcome(trials):
        text += f" {outcome.capitalize()}."
    if discarded := [f"{s.name} ({s.discarded})" for s in sessions if s.discarded is not None]:
        text += f" Discarded: {listing(discarded)}."
    open_ones = [s.name for s in sessions if not all(log.record["finished"] for log in s.logs)]
    if open_ones:
        text += f" Unfinished: {listing(open_ones)}. The results use the trials so far."
    return SessionCheck("Trials", not open_ones, text, "unfinished", section=HOW_RUN)


def precision_outcome(trials: pd.DataFrame) -> str:
    """Whether blocks with a `stop` reached its precision. Each blocked part stops alone."""
    if PRECISE not in trials:
        return ""
    reached = []
    for _, rows in trials.groupby(["subject", "session", "config_block"]):
        for own in blocked_parts(rows):
            if fitted := own[PRECISE].dropna().tolist():
                reached.append(any(fitted))
    if len(reached) == 1:
        return f"the precision that was asked for was {'reached' if reached[0] else 'not reached'}"
    cases = f"{sum(reached)} of {len(reached)} cases"
    return f"the precision that was asked for was reached in {cases}" if reached else ""


def _files(sessions: Sequence[Session]) -> SessionCheck:
    problems = [text for session in sessions for text in session.problems]
    versions: dict[str, set[str]] = {}
    for log in (log for session in sessions for log in session.logs):
        for name, digest in log.record["file_hashes"].items():
            versions.setdefault(name, set()).add(str(digest))
    if edited := [name for name, digests in versions.items() if len(digests) > 1]:
        problems.append(f"Stimulus files differ between sessions: {listing(edited)}.")
    text = " ".join(problems) or "The logs agree with their sidecars."
    return SessionCheck("Files", not problems, text, "damaged or changed files")


def _repeated_simulations(sessions: Sequence[Session]) -> list[SessionCheck]:
    """A person who gets the same trials twice answers afresh, but a model observer does not."""
    alike: dict[str, list[str]] = {}
    for session in sessions:
        if session.logs and session.mode == "simulated":
            record = session.logs[0].record
            alike.setdefault(repr((record["seed"], record["config"])), []).append(session.name)
    text = (
        "{} were simulated with the same config and seed, so they have the same answers. Pooling "
        "them makes the intervals too narrow. Discard all but one."
    )
    repeated = (names for names in alike.values() if len(names) > 1)
    return [
        SessionCheck("Trials", False, text.format(listing(each)), "same seed") for each in repeated
    ]


def _display(sessions: Sequence[Session]) -> SessionCheck:
    monitors = [sitting["monitor"] for _, sitting in sittings(sessions) if sitting["monitor"]]
    if not monitors:
        return SessionCheck("Display", None, "No window was opened.", "uncalibrated")
    started: dict[str, list[str]] = {}
    measured = {}
    for sitting in (sitting for _, sitting in sittings(sessions) if sitting["monitor"]):
        monitor = sitting["monitor"] or {}
        name = f"{monitor.get('name')}, {calibration(monitor)}"
        started.setdefault(name, []).append(sitting["started"])
        measured[name] = monitor.get("calibration")
    text = " ".join(f"{name}{_age_and_check(measured[name], started[name])}." for name in started)
    return SessionCheck(
        "Display",
        all(m.get("calibration") for m in monitors),
        text,
        "uncalibrated",
        section=HOW_RUN,
    )


def calibration(monitor: dict[str, Any]) -> str:
    measured = monitor.get("calibration")
    return f"calibrated on {str(measured.get('date'))[:10]}" if measured else "not calibrated"


def _age_and_check(measured: dict[str, Any] | None, started: Sequence[str]) -> str:
    if not measured:
        return ""
    made, last = (
        pd.to_datetime(d, errors="coerce") for d in (measured["date"][:10], max(started)[:10])
    )
    age = f" ({counted((last - made).days, 'day')} before the last sitting)" if made <= last else ""
    if not (check := measured.get("verification")):
        return f"{age}, and not verified on the screen"
    return (
        f"{age}, and verified on {check['date'][:10]} to within {check['worst_error']:.1%} of the "
        "luminance range"
    )


def _timing(sessions: Sequence[Session], trials: pd.DataFrame) -> SessionCheck:
    timed = trials.loc[trials["dropped_frames"].notna()]
    if timed.empty:
        return SessionCheck(
            "Timing", None, "No frames were shown, so none were timed.", "bad timing"
        )
    dropped = timed["dropped_frames"] > 0
    spoiled = int((timed["excluded_reason"] == DROPPED_FRAME).sum())
    kept = int((dropped & used(timed)).sum())
    late = int((timed["late_start"] > LATE_S).sum())
    text = f"{dropped.sum():,} of {counted(len(timed), 'trial')} had a dropped frame"
    text += f": {spoiled:,} were left out and {kept:,} are in the fits." if dropped.any() else "."
    recorded = (timed["mode"] == "recorded").to_numpy().all()
    if kept and recorded:
        text += " Those dropped it where it does not matter, as in fixation or a long adaptor."
    if late:
        text += f" {late:,} began over {LATE_S * 1000:.0f} ms late."
    sources = {sitting.get("display", {}).get("flip_times") for _, sitting in sittings(sessions)}
    if timers := [words for source, words in FLIP_TIMERS.items() if source in sources]:
        text += f" Frames were timed by {' and by '.join(timers)}."
    passed = max(spoiled if recorded else int(dropped.sum()), late) <= TOLERATED_SHARE * len(timed)
    return SessionCheck("Timing", passed, text, "bad timing", section=TIMING)


def _responding(trials: pd.DataFrame) -> SessionCheck:
    real = trials.loc[trials["practice"] == 0]
    times = real["response_time"].dropna()
    slow = int((real["excluded_reason"] == TOO_SLOW).sum())
    if times.empty and not slow:
        return SessionCheck("Responses", None, "No response times yet.", "odd responses")
    early = int((times < ANTICIPATION_S).sum())
    parts = [f"Median time {times.median():.2f} s"] * (not times.empty)
    parts += [f"{early:,} came within {ANTICIPATION_S * 1000:.0f} ms of onset"] * bool(early)
    parts += [f"{slow:,} missed the deadline"] * bool(slow)
    hasty = int((real["excluded_reason"] == TOO_EARLY).sum())
    parts += [f"{hasty:,} came before the target"] * bool(hasty)
    passed = max(early + hasty, slow) <= TOLERATED_SHARE * len(real)
    return SessionCheck(
        "Responses", passed, "; ".join(parts) + ".", "odd responses", section=RESPONSE_TIMES
    )


def _conditions(trials: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    parts = split(trials, {name: trials[name] for name in ("condition", "format", *NUMBERED)})
    named = [(key | {"condition": condition_title(settings_of(rows))}, rows) for key, rows in parts]
    return [(group_name({k: v for k, v in key.items() if v}), rows) for key, rows in named]


def trial_counts(trials: pd.DataFrame) -> Table:
    rows = []
    for name, part in _conditions(trials):
        reasons = part.loc[part["practice"] == 0, "excluded_reason"].value_counts()
        excluded = "; ".join(f"{count} {why}" for why, count in reasons.items()) or "0"
        counts = len(part), np.count_nonzero(part["practice"]), excluded, int(used(part).sum())
        rows.append([name, *map(str, counts)])
    return Table("Trials", ["condition", "logged", "practice", "excluded", "fitted"], rows)


def frame_timing(trials: pd.DataFrame) -> Table:
    def spread_ms(seconds: pd.Series) -> str:
        ms = seconds.dropna() * 1000
        return "" if ms.empty else f"{ms.median():.1f} ({ms.min():.1f} to {ms.max():.1f})"

    rows = [
        [
            name,
            f"{(part['dropped_frames'] > 0).sum()} of {len(part)}",
            f"{part['dropped_frames'].sum():.0f}",
            spread_ms(part.loc[used(part), "stimulus_duration"]),
            spread_ms(part.loc[used(part), "second_duration"]) if "second_duration" in part else "",
            str((part["late_start"] > LATE_S).sum()),
            spread_ms(part.loc[:, "late_start"]),
        ]
        for name, part in _conditions(trials.loc[trials["dropped_frames"].notna()])
    ]
    header = ["condition", "trials with a dropped frame", "frames dropped", "stimulus (ms)"]
    header += ["second stimulus (ms)", "late starts", "delay of start (ms)"]
    return Table("Measured timing: median (range); durations are of fitted trials", header, rows)


def response_times(trials: pd.DataFrame) -> tuple[Table, list[Chart]]:
    times = {
        name: part["response_time"].to_numpy()
        for name, part in _conditions(trials.loc[used(trials) & trials["response_time"].notna()])
    }
    rows = [
        [name, str(len(seconds)), *(f"{q:.2f}" for q in np.quantile(seconds, [0.05, 0.5, 0.95]))]
        for name, seconds in times.items()
    ]
    table = Table("Response times (s)", ["condition", "trials", "5%", "median", "95%"], rows)
    caption = "Each fitted trial's response time, with the median of each twentieth of the trials."
    chart = Chart("response-times", caption, partial(_draw_times, times), (7.0, 2.8))
    return table, [chart] * bool(times)


def _draw_times(times: dict[str, np.ndarray], figure: Figure) -> None:
    axes = figure.subplots()
    for i, (name, seconds) in enumerate(times.items()):
        colour, order = COLOURS[i % len(COLOURS)], np.arange(1, len(seconds) + 1)
        axes.plot(order, seconds, ".", color=colour, markersize=2.5, alpha=0.4)
        parts = np.array_split(np.c_[order, seconds], min(20, len(seconds)))
        axes.plot(*np.transpose([np.median(p, axis=0) for p in parts]), color=colour, label=name)
    # A pause of minutes in one trial must not flatten the rest.
    every = np.concatenate(list(times.values()))
    top = min(every.max() * 1.05, 2 * np.quantile(every, 0.98))
    if beyond := int((every > top).sum()):
        axes.set_title(f"{counted(beyond, 'slower response')} not shown", loc="right")
    axes.set(xlabel="Trial of the condition", ylabel="Response time (s)", ylim=(0, max(top, 0.1)))
    if 1 < len(times) <= len(COLOURS):
        figure.legend(loc="outside right upper")
