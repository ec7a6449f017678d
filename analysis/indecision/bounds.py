"""The user's bounds and starting values: checked, and put on the rescaled levels."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ..errors import InputError
from .space import LIMITS
from .table import Data

ByName = Mapping[str, Sequence[float]]

MOST_STARTS = 1_000


def _numbers(option: str, name: str, given: Sequence[float], known: list[str]) -> list[float]:
    if name not in known:
        raise InputError(f"{option} has no parameter {name!r}; it has: {', '.join(known)}")
    if not (values := list(given)):
        raise InputError(f"{option} for {name} must be one number or more")
    if (name == "beta" and min(values) <= 0) or (name == "width" and min(values) < 0):
        raise InputError(f"{option} for {name} must be positive, not {given!r}")
    if name in ("epsilon", "kappa") and not 0 <= min(values) <= max(values) <= 1:
        raise InputError(f"{option} for {name} must be from 0 to 1, not {given!r}")
    return values


def checked_bounds(bounds: ByName | None) -> dict[str, tuple[float, float]]:
    checked = {}
    for name, given in (bounds or {}).items():
        values = _numbers("bounds", name, given, [*LIMITS, "epsilon"])
        if len(values) != 2 or values[0] > values[1]:
            raise InputError(f"bounds for {name} must be (lower, upper), not {given!r}")
        if name == "epsilon" and values[0]:
            raise InputError("the lower bound of epsilon must be 0")
        checked[name] = values[0], values[1]
    return checked


def _rescaled(name: str, value: float, data: Data) -> float:
    if name in ("alpha", "pse"):
        return (value - data.origin) / data.span
    return value / abs(data.span) if name == "beta" else value


def rescaled_bounds(bounds: ByName, data: Data) -> dict[str, tuple[float, float]]:
    return {
        name: (_rescaled(name, low, data), _rescaled(name, high, data))
        for name, (low, high) in bounds.items()
    }


def rescaled_starts(starts: ByName | None, data: Data) -> dict[str, list[float]]:
    known = [*LIMITS, "epsilon", "kappa"]
    rescaled = {
        name: [_rescaled(name, value, data) for value in _numbers("starts", name, given, known)]
        for name, given in (starts or {}).items()
    }
    if (count := math.prod(map(len, rescaled.values()))) > MOST_STARTS:
        raise InputError(f"starts make {count:,} combinations; the limit is {MOST_STARTS:,}")
    return rescaled
