"""Figures 6 and 7 of García-Pérez & Alcalá-Quintana (2017), for any fit."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..drawing import log_axis
from ..inference.chart import draw_at_names
from ..plotting import BLACK, BLUE, GREEN, GREY, VERMILION
from ..results import Chart, Kind
from .goodness import pooled, pools
from .likelihood import SHIFT
from .model import DECISION_SD, RESPONSES
from .result import DELTA1, DELTA2, DL, IndecisionEstimates
from .summary import standard_name
from .table import BLANK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_COLOURS = {"first": BLUE, "undecided": BLACK, "second": VERMILION, "same": BLACK}
_MARKERS = {"first": "o", "undecided": "s", "second": "^", "same": "s"}
_POSITIONS = (("test first", "-"), ("test second", "--"))
_PANELS_IN_A_ROW = 3


def charts(result: IndecisionEstimates) -> list[Chart]:
    rows, columns = _grid(result)
    responses = Chart(
        "responses",
        "Proportions of each response and the fitted model, by position of the test. "
        "Neighbouring levels with few trials are pooled.",
        partial(_draw_responses, result),
        (max(6.0, 2.9 * columns), 1.2 + 2.6 * rows),
    )
    if result.obstacle:
        return [responses]
    caption = (
        "The fitted psychophysical function, the boundaries in decision space, and "
        + ("the DL at each standard." if result.joint else "the judgments before response errors.")
        + " In 2AFC data these depend on the assumption about δ." * bool(result.data.design.guesses)
    )
    return [responses, Chart("model", caption, partial(_draw_model, result), (8.7, 3.0))]


def _grid(result: IndecisionEstimates) -> tuple[int, int]:
    rows = math.ceil(len(result.by_standard) / _PANELS_IN_A_ROW)
    return rows, math.ceil(len(result.by_standard) / rows)


def _shown(result: IndecisionEstimates) -> list[tuple[int, int, str]]:
    """(order, response, its name). Of two responses that add up to 1, only one is drawn."""
    names = RESPONSES[result.data.design.format]
    return [
        (order, response, name)
        for order in range(2)
        for response, name in enumerate(names)
        if len(names) == 3 or name in ("same", ("first", "second")[order])
    ]


def _levels(result: IndecisionEstimates, at: int) -> NDArray:
    tested = result.data.tested(at)
    low, high = (tested.min(), tested.max()) if len(tested) else (0, 1)
    return result.data.level(np.linspace(low - 0.01, high + 0.01, 150))


def _given(result: IndecisionEstimates, levels: ArrayLike) -> NDArray:
    return np.power(10.0, levels) if result.log_levels else np.asarray(levels)


def _level_axis(result: IndecisionEstimates, axes: Axes) -> None:
    axes.set_xlabel(result.axis_label)
    if result.log_levels:
        log_axis(axes)


def _draw_responses(result: IndecisionEstimates, figure: Figure) -> None:
    from matplotlib.lines import Line2D

    data, design = result.data, result.data.design
    starts = pools(design, data.counts)
    observed, trials = pooled(data.counts, starts)[0], data.counts.sum(2, keepdims=True)
    total = observed.sum(0)
    centres = pooled(trials * design.levels[:, None], starts)[0, 0] / total
    # A pool that holds blank tests has no place on the axis.
    placed = pooled(trials * (design.levels[:, None] == BLANK), starts)[0, 0] == 0
    order_of, standard_of = starts // design.levels.shape[1], design.standard_of_row.ravel()[starts]
    keys = {}
    for at, each in enumerate(result.by_standard):
        axes = figure.add_subplot(*_grid(result), at + 1)
        levels = _levels(result, at)
        fitted = result.probabilities(levels, at)
        for order, response, name in _shown(result):
            position, line = _POSITIONS[order]
            colour, here = _COLOURS[name], (order_of == order) & (standard_of == at) & placed
            style: dict[str, Any] = {
                "color": colour,
                "marker": _MARKERS[name],
                "mfc": (colour, "white")[order],
            }
            if not result.obstacle:
                curve = _given(result, levels), fitted[order, response]
                axes.plot(*curve, line, color=colour, linewidth=1.1)
            x = _given(result, data.level(centres[here]))
            axes.plot(x, (observed[response] / total)[here], ls="", **style)
            keys[f"“{name}”, {position}"] = Line2D([], [], ls=line, linewidth=1.1, **style)
        marks = {"standard": (each.standard, ":")}
        if each.standard is None:
            marks = {"threshold": (result.threshold.value, "-.")}
        if result.space.free_pse:
            marks["PSE"] = (each.pse.value, "-")
        for name, (level, line) in marks.items():
            if level is not None and levels.min() <= level <= levels.max():
                x = _given(result, level).item()
                keys[name] = axes.axvline(x, color=GREY, ls=line, linewidth=0.9, zorder=0)
        _level_axis(result, axes)
        axes.set(ylabel="Proportion of responses", ylim=(-0.03, 1.03))
        if result.joint:
            axes.set_title(standard_name(result, at).capitalize())
    # Legends fill by column: one for each position of the test, and one for the vertical lines.
    entries = sorted(keys.items(), key=lambda entry: not entry[0].startswith("“"))
    entries += [("", Line2D([], [], ls=""))] * (3 * (len(_shown(result)) // 2) - len(entries))
    names, handles = zip(*entries, strict=True)
    columns = 3 if len(entries) > 4 else len(entries)
    figure.legend(handles, names, loc="outside upper center", ncols=columns, handlelength=2.6)


def _draw_model(result: IndecisionEstimates, figure: Figure) -> None:
    left, middle, right = figure.subplots(1, 3)
    _draw_function(result, left)
    if result.joint:
        _draw_by_standard(result, middle, {DELTA2: VERMILION, DELTA1: BLUE})
        middle.axhline(0, color=GREY, linewidth=0.6)
        middle.set_ylabel("Boundary (SDs)")
        middle.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2)
        _draw_by_standard(result, right, {DL: BLACK})
        right.set(ylabel="DL and 95% interval", ylim=(0, None))
        return
    _draw_decision_space(result, middle)
    levels = _levels(result, 0)
    latent = result.probabilities(levels, latent=True)
    for order, (_, line) in enumerate(_POSITIONS):
        for name, curve in zip(RESPONSES["ternary"], latent[order], strict=True):
            right.plot(_given(result, levels), curve, line, color=_COLOURS[name], linewidth=1.1)
    _level_axis(result, right)
    right.set(ylabel="Probability of judgment", ylim=(-0.03, 1.03))
    right.set_title("Test first (solid), second (dashed)")


def _draw_function(result: IndecisionEstimates, axes: Axes) -> None:
    data, theta = result.data, result.theta
    standards = data.design.standards[np.isfinite(data.design.standards)]
    span = np.linspace(min(0, *standards, 0), max(1, *standards, 1), 150)
    curve, anchors = (
        data.design.effect(theta, levels) for levels in (span, standards + theta[SHIFT])
    )
    label, named = (
        "Mean sensory effect μ (SDs)",
        {"α": result.as_given(result.alpha), "β": result.beta},
    )
    if result.alpha.value is None and data.standards[0] is not None:
        # Without α the height of μ is arbitrary, so it is drawn from the standard's.
        label, curve, anchors = "μ − μ(standard) (SDs)", curve - anchors[0], anchors - anchors[0]
    axes.plot(_given(result, data.level(span)), curve, color=BLACK, label="test")
    if len(standards):
        axes.plot(
            _given(result, data.level(standards)), anchors, "o", color=GREEN, label="standard"
        )
        axes.legend(loc="upper left")
    known = [f"{name} = {each.value:.3g}" for name, each in named.items() if each.value is not None]
    _level_axis(result, axes)
    # The panel is narrow, and a joint fit spans many levels.
    axes.tick_params("x", labelrotation=90 * result.joint)
    axes.set(ylabel=label, title=", ".join(known))


def _draw_decision_space(result: IndecisionEstimates, axes: Axes) -> None:
    delta1, delta2 = (float(each[0]) for each in result.data.design.boundaries(result.theta))
    reach = max(5.0, abs(delta1) + 1.5, abs(delta2) + 1.5)
    edges = [-reach, delta1, delta2, reach]
    for name, low, high in zip(RESPONSES["ternary"], edges, edges[1:], strict=False):
        d = np.linspace(low, high, 60)
        density = np.exp(-0.5 * (d / DECISION_SD) ** 2) / (DECISION_SD * math.sqrt(2 * math.pi))
        axes.fill_between(d, density, color=_COLOURS[name], alpha=0.35, linewidth=0)
        if high - low > 0.12 * reach:
            label = name[0].upper()
            axes.text((low + high) / 2, 0.305, label, color=_COLOURS[name], ha="center")
    axes.vlines([delta1, delta2], 0, 0.33, color=GREY, linewidth=0.9)
    named = {"δ1": result.delta1.value, "δ2": result.delta2.value}
    title = ", ".join(
        f"{name} not obtainable" if value is None else f"{name} = {value:.2f}"
        for name, value in named.items()
    )
    axes.set(
        xlabel="D, second minus first (SDs)", ylabel="Density when effects are equal", title=title
    )
    axes.set(xlim=(-reach, reach), ylim=(0, 0.33))


def _draw_by_standard(result: IndecisionEstimates, axes: Axes, kinds: dict[Kind, str]) -> None:
    """Each kind of quantity in its colour. A blank has boundaries, but no DL."""
    for kind, colour in kinds.items():
        own = [q for q in result.quantities() if q.kind == kind]
        names = ["blank" if q.level is None else f"{q.level:.3g}" for q in own]
        draw_at_names(axes, names, [q.estimate for q in own], color=colour, label=kind.title)
    axes.set_xlabel(f"{result.axis_label} of standard")
