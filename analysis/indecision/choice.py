"""The rules that choose an error model and the shape of μ for one data set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri

from .goodness import pooled_deviance
from .search import descend_in_rounds, search
from .space import ErrorModel, Space

Selection = Literal["best-bic", "best-likelihood"]
ErrorRule = ErrorModel | Selection | Literal["auto"]

EVIDENCE = 0.01
"""The p value under which `auto` takes up a richer model."""
_PREFERENCE = 2.0
"""For the paper's μ, in −2logL: what AIC charges for a parameter. Only that μ gives a threshold."""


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
    compared: list[Candidate]
    richest: Candidate
    """With the errors of `best`, and the most flexible shape that was tried."""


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


def with_suitable_function(space: Space, counts: NDArray) -> Space:
    """The paper's μ where the data show its foot, and otherwise a μ that may bend either way.

    If μ could not follow a bend, separate error rates would stand in for it, and spoil the DL.
    """
    other = replace(space, design=replace(space.design, free_bend=True))
    line, paper = _fit(space, counts, [("common", False), ("common", True)])
    if not _bends(space, counts, line, paper):
        return other
    (bent,) = _fit(other, counts, [("common", True)])
    return other if bent.value < paper.value - _PREFERENCE else space


def choose(space: Space, counts: NDArray, errors: ErrorRule, shapes: list[bool]) -> Choice:
    """`shapes` holds False if μ may be a line, and then True if it may be curved."""
    curved, screened = shapes[0], []
    if errors == "auto" or len(shapes) > 1:
        # Shape is judged with errors allowed for, so that a few slips cannot bend μ.
        screened = _screen(space, counts, shapes)
        curved = curved or (len(shapes) > 1 and _bends(space, counts, *screened))
    if errors == "auto":
        return Choice(screened[-1] if curved else screened[0], [], screened[-1])
    if errors in ("best-bic", "best-likelihood"):
        # Model (1,1) contains all others: of those that tie with it, take the simplest.
        compared = _compare(space, counts, curved, counts.sum() if errors == "best-bic" else 1.001)
        return Choice(compared[0], compared, compared[0])
    (best,) = _fit(space, counts, [(errors, curved)])
    return Choice(best, [], best)


def _fit(space: Space, counts: NDArray, models: list[tuple[ErrorModel, bool]]) -> list[Candidate]:
    found = search(space, counts, models)
    each = zip(models, found.boxes, found.theta[0], found.value[0], strict=True)
    return [Candidate(errors, curved, *rest) for (errors, curved), *rest in each]


def _compare(space: Space, counts: NDArray, curved: bool, n: float) -> list[Candidate]:
    """Every one of the paper's error models, by BIC with this n."""
    fitted = _fit(space, counts, [(model, curved) for model in space.error_models()])
    return sorted(fitted, key=lambda candidate: candidate.bic(n))


def _usual_errors(space: Space) -> ErrorModel:
    """One rate, as random keys give. In 2AFC detection, that leaves a larger error than (1,1)."""
    forced, detection = space.design.format == "2afc", np.isnan(space.design.standards).all()
    return (1, 1) if forced and detection and not space.never_undecided else "common"


def _screen(space: Space, counts: NDArray, shapes: list[bool]) -> list[Candidate]:
    """By shape: the usual error model or, if the data reject it, model (1,1)."""
    usual = _fit(space, counts, [(_usual_errors(space), curved) for curved in shapes])
    if space.design.format == "2afc" or not space.design.error_cap:
        # In 2AFC the guessing biases already give each order its own asymmetry.
        return usual
    models: list[tuple[ErrorModel, bool]] = [((1, 1), curved) for curved in shapes]
    boxes = np.array([space.box(*model) for model in models])
    starts = np.array([space.spread(box, 3) for box in boxes])
    sensory = slice(space.design.common)
    starts[:, 0, sensory] = [candidate.theta[sensory] for candidate in usual]
    # A short look is enough to see whether the full search is worth its time.
    rough = descend_in_rounds(space, counts, boxes, starts, [(12, 1)]).value.min()
    gain = min(candidate.value for candidate in usual) - rough
    if RatioTest.of(gain, len(space.design.misreports) - 1).rejects():
        return _fit(space, counts, models)
    return usual


def _bends(space: Space, counts: NDArray, line: Candidate, curve: Candidate) -> bool:
    # The line lies on the edge of the parameter space of the paper's μ, which halves the p value.
    critical = float(chdtri(1, EVIDENCE if space.design.free_bend else 2 * EVIDENCE))
    # Where even the curve fits badly, its gain has to be larger in proportion.
    deviance, cells = pooled_deviance(space.design, counts, curve.theta[None])
    margin = critical * max(0.0, float(deviance[0]) / max(cells - curve.parameters, 1) - 1)
    if line.value - curve.value < critical + margin:
        return False
    if space.free_pse or len(space.design.standards) > 1:
        return True
    # A shifted PSE makes responses lopsided too, so the curve has to beat that explanation.
    shifted = replace(space, free_pse=True)
    return _refit(shifted, counts, line) - curve.value > margin


def _refit(space: Space, counts: NDArray, like: Candidate) -> float:
    box = space.box(like.errors, like.curved)
    starts = np.concatenate([like.optima[:1], space.spread(box, 3 + 3 * like.curved)])
    return float(
        descend_in_rounds(space, counts, box[None], starts[None], [(8, 2), (100, 1)]).value.min()
    )


def test_equal_functions(space: Space, counts: NDArray, choice: Choice) -> RatioTest:
    """μt = μs, which is PSE = standard."""
    # A slight bend in μ would pass for a shift of the PSE, so both hypotheses may have one.
    other = replace(space, free_pse=not space.free_pse)
    fitted = [choice.best] if choice.richest is choice.best else [choice.best, choice.richest]
    gain = min(each.value for each in fitted) - min(_refit(other, counts, each) for each in fitted)
    return RatioTest.of(-gain if space.free_pse else gain, 1)


def test_decisional_bias(space: Space, counts: NDArray, best: Candidate) -> RatioTest:
    """δ1 = −δ2, at every standard."""
    tied = replace(space, design=replace(space.design, unbiased=True))
    return RatioTest.of(_refit(tied, counts, best) - best.value, len(space.design.standards))


def shows_indecision(space: Space, counts: NDArray, best: Candidate) -> bool:
    """Whether 2AFC data reject δ1 = δ2, if the fit leaves that open.

    Where they do not, the guessing biases are not identified, and can mimic any sensitivity.
    """
    narrowest, widest = best.box[:, space.design.width.start]
    if space.design.format != "2afc" or narrowest or not widest:
        return True
    (plain,) = _fit(replace(space, never_undecided=True), counts, [(best.errors, best.curved)])
    return RatioTest.of(plain.value - best.value, best.parameters - plain.parameters).rejects()
