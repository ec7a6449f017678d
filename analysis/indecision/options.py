"""Checks on the options of a fit, and their translation to rescaled levels."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np

from ..errors import InputError
from .choice import ErrorRule
from .space import LIMITS
from .table import Data

Bounds = Mapping[str, tuple[float, float]]
Starts = Mapping[str, float | Sequence[float]]

MOST_DRAWS, MOST_STARTS = 100_000, 1_000
_NAMED: dict[str, ErrorRule] = {
    "auto": "auto",
    "none": (0, 0),
    "common": "common",
    "common-decided": "common-decided",
    "full": (1, 1),
    "best-bic": "best-bic",
    "best-likelihood": "best-likelihood",
}
_SHAPES = {"auto": [False, True], "linear": [False], "curved": [True]}


def error_rule(errors: str | Sequence[int]) -> ErrorRule:
    if pair := re.fullmatch(r"[(\[]?\s*([0-7])\s*,\s*([0-7])\s*[)\]]?", str(errors)):
        return int(pair[1]), int(pair[2])
    if str(errors) not in _NAMED:
        raise InputError(
            f"errors must be {', '.join(_NAMED)} or two of the paper's models 0 to 7, "
            f"such as 1,0; not {errors!r}"
        )
    return _NAMED[str(errors)]


def shapes(shape: str, data: Data, names: set[str]) -> list[bool]:
    """Whether μ is curved, for each shape that may be fitted. `names` are the user's bounds."""
    if shape not in _SHAPES:
        raise InputError(f"shape must be {' or '.join(_SHAPES)}, not {shape!r}")
    needs_alpha = data.standards[0] is None or len(data.standards) > 1 or "alpha" in names
    if needs_alpha and shape == "linear":
        raise InputError("a linear μ has no α, which detection and bounds on alpha need")
    return [True] if needs_alpha else _SHAPES[shape]


def check_draws(bootstrap: int, seed: int) -> None:
    if not (isinstance(bootstrap, Integral) and 0 <= int(bootstrap) <= MOST_DRAWS):
        raise InputError(f"bootstrap must be from 0 to {MOST_DRAWS:,}, not {bootstrap!r}")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"seed must be a whole number from 0, not {seed!r}")


def _numbers(option: str, name: str, given: object, known: list[str]) -> list[float]:
    if name not in known:
        raise InputError(f"{option} has no parameter {name!r}; it has: {', '.join(known)}")
    try:
        values = np.asarray(given, float).ravel().tolist()
    except (TypeError, ValueError):
        values = []
    if not values or not all(map(math.isfinite, values)):
        raise InputError(f"{option} for {name} must be finite numbers, not {given!r}")
    if (name == "beta" and min(values) <= 0) or (name == "width" and min(values) < 0):
        raise InputError(f"{option} for {name} must be positive, not {given!r}")
    if name in ("epsilon", "kappa") and not 0 <= min(values) <= max(values) <= 1:
        raise InputError(f"{option} for {name} must be from 0 to 1, not {given!r}")
    return values


def checked_bounds(bounds: Bounds | None) -> dict[str, tuple[float, float]]:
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
    return value / data.span if name == "beta" else value


def rescaled_bounds(bounds: Bounds, data: Data) -> dict[str, tuple[float, float]]:
    return {
        name: (_rescaled(name, low, data), _rescaled(name, high, data))
        for name, (low, high) in bounds.items()
    }


def rescaled_starts(starts: Starts | None, data: Data) -> dict[str, list[float]]:
    known = [*LIMITS, "epsilon", "kappa"]
    rescaled = {
        name: [_rescaled(name, value, data) for value in _numbers("starts", name, given, known)]
        for name, given in (starts or {}).items()
    }
    if (count := math.prod(map(len, rescaled.values()))) > MOST_STARTS:
        raise InputError(f"starts make {count:,} combinations; the limit is {MOST_STARTS:,}")
    return rescaled
