"""`simulate` and `follow-up`: commands that plan an observer's time."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...analysis.errors import InputError
from .configure import write_new
from .console import console, track, working
from .options import Config, Jobs, StudySeed

if TYPE_CHECKING:
    from ...analysis.jobs import Pool
    from ...analysis.logs.sessions import Session

Standards = Annotated[
    str | None,
    typer.Option(help="The levels around which thresholds are measured, as in 26,37,53,64."),
]


def simulate(
    config: Config,
    precision: Annotated[
        float | None,
        typer.Option(
            min=1e-12,
            help="Find how many trials keep the error within ± this, in the units of the levels.",
        ),
    ] = None,
    observer: Annotated[
        Path | None, typer.Option(help="A pilot session to fit the model observer to.")
    ] = None,
    standards: Standards = None,
    runs: Annotated[
        int, typer.Option(min=2, max=100_000, help="How many sessions to simulate.")
    ] = 200,
    seed: StudySeed = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            file_okay=False,
            help="The folder for the results. Default: simulate-CONFIG.",
        ),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Find how precise a design's estimates would be. Also gives their bias and coverage."""
    from ...analysis.report.files import make_folder
    from ...experiments.config import load_experiment
    from ...experiments.planning.carried import carried
    from ...experiments.planning.pilot import Pilot
    from ...experiments.planning.precision import FEWEST_AT_OTHER_SIZES, answered_by, simulate_block
    from ...experiments.planning.precision_report import precision_report
    from ...experiments.planning.stopped_length import length_table, stopped_runs
    from ...experiments.planning.study import Workers
    from .reproduce import write_study

    experiment, at = load_experiment(config), _numbers(standards)
    pilot = Pilot(_sessions(observer)) if observer else None
    cases, (written, measured) = [], carried(experiment, seed)
    for number, block in enumerate(written, 1):
        name = f"block {number} ({block.name or block.format})"
        model = pilot.observer if pilot else experiment.model_observer
        models = [model(block, variant) for variant in block.variants]
        own = None if pilot else block.observer or experiment.observer
        cases.append((name, answered_by(block, own), models))
    folder = make_folder(output or Path(f"simulate-{Path(config).stem}"))
    shared = {"runs": runs, "workers": Workers(jobs or -1, track)}
    every = runs if precision else min(runs, max(runs // 4, FEWEST_AT_OTHER_SIZES))
    blocks = [
        simulate_block(
            block, models, name=name, seed=[seed, i], standards=at, at_every_size=every, **shared
        )
        for i, (name, block, models) in enumerate(cases)
    ]
    who = f"an observer fitted to {observer}" if observer else "the config's model observer"
    study = precision_report(blocks, runs=runs, observer=who, wanted=precision)
    lengths = [
        length_table(name, block, models[0], stopped_runs(block, models, seed=[seed], **shared))
        for name, block, models in cases
        if block.stop
    ]
    assumed = [*(pilot.notes if pilot else ()), *measured]
    study = replace(study, answers=[*lengths, *study.answers], warnings=[*assumed, *study.warnings])
    write_study(study, folder)


def follow_up(
    path: Annotated[Path, typer.Argument(help="An observer's MLDS session, or their folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The YAML file to write.")],
    standards: Standards = None,
    condition: Annotated[
        str | None, typer.Option(help="The condition whose scale is used, if there are several.")
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(
            min=2,
            help="Write an adaptive block with this many trials, which starts from the scale.",
        ),
    ] = None,
) -> None:
    """Write a 2-IFC config from an observer's scale. Comparisons lie at d′ = ±0.5, 1, 2, 3."""
    from ...experiments.planning.follow_up import follow_up_config
    from ...experiments.planning.pilot import record_of

    sessions = _sessions(path)
    scaled = [
        pool
        for pool in _pools(sessions)
        if pool.format in ("triads", "quadruples") and condition in (None, pool.group["condition"])
    ]
    if len(scaled) != 1:
        found = ", ".join(f"{p.group['condition']} ({p.group['mode']} {p.format})" for p in scaled)
        raise InputError(
            f"{path} must hold one MLDS condition, but has {found or 'none'}; "
            "name one session's folder, or use --condition"
        )
    with working("Fitting the scale"):
        record, at = record_of(scaled[0], sessions), _numbers(standards)
        text, notes = follow_up_config(scaled[0], record, output.parent, at, trials)
    write_new(output, text)
    console.print("\n".join([*notes, f"Wrote {output}."]))


def _numbers(text: str | None) -> list[float] | None:
    try:
        return [float(word) for word in text.split(",")] if text else None
    except ValueError:
        raise InputError(f"--standards takes numbers, as in 26,37.5, not {text!r}") from None


def _sessions(path: Path) -> list[Session]:
    from ...analysis.logs.sessions import read_together

    sessions = read_together([path], [])
    if len({session.subject for session in sessions if session.logs}) > 1:
        raise InputError(f"{path} holds several observers; name the folder of one")
    if damage := [text for session in sessions for text in session.damage]:
        raise InputError(damage[0])
    return sessions


def _pools(sessions: list[Session]) -> list[Pool]:
    from ...analysis.logs.pooling import pools
    from ...analysis.logs.sessions import all_trials

    return pools(all_trials(sessions))
