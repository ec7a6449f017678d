"""Effects and their intervals, beside the line of no effect."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..drawing import draw_intervals, log_axis
from ..jobs import group_name
from ..plotting import BLUE, GREY
from ..results import Chart
from .contrasts import Contrast
from .families import Family
from .tables import compared, effect

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 16


def effect_charts(family: Family, contrasts: Sequence[Contrast]) -> Iterator[Chart]:
    """One for each main quantity, unless it has too many effects to read."""
    kinds: dict[tuple[str, str], list[Contrast]] = {}
    for each in (each for each in contrasts if each.quantity.estimate.value is not None):
        label = effect(each).heading(family.axis_label)
        kinds.setdefault((each.quantity.name, label), []).append(each)
    for (name, label), own in kinds.items():
        if len(own) > _MOST_ROWS:
            continue
        rows = [textwrap.fill(_name(family, each), 28, max_lines=4) for each in own]
        height = max(1.5, 0.9 + 0.16 * sum(row.count("\n") + 1.5 for row in rows))
        caption = f"{own[0].quantity.title}: effects, with 95% intervals. The line is no effect."
        caption += " An open symbol is doubtful." * any(each.doubt for each in own)
        parts = [family.chart_name, name, *group_name(family.experiment).split(), "effects"]
        yield Chart("-".join(parts), caption, partial(_draw, own, rows, label), (5.2, height))


def _name(family: Family, contrast: Contrast) -> str:
    own, other, *at = compared(contrast, family.in_words).values()
    return ", at ".join([f"{own} against {other}", *at])


def _draw(contrasts: Sequence[Contrast], rows: Sequence[str], label: str, figure: Figure) -> None:
    axes, estimates = figure.subplots(), [each.quantity.estimate for each in contrasts]
    axes.axvline(estimates[0].null, color=GREY, linewidth=0.8, linestyle="--")
    draw_intervals(axes, range(len(rows)), estimates, BLUE, across=True)
    for place, (each, estimate) in enumerate(zip(contrasts, estimates, strict=True)):
        face = "white" if each.doubt else BLUE
        axes.plot(np.array([estimate.value], float), [place], "o", color=BLUE, markerfacecolor=face)
    axes.set_yticks(range(len(rows)), rows)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=textwrap.fill(label, 42))
    axes.locator_params("x", nbins=5)
    if contrasts[0].scaling.log:
        log_axis(axes)
