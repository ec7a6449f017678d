"""The keys that can answer a trial."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, WithJsonSchema, model_validator

from .config.settings import Settings

GO_ON = "space"
ESCAPE = "escape"
CLICK = "click"
"""A click on a place is logged as the key "click:NAME"."""

# Only keys that PsychoPy names alike on Linux, Windows and macOS.
_NAMED = (
    *("left", "right", "up", "down", "return", "tab", "backspace", "comma", "period", "slash"),
    *("semicolon", "minus", "equal", "bracketleft", "bracketright", "home", "end", "delete"),
    *("pageup", "pagedown", "lctrl"),
)
MOUSE_BUTTONS = ("mouse_left", "mouse_middle", "mouse_right")
KEY_NAMES = (
    *_NAMED,
    *MOUSE_BUTTONS,
    *string.ascii_lowercase,
    *string.digits,
    *(f"num_{digit}" for digit in string.digits),
    *(f"f{number}" for number in range(1, 13)),
)


def _key(written: Any) -> str:
    name = str(written).lower()
    if name in (GO_ON, ESCAPE):
        raise ValueError("space goes on and escape stops, so neither can answer; choose another")
    if name not in KEY_NAMES:
        raise ValueError(
            "not a key; use a letter, a digit, num_0 to num_9, f1 to f12, "
            + ", ".join([*_NAMED, *MOUSE_BUTTONS])
        )
    return name


Key = Annotated[
    str, BeforeValidator(_key), WithJsonSchema({"enum": [*KEY_NAMES, *range(10)], "title": "key"})
]


def check_distinct(keys: Mapping[str, str]) -> None:
    """Refuse two answers on one key."""
    answers: dict[str, str] = {}
    for answer, key in keys.items():
        if answers.setdefault(key, answer) != answer:
            raise ValueError(
                f'"{answers[key]}" and "{answer}" are both on the key "{key}"; give each its own'
            )


class AnswerKeys(Settings):
    # One field for each answer.

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        check_distinct(dict(self))
        return self
