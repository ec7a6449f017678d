"""Finding sessions on disk, and joining their logs into one table that describes itself."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from ..commands import command
from ..errors import InputError
from ..numerics.spacing import in_equal_ratios
from ..tables.selection import natural
from .catalogue import NAME, Place, as_filed, catalogue, task_label
from .cues import in_a_cue_study
from .format import LEVELS_IN, PRECISE, REPORTING, Condition, Sitting
from .keys import PREVIOUS_RESPONSE, previous_responses
from .reading import Log, missing_trials, read_log
from .setup import setup_changes
from .upgrade import comparable, must_agree

DEFINITION = ["format", "stimulus_id", "presentation_id", "standard_id", "axis", "axis_scale"]
"""The columns that say what a condition is. Equal settings give equal ids."""
DESCRIBED = ["subject", "session", "mode", *DEFINITION, "blank_level"]
SAME_AS_TEST = "test"
"""The `standard_id` of a standard that differs from the test in its level alone."""
FILE_SETTINGS = {"images", "file", "font"}
_DESIGN = (
    "task answers layout stimulus standard_stimulus before with after timing vary adaptation_s "
    "feedback mark_intervals blank_level spacing_deg then"
)
"""A block's settings that say what it shows, apart from its levels and conditions."""


@dataclass(frozen=True)
class Session:
    """One that is discarded, or left out for where it lies, has no logs."""

    place: Place
    subject: str
    label: str
    logs: Sequence[Log]
    damage: Sequence[str]
    """Why a log could not be used."""
    changes: Sequence[str]
    """How the logs differ from what the runner wrote, and what is amiss with their folders."""

    @property
    def discarded(self) -> str | None:
        """The reason."""
        return self.place.discarded

    @property
    def problems(self) -> list[str]:
        return [*self.damage, *self.changes]

    @property
    def why_unused(self) -> str:
        if self.discarded is None:
            return " ".join(self.problems)
        return f"{self.name} was discarded ({self.discarded})."

    @property
    def sittings(self) -> list[Sitting]:
        """Each once, although every log lists it."""
        return max((log.record["sittings"] for log in self.logs), key=len, default=[])

    @property
    def name(self) -> str:
        return f"sub-{self.subject} ses-{self.label}"

    @property
    def mode(self) -> str | None:
        return self.logs[0].record["mode"] if self.logs else None

    @property
    def done(self) -> int:
        return sum(log.done for log in self.logs)

    @property
    def planned(self) -> int:
        """A block that has a `stop` plans only a limit, which no longer counts once it is over."""
        return sum(
            log.done
            if log.record["finished"] and PRECISE in log.trials
            else log.record["planned_trials"]
            for log in self.logs
        )

    @property
    def status(self) -> str:
        if not self.place.counts:
            return "left out" if self.discarded is None else "discarded"
        if self.damage:
            return "damaged"
        return "finished" if all(log.record["finished"] for log in self.logs) else "unfinished"

    def to_dict(self) -> dict[str, Any]:
        starts = [s["started"] for each in self.place.records.values() for s in each["sittings"]]
        return {
            "subject": self.subject,
            "session": self.label,
            "mode": self.place.record and self.place.record["mode"],
            "started": min(starts, default=None),
            "tasks": [task_label(log.path) for log in self.logs],
            "trials_done": self.done,
            "trials_planned": self.planned,
            "status": self.status,
            "problems": self.problems,
        } | ({} if self.discarded is None else {"discarded": self.discarded})


def find_sessions(paths: Iterable[Path | str]) -> list[Place]:
    """The sessions in or under the paths, each once."""
    given = list(map(Path, paths))
    places = catalogue(given)
    folders = {f for p in places for c in (p, *p.copies) for t in c.tables for f in t.parents}
    for path in given:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if as_filed(path) not in folders and not NAME.fullmatch(path.name):
            raise InputError(
                f"{path} holds no psybooth session (no sub-*_ses-*_task-*_events.tsv);"
                " `psybooth fit` reads other programs' tables"
            )
    return sorted(places, key=lambda p: (p.root, natural(_subject(p)), natural(p.label)))


def labels_in(path: Path) -> dict[str, str]:
    """The subject and session that a log's name gives, whatever its suffix."""
    name = NAME.fullmatch(f"{path.stem}.tsv")
    return {"subject": name[1], "session": name[2]} if name else {}


