"""Whether the observer favours one alternative of a choice, and what that does to the threshold.

The observer answers with the alternative whose evidence is largest. Each has N(0, 1) and its own
bias, and the one that is shown has d′ more.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, log_ndtr

from ..results import Estimate, Summary, plain
from .forced_choice import halfway_dprime
from .readings import level_at
from .result import PsychometricResult

if TYPE_CHECKING:
    from pandas import DataFrame

# A few chance errors look like a costly bias, so the test must be strict.
_CLEAR_P, _CLEAR_Z = 0.001, 3
# The share by which a bias must raise the d′ of the threshold to put it in doubt.
_COSTLY = 0.1
_LEVEL_GROUPS, _STEPS = 6, 30
_DPRIMES, _EVIDENCE = np.linspace(0, 8, 33), np.linspace(-9, 15, 49)


@dataclass(frozen=True)
class Favoured:
    """The alternative that got the most wrong answers beyond its share."""

    alternative: str
    answered: int
    shown: int
    p: float
    """Of the χ² test that errors go to all the wrong alternatives alike."""
    cost: float
    """The share by which the d′ must rise, to reach the threshold's proportion correct."""
    correct: float
    """The proportion correct at the d′ of an unbiased observer's threshold."""

    @property
    def costly(self) -> bool:
        return self.cost >= _COSTLY

    def __str__(self) -> str:
        effect = (
            f"With this bias they need a d′ about {self.cost:.0%} higher to do as well, so they "
            "seem less sensitive than they are."
            if self.costly
            else "The bias is too small to change the estimates much."
        )
        return (
            f"The observer favours “{self.alternative}”: it was answered {self.answered} times and "
            f"shown {self.shown} times. {effect}"
        )


def favoured(trials: DataFrame) -> Favoured | None:
    """From a log's `level`, `alternative`, `response` and `alternatives`, if a bias is clear."""
    given = [trials[name].to_numpy(str) for name in ("alternative", "response")]
    names, index = np.unique(given, return_inverse=True)
    (shown, answered), afc = index.reshape(2, -1), int(trials["alternatives"].iloc[0])
    wrong = shown != answered
    n_shown, n_answered, missed, errors = (
        np.bincount(x, minlength=afc) for x in (shown, answered, shown[wrong], answered[wrong])
    )
    if len(names) != afc or not n_shown.all() or not wrong.any():
        return None
    # With two alternatives, the one that was missed leaves no choice of error.
    sources = missed if afc > 2 else n_shown * wrong.mean()
    expected = (sources.sum() - sources) / (afc - 1)
    excess = (errors - expected) / np.sqrt(expected.clip(1e-9))
    # An error cannot go to the alternative that was shown, which makes these counts vary less.
    spread = 1 - 1 / (afc - 1) ** 2 if afc > 2 else 1
    p = float(chdtrc(afc - 1, (excess**2).sum() / spread))
    # Alternatives that look alike draw each other's errors, but then lose as many as they gain.
    lost = missed * (len(shown) - n_shown) / (n_shown * (afc - 1))
    clear = (errors - lost) / np.sqrt((errors + lost).clip(1)) > _CLEAR_Z
    if p >= _CLEAR_P or not (clear & (excess > 0)).any():
        return None
    bias = _biases(trials["level"].to_numpy(float), wrong, errors, n_shown / len(shown))
    correct, halfway = _outcomes(bias, n_shown / len(shown))[0], halfway_dprime(afc)
    cost = float(np.interp((1 + 1 / afc) / 2, correct, _DPRIMES)) / halfway - 1
    most = int((excess * clear).argmax())
    counts = int(n_answered[most]), int(n_shown[most])
    return Favoured(
        str(names[most]), *counts, p, cost, float(np.interp(halfway, _DPRIMES, correct))
    )


def _biases(level: NDArray, wrong: NDArray, errors: NDArray, shown: NDArray) -> NDArray:
    """Those that give each alternative its errors, with a d′ for each group of levels."""
    edges = np.quantile(level, np.linspace(0, 1, _LEVEL_GROUPS + 1)[1:-1])
    group = np.unique(np.digitize(level, edges), return_inverse=True)[1]
    n, n_wrong = np.bincount(group), np.bincount(group, wrong)
    bias = np.zeros(len(errors))
    for _ in range(_STEPS):
        correct, mistaken = _outcomes(bias, shown)
        shares = mistaken / mistaken.sum(1, keepdims=True)
        expected = [n_wrong @ np.interp(1 - n_wrong / n, correct, each) for each in shares.T]
        # Half an error keeps the bias finite for an alternative that got none.
        bias += 0.25 * np.log((errors + 0.5) / np.add(expected, 0.5))
        bias = (bias - bias.mean()).clip(-4, 4)
    return bias


def _outcomes(bias: NDArray, shown: NDArray) -> tuple[NDArray, NDArray]:
    """At each of `_DPRIMES`: the proportion correct, and that of each answer given wrongly."""
    noise = _EVIDENCE - bias[:, None]
    signal = noise - _DPRIMES[:, None, None]
    all_below = log_ndtr(noise).sum(0) - log_ndtr(noise) + log_ndtr(signal)
    below = shown[:, None] * np.exp(all_below) * np.diff(_EVIDENCE)[0]

    def hazard(z: NDArray) -> NDArray:
        return np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)

    others = 1 - np.eye(len(bias))
    return (below * hazard(signal)).sum((1, 2)), (others @ below * hazard(noise)).sum(2)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ChoiceResult(PsychometricResult):
    """A function of choices whose answers are known, and not only whether they were correct."""

    favoured: Favoured | None

    @classmethod
    def of(cls, function: PsychometricResult, trials: DataFrame) -> ChoiceResult:
        own = {each.name: getattr(function, each.name) for each in fields(function)}
        return cls(**own, favoured=favoured(trials))

    @property
    def threshold_without_bias(self) -> Estimate | None:
        """The level that has the d′ of an unbiased observer's threshold."""
        if not self.favoured or self.problem:
            return None
        chance = self.fitted.model.guess or 0
        unscaled = np.array((self.favoured.correct - chance) / (1 - chance))
        return level_at(self.fitted, lambda _: unscaled)

    def to_dict(self) -> dict[str, Any]:
        names = "favoured", "threshold_without_bias"
        return super().to_dict() | {name: plain(getattr(self, name)) for name in names}

    def summary(self) -> Summary:
        summary = super().summary()
        if not self.favoured:
            return summary
        if not self.favoured.costly:
            return replace(summary, verdict=f"{summary.verdict} {self.favoured}")
        verdict = str(self.favoured)
        if corrected := self.threshold_without_bias:
            verdict += f" Without it, the threshold would be {corrected}."
        verdict += "" if summary.trusted else f" {summary.verdict}"
        return replace(summary, verdict=verdict, trusted=False, misfit_p=None)
