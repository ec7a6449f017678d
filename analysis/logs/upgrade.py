"""Sessions that an earlier release stored, as this release would have described them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import getitem
from typing import Any, cast
from unicodedata import normalize

from . import added_settings
from .format import Condition, Record

_MUST_AGREE = ("format", "stimulus", "standard_stimulus", "presentation", "axis")


def comparable(value: Any, section: str) -> Any:
    """Stored settings in the form in which they are compared and hashed, whatever their age."""
    if isinstance(value, list):
        return [comparable(item, section) for item in value]
    if not isinstance(value, dict):
        return normalize("NFC", value) if isinstance(value, str) else value
    names = [section, *(value[key] for key in ("kind", "task", "method") if key in value)]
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
    stored = {normalize("NFC", name): each for name, each in record["conditions"].items()}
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


def _stem(name: str) -> str:
    return re.sub(r" \d+$", "", normalize("NFC", name))


def _block(record: Record, number: int) -> Mapping[str, Any]:
    return dict(enumerate(record["config"]["blocks"], 1)).get(number, {})


def _completed(condition: Condition, block: Mapping[str, Any]) -> Condition:
    paths = [path.split(".") for path in added_settings.FROM_BLOCK if block]
    added = {path[-1]: reduce(getitem, path, block) for path in paths}
    return cast(Condition, {**condition, "presentation": added | condition["presentation"]})
