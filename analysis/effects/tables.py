"""A family's estimates, means and contrasts as tables for readers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..jobs import in_words
from ..results import Notes, Quantity, Table, quantity_tables
from ..words import left_out_in_words
from .contrasts import ALPHA, SESSIONS, Contrast
from .families import ConditionFit, Estimates, Family
from .means import Mean

_ROWS_AT_THE_TOP = 6
"""More would push the other results off the first screen."""
_DOUBTFUL = "Doubtful: it rests on a fit that failed a check."


def estimate_tables(
    family: Family, title: str, flags: Callable[[Estimates], Sequence[str]] = lambda _: ()
) -> list[Table]:
    """The main quantities of each fit."""
    rows, failures = [], []
    fits = [(condition, fit) for condition in family.conditions for fit in condition.fits]
    for condition, fit in sorted(fits, key=lambda pair: family.observers.index(pair[1].observer)):
        who = {"observer": str(fit.observer)} if len(family.observers) > 1 else {}
        labels = who | _labels(family, condition) | {"flags": ", ".join(flags(fit))}
        doubt = "" if fit.trusted or fit.fault == "weak" else "doubtful"
        rows += [(labels, q, doubt) for q in fit.quantities if q.main]
        if fit.error:
            where = "".join(f"{text}: " for text in [*who.values(), condition.name] if text)
            failures.append(f"{where}Not fitted: {fit.error}.")
    notes = failures + _unit_of_levels(family) + _trials_left_out(family)
    doubtful = any(doubt and q.estimate.value is not None for _, q, doubt in rows)
    return _noted(title, quantity_tables(title, rows, family.axis_label), notes, doubtful)


def mean_tables(family: Family, means: Sequence[Mean]) -> list[Table]:
    """The means of the main quantities, and of the curves that a comparison sets side by side."""
    compares = family.kind.comparison
    main = [m for m in means if m.quantity.main or (compares and m.quantity.kind.curve)]
    rows = [
        (_labels(family, mean.condition), mean.quantity, _doubt(family, len(mean.doubtful)))
        for mean in main
    ]
    sizes = sorted({mean.observers for mean in main if mean.observers})
    size = " to ".join(map(str, dict.fromkeys(sizes[:1] + sizes[-1:])))
    notes = [f"Means of {size} observers, with 95% intervals."] if size else []
    notes += _unit_of_levels(family) + _trials_left_out(family)
    if doubtful := {str(observer): 0 for mean in main for observer in mean.doubtful}:
        notes.append(f"Doubtful: fits that failed a check are included (of {', '.join(doubtful)}).")
    for condition in family.conditions:
        left_out: dict[str, list[str]] = {}
        for fit in condition.fits:
            if fit.left_out:
                left_out.setdefault(fit.left_out, []).append(str(fit.observer))
        where = f" of {condition.name}" if condition.name else ""
        notes += [f"Left out{where}: {', '.join(who)} ({why})." for why, who in left_out.items()]
    return _noted(family.title, quantity_tables(family.title, rows, family.axis_label), notes)


def all_means(family: Family, means: Sequence[Mean]) -> Table:
    notes, flagged = Notes(), any(m.unflagged_observers < m.observers for m in means)
    rows = [
        {
            "condition": m.condition.name,
            "quantity": _quantity(m.quantity, family.axis_label),
            "mean [95% interval]": notes.cell(m.quantity.estimate, _doubt(family, len(m.doubtful))),
            "kind of mean": m.kind,
            "n": str(m.observers),
            "without flagged observers": f"{m.unflagged.figures}, n = {m.unflagged_observers}"
            if flagged and m.unflagged_observers
            else "",
        }
        for m in means
        # A scale's ends are fixed, not estimated.
        if m.quantity.estimate.ci != (m.quantity.estimate.value,) * 2 or not m.observers
    ]
    return _table("All means", rows, notes.lines())


def brief_contrast_tables(family: Family, contrasts: Sequence[Contrast]) -> list[Table]:
    """Without the tests. Of many, those that matter most, with a count of the rest."""
    name, shown = _set_name(contrasts), contrasts
    pairs = list(dict.fromkeys(_row(each) for each in contrasts))
    notes = _remarks(family, contrasts)
    if len(pairs) > _ROWS_AT_THE_TOP:
        clear = {_row(each) for each in contrasts if each.clear}
        kept = sorted(pairs, key=lambda row: row not in clear)[:_ROWS_AT_THE_TOP]
        shown = [each for each in contrasts if _row(each) in kept]
        rest = [each for each in contrasts if _row(each) not in kept]
        file = "interactions" if contrasts[0].comparison.factors else "contrasts"
        notes.append(
            f"The report and {file}.csv have {len(rest)} more. Of those,"
            f" {sum(each.clear for each in rest) or 'none'} showed a change."
        )
    words = partial(family.in_words, everything=False)
    several = len({tuple(each.comparison.factors) for each in contrasts}) > 1
    rows = [
        (
            (_crossed(each) if several else {}) | compared(each, words),
            effect(each),
            _mark(family, each),
        )
        for each in shown
    ]
    return _noted("", quantity_tables(family.titled(name), rows, family.axis_label), notes)


def contrast_table(family: Family, contrasts: Sequence[Contrast]) -> Table:
    notes, rows, in_group = Notes(), [], len(family.observers) > 1
    for each in contrasts:
        # The columns keep this order, although the first effect may hold at no level.
        row = dict.fromkeys(["factors", "condition", "against", "standard", "level"], "")
        row |= compared(each, partial(family.in_words, everything=False))
        row |= _crossed(each)
        row["effect"] = _quantity(effect(each), family.axis_label)
        row["size [95% interval]"] = notes.cell(
            each.quantity.estimate, "doubtful" * bool(each.doubt)
        )
        if (test := each.test) and in_group:
            row |= {"t": f"{test.t:.2f}", "df": f"{test.df:.3g}", "p": _p(test.p)}
            row["corrected p"] = _p(test.p_holm) if len(contrasts) > 1 else ""
            row["Cohen's d"] = f"{test.effect_size:.2f}"
        rows.append(row)
    lines = notes.lines() + _remarks(family, contrasts)
    if in_group and (tests := dict.fromkeys(each.test.test for each in contrasts if each.test)):
        lines.append(f"These are {' and '.join(tests)} t tests.")
        lines += ["The correction is Holm's, over this table."] * (len(contrasts) > 1)
    return _table(family.titled(f"all {_set_name(contrasts)}"), rows, lines)


def _unit_of_levels(family: Family) -> list[str]:
    unit = family.fits[0].levels_in
    return [f"Levels are multiples of each session's own {unit}."] if unit else []


def _trials_left_out(family: Family) -> list[str]:
    counts = sum((Counter(fit.trials_left_out) for fit in family.fits), Counter())
    return [left_out_in_words(counts)] if counts else []


def _set_name(contrasts: Sequence[Contrast]) -> str:
    return "interactions" if contrasts[0].comparison.factors else "effects"


def _crossed(contrast: Contrast) -> dict[str, str]:
    return {"factors": " × ".join(contrast.comparison.factors)}


def _row(contrast: Contrast) -> tuple:
    return id(contrast.comparison), contrast.quantity.level


def _mark(family: Family, contrast: Contrast) -> str:
    if contrast.doubt:
        return "doubtful"
    chance = contrast.clear and contrast.test and contrast.test.p_holm >= ALPHA
    return "not after correction" if chance and len(family.observers) > 1 else ""


def _remarks(family: Family, contrasts: Sequence[Contrast]) -> list[str]:
    given = [each for each in contrasts if each.quantity.estimate.value is not None]
    lines = [f"Doubtful: {why}." for why in dict.fromkeys(each.doubt for each in given) if why]
    if any(each.confidence > 1 - ALPHA for each in given):
        lines.append(f"The {len(contrasts)} intervals are widened so that they hold together.")
    if any(each.test and each.test.test == SESSIONS for each in given):
        lines.append("The intervals allow for how the sessions differ.")
    if any(fit.in_group for fit in family.fits):
        lines.append("The conditions differ in their lapses, and the effects allow for that.")
    return lines


def compared(contrast: Contrast, words: Callable[[Mapping[str, Any]], str]) -> dict[str, str]:
    """What the two conditions share is said once."""
    own, other = contrast.condition.naming, contrast.reference.naming
    differing = {name: value for name, value in other.items() if own.get(name, []) != value}
    q = contrast.quantity
    at = {q.place: f"{q.level:.4g}"} if q.level is not None else {}
    return {"condition": words(own), "against": words(differing), **at}


def effect(contrast: Contrast) -> Quantity:
    q = contrast.quantity
    unit = "" if contrast.scaling.log else q.kind.unit
    kind = replace(q.kind, title=f"{q.kind.title}: {contrast.of}", unit=unit)
    return replace(q, kind=kind, level=None)


def _doubt(family: Family, fits: int) -> str:
    return "" if not fits else f"{fits} doubtful" if len(family.observers) > 1 else "doubtful"


def _p(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"{p:.2g}"


def _quantity(q: Quantity, axis_label: str) -> str:
    at = "" if q.level is None else f" at {q.level:.4g}"
    return replace(q, kind=replace(q.kind, title=q.title + at)).heading(axis_label)


def _labels(family: Family, condition: ConditionFit) -> dict[str, str]:
    if "name" not in condition.labels:
        return {
            own if isinstance(own := family.labels.get(name), str) else name: (
                family.value_label(name, value) or in_words(value)
            )
            for name, value in condition.labels.items()
        }
    number = {k: in_words(v) for k, v in condition.labels.items() if k == family.numeric_factor}
    return {"condition": condition.name, **number}


def _noted(
    title: str, tables: Sequence[Table], notes: Sequence[str], doubtful: bool = False
) -> list[Table]:
    *others, last = tables or [Table(title, [], [])]
    return [*others, replace(last, notes=[*last.notes, *notes, *[_DOUBTFUL] * doubtful])]


def _table(title: str, rows: Sequence[dict[str, str]], notes: Sequence[str]) -> Table:
    """Without its empty columns."""
    names = dict.fromkeys(name for row in rows for name in row)
    header = [name for name in names if any(row.get(name) for row in rows)]
    return Table(title, header, [[row.get(name, "") for name in header] for row in rows], notes)
