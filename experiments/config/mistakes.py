"""Mistakes in settings, in the words that a user needs to mend them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ...analysis.errors import InputError

Where = tuple[str | int, ...]
NEAR = 0.75
"""difflib's likeness for a near miss. It is that of "mdls" and "mlds"."""
_UNIT = r"_(deg|ms|s|hz|cpd|cd_m2|mm|px|min)$"


class Mistake(InputError):
    """Raised by a validator, with the place of the mistake below the setting that it checks."""

    def __init__(self, mend: str, *where: str | int) -> None:
        super().__init__(mend)
        self.where = where

    @classmethod
    def of(cls, error: ValidationError, where: Where = (), keys: Iterable[str] = ()) -> Mistake:
        first = error.errors()[0]
        unknown = first["type"] == "extra_forbidden"
        mend = unknown_key(str(first["loc"][-1]), keys) if unknown else mend_for(first)
        return cls(mend, *where, *first["loc"])


@contextmanager
def located(*where: str | int) -> Iterator[None]:
    """Mistakes made inside are at this place, or below it."""
    try:
        yield
    except ValueError as error:
        raise Mistake(str(error), *where, *getattr(error, "where", ())) from None


def near_miss(word: str, choices: Iterable[str]) -> str | None:
    """The choice that was probably meant. A unit or a first part that they share is no likeness."""

    def likeness(choice: str) -> float:
        a, b = word.lower(), choice.lower()
        if a.rpartition(".")[0] == b.rpartition(".")[0]:
            a, b = a.rpartition(".")[2], b.rpartition(".")[2]
        if a == b.rpartition(".")[2]:
            return NEAR
        if re.search(_UNIT, a) or not a.startswith(re.sub(_UNIT, "_", b)):
            a, b = re.sub(_UNIT, "", a), re.sub(_UNIT, "", b)
        return difflib.SequenceMatcher(None, a, b).ratio()

    best = max(choices, key=likeness, default=None)
    return best if best and likeness(best) >= NEAR else None


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    meant = near_miss(word, choices)
    return meant and f'did you mean "{meant}"?'


def unknown_key(key: str, keys: Iterable[str]) -> str:
    keys = list(keys)
    return "unknown key; " + (
        did_you_mean(key, keys) or f"use {', '.join(keys)}" if keys else "remove it"
    )


def mend_for(error: ErrorDetails) -> str:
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
    if kind == "value_error" and (
        isinstance(value, dict | None) or isinstance(context["error"], Mistake)
    ):
        return mend
    return f"got {_shown(value)}; {mend}"


def _shown(value: Any) -> str:
    text = "nothing" if value is None else f'"{value}"' if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else text[:59] + "…"
