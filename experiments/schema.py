"""The JSON Schemas, and the YAML reference that is made from them.

`python -m psybooth.experiments.schema` in the checkout writes all three afresh.
"""

from __future__ import annotations

import ast
import inspect
import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from .config import Experiment
from .config.settings import models_in
from .design.measured import Measured
from .design.random_settings import Random
from .monitor import Monitor
from .observer import ModelObserver
from .showing.companions import After, Before, With
from .showing.timing import Timing
from .stimulus_settings.kinds import AnyStimulus, StimulusOrTone
from .tasks.joint import JointSettings
from .tasks.registry import AnyBlock
from .tasks.tracks import QuestSettings, StaircaseSettings

# Limits that many keys have are given a name, and stand once in the preface.
_NAMED_NUMBERS = {
    "number > 0, ≤ 120": ("_deg", "size"),
    "0 to 600000": ("_ms", "time"),
    "0 to 10000": ("_cd_m2", "luminance"),
    "whole number, 1 to 100000": ("", "count"),
}
_PREFACE = """# YAML reference

Generated from the JSON Schemas by `python -m psybooth.experiments.schema`.
[Writing an experiment](experiments.md) has examples.

A key with no default is required. A name with a dot is a key inside another: `practice.trials` is
written `practice: {trials: 10}`, and is required only if you give `practice`.

Blocks, stimuli, companions and adaptive rules each begin with the keys that their kinds share.
If only some of the kinds have a key, they are named in italics.

| value | stands for |
| --- | --- |
""" + "".join(f"| {name} | {limits} |\n" for limits, (_, name) in _NAMED_NUMBERS.items())
_FAMILIES = {
    "Blocks": AnyBlock,
    "Stimuli": StimulusOrTone,
    "Companions": Before | With | After,
    "Adaptive rules": StaircaseSettings | QuestSettings | JointSettings,
}
_EXCEPTIONS = {"Stimuli": "A tone has no place, eye, disparity or colour."}
_COLUMNS = {"Texts": ("key", "default", "meaning"), "Calibration": ("key", "meaning")}
"""Other columns would say nothing here: all texts are text, and nobody writes a calibration."""
_LONGEST_INNER_TABLE = 10
"""A longer group of keys would hide the keys around it, so it keeps a section of its own."""
_WORDS = {
    "number": "number",
    "integer": "whole number",
    "string": "text",
    "boolean": "true or false",
}
_FOR_EDITORS = ("title", "description", "default")
_LIMITS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def generated_files() -> dict[Path, str]:
    """The text of each, by its path in the checkout."""
    experiment, monitor = (
        {"$schema": "https://json-schema.org/draft/2020-12/schema"} | _schema(model)
        for model in (Experiment, Monitor)
    )
    definitions: Any = experiment["$defs"]
    definitions |= {model.__name__: _schema(model) for model in (Random, Measured)}
    for block in models_in(AnyBlock):
        # A list of trials can give the levels, and `intervals` gives the alternatives.
        required = definitions[block.__name__]["required"]
        required[:] = [key for key in required if key not in ("levels", "alternatives")]
    reference = "\n".join([_PREFACE, *_sections(experiment), *_sections(monitor)])
    _allow_random(definitions, [StimulusOrTone, Timing, Before, With, After, ModelObserver])
    _allow_measured(definitions)
    files = {
        Path("configs", f"{name}.schema.json"): json.dumps(schema, indent=1, ensure_ascii=False)
        + "\n"
        for name, schema in (("experiment", experiment), ("monitor", monitor))
    }
    return files | {Path("docs", "yaml-reference.md"): reference}


