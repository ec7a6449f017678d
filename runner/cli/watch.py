"""`watch`."""

import ctypes
import os
import sys
import time
from contextlib import nullcontext, suppress
from hashlib import sha256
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
            help="Where to write the page for a browser. Default: a file of its own for each PATH.",
        ),
    ] = None,
    every: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds between updates.")] = 5,
    once: Annotated[bool, typer.Option("--once", help="Show the present state, and end.")] = False,
    all_sessions: Annotated[
        bool, typer.Option("--all", help="Go on to each later session, until Ctrl-C.")
    ] = False,
) -> None:
    """Follow a running session until it is finished. Its files are only read."""
    _give_way()
    errors.print(harmless(f"Looking for a session in {path}."))
    from ...analysis.report.live import Follower

    output = output or _usual_page(path)
    output = (output / "watch.html" if output.is_dir() or not output.suffix else output).absolute()
    follower, shown = Follower(path, skip_finished=not once), None
    try:
        while True:
            try:
                follower.look()
            except (InputError, OSError) as error:
                # A shared folder may be out of reach, or half copied, for a while.
                if once:
                    raise
                follower.wait(error)
            last = once or (follower.finished and not all_sessions)
            # On Windows, a browser that is reading the page keeps it from being replaced.
            with nullcontext() if last or shown is None else suppress(InputError):
                follower.page(None if last else max(round(every), 1)).write(output)
            if (text := f"{follower.text()}\n\nIn a browser: {output.as_uri()}\n") != shown:
                if shown is not None:
                    console.clear()
                print_text(shown := text)
            if last:
                return
            time.sleep(every)
    except KeyboardInterrupt:
        follower.page(None).write(output)
        raise


def _usual_page(path: Path) -> Path:
    """The same for each `watch` of a folder, so that an open page goes on to the next observer."""
    from platformdirs import user_state_path

    digest = sha256(os.fsencode(path.resolve())).hexdigest()[:8]
    return user_state_path("psybooth") / f"watch-{digest}.html"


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
