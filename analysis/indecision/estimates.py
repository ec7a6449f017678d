"""From fitted parameters to what may be reported, in the user's units, with every caveat."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ..inference.fit import Inference
from ..results import Estimate
from .choice import Candidate, RatioTest, shows_indecision
from .likelihood import BEND, SHIFT, SLOPE
from .model import JUDGMENTS
from .profile import Interval, intervals
from .space import LIMITS, Space
from .table import BLANK, Data

Key = tuple[str, int]
"""A measure's name and the number of its standard."""

LINEAR = "no tested level is near the detection threshold, so it cannot be estimated"
CONFOUNDED = "2AFC data confound it with guessing biases"
SWAPPED = "the test was chosen less often as its level rose; keys or positions may be swapped"
_FALLING_OR_SWAPPED = (
    "either the keys were swapped, or lower levels are easier (--direction falling)"
)
_NO_INDECISION = (
    "these 2AFC data show no sign of indecision, so guessing could mimic any sensitivity; "
    "fit them with δ1 = δ2 (--never-undecided)"
)
_CLEAR_Z = 3.5
"""Chance goes this far in one direction in about one data set of 4,000."""
_UNRELATED = "the responses do not measurably follow the level"


@dataclass(frozen=True)
class AtStandard:
    """What differs between the standards of a joint fit. Detection has `standard` None."""

    standard: float | None
    trials: int
    pse: Estimate
    dl: Estimate
    delta1: Estimate
    delta2: Estimate
    anchor: Estimate
    """μs(xs)"""
    test_at_standard: Estimate
    """μt(xs)"""


def obstacle(space: Space, data: Data, best: Candidate) -> str | None:
    """Why nothing at all can be estimated, if so."""
    design, counts = data.design, data.counts[0]
    null = trend = variance = 0.0
    for order, standard in np.ndindex(2, len(design.standards)):
        rows = (design.standard_of_row[order] == standard) & counts[order].any(0)
        if not rows.any():
            continue
        cells = counts[order][:, rows]
        trials, totals = cells.sum(0), cells.sum(1)
        null -= 2 * xlogy(totals, totals / totals.sum()).sum()
        # Cochran and Armitage's trend, of choices of the test against the level's rank.
        score = np.linspace(1, -1, len(cells)) * (1 - 2 * order)
        if design.format == "same-different":
            score = np.array([-1.0, 1.0])
        score -= np.average(score, weights=totals)
        rank = np.arange(len(trials)) - np.average(np.arange(len(trials)), weights=trials)
        trend += np.sign(data.span) * score @ cells @ rank
        variance += np.average(score**2, weights=totals) * (trials @ rank**2)
    if trend < -_CLEAR_Z * math.sqrt(variance) - 1e-9:
        if design.format != "same-different":
            return SWAPPED
        if data.standards == [None]:
            return _FALLING_OR_SWAPPED
    if not RatioTest.of(null - best.value, 3).rejects():
        return _UNRELATED
    return None if shows_indecision(space, data.counts, best) else _NO_INDECISION


def assumption(space: Space, data: Data) -> str | None:
    """What the sensory measures hang on, where no response shows the observer's indecision."""
    if space.design.format == "2afc":
        return "assuming δ1 = δ2" if space.never_undecided else "assuming δ1 ≠ δ2"
    if space.design.format == "ternary" and not data.counts[0, :, 1].any():
        return "assuming that the observer, who never answered undecided, never guessed"
    return None


def assumed(space: Space, data: Data, best: Candidate, key: Key) -> Estimate | None:
    """What stands for a measure that this design or model does not estimate."""
    name, at = key
    if name in ("alpha", "threshold"):
        return None if best.curved and not space.design.free_bend else Estimate.missing(LINEAR)
    if name in ("pse", "dl") and data.standards[at] is None:
        return Estimate.missing("not defined in detection")
    if name == "pse" and not space.free_pse:
        return Estimate(data.standards[at], reason="the standard, assuming μt = μs")
    if name == "pse" and space.design.guesses and not space.never_undecided:
        return Estimate.missing(CONFOUNDED)
    if name == "pse" and not data.counts[0].any((1, 2)).all():
        return Estimate.missing("with the test in one position only, a bias can mimic any PSE")
    return None


def graded(
    space: Space, data: Data, best: Candidate, fit: Inference
) -> tuple[dict[Key, Estimate], dict[Key, Estimate]]:
    """Every measure from the posterior, and the medians of those that are withheld."""
    read = {(q.name, int(q.level)): q for q in fit.quantities if q.level is not None}
    found = {
        key: assumed(space, data, best, key) or read[key].estimate
        for key in space.design.measure_names
    }
    if data.standards[0] is not None and found["threshold", 0].reason:
        # With no trials on the foot of μ, the prior on its height would set these.
        found["alpha", 0] = found["threshold", 0] = Estimate.missing(LINEAR)
        read = {key: q for key, q in read.items() if key[0] not in ("alpha", "threshold")}
    if caveat := assumption(space, data):
        found |= {key: replace(e, reason=e.reason or caveat) for key, e in found.items()}
    return found, {key: q.median for key, q in read.items() if q.median}


