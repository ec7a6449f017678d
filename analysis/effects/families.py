"""The estimates of many fits, arranged by kind of fit, condition and observer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isnan
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..jobs import Fit, FitKind, Job, distinguishing, group_name, in_words
from ..results import LAPSE, Quantity, Result, Summary
from ..tables.cells import meaning, number
from ..tables.selection import natural
from ..words import label_of, split_unit

_NO_FACTORS = ("mode", "standard")
_NAMES = ("condition", "name", "format", "variant")


Fault = Literal["weak", "unsteady", "misfit", "other"]
"""Why a fit is not trusted. A weak one is from an observer too good or too poor for the levels, and
an unsteady one pools sessions that differ. Neither has failed a check."""


@dataclass(frozen=True, eq=False)
class FitDraws:
    """Weighted draws of a fit's lapse rate and main quantities."""

    prior: tuple[float, float]
    lapse: NDArray
    weight: NDArray
    keys: Sequence[tuple]
    values: NDArray
    """(quantity, draw)"""

    @classmethod
    def of(cls, result: Result, quantities: Sequence[Quantity]) -> FitDraws | None:
        if len(result.inferences) != 1 or "lapse" in (fit := result.inferences[0]).observer.held:
            return None
        own = {id(q.estimate): each for q, each in zip(fit.quantities, fit.readings, strict=True)}
        kept = [q for q in quantities if (q.main or q.kind == LAPSE) and id(q.estimate) in own]
        if fit.contradiction or not kept:
            return None
        values = np.array([fit.values(own[id(q.estimate)]) for q in kept])
        lapse, keys = fit.observer.lapse(fit.draws.z), [q.key for q in kept]
        return cls(fit.model.lapse_prior, lapse, fit.draws.weight, keys, values)


@dataclass(frozen=True)
class Estimates:
    """What is kept of one fit, for tables, means and contrasts."""

    kind: FitKind
    group: dict[str, Any]
    """Its labels as in results.json."""
    observer: str | None
    factors: dict[str, Any]
    """What makes its condition: the block's name, settings, or the values of `--by` columns."""
    axis_label: str
    log_axis: bool
    supporting: bool
    quantities: Sequence[Quantity]
    trusted: bool
    error: str | None
    methods: str
    leads: bool = False
    left_out: str | None = None
    """Why it enters no mean or effect of its group, whatever its estimates."""
    experiments: tuple[int, ...] = ()
    """Those that its trials came from, where several have its axis and method."""
    asked: bool = False
    fault: Fault = "other"
    """It counts only if the fit is not trusted."""
    sessions: Mapping[str, Estimates] = field(default_factory=dict)
    """Each session's own, if other conditions were run in other sessions."""
    posterior: FitDraws | None = None
    in_group: Mapping[tuple, float] = field(default_factory=dict)
    """By their keys, the values that its quantities have with their group's prior."""
    reporting: Mapping[str, Any] = field(default_factory=dict)
    """What its block asks of a report."""
    signed: bool = False
    """Whether the levels lay on both sides of 0."""
    trials_left_out: Mapping[str, int] = field(default_factory=dict)
    levels_in: str | None = None
    origin: object = field(default_factory=object, compare=False, repr=False)
    """Shared by all changed copies, such as those that are moved round a circle."""

    @property
    def failed(self) -> bool:
        return not self.trusted and self.fault in ("misfit", "other")

    @property
    def fault_in_effects(self) -> Fault | None:
        """Effects allow for sessions that differ. If only their pool misfits, that is why."""
        if self.trusted or self.fault == "unsteady":
            return None
        alone = len(self.sessions) > 1 and not any(one.failed for one in self.sessions.values())
        return None if self.fault == "misfit" and alone else self.fault

    @property
    def reference(self) -> dict[str, Any]:
        named = self.reporting.get("reference") or {}
        return {"name": named} if isinstance(named, str) else named

    @property
    def settings(self) -> dict[str, Any]:
        """What the config's `conditions` set."""
        return {name: value for name, value in self.factors.items() if name not in self.group}

    @classmethod
    def of(cls, fit: Fit, observer: str | None, summary: Summary | None = None) -> Estimates:
        """`observer` is the label that says who answered. `summary` saves working it out again."""
        job, summary = fit.job, summary or (fit.result.summary() if fit.result else None)
        reporting = job.sources[-1].reporting if job.sources else {}
        quantities = fit.quantities()
        factors = {k: v for k, v in job.factors.items() if k not in (observer, *_NO_FACTORS)}
        who = None if observer is None else str(job.group[observer])
        log_axis = job.log_axis or bool(fit.result and fit.result.log_levels)
        about = job.kind, job.group, who, factors, job.axis_label, log_axis, job.supporting
        trusted, methods = (summary.trusted, summary.methods) if summary else (False, "")
        labelled = [_labelled(q, reporting.get("labels", {})) for q in quantities]
        inferences = fit.result.inferences if fit.result else ()
        levels = [each.model.level(each.observer.answers.stimuli) for each in inferences]
        return cls(
            *about,
            *(labelled, trusted, fit.error, methods, job.leads),
            experiments=experiments_of(job),
            asked=job.asked,
            fault=_fault(summary, quantities),
            sessions={label: cls.of(one, observer) for label, one in fit.sessions.items()},
            posterior=fit.result and FitDraws.of(fit.result, quantities),
            reporting=reporting,
            signed=any(each.min() < 0 < each.max() for each in levels),
            trials_left_out=fit.result.trials_left_out if fit.result else {},
            levels_in=job.sources[0].levels_in if job.sources else None,
        )

    @property
    def experiment(self) -> dict[str, int]:
        """Its label for the rows of a file, if it needs one."""
        return {name: value for name, value in self.group.items() if name == "experiment"}

    @property
    def result(self) -> dict[str, str]:
        """Which of the results of `analyse:` it belongs to, for the rows of a file."""
        return {"result": self.kind.title} if self.asked else {}

    @property
    def family(self) -> tuple:
        """Equal for fits that may share a chart, a mean or an effect."""
        mode = self.group.get("mode")
        return self.kind.name, self.kind.title, self.axis_label, mode, self.experiments


