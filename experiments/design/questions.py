"""What a trial asks. An answer is a value, and each question has its own columns in the log."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WrapValidator, model_validator

from ...analysis.logs.format import Column
from ...stimuli.geometry import Position
from ..config.mistakes import Mistake, located, unknown_key
from ..config.settings import Name, Settings, Text
from ..keys import check_distinct
from .conditions import adapter
from .dial import MOUSE, Adjust, Dial, DialKeys, KeyOrSpace
from .paths import Setup
from .random_settings import as_text

FIRST = "response"
"""The name of a task's own question."""
NO_KEY = "none"
"""In place of a key: this answer is given by waiting until the deadline has passed."""
Given = str | float
"""What an observer gives: a key, or a dial's setting."""
Places = Mapping[str, tuple[Position, float]]
"""Where a click gives each key, and within what radius in degrees."""


@dataclass(frozen=True)
class AnswerOptions:
    """One of a few answers, each given by a key, a button or a click on a place."""

    keys: Mapping[str, str]
    """By the answer's name."""
    responses: Sequence[int | str]
    """What the log records for each."""
    is_scale: bool = False
    """Whether the answers are ratings, in rising order."""


@dataclass(frozen=True)
class Question:
    name: str
    input: AnswerOptions | Dial
    prompt: str = ""
    ends: Sequence[str] = ()
    """Words for the two ends of a scale."""
    correct: str | None = None
    """The path that holds the right answer. A task scores its own question itself."""

    @property
    def dial(self) -> Dial | None:
        return self.input if isinstance(self.input, Dial) else None

    @property
    def ending_keys(self) -> list[str]:
        return [self.dial.keys["done"]] if self.dial else list(self.input.keys.values())

    def column(self, about: str) -> str:
        """That of its "start", "time", "correct" or "error"."""
        return "start" if (self.name, about) == (FIRST, "start") else f"{self.name}_{about}"

    def response(self, given: Given) -> int | str | float:
        if isinstance(self.input, Dial):
            return given
        return self.input.responses[self.ending_keys.index(str(given))]

    def cells(self, given: Given, setup: Setup) -> dict[str, Any]:
        """Of a further question."""
        cells: dict[str, Any] = {self.name: (response := self.response(given))}
        right = self.correct and setup.value(self.correct)
        if self.correct and self.dial:
            cells[self.column("error")] = self.dial.difference(float(given), float(right or 0))
        elif self.correct:
            cells[self.column("correct")] = int(str(response) == as_text(right))
        return cells

    def columns(self, setup: Setup) -> dict[str, Column]:
        """Of a further question."""
        dial, asked = self.dial, f"the question {self.name}"
        kind = float if dial else type(self.response(self.ending_keys[0]))
        unit = (setup.axis_of(dial.path)["unit"] or None) if dial else None
        found = {self.name: Column(kind, f"The answer to {asked}.", unit, "column")}
        if dial:
            found[self.column("start")] = Column(float, f"The first setting in {asked}.", unit)
        if self.correct and dial:
            found[self.column("error")] = Column(float, f"{self.name} minus {self.correct}.", unit)
        elif self.correct:
            found[self.column("correct")] = Column(int, f"1 if {self.name} is {self.correct}.")
        return found | {self.column("time"): Column(float, f"From {asked} to its answer.", "s")}

    def definition(self) -> dict[str, Any]:
        """What trials must share to be pooled. Keys and wording may differ."""
        answers = self.dial.definition() if self.dial else list(self.input.keys)
        return {"name": self.name, "answers": answers, "correct": self.correct}


def _one_word(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", name):
        raise ValueError("it names a column, so make it one word of letters, digits and _")
    return name


def _answer_name(written: Any) -> Any:
    text = str(written) if type(written) is int else written
    digits = isinstance(text, str) and text.isascii() and text.isdigit()
    return text if digits else adapter(Name).validate_python(text, strict=True)


def keys_or_mouse(form: Any) -> WrapValidator:
    """Only the form that was written is tried, so that each mistake is told once."""
    return WrapValidator(
        lambda written, _union: (
            written if written == MOUSE else adapter(form).validate_python(written, strict=True)
        )
    )


_AnswerKeys = dict[Annotated[str, BeforeValidator(_answer_name)], KeyOrSpace]


class FurtherQuestion(Settings):
    """Asked after the task's own. It has `scale`, `keys` or `adjust`."""

    name: Annotated[Name, AfterValidator(_one_word)]
    """Its column in the log. One that is called `confidence` gets meta-d′."""
    prompt: Text = ""
    """Shown above its keys, and clear of the stimuli."""
    scale: int | None = Field(None, ge=2, le=9)
    """Ratings from 1 to this, on the keys of those digits."""
    ends: list[Text] = Field([], max_length=2)
    """Words for the low and the high end of the scale."""
    keys: Annotated[_AnswerKeys | Literal["mouse"], keys_or_mouse(_AnswerKeys)] = {}
    """A key for each answer's name. With `adjust`: those of less, more and done, or `mouse`."""
    adjust: Adjust | None = None
    correct: str | None = None
    """The path that holds the right answer."""

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        inputs = bool(self.scale) + bool(self.adjust) + bool(self.keys and not self.adjust)
        if inputs != 1:
            raise ValueError("give one of `scale`, `keys` and `adjust`")
        if self.ends and (not self.scale or len(self.ends) != 2):
            raise Mistake("give two, for the low and the high end of a `scale`", "ends")
        if not (self.scale or self.adjust) and (self.keys == MOUSE or len(self.keys) < 2):
            raise Mistake("give at least two answers, each with its key", "keys")
        if isinstance(self.keys, dict):
            names = DialKeys.model_fields if self.adjust else self.keys
            if unknown := [name for name in self.keys if name not in names]:
                raise Mistake(unknown_key(unknown[0], names), "keys", unknown[0])
            with located("keys"):
                check_distinct((dict(DialKeys()) if self.adjust else {}) | self.keys)
        return self

    def question(self, setup: Setup) -> Question:
        given: AnswerOptions | Dial
        keys: Any = self.keys
        if self.adjust:
            keys = keys if keys == MOUSE else DialKeys.model_construct(**keys)
            given = dial_in(setup, self.adjust, keys)
        elif self.scale:
            ratings = range(1, self.scale + 1)
            given = AnswerOptions({str(rating): str(rating) for rating in ratings}, ratings, True)
        else:
            given = AnswerOptions(keys, list(keys))
        correct = self.correct and checked(setup, self.correct, "correct")
        return Question(self.name, given, self.prompt, self.ends, correct)


def dial_in(setup: Setup, adjust: Adjust, keys: DialKeys | Literal["mouse"]) -> Dial:
    path = checked(setup, adjust.path, "adjust", "path")
    try:
        setup.axis_of(path)
    except ValueError as error:
        raise Mistake(f"{error}, so it cannot be adjusted", "adjust", "path") from None
    return adjust.dial(path, keys)


def checked(setup: Setup, path: str, *where: str) -> str:
    """The usual form of a path that is written as a value, at `where`."""
    try:
        return setup.checked_path(path)
    except Mistake as mistake:
        raise Mistake(str(mistake), *where) from None
