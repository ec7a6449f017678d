"""The base of every section of a YAML file, and the kinds of value that several share."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args
from unicodedata import normalize

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, ValidationInfo

from ...analysis.logs.format import by_part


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
    """A copy of plain data with one value set."""
    if isinstance(settings, list) and path in by_part(settings):
        return list((by_part(settings) | {path: value}).values())
    key, _, rest = path.partition(".")
    inside = settings if isinstance(settings, dict) else {}
    return inside | {key: with_path(inside.get(key), rest, value) if rest else value}


def at_path(settings: Any, path: str) -> Any:
    """One value of plain data, or `None`."""
    for key in path.split("."):
        inside: Any = by_part(settings) if type(settings) is list else settings
        inside = inside if isinstance(inside, dict) else {}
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
