"""Differences, ratios and interactions between conditions, in one observer or in a group."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..results import Estimate, Quantity, plain
from .circles import for_an_effect
from .design import Comparison
from .families import Cell, ConditionFit, Family
from .one_observer import Sum, Term
from .samples import Sample, caveat, share, why_incomparable
from .scaling import Scaling
from .t_test import OVERLAPPING, TTest, sum_test, t_test

ALPHA = 0.05
WITHIN_METHODS = (
    "Conditions were fitted apart. The 95% intervals of their differences and ratios were combined"
    " from those of the estimates, on a logarithmic scale for ratios (the method of variance"
    " estimates recovery)."
)
TOGETHER_METHODS = (
    "The intervals of each kind of fit's effects were widened to hold together (Šidák's method)."
)
SESSION_METHODS = (
    "Where conditions were run in different sessions, sessions were the replicates: an interval"
    " was widened to that of a t test over the sessions' own estimates."
)
GROUP_METHODS = (
    "Conditions were compared by two-sided paired t tests on the observers who did both, or by"
    " Welch's test where no observer did. Ratios were tested as differences of logarithms."
    " The p values of each kind of fit were corrected together by Holm's method; the 95%"
    " intervals were not."
)
INTERACTION_METHODS = (
    "Interactions were tested as differences of those differences, and corrected as a set apart."
)
OVERLAP_METHODS = (
    "Where under half of the observers had values in both conditions, the partially overlapping"
    " samples t test for unequal variances was used (Derrick, Russ, Toher & White, 2017)."
)
VARIANCE_METHODS = (
    "A yes/no effect was taken as a finding only if it held both with equal variances and with a"
    " signal SD of 1 + mean/4 and no lapses."
)
FAILED = "it rests on a fit that failed a check"
DEPENDS = "its conclusion changes without the fits that failed a check"
WEAK = "it rests on an estimate that was not measured"
ONE_SESSION = (
    "each condition had one session of its own, so the effect may be a change between sessions"
)
ASSUMED = (
    "the criteria differ, and the effect does not hold if the signal varies more than the noise,"
    " as it usually does; the interval covers both cases"
)
_IN_ONE, SESSIONS = "fits", "sessions"


@dataclass(frozen=True)
class _Outcome:
    """On the scale on which it was tested."""

    band: tuple[float, float, float]
    test: TTest | None = None
    note: str | None = None
    doubt: str | None = None

    @property
    def conclusion(self) -> int:
        return int(self.band[1] > 0) - int(self.band[2] < 0)


@dataclass(frozen=True)
class Contrast:
    """One condition against a reference, or an interaction."""

    comparison: Comparison
    quantity: Quantity
    """Its estimate is the ratio or the difference."""
    scaling: Scaling
    doubt: str | None = None
    """Why it is not to be trusted."""
    test: TTest | None = None
    confidence: float = 1 - ALPHA
    """Of its own interval. It is higher where several intervals hold together."""

    @property
    def condition(self) -> ConditionFit:
        return self.comparison.terms[0][0]

    @property
    def reference(self) -> ConditionFit:
        return self.comparison.terms[-1][0]

    @property
    def of(self) -> str:
        ratio = "ratio of distances" if self.scaling.origin else "ratio"
        one, many = (ratio, "ratios") if self.scaling.log else ("difference", "differences")
        return f"{one.split()[0]} of {many}" if self.comparison.factors else one

    @property
    def clear(self) -> bool:
        """Whether its interval leaves out no effect."""
        estimate = self.quantity.estimate
        low, high = np.array(estimate.ci, float)
        return bool(low > estimate.null or high < estimate.null)

    def to_dict(self) -> dict[str, Any]:
        fit, crossed = self.condition.fits[0], self.comparison.factors
        notes = dict.fromkeys(filter(None, [self.quantity.estimate.reason, self.doubt]))
        return plain(
            {"analysis": fit.kind.name, "axis": fit.axis_label, **fit.experiment, **fit.result}
            | ({"factors": crossed} if crossed else {})
            | {"condition": self.condition.name, "reference": self.reference.name}
            | {"contrast": self.of, **self.quantity.to_row()}
            | (asdict(self.test) if self.test else dict.fromkeys(TTest.__annotations__))
            | {"trusted": not self.doubt, "note": "; ".join(notes) or None}
            | {"confidence": self.confidence}
        )


def contrasts(family: Family, comparisons: Iterable[Comparison]) -> list[Contrast]:
    """Of each main quantity. They are corrected together for their number."""
    wanted = [
        (each, key)
        for each in ([] if family.kind.comparison else comparisons)
        for key, cell in each.terms[0][0].cells.items()
        if cell[0][1].main and all(key in condition.cells for condition, _ in each.terms)
    ]
    # In one observer the intervals are the findings. A single comparison is the study's question.
    several = len(family.observers) == 1 and len({id(each) for each, _ in wanted}) > 1
    alpha = 1 - (1 - ALPHA) ** (1 / len(wanted)) if several else ALPHA
    found = [_contrast(family, each, key, alpha) for each, key in wanted]
    corrected = iter(holm(np.array([each.test.p for each in found if each.test])))
    return [
        replace(each, test=replace(each.test, p_holm=next(corrected))) if each.test else each
        for each in found
    ]


def _contrast(family: Family, comparison: Comparison, key: tuple, alpha: float) -> Contrast:
    conditions, signs = zip(*comparison.terms, strict=True)
    conditions = for_an_effect(conditions, signs, key)
    cells = [condition.cells[key] for condition in conditions]
    q, samples = cells[0][0][1], [Sample.of(condition, key) for condition in conditions]
    scaling = Scaling.of(q, family.log_axis, [v for each in samples for v in each.values.values()])
    pairs = [pair for cell in cells for pair in cell]

    def outcome(assumed: bool) -> _Outcome | str:
        if len(family.observers) == 1:
            terms = [(*cell[0], sign) for cell, sign in zip(cells, signs, strict=True)]
            return _in_one_observer(terms, scaling, alpha, assumed)
        own = samples if assumed else [Sample.of(each, key, True) for each in conditions]
        return _in_group(own, signs, scaling)

    found = _why_incomparable(pairs, _paired(samples)) or outcome(True)
    if isinstance(found, str):
        missing = replace(q, estimate=Estimate.missing(found), median=None)
        alone = len(family.observers) == 1 and not all(fit.trusted for fit, _ in pairs)
        return Contrast(comparison, missing, scaling, found if alone else None)
    if found.conclusion and any(each.otherwise for _, each in pairs):
        found = _under_both(found, outcome(False))
    estimate = Scaling(scaling.log).back(*found.band)
    estimate = replace(estimate, reason=found.note, null=float(scaling.log))
    own = replace(q, estimate=estimate, median=None, otherwise=None)
    return Contrast(comparison, own, scaling, found.doubt, found.test, 1 - alpha)


def _under_both(found: _Outcome, other: _Outcome | str) -> _Outcome:
    """An effect must hold under an assumption that the data cannot tell from the fit's own."""
    if isinstance(other, str) or other.conclusion == found.conclusion:
        return found
    low, high = np.transpose([found.band[1:], other.band[1:]])
    test = other.test and (replace(other.test, p=1.0) if other.conclusion else other.test)
    return replace(found, band=(found.band[0], low.min(), high.max()), test=test, doubt=ASSUMED)


