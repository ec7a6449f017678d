"""Fits that are planned, fits that are done, and the result that holds several."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .errors import InputError
from .results import Chart, Quantity, Result, Summary, Table, plain

Track = Callable[[Iterable, int, str], Iterable]
"""Wraps items, given their number and a label, to show progress."""


def untracked(items: Iterable, _total: int, _label: str) -> Iterable:
    return items


def group_name(group: Mapping[str, Any]) -> str:
    def words(key: str, value: Any) -> str:
        if key == "standard" and value is None:
            return "detection"
        text = f"{value:g}" if isinstance(value, float) else str(value)
        return text if key in ("condition", "format", "mode", "assumption") else f"{key} {text}"

    return ", ".join(words(key, value) for key, value in group.items())


def distinguishing(groups: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each group's labels, without those that all the groups share."""
    shared = [k for k, v in groups[0].items() if all(k in g and g[k] == v for g in groups)]
    if len(groups) == 1:
        shared = []
    return [{k: v for k, v in group.items() if k not in shared} for group in groups]


@dataclass(frozen=True)
class Job:
    """A fit that is yet to be made."""

    analysis: str
    group: dict[str, Any]
    """What tells these rows from the others, such as the condition and the standard."""
    compute: Callable[[], Result] = field(repr=False)
    axis_label: str = "Level"
    log_axis: bool = False
    supporting: bool = False
    """True for a second look at data whose main result is another fit."""

    def attempt(self) -> Fit:
        """Fit, and keep a failure as its reason, so that it cannot stop the other fits."""
        try:
            return Fit(self, self.compute())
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

    def quantities(self) -> list[Quantity]:
        """Those of a psychometric function about a standard have that standard as their level."""
        standard = self.job.group.get("standard") if self.job.analysis == "psychometric" else None
        found = self.result.quantities() if self.result else []
        return [replace(q, level=standard) if q.level is None else q for q in found]

    def to_dict(self) -> dict[str, Any]:
        outcome = self.result.to_dict() if self.result else {"error": self.error, "warnings": []}
        return {"analysis": self.job.analysis, "group": plain(self.job.group), **outcome}


@dataclass(frozen=True, repr=False)
class Grouped(Result):
    """One result for each group of rows. Index it by a group's values: `result["S1"]`."""

    fits: Sequence[Fit]
    warnings: list[str]

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[tuple[dict[str, Any], Result | None]]:
        return ((fit.job.group, fit.result) for fit in self.fits)

    def __getitem__(self, values: Any) -> Result:
        from .tables.cells import meaning

        wanted = [str(value) for value in (values if isinstance(values, tuple) else [values])]
        for sense in (str, meaning):
            for fit, labels in zip(self.fits, self._labels(), strict=True):
                for group in (labels, fit.job.group):
                    if [sense(str(v)) for v in group.values()] == list(map(sense, wanted)):
                        if fit.result is None:
                            raise InputError(f"{group_name(labels)}: {fit.error}")
                        return fit.result
        raise KeyError(f"no group {values!r} among: {'; '.join(self.names)}")

    @property
    def names(self) -> list[str]:
        return [group_name(labels) for labels in self._labels()]

    def to_dict(self) -> dict[str, Any]:
        return {"groups": [fit.to_dict() for fit in self.fits], "warnings": self.warnings}

    def summary(self) -> Summary:
        summaries = {name: result.summary() for name, result in self._named()}
        rows = [
            [name, summaries[name].headline if fit.result else f"not fitted: {fit.error}"]
            for name, fit in zip(self.names, self.fits, strict=True)
        ]
        doubtful = [
            row[0] for row in rows if row[0] not in summaries or not summaries[row[0]].trusted
        ]
        return Summary(
            title="Fits by group",
            headline=f"{len(summaries)} of {len(self.fits)} groups were fitted.",
            verdict=f"Look closely at: {'; '.join(doubtful)}."
            if doubtful
            else "No fit is in doubt.",
            trusted=not doubtful,
            tables=[Table("Groups", ["group", "result"], rows)],
            methods=" ".join(dict.fromkeys(summary.methods for summary in summaries.values())),
        )

    def charts(self) -> list[Chart]:
        """The groups together, then each group's own charts."""
        own = [
            replace(chart, name=f"{name}: {chart.name}")
            for name, result in self._named()
            for chart in result.charts()
        ]
        from .overview import charts_together

        return charts_together(self.fits) + own

    def quantities(self) -> list[Quantity]:
        return [
            replace(quantity, name=f"{name}: {quantity.name}")
            for name, result in self._named()
            for quantity in result.quantities()
        ]

    def __repr__(self) -> str:
        each = (f"── {name} ──\n{result!r}" for name, result in self._named())
        return "\n\n".join([*each, super().__repr__()])

    def _named(self) -> list[tuple[str, Result]]:
        pairs = zip(self.names, self.fits, strict=True)
        return [(name, fit.result) for name, fit in pairs if fit.result]

    def _labels(self) -> list[dict[str, Any]]:
        return distinguishing([fit.job.group for fit in self.fits])
