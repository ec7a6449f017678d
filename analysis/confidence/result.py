"""What a fit to confidence ratings returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..inference.result import estimates_table
from ..plotting import BLUE, VERMILION
from ..results import Chart, Estimate, Quantity, Result, Summary, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MODEL = (
    "Metacognitive sensitivity was measured as meta-d′ (Maniscalco & Lau, 2012), with equal "
    "variances, and with c/d′ held at that of the answers. Here d′ is z(H) − z(F) of the two "
    "answers, which with two presentations is √2 times the d′ of one."
)


@dataclass(frozen=True, repr=False, eq=False)
class ConfidenceResult(Result):
    counts: NDArray
    """(signal, answer), from the surest "0" to the surest "1"."""
    expected: NDArray
    """The model's probabilities of the same."""
    estimates: list[Quantity]
    about_the_fit: str
    fits: bool
    misfit_p: float | None
    how: str
    warnings: list[str]

    @property
    def dprime(self) -> Estimate:
        return self.estimates[0].estimate

    @property
    def meta_dprime(self) -> Estimate:
        return self.estimates[1].estimate

    @property
    def m_ratio(self) -> Estimate:
        return self.estimates[2].estimate

    @property
    def n_trials(self) -> int:
        return round(self.counts.sum())

    def quantities(self) -> list[Quantity]:
        return self.estimates

    def to_dict(self) -> dict[str, Any]:
        rest = {"n_trials": self.n_trials, "counts": self.counts, "warnings": self.warnings}
        return plain({q.name: q.estimate for q in self.estimates} | rest)

    def summary(self) -> Summary:
        doubt = self.meta_dprime.reason
        return Summary(
            "Confidence",
            self.headline(),
            f"Meta-d′ was not measured: {doubt}." if doubt else self.about_the_fit,
            self.fits and not doubt,
            [estimates_table(self.estimates, self.n_trials)],
            f"{_MODEL} {self.how}",
            None if doubt else self.misfit_p,
        )

    def charts(self) -> list[Chart]:
        caption = "How often right and wrong answers got each rating. Lines are the fitted model."
        return [Chart("confidence", caption, self._draw)]

    def _draw(self, figure: Figure) -> None:
        axes, half = figure.subplots(), self.counts.shape[1] // 2
        ratings = np.arange(1, half + 1)
        expected = self.expected * self.counts.sum(1, keepdims=True)
        for label, colour, rows in (("right", BLUE, [0, 1]), ("wrong", VERMILION, [1, 0])):
            seen, model = (
                c[rows[0], half - 1 :: -1] + c[rows[1], half:] for c in (self.counts, expected)
            )
            if seen.any():
                words = f"{label} answers ({seen.sum():.0f})"
                axes.plot(ratings, seen / seen.sum(), "o", color=colour, label=words)
                axes.plot(ratings, model / model.sum(), color=colour)
        axes.set(xlabel="Confidence, from low to high", ylabel="Proportion", xticks=ratings)
        axes.set_ylim(bottom=0)
        axes.legend()
