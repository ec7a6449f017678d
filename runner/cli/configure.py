"""`new`, `check` and `preview`: commands for writing a config."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...analysis.errors import InputError
from .console import console, working
from .options import AllowCode, Config, MonitorOption


def new(
    preset: Annotated[
        str | None, typer.Argument(help="The preset's name. Leave it out to list them.")
    ] = None,
    file: Annotated[
        Path | None, typer.Argument(help="The file to write. Default: PRESET.yaml.")
    ] = None,
) -> None:
    """Copy a preset, or the example monitor profile, to edit."""
    from ...experiments.config import presets
    from ...experiments.config.mistakes import did_you_mean

    known = presets()
    if preset is None:
        width = max(map(len, known)) + 2
        for name, path in sorted(known.items()):
            # The first line names the schema; the second says what the file is.
            about = path.read_text("utf-8").splitlines()[1].lstrip("# ")
            console.print(f"{name:{width}}{about}")
        return
    if preset not in known:
        hint = did_you_mean(preset, known) or f"use one of {', '.join(known)}"
        raise InputError(f"{preset}: no such preset; {hint}")
    file = file or Path(known[preset].name)
    write_new(file, known[preset].read_text("utf-8"))
    console.print(f"Wrote {file}.")


def write_new(file: Path, text: str) -> None:
    """Write a YAML file that does not exist yet, and beside it the schema that it names."""
    from ...experiments.config import presets

    if file.exists():
        raise InputError(f"{file} exists already; choose another name")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    for schema in presets()["demo"].parent.glob("*.schema.json"):
        if f"$schema={schema.name}" in text:
            (file.parent / schema.name).write_bytes(schema.read_bytes())


def check(config: Config, monitor: MonitorOption = None, allow_code: AllowCode = False) -> None:
    """Find mistakes in a config. Also say how long it takes, and if a monitor can show it."""
    from ...experiments.config import load_experiment
    from ...experiments.design.covering import covering_trials
    from ...experiments.showing.displayable import check_displayable
    from ...experiments.showing.notices import unfilled_names
    from ...experiments.showing.whole_frames import durations
    from ...experiments.simulation import seconds_per_trial
    from ..profiles import monitor_for

    experiment = load_experiment(config, allow_code=allow_code)
    profile = monitor_for(experiment, monitor)
    with working("Drawing every level"):
        check_displayable(experiment, profile)
    total_min = 0.0
    for number, block in enumerate(experiment.blocks, 1):
        minutes = (
            block.trial_count() * seconds_per_trial(block, block.observer or experiment.observer)
            + block.adaptation_s
        ) / 60
        total_min += minutes
        at_most = "at most " if block.stop else ""
        conditions = f" in {len(block.variants)} conditions" if len(block.variants) > 1 else ""
        console.print(
            f"Block {number}, {block.title} ({block.format}): "
            f"{at_most}{block.trial_count()} trials{conditions}, about {max(minutes, 1):.0f} min"
        )
        trials = (trial for each in block.variants for trial in covering_trials(block, each))
        shown = (replace(trial, refresh_hz=profile.refresh_hz) for trial in trials)
        phases = [phase for trial in shown for phase in trial.timeline()]
        for each in dict.fromkeys(durations(phases, profile.refresh_hz)):
            console.print(
                f"  {each.name} {each.asked_ms:g}: {each.frames} frames, {each.shown_ms:.1f} ms "
                f"at {profile.refresh_hz:g} Hz"
            )
        for name in unfilled_names(experiment, block):
            known = ", ".join(f"{{{answer}}}" for answer in block.answer_keys)
            console.print(f"  The instructions will show {name} as typed. The keys are {known}.")
        if block.analyse:
            from ...experiments.planning.rehearsal import missing_results

            for title, why in missing_results(experiment, block):
                console.print(f"  “{title}” cannot be fitted: {why}.")
    trials = sum(block.trial_count() for block in experiment.blocks)
    console.print(f"In all: {trials} trials, about {max(total_min, 1):.0f} min without pauses.")
    if monitor is None:
        example = "the example monitor" + ", in a stereoscope" * bool(profile.stereo)
        console.print(f"It can be shown on {example}. Check your own with --monitor.")
    elif profile.calibration is None:
        console.print(f"It fits {profile.name}, which must be calibrated before recording.")
    else:
        console.print(f"It can be shown on {profile.name}.")


def preview(
    config: Config,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A PNG, PDF or SVG file, or a GIF to animate.")
    ],
    condition: Annotated[
        str | None, typer.Option(help="Show only the condition with this name.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other random draws.")] = 0,
    monitor: MonitorOption = None,
    allow_code: AllowCode = False,
) -> None:
    """Draw a trial of each condition. It is a row of frames, or an animation."""
    from ...analysis.plotting import save
    from ...experiments.config import load_experiment
    from ...experiments.showing.displayable import check_displayable
    from ...experiments.showing.preview import picture_sheet, write_animation
    from ..profiles import monitor_for

    file_format = output.suffix[1:].lower()
    if file_format not in ("png", "pdf", "svg", "jpg", "gif"):
        raise InputError(f"{output}: end the name in .png, .pdf or .svg, or in .gif to animate")
    experiment = load_experiment(config, allow_code=allow_code)
    profile = monitor_for(experiment, monitor)
    note = ""
    with working("Drawing the trials"):
        check_displayable(experiment, profile)
        if file_format == "gif":
            speed = write_animation(experiment, profile, output, condition, seed)
            note = f" It plays at {speed:.0%} of the true speed."
        else:
            save(picture_sheet(experiment, profile, condition, seed), output, file_format)
    console.print(f"Wrote {output}.{note}")
