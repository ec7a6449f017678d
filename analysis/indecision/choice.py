"""The rules that choose an error model and the shape of μ for one data set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from .goodness import pooled_deviance
from .search import Optima, race, search
from .space import ErrorModel, Space

ErrorRule = ErrorModel | Literal["auto", "best-bic", "best-likelihood"]

EVIDENCE = 0.01
"""The p value under which `auto` takes up a richer model."""


@dataclass(frozen=True)
class Candidate:
    """One model fitted to one data set."""

    errors: ErrorModel
    curved: bool
    box: NDArray
    optima: NDArray
    values: NDArray

    @property
    def theta(self) -> NDArray:
        return self.optima[0]

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def parameters(self) -> int:
        return int((self.box[0] < self.box[1]).sum())

    def bic(self, n: float) -> float:
        return self.value + self.parameters * float(np.log(n))


@dataclass(frozen=True)
class Choice:
    best: Candidate
    curve: Candidate | None
    """The curved μ that the data did not call for, but that intervals must still allow."""
    compared: list[Candidate]


@dataclass(frozen=True)
class RatioTest:
    """A likelihood-ratio test, or the reason why there is none."""

    statistic: float | None = None
    df: int | None = None
    p: float | None = None
    reason: str | None = None

    @classmethod
    def of(cls, gain: float, df: int) -> RatioTest:
        return cls(max(gain, 0), df, float(chdtrc(df, max(gain, 0))))

    def rejects(self, level: float = EVIDENCE) -> bool:
        return self.p is not None and self.p < level


def choose(space: Space, counts: NDArray, errors: ErrorRule, shapes: tuple[bool, ...]) -> Choice:
    """`shapes` holds False if μ may be a line, and then True if it may be curved."""
    curved = shapes[0]
    if errors == "auto" or len(shapes) > 1:
        # Shape is judged with errors allowed for, so that a few slips cannot bend μ.
        screened = _auto(space, counts, shapes)
        curved = screened[0].curved or (len(shapes) > 1 and _bends(space, counts, *screened))
        if errors == "auto":
            best = screened[-1] if curved else screened[0]
            return Choice(best, None if best is screened[-1] else screened[-1], [])
    compared = []
    if errors in ("best-bic", "best-likelihood"):
        compared = _fit(space, counts, [(model, curved) for model in space.error_models()])
        # Model (1,1) contains all others: of those that tie with it, take the simplest.
        n = counts.sum() if errors == "best-bic" else 1.001
        compared.sort(key=lambda candidate: candidate.bic(n))
        best = compared[0]
    else:
        (best,) = _fit(space, counts, [(errors, curved)])
    curve = _fit(space, counts, [(best.errors, True)])[0] if shapes[-1] and not curved else None
    return Choice(best, curve, compared)


def _fit(space: Space, counts: NDArray, models: list[tuple[ErrorModel, bool]]) -> list[Candidate]:
    return _candidates(search(space, counts, models), models)


def _candidates(found: Optima, models: list[tuple[ErrorModel, bool]]) -> list[Candidate]:
    each = zip(models, found.boxes, found.theta[0], found.value[0], strict=True)
    return [Candidate(*model, *rest) for model, *rest in each]


def _auto(space: Space, counts: NDArray, shapes: tuple[bool, ...]) -> list[Candidate]:
    """By shape: one common error rate, unless the data call for model (1,1)."""
    common = _fit(space, counts, [("common", curved) for curved in shapes])
    if space.design.format == "2afc" or not space.design.error_cap:
        # In 2AFC the guessing biases already give each order its own asymmetry.
        return common
    models: list[tuple[ErrorModel, bool]] = [((1, 1), curved) for curved in shapes]
    boxes = np.array([space.box(*model) for model in models])
    starts = np.array([space.spread(box, 3) for box in boxes])
    sensory = slice(space.design.common)
    starts[:, 0, sensory] = [candidate.theta[sensory] for candidate in common]
    extra = len(space.design.misreports) - 1
    least = min(candidate.value for candidate in common)
    # A short look is enough to see whether the full search is worth its time.
    glimpse = race(space, counts, boxes, starts, [(12, 1)]).value.min()
    if RatioTest.of(least - glimpse, extra).rejects():
        return _fit(space, counts, models)
    return common


def _bends(space: Space, counts: NDArray, line: Candidate, curve: Candidate) -> bool:
    # Where even the curve fits badly, its gain is judged against that misfit.
    deviance, cells = pooled_deviance(space.design, counts, curve.theta[None])
    dispersion = max(1.0, float(deviance[0]) / max(cells - curve.parameters, 1))
    # The line lies on the edge of the curves' parameter space, which halves the p value.
    if not RatioTest.of((line.value - curve.value) / dispersion, 1).rejects(2 * EVIDENCE):
        return False
    # A shifted PSE makes responses lopsided too, so the curve has to beat that explanation.
    return space.free_pse or curve.value < _refit(replace(space, free_pse=True), counts, line)


def _refit(space: Space, counts: NDArray, like: Candidate) -> float:
    box = space.box(like.errors, like.curved)
    starts = np.concatenate([like.optima[:1], space.spread(box, 3 + 3 * like.curved)])
    return float(race(space, counts, box[None], starts[None], [(8, 2), (100, 1)]).value.min())


def test_equal_functions(space: Space, counts: NDArray, choice: Choice) -> RatioTest:
    """μt = μs, which is PSE = standard."""
    # A slight bend in μ would pass for a shift of the PSE, so both hypotheses may have one.
    other = replace(space, free_pse=not space.free_pse)
    fitted = [choice.best, *filter(None, [choice.curve])]
    gain = min(each.value for each in fitted) - min(_refit(other, counts, each) for each in fitted)
    return RatioTest.of(-gain if space.free_pse else gain, 1)


def test_decisional_bias(space: Space, counts: NDArray, best: Candidate) -> RatioTest:
    """δ1 = −δ2, at every standard."""
    tied = replace(space, design=replace(space.design, unbiased=True))
    return RatioTest.of(_refit(tied, counts, best) - best.value, len(space.design.standards))