def _fault(summary: Summary | None, quantities: Sequence[Quantity]) -> Fault:
    if summary and summary.misfit_p is not None:
        return "misfit"
    main = [q for q in quantities if q.main]
    usable = any((q.median or q.estimate).value is not None for q in main)
    return "weak" if usable and any(q.estimate.reason for q in main) else "other"


def _labelled(q: Quantity, labels: Mapping[str, Any]) -> Quantity:
    label = labels.get(q.kind.name)
    return replace(q, kind=replace(q.kind, title=label)) if isinstance(label, str) else q


def experiments_of(job: Job) -> tuple[int, ...]:
    numbers = (pool.group.get("experiment") for pool in job.sources)
    return tuple(dict.fromkeys(filter(None, numbers)))


Listed = Mapping[str, Sequence[Any]]
"""Each factor's values, in the order in which the user listed them."""
Cell = list[tuple[Estimates, Quantity]]
"""One quantity in one condition, from each observer who has it."""


@dataclass(frozen=True, eq=False)
class ConditionFit:
    labels: dict[str, Any]
    """The factors in which the conditions of its family differ."""
    factors: dict[str, Any]
    """The same, without those that only follow another, as a size may follow a frequency."""
    fits: Sequence[Estimates]

    @property
    def name(self) -> str:
        return group_name(self.naming)

    @property
    def naming(self) -> dict[str, Any]:
        """The user's own name stands for its settings, where the config lists it by name."""
        if "name" not in self.labels:
            return self.factors
        return {k: v for k, v in self.labels.items() if k in (*_NAMES, *self.fits[0].group)}

    @cached_property
    def cells(self) -> dict[tuple, Cell]:
        found: dict[tuple, Cell] = {}
        for fit in self.fits:
            for q in fit.quantities:
                found.setdefault(q.key, []).append((fit, q))
        return found


