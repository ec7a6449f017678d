"""Which alternative was answered for which, in a choice among several."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..numerics.intervals import ends, wilson
from ..results import DPRIME, Estimate, Kind, Quantity, Result, Summary, Table, plain
from ..sdt.conversions import dprime_from_proportion_correct
from .favoured import Favoured, favoured
from .forced_choice import below_chance_overall

if TYPE_CHECKING:
    from pandas import DataFrame

_CORRECT = Kind("proportion_correct", "Proportion correct", scale="bounded")


@dataclass(frozen=True, repr=False, eq=False)
class ConfusionsResult(Result):
    alternatives: list[str]
    counts: NDArray
    """(shown, answered), over all levels."""
    afc: int
    by_level: dict[float, tuple[int, int]]
    """Correct answers and trials. Empty where a psychometric function describes the levels."""
    favoured: Favoured | None
    warnings: list[str]
    axis_label: str

    def to_dict(self) -> dict[str, Any]:
        levels = [
            {"level": level, "n_trials": n, **dict(self._performance(k, n))}
            for level, (k, n) in self.by_level.items()
        ]
        names = "alternatives", "counts", "favoured", "warnings"
        return plain({name: getattr(self, name) for name in names} | {"levels": levels})

    def quantities(self) -> list[Quantity]:
        return [
            Quantity(kind, self._performance(k, n)[kind.name], level, main=True)
            for level, (k, n) in self.by_level.items()
            for kind in (_CORRECT, DPRIME)
        ]

    def _performance(self, k: int, n: int) -> dict[str, Estimate]:
        correct = wilson(k, n)
        # Half a trial keeps d′ finite where every answer was right, or none was.
        rates = np.r_[np.clip(k, 0.5, n - 0.5) / n, ends(correct)[1:]]
        dprime = Estimate.of(*dprime_from_proportion_correct(rates, self.afc))
        return {_CORRECT.name: correct, DPRIME.name: dprime}

    def headline(self) -> str:
        overall = f"{self.counts.trace() / self.counts.sum():.0%} correct over all levels."
        return super().headline() if self.by_level else overall

    def summary(self) -> Summary:
        swapped = below_chance_overall(self.counts.diagonal(), self.counts, self.afc)
        errors = self.counts * (1 - np.eye(len(self.counts), dtype=int))
        shown, answered = np.unravel_index(errors.argmax(), errors.shape)
        verdict = (
            f"The most common error was to answer “{self.alternatives[answered]}” when "
            f"“{self.alternatives[shown]}” was shown ({errors.max()} of {errors.sum()} errors)."
            if errors.any()
            else "Every answer was correct."
        )
        if self.favoured:
            verdict = f"{self.favoured} {verdict}"
        # Where there is a psychometric function, it carries this doubt.
        biased = bool(self.by_level and self.favoured and self.favoured.costly)
        rows = [
            [name, *map(str, row)] for name, row in zip(self.alternatives, self.counts, strict=True)
        ]
        return Summary(
            "Confusions",
            self.headline(),
            f"The overall {swapped}." if swapped else verdict,
            not (swapped or biased),
            [Table("Answers (columns) to each alternative", ["shown", *self.alternatives], rows)],
            f"d′ is that of an unbiased choice among {self.afc} equally detectable alternatives, "
            "with an interval from Wilson's for the proportion correct. Where all answers were "
            "right or all wrong, half a trial was counted the other way." * bool(self.by_level),
        )


def confusions(trials: DataFrame, *, by_level: bool, axis_label: str) -> ConfusionsResult:
    """From a log's `level`, `alternative`, `response` and `alternatives`."""
    shown, answered = (trials[name].to_numpy(str) for name in ("alternative", "response"))
    names, index = np.unique([shown, answered], return_inverse=True)
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, tuple(index.reshape(2, -1)), 1)
    level, correct = trials["level"].to_numpy(float), shown == answered
    levels = {
        x: (int(correct[level == x].sum()), int((level == x).sum()))
        for x in (np.unique(level).tolist() if by_level else ())
    }
    afc = int(trials["alternatives"].iloc[0])
    return ConfusionsResult(names.tolist(), counts, afc, levels, favoured(trials), [], axis_label)
