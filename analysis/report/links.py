"""Links between the pages of a group, its observers and their sessions.

Each page is written on its own, and at another time than the others. So the links are put in
afterwards, and only ever lead to pages that exist.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from html import escape
from pathlib import Path
from urllib.parse import quote

from ..tables.selection import natural
from .files import write

_LINKS = re.compile(r'(?<=<p id="related">).*?(?=</p>)')


def link_pages(top: Path, subjects: Iterable[str], below: str) -> None:
    """Bring the links of these subjects' pages up to date.

    `below` is the folder of a mode whose pages do not have the usual place, or else empty.
    """

    def page(folder: Path) -> Path:
        return folder / below / "report.html"

    for subject in subjects:
        folder = top / f"sub-{subject}"
        sessions = sorted(folder.glob("ses-*"), key=lambda path: natural(path.name))
        named = {"Group": page(top), folder.name: page(folder)}
        named |= {session.name: page(session) for session in sessions}
        if below:
            # A group's analysis puts the observers inside the mode's folder.
            inside = top / below / folder.name / "report.html"
            named[folder.name] = inside if inside.is_file() else page(folder)
        pages = {name: path for name, path in named.items() if path.is_file()}
        for path in (path for name, path in pages.items() if name != "Group"):
            _set_links(path, pages)


def _set_links(path: Path, pages: dict[str, Path]) -> None:
    def link(name: str, other: Path) -> str:
        address = quote(Path(os.path.relpath(other, path.parent)).as_posix())
        return (
            f"<b>{escape(name)}</b>" if other == path else f'<a href="{address}">{escape(name)}</a>'
        )

    links = " ".join(link(*item) for item in pages.items()) if len(pages) > 1 else ""
    text = path.read_text("utf-8", "replace")
    if (linked := _LINKS.sub(lambda _: links, text, 1)) != text:
        write(path, linked)