@dataclass(frozen=True, eq=False)
class Family:
    """Fits of one kind, on one axis and from one experiment, which can be compared and averaged."""

    fits: Sequence[Estimates]
    listed: Listed = field(default_factory=dict)
    reference: Mapping[str, Any] = field(default_factory=dict)
    """Values of factors with which the others are compared."""

    @cached_property
    def labels(self) -> dict[str, Any]:
        """The user's own words for a factor, or for each of its values."""
        return {k: v for fit in self.fits for k, v in fit.reporting.get("labels", {}).items()}

    def label(self, factor: str) -> str:
        """In words, with its unit."""
        titles = (fit.reporting.get("titles", {}).get(factor) for fit in self.fits)
        own = self.labels.get(factor)
        return own if isinstance(own, str) else next(filter(None, titles), label_of(factor))

    def value_label(self, factor: str, value: Any) -> str | None:
        own = self.labels.get(factor)
        named = own.items() if isinstance(own, Mapping) else ()
        return next((text for k, text in named if meaning(k) == meaning(in_words(value))), None)

    def in_words(self, factors: Mapping[str, Any], everything: bool = True) -> str:
        """As "Surround orientation 90 deg". Unless for `everything`, only by the user's labels."""

        def words(name: str, value: Any) -> str:
            plain = group_name({name: value})
            if plain == in_words(value) or not (everything or name in self.labels):
                return self.value_label(name, value) or plain
            title, unit = split_unit(self.label(name))
            return self.value_label(name, value) or f"{title} {in_words(value)} {unit}".strip()

        return ", ".join(words(name, value) for name, value in factors.items())

    @property
    def chart_name(self) -> str:
        return "-".join(self.kind.title.lower().split()) if self.asked else self.kind.name

    @property
    def kind(self) -> FitKind:
        return self.fits[0].kind

    @property
    def asked(self) -> bool:
        return self.fits[0].asked

    @property
    def axis_label(self) -> str:
        return self.fits[0].axis_label

    @property
    def experiment(self) -> dict[str, int]:
        return self.fits[0].experiment

    def titled(self, what: str) -> str:
        return ", ".join(filter(None, [f"{self.kind.title}: {what}", group_name(self.experiment)]))

    @property
    def log_axis(self) -> bool:
        return any(fit.log_axis for fit in self.fits)

    @cached_property
    def observers(self) -> list[str | None]:
        return list(dict.fromkeys(fit.observer for fit in self.fits))

    @property
    def title(self) -> str:
        differing = {"format", *(key for each in self.conditions for key in each.labels)}
        shared = {k: v for k, v in self.fits[0].factors.items() if k not in differing}
        return ": ".join(filter(None, [self.kind.title, group_name(shared)]))

    @cached_property
    def conditions(self) -> list[ConditionFit]:
        """Each factor's values come in numerical order, or else as listed, or as the fits do."""
        alike: dict[str, list[Estimates]] = {}
        for fit in self.fits:
            alike.setdefault(repr(_as_logged(fit)), []).append(fit)
        parts = list(alike.values())
        # Sessions of format 1 do not list their settings, but another observer's may.
        labels = [max((fit.factors for fit in part), key=len) for part in parts]
        if len(set(map(repr, labels))) < len(labels):
            labels = [_as_logged(part[0]) for part in parts]
        labels = distinguishing(labels) if len(parts) > 1 else [{}]
        found = map(ConditionFit, labels, _independent(labels), parts)
        order = {
            name: [*self.listed.get(name, ()), *(each.get(name) for each in labels)]
            for name in {name for each in labels for name in each}
        }
        return sorted(found, key=lambda c: [_place(v, order[k]) for k, v in c.factors.items()])

    @cached_property
    def numeric_factor(self) -> str | None:
        """The factor with the most values among those that are numbers in every condition."""
        counts = {}
        for name in self.conditions[0].factors:
            values = [as_number(each.factors.get(name)) for each in self.conditions]
            named = isinstance(self.labels.get(name), Mapping)
            if None not in values and name != "variant" and not named:
                counts[name] = len(set(values))
        return max(counts, key=lambda name: counts[name], default=None)


def _as_logged(fit: Estimates) -> dict[str, Any]:
    return {name: value for name, value in fit.group.items() if name in fit.factors}


def _independent(labels: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Without the labels that divide the conditions just as an earlier one does."""
    names = dict.fromkeys(name for each in labels for name in each)
    divisions: dict[tuple, str] = {}
    for name in sorted(names, key=lambda name: name == "name"):
        values = [each.get(name) for each in labels]
        # A condition's own name counts only if its settings do not tell it from the others.
        if name != "name" or len(set(zip(*divisions, strict=True))) < len(labels):
            divisions.setdefault(tuple(map(values.index, values)), name)
    return [{k: v for k, v in each.items() if k in divisions.values()} for each in labels]


def _place(value: Any, order: Sequence[Any]) -> tuple:
    return (-1, order.index(value), "") if as_number(value) is None else natural(value)


def as_number(value: Any) -> float | None:
    """Other programs' tables give their labels as text."""
    found = number(str(value))
    return None if isnan(found) else found


def families(fits: Iterable[Estimates], listed: Listed | None = None) -> list[Family]:
    found: dict[tuple, list[Estimates]] = {}
    for fit in sorted(fits, key=lambda fit: not fit.leads):
        if not fit.supporting:
            found.setdefault(fit.family, []).append(fit)
    return [Family(each, listed or {}) for each in found.values()]
