"""One look for every chart, and the ways to put a chart on a page or in a file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour deficiency can tell apart.
BLUE, VERMILION, GREEN, ORANGE, SKY, PURPLE, BLACK = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9", "#CC79A7", "#000000",
)  # fmt: skip
GREY = "#777777"

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.titlesize": "medium",
    "font.size": 9,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "psybooth",
    # A condition may be called "$5 or $10".
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
}


@dataclass(frozen=True)
class Chart:
    """A plot that is drawn only when someone asks for it."""

    name: str
    caption: str
    draw: Callable[[Figure], None]
    size_in: tuple[float, float] = (5.2, 3.8)


def render(chart: Chart, new_figure: Callable[..., Figure]) -> Figure:
    """Draw a chart on a figure made by `new_figure`."""
    import matplotlib

    with matplotlib.rc_context(_STYLE):
        figure = new_figure(figsize=chart.size_in, layout="constrained")
        chart.draw(figure)
    return figure


def save(chart: Chart, target: Path | IO[bytes], file_format: str) -> None:
    """Write a chart as png, svg or pdf, without pyplot."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        render(chart, Figure).savefig(target, format=file_format, dpi=150)
