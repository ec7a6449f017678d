"""What a numeric setting is called on an axis, its unit, and the scale that fits use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel

from ...analysis.logs.format import UNITS, Axis


@dataclass(frozen=True)
class Measure:
    """Goes in a setting's `Annotated`. What it leaves out is read from the setting's name."""

    name: str | None = None
    unit: str | None = None
    scale: Literal["linear", "log10"] = "linear"


def axis_named(setting: str, measure: Measure | None = None) -> Axis:
    """`orientation_deg` is Orientation, in deg."""
    measure = measure or Measure()
    suffix = next((suffix for suffix in UNITS if setting.endswith(suffix)), "")
    name = setting.removesuffix(suffix).replace("_", " ").capitalize()
    unit = UNITS.get(suffix, "") if measure.unit is None else measure.unit
    return Axis(name=measure.name or name, unit=unit, scale=measure.scale)


def measure_of(model: type[BaseModel], path: str) -> Axis | None:
    """The axis of a numeric setting, which may lie inside another, as `flankers.contrast` does."""
    setting, _, inner = path.partition(".")
    if (field := model.model_fields.get(setting)) is None:
        return None
    kinds = _kinds(field.annotation)
    if inner:
        models = (kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel))
        return next(filter(None, (measure_of(each, inner) for each in models)), None)
    if float not in kinds and int not in kinds:
        return None
    measures = [each for each in field.metadata if isinstance(each, Measure)]
    return axis_named(setting, measures[-1] if measures else None)


def _kinds(annotation: object) -> list[object]:
    """The types that a value may have. A list of numbers is not a number."""
    if getattr(annotation, "__name__", "") in ("list", "dict", "Literal"):
        return []
    return [annotation, *(kind for part in get_args(annotation) for kind in _kinds(part))]
