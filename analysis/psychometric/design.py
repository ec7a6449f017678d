"""What kind of experiment a user's options describe, with every value checked."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from ..errors import InputError
from ..inference.patterns import trend
from .options import PsychometricOptions
from .sigmoids import Sigmoid, sigmoid_named

LEAST_LEVELS = 3
# As z of the trend.
_SURE_FALL = -4
_FIXABLE = "threshold", "width", "lapse", "guess", "interval_bias", "overdispersion"


class TooFewLevels(InputError):
    """Where one table holds many functions, this spoils only one of them."""


@dataclass(frozen=True)
class PsychometricDesign:
    name: str
    """"2AFC" and so on, "yes/no" or "equal asymptotes"."""
    sigmoid: Sigmoid
    percents: list[float]
    dprimes: list[float]
    """Where further thresholds are read."""
    warnings: list[str]


def checked_design(
    options: PsychometricOptions, level: NDArray, k: NDArray, n: NDArray, ordered: bool
) -> PsychometricDesign:
    """The counts are in order of level. They are `ordered` if the test had both positions."""
    afc, comparison, fixed = options.afc, options.equal_asymptotes, options.fixed or {}
    name, sigmoid = _name(options, k, n), sigmoid_named(options.sigmoid)
    _check_fixed(fixed, sigmoid, name, ordered)
    _check_levels(sigmoid, level, 2 if {"threshold", "width"} & set(fixed) else LEAST_LEVELS)
    if (ends := options.level_range) is not None:
        least = 0 if sigmoid.logarithmic else -math.inf
        if len(ends) != 2 or not least < ends[0] < ends[1] < math.inf:
            raise InputError(f"level_range must be a low and a high level, not {ends}")
    unstated = (
        "No design was given. Some proportions are too low for forced choice, so the data were "
        "fitted as yes/no. Add --yes-no to confirm that."
    )
    return PsychometricDesign(
        name,
        sigmoid,
        _within(options.percent_correct, [75.0] * bool(afc), 100 / (afc or 100), 100, "percent"),
        _within(options.dprimes, [1.0] * bool(afc), -10 * comparison, 10, "d′"),
        [] if afc or options.yes_no or comparison else [unstated],
    )


def _name(options: PsychometricOptions, k: NDArray, n: NDArray) -> str:
    """Unstated, it is yes/no only where forced choice is ruled out."""
    if options.afc is not None:
        if options.yes_no or options.equal_asymptotes:
            raise InputError("afc fixes the guess rate, so it excludes yes_no and equal_asymptotes")
        return f"{options.afc}AFC"
    if options.equal_asymptotes:
        return "equal asymptotes"
    if not options.yes_no and not below_chance(k, n, 0.25):
        raise InputError(
            "say what kind of experiment this is: --afc 2 (afc=2) for forced choice, --yes-no "
            "(yes_no=True), or --equal-asymptotes (equal_asymptotes=True) for a comparison"
        )
    return "yes/no"


def directions_to_try(direction: str, k: NDArray, n: NDArray) -> list[bool]:
    """Whether the function falls, for each way in which it is fitted."""
    if direction != "auto":
        return [direction == "falling"]
    z = trend(k, n)
    return [False] if z >= 0 else [True] if z < _SURE_FALL else [False, True]


def below_chance(k: NDArray, n: NDArray, chance: float) -> bool:
    """Whether the rate over some run of levels from either end is clearly under chance."""
    correct, total = (np.append(a.cumsum(), a[::-1].cumsum()) for a in (k, n))
    return bool(bdtr(correct, total.astype(np.int64), chance).min() < 2e-4)


def _check_fixed(fixed: Mapping[str, float], sigmoid: Sigmoid, design: str, ordered: bool) -> None:
    for name, given in fixed.items():
        if name not in (*_FIXABLE, "previous_bias"):
            choices = ", ".join(_FIXABLE)
            raise InputError(f"a fixed parameter must be {choices} or previous_bias, not {name!r}")
        positive = name == "width" or (name == "threshold" and sigmoid.logarithmic)
        if positive and given <= 0:
            raise InputError(f"the fixed {name} must be above 0, not {given:g}")
        most = {"lapse": 0.5, "guess": 0.5 + 1e-12, "overdispersion": 1}.get(name)
        if most and not 0 <= given < most:
            raise InputError(f"the fixed {name} must lie from 0 to {most:g}, not at {given:g}")
    if "guess" in fixed and design != "yes/no":
        raise InputError(
            "the guess rate can be fixed only in a yes/no fit; here the design sets it"
        )
    if fixed.get("interval_bias") and not ordered:
        raise InputError("an interval bias needs two presentations, and the column test_position")
    if {"threshold", "width", "lapse", *["guess"] * (design == "yes/no")} <= set(fixed):
        raise InputError("every parameter of the function is fixed, so there is nothing to fit")


def _check_levels(sigmoid: Sigmoid, level: NDArray, needed: int) -> None:
    if sigmoid.logarithmic and level[0] < 0:
        raise InputError(
            f"the {sigmoid.name} sigmoid takes the logarithm of the level, and {level[0]:g} has "
            "none; give linear levels, or use the gumbel or normal sigmoid on these"
        )
    if np.abs(level).max() > 1e100:
        raise InputError("levels must lie within ±1e100")
    if (tested := np.isfinite(sigmoid.to_axis(np.unique(level))).sum()) < needed:
        besides = " besides level 0" if tested < len(np.unique(level)) else ""
        raise TooFewLevels(
            f"a psychometric function needs trials at {needed} levels or more, and these data have "
            f"{tested}{besides}"
        )


def _within(
    given: Sequence[float] | None, usual: list[float], least: float, most: float, what: str
) -> list[float]:
    values = np.atleast_1d(usual if given is None else given).astype(float).tolist()
    for value in values:
        if not least < value < most:
            name = "percent_correct" if what == "percent" else f"each {what}"
            raise InputError(f"{name} must lie between {least:.3g} and {most}, not at {value:g}")
    return values
