"""From a user's options to a model, with every value checked."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from ..errors import InputError
from .model import Model, Parameters
from .sigmoids import Sigmoid

# Most functions rise, and a short adaptive run of one often shows a slight fall by chance.
LOG_ODDS_RISING = 2.0


class TooFewLevels(InputError):
    """Where one table holds many functions, this spoils only one of them."""


def design_named(
    afc: int | None, yes_no: bool, equal_asymptotes: bool, k: NDArray, n: NDArray
) -> str:
    """The kind of experiment. Unstated, it is yes/no only where forced choice is ruled out."""
    if afc is not None:
        if yes_no or equal_asymptotes:
            raise InputError("afc fixes the guess rate, so it excludes yes_no and equal_asymptotes")
        return f"{afc}AFC"
    if equal_asymptotes:
        return "equal asymptotes"
    if not yes_no and not below_chance(k, n, 0.25):
        raise InputError(
            "say what kind of experiment this is: --afc 2 (afc=2) for forced choice, --yes-no "
            "(yes_no=True), or --equal-asymptotes (equal_asymptotes=True) for a comparison"
        )
    return "yes/no"


def below_chance(k: NDArray, n: NDArray, chance: float) -> bool:
    """Whether the rate over some run of levels from either end is clearly under chance."""
    correct, total = (np.append(a.cumsum(), a[::-1].cumsum()) for a in (k, n))
    return bool(bdtr(correct, total.astype(np.int64), chance).min() < 2e-4)


def trend(k: NDArray, n: NDArray) -> float:
    """z of the rank correlation between level and response, for rows in order of level."""
    return float(_running_trend(k, n)[-1])


def _running_trend(k: NDArray, n: NDArray) -> NDArray:
    """The same for the rows up to each row."""
    total, correct = n.cumsum(), k.cumsum()
    rank, rate = total - n / 2, correct / total
    squares = np.maximum((rank**2 * n).cumsum() - total**3 / 4, 0)
    return ((rank * k).cumsum() - correct * total / 2) / np.sqrt(rate * (1 - rate) * squares + 1e-6)


def turning_point(level: NDArray, k: NDArray, n: NDArray) -> tuple[float, bool] | None:
    """A level with clear and opposite trends on its two sides, and whether it is a peak."""
    levels, index = np.unique(level, return_inverse=True)
    k, n = np.bincount(index, k), np.bincount(index, n)
    before, after = _running_trend(k, n), -_running_trend(k[::-1], n[::-1])[::-1]
    weaker, stronger = np.sort(np.abs([before, after]), axis=0)
    # A slight dip at one end of a rise is scatter, however many trials make it significant.
    turns = (before * after < 0) & (weaker > np.maximum(3, 0.4 * stronger))
    best = np.where(turns, weaker + stronger, 0).argmax()
    return (float(levels[best]), bool(before[best] > 0)) if turns.any() else None


def build_model(
    sigmoid: Sigmoid,
    afc: int | None,
    equal_asymptotes: bool,
    ordered: bool,
    fixed: Mapping[str, float],
) -> Model:
    """A rising function. It has an interval bias if the trials are `ordered`."""
    values: dict[str, Any] = {"interval_bias": None if ordered else 0.0}
    for name, given in fixed.items():
        if name not in Parameters._fields:
            choices = " or ".join(Parameters._fields)
            raise InputError(f"a fixed parameter must be {choices}, not {name!r}")
        positive = name == "width" or (name == "threshold" and sigmoid.logarithmic)
        if positive and given <= 0:
            raise InputError(f"the fixed {name} must be above 0, not {given:g}")
        most = {"lapse": 0.5, "guess": 0.5 + 1e-12, "overdispersion": 1}.get(name)
        if most and not 0 <= given < most:
            raise InputError(f"the fixed {name} must lie from 0 to {most:g}, not at {given:g}")
        values[name] = float(sigmoid.to_axis(given) if name == "threshold" else given)
    if "guess" in values and (afc or equal_asymptotes):
        raise InputError(
            "the guess rate can be fixed only in a yes/no fit; here the design sets it"
        )
    if fixed.get("interval_bias") and not ordered:
        raise InputError("an interval bias needs two presentations, and the column test_position")
    if afc:
        values["guess"] = 1 / afc
    return Model(sigmoid, **values, equal_asymptotes=equal_asymptotes)


def check_levels(model: Model, level: NDArray, level_range: Sequence[float] | None = None) -> None:
    sigmoid = model.sigmoid
    if sigmoid.logarithmic and level[0] < 0:
        raise InputError(
            f"the {sigmoid.name} sigmoid takes the logarithm of the level, and {level[0]:g} has "
            "none; give linear levels, or use the gumbel or normal sigmoid on these"
        )
    if np.abs(level).max() > 1e100:
        raise InputError("levels must lie within ±1e100")
    tested = np.isfinite(sigmoid.to_axis(np.unique(level))).sum()
    needed = 3 if model.threshold is None and model.width is None else 2
    if tested < needed:
        besides = " besides level 0" if tested < len(np.unique(level)) else ""
        raise TooFewLevels(
            f"a psychometric function needs trials at {needed} levels or more, and these data have "
            f"{tested}{besides}"
        )
    if level_range is not None:
        least = 0 if sigmoid.logarithmic else -math.inf
        if len(level_range) != 2 or not least < level_range[0] < level_range[1] < math.inf:
            raise InputError(f"level_range must be a low and a high level, not {level_range}")