class _WithHelp(GenerateJsonSchema):
    """Each key's docstring is its help. pydantic's own option would read them at every start."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        found, model = super().model_schema(schema), schema["cls"]
        for base in (base for base in model.__mro__ if issubclass(base, BaseModel)):
            for name, text in _docstrings(base).items():
                key = field.alias or name if (field := model.model_fields.get(name)) else None
                found["properties"].get(key, {}).setdefault("description", text)
        return found


@cache
def _docstrings(model: type) -> dict[str, str]:
    definition: Any = ast.parse(inspect.getsource(model)).body[0]
    texts = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                texts[name] = inspect.cleandoc(text)
    return texts


def _schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=_WithHelp)


def _allow_measured(schema: Any) -> None:
    """In place of any number."""
    children = schema.values() if isinstance(schema, dict) else schema
    for child in children if isinstance(schema, dict | list) else ():
        _allow_measured(child)
    if isinstance(schema, dict) and schema.get("type") == "number":
        kind = {key: schema.pop(key) for key in list(schema) if key not in _FOR_EDITORS}
        schema["anyOf"] = [kind, {"$ref": "#/$defs/Measured"}]


def _allow_random(definitions: dict[str, Any], annotations: list[Any]) -> None:
    """The settings' own types do not say so, since random ones are taken out before validation."""
    random = {"$ref": "#/$defs/Random"}
    for model in (model for each in annotations for model in models_in(each)):
        for name, field in definitions[model.__name__]["properties"].items():
            if name in ("kind", "stimulus") or random in field.get("anyOf", ()):
                continue
            if "items" in field:
                field["items"] = {"anyOf": [field["items"], random]}
            kind = {key: field.pop(key) for key in list(field) if key not in _FOR_EDITORS}
            field["anyOf"] = [*kind.get("anyOf", [kind]), random]
            _allow_random(definitions, [model.model_fields[name].annotation])


class _Row(NamedTuple):
    key: str
    value: str
    default: str
    meaning: str


def _sections(schema: dict[str, Any]) -> Iterator[str]:
    """Each row stands once: what several members of a family have comes ahead of the members."""
    parts = [part for part in (schema, *schema["$defs"].values()) if "properties" in part]
    rows = {part["title"]: list(_rows(part)) for part in parts}
    about = {part["title"]: " ".join(part.get("description", "").split()) for part in parts}
    names = {title: _take_name(rows[title]) for title in rows}
    order, headings = list(rows)[:1], dict.fromkeys(rows, "##")
    for family, annotation in _FAMILIES.items():
        members = [model.__name__ for model in models_in(annotation) if model.__name__ in rows]
        if members:
            labels = {member: (names[member] or member.lower()).split()[-1] for member in members}
            rows[family], taken = _take_shared(rows, labels)
            about[family] = _EXCEPTIONS.get(family, "")
            for member, keys in taken.items():
                about[member] += f" See also {', '.join(keys)} [above]({_anchor(family)})."
            order += [family, *members]
            headings |= {family: "##"} | dict.fromkeys(members, "###")
    _move_inner_keys(rows, about, names)
    for title in dict.fromkeys([*order, *rows]):
        name = f"`{names[title]}`." if names.get(title) else ""
        table = _table(rows[title], _COLUMNS.get(title, _Row._fields))
        pieces = [f"{headings[title]} {title}", f"{name} {about[title]}".strip(), table]
        yield "\n\n".join(filter(None, pieces)) + "\n"


def _table(rows: list[_Row], columns: tuple[str, ...]) -> str:
    lines = [columns, ["---"] * len(columns)]
    for row in rows:
        if "value" not in columns and row.value.startswith("`"):
            row = row._replace(meaning=f"{row.value}. {row.meaning}".strip())
        lines.append([getattr(row, column) for column in columns])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _take_name(rows: list[_Row]) -> str:
    """Removes the row that only says which kind this is, and gives it as YAML: `task: mlds`."""
    for row in rows:
        if row.key in ("`kind`", "`task`", "`method`") and re.fullmatch("`[^`]+`", row.value):
            rows.remove(row)
            return f"{row.key}: {row.value}".replace("`", "")
    return ""


