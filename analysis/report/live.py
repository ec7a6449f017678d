"""The report on a session that is still running."""

from __future__ import annotations

import time
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..drawing import log_axis
from ..errors import InputError
from ..logs.catalogue import Place, catalogue
from ..logs.pooling import with_variants
from ..logs.sessions import Session, all_trials, read_place, used
from ..results import Chart, Table
from .check import SessionCheck
from .observer import observer_page
from .page import Figures, Live, Page, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SILENT_AFTER_MIN = 5
_AT_THE_END = {"Fit", "Responses"}
"""Checks that an attentive observer would fail now and then, were they judged after every trial."""
_MOST_TRACKS_DRAWN = 24


class Follower:
    """The session under a path that was last written to, from one look to the next."""

    def __init__(self, path: Path, skip_finished: bool) -> None:
        """With `skip_finished`, it waits if the last session was finished before it began."""
        self._path, self._skip_finished = path, skip_finished
        self._skipped: str | None = None
        self._files: tuple | None = None
        self._view: tuple[Session, Page, Table] | None = None
        self._waiting: str | None = None
        self._state = f"Looking for a session in {path}."

    @property
    def finished(self) -> bool:
        return bool(not self._waiting and self._view and self._view[0].status == "finished")

    def look(self) -> None:
        """Read what is new. An error says why there is no session to show."""
        if not self._path.exists():
            raise InputError(f"there is no folder {self._path.absolute()}; `run` makes it")
        if (place := latest(self._path)) is None:
            raise InputError(f"there is no session in {self._path} yet")
        files = place.id, last_written(place), [table.stat().st_size for table in place.tables]
        if self._view is None or files != self._files:
            if not (session := read_place(place)).logs:
                raise InputError(session.why_unused)
            # Started before `run`, it must not end on the last observer's session.
            if session.status == "finished" and not place.named_alone:
                self._skipped = place.id if self._skip_finished else self._skipped
                if place.id == self._skipped:
                    raise InputError(f"{place.path} is finished, and no other has begun")
            self._files, self._view = files, (session, *live_page(session))
        self._state, self._waiting, self._skip_finished = progress(self._view[0]), None, False

    def wait(self, error: Exception) -> None:
        self._waiting, self._skip_finished = f"Waiting: {error}", False

    def page(self, refresh_s: int | None) -> Page:
        """With no `refresh_s`, it is the last page that will be written."""
        page, state = self._view[1] if self._view else Page("psybooth watch"), self._state
        if self._waiting or not (refresh_s or self.finished):
            state = f"{self._waiting}." if refresh_s else "psybooth watch has ended."
            if self._view:
                done = f"{self._view[0].done} of {self._view[0].planned} trials"
                state += f" This is the session as it was last seen, after {done}."
        return replace(page, live=Live(state, datetime.now(), refresh_s))

    def text(self) -> str:
        """For a terminal."""
        if self._waiting or not self._view:
            return self._waiting or self._state
        _, page, tracks = self._view
        passed = [[check.topic, check.text] for check in page.checks if check.passed]
        more = tracks, Table("Checks passed", ["check", "finding"], passed)
        answers = [*page.answers, *(table for table in more if table.rows)]
        return str(replace(page, notices=[self._state, *page.notices], answers=answers))


def latest(path: Path) -> Place | None:
    """The session under `path` that was last written to."""
    return max(
        (place for place in catalogue([path]) if place.counts), key=last_written, default=None
    )


def last_written(place: Place) -> float:
    files = [table.with_suffix(suffix) for table in place.tables for suffix in (".tsv", ".json")]
    return max((file.stat().st_mtime for file in files if file.exists()), default=0)


def progress(session: Session) -> str:
    text = f"{session.done} of {session.planned} trials"
    if session.status == "finished":
        return f"Finished: {text}."
    if outcome := session.sittings[-1]["outcome"]:
        return f"Not running ({outcome}): {text}."
    # The breaks so far count, since there will be more.
    rows = pd.concat([log.trials[["sitting", "onset"]] for log in session.logs])
    onsets = rows.loc[rows["sitting"] == session.sittings[-1]["number"], "onset"].to_numpy(float)
    if len(onsets) >= 5:
        minutes = np.ptp(onsets) / (len(onsets) - 1) * (session.planned - session.done) / 60
        text += f", about {max(minutes, 1):.0f} min left"
    if (silent_min := (time.time() - last_written(session.place)) / 60) >= SILENT_AFTER_MIN:
        text += f". Nothing has been logged for {silent_min:.0f} min"
    return f"Running: {text}."


def live_page(session: Session) -> tuple[Page, Table]:
    """The page, and its table of adaptive tracks."""
    trials = with_variants(all_trials([session]))
    page = observer_page([session], trials)
    if session.status != "finished":
        checks = [_provisional(check) for check in page.checks if check.topic != "Trials"]
        page = replace(page, checks=checks)
    tracked = trials.loc[used(trials)].reindex(columns=trials.columns.union(["track", "level"]))
    tracks = {
        f"{condition}, {track}": rows
        for (condition, track), rows in tracked.groupby(["condition", "track"])
    }
    rows = [
        [name, str(len(own)), ", ".join(f"{level:.3g}" for level in own["level"].iloc[-5:])]
        for name, own in tracks.items()
    ]
    table = Table("Tracks so far", ["track", "trials", "last levels"], rows)
    if tracks:
        drawn = dict(list(tracks.items())[:_MOST_TRACKS_DRAWN])
        caption = "Each trial's level. Open symbols are answers that were not correct."
        size = 7.0, 0.4 + 1.7 * -(-len(drawn) // 2)
        picture = Figures(Path()).picture(Chart("tracks", caption, partial(_draw, drawn), size))
        section = Section("Adaptive tracks", pictures=[picture], tables=[table])
        page = replace(page, sections=[section, *page.sections])
    return page, table


def _provisional(check: SessionCheck) -> SessionCheck:
    if check.topic not in _AT_THE_END:
        return check
    return replace(check, passed=None, text=f"Judged at the end. So far: {check.text}")


def _draw(tracks: dict[str, pd.DataFrame], figure: Figure) -> None:
    columns = min(len(tracks), 2)
    for index, (name, rows) in enumerate(tracks.items(), 1):
        axes = figure.add_subplot(-(-len(tracks) // columns), columns, index)
        order, levels = np.arange(len(rows)) + 1, rows["level"].to_numpy(float)
        wrong = (rows["correct"] != 1).to_numpy() & rows["correct"].notna().to_numpy().any()
        (line,) = axes.plot(order, levels, ".-", linewidth=0.8)
        axes.plot(order[wrong], levels[wrong], "o", color=line.get_color(), mfc="white", ms=4)
        axes.set_title(name, loc="left")
        axes.set(xlabel="Trial of the track", ylabel=rows["axis"].iloc[0])
        axes.locator_params(axis="x", integer=True)
        if rows["axis_scale"].iloc[0] == "log10" and levels.min() > 0:
            log_axis(axes, "y")
