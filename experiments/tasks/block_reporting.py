"""The part of a block that says what its report shows, besides the task's own fit."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from ..config.settings import Settings

Label = Annotated[str, Field(min_length=1, max_length=120)]
Value = str | bool | int | float


def _listed(written: Any) -> Any:
    return written if isinstance(written, list) else [written]


Columns = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
Values = Annotated[
    list[Value], BeforeValidator(_listed, json_schema_input_type=Value | list[Value])
]


class Analysis(Settings):
    """One more result, with its means, effects, chart and CSV rows."""

    measure: str
    """A logged column, such as `response_time`, or a quantity of the fit, such as `threshold`."""
    by: Columns = []
    """Factors besides the conditions: any logged column, `session`, or `previous.COLUMN`."""
    where: dict[str, Values] = {}
    """Keep only the trials that have this value, or one of these, in each column."""
    slope: str | None = None
    """Also give the slope over this numeric column or setting."""
    statistic: Literal["mean", "median"] = "mean"
    """What is taken of each observer's trials."""
    within: list[float] | None = Field(None, min_length=2, max_length=2)
    """Leave out, and count, values outside these two limits. Times are in ms."""
    label: Label | None = None
    """The result's name in titles and charts."""

    @field_validator("within")
    @classmethod
    def _rising(cls, limits: list[float] | None) -> list[float] | None:
        if limits and limits[0] >= limits[1]:
            raise ValueError("give the lower limit first")
        return limits


class BlockReporting(Settings):
    analyse: list[Analysis] = Field([], max_length=50)
    """Further results, such as response times. They change nothing that is shown."""
    labels: dict[str, Label | dict[Value, Label]] = {}
    """Words for tables and charts: for `level`, a quantity such as `threshold`, or a path that the
    conditions set. A path may instead have a word for each of its values."""
    reference: str | dict[str, Value] | None = None
    """What the other conditions are compared with: a listed condition's name, or a value for each
    of some factors. By default it is the first."""
