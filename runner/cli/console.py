"""The terminal. Markup is off, so that users' text stays text."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console

Item = TypeVar("Item")

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def track(items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    """Show a progress bar while going through `items`."""
    from rich import progress
    from rich.markup import escape

    hidden = not errors.is_terminal
    return progress.track(
        items, escape(label), total, console=errors, transient=True, disable=hidden
    )


@contextmanager
def working(label: str) -> Iterator[None]:
    """Show a spinner for work of unknown length."""
    from rich.text import Text

    # Only the spinner's own console can print lines above it.
    with (console if sys.stdout.isatty() else errors).status(Text(label)):
        yield
