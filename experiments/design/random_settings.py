"""Settings that are drawn at random, such as `phase_deg: {uniform: [0, 360]}`."""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Container, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from ..config.mistakes import Mistake, Where
from ..config.settings import Name, Settings
from .levels import as_logged
from .measured import Measured

NORMAL_REACH_SD = 4
"""A normal draw beyond this (1 in 16,000) is made again, so that `check` can try the extremes."""
MOST_CROSSED = 64
"""So many combinations of random settings' extremes are tried. Beyond that, every pair is."""
MOST_WORDS_CROSSED = 4
_KINDS = ("uniform", "normal", "one_of")
_Pair = Annotated[list[float], Field(min_length=2, max_length=2)]


class Random(Settings):
    """In place of any setting of a stimulus, a companion, the timing or a block's observer."""

    uniform: _Pair | None = None
    """The least and the greatest value."""
    normal: _Pair | None = None
    """The mean and the SD. Draws stay within 4 SDs."""
    one_of: list[Any] | None = Field(default=None, min_length=1, max_length=1000)
    """Values that are equally likely."""
    per: Literal["presentation", "trial"] = "presentation"
    """Whether this setting is drawn again for each presentation, or once for the whole trial."""
    shared: Name | None = None
    """Settings with the same name here follow one draw for each trial, as the phases of a centre
    and its surround may. Without `per: trial`, they follow one draw for each element of an
    array."""
    distinct: bool = False
    """With `one_of`: no value comes twice in a trial, in this or any other distinct setting. In an
    array's signal, it also differs from the value that it replaces."""

    @model_validator(mode="after")
    def _one_distribution(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError("give one of uniform, normal and one_of")
        if self.uniform and self.uniform[0] >= self.uniform[1]:
            raise ValueError("uniform takes the least value, and then a greater one")
        if self.normal and self.normal[1] <= 0:
            raise ValueError("normal takes the mean, and then an SD above 0")
        if take_out(self.one_of)[1]:
            raise ValueError("the values of one_of cannot themselves be random or measured")
        if self.distinct and (self.shared or not self.one_of):
            raise ValueError("only a `one_of` that is not shared can be distinct")
        if self.distinct and len(set(map(as_text, self.one_of or ()))) < len(self.one_of or ()):
            raise ValueError("list each value of a distinct draw once")
        return self

    @property
    def form(self) -> str:
        """Draws of one form follow each other, when they are made from one random number."""
        if self.one_of:
            return f"one_of {len(self.one_of)} values"
        return "normal" if self.normal else "uniform"

    @property
    def extremes(self) -> list[Any]:
        """The values that decide whether every draw can be shown. A typical one comes first."""
        if self.one_of:
            return self.one_of
        low, high = self._range
        return [(low + high) / 2, low, high]

    @property
    def _range(self) -> list[float]:
        mean, sd = self.normal or (0, 0)
        return self.uniform or [mean - NORMAL_REACH_SD * sd, mean + NORMAL_REACH_SD * sd]

    def draw(self, rng: np.random.Generator) -> Any:
        if self.one_of:
            return self.one_of[rng.integers(len(self.one_of))]
        (low, high), (mean, sd) = self._range, self.normal or (0, 0)
        while True:
            value = as_logged(rng.normal(mean, sd) if self.normal else rng.uniform(low, high))
            if low <= value <= high:
                return value

    def draws(self, count: int, rng: np.random.Generator, taken: Container[str] = ()) -> list[Any]:
        """If they are distinct, none is among those `taken`, which are given `as_text`."""
        if not self.distinct:
            return [self.draw(rng) for _ in range(count)]
        free = [value for value in self.one_of or () if as_text(value) not in taken]
        return [free[index] for index in rng.permutation(len(free))[:count]]

    def source(self, path: str) -> int:
        """The number of its random stream, if it is the setting at this path."""
        return zlib.crc32((f"shared {self.shared}" if self.shared else path).encode())

    def written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


Undecided = Random | Measured
"""A setting whose value is known only when its trial is due."""


def take_out(written: Any, where: Where = ()) -> tuple[Any, dict[Where, Undecided]]:
    """The same data with a typical value in place of each undecided setting, and those settings."""
    if measured := Measured.at(written, where):
        return measured.extremes[0], {where: measured}
    if isinstance(written, dict) and any(kind in written for kind in _KINDS):
        try:
            random = Random.model_validate(written, strict=True)
        except ValidationError as error:
            raise Mistake.of(error, where, Random.model_fields) from None
        return random.extremes[0], {where: random}
    if not isinstance(written, dict | list):
        return written, {}
    data: Any = written.copy()
    found = {}
    for key, value in written.items() if isinstance(written, dict) else enumerate(written):
        data[key], inside = take_out(value, (*where, key))
        found |= inside
    return data, found


def corners(random: Mapping[str, Undecided]) -> list[dict[str, Any]]:
    """Values for these paths that between them try every extreme. Typical ones come first."""
    extremes = {path: each.extremes for path, each in random.items()}
    # Settings that share a draw take the same place among their extremes.
    draws = {path: (getattr(each, "shared", None) or (path,)) for path, each in random.items()}
    ends: dict[object, list[int]] = {}
    for path, values in extremes.items():
        ends[draws[path]] = sorted({*ends.get(draws[path], ()), *_ends(values)})
    in_step = range(max(map(len, extremes.values()), default=1))
    places = [dict.fromkeys(ends, place) for place in in_step]
    if len(ends) > 1:
        places += (dict(zip(ends, each, strict=True)) for each in _crossed([*ends.values()]))
    tries = [
        {path: values[each[draws[path]] % len(values)] for path, values in extremes.items()}
        for each in places
    ]
    return [each for i, each in enumerate(tries) if each not in tries[:i]]


def _ends(values: list[Any]) -> list[int]:
    """The places of the least and the greatest. Of a few words all, and of many by length."""
    numbers = all(type(value) in (int, float) for value in values)
    if not numbers and len(values) <= MOST_WORDS_CROSSED:
        return list(range(len(values)))
    sizes = values if numbers else [len(as_text(value)) for value in values]
    ranked = sorted(range(len(values)), key=sizes.__getitem__)
    return [ranked[0], ranked[-1]]


def _crossed(ends: list[list[Any]]) -> list[tuple]:
    if math.prod(map(len, ends)) <= MOST_CROSSED:
        return list(itertools.product(*ends))
    # Any two settings differ in some bit of their numbers, and so meet with every pair of values.
    turns = list(itertools.product(range(max(map(len, ends))), repeat=2))
    return [
        tuple(values[turn[number >> bit & 1] % len(values)] for number, values in enumerate(ends))
        for bit in range(len(ends).bit_length())
        for turn in turns
    ]


def as_text(value: Any) -> str:
    """A setting's value in one line, safe in a table: no quotes, and never a formula."""
    if isinstance(value, dict):
        return "(" + " ".join(f"{key}={as_text(item)}" for key, item in value.items()) + ")"
    if isinstance(value, list):
        return "(" + " ".join(map(as_text, value)) + ")"
    if isinstance(value, str):
        text = " ".join(value.replace('"', "'").split())
        return f"({text})" if text[:1] in "=+-@" else text
    return "none" if value is None else f"{value:g}" if type(value) is float else str(value).lower()
