"""The result that holds a fit for each group of rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .effects import directions, findings
from .effects.charts import own_charts
from .effects.design import check_reference
from .effects.families import Estimates, Listed
from .effects.tables import estimate_tables
from .errors import InputError
from .jobs import Fit, distinguishing, group_name
from .results import Chart, Quantity, Result, Summary, Table


@dataclass(frozen=True, repr=False)
class Grouped(Result):
    """One result for each group of rows. Index it by a group's values: `result["S1"]`."""

    fits: Sequence[Fit]
    warnings: list[str]
    observer: str | None = None
    """The label over which means and paired contrasts are taken. With none, it is one observer."""
    listed: Listed = field(default_factory=dict)
    reference: Mapping[str, str] = field(default_factory=dict)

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
        groups = [each for each in self._found if len(each.family.observers) > 1]
        return {
            "groups": [fit.to_dict() for fit in self.fits],
            "means": [mean.to_dict() for each in groups for mean in each.means],
            **findings.rows(self._found),
            "warnings": self.warnings,
        }

    def headline(self) -> str:
        return "\n\n".join(str(table) for each in self._found for table in each.headline())

    def summary(self) -> Summary:
        pairs = list(zip(self.names, self._estimates, strict=True))
        doubtful = [name for name, each in pairs if each.failed]
        weak = [name for name, each in pairs if not (each.trusted or each.failed)]
        verdict = f"Look closely at: {'; '.join(doubtful)}." if doubtful else "No fit is in doubt."
        verdict += f" Not measured precisely: {'; '.join(weak)}." * bool(weak)
        in_group = any(len(each.family.observers) > 1 for each in self._found)
        methods = [*(each.methods for each in self._estimates), *findings.methods(self._found)]
        return Summary(
            title=f"{len(self._named())} of {len(self.fits)} groups were fitted.",
            headline=self.headline(),
            verdict=verdict,
            trusted=not doubtful and 2 * len(weak) <= len(pairs) * in_group,
            tables=[*self._effects, *self._each_observer],
            methods=" ".join(filter(None, dict.fromkeys(methods))),
        )

    def charts(self) -> list[Chart]:
        """The groups together, then each group's own charts."""
        own = [
            replace(chart, name=f"{name}: {chart.name}")
            for name, result in self._named()
            for chart in result.charts()
        ]
        alike = len({fit.job.kind for fit in self.fits}) == 1
        together = own_charts(self.fits) if alike else []
        main = [chart for each in self._found for chart in each.charts()]
        return [*main, *together, *own]

    @cached_property
    def _estimates(self) -> list[Estimates]:
        return directions.checked([Estimates.of(fit, self.observer) for fit in self.fits])

    @cached_property
    def _found(self) -> list[findings.Findings]:
        return findings.findings(self._estimates, listed=self.listed, reference=self.reference)

    def check_reference(self) -> None:
        if self.reference:
            check_reference([each.family for each in self._found], self.reference)

    def quantities(self) -> list[Quantity]:
        return [
            replace(q, kind=replace(q.kind, name=f"{name}: {q.kind.name}"))
            for name, result in self._named()
            for q in result.quantities()
        ]

    def __repr__(self) -> str:
        """The means and effects come last, where a terminal leaves them in view."""
        each = (f"── {name} ──\n{result!r}" for name, result in self._named())
        last = self._text(replace(self.summary(), tables=self._effects))
        return "\n\n".join([*each, *map(str, self._each_observer), last])

    @cached_property
    def _effects(self) -> list[Table]:
        return [table for each in self._found for table in each.effects()]

    @cached_property
    def _each_observer(self) -> list[Table]:
        groups = (each.family for each in self._found if len(each.family.observers) > 1)
        return [table for each in groups for table in estimate_tables(each, "Each observer")]

    def _named(self) -> list[tuple[str, Result]]:
        pairs = zip(self.names, self.fits, strict=True)
        return [(name, fit.result) for name, fit in pairs if fit.result]

    def _labels(self) -> list[dict[str, Any]]:
        return distinguishing([fit.job.group for fit in self.fits])
