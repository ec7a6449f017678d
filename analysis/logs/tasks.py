"""What each task logs, which answers it takes, and which methods fit them.

Analysis needs these facts without importing `experiments`, where the tasks' settings are.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .format import FIRST_COLUMNS, LAST_COLUMNS, LEVEL, Column, Record


@dataclass(frozen=True)
class Format:
    """One way to put a task's question. Its name is unique among all tasks."""

    answers: Sequence[int | str] | None
    """What `response` may hold; `None` where the config decides."""
    methods: Sequence[str]
    """The methods that can fit it. The first is the default."""
    filled: Sequence[str] = ()
    """Columns that have a value in this format, though not in the task's others."""


@dataclass(frozen=True)
class LoggedTask:
    name: str
    columns: Mapping[str, Column]
    """Its own, besides those of every log."""
    formats: Mapping[str, Format]
    marks: Sequence[str]
    """Columns that tell its log from others' without a sidecar. The first is never empty."""


TASKS: dict[str, LoggedTask] = {}


def register(task: LoggedTask) -> LoggedTask:
    TASKS[task.name] = task
    return task


def formats() -> dict[str, Format]:
    return {name: each for task in TASKS.values() for name, each in task.formats.items()}


def format_named(name: str) -> Format:
    return formats()[name]


def task_of(format_name: str) -> LoggedTask:
    return next(task for task in TASKS.values() if format_name in task.formats)


def columns(task: str, own: Mapping[str, Column] | None = None) -> dict[str, Column]:
    """The columns of a task's log, in order, with any that its config adds."""
    return {**FIRST_COLUMNS, **TASKS[task].columns, **(own or {}), **LAST_COLUMNS}


def record_columns(record: Record) -> dict[str, Column]:
    """The columns of the log that a sidecar describes."""
    own = {name: Column.from_json(each) for name, each in record.get("columns", {}).items()}
    return columns(record["task"], own)


def needed(column: Column, *allowed: int | str) -> Column:
    """The same column, with a value in every row that fits use."""
    return replace(column, need="value", allowed=allowed)


DURATION = Column(float, "Measured time on screen of the stimulus.", "s")
CORRECT = Column(int, "1 right, 0 wrong; n/a if undecided or no answer is right.", need="column")
TRACK = Column(str, "The staircase or QUEST+ run that placed this trial.")
_SECOND_INTERVAL = {
    "second_onset": Column(float, "Flip that showed the second interval, as onset.", "s"),
    "second_duration": Column(float, "Measured time on screen of the second interval.", "s"),
}
_ONE_PRESENTATION = {
    "level": needed(Column(float, "Level shown; the blank's level on a noise trial.", LEVEL)),
    "signal": needed(Column(int, "1 for a signal trial, 0 for a noise trial."), 0, 1),
    "criterion_block": Column(
        str, "Name of the instructions, prior and payoffs in force.", need="column"
    ),
}

MLDS = register(
    LoggedTask(
        "mlds",
        {
            **{
                f"s{i}": needed(Column(float, f"Level of stimulus {i}, from the left.", LEVEL))
                for i in (1, 2, 3)
            },
            "s4": Column(float, "Level of stimulus 4, from the left; n/a in a triad.", LEVEL),
            "response": needed(
                Column(int, "1 if the second pair was judged more different, else 0.")
            ),
            "stimulus_duration": DURATION,
        },
        {"triads": Format((0, 1), ["mlds"]), "quadruples": Format((0, 1), ["mlds"], ["s4"])},
        marks=["s1"],
    )
)

MLCM = register(
    LoggedTask(
        "mlcm",
        {
            "attribute": needed(Column(str, "What was judged.")),
            "response": needed(Column(int, "1 if the first or left stimulus had more, else 0.")),
            "stimulus_duration": DURATION,
            **_SECOND_INTERVAL,
        },
        {"mlcm": Format((0, 1), ["mlcm"])},
        marks=["attribute"],
    )
)

