"""The one definition of the log format: file names, columns and sidecar.

A session is a BIDS folder with an events table and a JSON sidecar for each task. All that is
particular to psybooth stands under the sidecar's "psybooth" key, as a `Record`.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any, Literal, NotRequired, Self, TypedDict

FORMAT_VERSION = 3
LAST_WITH_LONE_BLANKS = 2
"""Up to this format, a companion of no duration still had its blank."""
MISSING = "n/a"
LABEL = re.compile(r"[A-Za-z0-9]{1,64}")
DERIVATIVES = Path("derivatives", "psybooth")

Mode = Literal["recorded", "pilot", "simulated"]

DROPPED_FRAME = "dropped frame"
INTERRUPTED = "interrupted"
NOT_SHOWN = "could not be shown"
TOO_SLOW = "no response before the deadline"
TOO_EARLY = "too early"
ALWAYS_REPEATED = (INTERRUPTED, NOT_SHOWN, TOO_EARLY)
"""A trial that is left out for another reason is given up after the config's `attempts`."""


@dataclass(frozen=True)
class Column:
    kind: type[int] | type[float] | type[str]
    description: str
    units: str | None = None
    """`LEVEL` stands for the units of the stimulus axis."""
    need: Literal["value", "column"] | None = None
    """Whether every row that fits use has a value, or the column must at least be there."""
    allowed: Sequence[int | str] = ()
    """Its only values, if it holds codes."""

    def to_json(self) -> dict[str, Any]:
        facts = {"description": self.description, "units": self.units, "need": self.need}
        return {"kind": self.kind.__name__, **facts}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        kind = {"int": int, "float": float}.get(str(stored.get("kind")), str)
        return cls(kind, str(stored.get("description")), stored.get("units"), stored.get("need"))


LEVEL = "level"
REPORTING = ("analyse", "labels", "reference")
"""The settings of a block that concern only its report."""
PREVIOUS = "previous."
"""Before a column's name, it makes a factor of that column's value on the trial before."""
PLACED_BY_CURVE = "curve"
"""The `track` of a trial whose condition and level were chosen together."""
PLACED_JOINTLY = "joint"
"""That of a trial whose standard and level were chosen together."""
LEVELS_IN = "levels_in"
"""In a condition's presentation: the column of the estimate whose multiples its levels are."""
PRECISE = "precise"
"""The column that is 1 on the trial with which a block reached the precision of its `stop`."""
REACHED = "precision_reached"
FIRST_COLUMNS = {
    "onset": Column(float, "Flip that showed the first stimulus, from the session's start.", "s"),
    "duration": Column(float, "From onset to the response, or to the deadline.", "s"),
    "trial_id": Column(int, "The trial's number in the session, from 1."),
    "attempt": Column(int, "1, or higher when a spoiled trial is shown again."),
    "sitting": Column(int, "Which start of the run command recorded this row, from 1."),
    "config_block": Column(int, "Position in the config's list of blocks, from 1."),
    "block": Column(int, "Run of trials between two pauses, from 1 through the session."),
    "condition": Column(str, "Name of the condition, as defined in this sidecar."),
    "practice": Column(int, "1 for a practice trial, which fits leave out.", allowed=(0, 1)),
    "excluded_reason": Column(
        str, "Why fits leave this row out; n/a if they use it.", need="column"
    ),
}
LAST_COLUMNS = {
    "samples": Column(str, "Which texture or image each stimulus used, from 1, in order, with |."),
    "key": Column(str, "The key that was pressed."),
    "response_time": Column(float, "From the onset of the last target to the key.", "s"),
    "dropped_frames": Column(int, "Refreshes missed in the timed phases; n/a with no window."),
    "late_start": Column(float, "How much longer than planned the gap before the trial was.", "s"),
}


UNITS = {
    "_per_deg2": "per deg²",
    "_deg_per_s": "deg/s",
    "_cd_m2": "cd/m²",
    "_cpd": "cycles/deg",
    "_deg": "deg",
    "_hz": "Hz",
    "_ms": "ms",
    "_s": "s",
    "_octaves": "octaves",
}
"""The unit that the end of a setting's name stands for."""


class Axis(TypedDict):
    name: str
    """Such as "Slant" or "Contrast"."""
    unit: str
    """Such as "deg"; empty for a pure number."""
    scale: Literal["linear", "log10"]
    """The axis that fits use. Logged levels are always linear."""


COUNTED_IN_FRAMES = (
    *("gap_ms", "fixation_ms", "stimulus_ms", "between_ms"),
    *("duration_ms", "blank_ms", "onset_ms", "every_ms"),
)
"""The endings of the paths of times that are rounded to whole frames."""
COLOUR_FORMS = {"cones"}, {"azimuth_deg", "elevation_deg"}, {"xy", "luminance_cd_m2"}
"""The settings of a colour that go together."""
PARTS = {"position_deg": "xy", "background_xy": "xy", "xy": "xy", "cones": "lms"}
"""The settings that are lists, and the last letters of their numbers' paths."""


def by_part(numbers: list[Any]) -> dict[str, Any]:
    return dict(zip("lms" if len(numbers) == 3 else "xy", numbers, strict=False))


