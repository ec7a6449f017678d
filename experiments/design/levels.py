"""Stimulus levels as a config writes them: a list or a range, linear or log10."""

from __future__ import annotations

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat

from ..config.settings import Settings

MAX_LEVELS = 500
LevelScale = Literal["linear", "log10"]


class Range(Settings):
    """Evenly spaced levels, with both ends."""

    start: float = Field(alias="from")
    """The first level."""
    to: float
    """The last level."""
    step: PositiveFloat
    """The distance between neighbours."""


def _expand(written: Any) -> Any:
    if not isinstance(written, dict):
        return written
    span = Range.model_validate(written, strict=True)
    steps = (span.to - span.start) / span.step
    if steps > MAX_LEVELS:
        raise ValueError(f"this makes more than {MAX_LEVELS} levels; take a larger step")
    if steps < 0 or abs(steps - round(steps)) > 1e-6:
        raise ValueError("whole steps upward from `from` must end on `to`; change one of the three")
    return [round(span.start + i * span.step, 12) for i in range(round(steps) + 1)]


def _distinct(levels: list[float]) -> list[float]:
    level, count = Counter(map(as_logged, levels)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{level:g} is listed twice; list each level once")
    return sorted(levels)


def as_logged(written: float, scale: LevelScale = "linear") -> float:
    """The linear level that is both shown and logged. Six digits survive a spreadsheet."""
    return float(f"{10.0 ** min(written, 300) if scale == 'log10' else written:.6g}")


def whole_if_it_is(value: float) -> float:
    """So that a level can set a count as well."""
    return int(value) if float(value).is_integer() else value


Levels = Annotated[
    list[float],
    Field(min_length=1, max_length=MAX_LEVELS),
    BeforeValidator(_expand, json_schema_input_type=list[float] | Range),
    AfterValidator(_distinct),
]
