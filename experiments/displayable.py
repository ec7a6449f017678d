"""Find out, before the first trial, whether a monitor can show all of an experiment."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.errors import InputError
from ..stimuli.envelopes import frame_count
from ..stimuli.geometry import NotDisplayableError
from .config import Experiment
from .monitor import Monitor
from .notices import waiting, worked_examples
from .scene import Composer
from .tasks.block import Block
from .trial import Trial, Variant

FAR_OFF = 0.1
"""A duration may be this far, as a share of itself, from a whole number of frames."""


@dataclass(frozen=True)
class Duration:
    name: str
    asked_ms: float
    frames: int
    shown_ms: float


def durations(block: Block, refresh_hz: float) -> Iterator[Duration]:
    """What each frame-counted duration of a block becomes."""
    names = ["fixation_ms", "stimulus_ms"] + ["between_ms"] * ("between_ms" in block.presentation())
    for name in names:
        if asked_ms := getattr(block.timing, name):
            frames = frame_count(asked_ms, refresh_hz)
            yield Duration(name, asked_ms, frames, frames * 1000 / refresh_hz)


def specimens(block: Block, variant: Variant, seed: int) -> Iterator[Trial]:
    """Few trials that between them show every listed level of the test and of the standard."""
    seen = set()
    for fields in block.constant_pass(0, np.random.default_rng(seed)):
        shown = {(id(s.stimulus), s.level) for i in block.intervals(variant, fields) for s in i}
        if not shown <= seen:
            seen |= shown
            yield Trial(block, variant, seed, {**fields, "trial_id": len(seen), "attempt": 0})


def check_displayable(experiment: Experiment, monitor: Monitor, seed: int = 0) -> None:
    """Draw everything once, which also leaves the session's textures ready."""
    composer = Composer.of(experiment, monitor)
    problems = [
        f"blocks[{index}]: {problem}"
        for index, block in enumerate(experiment.blocks)
        for problem in (
            *_timing_problems(block, monitor.refresh_hz),
            *_drawing_problems(experiment, block, composer, seed),
        )
    ]
    if problems:
        lines = "\n".join(f"  {problem}" for problem in dict.fromkeys(problems))
        raise InputError(f"this experiment cannot be shown on {monitor.name}:\n{lines}")


def _timing_problems(block: Block, refresh_hz: float) -> Iterator[str]:
    frame_ms = 1000 / refresh_hz
    for duration in durations(block, refresh_hz):
        if abs(duration.shown_ms - duration.asked_ms) > FAR_OFF * duration.asked_ms:
            yield (
                f"{duration.name} of {duration.asked_ms:g} would last {duration.shown_ms:.1f} ms "
                f"at {refresh_hz:g} Hz; use a multiple of {frame_ms:.1f}"
            )
    if 0 < (block.timing.sd_ms or block.timing.ramp_ms) < (1 - FAR_OFF) * frame_ms:
        yield f"the envelope changes within one frame; give it at least {frame_ms:.1f} ms"


def _drawing_problems(
    experiment: Experiment, block: Block, composer: Composer, seed: int
) -> Iterator[str]:
    versions_drawn = set()
    for variant in block.variants:
        trials = list(specimens(block, variant, seed))
        try:
            for trial in trials:
                composer.takes(trial)
                for shown in (shown for interval in trial.intervals for shown in interval):
                    for sample, version in enumerate(shown.stimulus.versions(shown.level)):
                        if (id(shown.stimulus), version) not in versions_drawn:
                            versions_drawn.add((id(shown.stimulus), version))
                            composer.picture(trial, replace(shown, sample=sample))
            if variant is block.variants[0]:
                _draw_notices(experiment, trials[0], composer)
        except (NotDisplayableError, OSError) as error:
            yield str(error)


def _draw_notices(experiment: Experiment, trial: Trial, composer: Composer) -> None:
    block, texts = trial.task, experiment.texts
    own = [experiment.instructions, block.instructions, *block.stage_instructions()]
    for text in filter(None, [*own, *texts.model_dump(exclude_defaults=True).values()]):
        composer.notice(waiting(experiment, text, trial))
    for example, _ in worked_examples(trial):
        notice = waiting(experiment, texts.example_second, trial, gap="\n")
        composer.notice(replace(notice, example=example))
