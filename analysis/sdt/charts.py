"""Plots of signal detection results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr, ndtri

from ..drawing import draw_estimates, log_axis, series_style
from ..inference.chart import draw_series
from ..plotting import GREY
from ..results import Chart
from .roc import Roc, name_of
from .thresholds import DetectionThreshold
from .transducer import LogDistance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CURVES = 12


def charts(
    every: Sequence[Roc], thresholds: Sequence[DetectionThreshold], axis_label: str
) -> list[Chart]:
    found = []
    rocs = {name_of(roc): roc for roc in every if roc.equal}
    if 0 < len(rocs) <= _MOST_CURVES:
        caption = (
            "ROC and z-ROC, with the Gaussian fits that allow no lapses: solid for unequal "
            "variances, dashed for equal ones. Rates of 0 or 1 have no place on the z-ROC."
        )
        found.append(Chart("roc", caption, partial(draw_rocs, rocs), (7.4, 3.4)))
    if len({roc.level for roc in rocs.values()}) > 1:
        caption = "d′ at each signal level, with 95% intervals."
        draw = partial(draw_dprimes, list(rocs.values()), axis_label)
        found.append(Chart("dprime", caption, draw, (4.2, 3.2)))
    if 0 < len(thresholds) <= _MOST_CURVES:
        caption = (
            "“Yes” responses in each criterion block, with the fitted signal detection model, its "
            "95% band, and the threshold at d′ = 1 with its 95% interval. Open triangles are the "
            "false-alarm rates."
        )
        draw = partial(draw_thresholds, thresholds, axis_label)
        found.append(Chart("psychometric", caption, draw))
    return found


def draw_rocs(rocs: Mapping[str, Roc], figure: Figure) -> None:
    plain, probit = figure.subplots(1, 2)
    z, limit = np.linspace(-5, 5, 101), 2.0
    for i, (name, roc) in enumerate(rocs.items()):
        style = series_style(i)
        rates = np.array([roc.false_alarm_rates, roc.hit_rates])
        # Continuous ratings give a point for every trial.
        rates = rates[:, :: 1 + rates.shape[1] // 200]
        plain.plot(*rates, linestyle="", label=name, clip_on=False, **style)
        inside = ndtri(rates[:, ((rates > 0) & (rates < 1)).all(0)])
        probit.plot(*inside, linestyle="", **style)
        limit = np.abs(inside).max(initial=limit)
        fits = [(roc.unequal, "-"), (roc.equal, "--")]
        for fit, line in [(f, line) for f, line in fits if f][: 2 if len(rocs) == 1 else 1]:
            plain.plot(ndtr(z), ndtr(fit.a + fit.b * z), line, color=style["color"], linewidth=1)
            probit.plot(z, fit.a + fit.b * z, line, color=style["color"], linewidth=1)
    for axes, span in ((plain, (0, 1)), (probit, (-limit - 0.3, limit + 0.3))):
        axes.plot(span, span, ":", color=GREY, linewidth=0.8)
        axes.set(xlim=span, ylim=span, aspect="equal")
    plain.set(xlabel="False-alarm rate", ylabel="Hit rate")
    probit.set(xlabel="z(false-alarm rate)", ylabel="z(hit rate)")
    if len(rocs) > 1:
        figure.legend(loc="outside right center")


def draw_dprimes(rocs: Sequence[Roc], axis_label: str, figure: Figure) -> None:
    axes = figure.subplots()
    blocks = list(dict.fromkeys(roc.criterion_block for roc in rocs))
    for i, block in enumerate(blocks):
        own = [roc for roc in rocs if roc.criterion_block == block]
        draw_estimates(
            axes,
            np.array([r.level for r in own], float),
            [r.dprime for r in own],
            label=block,
            **series_style(i),
        )
    axes.axhline(0, color=GREY, linestyle=":", linewidth=0.8)
    axes.set(xlabel=axis_label, ylabel="d′")
    if len(blocks) > 1:
        axes.legend()


def draw_thresholds(fits: Sequence[DetectionThreshold], axis_label: str, figure: Figure) -> None:
    axes, blocks = figure.subplots(), list(dict.fromkeys(fit.criterion_block for fit in fits))
    for fit in fits:
        colour, marker = series_style(blocks.index(fit.criterion_block)).values()
        label = (fit.criterion_block or "") * (fit.model.axis.side > 0)
        for series in 0, 1:
            draw_series(axes, fit.inference, colour, marker, label, series=series)
    if all(fit.model.axis == LogDistance(0, 1) for fit in fits):
        log_axis(axes)
    axes.set(xlabel=axis_label, ylabel="Proportion “yes”", ylim=(-0.03, 1.03))
    if len(blocks) > 1:
        figure.legend(loc="outside upper center", ncols=min(len(blocks), 4))
