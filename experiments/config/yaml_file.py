"""Read a YAML file into settings, or say where each of its mistakes is and how to mend it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin
from unicodedata import normalize

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from ...analysis.errors import InputError
from ..design.levels import as_logged
from .mistakes import Where, mend_for, near_miss, unknown_key
from .settings import models_in

MAX_BYTES = 500_000
MAX_VALUES = 200_000
"""With every alias written out."""
MAX_DEPTH = 30
_TAGS = ("task", "kind", "method")

Model = TypeVar("Model", bound=BaseModel)
Located = tuple[int, Where, str]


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


def _read(path: Path) -> tuple[Any, dict[Where, int], list[Located]]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a YAML file may be at most {MAX_BYTES // 1000} kB")
    yaml = YAML(typ="safe", pure=True)
    yaml.allow_duplicate_keys = True  # Reported below, with all other mistakes.
    try:
        root = _composed(yaml, path)
        if root is None:
            raise InputError(
                f"{path}:1: the file is empty; `psybooth new` lists files to start from"
            )
        lines, mistakes = {}, []
        for count, (where, line, node) in enumerate(_walk(root, (), 1)):
            if count > MAX_VALUES or len(where) > MAX_DEPTH:
                raise RecursionError
            lines.setdefault(where, line)
            _check_readable(yaml, node, f"{path}:{line}")
            mistakes += _misspelt(yaml, node, where)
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


def _composed(yaml: YAML, path: Path) -> Node | None:
    try:
        root = yaml.compose(path.read_bytes())
    except (AssertionError, KeyError):  # How ruamel.yaml refuses a version.
        root, yaml.version = None, (1, 1)
    # In YAML 1.1, "no" is false and 010 is 8.
    if yaml.version not in (None, (1, 2)):
        raise InputError(f"{path}:1: psybooth reads YAML 1.2; remove the %YAML line")
    return root


def _check_readable(yaml: YAML, node: Node, place: str) -> None:
    """A value may not be what its tag says, as in `!!bool maybe`, or a date that does not exist."""
    if isinstance(node, ScalarNode):
        try:
            yaml.constructor.construct_object(node)
        except (ValueError, LookupError, AttributeError, OverflowError):
            kind = str(node.tag).rpartition(":")[2]
            raise InputError(
                f'{place}: "{node.value[:60]}" cannot be read as a YAML {kind}; remove any !! tag '
                "before it, and put text in quotes"
            ) from None


def _walk(node: Node, where: Where, line: int) -> Iterator[tuple[Where, int, Node]]:
    yield where, line, node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield from _walk(value, (*where, str(key.value)), key.start_mark.line + 1)
    elif isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _walk(item, (*where, index), item.start_mark.line + 1)


def _misspelt(yaml: YAML, node: Node, where: Where) -> Iterator[Located]:
    """Mistakes that would be lost once the text has become data."""
    if isinstance(node, MappingNode):
        first: dict[object, Node] = {}
        for key, _ in node.value:
            earlier = first.setdefault(_meaning(yaml, key), key)
            if earlier is not key:
                mend = f"duplicate key, also on line {earlier.start_mark.line + 1}; keep one"
                yield key.start_mark.line + 1, (*where, str(key.value)), mend
    elif isinstance(node, SequenceNode) and all(isinstance(n, ScalarNode) for n in node.value):
        # [0,5, 1,5] is four whole numbers to YAML, and two with decimal commas to its author.
        # So a comma between digits is in doubt wherever the list's other commas have a space.
        pairs = list(itertools.pairwise(node.value))
        gaps = [b.start_mark.index - a.end_mark.index - 1 for a, b in pairs]
        doubtful = [
            (a, b)
            for (a, b), gap in zip(pairs, gaps, strict=True)
            if not gap and re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", f"{a.value},{b.value}")
        ]
        if doubtful and any(b.start_mark.column > a.end_mark.column + 1 for a, b in pairs):
            a, b = doubtful[0]
            mend = (
                f"is {a.value},{b.value} one number? Write {a.value}.{b.value}, "
                "or add a space after the comma"
            )
            yield a.start_mark.line + 1, where, mend


def _meaning(yaml: YAML, key: Node) -> object:
    """Equal for keys that would become one: 0.5, .5 and 5e-1, or two ways to type an accent."""
    if str(key.tag).endswith((":int", ":float")):
        return as_logged(yaml.constructor.construct_object(key))
    return normalize("NFC", str(key.value))


def _explained(
    errors: list[ErrorDetails], root: type[BaseModel], data: Any, lines: dict[Where, int]
) -> list[Located]:
    mistakes, meant = [], set()
    for error in sorted(errors, key=lambda error: error["type"] == "missing"):
        where, keys = _locate(error, root, data)
        if error["type"] == "extra_forbidden":
            meant.add((*where[:-1], near_miss(str(where[-1]), keys)))
            mend = unknown_key(str(where[-1]), keys)
        else:
            mend = mend_for(error)
            where += getattr(error.get("ctx", {}).get("error"), "where", ())
        known = next(where[:end] for end in range(len(where), -1, -1) if where[:end] in lines)
        mistakes.append((lines[known], where, mend))
    # A misspelt key is one mistake, not also a missing one.
    return [m for m in mistakes if m[1] not in meant or m[1] in lines]


def _locate(error: ErrorDetails, root: type[BaseModel], data: Any) -> tuple[Where, list[str]]:
    """The error's place in the file, and the keys that are allowed beside it."""
    where, models, keys, tagged, named = [], [root], [], False, False
    for part in (part for part in error["loc"] if part != "[key]"):
        tags = [tag for tag in _TAGS if isinstance(data, dict) and data.get(tag) == part]
        if tags and not tagged and len(models) > 1:
            # pydantic names the member of a union in the path; the file does not.
            models = [m for m in models if part in get_args(m.model_fields[tags[0]].annotation)]
            tagged = True
            continue
        fields = [
            (f.alias or name, f) for model in models for name, f in model.model_fields.items()
        ]
        keys = [key for key, field in fields if not field.exclude]
        # The keys of a mapping of companions are the user's own names.
        if isinstance(part, str) and not named:
            kinds = [field.rebuild_annotation() for key, field in fields if key == part]
            models = [model for kind in kinds for model in models_in(kind)]
        named = not named and any(
            key == part and get_origin(field.annotation) is dict for key, field in fields
        )
        where.append(part if isinstance(data, list) else str(part))
        tagged = False
        inside: Any = dict(enumerate(data)) if isinstance(data, list) else data
        data = inside.get(part) if isinstance(inside, dict) else None
    if error["type"].startswith("union_tag"):
        where.append(error.get("ctx", {})["discriminator"].strip("'"))
    return tuple(where), keys


def _dotted(where: Where) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in where).removeprefix(".")