def _paired(samples: Sequence[Sample]) -> set[str | None]:
    """The observers with every value, if they are at least half of all, and otherwise none.

    A few observers with one value would add their own level to an effect that the pairs fix well.
    """
    each = [set(sample.values) for sample in samples]
    both = set.intersection(*each)
    return both if len(both) >= max(2, len(set().union(*each)) / 2) else set()


def _why_incomparable(cells: Cell, paired: set[str | None]) -> str | None:
    """In a paired test, each observer may have a range of levels of their own."""
    if not any(q.span for _, q in cells):
        return None
    parts = [[q for fit, q in cells if fit.observer == who] for who in sorted(paired, key=str)]
    return next(filter(None, map(why_incomparable, parts or [[q for _, q in cells]])), None)


def methods(found: Sequence[Contrast], in_group: bool) -> list[str]:
    tests = {each.test.test for each in found if each.test}
    fits = (fit for each in found for fit in each.condition.fits)
    texts = {
        GROUP_METHODS if in_group else WITHIN_METHODS: True,
        INTERACTION_METHODS: any(each.comparison.factors for each in found),
        TOGETHER_METHODS: any(each.confidence > 1 - ALPHA for each in found),
        SESSION_METHODS: SESSIONS in tests,
        OVERLAP_METHODS: OVERLAPPING in tests,
        VARIANCE_METHODS: any(q.main and q.otherwise for fit in fits for q in fit.quantities),
    }
    return [text for text, applies in texts.items() if applies and found]