def is_stored_log(path: Path) -> bool:
    """Whether a file has a log's own name, and psybooth's sidecar beside it."""
    return path.is_file() and any(place.record for place in catalogue([path]))


def _subject(place: Place) -> str:
    return place.subject if place.counts else place.filed_under


def read_place(place: Place) -> Session:
    """Read what can be read of a session, and keep the reason for the rest."""
    logs, damage, changes = [], [], place.problems()
    for path in place.tables if place.counts else ():
        try:
            logs.append(read_log(path))
            changes += logs[-1].changes
        except InputError as error:
            damage.append(str(error))
    if logs and not damage and place.whole:
        changes += missing_trials(logs)
    return Session(place, _subject(place), place.label, logs, damage, changes)


def read_together(paths: Iterable[Path | str], notes: list[str]) -> list[Session]:
    """Sessions that may come from several data sets, with all there is to say of pooling them."""
    sessions = [read_place(place) for place in find_sessions(paths)]
    said = [
        text for each in sessions for text in (each.problems if each.logs else [each.why_unused])
    ]
    if not any(session.logs for session in sessions):
        raise InputError(" ".join(said))
    sessions = _namesakes_apart(sessions, said)
    sittings: dict[tuple[str, str | None], list[Sitting]] = {}
    for session in sessions:
        sittings.setdefault((session.subject, session.mode), []).extend(session.sittings)
    for (subject, _), own in sittings.items():
        said += [f"sub-{subject}: {text}" for text in setup_changes(own).values()]
    notes += said
    return sessions


def _namesakes_apart(sessions: list[Session], notes: list[str]) -> list[Session]:
    """Where two data sets each have a session of one name, the label may mean two people."""
    roots: dict[tuple, dict[Path, None]] = {}
    for each in sessions:
        if each.place.record and (each.logs or each.discarded is not None):
            key = each.subject, each.label, each.place.record["mode"]
            roots.setdefault(key, {})[each.place.root] = None
    doubtful = {key[0]: list(found) for key, found in roots.items() if len(found) > 1}
    if not doubtful:
        return sessions
    for subject, (first, second, *_) in doubtful.items():
        move = command("move", second / f"sub-{subject}", "--subject", subject, "--data", first)
        notes.append(
            f"{first} and {second} each have their own sub-{subject}, so these are kept apart. If"
            f" they are one person, run {move}."
        )
    names = short_names({each.place.root for each in sessions})
    return [
        replace(each, subject=f"{each.subject} in {names[each.place.root]}")
        if each.subject in doubtful
        else each
        for each in sessions
    ]


def short_names(roots: set[Path]) -> dict[Path, str]:
    """As few of their last folders as tell them apart."""
    lengths = range(1, max(len(root.parts) for root in roots) + 1)
    tries = ({root: "/".join(root.parts[-length:]) for root in roots} for length in lengths)
    return next(names for names in tries if len(set(names.values())) == len(roots))


def described_trials(log: Log, subject: str, session: str) -> pd.DataFrame:
    """A log's rows, with columns for all that fits need from its sidecar."""
    definitions = {name: definition(c) for name, c in log.record["conditions"].items()}
    rows = [definitions[name] for name in log.trials["condition"]]
    trials = log.trials.assign(subject=subject, session=session, mode=log.record["mode"])
    trials[DEFINITION] = pd.DataFrame(rows, columns=pd.Index(DEFINITION), dtype=object)
    conditions = log.record["conditions"].items()
    blanks = {name: c["presentation"].get("blank_level", 0.0) for name, c in conditions}
    settings = {
        name: json.dumps({"condition": c["block"], **c.get("settings", {})}) if "block" in c else ""
        for name, c in conditions
    }
    varied = {name: " ".join(c["stimulus"].get("vary", ())) for name, c in conditions}
    curves = {name: json.dumps(c.get("curve")) if c.get("curve") else "" for name, c in conditions}
    names = trials["condition"].tolist()
    if given := {k: v for _, c in conditions for k, v in c.get("parts", {}).items()}:
        trials["criterion_name"] = [given.get(logged) for logged in trials["criterion_block"]]
    blocks = dict(enumerate(log.record.get("config", {}).get("blocks", ()), 1))
    designs = {number: _design_id(block) for number, block in blocks.items()}
    numbers = trials["config_block"].tolist()
    units = {name: c["presentation"].get(LEVELS_IN) for name, c in conditions}
    if any(units.values()):
        trials[LEVELS_IN] = [units[name] for name in names]
    reporting = {
        (number, name): _reporting(blocks.get(number, {}), log.record["conditions"][name])
        for number, name in set(zip(numbers, names, strict=True))
    }
    return trials.assign(
        block_name=[blocks.get(number, {}).get("name") or "" for number in numbers],
        design_id=[designs.get(number, "") for number in numbers],
        blank_level=[float(blanks[name]) for name in names],
        settings=[settings[name] for name in names],
        varied=[varied[name] for name in names],
        curve=[curves[name] for name in names],
        reporting=[reporting[pair] for pair in zip(numbers, names, strict=True)],
        **{PREVIOUS_RESPONSE: previous_responses(trials)},
    )


