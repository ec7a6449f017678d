"""A design's precision as tables and charts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...analysis.plotting import GREY
from ...analysis.results import DPRIME, LEVEL, Chart, Table
from .precision import AS_WRITTEN, SHARES, BlockPrecision, Precision
from .study import StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADER = ["true", "bias", "SD", "95% within ±", "coverage", "failed"]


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
                row.append(_needed(block, precision, wanted) if _aimed_at(precision) else "")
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
        "its length. Bias, SD, the 95% error and coverage are of the estimates that were obtained. "
        "Minutes leave out practice and pauses."
    )
    description += "".join(
        f" In {block.name}, no fit gave a quantity that this observer has within the tested levels."
        for block in blocks
        if not block.precisions
    )
    charts = [
        Chart(
            f"{block.name} {words}",
            f"{block.name}: {words}",
            partial(_draw, block, group),
            (11, 3.2),
        )
        for block in blocks
        for words, group in _families(block).items()
    ]
    everything = Table(
        "By trial count", ["block", "quantity", "trials", "minutes", *_HEADER], by_size
    )
    return StudyResult(
        "The precision of this design", description, [], charts, [*as_written, everything]
    )


def _word(block: BlockPrecision, precision: Precision) -> str:
    kind, part, unit, *_ = precision.target
    unit = (unit or block.block.stimulus.axis["unit"]) if kind.unit == LEVEL else ""
    return " ".join(filter(None, [kind.title, part, unit and f"({unit})"]))


def _where(precision: Precision) -> str:
    *_, at, performance, _ = precision.target
    return ", ".join(filter(None, [None if at is None else f"at {at:g}", performance]))


def _label(block: BlockPrecision, precision: Precision) -> str:
    return f"{_word(block, precision)} {_where(precision)}".strip()


def _aimed_at(precision: Precision) -> bool:
    """A wanted precision is in the units of thresholds, or of d′ where there are none."""
    return precision.target.kind.unit == LEVEL or precision.target.kind == DPRIME


def _cells(precision: Precision, size: int) -> list[str]:
    numbers = precision.bias[size], precision.sd[size], precision.reach[size]
    shares = precision.coverage[size], precision.failed[size]
    return [
        f"{precision.target.truth:.4g}",
        *("" if math.isnan(number) else f"{number:.2g}" for number in numbers),
        *("" if math.isnan(share) else f"{share:.0%}" for share in shares),
    ]


def _needed(block: BlockPrecision, precision: Precision, wanted: float) -> str:
    share = precision.share_for(wanted)
    if math.isnan(share):
        return f"over {block.trials[-1]:,}: fits still fail"
    trials = float(f"{share * block.trials[AS_WRITTEN]:.2g}")
    text = f"{trials:,.0f} ({share * block.minutes[AS_WRITTEN]:.0f} min)"
    if share > SHARES[-1] * 1.001:
        return f"about {text}, extrapolated"
    return f"at most {text}" if math.isclose(share, SHARES[0]) else text


def _families(block: BlockPrecision) -> dict[str, list[Precision]]:
    families: dict[str, list[Precision]] = {}
    for precision in block.precisions:
        families.setdefault(_word(block, precision), []).append(precision)
    return families


def _draw(block: BlockPrecision, precisions: Sequence[Precision], figure: Figure) -> None:
    from matplotlib import colormaps

    panels, word = figure.subplots(1, 4, sharex=True), _word(block, precisions[0])
    for index, precision in enumerate(precisions):
        colour = colormaps["viridis"](0.85 * index / max(len(precisions) - 1, 1))
        curves = precision.reach, precision.bias, 100 * precision.coverage, 100 * precision.failed
        for axes, curve in zip(panels, curves, strict=True):
            axes.plot(block.trials, curve, "o-", color=colour, label=_where(precision) or word)
    labels = f"95% error, {word}", f"Bias, {word}", "Interval coverage (%)", "Failed estimates (%)"
    ticks = [
        f"{n}\n{minutes:.0f} min" for n, minutes in zip(block.trials, block.minutes, strict=True)
    ]
    for axes, label, ideal in zip(panels, labels, (0, 0, 95, 0), strict=True):
        axes.axhline(ideal, color=GREY, linewidth=0.8, linestyle=":")
        axes.set(xscale="log", xlabel="Trials, and time in the booth", ylabel=label)
        axes.set_xticks(block.trials, ticks)
        axes.minorticks_off()
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside right upper", fontsize="small"
    )
