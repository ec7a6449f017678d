"""Which conditions are compared: pairs that differ in one factor, and crossings of several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from ..errors import InputError
from ..jobs import in_words
from ..tables.cells import meaning
from ..tables.sheets import listing, name_key
from .families import ConditionFit, Family

ALL_PAIRS_UP_TO = 4
"""A factor with more values has too many pairs to read, so each is compared with the first."""


@dataclass(frozen=True)
class Comparison:
    """Conditions to add and to subtract. The first is added, and the last is the reference."""

    terms: Sequence[tuple[ConditionFit, int]]
    factors: Sequence[str] = ()
    """Those that an interaction crosses."""


@dataclass(frozen=True)
class FactorDesign:
    names: list[str]
    cells: dict[tuple[str, ...], ConditionFit]
    """By their values of the factors."""
    values: list[list[str]]
    """Of each factor, the reference first."""
    named: set[str]
    """The factors whose reference the user named."""

    @classmethod
    def of(cls, family: Family) -> FactorDesign:
        conditions, wanted = family.conditions, _references(family)
        names = list(dict.fromkeys(name for each in conditions for name in each.factors))
        for label in (name for name in wanted if name not in names):
            # A condition's own name then stands for all that it sets.
            names = [label, *(n for n in names if not _follows(conditions, n, label))]
        cells = {tuple(in_words(c.labels.get(name)) for name in names): c for c in conditions}
        values: list[Any] = [
            list(dict.fromkeys([*([wanted[name]] if name in wanted else []), *own]))
            for name, own in zip(names, zip(*cells, strict=True), strict=True)
        ]
        return cls(names, cells, values, set(wanted))

    def pairs(self) -> Iterator[Comparison]:
        order = sorted(self.cells, key=lambda cell: list(map(list.index, self.values, cell)))
        # A control that lies outside the crossing, such as no mask at all, goes with every other.
        control = any(sum(c[i] == v for c in order) == 1 for i, v in enumerate(order[0]))
        found = [
            (a, b)
            for a, b in combinations(order, 2)
            if self._compared(a, b) or (control and a == order[0])
        ]
        paired = {cell for pair in found for cell in pair}
        found += [(order[0], cell) for cell in order[1:] if cell not in paired]
        return (Comparison([(self.cells[b], 1), (self.cells[a], -1)]) for a, b in found)

    def _compared(self, a: tuple[str, ...], b: tuple[str, ...]) -> bool:
        if len(differing := [i for i in range(len(a)) if a[i] != b[i]]) != 1:
            return False
        values, name = self.values[i := differing[0]], self.names[i]
        first = next(v for v in values if (*a[:i], v, *a[i + 1 :]) in self.cells)
        return a[i] == first or (len(values) <= ALL_PAIRS_UP_TO and name not in self.named)

    def interactions(self) -> Iterator[Comparison]:
        """Each cell with the references of two or more of its factors, wherever all were run."""
        for size in range(2, len(self.names) + 1):
            for crossed, cell in product(combinations(range(len(self.names)), size), self.cells):
                choices = [
                    (value, self.values[i][0]) if i in crossed else (value,)
                    for i, value in enumerate(cell)
                ]
                corners = list(product(*choices))
                if len({*corners} & self.cells.keys()) == 2**size:
                    signs = ((-1) ** sum(map(str.__ne__, each, cell)) for each in corners)
                    terms = list(zip(map(self.cells.__getitem__, corners), signs, strict=True))
                    yield Comparison(terms, [self.names[i] for i in crossed])


def _follows(conditions: Sequence[ConditionFit], name: str, label: str) -> bool:
    both = {repr([each.labels.get(label), each.labels.get(name)]) for each in conditions}
    return len(both) == len({repr(each.labels.get(label)) for each in conditions})


def _references(family: Family) -> dict[str, str]:
    found = (_matching(family, name, value) for name, value in family.reference.items())
    return dict(filter(None, found))


def _matching(family: Family, name: str, value: Any) -> tuple[str, str] | None:
    """The label and value that the user means. A `condition` may be one that is listed by name."""
    keys = {name_key(name), *["name"] * (name == "condition")}
    own = [(k, in_words(v)) for c in family.conditions for k, v in c.labels.items()]
    own = [(k, v) for k, v in own if name_key(k) in keys]
    text = in_words(value)
    same = [pair for pair in own if pair[1] == text]
    return next(iter(same or [pair for pair in own if meaning(pair[1]) == meaning(text)]), None)


def check_reference(families: Sequence[Family], reference: Mapping[str, Any]) -> None:
    for name, value in reference.items():
        if not any(_matching(family, name, value) for family in families):
            labels = (c.labels.items() for family in families for c in family.conditions)
            known = dict.fromkeys(f"{k}={in_words(v)}" for each in labels for k, v in each)
            have = f"they have {listing(known, 20)}" if known else "there is only one"
            raise InputError(f"--reference {name}={value}: no condition has that; {have}")
