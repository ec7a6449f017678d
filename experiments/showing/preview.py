"""`preview`: each condition's trial along a time axis with its levels, or as an animation."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ...analysis.errors import InputError
from ...analysis.plotting import Chart
from ...stimuli.frames import Scene
from ...stimuli.geometry import Box
from ...stimuli.text import default_font
from ..config import Experiment
from ..config.mistakes import did_you_mean
from ..design.conditions import Variant
from ..design.covering import covering_trials
from ..design.dial import Dial
from ..design.trial import Trial
from ..monitor import Monitor
from ..scene import Composer
from ..tasks.block import Block
from .strip import Strip, strongest_frame
from .timeline import Shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_CONDITIONS = 12
MOST_FRAMES = 9
MOST_LEVELS = 7
ANIMATION_PX = 640, 480
ANIMATED_PHASE_S = 3
SHORTEST_GIF_FRAME_MS = 20
"""Browsers show a shorter one for 100 ms."""


@dataclass(frozen=True)
class _Example:
    """One condition, and a trial for each of its levels."""

    block: Block
    variant: Variant
    seed: int
    refresh_hz: float

    @property
    def by_level(self) -> dict[float, Trial]:
        """With no levels, by a few values of the dial."""
        trials: dict[float, Trial] = {}
        covering = (
            replace(trial, seed=self.seed, pinned={}, refresh_hz=self.refresh_hz)
            for trial in covering_trials(self.block, self.variant)
        )
        if dial := self.dial:
            first = next(covering)
            turned = {value: {dial.path: value} for value in dial.spread(MOST_LEVELS)}
            return {value: replace(first, dialled=each) for value, each in turned.items()}
        for trial in covering:
            for shown in filter(_is_tested, itertools.chain(*trial.intervals)):
                trials.setdefault(shown.level, trial)
        return dict(sorted(trials.items()))

    @property
    def dial(self) -> Dial | None:
        """The task's own, if it takes the place of levels."""
        dial = self.block.questions[0].dial
        return dial if dial and dial.path in self.block.varied_paths else None

    def strip(self, composer: Composer) -> Strip:
        """Of the highest level."""
        trial = [*self.by_level.values()][-1]
        phases = zip(trial.timeline(), composer.scenes(trial), strict=True)
        return Strip(composer.monitor, [pair for pair in phases if pair[1].frames != 0])


def _is_tested(shown: Shown) -> bool:
    """A standard can have a test's level, and yet look different."""
    return shown.role in ("target", "test")


def _examples(
    experiment: Experiment, monitor: Monitor, condition: str | None, seed: int
) -> list[_Example]:
    every = [
        _Example(block, variant, seed, monitor.refresh_hz)
        for block in experiment.blocks
        for variant in block.variants
    ]
    chosen = [each for each in every if condition in (None, each.variant.name)]
    if not chosen:
        names = list(dict.fromkeys(each.variant.name for each in every))
        hint = did_you_mean(str(condition), names) or f"use one of {', '.join(names)}"
        raise InputError(f"--condition {condition}: no such condition; {hint}")
    return chosen


def picture_sheet(
    experiment: Experiment, monitor: Monitor, condition: str | None = None, seed: int = 0
) -> Chart:
    composer, every = (
        Composer.of(experiment, monitor),
        _examples(experiment, monitor, condition, seed),
    )
    examples = every[:MOST_CONDITIONS]

    def draw(figure: Figure) -> None:
        if len(every) > len(examples):
            figure.suptitle(
                f"The first {len(examples)} of {len(every)} conditions; see --condition."
            )
        parts = figure.subfigures(len(examples), squeeze=False).flat
        for part, example in zip(parts, examples, strict=True):
            strip = example.strip(composer)
            boosted = f" (contrast is shown {strip.boost} times too high)" * (strip.boost > 1)
            boosted += ", left and right eye" * bool(monitor.stereo)
            part.suptitle(example.variant.name + boosted, x=0.005, ha="left", fontweight="bold")
            grid = part.add_gridspec(2, MOST_LEVELS + 2, height_ratios=[2, 1])
            strip.draw(part.add_subplot(grid[0, :]), MOST_FRAMES)
            scene = next(scene for phase, scene in strip.phases if phase.kind == "target")
            whole = Box(0, 0, monitor.width_px, monitor.height_px)
            image = strip.image(replace(scene, eyes=()), strongest_frame(scene), whole)
            _panel(part.add_subplot(grid[1, :2]), image, "the whole screen")
            for column, (title, scene, box) in enumerate(_levels(example, composer), 2):
                image = strip.image(scene, strongest_frame(scene), box)
                _panel(part.add_subplot(grid[1, column]), image, title)

    return Chart("preview", "The trials", draw, size_in=(11, 4 * len(examples)))


