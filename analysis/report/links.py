"""Links between the pages of a group, its observers and their sessions.

Each page is written on its own, and at another time than the others. So the links are put in
afterwards, and only ever lead to pages that exist. A link says so if its page is out of date.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

from ..logs.catalogue import Place
from ..tables.selection import counted, natural
from .files import write

_LINKS = re.compile(r'(?<=<p id="related">).*?(?=</p>)')
_LINKS_WITHIN = 100_000


@dataclass(frozen=True)
class _Linked:
    name: str
    path: Path
    lacks: str
    """In words, what was recorded after the page was written."""


def link_pages(top: Path, places: Sequence[Place], below: str) -> None:
    """Bring the links up to date. `places` are all of the data set's sessions in one mode.

    `below` is the folder of a mode whose pages do not have the usual place, or else empty.
    """

    def page(folder: Path) -> Path:
        return folder / below / "report.html"

    group = _if_written("Group", page(top), places)
    for each in group:
        _set_links(each.path, group)
    for subject in dict.fromkeys(place.subject for place in places):
        own, folder = (
            [place for place in places if place.subject == subject],
            top / f"sub-{subject}",
        )
        # A group's analysis puts the observers inside the mode's folder.
        inside = top / below / folder.name / "report.html"
        pages = _if_written(folder.name, inside if inside.is_file() else page(folder), own)
        for session in sorted(folder.glob("ses-*"), key=lambda path: natural(path.name)):
            covered = [place for place in own if f"ses-{place.label}" == session.name]
            pages += _if_written(session.name, page(session), covered)
        for each in pages:
            _set_links(each.path, [*group, *pages])


def _if_written(name: str, path: Path, places: Sequence[Place]) -> list[_Linked]:
    """`places` are the sessions that the page would cover, were it written now."""
    if not path.is_file():
        return []
    try:
        listed = json.loads(path.with_name("results.json").read_bytes())["sessions"]
    except (OSError, ValueError, KeyError):
        return [_Linked(name, path, "")]
    status = {(each["subject"], each["session"]): each["status"] for each in listed}
    newer = [
        place
        for place in places
        if (then := status.get((place.subject, place.label))) is None
        or (then == "unfinished" and place.finished)
    ]
    return [_Linked(name, path, f"lacks {counted(len(newer), 'newer session')}" * bool(newer))]


def _set_links(path: Path, pages: Sequence[_Linked]) -> None:
    def link(other: _Linked) -> str:
        address = quote(Path(os.path.relpath(other.path, path.parent)).as_posix())
        name = escape(other.name + (f" ({other.lacks})" if other.lacks else ""))
        return f"<b>{name}</b>" if other.path == path else f'<a href="{address}">{name}</a>'

    links = " ".join(map(link, pages)) if len(pages) > 1 or pages[0].lacks else ""
    with path.open(encoding="utf-8", errors="replace") as file:
        # The charts come later, and a data set may have hundreds of pages.
        top = file.read(_LINKS_WITHIN)
        if (linked := _LINKS.sub(lambda _: links, top, 1)) == top:
            return
        linked += file.read()
    write(path, linked)
