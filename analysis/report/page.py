"""What a report is made of, and its one self-contained HTML file."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..jobs import reason
from ..plotting import save
from ..results import Chart, Table
from .files import file_stem, write

if TYPE_CHECKING:
    from .quality import Check


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str | None
    """A data URI; `None` if the chart could not be drawn."""


@dataclass
class Figures:
    """Draws charts for a page, and also saves them as files in the formats asked for."""

    folder: Path
    formats: Sequence[str] = ()
    _stems: set[str] = field(default_factory=set)

    def picture(self, chart: Chart, *context: str) -> Picture:
        try:
            drawn = {kind: drawing(chart, kind) for kind in {"svg", *self.formats}}
        except Exception as error:
            return Picture(f"The chart {chart.name!r} was not drawn: {reason(error)}", None)
        stem = file_stem(*context, chart.name)
        if stem in self._stems:
            stem += f"-{len(self._stems)}"
        self._stems.add(stem)
        for kind in self.formats:
            write(self.folder / f"{stem}.{kind}", drawn[kind])
        # As an image, an SVG can neither run scripts nor clash with another's ids.
        source = "data:image/svg+xml;base64," + base64.b64encode(drawn["svg"]).decode()
        return Picture(chart.caption, source)


def drawing(chart: Chart, file_format: str) -> bytes:
    content = io.BytesIO()
    save(chart, content, file_format)
    return content.getvalue()


@dataclass(frozen=True)
class Answer:
    """A line at the top of a report."""

    title: str
    text: str
    trusted: bool


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    warnings: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    links: Sequence[tuple[str, str]] = ()
    """Each link's text and relative address."""
    supporting: bool = False
    """Set under the section before it."""
    tables_first: bool = False


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str = ""
    notices: Sequence[str] = ()
    answers: Sequence[Answer] = ()
    checks: Sequence[Check] = ()
    sections: Sequence[Section] = ()

    @property
    def lead(self) -> Picture | None:
        """The first section's first picture, to show beside the answers."""
        if not (self.answers and self.sections and self.sections[0].pictures):
            return None
        return self.sections[0].pictures[0]

    @property
    def concerns(self) -> list[Check]:
        return [check for check in self.checks if check.passed is False]

    def write(self, path: Path) -> Path:
        return write(path, _template().render(page=self))


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html")
