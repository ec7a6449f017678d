"""What a report is made of, and its one self-contained HTML file."""

from __future__ import annotations

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from ..jobs import reason
from ..plotting import drawings
from ..results import Chart, Table
from .files import csv_text, file_stem, write

if TYPE_CHECKING:
    from .check import SessionCheck

Link = tuple[str, str]
"""A link's text and its relative address."""
_LONGEST_UPDATE_S = 20
"""Fitting and drawing take a few seconds, and longer at the lowest priority."""


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str | None
    """A data URI; `None` if the chart could not be drawn."""
    stem: str = ""
    """The name under which it is saved."""
    width_in: float = 0


@dataclass
class Figures:
    """Draws charts for a page, and also saves them as files in the formats asked for."""

    folder: Path
    formats: Sequence[str] = ()
    _stems: set[str] = field(default_factory=set)

    def picture(self, chart: Chart, *context: str) -> Picture:
        try:
            drawn = drawings(chart, {"svg", *self.formats})
        except Exception as error:
            return Picture(f"The chart {chart.name!r} was not drawn: {reason(error)}", None)
        stem = file_stem(*context, chart.name)
        if stem in self._stems:
            stem += f"-{len(self._stems)}"
        self._stems.add(stem)
        for kind in self.formats:
            write(self.folder / f"{stem}.{kind}", drawn[kind])
        # As an image, an SVG can neither run scripts nor clash with another's ids.
        return Picture(
            chart.caption, _data_uri("image/svg+xml", drawn["svg"]), stem, chart.size_in[0]
        )


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    warnings: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    links: Sequence[Link] = ()
    parts: Sequence[Section] = ()
    """Set under it, with smaller headings."""
    folded: bool = False
    """Shown only when the reader opens it, and not printed until then."""
    tables_first: bool = False


@dataclass(frozen=True)
class Live:
    """What the page of `watch` says of itself."""

    state: str
    """Of the session, or else why there is none to show."""
    written: datetime
    refresh_s: int | None
    """How often it is written and reloaded; `None` once `watch` has ended."""

    @property
    def stale_after_s(self) -> int | None:
        return self.refresh_s and 2 * self.refresh_s + _LONGEST_UPDATE_S


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str = ""
    notices: Sequence[str] = ()
    answers: Sequence[Table] = ()
    """The main results, at the top."""
    checks: Sequence[SessionCheck] = ()
    sections: Sequence[Section] = ()
    live: Live | None = None

    @property
    def lead(self) -> Picture | None:
        """The first section's first picture, which stands beside the answers."""
        if not (self.answers and self.sections and self.sections[0].pictures):
            return None
        return self.sections[0].pictures[0]

    @property
    def concerns(self) -> list[SessionCheck]:
        failed = [check for check in self.checks if check.passed is False]
        return sorted(failed, key=lambda check: not check.unusable)

    @property
    def verdict(self) -> str:
        if any(check.unusable for check in self.concerns):
            return "DO NOT USE THESE RESULTS"
        count = len(self.concerns)
        return f"{count} concern{'s' if count > 1 else ''}" if count else "No check failed"

    def anchor(self, title: str | None) -> str:
        """The id of the section with this title, or else that of the checks."""
        titles = [section.title for section in self.sections]
        return f"section-{titles.index(title) + 1}" if title in titles else "checks"

    def html(self) -> str:
        return _template().render(page=self)

    def write(self, path: Path) -> Path:
        return write(path, self.html())

    def __str__(self) -> str:
        """For a terminal, where the last lines are read first."""
        parts = ["\n".join([self.title, *self.notices]), *map(str, self.answers)]
        if not self.answers:
            parts.append("There is nothing to fit yet.")
        concerns = [
            f"  {check.topic}: {check.text}" + (f"\n    {check.advice}" if check.advice else "")
            for check in self.concerns
        ]
        return "\n\n".join(
            [*parts, "\n".join([self.verdict + (":" if concerns else "."), *concerns])]
        )


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _csv_uri(table: Table) -> str:
    # With the byte-order mark, Excel reads d′ and σ rightly.
    return _data_uri("text/csv", csv_text(table.header, table.rows).encode("utf-8-sig", "replace"))


def _cell(text: str) -> Markup:
    """Where space is short, a long name may break, and an interval takes a line of its own."""
    pieces = re.split(r"(?<=[^\W\d][_.])(?=\w)", text)
    pieces = [part for piece in pieces for part in re.split(r"([^\W\d]{14})(?=\w)", piece) if part]
    marked = str(Markup("<wbr>").join(pieces))
    return Markup(re.sub(r"\[[^][]{1,30}\]", r"<span>\g<0></span>", marked))


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"csv_uri": _csv_uri, "cell": _cell, "file_stem": file_stem}
    # The live page may run this script, and no other.
    script = Path(__file__).with_name("live.js").read_text("utf-8")
    digest = base64.b64encode(sha256(script.encode()).digest()).decode()
    shared = {"live_script": Markup(script), "live_script_digest": digest}
    return environment.get_template("report.html", globals=shared)
