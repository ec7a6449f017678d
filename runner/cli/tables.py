"""Results' text on a terminal, where it must stay text."""

import re
from typing import TYPE_CHECKING

from .console import console

if TYPE_CHECKING:
    from ...analysis.results import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Without control codes, which could command the terminal, or letters that it cannot show."""
    shown = _CONTROL.sub("\ufffd", text).encode(console.encoding, "backslashreplace")
    return shown.decode(console.encoding)


def print_text(text: str) -> None:
    console.print(harmless(text), soft_wrap=True, markup=False, emoji=False, highlight=False)


def print_table(table: "Table") -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    grid = Table(title=Text(harmless(table.title)), title_justify="left", box=box.SIMPLE_HEAD)
    for name in table.header:
        grid.add_column(Text(harmless(name)), overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(harmless(cell)) for cell in row))
    console.print(grid)
