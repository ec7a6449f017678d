"""All that a family of fits shows: the same for `analyse` and for `fit --by`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..results import Chart, Table
from . import charts, contrasts, means, tables
from .families import Estimates, Family, Listed, families


@dataclass(frozen=True)
class Findings:
    family: Family
    means: Sequence[means.Mean]
    contrasts: Sequence[contrasts.Contrast]

    def headline(self) -> list[Table]:
        if not any(fit.error or any(q.main for q in fit.quantities) for fit in self.family.fits):
            return []
        if len(self.family.observers) > 1:
            return tables.mean_tables(self.family, self.means)
        return tables.estimate_tables(self.family, self.family.title)

    def brief_effects(self) -> list[Table]:
        return tables.brief_contrast_tables(self.family, self.contrasts) if self.contrasts else []

    def effects(self) -> list[Table]:
        return [tables.contrast_table(self.family, self.contrasts)] if self.contrasts else []

    def charts(self) -> list[Chart]:
        several = len(self.family.observers) > 1
        return list(charts.charts(self.family, self.means if several else ()))


def findings(
    fits: Iterable[Estimates],
    flagged: Callable[[Estimates], Any] = lambda fit: not fit.trusted,
    listed: Listed | None = None,
) -> list[Findings]:
    return [
        Findings(family, list(means.means(family, flagged)), contrasts.contrasts(family))
        for family in families(fits, listed)
    ]


def methods(found: Sequence[Findings]) -> list[str]:
    """Sentences for a paper."""
    texts = [means.METHODS for each in found if len(each.family.observers) > 1]
    for each in (each for each in found if each.contrasts):
        if len(each.family.observers) > 1:
            texts += contrasts.group_methods(each.contrasts)
            continue
        texts.append(contrasts.WITHIN_METHODS)
    return list(dict.fromkeys(texts))
