"""The base of every section of a YAML file, and the kinds of value that several share."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args
from unicodedata import normalize

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, ValidationInfo

from ...analysis.logs.format import COLOUR_FORMS, by_part


class Settings(BaseModel):
    """Unknown keys, NaN and infinity are mistakes. Field docstrings become the schema's help."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    def varied(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy with these paths set."""
        if not changes:
            return self
        settings = self.model_dump()
        for path, value in changes.items():
            settings = with_path(settings, self.full_path(path), value)
        return self.model_validate(settings, strict=True, context=getattr(self, "_context", None))

    def full_path(self, path: str) -> str:
        return path


def with_path(settings: Any, path: str, value: Any) -> Any:
    """A copy of plain data with one value set. A part of another form begins a new colour."""
    if isinstance(settings, list) and path in by_part(settings):
        return list((by_part(settings) | {path: value}).values())
    key, _, rest = path.partition(".")
    if rest and isinstance(settings, dict) and path in settings:
        return settings | {path: value}
    inside = _nested(settings)
    own = inside.get(key)
    if key == "colour" and rest and not _is_of_its_form(rest.partition(".")[0], own):
        own = None
    return inside | {key: with_path(own, rest, value) if rest else value}


def _is_of_its_form(part: str, colour: Any) -> bool:
    return isinstance(colour, dict) and any({part, *colour} <= form for form in COLOUR_FORMS)


def _nested(settings: Any) -> dict[str, Any]:
    """A mapping may itself be written with paths, as an array's `signal.set` is."""
    inside = settings if isinstance(settings, dict) else {}
    paths = {key: inside[key] for key in inside if str(key).startswith("colour.")}
    inside = {key: value for key, value in inside.items() if key not in paths} if paths else inside
    for path, value in paths.items():
        inside = with_path(inside, path, value)
    return inside


def one_by_one(path: str, value: Any, known: Container[str]) -> Iterator[tuple[str, Any]]:
    """A mapping sets only the settings that it names, as their own paths would. One that has a
    `kind`, or whose keys are no `known` settings, is a whole value."""
    if isinstance(value, dict) and value and all(f"{path}.{key}" in known for key in value):
        for key, inner in value.items():
            yield from one_by_one(f"{path}.{key}", inner, known)
    else:
        yield path, value


def at_path(settings: Any, path: str) -> Any:
    """One value of plain data, or `None`."""
    for key in path.split("."):
        inside: Any = by_part(settings) if type(settings) is list else settings
        inside = _nested(inside)
        settings = (inside | inside.get("parameters", {})).get(key)
    return settings


def is_within(path: str, outer: str) -> bool:
    return f"{path}.".startswith(f"{outer}.")


def models_in(annotation: Any) -> list[type[BaseModel]]:
    """The sections that a setting of this type may hold."""
    # A validator may take another form as well, as levels take a range.
    annotation = getattr(annotation, "json_schema_input_type", annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in models_in(argument)]


class SettingsWithFiles(Settings):
    """Files are named relative to the YAML file, so that a lab can move the two together."""

    _context: dict[str, Any] = PrivateAttr()

    def model_post_init(self, context: Any, /) -> None:
        self._context = context or {}

    @property
    def context(self) -> dict[str, Any]:
        """What it was read with, such as the folder."""
        return self._context

    def path(self, file: str) -> Path:
        return self._context.get("folder", Path()) / file

    def read(self, file: str) -> bytes:
        """A file's bytes, which must stay the ones whose hash was recorded."""
        content = self.path(file).read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        if self._context.setdefault("hashes", {}).setdefault(file, digest) != digest:
            raise OSError(f"{file} changed while the session was running")
        return content

    def sha256(self, file: str) -> str:
        if file not in self._context.get("hashes", {}):
            self.read(file)
        return self._context["hashes"][file]


def _existing(file: str, info: ValidationInfo) -> str:
    folder = (info.context or {}).get("folder", Path())
    if not (folder / file).is_file():
        raise ValueError(f"no such file in {folder.resolve()}; name it relative to the YAML file")
    return file


def _name(text: str) -> str:
    # Spreadsheets run a cell that starts with = + - or @, and rewrite one that looks like a number.
    if not text[0].isalpha():
        raise ValueError("begin a name with a letter")
    if re.search(r'["\x00-\x1f\x7f-\x9f\u2028\u2029]', text) or text != text.strip():
        raise ValueError("keep quotes, tabs, line breaks and final spaces out of a name")
    if text.lower() in ("n/a", "na", "nan", "null", "none", "true", "false"):
        raise ValueError("other programs would not read this as a name; choose another")
    # An accent may be typed as a character of its own. Logs are read with the two joined.
    return normalize("NFC", text)


File = Annotated[str, AfterValidator(_existing)]
Name = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(_name)]
Text = Annotated[str, Field(max_length=5000)]