_COMPARISONS = {
    "2afc": Format(("first", "second"), ["psychometric", "indecision"]),
    "ternary": Format(("first", "undecided", "second"), ["indecision"]),
    "same-different": Format(("same", "different"), ["indecision"]),
}
TWO_PRESENTATION = register(
    LoggedTask(
        "two-presentation",
        {
            "answers": needed(
                Column(str, "The answers on offer: 2afc, ternary or same-different."), *_COMPARISONS
            ),
            "fit_axis": needed(
                Column(str, "Whether fits work on linear or log10 levels, as the sidecar says."),
                "linear",
                "log10",
            ),
            "standard": Column(float, "Level of the standard; n/a in detection.", LEVEL, "column"),
            "level": needed(Column(float, "Level of the test.", LEVEL)),
            "test_position": needed(
                Column(int, "1 if the test was first or left, 2 if second or right."), 1, 2
            ),
            "response": needed(Column(str, "first, undecided, second, same or different.")),
            "correct": CORRECT,
            "track": TRACK,
            "stimulus_duration": DURATION,
            **_SECOND_INTERVAL,
        },
        _COMPARISONS,
        marks=["test_position", "level"],
    )
)

RATING = register(
    LoggedTask(
        "rating",
        {
            **_ONE_PRESENTATION,
            "response": needed(Column(int, "Rating from 1, rising with confidence in a signal.")),
            "stimulus_duration": DURATION,
        },
        {"rating": Format(None, ["sdt"])},
        marks=["signal", "level"],
    )
)

YES_NO = register(
    LoggedTask(
        "yes-no",
        {
            **_ONE_PRESENTATION,
            "response": needed(Column(int, "1 for yes, 0 for no.")),
            "correct": CORRECT,
            "score": Column(float, "Running total of the payoffs in this criterion block."),
            "track": TRACK,
            "stimulus_duration": DURATION,
        },
        {"yes-no": Format((0, 1), ["sdt", "psychometric"])},
        marks=["signal", "level", "correct"],
    )
)

_LEVEL = needed(Column(float, "Level shown.", LEVEL))
CLASSIFY_TERNARY = "classify-ternary"
CLASSIFY = register(
    LoggedTask(
        "classify",
        {
            "level": _LEVEL,
            "response": needed(Column(str, "less, undecided or more.")),
            "correct": CORRECT,
            "track": TRACK,
            "stimulus_duration": DURATION,
        },
        {
            "classify": Format(("less", "more"), ["psychometric"]),
            CLASSIFY_TERNARY: Format(("less", "undecided", "more"), ["indecision"]),
        },
        marks=["level"],
    )
)

CHOICE = register(
    LoggedTask(
        "choice",
        {
            "level": _LEVEL,
            "alternatives": needed(Column(int, "How many alternatives there were.")),
            "alternative": needed(Column(str, "Name of the alternative that was shown.")),
            "response": needed(Column(str, "Name of the alternative that was chosen.")),
            "correct": needed(CORRECT, 0, 1),
            "track": TRACK,
            "stimulus_duration": DURATION,
        },
        {"choice": Format(None, ["psychometric"])},
        marks=["alternative", "level"],
    )
)

ADJUST = register(
    LoggedTask(
        "adjust",
        {
            "level": Column(float, "Level of the reference, if there is one.", LEVEL, "column"),
            "reference": Column(
                str,
                "Whether the level is the same kind of setting as the response, or another.",
                need="column",
                allowed=("same", "other"),
            ),
            "dial_low": needed(Column(float, "The least possible setting.")),
            "dial_high": needed(Column(float, "The greatest possible setting.")),
            "dial_steps": needed(Column(int, "How many steps lie between them.")),
            "dial_scale": needed(
                Column(str, "Whether steps are equal differences or ratios, or go round a circle."),
                *("linear", "log10", "circular"),
            ),
            "start": needed(Column(float, "The first setting.")),
            "response": needed(Column(float, "The setting that was last on the screen.")),
            "stimulus_duration": DURATION,
        },
        {"adjust": Format(None, ["settings"])},
        marks=["start", "dial_scale"],
    )
)
