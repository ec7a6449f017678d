"""The `psybooth` command."""

from __future__ import annotations

import atexit
import gc
import io
import sys

import typer

from ...analysis.errors import InputError
from ...analysis.processes import GARBAGE_THRESHOLD
from . import analyse, calibrate, configure, fit, reproduce, run, tidy, watch
from . import planning as plan
from .console import errors
from .tables import harmless

app = typer.Typer(
    help="Run psychophysics experiments from YAML, and fit the data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(run.demo, configure.new, configure.check, configure.preview),
    *(calibrate.calibrate, calibrate.timing, run.run, analyse.analyse, analyse.sessions),
    *(watch.watch, tidy.discard, tidy.move, tidy.export),
    *(plan.follow_up, plan.simulate, reproduce.reproduce),
):
    app.command()(command)
app.command("analyze", hidden=True)(analyse.analyse)
app.add_typer(fit.app, name="fit")


def main() -> None:
    gc.set_threshold(GARBAGE_THRESHOLD)
    # Nor is there any need to search for garbage at the exit.
    atexit.register(gc.freeze)
    # Windows writes to files and pipes in a code page that has no σ or ′.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="psybooth")
    except InputError as error:
        errors.print(harmless(str(error)))
        sys.exit(1)
    except OSError as error:
        errors.print(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
