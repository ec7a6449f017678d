"""Read a YAML file into settings, or say where each of its mistakes is and how to mend it."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from ..analysis.errors import InputError

MAX_BYTES = 500_000
MAX_VALUES = 200_000
"""With every alias written out."""
MAX_DEPTH = 30
_TAGS = ("task", "kind", "method")

Model = TypeVar("Model", bound=BaseModel)
Where = tuple[str | int, ...]
Mistake = tuple[int, Where, str]


def load_settings(model: type[Model], path: Path, **context: Any) -> Model:
    data, lines, mistakes = _read(path)
    try:
        settings = model.model_validate(
            data, strict=True, context={"folder": path.parent, **context}
        )
        if not mistakes:
            return settings
    except ValidationError as error:
        mistakes += _explained(error.errors(), model, data, lines)
    report = (
        f"{path}:{line}: {_dotted(where)}{': ' if where else ''}{mend}"
        for line, where, mend in sorted(dict.fromkeys(mistakes), key=lambda mistake: mistake[0])
    )
    raise InputError("\n".join(report))


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f'did you mean "{close[0]}"?' if close else None


def _read(path: Path) -> tuple[Any, dict[Where, int], list[Mistake]]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a YAML file may be at most {MAX_BYTES // 1000} kB")
    yaml = YAML(typ="safe", pure=True)
    yaml.allow_duplicate_keys = True  # Reported below, with all other mistakes.
    try:
        root = yaml.compose(path.read_bytes())
        if root is None:
            raise InputError(
                f"{path}:1: the file is empty; `psybooth new` lists files to start from"
            )
        lines, mistakes = {}, []
        for count, (where, line, node) in enumerate(_walk(root, (), 1)):
            if count > MAX_VALUES or len(where) > MAX_DEPTH:
                raise RecursionError
            lines.setdefault(where, line)
            mistakes += _misspelt(node, where)
        return yaml.constructor.construct_document(root), lines, mistakes
    except InputError:
        raise
    except RecursionError:
        raise InputError(
            f"{path}: with its aliases written out, a file may hold at most {MAX_VALUES:,} values, "
            f"{MAX_DEPTH} deep"
        ) from None
    except ReaderError as error:
        raise InputError(f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        mend = "check the indentation and brackets, and quote text that has a colon"
        if "\\t" in str(error.problem):
            mend = "indent with spaces, not tabs"
        elif "\xa0".encode() in path.read_bytes():
            mend = "the file has no-break spaces, as pasted text does; retype them as plain ones"
        raise InputError(f"{path}:{line}: not valid YAML ({error.problem}); {mend}") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: a value cannot be read ({error}); put it in quotes") from None


def _walk(node: Node, where: Where, line: int) -> Iterator[tuple[Where, int, Node]]:
    yield where, line, node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield from _walk(value, (*where, str(key.value)), key.start_mark.line + 1)
    elif isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _walk(item, (*where, index), item.start_mark.line + 1)


def _misspelt(node: Node, where: Where) -> Iterator[Mistake]:
    """Mistakes that would be lost once the text has become data."""
    if isinstance(node, MappingNode):
        first: dict[object, Node] = {}
        for key, _ in node.value:
            number = re.fullmatch(r"-?\d+\.?\d*", str(key.value))
            earlier = first.setdefault(float(key.value) if number else str(key.value), key)
            if earlier is not key:
                mend = f"duplicate key, also on line {earlier.start_mark.line + 1}; keep one"
                yield key.start_mark.line + 1, (*where, str(key.value)), mend
    elif isinstance(node, SequenceNode) and all(isinstance(n, ScalarNode) for n in node.value):
        # [0,5, 1,5] is four whole numbers to YAML, and two with decimal commas to its author.
        pairs = list(itertools.pairwise(node.value))
        tight = [b.start_mark.index - a.end_mark.index == 1 and b.value.isdigit() for a, b in pairs]
        whole = not any("." in item.value for item in node.value)
        if whole and any(tight) and not all(tight) and not any(map(all, itertools.pairwise(tight))):
            a, b = pairs[tight.index(True)]
            mend = f"is {a.value},{b.value} one number? Write {a.value}.{b.value}, or add a space"
            yield a.start_mark.line + 1, where, mend


def _explained(
    errors: list[ErrorDetails], root: type[BaseModel], data: Any, lines: dict[Where, int]
) -> list[Mistake]:
    mistakes, meant = [], set()
    for error in sorted(errors, key=lambda error: error["type"] == "missing"):
        where, keys = _locate(error, root, data)
        if error["type"] == "extra_forbidden":
            hint = did_you_mean(str(where[-1]), keys)
            meant |= {(*where[:-1], key) for key in keys if hint and f'"{key}"' in hint}
            mend = "unknown key; " + (hint or f"use {', '.join(keys)}" if keys else "remove it")
        else:
            mend = _mend(error)
        known = next(where[:end] for end in range(len(where), -1, -1) if where[:end] in lines)
        mistakes.append((lines[known], where, mend))
    # A misspelt key is one mistake, not also a missing one.
    return [m for m in mistakes if m[1] not in meant or m[1] in lines]


def _locate(error: ErrorDetails, root: type[BaseModel], data: Any) -> tuple[Where, list[str]]:
    """The error's place in the file, and the keys that are allowed beside it."""
    where, models, keys, tagged = [], [root], [], False
    for part in error["loc"]:
        tags = [tag for tag in _TAGS if isinstance(data, dict) and data.get(tag) == part]
        if tags and not tagged and len(models) > 1:
            # pydantic names the member of a union in the path; the file does not.
            models = [m for m in models if part in get_args(m.model_fields[tags[0]].annotation)]
            tagged = True
            continue
        keys = [f.alias or name for model in models for name, f in model.model_fields.items()]
        if isinstance(part, str):
            fields = [model.model_fields[part] for model in models if part in model.model_fields]
            models = [model for field in fields for model in _models_in(field.rebuild_annotation())]
        where.append(part if isinstance(data, list) else str(part))
        tagged = False
        inside: Any = dict(enumerate(data)) if isinstance(data, list) else data
        data = inside.get(part) if isinstance(inside, dict) else None
    if error["type"].startswith("union_tag"):
        where.append(error.get("ctx", {})["discriminator"].strip("'"))
    return tuple(where), keys


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    # A validator may take another form as well, as levels take a range.
    annotation = getattr(annotation, "json_schema_input_type", annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]


