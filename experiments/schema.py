"""The JSON Schemas, and the YAML reference that is made from them.

`python -m psybooth.experiments.schema` in the checkout writes all three afresh.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .config import Experiment
from .config.settings import models_in
from .design.random_settings import Random
from .monitor import Monitor
from .observer import ModelObserver
from .showing.companions import After, Before
from .showing.timing import Timing
from .stimulus_settings.kinds import AnyStimulus

_PREFACE = """# YAML reference

Generated from the JSON Schemas by `python -m psybooth.experiments.schema`.
[Writing an experiment](experiments.md) has examples. A key with no default is required.
"""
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
    files, sections = {}, []
    for name, model in (("experiment", Experiment), ("monitor", Monitor)):
        schema: dict[str, Any] = {
            "$schema": "https://json-schema.org/draft/2020-12/schema"
        } | model.model_json_schema()
        if model is Experiment:
            schema["$defs"]["Random"] = Random.model_json_schema()
        parts = (schema, *schema["$defs"].values())
        sections += [_section(part) for part in parts if "properties" in part]
        if model is Experiment:
            _allow_random(schema["$defs"], [AnyStimulus, Timing, Before, After, ModelObserver])
        text = json.dumps(schema, indent=1, ensure_ascii=False) + "\n"
        files[Path("configs", f"{name}.schema.json")] = text
    return files | {Path("docs", "yaml-reference.md"): "\n".join([_PREFACE, *sections])}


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


def _section(model: dict[str, Any]) -> str:
    lines = [f"## {model['title']}", "", model.get("description", ""), ""]
    lines += ["| key | value | default | meaning |", "| --- | --- | --- | --- |"]
    for key, field in model["properties"].items():
        default = field.get("default", "")
        if key in model.get("required", ()):
            shown = ""
        elif default is None or (
            isinstance(default, dict | list) and (not default or "$ref" in field)
        ):
            shown = "optional"
        else:
            shown = f"`{json.dumps(default, ensure_ascii=False)}`"
        meaning = " ".join(field.get("description", "").split())
        lines.append(f"| `{key}` | {_kind(field)} | {shown} | {meaning} |")
    return "\n".join(lines).replace("\n\n\n\n", "\n\n") + "\n"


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
