"""Plots of signal detection results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial, singledispatch
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr, ndtri

from ..drawing import draw_estimates, log_axis, series_style
from ..numerics.intervals import ends
from ..plotting import BLUE, GREY, VERMILION
from ..psychometric.charts import draw_proportions
from ..results import Chart
from .forced_choice import ForcedChoiceResult
from .result import SdtResult, name_of
from .roc import Roc
from .thresholds import DetectionThreshold
from .transducer import Axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CURVES = 12


@singledispatch
def charts(result: SdtResult) -> list[Chart]:
    found = []
    rocs = {name_of(roc): roc for roc in result.rocs if roc.equal}
    if 0 < len(rocs) <= _MOST_CURVES:
        caption = (
            "ROC and z-ROC, with the Gaussian fits that allow no lapses: solid for unequal "
            "variances, dashed for equal ones. Rates of 0 or 1 have no place on the z-ROC."
        )
        found.append(Chart("roc", caption, partial(draw_rocs, rocs), (7.4, 3.4)))
    if len({roc.level for roc in rocs.values()}) > 1:
        caption = "d′ at each signal level, with 95% intervals."
        draw = partial(draw_dprimes, list(rocs.values()), result.axis_label)
        found.append(Chart("dprime", caption, draw, (4.2, 3.2)))
    if 0 < len(result.thresholds) <= _MOST_CURVES:
        caption = (
            "“Yes” responses in each criterion block, with the fitted signal detection model, its "
            "95% band, and the threshold at d′ = 1 with its 95% interval. Open triangles are the "
            "false-alarm rates."
        )
        draw = partial(draw_thresholds, result.thresholds, result.axis_label)
        found.append(Chart("psychometric", caption, draw))
    return found


@charts.register(ForcedChoiceResult)
def _(result: ForcedChoiceResult) -> list[Chart]:
    caption = "Fitted ROC area and 2-IFC proportion correct at each level, with 95% intervals."
    chart = Chart("forced-choice", caption, partial(draw_forced_choice, result), (4.6, 3.2))
    return [] if result.agree is None else [chart]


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
    axes, blank = figure.subplots(), fits[0].model.axis.blank
    logarithmic = all(fit.model.axis == Axis(0, 1) for fit in fits)
    blocks = list(dict.fromkeys(fit.criterion_block for fit in fits))
    for i, block in enumerate(blocks):
        colour, marker = series_style(i).values()
        own = [fit for fit in fits if fit.criterion_block == block]
        for fit in own:
            _draw_threshold(axes, fit, colour, marker, block or "" if fit is own[0] else "")
        rate = own[0].answers.yes[0] / own[0].answers.trials[0]
        style = {"color": colour, "markerfacecolor": "white", "clip_on": False}
        label = "noise" if len(blocks) == 1 else None
        if logarithmic or blank is None:
            # The noise has no place on a logarithmic axis, so it stands on the edge.
            axes.plot(0, rate, "<", label=label, transform=axes.get_yaxis_transform(), **style)
        else:
            axes.plot(blank, rate, "<", label=label, **style)
    if logarithmic:
        log_axis(axes)
    axes.set(xlabel=axis_label, ylabel="Proportion “yes”", ylim=(-0.03, 1.03))
    figure.legend(loc="outside upper center", ncols=min(len(blocks), 4))


def _draw_threshold(
    axes: Axes, fit: DetectionThreshold, colour: str, marker: str, label: str
) -> None:
    model, answers, posterior = fit.model, fit.answers, fit.posterior
    group, trials = answers.groups[1:] - 1, answers.trials[1:]
    yes, n, total = (
        np.bincount(group, x) for x in (answers.yes[1:], trials, trials * answers.position)
    )
    draw_proportions(axes, model.axis.level(total / n), yes / n, n / n.max(), colour, marker, label)
    if fit.problem:
        return
    margin = 0.05 * (model.high - model.low)
    grid = np.linspace(model.low - margin, model.high + margin, 80)
    draws = posterior.resampled(1000)
    p = model.probability(grid, draws)[0, 1:]
    x, (middle, low, high) = model.axis.level(grid), np.quantile(p, [0.5, 0.025, 0.975], axis=1)
    axes.plot(x, middle, color=colour)
    axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    if (value := fit.threshold.value) is not None:
        height = np.median(model.probability(model.axis.position([value]), draws)[0, 1])
        axes.plot(np.sort(ends(fit.threshold)), [height] * 3, "|-", color=colour, linewidth=1)


def draw_forced_choice(result: ForcedChoiceResult, figure: Figure) -> None:
    axes = figure.subplots()
    rows = [row for row in result.levels if row.difference.value is not None]
    x = np.arange(len(rows))
    draw_estimates(axes, x - 0.08, [r.az for r in rows], color=BLUE, marker="o", label="area A_z")
    correct = [r.proportion_correct for r in rows]
    draw_estimates(axes, x + 0.08, correct, color=VERMILION, marker="s", label="2-IFC")
    axes.set_xticks(x, [f"{row.level:.3g}" for row in rows])
    axes.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
    axes.set(
        xlabel=result.axis_label, ylabel="Area or proportion correct", xlim=(-0.5, len(x) - 0.5)
    )
    figure.legend(loc="outside upper center", ncols=2)
