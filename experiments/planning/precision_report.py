"""A design's precision as tables and charts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...analysis.plotting import GREY, VERMILION
from ...analysis.results import LEVEL, Chart, Table
from .precision import AS_WRITTEN, MOST_FAILURES, SHARES, BlockPrecision, Precision
from .study import StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADER = ["true", "bias", "SD", "95% within ±", "coverage", "failed"]
_ENOUGH_RUNS = 100
"""With fewer, neither the 95% error nor a failure rate of 5% is seen in more than a few runs."""
_UNCERTAINTY = 3.7
"""Times 1/√runs: the 95% margin of a number of trials, from the error of a normal 95% point."""


def precision_report(
    blocks: Sequence[BlockPrecision], *, runs: int, observer: str, wanted: float | None
) -> StudyResult:
    as_written, by_size = [], []
    for block in blocks:
        rows = [[_label(block, p), *_cells(p, AS_WRITTEN)] for p in block.precisions]
        header = ["quantity", *_HEADER]
        if wanted:
            header.append(f"trials for ±{wanted:g}")
            for row, precision in zip(rows, block.precisions, strict=True):
                row.append(_needed(block, precision, wanted) if block.aims_at(precision) else "")
        size = f"{block.trials[AS_WRITTEN]} trials, {block.minutes[AS_WRITTEN]:.0f} min"
        as_written.append(Table(f"{block.name}, as written: {size}", header, rows))
        by_size += [
            [
                block.name,
                _label(block, p),
                str(block.trials[i]),
                f"{block.minutes[i]:.1f}",
                *_cells(p, i),
            ]
            for p in block.precisions
            for i in range(len(SHARES))
        ]
    description = (
        f"{runs} simulated sessions of {observer}, each fitted at a quarter, half, all and twice "
        "its length. Errors are those of the estimates that were obtained. Minutes leave out "
        "practice and pauses."
    )
    if fewer := {p.at_every_size for b in blocks for p in b.precisions} - {None, runs}:
        description += f" Only {fewer.pop()} of them were fitted at the other lengths."
    description += "".join(
        f" In {block.name}, no fit gave a quantity that this observer has within the tested levels."
        for block in blocks
        if not block.precisions
    )
    description += "".join(
        f" In {block.name}, the curve's parameters have no true values, because the observer's "
        "thresholds within the tested levels do not lie on one such curve."
        for block in blocks
        if block.block.named_curve()
        and block.block.kind != "classify"
        and all(p.target.result or p.target.is_level_or_dprime for p in block.precisions)
    )
    charts = [
        Chart(
            f"{block.name} {words}",
            f"{words}, in {block.name}. Dashed lines on the right are failed estimates.",
            partial(_draw, block, group, wanted if block.aims_at(group[0]) else None),
            (7.6, 3.1),
        )
        for block in blocks
        for words, group in _families(block, _aimed_first(block)).items()
    ]
    everything = Table(
        "By trial count", ["block", "quantity", "trials", "minutes", *_HEADER], by_size
    )
    warnings = []
    if runs < _ENOUGH_RUNS:
        warnings.append(f"{runs} runs are too few to tell. Use --runs 200 before you rely on this.")
    answers = [_answer(blocks, wanted, runs)]
    tables = [*as_written, everything]
    return StudyResult(
        "The precision of this design", description, [], charts, tables, answers, warnings
    )


def _answer(blocks: Sequence[BlockPrecision], wanted: float | None, runs: int) -> Table:
    """For each block and main quantity: what it gets as written, and needs for the goal."""
    rows, notes = [], []
    for block in blocks:
        main = [p for p in block.precisions if p.target.main] or block.precisions
        aimed = list(filter(block.aims_at, main)) or main
        size = f"{block.trials[AS_WRITTEN]:,} trials ({block.minutes[AS_WRITTEN]:.0f} min)"
        for number, (word, own) in enumerate(_families(block, main).items()):
            errors = [p.reach[AS_WRITTEN] for p in own if p.failed[AS_WRITTEN] <= MOST_FAILURES]
            span = " to ".join(
                dict.fromkeys(f"±{_two_digits(f(errors))}" for f in (min, max) if errors)
            )
            rows.append(["", ""] if number else [block.name, size])
            rows[-1].append(f"{word} {span or 'not obtainable'}")
            if wanted:
                rows[-1].append(_most_needed(block, own, wanted) if own[0] in aimed else "")
        if wanted:
            shares = {p: share for p in aimed if not math.isnan(share := p.share_for(wanted))}
            short = [p for p in aimed if shares.get(p, math.inf) > 1.001]
            lead = f"As written, these estimates of {block.name} are less precise than ±{wanted:g}"
            notes += _listed(lead, block, [p for p in short if p in shares])
            lead = "Even twice the trials too often give no estimate of"
            notes += _listed(lead, block, [p for p in short if p not in shares])
        else:
            failing = [p for p in main if p.failed[AS_WRITTEN] > MOST_FAILURES]
            notes += _listed("Over 5% of sessions give no estimate of", block, failing)
    header = ["block", "as written", "gives, in 95% of sessions"]
    if not wanted:
        return Table("Precision", header, rows, [*notes, "--precision X finds the trials for ±X."])
    factor = math.exp(_UNCERTAINTY / math.sqrt(runs))
    notes.append(f"With {runs} runs, the true number may be {factor:.1f} times more, or fewer.")
    return Table(f"Trials for ±{wanted:g}", [*header, f"trials for ±{wanted:g}"], rows, notes)


def _most_needed(block: BlockPrecision, precisions: Sequence[Precision], wanted: float) -> str:
    reached = [p for p in precisions if not math.isnan(p.share_for(wanted))]
    worst = max(reached, key=lambda p: p.share_for(wanted), default=None)
    return _needed(block, worst, wanted) if worst else "not reached"


def _listed(lead: str, block: BlockPrecision, precisions: Sequence[Precision]) -> list[str]:
    families = _families(block, precisions)
    parts = [f"{word} {'; '.join(map(_where, own))}".strip() for word, own in families.items()]
    return [f"{lead}: {'. '.join(parts)}."] if parts else []


def _word(block: BlockPrecision, precision: Precision) -> str:
    target, unit = precision.target, precision.target.kind.unit
    if unit == LEVEL:
        unit = target.unit or block.block.axis(block.block.variants[0])["unit"]
    results = {p.target.result for p in block.precisions if p.target.kind == target.kind}
    of = f"[{target.result}]" if target.result and len(results) > 1 else ""
    return " ".join(filter(None, [target.kind.title, target.part, unit and f"({unit})", of]))


def _where(precision: Precision) -> str:
    target = precision.target
    at = None if target.at is None else f"at {target.at:g}"
    return ", ".join(filter(None, [target.condition, at, target.performance]))


def _label(block: BlockPrecision, precision: Precision) -> str:
    return f"{_word(block, precision)} {_where(precision)}".strip()


def _aimed_first(block: BlockPrecision) -> list[Precision]:
    return sorted(
        block.precisions, key=lambda each: (not block.aims_at(each), not each.target.main)
    )


def _cells(precision: Precision, size: int) -> list[str]:
    numbers = precision.bias[size], precision.sd[size], precision.reach[size]
    shares = precision.coverage[size], precision.failed[size]
    return [
        f"{precision.target.truth:.4g}",
        *("" if math.isnan(number) else _two_digits(number) for number in numbers),
        *("" if math.isnan(share) else f"{share:.0%}" for share in shares),
    ]


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):g}"


def _needed(block: BlockPrecision, precision: Precision, wanted: float) -> str:
    share = precision.share_for(wanted)
    if math.isnan(share):
        return f"over {block.trials[-1]:,}: fits still fail"
    trials = float(f"{share * block.trials[AS_WRITTEN]:.2g}")
    text = f"{trials:,.0f} ({share * block.minutes[AS_WRITTEN]:.0f} min)"
    if share > SHARES[-1] * 1.001:
        return f"about {text}, extrapolated"
    return f"at most {text}" if math.isclose(share, SHARES[0]) else text


def _families(block: BlockPrecision, precisions: Sequence[Precision]) -> dict[str, list[Precision]]:
    families: dict[str, list[Precision]] = {}
    for precision in precisions:
        families.setdefault(_word(block, precision), []).append(precision)
    return families


def _draw(
    block: BlockPrecision, precisions: Sequence[Precision], goal: float | None, figure: Figure
) -> None:
    from matplotlib import colormaps

    (errors, shares), word = figure.subplots(1, 2, sharex=True), _word(block, precisions[0])
    for index, precision in enumerate(precisions):
        colour = colormaps["viridis"](0.85 * index / max(len(precisions) - 1, 1))
        errors.plot(block.trials, precision.reach, "o-", color=colour, label=_where(precision))
        shares.plot(block.trials, 100 * precision.coverage, "o-", color=colour)
        shares.plot(block.trials, 100 * precision.failed, "--", color=colour)
    if goal:
        errors.axhline(goal, color=VERMILION, linewidth=1.5, label=f"the goal, ±{goal:g}")
    shares.axhline(95, color=GREY, linewidth=0.8, linestyle=":")
    errors.set(ylim=(0, None), ylabel=f"95% error, {word}")
    shares.set(ylim=(-3, 103), ylabel="Coverage, and failures (%)")
    ticks = [
        f"{n}\n{minutes:.0f} min" for n, minutes in zip(block.trials, block.minutes, strict=True)
    ]
    for axes in (errors, shares):
        axes.set(xscale="log", xlabel="Trials, and time in the booth")
        axes.set_xticks(block.trials, ticks)
        axes.minorticks_off()
    if errors.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper", fontsize="small")
