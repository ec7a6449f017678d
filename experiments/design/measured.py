"""Values that an earlier block measures, such as `{measured: detect.threshold, times: 3}`.

The estimate is a column of every row that rests on it, so a resumed session reads it back.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self
from unicodedata import normalize

from pydantic import AfterValidator, Field, ValidationError, model_validator

from ..config.mistakes import Mistake, Where
from ..config.settings import Settings
from .levels import as_logged, whole_if_it_is

Estimates = Mapping[str, float | None]
"""By their columns. `None` where there was none to use, and `otherwise` stands in."""
_Named = Annotated[str, AfterValidator(lambda text: normalize("NFC", text))]
"""As names are kept, however their accents were typed."""
_WRITTEN_AS_LEVELS = ("levels", "standards", "adaptive")
_OF_THE_TASK = (*_WRITTEN_AS_LEVELS, "adjust", "then")


class Measured(Settings):
    """In place of a numeric setting, a level, a standard or a `start`."""

    per: ClassVar[str] = "trial"
    shared: ClassVar[None] = None
    one_of: ClassVar[None] = None

    measured: _Named
    """A block's name and one of its estimates, as in `detect.threshold`. It comes from this session
    if that block is an earlier one, and else from the subject's latest session that has it."""
    condition: _Named | None = None
    """Which of that block's conditions, if it has several."""
    times: float = 1.0
    """The estimate is multiplied by this."""
    plus: float = 0.0
    """This is then added."""
    within: list[float] = Field(min_length=2, max_length=2)
    """The least and the greatest result that may be used, in linear values. `check` tries both."""
    otherwise: float | None = None
    """The value if the estimate is missing, rough or not within. Without it, the run then stops."""

    @model_validator(mode="after")
    def _can_be_used(self) -> Self:
        low, high = self.within
        if not (self.block and self.quantity):
            mend = "name a block and one of its estimates, as in `detect.threshold`"
            raise Mistake(mend, "measured")
        if low >= high:
            raise Mistake("give the least value, and then a greater one", "within")
        if not self.times:
            raise Mistake("with 0, nothing is left of the estimate; write a number", "times")
        if self.otherwise is not None and not low <= self.otherwise <= high:
            raise Mistake(f"it must lie within {low:g} to {high:g}", "otherwise")
        return self

    @classmethod
    def at(cls, written: Any, where: Where) -> Measured | None:
        if not (isinstance(written, dict) and isinstance(written.get("measured"), str)):
            return None
        try:
            return cls.model_validate(written, strict=True)
        except ValidationError as error:
            raise Mistake.of(error, where, cls.model_fields) from None

    @property
    def block(self) -> str:
        return self.measured.rpartition(".")[0]

    @property
    def quantity(self) -> str:
        return self.measured.rpartition(".")[2]

    @property
    def column(self) -> str:
        words = " ".join((self.condition or "").replace('"', "'").split())
        return f"{self.measured} ({words})" if words else self.measured

    @property
    def words(self) -> str:
        """For a condition's name, so they may never change."""
        times = f"{self.times:g}×" if self.times != 1 else ""
        return times + self.column + (f"{self.plus:+g}" if self.plus else "")

    @property
    def extremes(self) -> list[float]:
        return [_middle(*self.within), *self.within]

    def value(self, estimates: Mapping[str, Any]) -> float:
        """A typical one, until there is an estimate."""
        if self.column not in estimates:
            return self.extremes[0]
        if (estimate := estimates[self.column]) is None:
            return self.extremes[0] if self.otherwise is None else self.otherwise
        return whole_if_it_is(as_logged(estimate * self.times + self.plus))

    def written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


@dataclass(frozen=True)
class MeasuredValues:
    """All of one block's.

    Those that have a path are set on each trial, as random settings are. The task's own numbers
    decide which trials there are, so for them the block is made again from what was `written`.
    """

    uses: Mapping[Where, Measured] = field(default_factory=dict)
    written: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def within(cls, written: Mapping[str, Any]) -> MeasuredValues:
        uses = dict(use for key, part in written.items() for use in _found(part, (key,)))
        return cls(uses, written if uses else {})

    @property
    def by_column(self) -> dict[str, list[Measured]]:
        found: dict[str, list[Measured]] = {}
        for use in self.uses.values():
            found.setdefault(use.column, []).append(use)
        return found

    @property
    def of_the_task(self) -> list[Where]:
        return [where for where in self.uses if where[0] in _OF_THE_TASK]

    def bounds(self) -> dict[str, tuple[float, float]]:
        """For each estimate, the least and the most with which all its uses are within."""
        found: dict[str, tuple[float, float]] = {}
        for where, use in self.uses.items():
            low, high = sorted((end - use.plus) / use.times for end in use.within)
            least, most = found.get(use.column, (low, high))
            found[use.column] = least, most = max(low, least), min(high, most)
            if least > most:
                mend = f"no value of {use.column} suits this and the block's other uses; widen it"
                raise Mistake(mend, *where, "within")
        return found

    def typical(self) -> Estimates:
        return {column: _middle(*ends) for column, ends in self.bounds().items()}

    def filled_in(self, estimates: Estimates, everywhere: bool = False) -> dict[str, Any]:
        """The block as written, with numbers in place of the task's own measured values."""
        written: Any = self.written
        for where in self.uses if everywhere else self.of_the_task:
            value = self.uses[where].value(estimates)
            if where[0] in _WRITTEN_AS_LEVELS and written.get("level_scale") == "log10":
                if min(self.uses[where].within) <= 0:
                    raise Mistake("write these as linear values, above 0", *where, "within")
                value = math.log10(value)
            written = _with(written, where, value)
        return written

    def put_back(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Into a block's dumped settings. Lists of levels were sorted, so they go back whole."""
        for where in (where for where in self.of_the_task if where[0] in settings):
            outer, original = where[:-1] if isinstance(where[-1], int) else where, self.written
            for key in outer:
                original = original[key]  # pyright: ignore[reportArgumentType]
            settings = _with(settings, outer, original)
        return settings


def _found(written: Any, where: Where) -> Iterator[tuple[Where, Measured]]:
    if use := Measured.at(written, where):
        own = where[-1] in ("start", "standard") or where[-2:-1] == ("levels",)
        if where[0] in _OF_THE_TASK and (not own or where[-1] in ("from", "to", "step")):
            raise Mistake(
                "here, only a listed level, a standard or a start can be measured", *where
            )
        yield where, use
    elif isinstance(written, dict | list):
        for key, inner in written.items() if isinstance(written, dict) else enumerate(written):
            yield from _found(inner, (*where, key))


def _with(data: Any, where: Where, value: Any) -> Any:
    copy = data.copy()
    copy[where[0]] = _with(data[where[0]], where[1:], value) if where[1:] else value
    return copy


def _middle(low: float, high: float) -> float:
    return as_logged(math.sqrt(low * high) if low > 0 else (low + high) / 2)
