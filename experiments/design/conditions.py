"""A block's conditions: values of paths that are crossed, or named sets of changes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import Field, TypeAdapter, ValidationInfo, WrapValidator

from ...analysis.logs.format import PARTS, by_part
from ..config.mistakes import Mistake, Where
from ..config.settings import Name, Settings
from ..stimulus_settings.base import Stimulus
from .measured import Measured
from .paths import Changes, Setup
from .random_settings import as_text

MAX_CONDITIONS = 200


class NamedChanges(Settings):
    """An alternative of a choice."""

    name: Name
    """Its name in logs and reports."""
    set: dict[str, Any] = {}
    """A value for each path that it changes."""


class NamedCondition(NamedChanges):
    """One of a list of conditions."""

    weight: int = Field(1, ge=1, le=100)
    """It gets so many times the block's trials."""


Crossed = dict[str, Annotated[list[Any], Field(min_length=1)]]
adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def check_names(named: Sequence[NamedChanges]) -> None:
    for index, each in enumerate(named):
        if each.name in [other.name for other in named[:index]]:
            raise Mistake(f'"{each.name}" is used twice; give each its own name', index, "name")


def _either_form(written: Any, _union: object, info: ValidationInfo) -> Any:
    """Only the form that was written is tried, so that each mistake is told once."""
    form = list[NamedCondition] if isinstance(written, list) else Crossed
    conditions = adapter(form).validate_python(written, strict=True, context=info.context)
    named = isinstance(conditions, list)
    if (len(conditions) if named else math.prod(map(len, conditions.values()))) > MAX_CONDITIONS:
        raise Mistake(f"a block may have at most {MAX_CONDITIONS} conditions")
    if named:
        check_names(conditions)
    elif twice := [path for path, vs in conditions.items() if any(vs.count(v) > 1 for v in vs)]:
        raise Mistake("a value is listed twice; list each once", twice[0])
    return conditions


Conditions = Annotated[Crossed | list[NamedCondition], WrapValidator(_either_form)]


@dataclass(frozen=True, eq=False)
class Variant:
    """A block's settings as one of its conditions changes them."""

    name: str
    setup: Setup
    standard_setup: Setup
    kept: dict[object, Any] = field(default_factory=dict, repr=False)
    """What is slow to work out: the covering trials by seed, and their reach by screen."""

    @property
    def test(self) -> Stimulus:
        return self.setup.stimulus


def each_condition(conditions: Conditions) -> Iterator[tuple[str, Changes, Where]]:
    """Its part of the name, what it changes, and where that is written."""
    if isinstance(conditions, list) and conditions:
        yield from ((each.name, each.set, (i, "set")) for i, each in enumerate(conditions))
        return
    crossed = conditions if isinstance(conditions, dict) else {}
    for values in itertools.product(*crossed.values()):
        changes = dict(zip(crossed, values, strict=True))
        words = (f"{path}={_in_a_name(value, crossed[path])}" for path, value in changes.items())
        yield normalize("NFC", " ".join(" ".join(words).replace('"', "'").split())), changes, ()


def _in_a_name(value: Any, among: list[Any]) -> str:
    """Stored sessions pool by name, so the words for a value may never change."""
    if measured := Measured.at(value, ()):
        return measured.words
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        return f"set {among.index(value) + 1}"
    return str(value)


def cells(path: str, value: Any) -> dict[str, float | str | None]:
    """A setting's columns in the log. The numbers inside it have columns of their own."""
    if value is None or type(value) in (int, float):
        return {path: value}
    inner = by_part(value) if path.rpartition(".")[2] in PARTS and type(value) is list else value
    numbers = {
        f"{path}.{key}": item
        for key, item in (inner.items() if isinstance(inner, dict) else ())
        if str(key).isidentifier() and type(item) in (int, float)
    }
    return {path: as_text(value)[:200].strip(), **numbers}
