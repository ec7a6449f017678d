"""`discard`, `move` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from ...analysis.errors import InputError
from .console import track
from .tables import print_text


def discard(
    session: Annotated[Path, typer.Argument(help="A session's folder.", metavar="SESSION")],
    reason: Annotated[
        str | None, typer.Option(help="Why it is left out. Reports give this reason.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Use the session again.")] = False,
) -> None:
    """Leave a session out of analyses. Nothing is deleted."""
    from ..storage import tidying

    if not (undo or (reason or "").strip()):
        raise InputError('say why, as in --reason "fell asleep"')
    print_text(tidying.discard(session, None if undo else reason))


def move(
    path: Annotated[Path, typer.Argument(help="A session's or subject's folder.", metavar="PATH")],
    subject: Annotated[str, typer.Option(help="The right subject label, such as 01.")],
    data: Annotated[
        Path | None, typer.Option(help="The data set to bring it into. Default: its own.")
    ] = None,
) -> None:
    """Correct a subject label. With --data, bring in sessions from another computer."""
    from ..storage import tidying

    for text in tidying.move(path, subject, data):
        print_text(text)


def export(
    data: Annotated[Path, typer.Argument(help="A data set's folder.", metavar="DATA")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A further column of participants.tsv to share."),
    ] = None,
) -> None:
    """Write a BIDS copy to share. It has no notes, local paths or times of day."""
    from ..storage.export import export

    print_text("\n".join(export(data, output, track, keep or ())))
