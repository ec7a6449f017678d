"""All that a family of fits shows: the same for `analyse` and for `fit --by`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..results import Chart, Table
from . import charts, circles, contrasts, lapses, means, tables
from .design import FactorDesign
from .effect_charts import effect_charts
from .families import Estimates, Family, Listed, families


@dataclass(frozen=True)
class Findings:
    family: Family
    means: Sequence[means.Mean]
    contrasts: Sequence[contrasts.Contrast]
    interactions: Sequence[contrasts.Contrast]

    def headline(self) -> list[Table]:
        if not any(fit.error or any(q.main for q in fit.quantities) for fit in self.family.fits):
            return []
        if len(self.family.observers) > 1:
            return tables.mean_tables(self.family, self.means)
        return tables.estimate_tables(self.family, self.family.title)

    def brief_effects(self) -> list[Table]:
        return [t for own in self._sets for t in tables.brief_contrast_tables(self.family, own)]

    def effects(self) -> list[Table]:
        return [tables.contrast_table(self.family, own) for own in self._sets]

    def charts(self) -> list[Chart]:
        several = len(self.family.observers) > 1
        found = charts.charts(self.family, self.means if several else ())
        return [*found, *effect_charts(self.family, self.contrasts)]

    @property
    def _sets(self) -> list[Sequence[contrasts.Contrast]]:
        return [own for own in (self.contrasts, self.interactions) if own]


def findings(
    fits: Iterable[Estimates],
    flagged: Callable[[Estimates], Any] = lambda fit: fit.failed,
    listed: Listed | None = None,
    reference: Mapping[str, Any] | None = None,
) -> list[Findings]:
    """`reference` has values of factors with which the others are compared."""
    found = []
    for each in families(circles.unwrapped(lapses.learnt(list(fits))), listed):
        family = replace(each, reference={**each.fits[-1].reference, **(reference or {})})
        design = FactorDesign.of(family)
        effects = (contrasts.contrasts(family, c) for c in (design.pairs(), design.interactions()))
        found.append(Findings(family, list(means.means(family, flagged)), *effects))
    return found


def rows(found: Sequence[Findings]) -> dict[str, list[dict[str, Any]]]:
    """The effects, as the JSON has them."""
    return {
        name: [one.to_dict() for each in found for one in getattr(each, name)]
        for name in ("contrasts", "interactions")
    }


def methods(found: Sequence[Findings]) -> list[str]:
    """Sentences for a paper."""
    texts = [means.METHODS for each in found if len(each.family.observers) > 1]
    texts += [means.HARMONIC_METHODS for each in found for m in each.means if m.kind == "harmonic"]
    texts += [lapses.METHODS for each in found for fit in each.family.fits if fit.in_group]
    for each in found:
        in_group = len(each.family.observers) > 1
        texts += contrasts.methods([*each.contrasts, *each.interactions], in_group)
    return list(dict.fromkeys(texts))
