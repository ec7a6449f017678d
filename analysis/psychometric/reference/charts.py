"""The plot of one function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...drawing import draw_proportions
from ...numerics.intervals import weighted_quantiles
from ...numerics.sampling import representatives
from ...results import Estimate
from .fitted import FittedFunctions
from .goodness import binned
from .model import Parameters

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_function(
    axes: Axes,
    fitted: FittedFunctions,
    threshold: Estimate | None,
    colour: str,
    marker: str,
    label: str,
    place: Callable[[NDArray], NDArray] = np.asarray,
) -> None:
    """With no `threshold`, the data describe no function, and are drawn alone."""
    model = fitted.model

    def x(position: NDArray) -> NDArray:
        return place(model.sigmoid.to_level(position))

    # The two orders are drawn as one, both in the data and in the function.
    data = binned(replace(fitted.counts, order=0 * fitted.counts.order))
    shown, sign = np.isfinite(data.position), int(fitted.counts.order.any())
    positions, index = np.unique(data.position[shown], return_inverse=True)
    k, n = (np.bincount(index, counts[shown]) for counts in (data.n_correct, data.n_trials))
    draw_proportions(axes, x(positions), k / n, n / n.max(), colour, marker, label)
    if not shown.all():
        rate = data.n_correct[~shown].sum() / data.n_trials[~shown].sum()
        edge = {"transform": axes.get_yaxis_transform(), "clip_on": False}
        axes.plot(0, rate, "<", color=colour, markerfacecolor="white", **edge)
    if threshold is None:
        return

    def probability(position: NDArray, at: Parameters) -> NDArray:
        return np.mean([model.probability(position, at, o) for o in {sign, -sign}], axis=0)

    low, high = (end[0] for end in fitted.counts.tested_range())
    grid = np.linspace(low - 0.05 * (high - low), high + 0.05 * (high - low), 80)
    axes.plot(x(grid), probability(grid, fitted.estimate).ravel(), color=colour)
    if fitted.weight.size:
        picked = representatives(fitted.weight, 1000)[0]
        draws = Parameters(
            *(np.broadcast_to(d, fitted.weight.shape)[0, picked] for d in fitted.draws)
        )
        p = probability(grid[:, None], draws)
        band = weighted_quantiles(p, np.ones(p.shape))
        axes.fill_between(x(grid), *band, color=colour, alpha=0.15, linewidth=0)
    if threshold.value is not None and None not in threshold.ci:
        height = probability(fitted.estimate.threshold, fitted.estimate).item()
        ends = place(np.array([threshold.ci[0], threshold.value, threshold.ci[1]]))
        axes.plot(ends, [height] * 3, "|-", color=colour, linewidth=1)