def holm(p: NDArray) -> NDArray:
    order = p.argsort()
    steps = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(steps, 1)[order.argsort()]


def _in_one_observer(
    terms: Sequence[Term], scaling: Scaling, alpha: float, assumed: bool
) -> _Outcome | str:
    if any(q.estimate.value is None for _, q, _ in terms):
        return f"one of the {'two ' * (len(terms) == 2)}conditions has no estimate"
    total = Sum.of(
        terms, scaling, lambda q: q.estimate if assumed or not q.otherwise else q.otherwise()
    )
    down, up = total.reach(alpha)
    how = (SESSIONS, 1, None, total.df) if total.replicated else (_IN_ONE, 1, None, None)
    test = None if (p := total.p) is None else TTest(*how, p, p, None)
    note = next((q.estimate.reason for _, q, _ in terms if q.estimate.reason), None)
    found = _Outcome((total.value, total.value - down, total.value + up), test, note)
    faults = {fit.fault_in_effects for fit, _, _ in terms} - {None}
    if faults - {"weak"} or (faults and note):
        return replace(found, doubt=FAILED if faults - {"weak"} else WEAK)
    return replace(found, doubt=ONE_SESSION if total.confounded and found.conclusion else None)


def _in_group(samples: Sequence[Sample], signs: Sequence[int], scaling: Scaling) -> _Outcome | str:
    if why := next(filter(None, (each.why_unmeasured() for each in samples)), None):
        return f"in one of the conditions, {why}"
    found = _tested(samples, signs, scaling)
    if isinstance(found, str) or not any(each.doubtful for each in samples):
        return found
    others = _tested([each.without_doubtful() for each in samples], signs, scaling)
    same = not isinstance(others, str) and others.conclusion == found.conclusion
    return found if same else replace(found, doubt=DEPENDS)


def _tested(samples: Sequence[Sample], signs: Sequence[int], scaling: Scaling) -> _Outcome | str:
    if min(len(each.values) for each in samples) < 2:
        return "in one of the conditions, only one observer has a value"
    everyone = {who for each in samples for who in each.values}
    used = _paired(samples) or everyone
    values = [dict(zip(s.values, scaling.onto([*s.values.values()]), strict=True)) for s in samples]
    values = [{who: value for who, value in each.items() if who in used} for each in values]
    if not (found := t_test(*values) if len(values) == 2 else sum_test(values, signs)):
        identical = "the observers' values are identical, which allows no test"
        return identical if len(values) == 2 else f"too few did these conditions, or {identical}"
    difference, error, test = found
    half = stdtrit(test.df or 1, 1 - ALPHA / 2) * error
    why = caveat(*samples, if_weak=", so the effect may be underestimated")
    absent = {who for each in samples for who in each.absent}
    if (unused := len(everyone - absent) - test.observers + len(used & absent)) > 0:
        lack = "only one condition" if len(values) == 2 else "only some of the conditions"
        why = "; ".join(
            filter(None, [f"{share(unused, len(everyone))} {lack}, and no part in it", why])
        )
    return _Outcome((difference, difference - half, difference + half), test, why)
