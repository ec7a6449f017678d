"""`run` and `demo`."""

from __future__ import annotations

import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .console import console, working
from .options import AllowCode, Config, MonitorOption
from .tables import print_text

if TYPE_CHECKING:
    from ..record import Request

DEMO_SCREEN_PX = (960, 600)
Data = Annotated[
    Path | None,
    typer.Option(
        help="The data set's folder. Default: data/recorded, data/pilot or data/simulated."
    ),
]
Seed = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=2**53,
        help="Fixes the order of trials and all random draws. Default: a new seed.",
    ),
]
Simulate = Annotated[bool, typer.Option("--simulate", help="Let the model observer answer.")]


class Eye(StrEnum):
    left = "left"
    right = "right"
    both = "both"


def run(
    config: Config,
    subject: Annotated[
        str, typer.Option(help="The observer's label, in letters and digits, such as 01.")
    ],
    monitor: MonitorOption = None,
    data: Data = None,
    seed: Seed = None,
    pilot: Annotated[
        bool,
        typer.Option("--pilot", help="Try it on any screen. The data are kept apart as a pilot."),
    ] = False,
    simulate: Simulate = False,
    no_window: Annotated[
        bool,
        typer.Option("--no-window", help="With --simulate: open no window, and finish at once."),
    ] = False,
    new_session: Annotated[
        bool,
        typer.Option(
            "--new-session", help="Start a new session, although the last one is unfinished."
        ),
    ] = False,
    new_subject: Annotated[
        bool,
        typer.Option(
            "--new-subject",
            help="Confirm that this is a new person, although another label looks alike.",
        ),
    ] = False,
    new_setup: Annotated[
        bool,
        typer.Option("--new-setup", help="Resume with another viewing distance, screen or eye."),
    ] = False,
    eye: Annotated[
        Eye | None, typer.Option(help="Which eye is used. It is saved with the data.")
    ] = None,
    ipd_mm: Annotated[
        float | None,
        typer.Option(
            min=40,
            max=85,
            help="The distance between the observer's eyes, for planes in stereo. Default: as in "
            "their last session.",
        ),
    ] = None,
    notes: Annotated[str | None, typer.Option(help="Any text. It is saved with the data.")] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The observer's group, such as control or patient."),
    ] = None,
    allow_code: AllowCode = False,
) -> None:
    """Run an experiment, then analyse it. Run the same command again to resume."""
    from ...experiments.config import load_experiment
    from ..profiles import load_monitor
    from ..record import Request

    _record_and_analyse(
        Request(
            load_experiment(config, allow_code=allow_code),
            subject,
            mode="simulated" if simulate else "pilot" if pilot else "recorded",
            monitor=load_monitor(monitor) if monitor else None,
            data=data,
            seed=seed,
            window=not no_window,
            new_session=new_session,
            new_subject=new_subject,
            new_setup=new_setup,
            eye=eye.value if eye else None,
            notes=notes,
            group=group,
            ipd_mm=ipd_mm,
        )
    )


def demo(data: Data = None, seed: Seed = None, simulate: Simulate = False) -> None:
    """Judge 60 slant triads and see your scale. With no display, a model observer does."""
    from ...experiments.config import load_experiment, presets
    from ..devices.virtual_screen import has_display, start_virtual_screen
    from ..record import Request

    if not has_display():
        console.print("No display: a model observer will answer, on a virtual screen.")
        os.environ["DISPLAY"], _ = start_virtual_screen(*DEMO_SCREEN_PX)
        simulate = True
    experiment = load_experiment(presets()["demo"])
    mode = "simulated" if simulate else "pilot"
    _record_and_analyse(
        Request(experiment, "demo", mode, data=data, seed=seed, new_session=True), resumable=False
    )


def _record_and_analyse(request: Request, resumable: bool = True) -> None:
    from ...analysis.commands import command
    from ..record import record
    from ..storage.data_set import SimilarLabelError

    try:
        # A spinner has a thread of its own, which must never run beside a person's frames.
        with working("Simulating") if request.mode == "simulated" else nullcontext():
            outcome = record(request, say=print_text)
    except SimilarLabelError as error:
        question = f"{str(error).splitlines()[0]}\nIs this really another person?"
        if not (sys.stdin and sys.stdin.isatty() and typer.confirm(question)):
            raise
        _record_and_analyse(replace(request, new_subject=True))
        return
    if not outcome.finished:
        console.print(
            f"{outcome.reason[0].upper()}{outcome.reason[1:]}, with {outcome.done} of "
            f"{outcome.planned} trials saved in {outcome.folder}."
        )
        if resumable:
            without = ", but without --new-session" if request.new_session else ""
            console.print(f"To resume, run the same command again{without}.")
        console.print(f"To see the results so far, run {command('analyse', outcome.folder)}.")
        return
    console.print(f"All {outcome.planned} trials are saved in {outcome.folder}.")
    from .analyse import analyse_and_print

    analyse_and_print([outcome.folder])
