"""The JSON Schemas, and the YAML reference that is made from them.

`python -m psybooth.experiments.schema` in the checkout writes all three afresh.
"""

from __future__ import annotations

import ast
import inspect
import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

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
from .tasks.registry import AnyBlock

_PREFACE = """# YAML reference

Generated from the JSON Schemas by `python -m psybooth.experiments.schema`.
[Writing an experiment](experiments.md) has examples. A key with no default is required.
"""
_FAMILIES = {
    "Every block": AnyBlock,
    "Every stimulus": AnyStimulus,
    "Every companion": Before | With | After,
}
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


def _sections(schema: dict[str, Any]) -> Iterator[str]:
    """What a whole family has in common stands once, ahead of its members."""
    parts = [part for part in (schema, *schema["$defs"].values()) if "properties" in part]
    rows = {part["title"]: list(_rows(part)) for part in parts}
    about = {part["title"]: part.get("description", "") for part in parts}
    order = list(rows)[:1]
    for family, annotation in _FAMILIES.items():
        members = [model.__name__ for model in models_in(annotation) if model.__name__ in rows]
        if not members:
            continue
        rows[family] = [row for row in rows[members[0]] if all(row in rows[m] for m in members)]
        for member in members:
            rows[member] = [row for row in rows[member] if row not in rows[family]]
            link = f"[{family.lower()}](#{family.lower().replace(' ', '-')})"
            about[member] = f"{about[member]} It also has the keys of {link}.".strip()
        order += [family, *members]
    for title in dict.fromkeys([*order, *rows]):
        header = "| key | value | default | meaning |\n| --- | --- | --- | --- |"
        table = "\n".join([header, *rows[title]])
        yield "\n\n".join(filter(None, [f"## {title}", about.get(title), table])) + "\n"


def _rows(model: dict[str, Any]) -> Iterator[str]:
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
        meaning = " ".join(field.get("description", "").split())
        yield f"| `{key}` | {_kind(field)} | {shown} | {meaning} |"


def _kind(field: Any) -> str:
    if field in (True, {}):
        return "any value"
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return "any value" if name == "JsonValue" else f"[{name}](#{name.lower()})"
    if options := field.get("anyOf") or field.get("oneOf"):
        return " or ".join(_kind(option) for option in options if option.get("type") != "null")
    if choices := field.get("enum") or ([field["const"]] if "const" in field else None):
        return "key name" if len(choices) > 20 else ", ".join(f"`{choice}`" for choice in choices)
    if field.get("type") == "array":
        return f"list of ({_kind(field['items'])})"
    if field.get("type") == "object":
        return f"mapping to ({_kind(field['additionalProperties'])})"
    limits = [f"{sign} {field[key]:g}" for key, sign in _LIMITS.items() if key in field]
    return " ".join([_WORDS[field["type"]], ", ".join(limits)]).strip()


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, "utf-8")
