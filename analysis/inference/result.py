"""A fit in words: its verdict, its table and its methods. A new model needs no more than this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from ..logs.format import in_a_sentence
from ..numerics.wald import value_and_ends
from ..results import LEVEL, Chart, Estimate, Notes, Quantity, Result, Summary, Table, plain
from .chart import draw_fit
from .checks import FAILURES, POOR_FIT_P
from .fit import Inference
from .model import Reading

# Shares of random answers: the most of an attentive observer, and one that is worth a remark.
_ATTENTIVE, _MANY = 0.05, 0.15


def unmeasured(main: Sequence[Quantity]) -> Quantity | None:
    """The first weak one, if too many are.

    A design seldom reaches every threshold, so of many it is enough that half were measured.
    """
    weak = [q for q in main if q.estimate.grade != "measured"]
    return weak[0] if weak and 2 * len(weak) >= len(main) + (len(main) > 2) else None


def why_unmeasured(fit: Inference) -> str | None:
    if fit.contradiction:
        return f"The model does not apply: {fit.contradiction}."
    if not (weak := unmeasured([q for q in fit.quantities if q.main])):
        return None
    return f"The {in_a_sentence(weak.title)} was not measured: {weak.estimate.reason}."


def verdict(fit: Inference) -> str:
    said = why_unmeasured(fit)
    if said is None and fit.checks and (fit.simulations + 1) * POOR_FIT_P <= 1:
        said = f"{fit.simulations} simulations are too few to judge the fit; use 250 or more."
    if said is None and fit.misfit_p is not None:
        worst = min(
            (name for name in fit.checks if name in FAILURES), key=lambda name: fit.checks[name].p
        )
        outcome = "The model describes the data" if fit.fits else FAILURES[worst]
        said = f"{outcome} (simulated p = {fit.misfit_p:.2g})."
    return " ".join([said or "The fit was not tested.", *fit.remarks, *habits(fit)])


def habits(fit: Inference) -> list[str]:
    """A sentence for each clear habit of the observer."""
    said = []
    if many_lapses(lapse := fit.estimate("lapse")) and lapse and lapse.value:
        top = 1 - lapse.value * fit.model.random(fit.cells.counts.shape[1])[:-1].sum()
        seen = f"Performance levels off at {top:.0%} correct" if fit.model.alternatives else ""
        said.append(
            f"{seen or 'Even the clearest stimuli get mixed answers'}. That may be the task's own "
            f"limit, or {lapse.value:.0%} of the answers may be random. The estimates allow for it."
        )
    said += interval_bias_in_words(fit.estimate("interval_bias"))
    if bias := _clear(fit.estimate("previous_bias")):
        habit = "repeat the previous answer" if bias > 0 else "alternate the answers"
        said.append(f"The observer tends to {habit}. The estimates allow for that.")
    return said


def interval_bias_in_words(estimate: Estimate | None) -> list[str]:
    if not (bias := _clear(estimate)):
        return []
    return [
        f"The observer favours the {'first' if bias > 0 else 'second'} presentation, and would "
        f"choose it {ndtr(abs(bias) / np.sqrt(2)):.0%} of the time if the two were alike. The "
        "estimates allow for that."
    ]


def many_lapses(lapse: Estimate | None) -> bool:
    """Whether the share of random answers is clearly more than an attentive observer's."""
    return bool(lapse and (lapse.ci[0] or 0) >= _ATTENTIVE and (lapse.value or 0) >= _MANY)


def _clear(bias: Estimate | None) -> float | None:
    """At about 99%, since every fit could make several such remarks."""
    if not bias or bias.value is None:
        return None
    nearer = bias.ci[bias.value < 0] or 0
    return bias.value if nearer * bias.value > bias.value**2 / 4 else None


