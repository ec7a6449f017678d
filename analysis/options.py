"""A fit's options. Each one's type, default and help are written once, as a field.

The command line's flags and the Python signature are both made from these fields.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SkipValidation,
    ValidationError,
)
from pydantic_core import PydanticCustomError

from .errors import InputError

P = ParamSpec("P")
R = TypeVar("R")
AnyOptions = TypeVar("AnyOptions", bound="Options")


@dataclass(frozen=True)
class Metavar:
    """How `--help` shows an option's value, such as "ROLE=NAME"."""

    text: str


Numbers = Annotated[
    Sequence[float], BeforeValidator(lambda given: np.ravel(given).tolist()), Metavar("A,B,…")
]
"""One number or several. On the command line they have commas between."""
Count = Annotated[int, Field(ge=0, le=100_000)]
"""A number of simulations."""
Pairs = Mapping[str, Any] | Iterable[str] | str | None
"""A mapping, or texts as on the command line."""


def none_or(least: int, most: int) -> AfterValidator:
    """The rule for a number of simulations, of which too few would mislead."""

    def check(count: int) -> int:
        if count and not least <= count <= most:
            raise PydanticCustomError(
                "count", "must be 0 or from {range}", {"range": f"{least} to {most:,}"}
            )
        return count

    return AfterValidator(check)


class Options(BaseModel):
    """Base of all options. A field's docstring is its help."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    seed: Annotated[int, Field(ge=0)] = 0
    """The seed of the simulations."""
    axis_label: str = "Level"
    """The name and unit of the levels, for charts and tables."""

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls(**given)
        except ValidationError as error:
            first = error.errors()[0]
        name = str(first["loc"][0]) if first["loc"] else ""
        if first["type"] == "extra_forbidden":
            near = get_close_matches(name, cls.model_fields, 1)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise InputError(f"this fit has no option {name}{hint}")
        if first["type"] == "missing":
            raise InputError(
                f"this fit needs the option {name}: {cls.model_fields[name].description}"
            )
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause
        rule = first["msg"].removeprefix("Input ").replace("should", "must")
        raise InputError(f"{name} {rule}, not {first['input']!r}")

    def given(self) -> dict[str, Any]:
        """The options that were set, which go before a log's own defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


class TableOptions(Options):
    """Base of a method's options: these say how its table is read. `fitting.fit` applies them."""

    column: Annotated[Pairs, SkipValidation, Metavar("ROLE=NAME")] = None
    """Take a role from this column."""
    derive: Annotated[Pairs, SkipValidation, Metavar("NAME=EXPRESSION")] = None
    """Work out a new column from others, as in "correct=key==side". Backticks quote a name."""
    map: Annotated[Pairs, SkipValidation, Metavar("ROLE:OLD=NEW")] = None
    """Say what a value means."""
    levels: Numbers | None = None
    """The values of levels that the table gives as ranks."""
    where: Annotated[Pairs, SkipValidation, Metavar("NAME=VALUE")] = None
    """Keep only these rows."""
    by: Annotated[Iterable[str] | str | None, SkipValidation, Metavar("NAME")] = None
    """Fit each value of this column apart."""
    reference: Annotated[Pairs, SkipValidation, Metavar("NAME=VALUE")] = None
    """Compare the other conditions with this one. Default: the first."""
    observer: Annotated[str | None, Metavar("NAME")] = None
    """The column that says who answered, where its name does not show that."""
    pool_observers: bool = False
    """Fit all observers' trials as one. By default each observer is fitted apart."""
    decimal: Annotated[str | None, Metavar("MARK")] = None
    """The decimal mark, a point or a comma, where 1,250 could be read both ways."""


def takes(
    options: Callable[P, AnyOptions],
) -> Callable[[Callable[[Any, AnyOptions], R]], Callable[Concatenate[Any, P], R]]:
    """Turn `fit(table, options)` into `fit(table, **keywords)`, which checks the keywords."""
    kind: Any = options

    def decorate(function: Callable[[Any, AnyOptions], R]) -> Callable[Concatenate[Any, P], R]:
        own = signature(function)
        first = next(iter(own.parameters.values()))

        @wraps(function)
        def with_keywords(*data: Any, **given: Any) -> R:
            (table,) = data or [given.pop(first.name)]
            return function(table, kind.checked(given))

        keywords = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=_default(f), annotation=f.annotation)
            for name, f in fields_in_order(kind).items()
        ]
        shown: Any = with_keywords
        shown.__signature__ = own.replace(parameters=[first, *keywords])
        return shown

    return decorate


def _default(field: Any) -> Any:
    return Parameter.empty if field.is_required() else field.default


def fields_in_order(options: type[Options]) -> dict[str, Any]:
    """A method's own options first, then those that all methods have."""
    fields = options.model_fields.items()
    return dict(sorted(fields, key=lambda item: item[0] in TableOptions.model_fields))
