"""Find out, before the first trial, whether a monitor can show all of an experiment."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from ...analysis.errors import InputError
from ...stimuli.geometry import NotDisplayableError
from ..config import Experiment
from ..design.covering import at_random, covering_trials
from ..design.trial import Trial
from ..monitor import Monitor
from ..scene import Composer
from ..stereo.booth import stereo_problem
from ..tasks.block import Block
from .gamut import at_hardest_hues
from .notices import waiting, worked_examples
from .whole_frames import timing_problems

MOST_TOLD = 30


def check_displayable(
    experiment: Experiment, monitor: Monitor, seed: int = 0, ipd_mm: float | None = None
) -> None:
    """Draw everything once, which also leaves the session's textures ready."""
    if problem := stereo_problem(experiment, monitor):
        raise InputError(f"this experiment cannot be shown on {monitor.name}:\n  {problem}")
    composer = Composer.of(experiment, monitor, ipd_mm)
    for each in (composer, *composer.of_each_eye):
        each.only_checks = True
    problems = [
        f"blocks[{index}]: {problem}"
        for index, block in enumerate(experiment.blocks)
        for each in (block, *block.at_bounds())
        for problem in _problems(experiment, each, composer, seed)
    ]
    if problems:
        lines = "\n".join(f"  {problem}" for problem in list(dict.fromkeys(problems))[:MOST_TOLD])
        raise InputError(f"this experiment cannot be shown on {monitor.name}:\n{lines}")


def _problems(experiment: Experiment, block: Block, composer: Composer, seed: int) -> Iterator[str]:
    hz, versions_drawn = composer.monitor.refresh_hz, set()
    for variant in block.variants:
        trials = [replace(each, refresh_hz=hz) for each in covering_trials(block, variant, seed)]
        for trial in trials:
            for problem in timing_problems(trial.timeline(), hz, block.varied_paths):
                yield trial.origin + problem
        origin = ""
        try:
            deciding = _deciding(trials)
            hues = at_hardest_hues(deciding, composer.monitor.gamut)
            for trial in [*deciding, *at_random(deciding), *hues]:
                origin = trial.origin
                composer.gap(trial)
                composer.scenes(trial)
                for shown in (shown for phase in trial.timeline() for shown in phase.shown):
                    for sample, version in enumerate(shown.stimulus.versions()):
                        if (key := (variant.name, shown.companion, version)) not in versions_drawn:
                            versions_drawn.add(key)
                            for each in composer.of_each_eye or [composer]:
                                each.picture(trial, replace(shown, sample=sample))
            if variant is block.variants[0]:
                _draw_notices(experiment, trials[0], composer)
        except (NotDisplayableError, OSError) as error:
            origin = origin and (_first_undrawn(trials, composer) or origin)
            yield f"{variant.name}: " * bool(block.conditions) + f"{origin}{error}"


def _first_undrawn(trials: list[Trial], composer: Composer) -> str | None:
    """A scene depends on all that its condition can show, so the row at fault may be another."""
    for trial, eye in itertools.product(trials, composer.of_each_eye or [composer]):
        try:
            for phase in trial.timeline():
                for shown in phase.shown:
                    eye.layer(trial, phase, shown)
        except (NotDisplayableError, OSError):
            return trial.origin
    return None


def _deciding(trials: list[Trial]) -> list[Trial]:
    """Light is linear in contrast, so of trials that differ only in that, the highest decides."""
    block = trials[0].task
    if (
        block.varied_paths != ["contrast"]
        or block.stimulus.default_vary != "contrast"
        or block.dials
        or block.listed
    ):
        return trials
    highest: dict[str, tuple[float, int]] = {}
    for index, trial in enumerate(trials):
        for shown in itertools.chain(*trial.intervals):
            settings = shown.stimulus.model_dump(exclude={"contrast"})
            rest = settings, shown.position_deg, trial.pinned, trial.fields.get("alternative")
            key = repr((*rest, trial.after_pause))
            highest[key] = max(highest.get(key, (0, index)), (shown.level, index))
    return [trials[index] for index in sorted({index for _, index in highest.values()})]


def _draw_notices(experiment: Experiment, trial: Trial, composer: Composer) -> None:
    block, texts = trial.task, experiment.texts
    own = [experiment.instructions, block.instructions, *block.part_instructions()]
    for text in filter(None, [*own, *texts.model_dump(exclude_defaults=True).values()]):
        composer.notice(waiting(experiment, text, trial))
    for example, _ in worked_examples(trial):
        notice = waiting(experiment, texts.example_second, trial, gap="\n")
        composer.notice(replace(notice, example=example))
