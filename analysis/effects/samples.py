"""Which observers enter a mean or an effect, with what values, and what must be said of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import isfinite

from ..results import Quantity, Span
from ..tables.sheets import listing
from .families import ConditionFit, Estimates


@dataclass(frozen=True)
class Sample:
    """One quantity in one condition, over the observers who were tested on it."""

    quantities: list[Quantity]
    values: dict[str | None, float]
    reasons: dict[str | None, str | None]
    """Why an observer has no measured estimate. Weak ones have a value all the same."""
    doubtful: list[str | None]
    """The observers who have a value from a fit that failed a check."""

    @classmethod
    def of(cls, condition: ConditionFit, key: tuple, otherwise: bool = False) -> Sample:
        """`otherwise` takes the values under the other assumption, where there is one."""
        cell = condition.cells[key]
        standards = None, cell[0][1].level
        failed = (f for f in condition.fits if f.error and f.group.get("standard") in standards)
        reasons = {fit.observer: fit.error for fit in failed}
        values, doubtful = {}, []
        for fit, q in cell:
            # A trusted fit's estimate may be rough only because it names an assumption.
            if fit.left_out or q.estimate.value is None or (q.estimate.reason and not fit.trusted):
                reasons[fit.observer] = fit.left_out or q.estimate.reason
            if (value := entering_value(fit, q)) is not None:
                other = q.otherwise().value if otherwise and q.otherwise else None
                values[fit.observer] = value if other is None else other
                doubtful += [fit.observer] if fit.failed else []
        return cls([q for _, q in cell], values, reasons, doubtful)

    def without_doubtful(self) -> Sample:
        values = {who: value for who, value in self.values.items() if who not in self.doubtful}
        return replace(self, values=values, doubtful=[])

    @property
    def everyone(self) -> set[str | None]:
        return {*self.values, *self.reasons}

    @property
    def weak(self) -> set[str | None]:
        return self.reasons.keys() & self.values.keys()

    @property
    def absent(self) -> set[str | None]:
        return self.reasons.keys() - self.values.keys()

    def why_unmeasured(self) -> str | None:
        """With so few estimates, a mean would show the model's assumptions and not the data."""
        if 2 * len(self.reasons) <= len(self.everyone):
            return None
        reason, *others = set(self.reasons.values())
        because = f" ({reason})" if reason and not others else ""
        if len(self.reasons) == len(self.everyone):
            return f"no observer has a usable estimate{because}"
        return f"{share(len(self.reasons), len(self.everyone))} no usable estimate{because}"


def entering_value(fit: Estimates, q: Quantity) -> float | None:
    """Weak observers count too. Leaving out those whose own value is withheld biases a mean."""
    if fit.left_out:
        return None
    value = (q.median if q.median and q.estimate.value is None else q.estimate).value
    if value is not None and isfinite(learnt := fit.in_group.get(q.key, value)):
        value = learnt
    return max(value, 0) if q.positive and value is not None else value


def share(count: int, everyone: int) -> str:
    return f"{count} of {everyone} observers {'has' if count == 1 else 'have'}"


def caveat(*samples: Sample, if_weak: str = "") -> str | None:
    """`if_weak` says what weak observers do to the result."""
    everyone = len({who for sample in samples for who in sample.everyone})
    texts = []
    if absent := {who for sample in samples for who in sample.absent}:
        texts.append(f"{share(len(absent), everyone)} no value, so the result may be biased")
    if weak := {who for sample in samples for who in sample.weak}:
        lack = f"{share(len(weak), everyone)} no estimate of their own"
        texts.append(f"{lack}, and entered with the model's best value{if_weak}")
    return "; ".join(texts) or None


def why_incomparable(quantities: Iterable[Quantity]) -> str | None:
    """Ranges are compared in words, which have six digits, so that rounding makes no difference."""
    measured = (q for q in quantities if q.estimate.value is not None)
    if len(spans := dict.fromkeys(span_in_words(q.span) for q in measured if q.span)) < 2:
        return None
    return f"it depends on the range of levels, and the ranges differ ({listing(spans, 4)})"


def span_in_words(span: Span) -> str:
    low, high = (end and round(end, 12) + 0.0 for end in span)
    return f"from {low:g}" if high is None else f"{low:g} to {high:g}"
