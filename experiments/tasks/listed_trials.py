"""A block's list of trials. Each row picks one of the task's own, and adds settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ...analysis.logs.format import is_a_note
from ..config.mistakes import Mistake, did_you_mean
from ..design.conditions import Conditions, Variant, each_condition
from ..design.levels import as_logged
from ..design.paths import Changes, Setup
from ..design.random_settings import as_text
from ..design.trial_list import LIST_ROW, TrialList, spread, standing_for, widths, with_every_letter

Row = Mapping[str, Any]
LEVELS = "level", "s1", "s2", "s3", "s4"
MOST_LEVELS = 30
"""So many of a list's levels stand for them all."""
MOST_OF_A_FACTOR = 12
_WORDS = "condition", "alternative"
_OWN = (*LEVELS, *_WORDS, "standard", "test_position", "signal")


class ListingBlock(Protocol):
    """What a list needs of its block."""

    conditions: Conditions

    @cached_property
    def setup(self) -> Setup: ...
    @cached_property
    def variants(self) -> list[Variant]: ...
    @cached_property
    def constant_rows(self) -> list[Row]: ...
    @property
    def varied_paths(self) -> list[str]: ...

    def logged(self, written: float) -> float: ...
    def mirrored(self, fields: Row) -> Row: ...
    def targets(self, variant: Variant, fields: Row) -> Sequence[Sequence[Any]]: ...


