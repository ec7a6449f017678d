"""Kinds of fit, the trials that they are made on, fits that are planned and fits that are done."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import isclose, isnan
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .logs.format import PLACED_BY_CURVE
from .results import Chart, Quantity, Result, plain

if TYPE_CHECKING:
    from pandas import DataFrame

Given = Mapping[str, Any]
"""The options that were set, by name."""
Track = Callable[[Iterable, int, str], Iterable]
"""Wraps items, given their number and a label, to show progress."""


_SELF_EXPLANATORY = ("condition", "name", "format", "mode", "assumption")


def untracked(items: Iterable, _total: int, _label: str) -> Iterable:
    return items


def group_name(group: Mapping[str, Any]) -> str:
    def words(key: str, value: Any) -> str:
        if key == "standard" and value is None:
            return "detection"
        text = in_words(value)
        return text if key in _SELF_EXPLANATORY else f"{key} {text}"

    return ", ".join(words(key, value) for key, value in group.items())


def condition_title(settings: Mapping[str, Any]) -> str:
    """The user's own name for a condition, or else its settings."""
    named = "name" in settings
    return group_name({k: v for k, v in settings.items() if not named or k in _SELF_EXPLANATORY})


def in_words(value: Any) -> str:
    """A setting's value as its YAML would be read aloud."""
    if isinstance(value, Mapping):
        return in_words([f"{key} {in_words(v)}" for key, v in value.items() if v is not None])
    if isinstance(value, list | tuple):
        return f"({', '.join(map(in_words, value))})"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def distinguishing(groups: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each group's labels, without those that all the groups share."""
    shared = [k for k, v in groups[0].items() if all(k in g and g[k] == v for g in groups)]
    if len(groups) == 1:
        shared = []
    return [{k: v for k, v in group.items() if k not in shared} for group in groups]


@dataclass(frozen=True)
class FitKind:
    """One kind of fit or comparison. A method has one or several."""

    name: str
    """The `analysis` of results.json and the CSV files."""
    title: str
    csv: str
    """The CSV file that takes its estimates, without the suffix."""
    compute: Callable[..., Result]
    """Takes a table and options as keywords. It imports its fit when called, for a quick start."""
    comparison: bool = False
    """True if it compares other fits. Its verdict is then a finding, and not a check of a fit."""
    together: Callable[[Mapping[str, Any]], list[Chart]] | None = None
    """Charts of several named results, apart from those of their main quantities."""

    def job(self, table: Any, options: Given, group: Mapping[str, Any]) -> Job:
        compute = partial(self.compute, table, **options)
        return Job(self, dict(group), compute, options.get("axis_label", "Level"))


@dataclass(frozen=True, eq=False)
class Pool:
    """The usable trials of one observer, in one mode and one condition."""

    group: dict[str, Any]
    rows: DataFrame
    format: str
    stimulus_id: str
    presentation_id: str
    free_pse: bool
    """Whether test and standard differ in more than their level."""
    axis: str
    log_axis: bool
    settings: dict[str, Any]
    """The block's name as "condition", and what `conditions` set, with numbers as numbers."""
    varies: bool = False
    """Whether the level sets something other than the stimulus's own axis."""
    levels_in: str | None = None
    """The estimate of which its levels and standards are given as multiples, if they are."""

    @property
    def name(self) -> str:
        return group_name({k: v for k, v in self.group.items() if k in ("condition", "variant")})

    @cached_property
    def reporting(self) -> dict[str, Any]:
        """What its blocks ask of a report. The latest word counts for earlier sessions too."""
        texts = self.rows["reporting"].dropna().unique() if "reporting" in self.rows else ()
        return {k: v for text in texts if text for k, v in json.loads(text).items()}

    @property
    def measures_columns(self) -> bool:
        """Whether `analyse:` asks for logged columns, and for no quantity of the fit."""
        asked = self.reporting.get("analyse", ())
        return bool(asked) and all(each["measure"] in self.rows for each in asked)

    @property
    def searches(self) -> bool:
        """Whether its levels are set sizes, over which only logged columns are asked for."""
        sloped = any(a["slope"] in ("count", "level") for a in self.reporting.get("analyse", ()))
        return self.reporting.get("level_paths") == ["count"] and sloped and self.measures_columns

    @property
    def placed_by_curve(self) -> bool:
        return "track" in self.rows and bool((self.rows["track"] == PLACED_BY_CURVE).all())

    @property
    def detection(self) -> DataFrame:
        return self.rows.loc[self.rows["standard"].isna()]

    @property
    def discrimination(self) -> DataFrame:
        return self.rows.loc[self.rows["standard"].notna()]

    def job(self, kind: FitKind, table: Any, options: Given, **labels: Any) -> Job:
        job = kind.job(table, {"axis_label": self.axis, **options}, self.group | labels)
        return replace(job, log_axis=self.log_axis, pool=self, sources=[self])

    def comparison(
        self, kind: FitKind, other: Pool, compute: Callable[[], Result], **labels: Any
    ) -> Job:
        group = {key: self.group[key] for key in ("subject", "mode")}
        group["condition"] = " and ".join(dict.fromkeys([self.name, other.name]))
        return Job(kind, group | labels, compute, self.axis, self.log_axis, sources=(self, other))


def series_over(pools: Sequence[Pool], over: str) -> Iterator[tuple[dict[str, Any], list[Pool]]]:
    """Settings that are crossed with `over` make series of their own. Yoked ones do not."""
    settings = [pool.settings | {"variant": pool.group.get("variant")} for pool in pools]

    def varies_with_it(names: Sequence[str]) -> int:
        return len({repr([own.get(name) for name in (over, *names)]) for own in settings})

    crossed = [k for k in settings[0] if k != "name" and varies_with_it([k]) > varies_with_it([])]
    # Where every condition is a variant, they are of unlike blocks.
    crossed += ["variant"] * ("variant" not in crossed and all(own["variant"] for own in settings))
    # A condition's own name counts only if its settings do not tell it from the others.
    crossed += ["name"] * (varies_with_it([*crossed, "name"]) > varies_with_it(crossed))
    found: dict[str, tuple[dict[str, Any], list[Pool]]] = {}
    for pool, own in zip(pools, settings, strict=True):
        labels = {name: own.get(name) for name in crossed}
        found.setdefault(str(labels), (labels, []))[1].append(pool)
    yield from found.values()


def per_standard(rows: DataFrame, options: Given) -> list[tuple[float | None, DataFrame]]:
    """The rows of each standard, or of the one that the options name. `None` is detection."""
    groups: Any = rows.groupby("standard", dropna=False)
    parts = [(None if isnan(standard) else float(standard), part) for standard, part in groups]
    parts.sort(key=lambda part: part[0] is not None)
    if (wanted := options.get("standard")) is None:
        return [part for part in parts if part[0] is None or not options.get("detection")]
    if options.get("detection"):
        raise InputError("give either detection or a standard, not both")
    # Levels are logged to six digits.
    return [
        part for part in parts if part[0] is not None and isclose(part[0], wanted, rel_tol=1e-5)
    ]


@dataclass(frozen=True)
class Job:
    """A fit that is yet to be made."""

    kind: FitKind
    group: dict[str, Any]
    """What tells these rows from the others, such as the condition and the standard."""
    compute: Callable[[], Result] = field(repr=False)
    axis_label: str = "Level"
    log_axis: bool = False
    supporting: bool = False
    """True for a second look at data whose main result is another fit."""
    pool: Pool | None = field(default=None, repr=False)
    """Where its trials came from, if from a log."""
    sources: Sequence[Pool] = field(default=(), repr=False)
    """The conditions that it rests on: its own, those on a curve, or two that it compares."""
    asked: bool = False
    """True if a block's `analyse:` asks for it. A report shows such fits only together."""
    kept: Callable[[list[Quantity]], list[Quantity]] = field(default=list, repr=False)
    """Chooses among its result's quantities."""

    @property
    def spans_conditions(self) -> bool:
        """As a curve does."""
        return len(self.sources) > 1 and not self.kind.comparison

    @property
    def leads(self) -> bool:
        """A curve is a summary. It comes first only if its conditions have no fits of their own."""
        sparse = all(pool.placed_by_curve for pool in self.sources)
        return self.asked or (self.spans_conditions and sparse)

    @property
    def factors(self) -> dict[str, Any]:
        """Its labels, with the logged name of the condition spelled out as the user's settings."""
        own = self.pool and self.pool.group["condition"] == self.group["condition"]
        settings = self.pool.settings if self.pool and own else {}
        if self.kind.comparison and self.sources:
            names = [condition_title(pool.settings) for pool in self.sources]
            settings = self.sources[0].settings
            settings = settings if len(set(names)) == 1 else {"condition": " and ".join(names)}
        return {**settings, **{k: v for k, v in self.group.items() if k not in settings}}

    @property
    def labels(self) -> dict[str, Any]:
        """Its factors for a title, where a condition that the user named needs no settings."""
        named = "name" in self.factors
        return {k: v for k, v in self.factors.items() if not named or k in (*self.group, "name")}

    def attempt(self) -> Fit:
        """Fit, and keep a failure as its reason, so that it cannot stop the other fits."""
        try:
            result = self.compute()
            if self.asked:
                self.kept(result.quantities())
            return Fit(self, result)
        except Exception as error:
            return Fit(self, None, reason(error))


def reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"a fault in psybooth, not in the data ({type(error).__name__}: {error})"


@dataclass(frozen=True)
class Fit:
    job: Job
    result: Result | None
    error: str | None = None
    sessions: Mapping[str, Fit] = field(default_factory=dict, repr=False)
    """The same fit of each session alone, if other conditions were run in other sessions."""

    def quantities(self) -> list[Quantity]:
        """Those of a fit about a standard have that standard as their level."""
        standard = None if self.job.kind.comparison else self.job.group.get("standard")
        found = self.job.kept(self.result.quantities()) if self.result else []
        return [replace(q, level=standard) if q.level is None else q for q in found]

    def to_dict(self) -> dict[str, Any]:
        outcome = self.result.to_dict() if self.result else {"error": self.error, "warnings": []}
        outcome |= {"result": self.job.kind.title} if self.job.asked else {}
        return {"analysis": self.job.kind.name, "group": plain(self.job.group), **outcome}


def fitted(fits: Iterable[Fit], kind: FitKind) -> list[tuple[Pool, Fit]]:
    """The fits of one kind that succeeded, each with its trials."""
    return [(f.job.pool, f) for f in fits if f.job.kind == kind and f.result and f.job.pool]


def on_one_stimulus(
    firsts: Sequence[tuple[Pool, Fit]], seconds: Sequence[tuple[Pool, Fit]]
) -> Iterable[tuple[Pool, Fit, Pool, Fit]]:
    """Pairs of fits of two tasks. Where some conditions share a name, only those are paired."""
    for pool, fit in firsts:
        partners = [
            (other, its)
            for other, its in seconds
            if (other.stimulus_id, other.group["mode"]) == (pool.stimulus_id, pool.group["mode"])
            and other.levels_in == pool.levels_in
        ]
        same_name = [p for p in partners if p[0].group["condition"] == pool.group["condition"]]
        yield from ((pool, fit, *pair) for pair in same_name or partners)
