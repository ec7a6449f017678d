"""Whether a run resumes a session, begins one, or must not guess."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from ...analysis.commands import command
from ...analysis.errors import InputError
from ...analysis.logs.catalogue import Place, as_filed, catalogue, has_other_rows
from ...analysis.logs.format import LAST_WITH_LONE_BLANKS, REPORTING, Mode, Record
from ...analysis.logs.sidecars import read_record
from ...analysis.logs.upgrade import comparable
from ...experiments.config import Experiment, presets
from ...experiments.observer import ModelObserver

_FLAGS: dict[Mode, str] = {"recorded": "no flag", "pilot": "--pilot", "simulated": "--simulate"}
_OR_BEGIN = "To leave it as it is and begin another session, add --new-session."


@dataclass(frozen=True)
class Wanted:
    """What a run asks for, and what must not change within a session."""

    experiment: Experiment
    mode: Mode
    seed: int | None

    def facts(self) -> dict[str, Any]:
        return {
            "mode": self.mode,
            "config": self.experiment.resolved(),
            "own_texts": sorted(self.experiment.texts.model_fields_set),
            "file_hashes": self.experiment.file_hashes(),
            "seed": self.seed,
        }

    @property
    def is_preset(self) -> bool:
        return self.experiment.path("") == presets()["demo"].parent

    def changes(self, stored: Record) -> list[str]:
        """What the user has changed. Default texts and presets' model observers are not theirs."""
        facts = self.facts()
        own_texts = [*stored.get("own_texts", ()), *facts["own_texts"]]
        keys = ["mode", "file_hashes"] if self.seed is None else ["mode", "file_hashes", "seed"]

        def compared(each: Any) -> dict[str, Any]:
            config = dict(each["config"])
            config["texts"] = {name: config["texts"].get(name) for name in own_texts}
            if self.mode != "simulated" or self.is_preset:
                config["observer"] = None
            # What a block asks of its report changes no trial.
            config["blocks"] = [block | dict.fromkeys(REPORTING) for block in config["blocks"]]
            if self.mode != "simulated":
                config["blocks"] = [block | {"observer": None} for block in config["blocks"]]
            return comparable(config, "experiment") | {key: each[key] for key in keys}

        return list(differences(compared(stored), compared(facts)))

    def as_begun(self, stored: Record) -> Experiment:
        """A session keeps the wording, timing, order and model observer that it began with."""
        config, texts = stored["config"], self.experiment.texts
        wording = {name: config["texts"].get(name, text) for name, text in texts}
        kept: dict[str, Any] = {"texts": texts.model_copy(update=wording)}
        if self.mode == "simulated" and self.is_preset and config.get("observer"):
            kept["observer"] = ModelObserver.model_validate(config["observer"])
        if stored["format_version"] <= LAST_WITH_LONE_BLANKS:
            kept["blocks"] = [block.with_earlier_rules() for block in self.experiment.blocks]
        return self.experiment.model_copy(update=kept)


def differences(old: Any, new: Any, where: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, f"{where}[{index}]")
    elif old != new:
        yield f"{where[1:]}: was {json.dumps(old)[:70]}, is now {json.dumps(new)[:70]}"


def sessions_of(subject: str, places: list[Place]) -> list[Place]:
    """Those that are the subject's by folder, name or sidecar, the newest first."""
    own = [
        place
        for place in places
        if subject in (place.subject, place.filed_under, place.record and place.record["subject"])
    ]
    return sorted(own, key=lambda place: (len(place.label), place.label), reverse=True)


def to_resume(root: Path, subject: str, known: list[Place], wanted: Wanted) -> Place | None:
    """The newest session like this run, if it is unfinished.

    Any unfinished session since then may be this one with an edited config, so it is refused.
    """
    later, obstacles = [], []
    for place in known:
        if place.discarded is not None:
            continue
        if place.in_place:
            _check_sidecars(place)
        if not (record := place.record):
            continue
        if not (changed := wanted.changes(record)):
            if not place.finished:
                _check_resumable(root, subject, place)
                return place
            if place.subject == subject and not place.fault():
                break
        # One that was given up for a later session of the same config is in nobody's way.
        if not place.finished and not place.fault() and record["config"] not in later:
            obstacles.append((changed, place.path, record["mode"]))
        later.append(record["config"])
    if not obstacles:
        return None
    changed, path, mode = min(obstacles, key=lambda obstacle: len(obstacle[0]))
    listed = "\n".join(f"  {change}" for change in changed[:20])
    raise InputError(
        f"{path} is an unfinished {mode} session, and this run differs from it:\n{listed}\n"
        f"To finish it, run it as it was begun ({_FLAGS[mode]}). {_OR_BEGIN}"
    )


def _check_sidecars(place: Place) -> None:
    for table in sorted(set(place.tables) - set(place.records)):
        try:
            read_record(table.with_suffix(".json"))
        except InputError as error:
            discard = command("discard", place.path, "--reason", "TEXT")
            raise InputError(f"{error}\nRestore it, or run {discard}. {_OR_BEGIN}") from error


def _check_resumable(root: Path, subject: str, place: Place) -> None:
    """Rows are added only to a session that is where it belongs, and has all its rows."""
    rivals = [copy for copy in place.copies if copy.discarded is None and not place.holds(copy)]
    rivals += [f for f in place.strays if f.is_relative_to(place.path) and has_other_rows(f)]
    if place.fault() or rivals or (place.root, place.subject) != (as_filed(root), subject):
        problems = "\n".join(place.problems())
        raise InputError(
            f"{place.path} is unfinished, but cannot be resumed as things are.\n{problems}\n"
            + _OR_BEGIN
        )


def remember(root: Path, experiment: Experiment) -> None:
    """Note where a relative data folder was, since the next run may start somewhere else."""
    if not root.is_absolute() and root.resolve() not in _remembered(experiment):
        with suppress(OSError):
            _memory(experiment).parent.mkdir(parents=True, exist_ok=True)
            kept = filter(Path.exists, [*_remembered(experiment), root.resolve()])
            _memory(experiment).write_bytes(b"\n".join(map(bytes, kept)))


def check_elsewhere(root: Path, subject: str, wanted: Wanted) -> None:
    """Refuse to begin again what the same command began from another working folder."""
    if root.is_absolute():
        return
    folders = [wanted.experiment.path(""), *Path.cwd().parents]
    roots = [root, *_remembered(wanted.experiment), *(folder / root for folder in folders)]
    for each in dict.fromkeys(map(Path.resolve, roots)):
        if _has_unfinished(each, subject, wanted):
            if each == root.resolve():
                return
            raise InputError(
                f"this experiment is unfinished for sub-{subject} in another data folder, {each}.\n"
                "To resume it, name that folder with --data. To begin a session in "
                f"{root.resolve()}, add --new-session."
            )


def _has_unfinished(root: Path, subject: str, wanted: Wanted) -> bool:
    with suppress(OSError):  # A folder that cannot be read cannot be resumed either.
        for place in sessions_of(subject, catalogue(root.glob(f"sub-{subject}"))):
            if place.counts and place.record and not wanted.changes(place.record):
                return not place.finished
    return False


def _memory(experiment: Experiment) -> Path:
    """A file that lists the data folders of the configs in one folder."""
    key = sha256(bytes(experiment.path("").resolve())).hexdigest()[:16]
    return user_state_path("psybooth") / "data-folders" / f"{key}.txt"


def _remembered(experiment: Experiment) -> list[Path]:
    with suppress(OSError):
        return [Path(os.fsdecode(line)) for line in _memory(experiment).read_bytes().splitlines()]
    return []