def implied_by(listed: TrialList, written: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a block that its list makes needless to write."""

    def cells(name: str) -> list[Any]:
        column = listed.column_called(name)
        return listed.cells(column, name not in _WORDS) if column else [None] * len(listed)

    found: dict[str, Any] = {"repeats": 1}
    if isinstance(adaptive := written.get("adaptive"), dict):
        found, written = {}, {**written, "adaptive": {"trials": len(listed)} | adaptive}
    if "conditions" not in written and any(cells("condition")):
        spellings: dict[str, str] = {}
        for row, name in enumerate(cells("condition")):
            if name and spellings.setdefault(name.casefold(), name) != name:
                first = spellings[name.casefold()]
                raise listed.mistake(row, f"{name} and {first} would be two conditions; use one")
        found["conditions"] = [{"name": name} for name in spellings.values()]
    by_standard: dict[float | None, set[float]] = {}
    for name in LEVELS:
        for standard, level in zip(cells("standard"), cells(name), strict=True):
            by_standard.setdefault(standard, set()).update([level] * (level is not None))
    if written.get("task") in ("yes-no", "rating") and written.get("level_scale") != "log10":
        by_standard.get(None, set()).discard(written.get("blank_level", 0))
    if written.get("task") in ("yes-no", "rating"):
        found |= _signal_share(listed.name, cells("signal"), cells("level"), written)
    levels = {key: spread(sorted(each), MOST_LEVELS) for key, each in by_standard.items() if each}
    # A stored config has the levels that were implied, and no others were shown.
    given = listed.column_called("level") and not adaptive and levels.get(None)
    if given and written.get("levels", given) != given:
        raise Mistake(f"{listed.name} gives the levels; remove these", "levels")
    if not {"levels", "standards"} & set(written):
        found |= {"levels": levels.pop(None)} if None in levels else {}
        standards = [{"standard": key, "levels": each} for key, each in levels.items()]
        found |= {"standards": standards} if standards else {}
    return {**found, **written}


def _signal_share(
    name: str, signals: Sequence[Any], levels: Sequence[Any], written: Mapping[str, Any]
) -> dict[str, float]:
    """Where every row says whether it has a signal, the list sets the block's prior."""
    if None not in levels:
        scale, blank = written.get("level_scale", "linear"), written.get("blank_level", 0)
        signals = [as_logged(level, scale) != blank for level in levels]
    if None in signals:
        return {}
    if not 0 < (share := round(sum(map(bool, signals)) / len(signals), 2)) < 1:
        mend = "it needs signal rows and noise rows, which have the `blank_level`: 1% of each"
        raise Mistake(f"{name}: {mend}, or more", "trials")
    criteria = written.get("criteria")
    for each in written, *(criteria if isinstance(criteria, list) else ()):
        if isinstance(each, dict) and each.get("signal_probability") not in (None, share):
            mend = f"{name} has a signal in {share:.0%} of its rows; remove `signal_probability`"
            raise Mistake(mend, "trials")
    return {"signal_probability": share}


class ListedTrials:
    def __init__(self, block: ListingBlock, listed: TrialList) -> None:
        self.block, self.list = block, listed
        own = {name: column for name in _OWN if (column := listed.column_called(name))}
        paths = (c for c in listed.columns if c not in own.values() and not is_a_note(c))
        self._settings = dict(map(self._setting, paths))
        self.paths = list(self._settings)
        self._own = {name: listed.cells(column, name not in _WORDS) for name, column in own.items()}
        self.variants = self._variants(self._own.pop("condition", None))
        """Each row's condition, or `None` if it is run in them all."""
        for name in {*LEVELS, "standard"} & set(self._own):
            self._own[name] = [x if x is None else block.logged(x) for x in self._own[name]]
        known = {name for fields in block.constant_rows for name in fields}
        for name in self._own:
            if name not in known:
                raise Mistake(f"{listed.name}: this task has no {name}", "trials")
            if name in LEVELS and getattr(block, "adaptive", None):
                raise Mistake(f"{listed.name}: the adaptive rule sets {name}; remove it", "trials")
            if name in LEVELS and None in self._own[name]:
                raise listed.mistake(self._own[name].index(None), f"it has no {name}")

    def changes(self, fields: Row) -> Changes:
        if not (number := fields.get(LIST_ROW)):
            return {}
        cells = ((path, each[int(number) - 1]) for path, each in self._settings.items())
        return {path: cell for path, cell in cells if cell is not None}

    def factors(self, variant: int) -> dict[str, list[str]]:
        """By path, the values in a condition's rows, where they are few. Many are a sample of
        items, such as words, and another sample is the same condition."""
        setup, rows, found = self.block.variants[variant].setup, self.rows_of(variant), {}
        for path, cells in self._settings.items():
            values = {cells[row] for row in rows}
            texts = {as_text(setup.value(path) if each is None else each) for each in values}
            found |= {path: sorted(texts)} if len(texts) <= MOST_OF_A_FACTOR else {}
        return found

    def gives_every(self, name: str) -> bool:
        return None not in self._own.get(name, [None])

    def rows_of(self, variant: int) -> list[int]:
        return [row for row, own in enumerate(self.variants) if own in (None, variant)]

    def dealt(
        self, rows: Sequence[int], designed: Sequence[Row], rng: np.random.Generator
    ) -> list[Row]:
        """What a row leaves open, such as the order of two intervals, is dealt out in balance."""
        matching, packs = self._matcher(designed), {}
        found = []
        for row in rows:
            key, fitting = matching(row)
            if not packs.get(key):
                packs[key] = [fitting[index] for index in rng.permutation(len(fitting))]
            found.append(self._fields(row, packs[key].pop()))
        return found

    def covering(self, variant: int) -> list[Row]:
        """Rows at a column's ends meet all that the list leaves open, and others its end levels."""
        if variant not in self._covering:
            matching, rows = self._matcher(self.block.constant_rows), self.rows_of(variant)
            columns, lettered = [], set()
            level = self.block.varied_paths[0]
            own = [(level if name in LEVELS else name, cells) for name, cells in self._own.items()]
            for path, cells in [*own, *self._settings.items()]:
                if path.rpartition(".")[2] == "letter":
                    lettered |= with_every_letter(rows, cells)
                    cells = widths(cells)
                # Each duration must be a whole number of frames, so all are tried, as names are.
                columns.append([*map(str, cells)] if path.endswith("_ms") else cells)
            chosen = sorted({*standing_for(rows, columns), *lettered})
            crossed = _at_the_ends(chosen, columns)
            fields = (
                self._fields(row, each)
                for turn, row in enumerate(chosen)
                for fitting in [matching(row)[1]]
                for each in (fitting if row in crossed else _lowest_and_highest(fitting, turn))
            )
            self._covering[variant] = list({repr(each): each for each in fields}.values())
        return self._covering[variant]

    def check(self) -> None:
        """Every row must pick a trial, and make valid settings."""
        block, matching, seen = self.block, self._matcher(self.block.constant_rows), set()
        for index, variant in enumerate(block.variants):
            if not (rows := self.rows_of(index)):
                raise Mistake(f"{self.list.name} has no row for {variant.name}", "trials")
            ends = ((r, each) for r in rows for each in _lowest_and_highest(matching(r)[1], 0))
            for row, designed in ends:
                fields = self._fields(row, designed)
                key = index, *{**fields, LIST_ROW: 0, **self.changes(fields)}.items()
                if key in seen:
                    continue
                seen.add(key)
                try:
                    for interval in block.targets(variant, fields):
                        for target in interval:
                            target.setup.changed(target.changes)
                except Mistake as mistake:
                    path = "".join(f"{each}: " for each in mistake.where)
                    raise self.list.mistake(row, f"{path}{mistake}") from None

    @cached_property
    def _covering(self) -> dict[int, list[Row]]:
        return {}

    def _fields(self, row: int, designed: Row) -> Row:
        own = {name: cells[row] for name, cells in self._own.items() if name in LEVELS}
        return {**designed, **own, LIST_ROW: row + 1}

    def _matcher(self, designed: Sequence[Row]) -> Callable[[int], tuple[Any, list[Row]]]:
        """For a row, the task's trials that agree with it. A level goes by the nearest listed."""
        designed = [*designed, *(m for f in designed if (m := self.block.mirrored(f)) != f)]
        blank, known = getattr(self.block, "blank_level", None), {}

        def matching(row: int) -> tuple[Any, list[Row]]:
            own = {name: cells[row] for name, cells in self._own.items()}
            level = own.pop("level", None)
            if (key := tuple(own.items())) not in known:
                known[key] = fitting = {}
                for each in self._agreeing(row, designed, own):
                    fitting.setdefault(each.get("level"), []).append(each)
            if level is None or None in (by_level := known[key]):
                return key, [each for group in known[key].values() for each in group]
            others = [x for x in by_level if x != blank or level == blank] or [*by_level]
            nearest = min(others, key=lambda each: abs(each - level))
            if "signal" in own and (nearest == blank) != (level == blank):
                raise self.list.mistake(
                    row, f"a noise trial, and no other, has the level {blank:g}"
                )
            return (key, nearest), by_level[nearest]

        return matching

    def _agreeing(self, row: int, designed: Sequence[Row], own: Row) -> Iterator[Row]:
        for name, cell in own.items():
            if cell is None and name != "standard":
                continue
            offered = list(dict.fromkeys(each.get(name, cell) for each in designed))
            if cell not in offered:
                can = ", ".join(f"{x:g}" if type(x) is float else str(x) for x in offered[:12])
                raise self.list.mistake(row, f"{name} cannot be {cell} here; it can be {can}")
            designed = [each for each in designed if each.get(name, cell) == cell]
        return iter(designed)

    def _setting(self, column: str) -> tuple[str, list[Any]]:
        setup = self.block.setup
        try:
            path = setup.checked_path(column)
        except Mistake as mistake:
            hint = did_you_mean(column, _OWN) or str(mistake).partition("; ")[2]
            if hint.startswith("use "):
                hint = f"call it note_{column} if it sets nothing, or {hint}"
            raise Mistake(f"{self.list.name}: unknown column {column}; {hint}", "trials") from None
        try:
            numeric = bool(setup.axis_of(path))
        except ValueError:
            numeric = False
        if type(setup.value(path)) is bool:
            return path, self.list.truths(column)
        cells = self.list.cells(column, numeric)
        return path, [as_logged(cell) if type(cell) is float else cell for cell in cells]

    def _variants(self, names: Sequence[str | None] | None) -> list[int | None]:
        if names is None:
            return [None] * len(self.list)
        known = {name: i for i, (name, *_) in enumerate(each_condition(self.block.conditions))}
        for row, name in enumerate(names):
            if not name or name not in known:
                hint = did_you_mean(str(name), known) or f"use {', '.join(known)}"
                raise self.list.mistake(row, f"no condition is called {name or 'nothing'}; {hint}")
        return [known[str(name)] for name in names]


def _at_the_ends(rows: Sequence[int], columns: Sequence[Sequence[Any]]) -> set[int]:
    """Those with a column's least or greatest number, or with one of its few other values."""
    found = {rows[0]}
    for cells in columns:
        numeric = [row for row in rows if type(cells[row]) in (int, float)]
        found |= {end(numeric, key=cells.__getitem__) for end in (min, max) if numeric}
        others = {cells[row]: row for row in rows if type(cells[row]) not in (int, float)}
        found |= {*others.values()} if len(others) <= MOST_OF_A_FACTOR else set()
    return found


def _lowest_and_highest(designed: Sequence[Row], turn: int) -> Iterator[Row]:
    """One trial at each of the two levels. Their alternatives and orders take turns."""
    levels = [each.get("level") or 0 for each in designed]
    for end in sorted({min(levels), max(levels)}):
        there = [each for each, level in zip(designed, levels, strict=True) if level == end]
        yield there[turn % len(there)]