def _levels(example: _Example, composer: Composer) -> Iterator[tuple[str, Scene, Box]]:
    """For a few levels, what the level changes, all at one scale."""
    by_level, axis = example.by_level, example.block.axis(example.variant)
    chosen, panels = np.unique(np.linspace(0, len(by_level) - 1, MOST_LEVELS).round()), []
    owner, _ = example.variant.setup.split(example.block.varied_paths[0])
    for level, trial in (list(by_level.items())[int(index)] for index in chosen):
        scene, box = _showing(0 if example.dial else level, owner, trial, composer)
        bare = _bare(scene)
        panels.append((f"{level:.3g} {axis['unit']}".strip(), bare, box.grown(box.width // 10)))
    side = max(max(box.width, box.height) for *_, box in panels)
    for index, (title, scene, box) in enumerate(panels):
        left, top = box.left + (box.width - side) // 2, box.top + (box.height - side) // 2
        yield f"{axis['name']}\n" * (index == 0) + title, scene, Box(left, top, side, side)


def _bare(scene: Scene) -> Scene:
    eyes = [_bare(each) for each in scene.eyes]
    return Scene(scene.background_cd_m2, scene.beneath, scene.pictures, eyes=eyes)


def _showing(level: float, owner: str, trial: Trial, composer: Composer) -> tuple[Scene, Box]:
    """The scene of the target at this level, or of the companion whose setting the level is."""
    found = [
        (each.companion == owner, phase, scene, layer)
        for phase, scene in zip(trial.timeline(), composer.scenes(trial), strict=True)
        for each, layer in zip(phase.shown, (scene.eyes or [scene])[0].pictures, strict=True)
        if each.companion in (None, owner) and each.level == level and _is_tested(each)
    ]
    _, phase, scene, own = max(found, key=lambda each: each[0])
    frame = max(own.start, 0)
    on = [replace(each, start=each.start - frame) for each in scene.pictures if each.is_on(frame)]
    scene = replace(scene, pictures=on)
    if sum(not each.companion for each in phase.shown) > 1:
        return scene, own.box
    return scene, reduce(Box.joined, (p.box for s in scene.eyes or [scene] for p in s.pictures))


def _panel(axes: Axes, image: np.ndarray, title: str) -> None:
    axes.imshow(image)
    axes.set_title(title, fontsize="small", pad=2)
    axes.set_axis_off()


def write_animation(
    experiment: Experiment,
    monitor: Monitor,
    file: Path,
    condition: str | None = None,
    seed: int = 0,
) -> float:
    """A GIF of one trial of each condition, with every refresh. Gives its share of true speed."""
    composer, refresh_ms = Composer.of(experiment, monitor), 1000 / monitor.refresh_hz
    # A GIF counts time in hundredths of a second.
    frame_ms = max(10 * math.ceil(refresh_ms / 10), SHORTEST_GIF_FRAME_MS)
    images, durations_ms = [], []
    for example in _examples(experiment, monitor, condition, seed)[:MOST_CONDITIONS]:
        strip = example.strip(composer)
        caption = example.variant.name + f" (contrast × {strip.boost})" * (strip.boost > 1)
        for pixels, refreshes in strip.film(round(ANIMATED_PHASE_S * monitor.refresh_hz)):
            images.append(_captioned(pixels, caption))
            durations_ms.append(refreshes * frame_ms)
    images[0].save(
        file, "GIF", save_all=True, append_images=images[1:], duration=durations_ms, loop=0
    )
    return refresh_ms / frame_ms


def _captioned(pixels: np.ndarray, caption: str) -> Image.Image:
    image = Image.fromarray(pixels)
    if (pixels[..., :1] == pixels).all():
        image = image.convert("L")
    image = ImageOps.pad(image, ANIMATION_PX, color="#404040")
    font = ImageFont.truetype(default_font(), 14)
    ImageDraw.Draw(image).text((6, 4), caption, "white", font, stroke_width=1, stroke_fill="black")
    return image