def estimates(
    space: Space, data: Data, best: Candidate, blocked: str | None, caveat: str | None
) -> dict[Key, Estimate]:
    """Every measure by maximum likelihood. `blocked` withholds them all, and all get `caveat`."""
    design, found, columns = space.design, {}, {}
    for column, key in enumerate(design.measure_names):
        if not (own := assumed(space, data, best, key)):
            columns[key] = column
        found[key] = own or Estimate.missing(blocked or "")
    if blocked:
        return found
    values = design.measures(best.theta)
    ends = intervals(space, data.counts, best, list(columns.values()))
    for (name, at), column in columns.items():
        confounded = name.startswith("delta") and design.guesses and not space.never_undecided
        caveats = [caveat, _extrapolated(data, values, name, at)]
        caveats.append(CONFOUNDED if confounded else assumption(space, data))
        found[name, at] = _estimate(data, name, float(values[column]), ends[column], caveats)
    return found


def _extrapolated(data: Data, values: NDArray, name: str, at: int) -> str | None:
    if name not in ("threshold", "pse", "dl"):
        return None
    place = data.design.measure_names.index
    level = values[place((name, at))]
    if name == "dl":
        level = values[place(("pse", at))] + math.exp(level)
    tested = data.design.levels[(data.design.levels > BLANK) & data.counts[0].any(1)]
    if name == "dl":
        # Levels on either side of the standard show how fast μ rises.
        pse, tested = values[place(("pse", at))], data.tested(at)
        inside = level - pse <= np.abs(tested - pse).max()
    else:
        inside = tested.min() <= level <= tested.max()
    return None if inside else "extrapolated beyond the tested levels"


def _estimate(
    data: Data, name: str, value: float, interval: Interval, caveats: list[str | None]
) -> Estimate:
    numbers = np.array([value, min(interval.low, value), max(interval.high, value)])
    is_open = np.isinf(numbers[1:])
    if name in ("beta", "dl"):
        numbers = abs(data.span) * np.exp(np.minimum(numbers, 700))
    elif name in ("alpha", "threshold", "pse"):
        numbers = data.level(numbers)
        if data.span < 0:
            numbers, is_open = numbers[[0, 2, 1]], is_open[::-1]
    estimate = Estimate.of(numbers[0], *np.where(is_open, np.nan, numbers[1:]))
    if is_open.all() and interval.flat:
        return Estimate.missing("not identifiable from these data")
    if is_open.any():
        sides = " or ".join(np.array(["lower", "upper"])[is_open])
        caveats = [f"these data put no {sides} limit on it", *caveats]
    reason = "; ".join(filter(None, caveats)) or None
    return replace(estimate, value=None if interval.flat else estimate.value, reason=reason)


def by_standard(data: Data, theta: NDArray, found: dict[Key, Estimate]) -> list[AtStandard]:
    design, alpha = data.design, found["alpha", 0]

    def effect(level: float) -> Estimate:
        if alpha.value is None:
            return Estimate.missing(alpha.reason or LINEAR)
        return Estimate(float(design.effect(theta, np.array(level))), reason=alpha.reason)

    listed = []
    for at, (standard, rescaled) in enumerate(zip(data.standards, design.standards, strict=True)):
        trials = int(data.counts[0].sum(1)[design.standard_of_row == at].sum())
        pse, dl, delta1, delta2 = (found[name, at] for name in ("pse", "dl", "delta1", "delta2"))
        anchor, test = effect(rescaled + theta[SHIFT]), effect(rescaled)
        if standard is None:
            anchor = test = Estimate(0.0, reason="the blank, by definition")
        elif pse.value is None:
            anchor = pse
        listed.append(AtStandard(standard, trials, pse, dl, delta1, delta2, anchor, test))
    return listed


def error_rates(data: Data, best: Candidate, theta: NDArray) -> dict[str, float | None]:
    """The paper's ε and κ, such as `eps_F1` and `kappa_FU1`. `None` is not identifiable."""
    design, theta = data.design, theta[None]
    confusion = design.confusion(theta)[0]
    judged = (design.latent(theta)[0] * data.counts[0].sum(1, keepdims=True)).sum(2)
    rates: dict[str, float | None] = {}
    for order, judgment in np.ndindex(2, 3):
        label, row = JUDGMENTS[judgment], confusion[order, judgment]
        own = {
            at: entry.response
            for at, entry in design.misreports.items()
            if (entry.order, entry.judgment) == (order, judgment)
        }
        first = next(iter(own))
        epsilon = float(row[list(own.values())].sum())
        # A judgment that is hardly ever made cannot show how often it is misreported.
        known = judged[order, judgment] >= 1
        if first in design.guesses:
            rates[f"kappa_UF{order + 1}"] = epsilon if known else None
            continue
        rates[f"eps_{label}{order + 1}"] = epsilon if known or not best.box[1, first] else None
        for at, response in own.items():
            if design.format == "ternary":
                shown = known and epsilon > 1e-9 and best.box[1, at]
                kappa = float(row[response] / epsilon) if shown else None
                rates[f"kappa_{label}{JUDGMENTS[response]}{order + 1}"] = kappa
    return rates


def bounds_reached(space: Space, best: Candidate) -> list[str]:
    """Such as "beta lower". Error rates of 0 are ordinary, and not listed."""
    design, (lower, upper) = space.design, best.box
    met = np.array([best.theta <= lower, best.theta >= upper]) & (lower < upper)
    met[:, SLOPE] = met[::-1, SLOPE].copy()
    if design.free_bend:
        met[:, BEND] = False
    reached = [
        f"{name} {side}"
        for name in LIMITS
        for side, row in zip(("lower", "upper"), met, strict=True)
        if row[space.positions(name)].any()
    ]
    met[1, design.guesses] = False
    return reached + ["epsilon upper"] * bool(met[1, design.common :].any())
