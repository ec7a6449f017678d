"""The result that holds a fit for each group of rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .errors import InputError
from .jobs import Fit, distinguishing, group_name
from .overview import charts_together
from .results import Chart, Quantity, Result, Summary, Table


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
        return charts_together(self.fits) + own

    def quantities(self) -> list[Quantity]:
        return [
            replace(q, kind=replace(q.kind, name=f"{name}: {q.kind.name}"))
            for name, result in self._named()
            for q in result.quantities()
        ]

    def __repr__(self) -> str:
        each = (f"── {name} ──\n{result!r}" for name, result in self._named())
        return "\n\n".join([*each, super().__repr__()])

    def _named(self) -> list[tuple[str, Result]]:
        pairs = zip(self.names, self.fits, strict=True)
        return [(name, fit.result) for name, fit in pairs if fit.result]

    def _labels(self) -> list[dict[str, Any]]:
        return distinguishing([fit.job.group for fit in self.fits])