def _take_shared(
    rows: dict[str, list[_Row]], labels: dict[str, str]
) -> tuple[list[_Row], dict[str, list[str]]]:
    """Removes the rows that several members have, and gives each once, the commonest first.

    Also gives the keys that each member lost, apart from those that all members have.
    """
    counts = Counter(row for member in labels for row in rows[member])
    shared, taken = [], {}
    for row in (row for row, count in counts.most_common() if count > 1):
        owners = [member for member in labels if row in rows[member]]
        for member in owners:
            rows[member].remove(row)
        if len(owners) < len(labels):
            for member in owners:
                taken.setdefault(member, []).append(row.key)
            only = ", ".join(labels[member] for member in owners)
            shared.append(row._replace(meaning=f"*{only}.* {row.meaning}".strip()))
        else:
            shared.append(row)
    return shared, taken


def _anchor(title: str) -> str:
    return "#" + title.lower().replace(" ", "-")


def _move_inner_keys(
    rows: dict[str, list[_Row]], about: dict[str, str], names: dict[str, str]
) -> None:
    """A short table that only one key leads to is listed at that key, and loses its section."""
    for title in list(rows):
        link = f"[{title}]({_anchor(title)})"
        uses = [(table, row) for table in rows.values() for row in table if link in row.value]
        if len(uses) != 1 or len(rows[title]) > _LONGEST_INNER_TABLE:
            continue
        table, outer = uses[0]
        if outer.value != link or outer.meaning.startswith("*") or names[title]:
            continue
        inner = [row._replace(key=f"{outer.key[:-1]}.{row.key[1:]}") for row in rows.pop(title)]
        meaning = f"{about[title]} {outer.meaning}".strip()
        # The outer key needs no row if that would only say that it may be left out.
        if meaning or not outer.default:
            inner.insert(0, outer._replace(value="mapping", meaning=meaning))
        place = table.index(outer)
        table[place : place + 1] = inner


def _rows(model: dict[str, Any]) -> Iterator[_Row]:
    for key, field in model["properties"].items():
        default = field.get("default", "")
        if key in model.get("required", ()) or "default" not in field:
            shown = ""
        elif default is None or (
            isinstance(default, dict | list) and (not default or "$ref" in field)
        ):
            shown = "optional"
        else:
            shown = f"`{json.dumps(default, ensure_ascii=False)}`"
        kind = _kind(field)
        ending, name = _NAMED_NUMBERS.get(kind, ("", kind))
        meaning = " ".join(field.get("description", "").split())
        yield _Row(f"`{key}`", name if key.endswith(ending) else kind, shown, meaning)


def _kind(field: Any) -> str:
    if field in (True, {}):
        return "any value"
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return "any value" if name == "JsonValue" else f"[{name}]({_anchor(name)})"
    if options := field.get("anyOf") or field.get("oneOf"):
        kinds = " or ".join(_kind(option) for option in options if option.get("type") != "null")
        for every, short in _unions().items():
            kinds = kinds.replace(every, short)
        return kinds
    if choices := field.get("enum") or ([field["const"]] if "const" in field else None):
        return "key name" if len(choices) > 20 else ", ".join(f"`{choice}`" for choice in choices)
    if field.get("type") == "array":
        return f"list of ({_kind(field['items'])})"
    if field.get("type") == "object":
        return f"mapping to ({_kind(field['additionalProperties'])})"
    if field.get("exclusiveMinimum", -inf) >= field.get("minimum", inf):
        field = {key: value for key, value in field.items() if key != "minimum"}
    if "minimum" in field and "maximum" in field:
        span = f"{field['minimum']:g} to {field['maximum']:g}"
        return span if field["type"] == "number" else f"whole number, {span}"
    limits = [f"{sign} {field[key]:g}" for key, sign in _LIMITS.items() if key in field]
    return " ".join([_WORDS[field["type"]], ", ".join(limits)]).strip()


@cache
def _unions() -> dict[str, str]:
    """Short names for long lists of alternatives."""

    def every(annotation: Any) -> str:
        return " or ".join(_kind({"$ref": model.__name__}) for model in models_in(annotation))

    return {
        every(AnyBlock): "[a block](#blocks)",
        every(AnyStimulus): "[a visible stimulus](#stimuli)",
        "text or true or false or whole number or number": "single value",
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, "utf-8")
