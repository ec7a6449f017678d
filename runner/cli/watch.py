"""`watch`."""

import ctypes
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...analysis.errors import InputError
from .console import console, errors
from .tables import harmless, print_text

_IDLE_PRIORITY_CLASS = 0x40


def watch(
    path: Annotated[
        Path, typer.Argument(help="A session, or a folder with sessions.", metavar="PATH")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Where to write the page for a browser. Default: a temporary file.",
        ),
    ] = None,
    every: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds between updates.")] = 5,
    once: Annotated[bool, typer.Option("--once", help="Show the present state, and end.")] = False,
) -> None:
    """Follow a running session until it is finished. Its files are only read."""
    _give_way()
    errors.print(harmless(f"Looking for a session in {path}."))
    from ...analysis.logs.sessions import read_place
    from ...analysis.report import live
    from ...analysis.results import Table

    output = output or Path(tempfile.mkdtemp(prefix="psybooth-"))
    output = (output / "watch.html" if output.is_dir() or not output.suffix else output).absolute()
    seen, shown, view = None, None, None
    earlier = None
    while True:
        finished = False
        try:
            if not path.exists():
                raise InputError(f"there is no folder {path.absolute()}; `run` makes it")
            if (place := live.latest(path)) is None:
                raise InputError(f"there is no session in {path} yet")
            state = live.last_written(place), [table.stat().st_size for table in place.tables]
            if view is None or state != seen:
                if not (session := read_place(place)).logs:
                    raise InputError(session.why_unused)
                # Started before `run`, it must not end on the last observer's session.
                if session.status == "finished" and not (once or place.named_alone):
                    earlier = place.id if shown is None else earlier
                    if place.id == earlier:
                        raise InputError(f"{place.path} is finished, and no other has begun")
                seen, view = state, (session, *live.live_page(session))
            session, page, tracks = view
            finished = session.status == "finished"
            page = replace(
                page,
                notices=[live.progress(session), *page.notices],
                refresh_s=None if finished or once else max(round(every), 1),
            )
            page.write(output)
            passed = [[c.topic, c.text] for c in page.checks if c.passed]
            more = tracks, Table("Checks passed", ["check", "finding"], passed)
            page = replace(page, answers=[*page.answers, *(table for table in more if table.rows)])
            text = f"{page}\n\nIn a browser: {output.as_uri()}\n"
        except (InputError, OSError) as error:
            # A shared folder may be out of reach, or half copied, for a while.
            if once:
                raise
            text = f"Waiting: {error}"
        if text != shown:
            if shown is not None:
                console.clear()
            print_text(shown := text)
        if finished or once:
            return
        time.sleep(every)


def _give_way() -> None:
    """Use one core, and only while a run on this computer does not want it."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _IDLE_PRIORITY_CLASS)
        return
    os.nice(19)
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