def _mend(error: ErrorDetails) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if kind in ("missing", "union_tag_not_found"):
        return "missing; add it"
    if kind in ("union_tag_invalid", "literal_error"):
        value, choices = (
            context.get("tag", value),
            context.get("expected_tags") or context["expected"],
        )
        hint = did_you_mean(str(value), re.findall(r"'(.*?)'", choices))
        return f"{_shown(value)} is not a choice; {hint or 'use ' + choices}"
    if kind == "value_error":
        mend = str(context["error"])
    elif kind in ("model_type", "dict_type", "model_attributes_type"):
        mend = "expected indented `key: value` lines here"
    else:
        mend = re.sub(r"^\w+ should", "it must", error["msg"]).replace("a valid ", "a ")
        mend = mend.replace("a integer", "a whole number").replace(" after validation", "")
    if isinstance(value, str) and kind in ("float_type", "int_type"):
        mend += ", with a decimal point and no unit or quotes"
    if kind == "bool_type":
        mend = "write true or false"
    if kind == "value_error" and (value is None or isinstance(value, dict)):
        return mend
    return f"got {_shown(value)}; {mend}"


def _shown(value: Any) -> str:
    text = "nothing" if value is None else f'"{value}"' if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else text[:59] + "…"


def _dotted(where: Where) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in where).removeprefix(".")
