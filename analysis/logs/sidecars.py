"""Reading a log's sidecar."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, cast, get_args

from ..errors import InputError
from .format import FORMAT_VERSION, Condition, Mode, Record, Sitting
from .tasks import TASKS


def read_record(sidecar: Path) -> Record:
    """The part of a sidecar that psybooth wrote, checked as far as analysis relies on it."""
    try:
        content = json.loads(sidecar.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {sidecar}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{sidecar}: not valid JSON ({error})") from error
    record = content.get("psybooth") if isinstance(content, dict) else None
    if not isinstance(record, dict):
        raise InputError(f"{sidecar}: no psybooth record; `psybooth fit` reads other tables")
    version = record.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{sidecar}: log format {version} comes from a later psybooth; this one reads formats"
            f" up to {FORMAT_VERSION}. Update psybooth."
        )
    _require(
        sidecar,
        record,
        mode=get_args(Mode),
        task=tuple(TASKS),
        format_version=int,
        subject=str,
        seed=int,
    )
    _require(sidecar, record, session=str, planned_trials=int, rows=int, finished=bool)
    _require(sidecar, record, conditions=dict, sittings=list, file_hashes=dict, config=dict)
    _require(sidecar, record["config"], blocks=list, texts=dict)
    for condition in record["conditions"].values():
        _require(sidecar, condition, **dict.fromkeys(Condition.__required_keys__, object))
        _require(sidecar, condition, description=str, presentation=dict)
        _require(sidecar, condition, format=tuple(TASKS[record["task"]].formats))
        _require(sidecar, condition["axis"], name=str, unit=str, scale=str)
    for sitting in record["sittings"]:
        _require(sidecar, sitting, **dict.fromkeys(Sitting.__required_keys__, object))
        _require(sidecar, sitting, started=str, software=dict, monitor=dict | None)
    optional = {"id": str, "first_trial": dict, "own_texts": list, "earlier_labels": list}
    _require(sidecar, record, **{key: kind for key, kind in optional.items() if key in record})
    _require(sidecar, record.get("discarded", {"reason": ""}), reason=str)
    return cast(Record, record)


def session_id(record: Record) -> str:
    """Format 1 has none, so its seed and first start stand in."""
    if "id" in record:
        return record["id"]
    facts = [record["seed"], [sitting["started"] for sitting in record["sittings"][:1]]]
    if record["mode"] == "simulated":
        # Model observers can begin several sessions in a second, with one seed.
        facts += [record["subject"], record["session"]]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _require(sidecar: Path, part: Any, **kinds: Any) -> None:
    """Each key must have a value of the type given, or among the tuple of values given."""
    for key, kind in kinds.items():
        if not isinstance(part, dict) or key not in part:
            raise InputError(f"{sidecar}: damaged; {key!r} is missing")
        if not (part[key] in kind if isinstance(kind, tuple) else isinstance(part[key], kind)):
            raise InputError(f"{sidecar}: damaged; {key!r} is {str(part[key])[:60]!r}")
