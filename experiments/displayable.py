"""Find out, before the first trial, whether a monitor can show all of an experiment."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..analysis.errors import InputError
from ..stimuli.geometry import NotDisplayableError
from .config import Experiment
from .covering import covering_trials
from .monitor import Monitor
from .notices import waiting, worked_examples
from .scene import Composer
from .tasks.block import Block
from .timeline import timing_problems
from .trial import Trial


def check_displayable(experiment: Experiment, monitor: Monitor, seed: int = 0) -> None:
    """Draw everything once, which also leaves the session's textures ready."""
    composer = Composer.of(experiment, monitor)
    problems = [
        f"blocks[{index}]: {problem}"
        for index, block in enumerate(experiment.blocks)
        for problem in _problems(experiment, block, composer, seed)
    ]
    if problems:
        lines = "\n".join(f"  {problem}" for problem in dict.fromkeys(problems))
        raise InputError(f"this experiment cannot be shown on {monitor.name}:\n{lines}")


def _problems(experiment: Experiment, block: Block, composer: Composer, seed: int) -> Iterator[str]:
    versions_drawn = set()
    for variant in block.variants:
        trials = list(covering_trials(block, variant, seed))
        for trial in trials:
            yield from timing_problems(
                trial.timeline(), composer.monitor.refresh_hz, block.varied_paths
            )
        try:
            for trial in trials:
                composer.scenes(trial)
                for shown in (shown for interval in trial.intervals for shown in interval):
                    for sample, version in enumerate(shown.stimulus.versions()):
                        if (key := (variant.name, shown.number, version)) not in versions_drawn:
                            versions_drawn.add(key)
                            composer.picture(trial, replace(shown, sample=sample))
            if variant is block.variants[0]:
                _draw_notices(experiment, trials[0], composer)
        except (NotDisplayableError, OSError) as error:
            yield str(error)


def _draw_notices(experiment: Experiment, trial: Trial, composer: Composer) -> None:
    block, texts = trial.task, experiment.texts
    own = [experiment.instructions, block.instructions, *block.part_instructions()]
    for text in filter(None, [*own, *texts.model_dump(exclude_defaults=True).values()]):
        composer.notice(waiting(experiment, text, trial))
    for example, _ in worked_examples(trial):
        notice = waiting(experiment, texts.example_second, trial, gap="\n")
        composer.notice(replace(notice, example=example))
