"""The columns that a config adds to those of its task's log."""

from __future__ import annotations

from typing import Any

from ...analysis.logs.format import PRECISE, REACHED, Column
from ..tasks.block import Block
from .covering import covering_trials
from .trial import Trial
from .trial_list import LIST_ROW

SHOWN_ONSET, DELAY = "measured_onset_ms", "delay_ms"
_AFTER_PAUSE = Column(int, "1 if companions had their first_duration_ms on this trial.")
_LIST_ROW = Column(int, "The row of the list of trials, from 1.")
_ESTIMATE = Column(float, "The estimate that measured values follow; n/a if they had none.")
_OF_STOP = {
    PRECISE: Column(int, "1 if the block ended here; 0 if a fit here was not precise enough."),
    REACHED: Column(float, "The widest half of an interval in that fit, as levels are written."),
}


def later_columns(presentation: int) -> tuple[str, str]:
    """Those of its measured onset and duration, for the second and any later one."""
    if presentation == 2:
        return "second_onset", "second_duration"
    return f"onset_{presentation}", f"duration_{presentation}"


def setting_columns(blocks: list[Block]) -> dict[str, Column]:
    """The columns that the blocks of one log add to those of their task."""
    columns: dict[str, Column] = {}
    for block in blocks:
        columns |= block.own_columns() | (_OF_STOP if block.stop else {})
        columns |= {LIST_ROW: _LIST_ROW} if block.listed else {}
        columns |= dict.fromkeys(block.measured.by_column, _ESTIMATE)
        for question in block.questions[1:]:
            columns |= question.columns(block.setup)
        trials = (trial for each in block.variants for trial in covering_trials(block, each))
        for trial in trials:
            columns |= _timing_columns(trial)
            for name, cell in trial.settings().items():
                if block.has_column(name) and name != "after_pause":
                    continue
                if name not in columns or isinstance(cell, str):
                    columns[name] = _column(trial, name, cell)
    return columns


def _column(trial: Trial, name: str, cell: Any) -> Column:
    if name == "after_pause":
        return _AFTER_PAUSE
    stem, _, number = name.rpartition("_")
    path, which = (stem, f" in stimulus or interval {number}") if number.isdigit() else (name, "")
    try:
        unit = trial.variant.setup.axis_of(path)["unit"]
    except ValueError:
        unit = ""
    kind = str if isinstance(cell, str) else float
    return Column(kind, f"The setting {path}{which}.", unit or None, need="column")


def _timing_columns(trial: Trial) -> dict[str, Column]:
    found = {}
    for number in range(2, len(trial.targets) + 1):
        for name, what in zip(later_columns(number), ("onset", "duration"), strict=True):
            if not trial.task.has_column(name):
                found[name] = Column(float, f"The measured {what} of interval {number}.", "s")
    for event in (event for phase in trial.timeline() for event in phase.events):
        if event.column:
            words = "From the target's onset to this companion's, as measured."
            found[event.column.format(SHOWN_ONSET)] = Column(float, words, "ms")
        if event.column and event.tone:
            words = "From the tone's frame until it left the sound device."
            found[event.column.format(DELAY)] = Column(float, words, "ms")
    return found