def in_a_sentence(name: str) -> str:
    """An axis's name without its first capital, unless it begins with an abbreviation."""
    return name if name[1:2].isupper() else name[0].lower() + name[1:]


class _Names(TypedDict, total=False):
    block: str
    """The name of the block, without its conditions."""
    settings: dict[str, Any]
    """By path, the value of each setting that the block's conditions change."""
    parts: dict[str, str]
    """The name that the user gave each criterion block, by its name in the log."""
    curve: dict[str, Any] | None
    """The curve that the block names, as options of `fit_curve`."""
    titles: dict[str, str]
    """By path, the words and unit of each numeric setting in `settings`."""
    level_paths: list[str]
    """What the level sets."""


class Condition(_Names):
    """Rows pool, across blocks and sessions, only where all from `format` to `axis` agrees."""

    format: str
    stimulus: dict[str, Any]
    """Every setting of stimulus and companions. One that is varied is `None`, and a random one is
    as it was written. Different tasks are compared where this agrees."""
    standard_stimulus: dict[str, Any] | None
    """The standard's settings if the block has a `standard_stimulus`, which frees the PSE."""
    presentation: dict[str, Any]
    """Durations, envelope, layout, adaptation, feedback and alternatives."""
    axis: Axis
    description: str
    """The stimulus in a sentence, for a reader of the sidecar."""


class Sitting(TypedDict):
    """One start of `run`."""

    number: int
    started: str
    ended: str | None
    """`None` when the process was killed."""
    outcome: str | None
    monitor: dict[str, Any] | None
    """The whole profile; `None` with no window. Keys include name, width_px, height_px, width_mm,
    height_mm, distance_mm, refresh_hz and calibration (`None`, or with date and source)."""
    measured_refresh_hz: float | None
    display: NotRequired[dict[str, Any]]
    """How the window was driven, and where its times came from."""
    stereo: NotRequired[dict[str, Any]]
    """On a stereo monitor: ipd_mm, each eye's field_deg and centres_px, and the offset_px and
    offset_deg by which the observer moved the right eye's picture right of and above the left's."""
    software: dict[str, str]
    eye: str | None
    notes: str | None


class Measurement(TypedDict):
    """An estimate that a block's measured values follow."""

    config_block: int
    name: str
    """Its column, such as "detect.threshold"."""
    value: float | None
    ci: list[float | None]
    session: str | None
    """The label of the subject's session that it was fitted to."""
    trials: int
    unused: str | None
    """Why the config's `otherwise` stood in for it, if it did."""
    values: list[dict[str, Any]]
    """For each use: its `place` in the block, `times`, `plus`, and the `value` that was shown."""


class Record(TypedDict):
    format_version: int
    id: NotRequired[str]
    """Shared by the logs of a session and by its copies. Read it with `session_id`."""
    mode: Mode
    subject: str
    session: str
    task: str
    seed: int
    counterbalance: int
    """The observer's row, from 0, in the Latin square that orders blocked conditions."""
    config: dict[str, Any]
    file_hashes: dict[str, str]
    """SHA-256 of each image or source file that the stimuli came from, and of a list's cells."""
    trial_lists: NotRequired[dict[str, list[str]]]
    """Each list's header and rows, with tabs between the cells."""
    conditions: dict[str, Condition]
    columns: NotRequired[dict[str, dict[str, Any]]]
    """The columns that the config adds to its task's, as `Column.to_json` gives them."""
    measured: NotRequired[list[Measurement]]
    planned_trials: int
    """For this file, practice included and repeated attempts not."""
    rows: int
    """Rows in the table when the sidecar was last written. There may be more, never fewer."""
    sha256: NotRequired[str]
    """Of the table's header and its first `rows` rows."""
    first_trial: NotRequired[dict[str, float]]
    """The first row's number and times, which tell this table from another session's."""
    finished: bool
    own_texts: NotRequired[list[str]]
    """Which of the config's `texts` were not left to their defaults."""
    earlier_labels: NotRequired[list[str]]
    """What the session was called before each `move`."""
    confirmed_label: NotRequired[bool]
    """Whether the subject was said to be new, although another's label looks the same."""
    discarded: NotRequired[dict[str, str]]
    """The reason and the date, if analyses leave the session out."""
    sittings: list[Sitting]


def line(cells: Iterable[object]) -> bytes:
    """A row of a table."""
    return ("\t".join(map(_cell, cells)) + "\n").encode()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return MISSING if isnan(value) else repr(float(value) + 0.0).removesuffix(".0")
    return MISSING if value is None else str(value)


def label_key(subject: str) -> str:
    """The same for labels that are easily mistyped for each other, such as 1, 01 and O1."""
    digits = subject.translate(str.maketrans("OoIl", "0011")).lower().removeprefix("sub")
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", digits)


def session_folder(root: Path, subject: str, session: str) -> Path:
    return root / f"sub-{subject}" / f"ses-{session}"


def events_path(root: Path, subject: str, session: str, task_label: str) -> Path:
    """The table of one task. Its sidecar has the suffix .json."""
    name = f"sub-{subject}_ses-{session}_task-{task_label}_events.tsv"
    return session_folder(root, subject, session) / "beh" / name


def is_a_note(column: str) -> bool:
    """Whether a column of a list of trials is the lab's own, and sets nothing."""
    return column.casefold().startswith("note_")
