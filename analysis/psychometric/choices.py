"""Choices among named alternatives: which was answered for which, and which is favoured."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr

from ..inference.fit import Inference
from ..numerics.dprime import halfway_dprime, z_correct
from ..results import Chart, Estimate, Quantity, Result, Summary, Table, plain
from .result import FunctionResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

# A few chance errors look like a bias, so the test that names one must be strict.
_CLEAR_P, _CLEAR_Z = 0.001, 3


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

    def __str__(self) -> str:
        return (
            f"The observer favours “{self.alternative}”: it was answered {self.answered} times and "
            f"shown {self.shown} times. The estimates allow for that."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Confusions(Result):
    alternatives: list[str]
    counts: NDArray
    """(shown, answered), over all levels."""
    favoured: Favoured | None
    warnings: list[str]

    @classmethod
    def of(cls, trials: DataFrame, fit: Inference) -> Confusions:
        """From a log's `alternative` and `response`, and the fit that has the biases."""
        given = [trials[name].to_numpy(str) for name in ("alternative", "response")]
        names, index = np.unique(given, return_inverse=True)
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, tuple(index.reshape(2, -1)), 1)
        return cls(names.tolist(), counts, _favoured(names, counts, fit), [])

    def to_dict(self) -> dict[str, Any]:
        names = "alternatives", "counts", "favoured", "warnings"
        return plain({name: getattr(self, name) for name in names} | {"levels": []})

    def quantities(self) -> list[Quantity]:
        return []

    def headline(self) -> str:
        return f"{self.counts.trace() / self.counts.sum():.0%} correct over all levels."

    def summary(self) -> Summary:
        errors = self.counts * (1 - np.eye(len(self.counts), dtype=int))
        shown, answered = np.unravel_index(errors.argmax(), errors.shape)
        verdict = (
            f"The most common error was to answer “{self.alternatives[answered]}” when "
            f"“{self.alternatives[shown]}” was shown ({errors.max()} of {errors.sum()} errors)."
            if errors.any()
            else "Every answer was correct."
        )
        rows = [
            [name, *map(str, row)] for name, row in zip(self.alternatives, self.counts, strict=True)
        ]
        table = Table("Answers (columns) to each alternative", ["shown", *self.alternatives], rows)
        said = f"{self.favoured} {verdict}" if self.favoured else verdict
        return Summary("Confusions", self.headline(), said, True, [table], "")

    def charts(self) -> list[Chart]:
        caption = "The share of each alternative's trials that got each answer, over all levels."
        return [Chart("confusions", caption, self._draw, (4.6, 3.8))]

    def _draw(self, figure: Figure) -> None:
        axes, names = figure.subplots(), self.alternatives
        shares = self.counts / self.counts.sum(1, keepdims=True).clip(1)
        cells = axes.pcolormesh(*2 * [range(len(names))], shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(names)), names, rotation=90 * (len("".join(names)) > 40))
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="Answered", ylabel="Shown", aspect="equal")
        axes.invert_yaxis()
        figure.colorbar(cells, label="Share of trials")


def _favoured(names: NDArray, counts: NDArray, fit: Inference) -> Favoured | None:
    """Alternatives that are harder to see, or that look alike, seldom meet both conditions."""
    afc, right = fit.observer.keys, counts.diagonal()
    shown, answered = counts.sum(1), counts.sum(0)
    missed, errors = shown - right, answered - right
    if len(names) != afc or not (shown.all() and errors.any() and fit.observer.favours):
        return None
    # With two alternatives, the one that was missed leaves no choice of error.
    sources = missed if afc > 2 else shown * errors.sum() / shown.sum()
    expected = (sources.sum() - sources) / (afc - 1)
    excess = (errors - expected) / np.sqrt(expected.clip(1e-9))
    # An error cannot go to the alternative that was shown, which makes these counts vary less.
    p = float(chdtrc(afc - 1, (excess**2).sum() / (1 - 1 / (afc - 1) ** 2 if afc > 2 else 1)))
    # Alternatives that look alike draw each other's errors, but then lose as many as they gain.
    lost = missed * (shown.sum() - shown) / (shown * (afc - 1))
    clear = ((errors - lost) / np.sqrt((errors + lost).clip(1)) > _CLEAR_Z) & (excess > 0)
    if p >= _CLEAR_P or not clear.any():
        return None
    best = int((excess * clear).argmax())
    dprimes = np.linspace(0, 8, 161)
    biases, trials = fit.observer.typical_biases(fit.draws.z @ fit.draws.weight[:, None])
    correct = (
        trials @ ndtr(z_correct(dprimes, afc) + np.array(biases).reshape(-1, 1)) / trials.sum()
    )
    cost = np.interp((1 + 1 / afc) / 2, correct, dprimes) / halfway_dprime(afc) - 1
    return Favoured(str(names[best]), int(answered[best]), int(shown[best]), p, float(cost))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ChoiceResult(FunctionResult):
    """A function of choices whose answers are known, and not only whether they were correct."""

    confusions: Confusions

    @classmethod
    def with_confusions(cls, function: FunctionResult, trials: DataFrame) -> ChoiceResult:
        own = {each.name: getattr(function, each.name) for each in fields(function)}
        return cls(**own, confusions=Confusions.of(trials, function.inference))

    @property
    def favoured(self) -> Favoured | None:
        return self.confusions.favoured

    @property
    def threshold_without_bias(self) -> Estimate | None:
        """The same as `threshold`, where an alternative is favoured."""
        return self.threshold if self.favoured else None

    def to_dict(self) -> dict[str, Any]:
        names = "favoured", "threshold_without_bias"
        return super().to_dict() | {name: plain(getattr(self, name)) for name in names}

    def summary(self) -> Summary:
        summary = super().summary()
        return replace(summary, verdict=f"{summary.verdict} {self.favoured or ''}".strip())
