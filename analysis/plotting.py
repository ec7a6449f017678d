"""One look for every chart, and the ways to put a chart on a page or in a file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour deficiency can tell apart.
BLUE, VERMILION, GREEN, ORANGE, SKY, PURPLE, BLACK = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9", "#CC79A7", "#000000",
)  # fmt: skip
GREY = "#777777"

_FONT = "DejaVu Sans"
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
    _plain_ticks(figure)
    _find_glyphs(figure)
    return figure


def _plain_ticks(figure: Figure) -> None:
    """A logarithmic axis writes its ticks as mathtext, which the style would show raw."""
    from matplotlib.ticker import LogFormatter, NullFormatter, StrMethodFormatter

    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        if isinstance(axis.get_minor_formatter(), LogFormatter):
            axis.set_minor_formatter(NullFormatter())


def _find_glyphs(figure: Figure) -> None:
    """Users name their conditions in any script, and matplotlib's own font has only some."""
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        if others := {font for letter in text.get_text() if (font := _other_font(letter))}:
            text.set_fontfamily([_FONT, *sorted(others)])


@cache
def _other_font(letter: str) -> str | None:
    """An installed font that has the letter, if the usual one does not."""
    from matplotlib.font_manager import findfont, fontManager, get_font

    if letter.isascii() or get_font(findfont(_FONT)).get_char_index(ord(letter)):
        return None
    # The font of last resort has a box for every letter.
    fonts = (
        f for f in fontManager.ttflist if "Last Resort" not in f.name and Path(f.fname).exists()
    )
    return next((f.name for f in fonts if get_font(f.fname).get_char_index(ord(letter))), None)


def drawings(chart: Chart, file_formats: Iterable[str]) -> dict[str, bytes]:
    """A chart as png, svg or pdf, without pyplot."""
    import matplotlib
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    files = {file_format: io.BytesIO() for file_format in file_formats}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        if set(files) == {"svg"}:
            # Its text stays text, which the reader's browser draws with any font that has it.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        # At an SVG's own resolution, the texts that the layout measures need no second measuring.
        figure = render(chart, partial(Figure, dpi=72))
        if engine := figure.get_layout_engine():
            # Otherwise each saving would first draw the whole figure, only to lay it out.
            FigureCanvasSVG(figure)
            engine.execute(figure)
            figure.set_layout_engine(None)
        for file_format, file in files.items():
            figure.savefig(file, format=file_format, dpi=150)
    return {file_format: file.getvalue() for file_format, file in files.items()}


def save(chart: Chart, target: Path | IO[bytes], file_format: str) -> None:
    content = drawings(chart, [file_format])[file_format]
    if isinstance(target, Path):
        target.write_bytes(content)
    else:
        target.write(content)
