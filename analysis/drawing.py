"""What many charts draw alike: markers, intervals that may be open, and logarithmic axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .numerics.intervals import ends
from .plotting import COLOURS
from .results import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "osD^vPX"
OPEN_ENDS = "An arrow marks an interval with no limit on that side."
"""For the caption of a chart that may have one."""

_ARROW_POINTS = 22


def series_style(i: int) -> dict[str, Any]:
    """The colour and marker of the i-th series. Pairs repeat only after 49 series."""
    marker = MARKERS[(i + i // len(COLOURS)) % len(MARKERS)]
    return {"color": COLOURS[i % len(COLOURS)], "marker": marker}


def draw_intervals(
    axes: Axes, places: ArrayLike, estimates: Sequence[Estimate], colour: Any, across: bool = False
) -> None:
    """Each estimate's interval at its place: upright, or horizontal if `across`.

    An end with no limit is an arrow of fixed length on the page, so it suits any axis.
    """
    places = np.asarray(places, float)
    value, low, high = np.reshape([ends(each) for each in estimates], (-1, 3)).T
    lines = axes.hlines if across else axes.vlines
    lines(places, np.fmin(low, value), np.fmax(high, value), color=colour, linewidth=1)
    # With neither end known no interval was computed, and arrows would claim one.
    computed = np.isfinite(value) & (np.isfinite(low) | np.isfinite(high))
    arrow = {"arrowstyle": "<-", "color": colour, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
    for end, points in ((low, -_ARROW_POINTS), (high, _ARROW_POINTS)):
        for i in np.flatnonzero(computed & np.isnan(end)):
            start = (value[i], places[i]) if across else (places[i], value[i])
            tip = (points, 0) if across else (0, points)
            axes.annotate("", start, tip, textcoords="offset points", arrowprops=arrow)


def draw_estimates(
    axes: Axes, places: ArrayLike, estimates: Sequence[Estimate], **style: Any
) -> None:
    """Points with upright intervals. `style` is that of `Axes.plot`."""
    values = np.array([each.value for each in estimates], float)
    (line,) = axes.plot(places, values, **{"marker": "o", "linestyle": "", **style})
    draw_intervals(axes, places, estimates, line.get_color())


def log_axis(axes: Axes, which: Literal["x", "y"] = "x") -> None:
    """Make an axis logarithmic, with ticks in plain figures. Call it once the data are drawn."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axes.get_xlim() if which == "x" else axes.get_ylim())
    steps = (1, 2, 3, 5) if high / low < 10 else (1, 2, 5) if high / low < 300 else (1,)
    axis.set_major_locator(LogLocator(subs=steps) if high / low > 3 else MaxNLocator(4))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(NullLocator())


def draw_proportions(
    axes: Axes, x: NDArray, rate: NDArray, size: NDArray, colour: str, marker: str, label: str
) -> None:
    """`size` is each point's share of the most trials."""
    style = {"color": colour, "marker": marker, "linewidths": 0, "label": label or None}
    axes.scatter(x, rate, 6 + 30 * size, zorder=3, **style)
