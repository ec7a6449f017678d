"""Sessions that an earlier release stored, as this release would have described them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, cast
from unicodedata import normalize

from . import added_settings
from .format import Condition, Record, in_a_sentence

_MUST_AGREE = ("format", "stimulus", "standard_stimulus", "presentation", "axis")


def comparable(value: Any, section: str) -> Any:
    """Stored settings in the form in which they are compared and hashed, whatever their age."""
    if isinstance(value, list):
        return [comparable(item, section) for item in value]
    if not isinstance(value, dict):
        return normalize("NFC", value) if isinstance(value, str) else value
    if section == "blocks":
        value = _applicable(value)
    names = [section, *(value[key] for key in ("kind", "task", "method") if key in value)]
    names += ["companion"] * ("follow_target" in value)
    if isinstance(value.get("measured"), str):
        # Its bounds decide whether a block runs, and not what it shows.
        value = {key: item for key, item in value.items() if key != "within"}
    settings = {key: comparable(item, key) for key, item in value.items()}
    return {
        key: item
        for key, item in settings.items()
        if all(added_settings.AS_BEFORE.get(f"{name}.{key}", ...) != item for name in names)
    }


def must_agree(condition: Condition) -> dict[str, Any]:
    """All that two conditions must share for their trials to pool."""
    return {key: comparable(condition[key], key.removeprefix("standard_")) for key in _MUST_AGREE}


def current_conditions(
    record: Record, logged: Iterable[tuple[int, str]]
) -> tuple[dict[str, Condition], dict[tuple[int, str], str]]:
    """A log's conditions by today's names, and that name for each (config block, logged name).

    Blocks that shared a condition are told apart, and numbered as a new session would number
    them, if they differ in a setting that must now agree.
    """
    stored = {normalize("NFC", name): _respelled(c) for name, c in record["conditions"].items()}
    conditions: dict[str, Condition] = {}
    names = {}
    for config_block, old in sorted(logged, key=lambda pair: pair[0]):
        block = _block(record, config_block)
        condition = _completed(stored[old], block)
        numbered = _stem(old) in stored and old != block.get("name")
        name = stem = _stem(old) if numbered and condition != stored[old] else old
        number = 1
        while must_agree(conditions.setdefault(name, condition)) != must_agree(condition):
            number += 1
            name = f"{stem} {number}"
        names[config_block, old] = name
        conditions[name] = _with_settings(conditions[name], name, block)
    return stored | conditions, names


def logged_name(record: Record, config_block: int, name: str, condition: Condition) -> str:
    """What a stored session calls the condition that is called `name` today."""
    block = _block(record, config_block)
    alike = [
        old
        for old, stored in record["conditions"].items()
        if _stem(old) == _stem(name)
        and must_agree(_completed(stored, block)) == must_agree(condition)
    ]
    return alike[0] if alike and name not in alike else name


def _respelled(condition: Condition) -> Condition:
    """Some stored names have "rMS contrast" or "rms contrast", and must match today's."""
    axis = condition["axis"]
    name = axis["name"].replace(" rMS ", " RMS ")
    respelled = {**condition, "axis": {**axis, "name": name}}
    if " RMS " in name and condition.get("block") == name.lower():
        respelled["block"] = in_a_sentence(name)
    return cast(Condition, respelled)


def _stem(name: str) -> str:
    return re.sub(r" \d+$", "", normalize("NFC", name))


def _block(record: Record, number: int) -> Mapping[str, Any]:
    return dict(enumerate(record["config"]["blocks"], 1)).get(number, {})


def _completed(condition: Condition, block: Mapping[str, Any]) -> Condition:
    """With what is now recorded of a condition, and was then only in the config."""
    if "block" in condition or not block:
        return condition
    settings = _applicable(block)
    settings |= {f"timing.{name}": value for name, value in settings["timing"].items()}
    added = {p.rpartition(".")[2]: settings[p] for p in added_settings.FROM_BLOCK if p in settings}
    completed = {**condition, "presentation": added | condition["presentation"]}
    # The control condition of a PSE study has a PSE too.
    if block.get("standard_stimulus") and condition["standard_stimulus"] is None:
        completed["standard_stimulus"] = condition["stimulus"]
    return cast(Condition, completed)


def _with_settings(condition: Condition, name: str, block: Mapping[str, Any]) -> Condition:
    """Format 1 had the values of a condition only in its name, and in its stimulus."""
    if "block" in condition or not (paths := list(block.get("conditions", ()))):
        return condition
    title = name.partition(f" {paths[0]}=")[0] + name.removeprefix(_stem(name))
    shown = condition["stimulus"] | condition["stimulus"].get("parameters", {})
    return {**condition, "block": title, "settings": {path: shown.get(path) for path in paths}}


def _applicable(block: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 took settings that could not apply. A user must now remove them to resume."""
    block, layout = dict(block), block.get("layout")
    if block.get("task") != "mlds" and layout != "side-by-side":
        block["spacing_deg"] = None
    if layout != "sequential":
        block["timing"] = {**block["timing"], "between_ms": None}
    if not block.get("conditions"):
        block["condition_order"] = None
    return block