def methods(fit: Inference) -> str:
    """What every fit did, for a paper. It follows the description of the model."""
    observer, two = fit.observer, fit.observer.keys == 2
    terms = {
        "lapse": "a share of random answers",
        "interval_bias": observer.favours
        and f"a bias towards {'one presentation' if two else 'each alternative'}",
        "previous_bias": observer.repeats and "a bias towards the previous answer",
        "overdispersion": len(fit.draws.likelihood.scatter[0]) > 1 and "overdispersion",
    }
    fitted = [text for name, text in terms.items() if text and name not in observer.held]
    *others, last = fitted or [""]
    allowed = f"The fit allowed for {', '.join(others)}{' and ' * bool(others)}{last}. "
    unbiased = ", for the same observer without biases" * (observer.favours or observer.repeats)
    return allowed * bool(fitted) + (
        f"Estimates are posterior medians with equal-tailed 95% credible intervals{unbiased}."
    )


def at_maximum(readings: Sequence[Reading], doubt: str | None = None) -> list[Quantity]:
    """For `--method ml`: the readings of a model at the `points` of a `Maximum`."""
    found = []
    for reading in readings:
        estimate = reading.quantity.estimate
        if isinstance(reading.draws, np.ndarray):
            value, *ends = reading.to_level(value_and_ends(reading.draws))
            estimate = replace(Estimate.of(value, *sorted(ends)), reason=doubt)
        found.append(replace(reading.quantity, estimate=estimate))
    return found


def estimates_table(quantities: Sequence[Quantity], trials: int) -> Table:
    """Only the columns that some quantity needs. The headline has the unit of the levels."""
    notes = Notes()
    columns = {
        "quantity": [q.title for q in quantities],
        "at": ["" if q.level is None else f"{q.level:.4g}" for q in quantities],
        "performance": [q.performance or "" for q in quantities],
        "estimate [95% interval]": [notes.cell(q.estimate) for q in quantities],
        "unit": ["" if q.kind.unit == LEVEL else q.kind.unit for q in quantities],
    }
    header = [name for name, column in columns.items() if any(column)]
    cells = [list(row) for row in zip(*(columns[name] for name in header), strict=True)]
    return Table(f"Estimates from {trials} trials", header, cells, notes.lines())


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ModelResult(Result):
    """Subclass it to add keys, tables or charts."""

    inference: Inference
    title: str
    description: str
    """Of the model, as sentences for a paper."""
    axis_label: str
    warnings: list[str]

    @property
    def n_trials(self) -> int:
        return self.inference.n_trials

    @property
    def problem(self) -> str | None:
        """Why no estimate was measured, if that has one cause."""
        return self.inference.problem

    @property
    def lapse(self) -> Estimate:
        """The share of random answers."""
        return self.inference.estimate("lapse") or Estimate(0.0)

    @property
    def interval_bias(self) -> Estimate | None:
        """What the first presentation gains, in d′. `None` unless both orders are in the table."""
        return self.inference.estimate("interval_bias")

    @property
    def previous_bias(self) -> Estimate | None:
        """What the previous answer gains. `None` unless the order of the trials is known."""
        return self.inference.estimate("previous_bias")

    @property
    def check(self) -> Any:
        """Of the residuals at each stimulus."""
        return self.inference.checks.get("stimuli")

    def quantities(self) -> list[Quantity]:
        return self.inference.quantities

    def to_dict(self) -> dict[str, Any]:
        single = [q for q in self.quantities() if q.level is None and q.part is None]
        own = {q.name: q.estimate for q in single[::-1]}
        shared = {name: getattr(self, name) for name in ("n_trials", "check", "warnings")}
        return plain(dict(reversed(own.items())) | shared) | self.inference.to_dict()

    def tables(self) -> list[Table]:
        return [estimates_table(self.quantities(), self.n_trials)]

    def summary(self) -> Summary:
        fit, measured = self.inference, not why_unmeasured(self.inference)
        return Summary(
            self.title,
            self.headline(),
            verdict(fit),
            measured and fit.fits,
            [] if fit.contradiction else self.tables(),
            f"{self.description} {methods(fit)}",
            fit.misfit_p if measured else None,
        )

    def charts(self) -> list[Chart]:
        caption = "The share of each answer, and the fitted model with its 95% band."
        return [Chart("fit", caption, partial(draw_fit, self.inference, self.axis_label))]