def _reporting(block: dict[str, Any], condition: Condition) -> str:
    """What a block asks of its report, with the names that this needs."""
    asked = {name: block[name] for name in REPORTING if block.get(name)}
    shown = condition["presentation"]
    answers = {question["name"]: question["answers"] for question in shown.get("then", ())}
    dials = {name: dial for name, dial in answers.items() if isinstance(dial, dict)}
    asked |= {"in_ratios": True} if _in_ratios(block) else {}
    asked |= {"dials": dials} if dials else {}
    asked |= {name: shown[name] for name in ("adjust", "boundary") if shown.get(name) is not None}
    asked |= {"cues": cues} if (cues := in_a_cue_study(condition)) else {}
    return json.dumps(
        asked | {k: v for k, v in condition.items() if k in ("titles", "level_paths")}
    )


def _in_ratios(block: dict[str, Any]) -> bool:
    """Whether its levels are written as logarithms, or spaced as if they were."""
    lists = [block.get("levels"), *(each["levels"] for each in block.get("standards") or ())]
    written = [own for own in lists if own and all(type(x) in (int, float) for x in own)]
    spaced = bool(written) and all(map(in_equal_ratios, written))
    return spaced or block.get("level_scale") == "log10"


def listed_settings(sessions: Iterable[Session]) -> dict[str, list[Any]]:
    """The blocks' names and each setting's values, in the order in which the configs list them."""
    written = [c for s in sessions for log in s.logs for c in log.record["conditions"].values()]
    settings = [{"condition": each.get("block"), **each.get("settings", {})} for each in written]
    names = {name for each in settings for name in each}
    alternatives = [
        name for each in written for name in each["presentation"].get("alternatives", ())
    ]
    listed = {name: [each.get(name) for each in settings] for name in names}
    return listed | {"alternative": alternatives}


def all_trials(sessions: Iterable[Session]) -> pd.DataFrame:
    tables = [described_trials(log, s.subject, s.label) for s in sessions for log in s.logs]
    return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)


def used(trials: pd.DataFrame) -> NDArray:
    """Which rows enter fits."""
    return ((trials["practice"] == 0) & trials["excluded_reason"].isna()).to_numpy()


def definition(condition: Condition) -> tuple[str, ...]:
    """A condition's values for the `DEFINITION` columns."""
    shared = must_agree(condition)
    axis, standard = shared["axis"], shared["standard_stimulus"]
    return (
        condition["format"],
        _fingerprint(shared["stimulus"]),
        _fingerprint(shared["presentation"]),
        SAME_AS_TEST if standard is None else _fingerprint(standard),
        f"{axis['name']} ({axis['unit']})" if axis["unit"] else axis["name"],
        axis["scale"],
    )


def _design_id(block: dict[str, Any]) -> str:
    """It does not depend on the folders of stimulus files, which an export leaves out."""
    shown = json.dumps([comparable(block.get(name), name) or None for name in _DESIGN.split()])
    return _fingerprint(json.loads(shown, object_hook=_without_files))


def _without_files(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in FILE_SETTINGS}


def _fingerprint(settings: Any) -> str:
    # Whole numbers are read back as floats, so that 2 and 2.0 are one setting.
    text = json.dumps(json.loads(json.dumps(settings), parse_int=float), sort_keys=True)
    return "id" + hashlib.sha256(text.encode()).hexdigest()[:12]
